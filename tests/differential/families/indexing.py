"""Operators that move elements to places given by another tensor, constant or not."""

import numpy as np
from tflite_builder import Tensor, options, tensor_type

from ..case import Case

NUMBERS = ("int8", "float32", "uint8", "int16", "int32", "int64")


def index_tensor(c: Case, draw, types=("int32", "int32", "int64")) -> Tensor:
    dtype = c.pick(*types)
    if c.chance(0.3):
        return c.constant(np.asarray(draw(), dtype))
    return c.feed(c.input(dtype, np.shape(draw())), draw)


def coordinates(c: Case, outer, sizes):
    return lambda: c.random.integers(0, sizes, (*outer, len(sizes)))


def gather(c: Case) -> None:
    x = c.operand(c.cycle(*NUMBERS, "bool"), c.shape())
    axis = c.integer(0, x.rank - 1)
    batch = c.pick(0, 0, c.integer(0, axis))
    own = c.shape(0, 2)
    at = index_tensor(c, lambda: c.random.integers(0, x.shape[axis], x.shape[:batch] + own))
    y = c.like(x, x.shape[:axis] + own + x.shape[axis + 1 :])
    settings = options("Gather", axis=axis - c.pick(0, x.rank), batch_dims=batch)
    c.output(c.op("GATHER", [x, at], y, settings))


def gather_nd(c: Case) -> None:
    x = c.operand(c.cycle(*NUMBERS, "bool"), c.shape())
    depth, outer = c.integer(1, x.rank), c.shape(0, 2)
    at = index_tensor(c, coordinates(c, outer, x.shape[:depth]))
    c.output(c.op("GATHER_ND", [x, at], c.like(x, outer + x.shape[depth:])))


def embedding_lookup(c: Case) -> None:
    dtype, hybrid = c.cycle(("float32", False), ("int8", False), ("int8", True), ("int8", True))
    shape = (c.integer(2, 9), *c.shape(1, 2))
    scale = c.random.uniform(0.01, 0.1, c.pick((), shape[0]) if hybrid else ())
    table = c.constant(c.values(dtype, shape), scale if dtype == "int8" else None)
    at = c.operand("int32", c.shape(1, 1), low=0, high=shape[0] - 1)
    if np.ndim(scale):
        c.not_for["micro"] = "it ignores all scales but the first"
    result = at.shape + shape[1:]
    y = c.tensor("float32", result) if hybrid else c.like(table, result)
    c.output(c.op("EMBEDDING_LOOKUP", [at, table], y))


def scatter_nd(c: Case) -> None:
    shape, outer = c.shape(), c.shape(1, 2)
    depth = c.integer(1, len(shape))
    at = index_tensor(c, coordinates(c, outer, shape[:depth]), ["int32"])
    dtype = c.cycle("float32", "int32", "int8", "uint8", "int64", "bool")
    updates = c.operand(dtype, outer + shape[depth:])
    c.output(c.op("SCATTER_ND", [at, updates, shape], c.like(updates, shape)))


def sparse_to_dense(c: Case) -> None:
    shape = c.shape()
    count = c.integer(1, min(6, int(np.prod(shape))))

    def draw():
        flat = np.sort(c.random.choice(np.prod(shape), count, replace=False))
        return flat if len(shape) == 1 else np.transpose(np.unravel_index(flat, shape))

    at = index_tensor(c, draw)
    dtype = c.cycle("float32", "int32", "int8", "uint8", "int64")
    values = c.operand(dtype, () if count == 1 else (count,), (None, 0))
    default = c.operand(dtype, (), (None, 0), constant=c.chance())
    inputs = [at, np.array(shape, at.dtype), values, default]
    c.output(c.op("SPARSE_TO_DENSE", inputs, c.like(values, shape), options("SparseToDense")))


def one_hot(c: Case) -> None:
    depth = c.integer(1, 6)
    at = c.operand(c.pick("int32", "int64"), c.shape(0, 3), low=-1, high=depth)
    dtype = c.cycle("float32", "int32", "int64", "int8", "uint8", "bool")
    on, off = (c.operand(dtype, (), (None, 0), constant=c.chance()) for _ in range(2))
    axis = c.integer(-1, at.rank)
    y = c.like(on, np.insert(np.int32(at.shape), axis % (at.rank + 1), depth))
    c.output(c.op("ONE_HOT", [at, depth, on, off], y, options("OneHot", axis=axis)))


def segment_sum(c: Case) -> None:
    x = c.operand(c.cycle("float32", "int32"), (c.integer(1, 9), *c.shape(0, 2)))
    ids = index_tensor(c, lambda: np.cumsum([0, *c.values("bool", [x.shape[0] - 1])]), ["int32"])
    y = c.tensor(x.dtype, (1, *x.shape[1:]), signature=[-1, *x.shape[1:]])
    c.output(c.op("SEGMENT_SUM", [x, ids], y))


def unsorted_segment(name: str):
    def generate(c: Case) -> None:
        x = c.operand(c.cycle("float32", "int32"), c.shape(1, 3, 4), low=-2, high=2)
        rank, count = c.integer(1, x.rank), c.integer(1, 5)
        ids = index_tensor(c, lambda: c.random.integers(-1, count, x.shape[:rank]), ["int32"])
        c.tolerance = 1e-4 if name[-3:] in ("SUM", "ROD") else 0  # empty segments are huge
        c.output(c.op(name, [x, ids, count], c.like(x, (count, *x.shape[rank:]))))

    return generate


def reverse_sequence(c: Case) -> None:
    x = c.operand(c.cycle("float32", "uint8", "int16", "int32", "int64"), c.shape(2))
    sequence, batch = (int(axis) for axis in c.random.permutation(x.rank)[:2])
    lengths = index_tensor(c, lambda: c.random.integers(0, x.shape[sequence] + 1, x.shape[batch]))
    settings = options("ReverseSequence", seq_dim=sequence, batch_dim=batch)
    c.output(c.op("REVERSE_SEQUENCE", [x, lengths], c.like(x), settings))


def dynamic_update_slice(c: Case) -> None:
    x = c.operand(c.cycle("float32", "int8", "int32", "int64", "bool"), c.shape())
    sizes = [c.pick(size, c.integer(1, size)) for size in x.shape]
    update = c.operand(x.dtype, sizes, (x.scale, x.zero_point))
    start = index_tensor(c, lambda: c.random.integers(-1, 6, x.rank))
    c.output(c.op("DYNAMIC_UPDATE_SLICE", [x, update, start], c.like(x)))


def slice_from_input(c: Case) -> None:
    x = c.operand(c.cycle(*NUMBERS), c.shape())
    sizes = np.int32([c.integer(1, size) for size in x.shape])
    begin = c.feed(c.input("int32", [x.rank]), lambda: c.random.integers(0, x.shape - sizes + 1))
    c.not_for["micro"] = "it needs a constant start"
    c.output(c.op("SLICE", [x, begin, sizes], c.like(x, sizes)))


def row_from_input(c: Case) -> None:
    """x[:, i], as in the body of a loop."""
    x = c.operand(c.cycle(*NUMBERS), c.shape(2))
    i = c.operand("int32", (), low=-x.shape[1], high=x.shape[1] - 1)
    begin = c.op("PACK", [0, i], c.tensor("int32", [2]), options("Pack", values_count=2))
    end = c.op("ADD", [begin, 1], c.like(begin), options("Add"))
    settings = options("StridedSlice", begin_mask=1, end_mask=1, shrink_axis_mask=2)
    c.not_for["micro"] = "it needs a constant start"
    y = c.like(x, np.delete(x.shape, 1))
    c.output(c.op("STRIDED_SLICE", [x, begin, end, [1, 1]], y, settings))


def boolean_mask(c: Case) -> None:
    """The number of rows depends on data, and passes through several operators."""
    x = c.operand(c.cycle(*NUMBERS), c.shape(2))
    at = c.tensor("int64", [1, 2], signature=[-1, 2])
    c.op("WHERE", [c.operand("bool", x.shape[:2])], at)
    rows = c.tensor("int64", [1], signature=[-1])
    settings = options("StridedSlice", begin_mask=1, end_mask=1, shrink_axis_mask=2)
    c.op("STRIDED_SLICE", [at, [0, 0], [0, 1], [1, 1]], rows, settings)
    for name, indices, rest in ("GATHER_ND", at, x.shape[2:]), ("GATHER", rows, x.shape[1:]):
        y = c.tensor(x.dtype, (1, *rest), x.scale, x.zero_point, signature=[-1, *rest])
        c.output(c.op(name, [x, indices], y))
    c.output(
        c.op("SHAPE", [at], c.tensor("int32", [2]), options("Shape", out_type=tensor_type("int32")))
    )


def first_rows(c: Case) -> None:
    """x[start:end] with an end from data, as after non-max suppression; then work by row."""
    x = c.operand("float32", (c.integer(2, 9), 4))
    start, strided = c.integer(0, 1), c.cycle(False, True)
    end = c.operand("int32", (), low=-1 if strided else 1, high=x.shape[0] - start)
    ends = c.op("PACK", [end, 4], c.tensor("int32", [2]), options("Pack", values_count=2))
    rows = c.tensor("float32", [1, 4], signature=[-1, 4])
    if strided:
        c.op(
            "STRIDED_SLICE",
            [x, [start, 0], ends, [1, 1]],
            rows,
            options("StridedSlice", end_mask=2),
        )
    else:
        c.op("SLICE", [x, [start, 0], ends], rows)
    largest = c.tensor("float32", [1, 1], signature=[-1, 1])
    c.op("REDUCE_MAX", [rows, [-1]], largest, options("Reducer", keep_dims=True))
    joined = c.tensor("float32", [1, 5], signature=[-1, 5])
    c.not_for["micro"] = "its shapes are fixed"
    c.output(rows, c.op("CONCATENATION", [rows, largest], joined, options("Concatenation", axis=1)))


FAMILIES = {
    "first_rows": first_rows,
    "row_from_input": row_from_input,
    "boolean_mask": boolean_mask,
    "gather": gather,
    "gather_nd": gather_nd,
    "embedding_lookup": embedding_lookup,
    "scatter_nd": scatter_nd,
    "sparse_to_dense": sparse_to_dense,
    "one_hot": one_hot,
    "segment_sum": segment_sum,
    "unsorted_segment_sum": unsorted_segment("UNSORTED_SEGMENT_SUM"),
    "unsorted_segment_prod": unsorted_segment("UNSORTED_SEGMENT_PROD"),
    "unsorted_segment_max": unsorted_segment("UNSORTED_SEGMENT_MAX"),
    "unsorted_segment_min": unsorted_segment("UNSORTED_SEGMENT_MIN"),
    "reverse_sequence": reverse_sequence,
    "dynamic_update_slice": dynamic_update_slice,
    "slice_from_input": slice_from_input,
}
