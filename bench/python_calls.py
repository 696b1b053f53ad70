"""What a Python call adds to a run, and the throughput of two threads on one model."""

import argparse
import statistics
import sys
import time
import timeit
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import tenon
from numpy.typing import NDArray

from tests.helpers import python_models

MOST_ADDED_US, LEAST_GAIN = 3.0, 1.8
ROUNDS = 9


def zeros_for(model: tenon.Model) -> list[NDArray[Any]]:
    return [np.zeros(tensor.shape, tensor.dtype) for tensor in model.inputs]


def least_us(call: Callable[[], object]) -> float:
    return min(timeit.repeat(call, number=50, repeat=1000)) / 50 * 1e6


def lite_call(contents: bytes, inputs: Sequence[NDArray[Any]]) -> Callable[[], object]:
    interpreter = tenon.lite.Interpreter(model_content=contents)
    interpreter.allocate_tensors()
    for details, array in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(details["index"], array)
    return interpreter.invoke


def added_us(name: str, contents: bytes) -> float:
    """The run's own time is the profile's, taken in C. Each time is the fastest seen."""
    model = tenon.load(contents)
    inputs = zeros_for(model)
    run = tenon.profile(model, *inputs, runs=20000).min_us
    call = least_us(lambda: model(*inputs))
    invoke = least_us(lite_call(contents, inputs))
    print(f"{name:24}{run:8.2f}{call - run:+10.2f}{invoke - run:+12.2f}")
    return call - run


def calls_a_second(model: tenon.Model, threads: int, seconds: float = 0.3) -> float:
    def work(end: float) -> int:
        inputs, calls = zeros_for(model), 0
        while time.perf_counter() < end:
            model(*inputs)
            calls += 1
        return calls

    start = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        calls = sum(pool.map(work, [start + seconds] * threads))
    return calls / (time.perf_counter() - start)


def gain(name: str, model: tenon.Model) -> float:
    rates = [(calls_a_second(model, 1), calls_a_second(model, 2)) for _ in range(ROUNDS)]
    one, two = (statistics.median(column) for column in zip(*rates, strict=True))
    print(f"{name:24}{one:10.0f}{two:10.0f}{two / one:8.2f}x")
    return float(two / one)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, help="more models for the threads")
    paths = parser.parse_args().models
    print(f"{'Microseconds':24}{'run':>8}{'model(x)':>10}{'invoke()':>12}")
    added = [
        added_us("1 input, 1 output", python_models.true_places()),
        added_us("2 inputs, 2 outputs", python_models.arithmetic()),
        added_us("small classifier", python_models.classifier()),
        added_us("with state", python_models.running_sum()),
        added_us("with a loop", python_models.counter()),
    ]
    print(f"\n{'Calls a second':24}{'1 thread':>10}{'2 threads':>10}")
    larger = tenon.load(python_models.classifier(), shapes=[(1, 160, 160, 3)])
    gains = [gain("classifier, 160x160", larger)]
    gains += [gain(path.parent.name[-12:] + "/" + path.stem, tenon.load(path)) for path in paths]
    met = max(added) < MOST_ADDED_US and min(gains) >= LEAST_GAIN
    print(f"\nUnder {MOST_ADDED_US} us added, and {LEAST_GAIN}x: {'met' if met else 'NOT met'}")
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
