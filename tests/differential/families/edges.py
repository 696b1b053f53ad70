"""Values that random data misses: whole results, ties, tiny numbers, infinities and NaN."""

import numpy as np
from tflite_builder import Tensor, options

from ..case import Case
from . import layers, unary, weights

LARGEST = np.finfo(np.float32).max
SPECIAL = np.float32([0, -0.0, 1, -1, 2, -3, 0.5, -0.5, LARGEST, -LARGEST, np.inf, -np.inf])


def given(c: Case, values, dtype="float32") -> Tensor:
    return c.feed(c.input(dtype, np.shape(values)), values)


def sprinkle(c: Case, x: Tensor, *values) -> Tensor:
    """Puts each of the values somewhere in an input's data."""
    for array in c.feeds[x]:
        array.flat[c.random.integers(array.size, size=len(values))] = values
    return x


def whole_results(c: Case) -> None:
    """A model may cast these to integers, so their last bits count."""
    name = c.cycle(
        "SQRT", "MEAN", "L2_NORMALIZATION", "AVERAGE_POOL_2D", "L2_POOL_2D", "HARD_SWISH"
    )
    whole, side = np.arange(1, 257), c.pick(3, 7, 11)
    c.tolerance = 0
    if name == "SQRT":
        x = given(c, (whole + c.pick(0, 0, 3000)) ** 2)
        c.output(c.op(name, [x], c.like(x)))
    elif name == "MEAN":
        x = given(c, np.repeat(whole[:, None], c.pick(7, 41, 49), 1))
        c.output(c.op(name, [x, [1]], c.like(x, whole.shape), options("Reducer")))
    elif name == "L2_NORMALIZATION":
        x = given(c, np.outer(whole, [0, 1, 0]))
        c.output(c.op(name, [x], c.like(x), options("L2Norm")))
    elif name == "HARD_SWISH":
        x = given(c, whole + 2)
        c.output(c.op(name, [x], c.like(x)))
    else:
        x = given(c, np.broadcast_to(whole, (1, side, side, 256)))
        fields = {"filter_height": side, "filter_width": side, "stride_h": 1, "stride_w": 1}
        settings = options("Pool2D", padding=1, **fields)
        c.output(c.op(name, [x], c.like(x, (1, 1, 1, 256)), settings))


def small_results(c: Case) -> None:
    """Each result is held to its own size, and not to the tensor's largest."""
    sizes = np.exp(c.random.uniform(np.log(1e-30), 0, 60))
    x = given(c, np.concatenate([sizes, -sizes, c.random.uniform(-6, 6, 60)]))
    for name in ("ELU", "TANH", "EXP", "HARD_SWISH"):
        c.output(c.op(name, [x], c.like(x)))
    c.output(c.op("GELU", [x], c.like(x), options("Gelu")))
    positive = given(c, np.concatenate([sizes, 1 / sizes]))
    for name in ("SQRT", "RSQRT", "LOG"):
        c.output(c.op(name, [positive], c.like(positive)))
    z = given(c, c.feeds[positive][0] * np.exp(6j * c.random.random(120)), "complex64")
    c.output(c.op("COMPLEX_ABS", [z], c.like(positive)))
    c.relative = True
    c.optimised = {"tensorflow"}
    c.not_for["micro"] = "it lacks GELU"


def special_functions(c: Case) -> None:
    """Zeros, infinities and arguments outside a function's domain, which must not fail the run."""
    x = given(c, c.random.permutation([*SPECIAL, np.nan]))
    names = "SQRT RSQRT LOG EXP TANH LOGISTIC SIN COS ROUND FLOOR CEIL ABS NEG SQUARE ELU SIGN"
    for name in names.split():
        c.output(c.op(name, [x], c.like(x)))
    c.output(c.op("LEAKY_RELU", [x], c.like(x), options("LeakyRelu", alpha=c.pick(0.0, 0.2, 3.0))))
    c.relative = True
    c.not_for["micro"] = "it lacks SIGN"


def special_pairs(c: Case) -> None:
    """Every pair of them."""
    names = ("ADD", "SUB", "MUL", "DIV", "POW", "ATAN2", "SQUARED_DIFFERENCE", "PRELU", "MAXIMUM")
    a, b = (grid.ravel() for grid in np.meshgrid(SPECIAL, SPECIAL))
    x, y = given(c, a), c.constant(b) if c.seed % 2 else given(c, b)
    for name in names:
        c.output(c.op(name, [x, y], c.like(x)))
    c.output(c.op("ADD_N", [x, y, x], c.like(x)))
    nonzero = given(c, np.where(b == 0, 7, b))
    for name in ("FLOOR_DIV", "FLOOR_MOD"):
        c.output(c.op(name, [x, nonzero], c.like(x)))
    rows = given(c, np.stack([a, b], 1))
    for name in ("REDUCE_MAX", "REDUCE_MIN", "SUM"):
        c.output(c.op(name, [rows, [1]], c.like(x), options("Reducer")))
    c.relative = True
    c.not_for["micro"] = "it lacks POW"


def infinite_chain(c: Case) -> None:
    """Arithmetic saturates and functions do not, whichever of the clamps Tenon leaves out."""
    values = [given(c, c.random.permutation([*SPECIAL, 100, -100])) for _ in range(2)]
    for _ in range(c.integer(3, 9)):
        x = c.pick(values[-1], values[-1], c.pick(*values))
        if c.chance(0.4):
            name = c.pick("EXP", "LOG", "ABS", "NEG", "TANH", "LOGISTIC", "SQUARE", "SQRT")
            values.append(c.op(name, [x], c.like(x)))
            continue
        name = c.pick("Add", "Sub", "Mul", "Mul", "Div")
        other = c.pick(c.pick(*values), c.constant(c.pick(0.0, 0.5, -1.0, 4.0, 1e38, -np.inf)))
        settings = options(name, fused_activation_function=c.pick(0, 0, 0, c.activation()))
        values.append(c.op(name.upper(), c.pick([x, other], [other, x]), c.like(x), settings))
    c.output(values[-1])


def infinite_layer(c: Case) -> None:
    layer = c.cycle(
        layers.conv_2d,
        layers.depthwise_conv_2d,
        layers.fully_connected,
        layers.pool("AVERAGE_POOL_2D"),
        layers.pool("MAX_POOL_2D"),
        layers.residual,
    )
    c.output(layer(c, sprinkle(c, layers.image(c, "float32"), c.pick(np.inf, -np.inf))))


def one_nan(c: Case) -> None:
    """It spoils only the outputs whose windows hold it."""
    if c.seed % 6 == 4:  # large enough for Winograd tiles
        x = sprinkle(c, c.operand("float32", (1, 16, 16, 32)), np.nan)
        filters, bias = layers.weights_and_bias(c, x, (32, 3, 3, 32), 0, False)
        settings = options("Conv2D", stride_h=1, stride_w=1)
        c.output(c.op("CONV_2D", [x, filters, bias], c.like(x), settings))
        return
    if c.seed % 6 == 3:
        x = sprinkle(c, c.operand("float32", (1, 5, 6, layers.channels(c))), np.nan)
        y = c.like(x, (1, 10, 24, x.shape[3]))
        c.output(c.op("RESIZE_BILINEAR", [x, [10, 24]], y, options("ResizeBilinear")))
        return
    large, small, kernel, fields = weights.strided_geometry(c, "hw", dilates=False)
    x = sprinkle(c, c.operand("float32", (1, *small, layers.channels(c))), np.nan)
    filters, bias = layers.weights_and_bias(
        c, x, (layers.channels(c), *kernel, x.shape[3]), 0, False
    )
    y = c.like(x, (1, *large, filters.shape[0]))
    inputs = [list(y.shape), filters, x, bias]
    c.output(c.op("TRANSPOSE_CONV", inputs, y, options("TransposeConv", **fields), version=4))


def cast_beyond_range(c: Case) -> None:
    target = c.cycle("int16", "uint8", "int8", "uint16", "int32", "uint32", "int64")
    ends = np.float32([np.iinfo(target).min, np.iinfo(target).max])
    near = np.add.outer(ends, [-1.5, -1, -0.5, 0, 0.5, 1, 1.5]).ravel()
    x = given(c, [*near, *ends * 3, *SPECIAL, np.nan])
    c.output(c.op("CAST", [x], c.tensor(target, x.shape)))
    c.not_for = dict.fromkeys(("tensorflow", "micro"), "C leaves some of its casts undefined")


def hybrid_ties(c: Case) -> None:
    """8-bit pixels in a symmetric range put the zero point and many numbers on ties."""
    # 127 and 128 may give the float just under a half. On x86 TFLite rounds that up in whole groups
    # of eight elements, and on Arm64 never.
    x = c.input("float32", (c.integer(1, 2), c.integer(6, 12), c.integer(6, 12), c.pick(8, 16, 24)))
    reach = np.float32(c.pick(1, 1, 0.5, c.spread(0.1, 10)))

    def draw():
        pixels = c.values("uint8", x.shape)
        pixels[(pixels == 127) | (pixels == 128)] += 2 if unary.ON_ARM else 0
        return (pixels / np.float32(127.5) - 1) * reach

    weights.hybrid_layer(c, c.feed(x, draw))


def plain_integers(c: Case) -> None:
    """Without scales they wrap, and only then meet an activation."""
    name, dtype = c.cycle(
        ("MUL", "int16"),
        ("REDUCE_PROD", "uint8"),
        ("ADD", "int16"),
        ("REDUCE_PROD", "int8"),
        ("MUL", "int32"),
        ("REDUCE_PROD", "int16"),
    )
    reach = {"low": -(1 << 30), "high": 1 << 30} if dtype == "int32" else {}
    a, b = (c.operand(dtype, (40, 3), (None, 0), **reach) for _ in range(2))
    if name == "REDUCE_PROD":
        c.output(c.op(name, [a, [1]], c.like(a, [40]), options("Reducer")))
    else:
        settings = options(name.capitalize(), fused_activation_function=c.integer(1, 3))
        c.output(c.op(name, [a, b], c.like(a), settings))
    c.not_for["micro"] = "it wants scales"


FAMILIES = {
    family.__name__: family
    for family in (
        whole_results,
        small_results,
        special_functions,
        special_pairs,
        infinite_chain,
        infinite_layer,
        one_nan,
        cast_beyond_range,
        hybrid_ties,
        plain_integers,
    )
}
