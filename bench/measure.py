"""Checks and times one model on every engine that takes it."""

import json
import math
import multiprocessing
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

from .convert import one_line
from .engines import BUILD, Engine, LiteRT, Tenon, pin, time_calls, without_banners
from .figures import Profile, Result, Timing, mode
from .models import (
    Arrays,
    Case,
    Model,
    count_differences,
    largest_error,
    random_inputs,
    stored_cases,
)
from .peers import PEERS
from .prepare import add_expected_outputs, why_missing

ROUND_SECONDS = 0.01
MIN_ROUNDS, MIN_PYTHON_ROUNDS = 5, 3
LONG_RUN_SECONDS = 0.05  # beyond this, what the caches held before does not matter
SPIN_SECONDS = 0.02  # for the last engine's idle workers to stop spinning
HOPELESS = 5  # a peer that is this many times slower than XNNPACK, on long runs, gets two rounds
RANDOM_CASES = 2
MOST_ERROR = {"fp32": 1e-3, "int8": 0.05, "int16": 0.05, "hybrid": 0.05}
# The reference interpreter, and the general kernels that take what no matcher does.
UNTUNED = (
    *("reference", "general_conv_f32", "general_conv_int", "general_matmul_f32"),
    *("general_matmul_int", "pool_int", "combine_rows_f32", "combine_rows_int"),
    *("reduce_min_max_f32", "general_reduce_int", "max_pool_numbers", "gather_rows"),
    *("scatter", "rank_largest", "suppress", "rescale_int"),
    *("rescale_real", "narrow_floats", "widen_floats"),
)
SET_SUFFIX = r"_(avx|neon).*"

T = TypeVar("T")


@dataclass
class Answers:
    cases: list[Case]
    of_reference_engine: Arrays  # to the first case
    most_error: float  # that a peer is allowed: at least twice XNNPACK's own


class Timer(Protocol):
    def time(self, count: int) -> float: ...


@dataclass
class FromPython:
    call: Callable[[], object]

    def time(self, count: int) -> float:
        return time_calls(self.call, count)


def _pinned(threads: int, function: Callable[..., T], *arguments: Any) -> T:
    pin(threads)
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


def interleave(
    engines: Mapping[str, Timer], seconds: float, threads: int, least_rounds: int = MIN_ROUNDS
) -> dict[str, float]:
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
    while done < least_rounds or time.perf_counter() < end:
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


def judge_of(model: Model) -> LiteRT:
    try:
        return LiteRT(model.tflite, 1, reference=True)
    except RuntimeError:  # some custom operators have no reference kernel
        return LiteRT(model.tflite, 1)


def cases_of(model: Model) -> list[Case]:
    add_expected_outputs(model)
    if stored := stored_cases(model.tflite):
        return stored
    details = judge_of(model).input_details
    inputs = [random_inputs(details, seed) for seed in range(RANDOM_CASES)]
    return [Case(each, judge_of(model).run(each)) for each in inputs]


def share_differing(make_engine: Callable[[], Engine], cases: list[Case]) -> float:
    """A fresh engine for each case, since a model may have state."""
    pairs = [
        pair
        for case in cases
        for pair in zip(make_engine().run(case.inputs), case.expected, strict=True)
    ]
    total = sum(int(expected.size) for _, expected in pairs)
    return sum(count_differences(*pair) for pair in pairs) / max(total, 1)


def check_both_sides(model: Model) -> tuple[Result, Answers]:
    """A result that has no timings yet."""
    reference = Tenon(model.path, 1, reference=True)
    cases, litert = cases_of(model), LiteRT(model.tflite, 1)
    result = Result(
        model.name, model.group, litert.kind() if model.path == model.tflite else "tosa"
    )
    result.may_drift = litert.rounds_computed_floats()
    result.differing = {
        "Tenon": share_differing(lambda: Tenon(model.path, 1, model.judged_by_litert), cases),
        "XNNPACK": share_differing(lambda: LiteRT(model.tflite, 1), cases),
    }
    error = largest_error(litert.run(cases[0].inputs), cases[0].expected)
    most_error = min(max(MOST_ERROR[litert.kind()], 2 * error), 0.5)
    return result, Answers(cases, reference.run(cases[0].inputs), most_error)


def check_peer(model: Model, peer: str, cases: list[Case], most_error: float) -> None:
    """A conversion may have lost some of the work, but a peer that reads the file itself counts
    whatever its values."""
    if why := why_missing(PEERS[peer].path(model)):
        raise RuntimeError(why)
    if not PEERS[peer].file:
        cases, most_error = cases[:1], math.inf
    for case in cases:
        got = PEERS[peer].open(model, 1).run(case.inputs)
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


def disagreement(got: Arrays, expected: Arrays) -> float:
    """0 if integers are equal and floats near; otherwise the largest error."""
    agrees = not any(count_differences(*pair) for pair in zip(got, expected, strict=True))
    return 0 if agrees else largest_error(got, expected)


def compare(
    model: Model, peers: list[str], answers: Answers, threads: int, precision: str, seconds: float
) -> tuple[dict[str, Timing], float]:
    """Timings by mode, and how far the engine that was timed is from the reference engine."""
    engines: dict[str, Engine] = {
        "Tenon": Tenon(model.path, threads, precision=precision),
        "XNNPACK": LiteRT(model.tflite, threads),
        **{peer: PEERS[peer].open(model, threads, precision) for peer in peers},
    }
    inputs = answers.cases[0].inputs
    outputs = {name: engine.run(inputs) for name, engine in engines.items()}
    doors = {"C": interleave(engines, seconds, threads)}
    if precision == "fp32":
        calls = {name: FromPython(engine.python_call(inputs)) for name, engine in engines.items()}
        doors["Python"] = interleave(calls, seconds, threads, MIN_PYTHON_ROUNDS)
    timings = {
        mode(threads, door, precision): Timing(medians)
        for door, medians in doors.items()
        if min(medians.values()) > 0  # or else a run is too short to tell from the call's cost
    }
    return timings, disagreement(outputs["Tenon"], answers.of_reference_engine)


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
        taken = (step for step in steps if re.sub(SET_SUFFIX, "", step["kernel"]) in kernels)
        return float(sum(step["mean_us"] for step in taken) / total)

    layers = [index for index, step in enumerate(steps) if step["multiply_adds"]] or [0]
    transposes = sum(step["operator"] == "TRANSPOSE" for step in steps[layers[0] : layers[-1]])
    return Profile(share(*UNTUNED), share("if", "while"), transposes)
