"""Times each operator alone beside LiteRT, on one thread, and prints the worst ratios first.

A ratio is LiteRT's time over Tenon's, each the least of several interleaved rounds. A case that
LiteRT refuses is left out; one that only Tenon refuses is listed.
"""

import argparse
import itertools
import re
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .engines import Engine, LiteRT, Tenon
from .sweep_cases import CASES, Case

TYPES = ("float32", "int8", "uint8")
IMAGES = {"small": (1, 12, 12, 24), "large": (1, 80, 80, 64), "thin": (1, 128, 128, 3)}
GOAL, SHORTEST_US = 0.9, 5
ROUNDS, ROUND_SECONDS = 7, 0.002


@dataclass
class Row:
    name: str
    tenon_us: float
    litert_us: float

    @property
    def ratio(self) -> float:
        return self.litert_us / self.tenon_us

    @property
    def counts(self) -> bool:
        return max(self.tenon_us, self.litert_us) > SHORTEST_US


def least_us(engines: list[Engine]) -> list[float]:
    counts = [max(1, int(ROUND_SECONDS / max(engine.time(2), 1e-6))) for engine in engines]
    rounds = [
        [engine.time(count) for engine, count in zip(engines, counts, strict=True)]
        for _ in range(ROUNDS)
    ]
    return [max(min(column) * 1e6, 0.01) for column in zip(*rounds, strict=True)]


def measure(name: str, case: Case, folder: Path) -> Row | None:
    path = folder / (re.sub(r"[^\w.]+", "_", name) + ".tflite")
    path.write_bytes(case.pack())
    try:
        litert = LiteRT(path, 1)
        litert.run(case.feeds)
    except (RuntimeError, ValueError):
        path.unlink()
        return None
    try:
        tenon = Tenon(path, 1)
        tenon.run(case.feeds)
    except RuntimeError as error:
        print(f"Only LiteRT runs {name}: {error}")
        return None
    return Row(name, *least_us([tenon, litert]))


def report(rows: list[Row], most: int | None) -> bool:
    """Prints the table, and says whether the goal is met."""
    rows = sorted(rows, key=lambda row: (not row.counts, row.ratio))
    print(f"{'Microseconds':56}{'Tenon':>10}{'LiteRT':>10}{'ratio':>9}")
    for row in rows[:most]:
        print(f"{row.name:56}{row.tenon_us:10.1f}{row.litert_us:10.1f}{row.ratio:8.2f}x")
    ratios = [row.ratio for row in rows if row.counts]
    missed = sum(ratio < GOAL for ratio in ratios)
    if ratios:
        print(f"\nMedian of the {len(ratios)} cases above {SHORTEST_US} us: ", end="")
        print(f"{statistics.median(ratios):.2f}x")
    verdict = f"NOT met by {missed}" if missed else "met"
    print(f"{GOAL}x on each case above {SHORTEST_US} us: {verdict}")
    return not missed


def main() -> int:
    parser = argparse.ArgumentParser(prog="make bench WHAT=operators", description=__doc__)
    parser.add_argument(
        "--only", default="", metavar="REGEX", help="of names such as 'ADD by channel int8 large'"
    )
    parser.add_argument("--worst", type=int, metavar="N", help="print only this many rows")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the models here")
    flags = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = flags.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for operator, dtype, size in itertools.product(CASES, TYPES, IMAGES):
            name = f"{operator} {dtype} {size}"
            if re.search(flags.only, name):
                case = Case(dtype, IMAGES[size])
                CASES[operator](case)
                rows.append(measure(name, case, folder))
    if not any(rows):
        sys.exit(f"no case that both engines run matches {flags.only}")
    return int(not report([row for row in rows if row], flags.worst))


if __name__ == "__main__":
    sys.exit(main())
