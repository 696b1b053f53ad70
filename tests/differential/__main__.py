"""The whole differential test: every family, against every peer."""

import argparse
import os
import re
import shutil
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import compare


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="differential", description=__doc__)
    parser.add_argument("--peer", action="append", choices=compare.ROUNDING, help="default: all")
    parser.add_argument("--engine", action="append", choices=compare.ENGINES, help="default: both")
    parser.add_argument("--only", default="", metavar="REGEX", help="the families to run")
    parser.add_argument("--cases", type=int, default=40, help="models for each family")
    parser.add_argument("--seed", type=int, help="run this one seed")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="copy failing cases here")
    parser.add_argument("--declined", action="store_true", help="say why peers declined models")
    return parser.parse_args()


def run_peer(cases, peer: str, options: argparse.Namespace, root: Path) -> set[str]:
    """Prints each disagreement and a summary. Returns the names of the cases that failed."""
    declined = compare.judge(cases, peer, root)
    judged = [case for case in cases if case.name not in declined]
    failed = set()
    engines = options.engine or compare.ENGINES
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        problems = list(pool.map(lambda case: compare.check(case, peer, root, engines), judged))
    for case, problem in zip(judged, problems, strict=True):
        if problem:
            print(problem, flush=True)
            failed.add(case.name)
            if options.keep:
                kept = options.keep / peer / case.name
                shutil.copytree(root / case.name, kept, dirs_exist_ok=True)
    if options.declined:
        reasons = Counter((name.rsplit("-", 1)[0], why[:200]) for name, why in declined.items())
        for (family, why), count in reasons.items():
            print(f"{peer} declined {count} of {family}: {why}")
    operators = set().union(*(case.operator_names() for case in judged))
    print(
        f"{peer}: {len(judged) - len(failed)} of {len(judged)} models agree, "
        f"over {len(operators)} operators; it cannot judge {len(declined)} more"
    )
    return failed


def main() -> int:
    options = arguments()
    seeds = range(options.cases) if options.seed is None else [options.seed]
    cases = [
        compare.draw(family, generator, seed)
        for family, generator in compare.all_families().items()
        if re.search(options.only, family)
        for seed in seeds
    ]
    if not cases:
        sys.exit(f"no family matches {options.only}")
    failed = set()
    for peer in options.peer or compare.ROUNDING:
        with tempfile.TemporaryDirectory(prefix="tenon-differential-") as folder:
            failed |= run_peer(cases, peer, options, Path(folder))
    return 1 if failed else 0


sys.exit(main())
