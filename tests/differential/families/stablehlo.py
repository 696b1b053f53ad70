"""The StableHLO operators that TFLite has kernels for."""

import numpy as np
from tflite_builder import options

from ..case import Case

PLAIN = (None, 0)
COMBINATIONS = ("STABLEHLO_ADD", "STABLEHLO_MULTIPLY", "STABLEHLO_MAXIMUM", "STABLEHLO_MINIMUM")


def elementwise(name: str, types, **bounds):
    def generate(c: Case) -> None:
        dtype, shape = c.cycle(*types), c.shape()
        a, b = (c.operand(dtype, shape, PLAIN, **bounds) for _ in range(2))
        c.output(c.op(name, [a, b], c.like(a)))

    return generate


def body(c: Case, dtype: str, name: str | None) -> int:
    """A subgraph that combines two scalars, or gives the second."""
    graph = c.subgraph("body")
    a, b = graph.input(dtype, ()), graph.input(dtype, ())
    graph.output(graph.op(name, [a, b], graph.like(a)) if name else b)
    return graph.index


def some(c: Case, count: int, low: int, high: int) -> np.ndarray:
    return c.random.integers(low, high, count, endpoint=True)


def pad(c: Case) -> None:
    x = c.operand(c.cycle("float32", "int8", "uint8", "int32"), np.add(c.shape(), 2), PLAIN)
    low, high, between = some(c, x.rank, -1, 2), some(c, x.rank, -1, 2), some(c, x.rank, 0, 1)
    y = c.like(x, x.shape + (np.array(x.shape) - 1) * between + low + high)
    settings = options(
        "StablehloPad", edge_padding_low=low, edge_padding_high=high, interior_padding=between
    )
    c.output(c.op("STABLEHLO_PAD", [x, c.operand(x.dtype, (), PLAIN)], y, settings))


def reduce_window(c: Case) -> None:
    dtype = c.cycle("float32", "int32", "int8")
    x = c.operand(dtype, np.add(c.shape(1, 3), 4), PLAIN, low=-2, high=2)
    start = c.operand(dtype, (), PLAIN, low=-2, high=2)
    window, stride, dilation = (some(c, x.rank, 1, most) for most in (3, 2, 2))
    extent = (window - 1) * dilation + 1
    if c.chance():
        y = c.like(x, (x.shape - extent) // stride + 1)
        settings = options("ReduceWindow", reduce_function=c.pick(1, 3, 4))
        c.output(c.op("REDUCE_WINDOW", [x, start, window, stride, dilation], y, settings))
        return
    spread, padding = some(c, x.rank, 1, 2), some(c, 2 * x.rank, 0, 2)
    padded = (np.array(x.shape) - 1) * spread + 1 + padding.reshape(-1, 2).sum(1)
    settings = options(
        "StablehloReduceWindow",
        window_dimensions=window,
        window_strides=stride,
        window_dilations=dilation,
        base_dilations=spread,
        padding=padding,
        body_subgraph_index=body(c, dtype, c.pick("ADD", "MAXIMUM", "STABLEHLO_MINIMUM")),
    )
    y = c.like(x, (padded - extent) // stride + 1)
    c.output(c.op("STABLEHLO_REDUCE_WINDOW", [x, start], y, settings))


def windows(c: Case, x):
    """Gives a window's sizes, its axes of size 1 that are dropped, the places of its other axes
    among the batch's, the shape of all the windows, the batch's, and the axes that are indexed."""
    sizes = [c.pick(1, size, c.integer(1, size)) for size in x.shape]
    dropped = [axis for axis, size in enumerate(sizes) if size == 1 and c.chance()]
    kept, batch = np.delete(sizes, dropped), c.shape(1, 2, 3)
    places = np.sort(c.random.choice(len(kept) + len(batch), len(kept), replace=False))
    shape = np.zeros(len(kept) + len(batch), int)
    shape[places] = kept
    shape[shape == 0] = batch
    return (
        sizes,
        dropped,
        places,
        shape,
        batch,
        c.random.permutation(x.rank)[: c.integer(1, x.rank)],
    )


def gather(c: Case) -> None:
    x = c.operand(c.cycle("float32", "int32", "int8", "uint8"), c.shape(1, 3), PLAIN)
    sizes, dropped, places, shape, batch, indexed = windows(c, x)
    at = c.operand(c.pick("int32", "int64"), (*batch, len(indexed)), low=0, high=5)
    settings = options(
        "StablehloGather",
        offset_dims=places,
        collapsed_slice_dims=dropped,
        start_index_map=indexed,
        index_vector_dim=len(batch),
        slice_sizes=sizes,
    )
    c.output(c.op("STABLEHLO_GATHER", [x, at], c.like(x, shape), settings))


def scatter(c: Case) -> None:
    x = c.operand(c.cycle("float32", "int32"), c.shape(1, 3), low=-2, high=2)
    sizes, dropped, places, shape, batch, indexed = windows(c, x)
    ends = (np.subtract(x.shape, sizes) + 1)[indexed]
    at = c.input("int32", (*batch, len(indexed)))
    c.feed(at, lambda: c.random.integers(0, ends, at.shape))
    # Which of two overlapping windows replaces the other is defined only by their order in memory.
    replaces = c.chance(0.4) and all(places >= len(batch))
    combination = None if replaces else c.pick(*COMBINATIONS)
    settings = options(
        "StablehloScatter",
        update_window_dims=places,
        inserted_window_dims=dropped,
        scatter_dims_to_operand_dims=indexed,
        index_vector_dim=len(batch),
        update_computation_subgraph_index=body(c, x.dtype, combination),
    )
    updates = c.operand(x.dtype, shape, low=-2, high=2)
    c.output(c.op("STABLEHLO_SCATTER", [x, at, updates], c.like(x), settings))


FAMILIES = {name.lower(): elementwise(name, ("float32", "int32", "int8")) for name in COMBINATIONS}
FAMILIES |= {
    "stablehlo_and": elementwise("STABLEHLO_AND", ("int32", "bool", "int8")),
    "stablehlo_shift_left": elementwise("STABLEHLO_SHIFT_LEFT", ("int32", "int8"), low=0, high=7),
    "stablehlo_pad": pad,
    "stablehlo_reduce_window": reduce_window,
    "stablehlo_gather": gather,
    "stablehlo_scatter": scatter,
}
