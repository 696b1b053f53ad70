"""Checks and times one model on every engine that takes it."""

import json
import math
import multiprocessing
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from .convert import one_line
from .engines import BUILD, Engine, LiteRT, Tenon, without_banners
from .models import Case, Model, count_differences, largest_error, random_inputs, stored_cases
from .peers import PEERS
from .prepare import add_expected_outputs, why_missing
from .startup import Startup

ROUND_SECONDS = 0.01
MIN_ROUNDS = 5
LONG_RUN_SECONDS = 0.05  # beyond this, what the caches held before does not matter
SPIN_SECONDS = 0.02  # for the last engine's idle workers to stop spinning
HOPELESS = 5  # a peer that is this many times slower than XNNPACK, on long runs, gets two rounds
RANDOM_CASES = 2
MOST_ERROR = {"fp32": 1e-3, "int8": 0.05, "int16": 0.05, "hybrid": 0.05}
# The reference interpreter, and the general kernels that take what no matcher does.
UNTUNED = (
    *("reference", "convolve_f32", "convolve_int", "multiply_f32", "multiply_int", "pool_int"),
    *("combine_rows_f32", "combine_rows_int", "extreme_f32", "fold_int", "max_pool_numbers"),
    *("gather_rows", "scatter", "rank_largest", "suppress", "rescale_int", "rescale_real"),
    *("narrow_floats", "widen_floats"),
)

T = TypeVar("T")


@dataclass
class Profile:
    """Tenon's steps. Those inside loops and branches are not told apart."""

    untuned_share: float
    control_share: float
    inner_transposes: int


@dataclass
class Result:
    name: str
    kind: str  # int8, int16, fp32, hybrid, or tosa for a second form of another model
    threads: int
    seconds: dict[str, float]  # by engine
    differing: dict[str, float]  # the share of output elements
    startup: dict[str, Startup] = field(default_factory=dict)
    profile: Profile | None = None

    @property
    def ratio(self) -> float:
        return self.seconds["XNNPACK"] / self.seconds["Tenon"]

    @property
    def best_peer(self) -> str:
        return min((name for name in self.seconds if name != "Tenon"), key=self.seconds.__getitem__)

    @property
    def best_ratio(self) -> float:
        return self.seconds[self.best_peer] / self.seconds["Tenon"]


def _pinned(threads: int, function: Callable[..., T], *arguments: Any) -> T:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-threads:])
    try:
        with without_banners():
            return function(*arguments)
    except Exception as error:  # each peer has its own kinds
        raise RuntimeError(str(error)) from None


def isolated(threads: int, function: Callable[..., T], *arguments: Any) -> T:
    """In a process of its own on `threads` CPUs, so that a crash costs only this result."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        try:
            return pool.submit(_pinned, threads, function, *arguments).result()
        except BrokenExecutor:
            raise RuntimeError("crashed") from None


def interleave(engines: dict[str, Engine], seconds: float, threads: int) -> dict[str, float]:
    """Each engine's median over short rounds, so that a change in the machine's speed hits all."""
    pace = dict.fromkeys(engines, math.inf)  # the least that a call has taken, Python included

    def time_round(name: str, count: int) -> float:
        start = time.perf_counter()
        each = engines[name].time(count)
        pace[name] = min(pace[name], (time.perf_counter() - start) / count)
        return each

    for name in engines:
        time_round(name, 1)
    rounds: dict[str, list[float]] = {name: [] for name in engines}
    end, done = time.perf_counter() + seconds, 0
    while done < MIN_ROUNDS or time.perf_counter() < end:
        for name in engines:
            is_long = pace[name] > LONG_RUN_SECONDS
            if done >= 2 and is_long and name in PEERS and pace[name] > HOPELESS * pace["XNNPACK"]:
                continue
            if threads > 1:
                time.sleep(SPIN_SECONDS)
            if not is_long:
                time_round(name, 1)  # another engine has had the caches
            rounds[name].append(time_round(name, math.ceil(ROUND_SECONDS / pace[name])))
        done += 1
    return {name: statistics.median(times) for name, times in rounds.items()}


def cases_of(model: Model) -> list[Case]:
    add_expected_outputs(model)
    if stored := stored_cases(model.tflite):
        return stored
    details = LiteRT(model.tflite, 1, reference=True).input_details
    inputs = [random_inputs(details, seed) for seed in range(RANDOM_CASES)]
    return [Case(each, LiteRT(model.tflite, 1, reference=True).run(each)) for each in inputs]


def share_differing(make_engine: Callable[[], Engine], cases: list[Case]) -> float:
    """A fresh engine for each case, since a model may have state."""
    pairs = [
        pair
        for case in cases
        for pair in zip(make_engine().run(case.inputs), case.expected, strict=True)
    ]
    total = sum(int(expected.size) for _, expected in pairs)
    return sum(count_differences(*pair) for pair in pairs) / max(total, 1)


def check_both_sides(model: Model) -> tuple[list[Case], float]:
    """The cases, and the error that a peer is allowed: at least twice XNNPACK's own."""
    Tenon(model.path, 1)
    cases, litert = cases_of(model), LiteRT(model.tflite, 1)
    error = largest_error(litert.run(cases[0].inputs), cases[0].expected)
    return cases, min(max(MOST_ERROR[litert.kind()], 2 * error), 0.5)


def check_peer(model: Model, peer: str, cases: list[Case], most_error: float) -> None:
    engine, file, _ = PEERS[peer]
    if why := why_missing(model.converted / file):
        raise RuntimeError(why)
    for case in cases:
        got = engine(model.converted / file, 1).run(case.inputs)
        if [a.size for a in got] != [a.size for a in case.expected]:
            raise RuntimeError("wrong answer: its outputs have other sizes")
        got = [
            a.view(b.dtype) if a.dtype.kind + b.dtype.kind == "iu" else a  # TOSA has no signs
            for a, b in zip(got, case.expected, strict=True)
        ]
        if (error := largest_error(got, case.expected)) > most_error:
            raise RuntimeError(f"wrong answer: off by {error:.1%} of the output's span")


def refusals(
    model: Model, peers: list[str], cases: list[Case], most_error: float
) -> dict[str, str]:
    found = {}
    for peer in peers:
        try:
            isolated(1, check_peer, model, peer, cases, most_error)
        except RuntimeError as error:
            found[peer] = one_line(str(error).replace(f"{model.converted}/", ""))
    return found


def compare(
    model: Model, peers: list[str], cases: list[Case], threads: int, seconds: float
) -> Result:
    differing = {
        "Tenon": share_differing(lambda: Tenon(model.path, threads, model.judged_by_litert), cases),
        "XNNPACK": share_differing(lambda: LiteRT(model.tflite, threads), cases),
    }
    litert = LiteRT(model.tflite, threads)
    engines: dict[str, Engine] = {"Tenon": Tenon(model.path, threads), "XNNPACK": litert}
    for peer in peers:
        engine, file, _ = PEERS[peer]
        engines[peer] = engine(model.converted / file, threads)
    for each in engines.values():
        each.run(cases[0].inputs)
    medians = interleave(engines, seconds, threads)
    if min(medians["Tenon"], medians["XNNPACK"]) <= 0:
        raise RuntimeError("a run is too short to tell from the cost of the call")
    medians = {name: each for name, each in medians.items() if each > 0}
    kind = litert.kind() if model.path == model.tflite else "tosa"
    return Result(model.name, kind, threads, medians, differing)


def layers_report(path: Path, runs: int) -> Any:
    command: list[str | Path] = [
        BUILD / "tenon",
        "bench",
        path,
        "--layers",
        "--json",
        "--runs",
        str(runs),
    ]
    return json.loads(subprocess.check_output(command))


def profile(model: Model, seconds_a_run: float) -> Profile:
    steps = layers_report(model.path, min(math.ceil(0.05 / seconds_a_run), 1000))["layers"]
    total = sum(step["mean_us"] for step in steps) or 1

    def share(*kernels: str) -> float:
        taken = (step for step in steps if step["kernel"].removesuffix("_avx2") in kernels)
        return float(sum(step["mean_us"] for step in taken) / total)

    layers = [index for index, step in enumerate(steps) if step["multiply_adds"]] or [0]
    transposes = sum(step["operator"] == "TRANSPOSE" for step in steps[layers[0] : layers[-1]])
    return Profile(share(*UNTUNED), share("if", "while"), transposes)
