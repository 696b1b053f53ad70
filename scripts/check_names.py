"""Checks that no tn_ name is defined in two files, where it would have two meanings."""

import re
import sys
from collections import defaultdict
from pathlib import Path

FOLDERS = ["include", "src", "cli", "python"]
# Linked in place of src/tools, so it has the same names with the same meanings.
STAND_INS = "python/native/link/"
DEFINITION = re.compile(
    r"""^(?:typedef\ )?(?:struct|union|enum)\ (tn_\w+)\ \{
      | ^\}\ (tn_\w+);
      | ^typedef\ (?!struct|union|enum)[^;(]*?\(?\*?\b(tn_\w+)\)?[;(]
      | ^\#define\ (tn_\w+)
      | ^(?:\w[^;(){}=\n]*)?\b(tn_\w+)\([^;{}]*\)\n\{""",
    re.MULTILINE | re.VERBOSE,
)
# A build takes one of these, so they define the same names with the same meanings.
ALTERNATIVES = re.compile(r"src/kernels/\w+/loops_\w+\.h")


def violations(root: Path) -> list[str]:
    files = defaultdict(set)
    for path in (path for folder in FOLDERS for path in (root / folder).rglob("*.[ch]")):
        file = ALTERNATIVES.sub("src/kernels/*/loops_*.h", str(path.relative_to(root)))
        if file.startswith(STAND_INS):
            continue
        for groups in DEFINITION.findall(path.read_text()):
            files["".join(groups)].add(file)
    return [
        f"{name} is defined in {' and '.join(sorted(places))}"
        for name, places in sorted(files.items())
        if len(places) > 1
    ]


if __name__ == "__main__":
    sys.exit("\n".join(violations(Path(__file__).resolve().parent.parent)) or None)
