"""Operators that look along an axis: reductions, normalisations, searches and scans."""

import numpy as np
from tflite_builder import Tensor, options, tensor_type

from ..case import QUANTISED, Case, reach_of

NUMBERS = ("int8", "float32", "uint8", "int16", "int32", "int64")


def reduce(c: Case, name: str, x: Tensor, reach=None) -> None:
    """`reach` gives the output's range from the number of terms; None keeps the input's scale."""
    axes = [c.integer(-x.rank, x.rank - 1) for _ in range(c.pick(0, 1, 1, 1, 2, 2, 3))]
    keep = c.chance()
    shape = np.zeros(x.shape).sum(tuple({a % x.rank for a in axes}), keepdims=keep).shape
    if reach and x.dtype in QUANTISED:
        y = c.result(x.dtype, shape, reach(np.prod(x.shape) / np.prod(shape)))
    else:
        y = c.like(x, shape)
    axes = axes[0] if len(axes) == 1 and c.chance() else axes
    c.output(c.op(name, [x, axes], y, options("Reducer", keep_dims=keep)))


def plain(name: str, types):
    return lambda c: reduce(c, name, c.operand(c.cycle(*types), c.shape(1, 5)))


def mean(c: Case) -> None:
    x = c.operand(c.cycle(*NUMBERS), c.shape(1, 5))
    reduce(c, "MEAN", x, c.pick(None, lambda _: reach_of(x) * 0.7))


def total(c: Case) -> None:
    x = c.operand(c.cycle(*NUMBERS), c.shape(1, 5))
    if x.dtype == "int8":  # the reference kernel reads int8 as uint8
        c.optimised = {"tensorflow"}
    same = x.dtype == "int16" or c.chance(0.2)
    reduce(c, "SUM", x, None if same else lambda terms: reach_of(x) * terms)


def product(c: Case) -> None:
    dtype = c.cycle("int8", "float32", "int16", "int32", "int64")
    bounds = {} if dtype in QUANTISED else {"low": -2, "high": 2}
    x = c.operand(dtype, c.shape(1, 3, 3), c.quantisation(dtype, c.spread(0.8, 1.5)), **bounds)
    reduce(c, "REDUCE_PROD", x, lambda _: c.spread(0.5, 2))


def arg(name: str, table: str):
    def generate(c: Case) -> None:
        dtype = c.cycle("int8", "float32", "uint8", "int32", "bool")
        ties = {"low": 3, "high": 5} if c.chance() else {}
        x = c.operand(dtype, c.shape(1, 4, 20 if c.chance(0.2) else 5), **ties)
        axis, index = c.integer(-x.rank, x.rank - 1), c.pick("int32", "int64")
        y = c.tensor(index, np.delete(x.shape, axis))
        settings = options(table, output_type=tensor_type(index))
        c.output(c.op(name, [x, np.array(axis, c.pick("int32", "int64"))], y, settings))

    return generate


def top_k(c: Case) -> None:
    ties = {"low": 3, "high": 9} if c.chance() else {}
    x = c.operand(c.cycle(*NUMBERS), (*c.shape(0, 2), c.integer(1, 40)), **ties)
    k = c.integer(1, x.shape[-1])
    shape = (*x.shape[:-1], k)
    indices = c.tensor(c.pick("int32", "int32", "int16"), shape)
    c.output(*c.op("TOPK_V2", [x, k], [c.like(x, shape), indices]))


def cumsum(c: Case) -> None:
    x = c.operand(c.cycle("float32", "int32", "int64"), c.shape(1, 3, 12))
    settings = options("Cumsum", exclusive=c.chance(), reverse=c.chance())
    c.output(c.op("CUMSUM", [x, c.integer(-x.rank, x.rank - 1)], c.like(x), settings))


def unique(c: Case) -> None:
    dtype, index = c.cycle(*NUMBERS), c.pick("int32", "int64")
    x = c.input(dtype, [c.integer(1, 30)], *c.quantisation(dtype))
    c.feed(x, lambda: c.values("int32", x.shape, 0, 12))
    values = c.tensor(dtype, [1], x.scale, x.zero_point, signature=[-1])
    settings = options("Unique", idx_out_type=tensor_type(index))
    c.output(*c.op("UNIQUE", [x], [values, c.tensor(index, x.shape)], settings))


def where(c: Case) -> None:
    dtype = c.cycle("bool", "bool", "float32", "int32", "int8", "uint8", "int64")
    x = c.input(dtype, c.shape())
    c.feed(x, lambda: c.random.random(x.shape) < c.pick(0, 0.3, 0.7))
    c.output(c.op("WHERE", [x], c.tensor("int64", [1, x.rank], signature=[-1, x.rank])))


def non_max_suppression(c: Case) -> None:
    count, most, soft = c.integer(1, 40), c.integer(1, 20), c.cycle(False, True)
    boxes = c.operand("float32", [count, 4], low=0, high=1)
    scores = c.operand("float32", [count], low=0, high=1)
    if c.chance():  # equal scores, as from a quantised detector
        c.feed(scores, lambda: c.values("int32", [count], 0, 8) / 8)
    inputs = [boxes, scores, most, c.spread(0.1, 0.8), c.spread(0.01, 0.6)]
    outputs = [c.tensor("int32", [most]), c.tensor("int32", [])]
    if soft:
        inputs.append(c.pick(0.0, c.spread(0.1, 1)))
        outputs.insert(1, c.tensor("float32", [most]))
    c.output(*c.op(f"NON_MAX_SUPPRESSION_V{5 if soft else 4}", inputs, outputs))


def rows(c: Case, dtype: str) -> Tensor:
    return c.operand(dtype, (*c.shape(0, 3, 4), c.pick(c.integer(1, 8), c.integer(1, 100))))


def l2_normalization(c: Case) -> None:
    x = rows(c, c.cycle("int8", "float32", "uint8"))
    c.feeds[x][0].reshape(-1, x.shape[-1])[0] = x.zero_point  # a row of zeros
    quant = {"int8": (1 / 128, 0), "uint8": (1 / 128, 128)}.get(x.dtype, (None, 0))
    c.output(c.op("L2_NORMALIZATION", [x], c.tensor(x.dtype, x.shape, *quant), options("L2Norm")))


def log_softmax(c: Case) -> None:
    x = rows(c, c.cycle("int8", "float32", "uint8"))
    quant = {"int8": (1 / 16, 127), "uint8": (1 / 16, 255)}.get(x.dtype, (None, 0))
    c.output(c.op("LOG_SOFTMAX", [x], c.tensor(x.dtype, x.shape, *quant)))


def softmax_widening(c: Case) -> None:
    x = rows(c, c.cycle("int8", "uint8"))
    y = c.tensor("int16", x.shape, 2**-16, -32768)
    c.output(c.op("SOFTMAX", [x], y, options("Softmax", beta=1.0)))


def local_response_normalization(c: Case) -> None:
    x = c.operand("float32", (*c.shape(3, 3, 3), c.integer(1, 12)))
    c.optimised = {"tensorflow", "litert"}  # the reference kernel's window lacks its last element
    fields = {"bias": c.spread(0.5, 2), "alpha": c.spread(0.01, 1), "beta": c.pick(0.5, 0.75, 1.0)}
    settings = options("LocalResponseNormalization", radius=c.integer(0, 5), **fields)
    c.output(c.op("LOCAL_RESPONSE_NORMALIZATION", [x], c.like(x), settings))


FAMILIES = {
    "mean": mean,
    "sum": total,
    "reduce_prod": product,
    "reduce_max": plain("REDUCE_MAX", NUMBERS),
    "reduce_min": plain("REDUCE_MIN", NUMBERS),
    "reduce_any": plain("REDUCE_ANY", ("bool",)),
    "reduce_all": plain("REDUCE_ALL", ("bool",)),
    "arg_max": arg("ARG_MAX", "ArgMax"),
    "arg_min": arg("ARG_MIN", "ArgMin"),
    "topk_v2": top_k,
    "cumsum": cumsum,
    "unique": unique,
    "where": where,
    "non_max_suppression": non_max_suppression,
    "l2_normalization": l2_normalization,
    "log_softmax": log_softmax,
    "softmax_widening": softmax_widening,
    "local_response_normalization": local_response_normalization,
}
