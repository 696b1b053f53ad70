"""Checks that each folder includes only from itself and from the rows below it."""

import re
import sys
from pathlib import Path

ROWS = [
    ["cli", "python"],
    ["jobs"],
    ["compat"],
    ["tools"],
    ["api"],
    ["model"],
    ["runtime", "emit"],
    ["plan"],
    ["passes"],
    ["formats", "lower"],
    ["reference"],
    ["tosa", "lite"],
    ["ir", "kernels"],
    ["base"],
]
DEPTH = {folder: depth for depth, row in enumerate(ROWS) for folder in row}
SUFFIXES = (".c", ".h", ".def", ".inc")
INCLUDE = re.compile(r'^#include "(\w+)/', re.MULTILINE)


def violations(root: Path) -> list[str]:
    found = []
    for folder in [root / "cli", root / "python", *sorted((root / "src").iterdir())]:
        if folder.name not in DEPTH:
            found.append(f"{folder.relative_to(root)}: has no row in {Path(__file__).name}")
            continue
        for file in sorted(path for path in folder.rglob("*") if path.suffix in SUFFIXES):
            for used in INCLUDE.findall(file.read_text()):
                if used != folder.name and DEPTH.get(used, 0) <= DEPTH[folder.name]:
                    found.append(f"{file.relative_to(root)}: may not include from {used}/")
    return found


if __name__ == "__main__":
    sys.exit("\n".join(violations(Path(__file__).resolve().parent.parent)) or None)
