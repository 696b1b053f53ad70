"""Operators that move elements to places known before the run. NumPy works out the shapes."""

import numpy as np
from tflite_builder import Tensor, options, tensor_type

from ..case import Case

NUMBERS = ("int8", "float32", "uint8", "int16", "int32", "int64")
ANY = (*NUMBERS, "bool")


def anything(c: Case, least_rank=1, most_rank=4, types=ANY) -> Tensor:
    return c.operand(c.cycle(*types), c.shape(least_rank, most_rank))


def another(c: Case, x: Tensor, shape) -> Tensor:
    return c.operand(x.dtype, shape, (x.scale, x.zero_point), constant=c.chance(0.3))


def any_axis(c: Case, rank: int) -> int:
    return c.integer(-rank, rank - 1)


def indices(c: Case, items) -> np.ndarray:
    return np.array(items, c.pick("int32", "int32", "int64"))


def reshape(c: Case) -> None:
    x = anything(c, 0)
    shape = [int(size) for size in c.random.permutation([*x.shape, 1])]
    wanted = [-1 if i == 0 and c.chance() else size for i, size in enumerate(shape)]
    if c.chance():
        c.output(c.op("RESHAPE", [x, wanted], c.like(x, shape)))
    else:
        c.output(c.op("RESHAPE", [x], c.like(x, shape), options("Reshape", new_shape=wanted)))


def squeeze(c: Case) -> None:
    x = c.operand(c.cycle(*ANY), c.random.permutation([*c.shape(0, 3), 1, 1]))
    ones = [i for i, size in enumerate(x.shape) if size == 1]
    axes = [i - c.pick(0, x.rank) for i in ones if c.chance()]
    y = c.like(x, np.delete(x.shape, axes or ones))
    c.output(c.op("SQUEEZE", [x], y, options("Squeeze", squeeze_dims=axes)))


def expand_dims(c: Case) -> None:
    x = anything(c, 0)
    axis = any_axis(c, x.rank + 1)
    y = c.like(x, np.expand_dims(np.zeros(x.shape), axis).shape)
    c.output(c.op("EXPAND_DIMS", [x, indices(c, axis)], y))


def transpose(c: Case) -> None:
    x = anything(c, 1, 5)
    order = np.int32(c.random.permutation(x.rank))
    c.output(c.op("TRANSPOSE", [x, order], c.like(x, np.take(x.shape, order))))


def reverse_v2(c: Case) -> None:
    x = anything(c)
    first = c.integer(0, x.rank - 1)
    axes = list(range(first, c.integer(first, x.rank - 1) + 1))
    c.output(c.op("REVERSE_V2", [x, axes], c.like(x)))


def tile(c: Case) -> None:
    x = anything(c)
    times = indices(c, [c.integer(1, 3) for _ in x.shape])
    c.output(c.op("TILE", [x, times], c.like(x, x.shape * times)))


def broadcast_to(c: Case) -> None:
    shape = c.shape(1, 5)
    x = c.operand(c.cycle(*ANY), [c.pick(1, size) for size in shape][c.integer(0, len(shape)) :])
    c.output(c.op("BROADCAST_TO", [x, indices(c, shape)], c.like(x, shape), version=2))


def slice_(c: Case) -> None:
    x = anything(c, 1, 5)
    begin = [c.integer(0, size - 1) for size in x.shape]
    shape = [c.integer(1, size - at) for size, at in zip(x.shape, begin, strict=True)]
    sizes = [-1 if begin[i] + n == x.shape[i] and c.chance() else n for i, n in enumerate(shape)]
    limits = indices(c, [begin, sizes])
    c.output(c.op("SLICE", [x, limits[0], limits[1]], c.like(x, shape)))


def strided_slice(c: Case) -> None:
    x = c.operand(c.cycle(*ANY), c.shape(1, 4, 7))
    kinds = [c.pick("range", "range", "range", "shrink") for _ in x.shape]
    axes = list(range(x.rank))
    if c.chance(0.25):
        at, covered = c.integer(0, x.rank - 1), c.integer(1, 2)
        kinds[at : at + covered], axes[at : at + covered] = ["ellipsis"], [at]
    if c.chance(0.25):
        at = c.integer(0, len(kinds))
        kinds.insert(at, "new")
        axes.insert(at, 0)
    key, limits = [], []
    masks = dict.fromkeys(("begin", "end", "ellipsis", "new_axis", "shrink_axis"), 0)
    for i, (kind, axis) in enumerate(zip(kinds, axes, strict=True)):
        size, step = x.shape[axis], c.pick(1, 1, 2, 3, -1, -2)
        ends = sorted([c.integer(-1, size + 1), c.integer(0, size + 2)])[:: np.sign(step)]
        begin, end = (e - size if 0 <= e < size and c.chance(0.3) else e for e in ends)
        if kind == "range":
            open_begin, open_end = c.chance(0.4), c.chance(0.4)
            masks["begin"] |= open_begin << i
            masks["end"] |= open_end << i
            key.append(slice(None if open_begin else begin, None if open_end else end, step))
        elif kind == "shrink":
            begin = c.integer(-size, size - 1)
            end, step = begin + 1, 1
            masks["shrink_axis"] |= 1 << i
            key.append(begin)
        else:
            begin, end, step = 0, 0, 1
            masks["ellipsis" if kind == "ellipsis" else "new_axis"] |= 1 << i
            key.append(... if kind == "ellipsis" else None)
        limits.append((begin, end, step))
    settings = options("StridedSlice", **{f"{name}_mask": bits for name, bits in masks.items()})
    y = c.like(x, np.zeros(x.shape)[tuple(key)].shape)
    c.output(c.op("STRIDED_SLICE", [x, *np.int32(limits).T], y, settings))


def with_size(shape, axis: int, size: int) -> list[int]:
    result = list(shape)
    result[axis] = size
    return result


def concatenation(c: Case) -> None:
    x = anything(c)
    axis = any_axis(c, x.rank)
    shapes = [with_size(x.shape, axis, c.integer(1, 4)) for _ in range(c.integer(0, 3))]
    rescales = x.dtype == "uint8" and c.chance(0.7)  # only uint8 operands may differ in scale
    parts = [x, *(c.operand("uint8", s) if rescales else another(c, x, s) for s in shapes)]
    y = c.like(x, with_size(x.shape, axis, sum(part.shape[axis] for part in parts)))
    c.output(c.op("CONCATENATION", parts, y, options("Concatenation", axis=axis)))


def pack(c: Case) -> None:
    x = anything(c, 0, 3, NUMBERS)
    parts = [x, *(another(c, x, x.shape) for _ in range(c.integer(0, 3)))]
    axis = any_axis(c, x.rank + 1)
    y = c.like(x, np.stack([np.zeros(x.shape)] * len(parts), axis).shape)
    c.output(c.op("PACK", parts, y, options("Pack", values_count=len(parts), axis=axis)))


def unpack(c: Case) -> None:
    x = anything(c, types=("int8", "float32", "uint8", "int16", "int32", "bool"))
    axis = any_axis(c, x.rank)
    parts = [c.like(x, np.delete(x.shape, axis)) for _ in range(x.shape[axis])]
    c.output(*c.op("UNPACK", [x], parts, options("Unpack", num=len(parts), axis=axis)))


def split(c: Case) -> None:
    shape, count = c.shape(), c.integer(1, 4)
    axis = any_axis(c, len(shape))
    x = c.operand(c.cycle(*NUMBERS[:5]), with_size(shape, axis, shape[axis] * count))
    parts = [c.like(x, shape) for _ in range(count)]
    c.output(*c.op("SPLIT", [axis, x], parts, options("Split", num_splits=count)))


def split_v(c: Case) -> None:
    shape, sizes = c.shape(), list(c.shape(1, 4, 3))
    axis = any_axis(c, len(shape))
    x = c.operand(c.cycle(*NUMBERS), with_size(shape, axis, sum(sizes)))
    parts = [c.like(x, with_size(shape, axis, size)) for size in sizes]
    if c.chance():
        sizes[c.integer(0, len(sizes) - 1)] = -1
    c.output(*c.op("SPLIT_V", [x, sizes, axis], parts, options("SplitV", num_splits=len(parts))))


def pad(name: str):
    def generate(c: Case) -> None:
        x = anything(c, 1, 5, NUMBERS)
        amounts = indices(c, c.random.integers(0, 3, (x.rank, 2)))
        value = [another(c, x, c.pick((), (1,)))] if name == "PADV2" else []
        c.output(c.op(name, [x, amounts, *value], c.like(x, x.shape + amounts.sum(1))))

    return generate


def mirror_pad(c: Case) -> None:
    x, symmetric = anything(c, types=NUMBERS), c.integer(0, 1)
    amounts = indices(c, [c.random.integers(0, size + symmetric, 2) for size in x.shape])
    y = c.like(x, x.shape + amounts.sum(1))
    c.output(c.op("MIRROR_PAD", [x, amounts], y, options("MirrorPad", mode=symmetric)))


def dilate(c: Case) -> None:
    x = anything(c, types=NUMBERS)
    steps = np.int32([c.integer(1, 3) for _ in x.shape])
    y = c.like(x, (np.array(x.shape) - 1) * steps + 1)
    c.output(c.op("DILATE", [x, steps, another(c, x, ())], y))


def depth_and_space(name: str, table: str):
    def generate(c: Case) -> None:
        (n, h, w, depth), block = c.shape(4, 4, 3), c.integer(1, 3)
        shapes = [(n, h * block, w * block, depth), (n, h, w, depth * block * block)]
        source, target = shapes if name == "SPACE_TO_DEPTH" else shapes[::-1]
        x = c.operand(c.cycle("int8", "float32", "uint8", "int32", "int64"), source)
        c.output(c.op(name, [x], c.like(x, target), options(table, block_size=block)))

    return generate


def batch_and_space(name: str):
    def generate(c: Case) -> None:
        batch, *inner, depth = c.shape(3, 4, 4)
        blocks = np.int32([c.integer(1, 3) for _ in inner])
        padded = inner * blocks
        margins = np.int32([c.random.integers(0, (size + 1) // 2, 2) for size in padded])
        shapes = [(batch, *padded - margins.sum(1), depth), (batch * blocks.prod(), *inner, depth)]
        source, target = shapes if name == "SPACE_TO_BATCH_ND" else shapes[::-1]
        x = c.operand(c.cycle(*NUMBERS), source)
        if name == "SPACE_TO_BATCH_ND" and x.zero_point and margins.any():
            c.not_for["micro"] = "it pads with 0 and not the zero point"
        c.output(c.op(name, [x, blocks, margins], c.like(x, target)))

    return generate


def resize(name: str, table: str):
    def generate(c: Case) -> None:
        shape = (c.integer(1, 2), c.integer(1, 12), c.integer(1, 12), c.integer(1, 5))
        x = c.operand(c.cycle(*NUMBERS[:4]), shape)
        size = [c.pick(n * 2, n * 4, c.integer(1, 25), c.integer(1, 60)) for n in shape[1:3]]
        corners, centres = c.pick((False, False), (True, False), (False, True))
        if name == "RESIZE_NEAREST_NEIGHBOR" and c.chance(0.1):
            corners = centres = True
        settings = options(table, align_corners=corners, half_pixel_centers=centres)
        c.output(c.op(name, [x, size], c.like(x, (shape[0], *size, shape[3])), settings))

    return generate


def matrix_diag(c: Case) -> None:
    x = anything(c, 1, 3, NUMBERS)
    c.output(c.op("MATRIX_DIAG", [x], c.like(x, (*x.shape, x.shape[-1]))))


def matrix_set_diag(c: Case) -> None:
    x = anything(c, 2, 4, NUMBERS)
    diagonal = another(c, x, (*x.shape[:-2], min(x.shape[-2:])))
    c.output(c.op("MATRIX_SET_DIAG", [x, diagonal], c.like(x)))


def shape_and_rank(c: Case) -> None:
    x, dtype = anything(c), c.pick("int32", "int64")
    c.output(
        c.op("SHAPE", [x], c.tensor(dtype, [x.rank]), options("Shape", out_type=tensor_type(dtype)))
    )
    c.output(c.op("RANK", [x], c.tensor("int32", [])))


def shape_of(c: Case, x: Tensor) -> Tensor:
    settings = options("Shape", out_type=tensor_type("int32"))
    return c.op("SHAPE", [x], c.tensor("int32", [x.rank]), settings)


def fill(c: Case) -> None:
    dtype = c.cycle("float32", "int32", "int64", "int8", "int16", "bool")
    a, b = (c.operand("float32", shape) for shape in c.broadcast_shapes())
    shape = np.broadcast_shapes(a.shape, b.shape)
    sizes = c.tensor("int32", [len(shape)])
    c.op("BROADCAST_ARGS", [shape_of(c, a), shape_of(c, b)], sizes)
    value = c.operand(dtype, (), constant=c.chance())
    c.output(c.op("FILL", [sizes, value], c.like(value, shape)))


def range_(c: Case) -> None:
    dtype = c.cycle("int32", "float32", "int64")
    step = c.pick(1, 2, -1, -3) * (c.pick(0.25, 1.5) if dtype == "float32" else 1)
    start = c.integer(-5, 5)
    limit = start + np.sign(step) * c.integer(1, 20)
    y = c.tensor(dtype, np.arange(start, limit, step).shape)
    c.op("RANGE", [np.array(value, dtype) for value in (start, limit, step)], y)
    x = c.operand(dtype, y.shape)
    c.output(c.op("ADD", [x, y], c.like(x), options("Add")))


def shape_arithmetic(c: Case) -> None:
    """What converters emit for a flatten under an unknown batch: it must fold away."""
    x = anything(c, 2)
    first = c.tensor("int32", [])
    settings = options("StridedSlice", shrink_axis_mask=1)
    c.op("STRIDED_SLICE", [shape_of(c, x), [0], [1], [1]], first, settings)
    whole = c.op("REDUCE_PROD", [shape_of(c, x), [0]], c.like(first), options("Reducer"))
    rest = c.op("FLOOR_DIV", [whole, first], c.like(first))
    sizes = c.op("PACK", [first, rest], c.tensor("int32", [2]), options("Pack", values_count=2))
    c.output(c.op("RESHAPE", [x, sizes], c.like(x, (x.shape[0], np.prod(x.shape[1:])))))


FAMILIES = {
    "reshape": reshape,
    "squeeze": squeeze,
    "expand_dims": expand_dims,
    "transpose": transpose,
    "reverse_v2": reverse_v2,
    "tile": tile,
    "broadcast_to": broadcast_to,
    "slice": slice_,
    "strided_slice": strided_slice,
    "concatenation": concatenation,
    "pack": pack,
    "unpack": unpack,
    "split": split,
    "split_v": split_v,
    "pad": pad("PAD"),
    "padv2": pad("PADV2"),
    "mirror_pad": mirror_pad,
    "dilate": dilate,
    "space_to_depth": depth_and_space("SPACE_TO_DEPTH", "SpaceToDepth"),
    "depth_to_space": depth_and_space("DEPTH_TO_SPACE", "DepthToSpace"),
    "space_to_batch_nd": batch_and_space("SPACE_TO_BATCH_ND"),
    "batch_to_space_nd": batch_and_space("BATCH_TO_SPACE_ND"),
    "resize_bilinear": resize("RESIZE_BILINEAR", "ResizeBilinear"),
    "resize_nearest_neighbor": resize("RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighbor"),
    "matrix_diag": matrix_diag,
    "matrix_set_diag": matrix_set_diag,
    "shape_and_rank": shape_and_rank,
    "fill": fill,
    "range": range_,
    "shape_arithmetic": shape_arithmetic,
}
