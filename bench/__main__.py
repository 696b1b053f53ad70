"""Times Tenon beside LiteRT with XNNPACK, and prints Markdown tables."""

import argparse
import importlib.metadata
import json
import math
import os
import platform
import re
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from .engines import BUILD, Engine, LiteRT, Tenon, litert_call_seconds
from .models import CORE, Case, count_differences, find_models, random_inputs, stored_cases
from .startup import Startup, of_litert, of_tenon

CORPUS = Path(os.environ.get("TENON_CORPUS", BUILD.parent.parent / "shared" / "corpus")) / "models"
ROUND_SECONDS = 0.01
MIN_ROUNDS = 7
SPIN_SECONDS = 0.02  # for the other side's idle workers to stop spinning
RANDOM_CASES = 2


@dataclass
class Side:
    seconds: float
    differing: float  # the share of output elements
    startup: Startup | None = None


@dataclass
class Result:
    name: str
    is_integer: bool
    stored_reference: bool
    tenon: Side
    litert: Side

    @property
    def ratio(self) -> float:
        return self.litert.seconds / self.tenon.seconds


def interleave(engines: list[Engine], seconds: float, threads: int) -> list[float]:
    """Each engine's median over short rounds, so that a change in the machine's speed hits all."""
    counts = [math.ceil(ROUND_SECONDS / max(engine.time(3), 1e-7)) for engine in engines]
    rounds: list[list[float]] = [[] for _ in engines]
    end = time.perf_counter() + seconds
    while len(rounds[0]) < MIN_ROUNDS or time.perf_counter() < end:
        for engine, count, times in zip(engines, counts, rounds, strict=True):
            if threads > 1:
                time.sleep(SPIN_SECONDS)
            engine.time(1)  # the other side has had the caches
            times.append(engine.time(count))
    return [statistics.median(times) for times in rounds]


def share_differing(make_engine: Callable[[], Engine], cases: list[Case]) -> float:
    """A fresh engine for each case, since a model may have state."""
    pairs = [
        pair
        for case in cases
        for pair in zip(make_engine().run(case.inputs), case.expected, strict=True)
    ]
    total = sum(int(expected.size) for _, expected in pairs)
    return sum(count_differences(*pair) for pair in pairs) / max(total, 1)


def compare(name: str, path: Path, options: argparse.Namespace) -> Result:
    threads = options.threads
    cases = stored = stored_cases(path)
    makers: list[Callable[[], Engine]] = [
        lambda: Tenon(path, threads, rounds_as_litert=not stored),
        lambda: LiteRT(path, threads),
    ]
    tenon, litert = Tenon(path, threads), LiteRT(path, threads)
    if not stored:
        inputs = [random_inputs(litert.input_details, seed) for seed in range(RANDOM_CASES)]
        cases = [Case(each, LiteRT(path, 1, reference=True).run(each)) for each in inputs]
    tenon.run(cases[0].inputs)
    litert.run(cases[0].inputs)
    medians = interleave([tenon, litert], options.seconds, threads)
    if min(medians) <= 0:
        raise RuntimeError("a run is too short to tell from the cost of the call")
    sides = [Side(s, share_differing(m, cases)) for s, m in zip(medians, makers, strict=True)]
    if options.starts:
        sides[0].startup = of_tenon(path, threads, options.starts)
        sides[1].startup = of_litert(path, threads, options.starts)
    return Result(name, litert.computes_in_integers(), bool(stored), *sides)


def duration(seconds: float) -> str:
    value, unit = (seconds * 1e6, "µs") if seconds < 1e-3 else (seconds * 1e3, "ms")
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f} {unit}"


def print_table(header: list[str], rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * widths[0]] + ["-" * (width - 1) + ":" for width in widths[1:]]
    print()
    for first, *rest in [header, rule, *rows]:
        cells = [cell.rjust(width) for cell, width in zip(rest, widths[1:], strict=True)]
        print("|", " | ".join([first.ljust(widths[0]), *cells]), "|")


def print_speeds(results: list[Result]) -> None:
    rows = [
        [
            r.name + ("" if r.stored_reference else " (1)"),
            *(duration(side.seconds) for side in (r.tenon, r.litert)),
            f"{r.ratio:.2f}x",
            *(f"{side.differing:.1%}" if side.differing else "0" for side in (r.tenon, r.litert)),
        ]
        for r in results
    ]
    groups = {"integer": [r for r in results if r.is_integer]}
    groups["float"] = [r for r in results if not r.is_integer]
    for kind, group in {**(groups if all(groups.values()) else {}), "all": results}.items():
        mean = statistics.geometric_mean(r.ratio for r in group)
        rows.append([f"**Geometric mean, {kind}**", "", "", f"**{mean:.2f}x**", "", ""])
    print_table(["Model", "Tenon", "XNNPACK", "Speed", "Tenon differs", "XNNPACK differs"], rows)
    print("\n'Differs' is the share of output elements that are not the reference kernels'.")
    if not all(r.stored_reference for r in results):
        print("(1) Random inputs, LiteRT's own reference kernels, and Tenon's --rounding litert.")


def print_startups(results: list[Result]) -> None:
    rows = []
    for result in results:
        both = [side.startup for side in (result.tenon, result.litert) if side.startup]
        times = [duration(each.seconds) for each in both]
        rows.append([result.name, *times, *(f"{each.peak_bytes / 1e6:.1f} MB" for each in both)])
    first, peak = "first result", "peak memory"
    print_table(["Model", f"Tenon, {first}", "LiteRT", f"Tenon, {peak}", "LiteRT's growth"], rows)


def describe_machine(threads: int) -> str:
    found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{found[1] if found else platform.machine()}, {threads} thread{'s' * (threads > 1)}, "
        f"LiteRT {importlib.metadata.version('ai-edge-litert')} "
        f"(less {litert_call_seconds() * 1e6:.2f} µs a call for Python)"
    )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench BENCH='...'", description=__doc__)
    add = parser.add_argument
    add("models", nargs="?", type=Path, help="a .tflite file or a folder (default: the corpus)")
    add("--all", action="store_true", help="the whole corpus, not only its eight core models")
    add("--only", default="", metavar="REGEX", help="models whose names match")
    add("--threads", type=int, default=1)
    add("--seconds", type=float, default=2, help="of timing for each model (default 2)")
    add("--starts", type=int, default=3, help="fresh processes for start-up figures; 0 skips them")
    add("--json", type=Path, metavar="FILE", help="also write the figures here")
    options = parser.parse_args()
    if not 1 <= options.threads <= len(os.sched_getaffinity(0)):
        parser.error(f"--threads must be 1 to {len(os.sched_getaffinity(0))} here")
    return options


def choose_models(options: argparse.Namespace) -> dict[str, Path]:
    folder = options.models or CORPUS
    models = find_models(folder)
    if not (options.models or options.all or options.only):
        models = {name: models[name] for name in CORE if name in models}
    models = {name: path for name, path in models.items() if re.search(options.only, name)}
    if not models:
        sys.exit(f"bench: no .tflite file to time in {folder}; try make bench BENCH=FOLDER")
    return models


def main() -> None:
    options = parse_arguments()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-options.threads :])
    results, skipped = [], {}
    for name, path in choose_models(options).items():
        try:
            results.append(compare(name, path, options))
            print(f"{name}: {results[-1].ratio:.2f}x", file=sys.stderr)
        except (RuntimeError, ValueError, TypeError) as error:
            skipped[name] = " ".join(str(error).replace(f"{path}: ", "").split())[:160]
    print(describe_machine(options.threads))
    if results:
        print_speeds(results)
    if results and options.starts:
        print_startups(results)
    if skipped:
        print("\nNot timed:", *(f"- {name}: {why}" for name, why in skipped.items()), sep="\n")
    if options.json:
        options.json.write_text(json.dumps([asdict(result) for result in results], indent=2) + "\n")
    sys.exit(0 if results else 1)


if __name__ == "__main__":
    main()
