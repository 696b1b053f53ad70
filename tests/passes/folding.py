import numpy as np
from ai_edge_litert import schema_py_generated as schema

from passes.case import case


@case("ADD")
def fold_add_v2(g, fires):
    a, b = g.values(2, 3), g.values(3)
    g.expected = lambda x: [x + (a + b)]
    g.shape = (2, 3)
    return g.ADD(g.floats(2, 3), g.custom("AddV2", [a, g.known(b, fires)]))


@case("ADD")
def fold_cast(g, fires):
    whole = g.CAST(g.known(g.values(5) * 9, fires), to=g.tensor("int32", ()))
    return g.ADD(g.input("int32", [5]), whole)


@case("ADD")
def fold_densify(g, fires):
    stored = g.tensor("float32", [2, 3], buffer=g.buffer(np.float32([4, 5, 6]).tobytes()))
    rows, columns = schema.DimensionMetadataT(), schema.DimensionMetadataT()
    rows.denseSize = 2
    columns.format = schema.DimensionType.SPARSE_CSR
    columns.arraySegmentsType = columns.arrayIndicesType = schema.SparseIndexVector.Int32Vector
    columns.arraySegments, columns.arrayIndices = schema.Int32VectorT(), schema.Int32VectorT()
    columns.arraySegments.values, columns.arrayIndices.values = [0, 1, 3], [2, 0, 1]
    stored.table.sparsity = schema.SparsityParametersT()
    stored.table.sparsity.traversalOrder, stored.table.sparsity.dimMetadata = (
        [0, 1],
        [rows, columns],
    )
    dense = g.DENSIFY(stored)
    return g.ADD(g.floats(2, 3), dense) if fires else dense  # an output must stay computed


@case("ADD")
def fold_dequantize(g, fires):
    stored = g.known(np.uint8([0, 7, 128, 255]), fires, scale=0.1, zero_point=100)
    return g.ADD(g.floats(4), g.DEQUANTIZE(stored, to=g.tensor("float32", ())))


@case("ADD")
def fold_dwconv(g, fires):
    return g.ADD(g.floats(1, 4, 4, 4), g.depthwise(g.known(g.values(1, 4, 4, 2), fires), 2, 2))


@case("ADD")
def fold_fully_connected(g, fires):
    product = g.dense(g.known(g.values(2, 5), fires), g.values(3, 5), g.values(3))
    return g.ADD(g.floats(2, 3), product)


@case("ADD")
def fold_gather(g, fires):
    rows = g.GATHER(g.values(4, 3), [3, 0 if fires else 4], table="Gather")
    return g.ADD(g.floats(2, 3), rows)


@case("ADD")
def fold_sparse_to_dense(g, fires):
    size = 6 if fires else 1 << 20  # too large a constant for so small a node
    dense = g.SPARSE_TO_DENSE([1, 4], [size], [2.5, 3.5], -1.0, table="SparseToDense")
    return g.ADD(g.floats(size), dense)


@case("MUL ADD")
def common_subexpression_elimination(g, fires):
    x, factors = g.floats(2, 3), g.values(3)
    second = g.MUL(x, factors, table="Mul", fused_activation_function=0 if fires else 1)
    return g.ADD(g.MUL(x, factors), second)
