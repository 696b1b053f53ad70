import numpy as np

from passes.case import RELU, case


@case("RESHAPE")
def remove_redundant_reshape(g, fires):
    flat = g.reshape(g.floats(2, 6), [12])
    return g.reshape(flat if fires else g.ABS(flat), [-1, 4])


@case("ABS")
def remove_unnecessary_reshape(g, fires):
    g.shape = (1, 6)
    return g.reshape(g.ABS(g.floats(1, 6, dynamic=None if fires else 0)), [1, 6])


@case("ABS")
def remove_unnecessary_add(g, fires):
    return g.ABS(g.add(np.zeros(3, "float32"), g.floats(2, 3), 0 if fires else RELU))


@case("ABS", "remove_unnecessary_add")
def zeros_that_broadcast(g, fires):
    return g.ABS(g.ADD(g.floats(1, 3), np.zeros((1 if fires else 2, 3), "float32")))


@case("ABS")
def remove_unnecessary_slice(g, fires):
    return g.ABS(g.SLICE(g.floats(2, 3), [0, 0 if fires else 1], [2, -1]))


@case("ABS")
def remove_unnecessary_strided_slice(g, fires):
    steps = [1, 1 if fires else -1]
    return g.ABS(g.strided(g.floats(2, 3), [0, 0], [9, 0], steps, begin_mask=2, end_mask=2))


@case("ABS")
def remove_unnecessary_split(g, fires):
    parts = [g.tensor("float32", ()) for _ in range(1 if fires else 2)]
    g.SPLIT(1, g.floats(3, 4), table="Split", num_splits=len(parts), to=parts)
    return g.ABS(parts[0])


@case("RESHAPE")
def substitute_pack_to_reshape(g, fires):
    inputs = [g.floats(2, 3)] * (1 if fires else 2)
    return g.PACK(*inputs, table="Pack", values_count=len(inputs), axis=1)


@case("PAD")
def substitute_padv2_to_pad(g, fires):
    value = g.constant(np.int8([-7 if fires else 0]), 0.5, -7)
    return g.PADV2(g.input("int8", [2, 3], 0.5, -7), [[1, 0], [2, 1]], value)


@case("SPLIT")
def substitute_splitv_to_split(g, fires):
    parts = [g.tensor("float32", ()) for _ in range(2)]
    sizes = [3 if fires else 2, -1]
    return g.SPLIT_V(g.floats(2, 6), sizes, -1, table="SplitV", num_splits=2, to=parts)


@case("RESHAPE")
def substitute_squeeze_to_reshape(g, fires):
    g.shape = (2, 3)
    x = g.floats(2, 1, 3, dynamic=None if fires else 0)
    return g.SQUEEZE(x, table="Squeeze", squeeze_dims=[1])


@case("RESHAPE")
def substitute_strided_slice_to_reshape(g, fires):
    x = g.floats(1 if fires else 2, 3)
    return g.strided(x, [0, 0], [1, 3], [1, 1], shrink_axis_mask=1)


@case("RESHAPE")
def substitute_transpose_to_reshape(g, fires):
    return g.TRANSPOSE(g.floats(2, 1, 3), [1, 0, 2] if fires else [2, 1, 0])
