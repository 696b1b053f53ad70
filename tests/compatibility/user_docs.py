"""Which promises the user docs make: those whose every name they show."""

import functools
import re

from conftest import ROOT

FOR_DEVELOPERS = {"architecture.md", "testing.md"}
# The docs promise these whole, by saying whose interface they copy.
COPIED = re.compile(r"\w+ tosa_run_|flag (refmodel|verify) |tenon\.(lite|reference_model)\b")


@functools.cache
def shown_names():
    """The words of the pages' code, inline or in blocks, and of the examples that they link to."""
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    text = "\n".join(page.read_text() for page in pages if page.name not in FOR_DEVELOPERS)
    code = re.findall(r"```.*?```|`[^`]+`|^    [^\n]+", text, re.DOTALL | re.MULTILINE)
    code += [(ROOT / "examples" / name).read_text() for name in ["classify.c", "ray_data.py"]]
    return set(re.findall(r"\w+|--?\w[\w-]*", " ".join(code)))


def names_in(promise):
    kind, _, rest = promise.partition(" ")
    if kind in ("function", "symbol"):
        return re.findall(r"^\w+", rest)
    if kind == "flag":
        return rest.split()[1:2]
    if kind == "json":
        return re.findall(r"\.(\w+)", rest)
    if kind.startswith("tenon"):
        # A class is shown through its members, since users get most objects from functions.
        path, _, parameter = kind.partition("(")
        last = re.findall(r"\w+", path)[-1]
        return [last] * (not last.startswith("__")) + re.findall(r"\w+", parameter)
    return []  # C's types and constants, which the shown functions take, and exit statuses


def shows(promise):
    return bool(COPIED.match(promise)) or shown_names().issuperset(names_in(promise))
