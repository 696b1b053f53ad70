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
    ["formats"],
    ["builders/lite"],
    ["lower"],
    ["builders"],
    ["reference"],
    ["tosa", "lite"],
    ["ir", "kernels"],
    ["base"],
]
DEPTH = {folder: depth for depth, row in enumerate(ROWS) for folder in row}
SUFFIXES = (".c", ".h", ".def", ".inc")
INCLUDE = re.compile(r'^#include "(\w+/[^"]+)"', re.MULTILINE)


def row_name(path: str) -> str:
    """The folder that a path is judged as: a subfolder, where that has a row of its own."""
    parts = path.split("/")
    return "/".join(parts[:2]) if "/".join(parts[:2]) in DEPTH else parts[0]


def violations(root: Path) -> list[str]:
    found = []
    for folder in [root / "cli", root / "python", *sorted((root / "src").iterdir())]:
        if folder.name not in DEPTH:
            found.append(f"{folder.relative_to(root)}: has no row in {Path(__file__).name}")
            continue
        for file in sorted(path for path in folder.rglob("*") if path.suffix in SUFFIXES):
            own = row_name(file.relative_to(folder.parent).as_posix())
            for used in map(row_name, INCLUDE.findall(file.read_text())):
                if used != own and DEPTH.get(used, 0) <= DEPTH[own]:
                    found.append(f"{file.relative_to(root)}: may not include from {used}/")
    return found


if __name__ == "__main__":
    sys.exit("\n".join(violations(Path(__file__).resolve().parent.parent)) or None)
