"""Tenon against the core's peak, and how its cost grows with the batch and with the graph."""

import statistics
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np

from tests.helpers import tflite_builder as builder

from .engines import Engine, LiteRT, Tenon, tenon_library
from .figures import Growth, Rate
from .graphs import residual_chain
from .measure import interleave, isolated, layers_report
from .models import Model, random_inputs

# An operator, and the shapes of its input and weights. Its output has its input's shape.
LARGE_LAYERS = {
    "GEMM, 1024 x 1024 x 1024": ("FULLY_CONNECTED", [1024, 1024], [1024, 1024]),
    "3x3 convolution, 56 x 56 x 128 to 128": ("CONV_2D", [1, 56, 56, 128], [128, 3, 3, 128]),
}
PEAK_OF = {"fp32": "fp32", "int8": "int16"}
LAYER_RUNS = 60
COMPILATIONS = 5


def one_layer(operator: str, shape: list[int], weights_shape: list[int], floats: bool) -> bytes:
    model, count = builder.Model(), weights_shape[0]
    values = np.random.default_rng(0).integers(-127, 128, weights_shape, np.int8)
    if floats:
        x, y = model.input("float32", shape), model.tensor("float32", shape)
        constants = [values.astype("float32") / 1000, np.ones(count, "float32")]
    else:
        x, y = model.input("int8", shape, 0.02, -3), model.tensor("int8", shape, 0.3, 5)
        constants = [model.constant(values, 0.003), model.constant(np.ones(count, "int32"), 6e-5)]
    convolves = operator == "CONV_2D"
    settings = (
        builder.options("Conv2D", stride_w=1, stride_h=1)
        if convolves
        else builder.options("FullyConnected")
    )
    model.output(model.op(operator, [x, *constants], y, settings))
    return bytes(model.pack())


def against_peak() -> list[Rate]:
    """The peak is the highest that any of the processes saw, so a layer has its fastest run."""
    reports = {}
    with tempfile.NamedTemporaryFile(suffix=".tflite") as file:
        for name, layer in LARGE_LAYERS.items():
            for kind in PEAK_OF:
                Path(file.name).write_bytes(one_layer(*layer, floats=kind == "fp32"))
                reports[kind, name] = layers_report(Path(file.name), LAYER_RUNS)
    rates = []
    for (kind, name), report in reports.items():
        step = max(report["layers"], key=lambda step: step["multiply_adds"])
        gmacs = step["multiply_adds"] / report["min_us"] / 1e3
        peak = max(each["peak_gmacs"][PEAK_OF[kind]] for each in reports.values())
        rates.append(Rate(f"{kind} {name}", step["kernel"], gmacs, peak))
    return rates


def batch_growth(model: Model, seconds: float) -> Growth:
    [detail] = LiteRT(model.tflite, 1).input_details
    engines: dict[str, Engine] = {}
    for batch in 1, 10:
        shape = [batch, *detail["shape"].tolist()[1:]]
        engine = engines[str(batch)] = Tenon(model.path, 1, shape=shape)
        engine.run(random_inputs([{**detail, "shape": shape}], 0))
    return Growth(f"{model.name}: batch 10 against 1", *interleave(engines, seconds, 1).values())


def compile_growth() -> Growth:
    times: dict[Path, list[float]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for nodes in 1000, 10000:
            path = Path(folder, f"{nodes}.tflite")
            path.write_bytes(residual_chain(nodes))
            times[path] = []
        for _ in range(COMPILATIONS):
            for path, each in times.items():
                each.append(isolated(1, compile_seconds, path))
    small, large = map(statistics.median, times.values())
    return Growth("Loading and compiling: 10,000 nodes against 1,000", small, large)


def compile_seconds(path: Path) -> float:
    """For a fresh process: a used heap would spare only the small graph its page faults."""
    tenon_library()
    start = perf_counter()
    engine = Tenon(path, 1)
    seconds = perf_counter() - start
    del engine
    return seconds
