"""check_circles.py BUILD: fails if files call each other in a circle, by their objects' symbols."""

import json
import shlex
import subprocess
import sys
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = ("src/", "cli/", "python/")

# Files that may call each other, because what they read nests.
RECURSIVE_PARSERS: list[tuple[str, ...]] = [
    ("src/formats/mlir/parse_attrs.c", "src/formats/mlir/parse_types.c"),
]


def sources_by_object(build: Path) -> dict[str, str]:
    sources = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        path = Path(entry["directory"], words[words.index("-o") + 1])
        source = entry["file"].removeprefix(f"{ROOT}/")
        if source.startswith(FOLDERS) and path.exists():
            sources[str(path)] = source
    return sources


def uses_between(sources: dict[str, str]) -> dict[str, dict[str, str]]:
    """For each file, the files that it uses, with one of the names that it takes from each."""
    listing = subprocess.check_output(["nm", "-APg", *sources], text=True)
    homes, wanted = {}, []
    for line in listing.splitlines():
        path, _, rest = line.rpartition(": ")
        name, kind = rest.split()[:2]
        if kind == "U":
            wanted.append((sources[path], name))
        elif kind in "TDRB":
            homes[name] = sources[path]
    uses: dict[str, dict[str, str]] = defaultdict(dict)
    for source, name in wanted:
        if name in homes and homes[name] != source:
            uses[source][homes[name]] = name
    return uses


def circles(uses: dict[str, dict[str, str]]) -> list[str]:
    def group(file: str) -> str:
        return next((files[0] for files in RECURSIVE_PARSERS if file.startswith(files)), file)

    graph: dict[str, dict[str, str]] = defaultdict(dict)
    for file, used in uses.items():
        graph[group(file)] |= {
            group(f): name for f, name in used.items() if group(f) != group(file)
        }
    found: list[str] = []
    while True:
        try:
            TopologicalSorter(graph).prepare()
            return found
        except CycleError as error:
            files = error.args[1][::-1]
            steps = (f"{graph[a][b]} of {b}" for a, b in pairwise(files))
            found.append(f"{files[0]} uses {', which uses '.join(steps)}")
            del graph[files[0]][files[1]]


if __name__ == "__main__":
    objects = sources_by_object(Path(sys.argv[1]))
    if not objects:
        sys.exit(f"{sys.argv[1]}: nothing is built")
    sys.exit("\n".join(circles(uses_between(objects))) or None)
