"""Functions of two or three tensors that broadcast."""

import numpy as np
from tflite_builder import Tensor, options

from ..case import QUANTISED, Case, reach_of

NUMBERS = ("int8", "float32", "uint8", "int16", "int32", "int64")
PLAIN = (None, 0)


def pair(c: Case, dtype: str, quants=(None, None), most_rank=4, **bounds):
    """Two operands, of which one may be constant, and their common shape."""
    shapes = c.broadcast_shapes(most_rank)
    constant = c.pick(None, None, 0, 1)
    a, b = (
        c.operand(dtype, shapes[i], quants[i], constant=constant == i, **bounds) for i in range(2)
    )
    return a, b, np.broadcast_shapes(*shapes)


def divisor(c: Case, dtype: str, shape, quant=None) -> Tensor:
    scale, zero_point = quant or c.quantisation(dtype)
    other = zero_point + (1 if zero_point < 100 else -1)

    def draw():
        values = c.values(dtype, shape, *((-9, 9) if dtype == "int32" else ()))
        # TFLite looks for a stored 0, whatever the zero point.
        return np.where((values == zero_point) | (values == 0), other or 2, values)

    return c.feed(c.input(dtype, shape, scale, zero_point), draw)


def add_or_sub(name: str):
    def generate(c: Case) -> None:
        a, b, shape = pair(c, c.cycle(*NUMBERS), most_rank=5)
        y = c.result(a.dtype, shape, max(reach_of(a), reach_of(b)) * c.spread(0.3, 3))
        fields = {"fused_activation_function": c.activation(), "pot_scale_int16": False}
        c.output(c.op(name, [a, b], y, options(name.capitalize(), **fields)))

    return generate


def add_powers_of_two(c: Case) -> None:
    """The older int16 kernel, which only shifts one operand."""
    name, shape = c.cycle("ADD", "SUB"), c.shape()
    scales = c.random.permutation([2.0**-12, 2.0 ** -c.integer(12, 16)])
    a, b = (c.operand("int16", shape, (scale, 0)) for scale in scales)
    fields = {"fused_activation_function": c.activation(), "pot_scale_int16": True}
    y = c.tensor("int16", shape, 2.0**-12)
    c.output(c.op(name, [a, b], y, options(name.capitalize(), **fields)))


def mul(c: Case) -> None:
    a, b, shape = pair(c, c.cycle(*NUMBERS, "complex64"), most_rank=5)
    y = c.result(a.dtype, shape, reach_of(a) * reach_of(b) * c.spread(0.1, 2))
    activation = 0 if a.dtype == "complex64" else c.activation()
    c.output(c.op("MUL", [a, b], y, options("Mul", fused_activation_function=activation)))


def mul_narrowing(c: Case) -> None:
    """The product of two gates in TFLite's older LSTM cell."""
    a, b = (c.operand("int16", [300], (2**-15, 0)) for _ in range(2))
    y = c.tensor(*c.cycle(("int8", [300], 1 / 128, 0), ("uint8", [300], 1 / 128, 128)))
    c.not_for["micro"] = "it takes the output for int16"
    c.output(c.op("MUL", [a, b], y, options("Mul")))


def div(c: Case) -> None:
    dtype = c.cycle("float32", "int32", "uint8", "int8", "int16")
    shapes = c.broadcast_shapes()
    a, b = c.operand(dtype, shapes[0]), divisor(c, dtype, shapes[1])
    y = c.like(a, np.broadcast_shapes(*shapes))
    if dtype in QUANTISED:  # under a coarser scale, TFLite shifts small quotients by over 31 bits
        ratio = (1 << 14 if dtype == "int16" else 64) * c.spread(1.01, 2)
        y = c.tensor(dtype, y.shape, a.scale / b.scale / ratio, a.zero_point)
    c.output(c.op("DIV", [a, b], y, options("Div", fused_activation_function=c.activation())))


def flooring(name: str, types):
    def generate(c: Case) -> None:
        dtype, shapes = c.cycle(*types), c.broadcast_shapes()
        a = c.operand(dtype, shapes[0], PLAIN, low=-100, high=100)
        b = divisor(c, dtype, shapes[1], PLAIN)
        if dtype == "float32" and c.chance():  # whole quotients are the hard ones
            c.feed(a, lambda: c.values("int32", a.shape, -60, 60))
            c.feed(b, lambda: c.random.choice([-7, -3, 0.1, 3, 5, 41], b.shape))
        c.output(c.op(name, [a, b], c.like(a, np.broadcast_shapes(*shapes))))

    return generate


def squared_difference(c: Case) -> None:
    a, b, shape = pair(c, c.cycle("int8", "float32", "int32"))
    y = c.result(a.dtype, shape, (reach_of(a) + reach_of(b)) ** 2 * c.spread(0.1, 2))
    c.output(c.op("SQUARED_DIFFERENCE", [a, b], y))


def same_type(name: str, types, plain=False):
    def generate(c: Case) -> None:
        dtype = c.cycle(*types)
        quant = PLAIN if plain else c.quantisation(dtype)
        a, b, shape = pair(c, dtype, (quant, quant))
        c.output(c.op(name, [a, b], c.like(a, shape)))

    return generate


def power(c: Case) -> None:
    dtype, shapes = c.cycle("float32", "float32", "int32"), c.broadcast_shapes()
    whole = dtype == "int32" or c.chance()
    a = c.operand(dtype, shapes[0], low=-5 if whole else 0.1, high=5)
    if whole and c.chance():
        b = c.constant(np.full(shapes[1], c.integer(0, 4), dtype))
    elif whole:
        b = c.feed(c.input(dtype, shapes[1]), lambda: c.values("int32", shapes[1], 0, 9))
    else:
        b = c.operand(dtype, shapes[1], low=-2, high=2)
    c.output(c.op("POW", [a, b], c.like(a, np.broadcast_shapes(*shapes))))


def atan2(c: Case) -> None:
    shape = c.shape()
    a, b = c.operand("float32", shape), c.operand("float32", shape)
    for array in (*c.feeds[a], *c.feeds[b]):
        array[c.random.random(shape) < 0.2] = 0
    c.output(c.op("ATAN2", [a, b], c.like(a)))


def right_shift(c: Case) -> None:
    dtype = c.cycle("int32", "int8", "uint8", "int16", "uint16", "uint32")
    shapes = c.broadcast_shapes()
    a = c.operand(dtype, shapes[0], PLAIN)
    b = c.operand(dtype, shapes[1], PLAIN, low=0 if dtype[0] == "u" else -2, high=35)
    c.output(c.op("RIGHT_SHIFT", [a, b], c.like(a, np.broadcast_shapes(*shapes))))


def comparison(name: str, more=()):
    def generate(c: Case) -> None:
        dtype = c.cycle(*NUMBERS, *more)
        quant = c.quantisation(dtype)
        near = {"int32": (-2, 2), "int64": (-2, 2)}.get(dtype, (None, None))
        if dtype in QUANTISED and c.chance():  # values close enough to be equal
            near = (50, 56)
        if dtype == "int16":
            c.not_for["micro"] = "its one int16 comparison reads multipliers that it never sets"
        quants = (quant, c.pick(quant, None))
        a, b, shape = pair(c, dtype, quants, low=near[0], high=near[1])
        for tensor in c.inputs if dtype == "float32" else []:
            c.feeds[tensor][0] = np.asarray(c.feeds[tensor][0].round())
            c.feeds[tensor][1].flat[0] = np.nan
        c.output(c.op(name, [a, b], c.tensor("bool", shape)))

    return generate


def prelu(c: Case) -> None:
    dtype, shape = c.cycle("int8", "float32", "uint8", "int16"), c.shape(2)
    x = c.operand(dtype, shape)
    slopes = c.pick(shape, shape[-1:], (1, shape[-1]), (1,))
    kind = "int8" if dtype == "int16" else dtype
    alpha = c.operand(kind, slopes, c.quantisation(kind, 1), constant=c.chance(0.7))
    c.output(c.op("PRELU", [x, alpha], c.result(dtype, shape, reach_of(x) * c.spread(0.5, 2))))


def last_bits(c: Case) -> None:
    """Only many wide results show whether a multiplier came from float or double arithmetic."""
    name, shape = c.cycle("MUL", "PRELU", "DIV", "ADD", "SUB"), [20000]
    a = c.operand("int16", shape, (c.spread(1e-4, 1e-3), 0))
    b = divisor(c, "int8" if name == "PRELU" else "int16", shape)
    scale = {
        "MUL": a.scale * b.scale * 20000,
        "PRELU": a.scale * max(b.scale * 128, 1),
        "DIV": a.scale / b.scale / 22000,
    }.get(name, a.scale + b.scale)
    y = c.tensor("int16", shape, scale * c.spread(0.7, 1))
    c.output(c.op(name, [a, b], y, None if name == "PRELU" else options(name.capitalize())))


def add_n(c: Case) -> None:
    dtype, shape = c.cycle("float32", "int32"), c.shape()
    terms = [c.operand(dtype, shape) for _ in range(c.integer(2, 5))]
    c.output(c.op("ADD_N", terms, c.like(terms[0])))


def select(c: Case) -> None:
    a = c.operand(c.cycle(*NUMBERS, "bool"), c.shape())
    b = c.operand(a.dtype, a.shape, (a.scale, a.zero_point))
    condition = c.operand("bool", c.pick(a.shape, a.shape[:1], ()))
    c.output(c.op("SELECT", [condition, a, b], c.like(a)))


def select_v2(c: Case) -> None:
    dtype = c.cycle(*NUMBERS, "bool")
    quant = c.quantisation(dtype)
    a, b, shape = pair(c, dtype, (quant, quant))
    condition = c.operand("bool", [c.pick(1, size) for size in shape][c.integer(0, 1) :])
    c.output(c.op("SELECT_V2", [condition, a, b], c.like(a, shape)))


FAMILIES = {
    "add": add_or_sub("ADD"),
    "sub": add_or_sub("SUB"),
    "add_powers_of_two": add_powers_of_two,
    "last_bits": last_bits,
    "add_n": add_n,
    "mul": mul,
    "mul_narrowing": mul_narrowing,
    "div": div,
    "floor_div": flooring("FLOOR_DIV", ("float32", "int32", "int8", "int16")),
    "floor_mod": flooring("FLOOR_MOD", ("float32", "int32", "int64", "int8", "int16")),
    "squared_difference": squared_difference,
    "maximum": same_type("MAXIMUM", NUMBERS),
    "minimum": same_type("MINIMUM", NUMBERS),
    "logical_and": same_type("LOGICAL_AND", ("bool",)),
    "logical_or": same_type("LOGICAL_OR", ("bool",)),
    "bitwise_xor": same_type("BITWISE_XOR", ("int32", "int8", "uint8", "int16", "uint32"), True),
    "right_shift": right_shift,
    "pow": power,
    "atan2": atan2,
    "prelu": prelu,
    "equal": comparison("EQUAL", ("bool",)),
    "not_equal": comparison("NOT_EQUAL", ("bool",)),
    "less": comparison("LESS"),
    "less_equal": comparison("LESS_EQUAL"),
    "greater": comparison("GREATER"),
    "greater_equal": comparison("GREATER_EQUAL"),
    "select": select,
    "select_v2": select_v2,
}
