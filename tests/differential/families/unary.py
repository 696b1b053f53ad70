"""Functions of one tensor. An 8-bit input holds all 256 values, or all that the function takes."""

import platform

import numpy as np
from tflite_builder import Tensor, options

from ..case import QUANTISED, Case, reach_of

FLOAT = ("float32",)
ALL_QUANTISED = ("int8", "float32", "uint8", "int16")
SIGNED = ("int8", "float32", "int16")
# Fused multiply-adds move an entry of these int16 tables by one. Tenon fuses them only for
# TensorFlow. The x86 wheels of the peers do not fuse, and those for Arm64 are taken to.
INTERPOLATED = ("EXP", "LOG", "RSQRT", "GELU")
ON_ARM = platform.machine() in ("aarch64", "arm64")
CASTABLE = ("float32", "int32", "int64", "int16", "uint8", "int8", "bool")


def sweep(c: Case, dtype: str, positive=False, quant=None) -> Tensor:
    if dtype not in QUANTISED:
        return c.operand(dtype, c.shape(0), low=0.01 if positive else None)
    scale, zero_point = quant or c.quantisation(dtype)
    limits = np.iinfo(dtype)
    low = zero_point if positive else limits.min
    if dtype == "int16":
        return c.operand(dtype, (2, 1000), (scale, zero_point), low=low)
    every = np.arange(low, limits.max + 1)
    return c.feed(c.input(dtype, every.shape, scale, zero_point), every)


def function(name: str, types, *, positive=False, settings=None):
    def generate(c: Case) -> None:
        x = sweep(c, c.cycle(*types), positive)
        if c.chance(0.2):
            y = c.like(x)
        else:
            y = c.result(x.dtype, x.shape, reach_of(x) * c.spread(0.2, 3))
        if x.dtype == "int16" and name in INTERPOLATED:
            c.steps = {"litert": 1} if ON_ARM else {"tensorflow": 1}
        c.output(c.op(name, [x], y, settings and settings(c)))

    return generate


def squashing(name: str, fixed):
    """LOGISTIC and TANH, which treat int16 inputs in Q3.12 and Q4.11 specially."""

    def generate(c: Case) -> None:
        dtype = c.cycle(*ALL_QUANTISED)
        special = dtype == "int16" and c.chance(0.4)
        x = sweep(c, dtype, quant=(c.pick(2**-12, 2**-11), 0) if special else None)
        c.output(c.op(name, [x], c.tensor(dtype, x.shape, *fixed.get(dtype, (None, 0)))))

    return generate


def rounding(name: str):
    def generate(c: Case) -> None:
        edges = [0.49999997, -0.49999997, 8388607.5, -8388607.5, 1e10, -1e10]
        values = np.float32([*np.arange(-3, 3.25, 0.25), *edges, *c.values("float32", [8])])
        x = c.feed(c.input("float32", values.shape), values)
        c.tolerance = 0
        c.output(c.op(name, [x], c.like(x)))

    return generate


def quantize(c: Case) -> None:
    """From floats, with many of them on ties of both signs."""
    dtype = c.cycle(*QUANTISED)
    shape = (*c.shape(1, 2), 40)
    scale, zero_point = c.quantisation(dtype)
    axis = c.integer(0, len(shape) - 1)
    steps = scale
    if c.chance(0.3) and shape[axis] > 1:
        scale = scale * c.random.uniform(0.5, 2, shape[axis])
        steps = scale.reshape([-1 if i == axis else 1 for i in range(len(shape))])
    x = c.input("float32", shape)
    limit = 80000 if dtype == "int16" else 600
    c.feed(x, lambda: c.values("int32", shape, -limit, limit) / 2 * np.float32(steps))
    c.output(c.op("QUANTIZE", [x], c.tensor(dtype, shape, scale, zero_point, axis=axis)))


def requantize(c: Case) -> None:
    pairs = [(a, b) for a in QUANTISED for b in QUANTISED if (a, b) != ("int16", "uint8")]
    source, target = c.cycle(*pairs, ("int16", "int32"), ("int32", "int16"), ("int32", "int8"))
    if source == "int32":
        x = c.operand(source, [300], (c.spread(1e-5, 1e-4), 0), low=-100000, high=100000)
    else:
        x = sweep(c, source)
    if target == "int32":
        y = c.tensor(target, x.shape, x.scale * c.spread(0.01, 2), 0)
    elif {source, target} == {"int8", "uint8"} and c.chance():
        y = c.tensor(target, x.shape, x.scale, x.zero_point + (128 if source == "int8" else -128))
    else:
        y = c.result(target, x.shape)
    c.output(c.op("QUANTIZE", [x], y))


def dequantize(c: Case) -> None:
    dtype = c.cycle(*QUANTISED, "float16")
    if dtype in ("int8", "uint8") and c.chance():
        shape = (c.integer(2, 4), c.integer(2, 5), c.integer(2, 5))
        axis = c.integer(0, 2)
        scales = c.random.uniform(0.01, 0.1, shape[axis])
        x = c.input(dtype, shape, scales, c.values(dtype, [shape[axis]]), axis=axis)
        c.feed(x, lambda: c.values(dtype, shape))
        c.not_for["micro"] = "it ignores all scales but the first"
    else:
        x = sweep(c, dtype)
    c.tolerance = 0
    c.output(c.op("DEQUANTIZE", [x], c.tensor("float32", x.shape)))


def cast(c: Case) -> None:
    source, target = c.cycle(*CASTABLE, "complex64"), c.pick(*CASTABLE, "complex64")
    if source == "complex64":
        target = c.pick("float32", "int32")
    # Not every peer defines a float beyond the target's range, which cast_beyond_range draws.
    bounds = {"low": 0 if target == "uint8" else -100, "high": 100} if source == "float32" else {}
    x = c.operand(source, c.shape(0), (None, 0), **bounds)
    for array in c.feeds[x]:
        array.flat[0] = 0
    c.tolerance = 0
    c.output(c.op("CAST", [x], c.tensor(target, x.shape)))


def bitcast(c: Case) -> None:
    source = c.cycle("float32", "int32", "uint8", "int16", "int64", "uint32")
    target = c.pick("int32", "uint8", "int8", "int16", "uint32", "int64")
    ratio = np.dtype(source).itemsize / np.dtype(target).itemsize
    outer = c.shape(1, 3)
    x = c.operand(source, (*outer, int(1 / ratio)) if ratio < 1 else outer, (None, 0))
    y = c.tensor(target, (*outer, int(ratio)) if ratio > 1 else outer)
    c.output(c.op("BITCAST", [x], y))


def fake_quant(c: Case) -> None:
    x = c.operand("float32", c.shape())
    low, high = c.pick(0.0, -c.spread(0.5, 4)), c.spread(0.5, 4)
    settings = options("FakeQuant", min=low, max=high, num_bits=c.pick(4, 8, 16))
    c.output(c.op("FAKE_QUANT", [x], c.like(x), settings))


def bucketize(c: Case) -> None:
    x = c.operand(c.cycle("float32", "int32", "int64"), c.shape(), low=-4, high=4)
    boundaries = sorted(c.values("int32", [c.integer(1, 6)], -8, 8) / 2)
    settings = options("Bucketize", boundaries=boundaries)
    c.output(c.op("BUCKETIZE", [x], c.tensor("int32", x.shape), settings))


def complex_part(name: str):
    def generate(c: Case) -> None:
        x = c.operand("complex64", c.shape())
        c.output(c.op(name, [x], c.tensor("float32", x.shape)))

    return generate


def rfft2d(c: Case) -> None:
    x = c.operand("float32", (*c.shape(0, 2, 3), c.integer(1, 9), c.integer(1, 20)))
    lengths = [c.pick(1, 2, 4, 8), c.pick(2, 4, 16, 32)]
    y = c.tensor("complex64", (*x.shape[:-2], lengths[0], lengths[1] // 2 + 1))
    c.output(c.op("RFFT2D", [x, lengths], y))


def leaky_settings(c: Case):
    return options("LeakyRelu", alpha=c.pick(0.2, c.spread(0.01, 2), -c.spread(0.01, 1)))


def gelu_settings(c: Case):
    return options("Gelu", approximate=c.chance())


FAMILIES = {
    "abs": function("ABS", (*SIGNED, "int32")),
    "neg": function("NEG", ("float32", "int32", "int64")),
    "sign": function("SIGN", ("float32", "int32")),
    "square": function("SQUARE", FLOAT),
    "sqrt": function("SQRT", ("float32", "int8", "int16"), positive=True),
    "rsqrt": function("RSQRT", SIGNED, positive=True),
    "exp": function("EXP", SIGNED),
    "log": function("LOG", SIGNED, positive=True),
    "sin": function("SIN", FLOAT),
    "cos": function("COS", FLOAT),
    "logical_not": function("LOGICAL_NOT", ("bool",)),
    "zeros_like": function("ZEROS_LIKE", ("float32", "int32", "int64")),
    "relu": function("RELU", ALL_QUANTISED),
    "relu6": function("RELU6", ALL_QUANTISED),
    "relu_n1_to_1": function("RELU_N1_TO_1", ALL_QUANTISED[:3]),
    "relu_0_to_1": function("RELU_0_TO_1", ALL_QUANTISED[:3]),
    "leaky_relu": function("LEAKY_RELU", ALL_QUANTISED, settings=leaky_settings),
    "hard_swish": function("HARD_SWISH", ALL_QUANTISED[:3]),
    "elu": function("ELU", ("int8", "float32")),
    "gelu": function("GELU", ALL_QUANTISED, settings=gelu_settings),
    "logistic": squashing(
        "LOGISTIC", {"int8": (1 / 256, -128), "uint8": (1 / 256, 0), "int16": (2**-15, 0)}
    ),
    "tanh": squashing(
        "TANH", {"int8": (1 / 128, 0), "uint8": (1 / 128, 128), "int16": (2**-15, 0)}
    ),
    "floor": rounding("FLOOR"),
    "ceil": rounding("CEIL"),
    "round": rounding("ROUND"),
    "quantize": quantize,
    "requantize": requantize,
    "dequantize": dequantize,
    "cast": cast,
    "bitcast": bitcast,
    "fake_quant": fake_quant,
    "bucketize": bucketize,
    "real": complex_part("REAL"),
    "imag": complex_part("IMAG"),
    "complex_abs": complex_part("COMPLEX_ABS"),
    "rfft2d": rfft2d,
}
