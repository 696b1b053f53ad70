import numpy as np

from passes.case import case


@case("ADD")
def resolve_customop_add(g, fires):
    dtype = "float32" if fires else "float64"
    row = g.values(3).astype(dtype)
    g.expected = lambda x: [x + row]
    wide = g.custom("BroadcastTo", [row, [2, 3]], g.tensor(dtype, [2, 3]))
    return g.custom("AddV2", [g.input(dtype, [2, 3]), wide], g.tensor(dtype, [2, 3]))


@case("BATCH_MATMUL")
def resolve_customop_batchmatmul(g, fires):
    dtype = "float32" if fires else "int32"
    g.expected = lambda a, b: [a @ b.swapaxes(1, 2)]
    operands = [g.input(dtype, [2, 3, 4]), g.input(dtype, [2, 5, 4])]
    return g.custom("BatchMatMulV2", operands, g.tensor(dtype, [2, 3, 5]), adj_x=False, adj_y=True)


@case("FULLY_CONNECTED")
def resolve_customop_matmul(g, fires):
    weights = g.values(4, 5)
    g.expected = lambda x: [x @ weights]
    return g.custom("MatMul", [g.floats(3, 4) if fires else g.floats(1, 3, 4), weights])


@case("BATCH_MATMUL", "resolve_customop_matmul")
def matmul_of_two_inputs(g, fires):
    g.expected = lambda a, b: [a.T @ b]
    return g.custom(
        "MatMul" if fires else "MatMulX", [g.floats(4, 3), g.floats(4, 5)], transpose_a=True
    )


@case("SPLIT_V")
def resolve_customop_splitv(g, fires):
    g.expected = lambda x: np.split(x, [1], axis=1)
    inputs = [g.floats(2, 5), g.known(np.int64([1, -1]), fires), 1]
    return g.custom("SplitV", inputs, [g.tensor("float32", [2, n]) for n in (1, 4)], num_split=2)


def max_pool_with_argmax(x):
    """Windows of 3x2 at strides of 2, with SAME padding, on a picture of 5x5."""
    indices = np.arange(x.size).reshape(x.shape)
    greatest, places = np.empty((2, 3, 3, 2), "float32"), np.empty((2, 3, 3, 2), "int64")
    for n, row, column, c in np.ndindex(greatest.shape):
        window = np.s_[n, max(2 * row - 1, 0) : 2 * row + 2, 2 * column : 2 * column + 2, c]
        greatest[n, row, column, c] = x[window].max()
        places[n, row, column, c] = indices[window].flat[x[window].argmax()]
    return greatest, places


@case(
    "MAX_POOL_2D PADV2" + " STRIDED_SLICE" * 6 + " PACK ARG_MAX GATHER ADD",
)
def resolve_customop_max_pool_with_argmax(g, fires):
    g.expected = max_pool_with_argmax
    return g.custom(
        "MaxPoolWithArgmax",
        [g.floats(2, 5, 5, 2)],
        [g.tensor(dtype, [2, 3, 3, 2]) for dtype in ("float32", "int64")],
        ksize=[1, 3, 2, 1 if fires else 2],
        strides=[1, 2, 2, 1],
        padding="SAME",
        include_batch_in_index=True,
    )


@case("ABS BATCH_MATMUL", "resolve_customop_batchmatmul")
def custom_node_with_a_wrong_shape(g, fires):
    g.expected = lambda a, b: [np.abs(a) @ b]
    a, b = g.floats(1, 3, 4), g.floats(1, 4, 5)
    a = g.ABS(a) if fires else g.custom("Erf", [a], g.like(a))
    return g.custom("BatchMatMulV2", [a, b], g.tensor("float32", [1, 3, 4]))
