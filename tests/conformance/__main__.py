"""Runs cases from Arm's generator through Arm's model and Tenon, and lists where they disagree.

Outcomes must be the same and integers identical. Floats must pass Arm's verifier against the
precise results of Arm's model. Tenon's own precise results and bounds must match those, and its
verifier must give the verdicts of Arm's.
"""

import argparse
import multiprocessing
import os
import re
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from conformance import compare, generate, known, verifier

ROOT = Path(__file__).resolve().parents[2]
CHECKS = [*compare.RUNS, "verifier"]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make conformance CONFORMANCE=", description=__doc__)
    add = parser.add_argument
    add(
        "--only", default="", metavar="REGEX", help="only operators whose names match, like 1.0/add"
    )
    add("--checks", nargs="*", choices=CHECKS, default=CHECKS, help="what to compare (default all)")
    add("--sample", type=int, metavar="N", help="a few cases from each of N operators a version")
    add("--seed", type=int, default=1)
    add("--jobs", type=int, default=os.cpu_count())
    add("--tenon", type=Path, default=ROOT / "build" / "tenon")
    add("--cache", type=Path, default=os.environ.get("TENON_CASES", ROOT / "build" / "conformance"))
    add("--keep", type=Path, metavar="DIR", help="keep Tenon's results here")
    add("--most", type=int, default=5, help="disagreements to print for each operator and check")
    return parser.parse_args()


def generate_version(version: str, args: argparse.Namespace) -> list[Path]:
    """Returns the operators' folders."""
    with ProcessPoolExecutor(args.jobs, multiprocessing.get_context("fork")) as pool:
        names = pool.submit(generate.operators, version).result()
        names = [name for name in names if re.search(args.only, f"{version}/{name}")]
        jobs = generate.jobs(args.cache.resolve(), version, names, args.seed, args.sample)
        return list(pool.map(generate.generate, jobs))


def run_check(check: str, folders: list[Path], work: Path, args: argparse.Namespace) -> bool:
    """Prints the disagreements, and returns whether all of them are known."""
    if check == "verifier":
        verdicts = verifier.compare(folders, args.tenon, work, args.seed, args.jobs)
    else:
        verdicts = compare.compare(folders, args.tenon, work, check, args.jobs)
    explained, unexplained = Counter(), Counter()
    for name, fault in verdicts.items():
        if fault and (reason := known.reason(check, name, fault)):
            explained[reason] += 1
        elif fault:
            operator = name.rsplit("/", 1)[0]
            unexplained[operator] += 1
            if unexplained[operator] <= args.most:
                print(f"FAIL {check} {name}: {fault}")
    agreed = len(verdicts) - explained.total() - unexplained.total()
    print(f"{check}: {agreed} of {len(verdicts)} agree, {unexplained.total()} unexplained")
    for reason, count in explained.most_common():
        print(f"  {count} known: {reason}")
    sys.stdout.flush()
    return not unexplained


def main() -> int:
    args = arguments()
    folders = [path for version in generate.VERSIONS for path in generate_version(version, args)]
    if re.search(args.only, "1.1/edges"):
        folders.append(generate.generate_edges(args.cache.resolve()))
    if not folders:
        sys.exit(f"no operator matches {args.only}")
    with tempfile.TemporaryDirectory(prefix="tenon-conformance-") as scratch:
        work = (args.keep or Path(scratch)).resolve()
        results = [run_check(check, folders, work / check, args) for check in args.checks]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
