"""Small .tflite files that ask for a great deal. Each function returns a Model."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from tflite_builder import Model, options

CONV = options("Conv2D", stride_w=1, stride_h=1)


def shared(table):
    """Packs a table once, however many entries hold it."""
    pack, offsets = table.Pack, []

    def once(builder):
        if not offsets:
            offsets.append(pack(builder))
        return offsets[0]

    table.Pack = once
    return table


def unary(shape, dtype="float32", **more):
    model = Model()
    x = model.input(dtype, shape, **more)
    model.output(model.op("ABS", [x], model.like(x)))
    return model


def endless_loop():
    model = Model()
    x = model.input("int32", [1])
    test, body = model.subgraph("test"), model.subgraph("body")
    a, b = test.input("int32", [1]), body.input("int32", [1])
    test.output(test.op("EQUAL", [a, a], test.tensor("bool", [1])))
    body.output(b)
    settings = options("While", cond_subgraph_index=1, body_subgraph_index=2)
    model.output(model.op("WHILE", [x], model.like(x), settings))
    return model


def nested_branches(depth, calls):
    """Each graph branches into the next `calls` times, and the last takes an absolute value."""
    model = Model()
    graphs = [model, *(model.subgraph(f"g{level}") for level in range(depth))]
    for graph in graphs:
        x = graph.input("float32", [1])
        if graph is graphs[-1]:
            graph.output(graph.op("ABS", [x], graph.like(x)))
            continue
        below = graph.index + 1
        settings = options("If", then_subgraph_index=below, else_subgraph_index=len(graphs) - 1)
        for _ in range(calls):
            condition = graph.op("EQUAL", [x, x], graph.tensor("bool", [1]))
            x = graph.op("IF", [condition, x], graph.like(x), settings)
        graph.output(x)
    return model


def largest(model, x):
    return model.op("REDUCE_MAX", [x, list(range(x.rank))], model.tensor("float32", []))


def live_tensors(count, shape):
    """All of them are live at once."""
    model = Model()
    x = model.op("FILL", [shape, model.input("float32", [])], model.tensor("float32", shape))
    terms = [
        model.op("MUL", [x, np.float32(i)], model.like(x), options("Mul")) for i in range(count)
    ]
    model.output(largest(model, model.op("ADD_N", terms, model.like(x))))
    return model


def long_step(kind, shape, constant=False):
    """One operator that would take hours."""
    model = Model()
    ones = np.ones([1, *shape, 1], "float32")
    x = model.constant(ones) if constant else model.input("float32", ones.shape)
    if kind == "pool":
        settings = options(
            "Pool2D", stride_w=1, stride_h=1, filter_height=shape[0], filter_width=shape[1]
        )
        y = model.op("AVERAGE_POOL_2D", [x], model.like(x), settings)
    else:
        y = model.op("CONV_2D", [x, ones, np.float32([0])], model.like(x), CONV)
    model.output(largest(model, y))
    return model


def repeated_tensor(field):
    """Thousands of entries are one table, with one long field."""
    model = unary([1])
    tensor = model.tensor("int8", [50_000], np.ones(50_000) if field == "scales" else None)
    if field == "name":
        tensor.table.name = "n" * 400_000
    if field == "signature":
        tensor.table.shapeSignature = np.ones(100_000, "int32")
    if field == "booleans":
        tensor = model.constant(np.ones(400_000, bool))
    model.table.tensors += [shared(tensor.table)] * 20_000
    return model


def repeated_subgraph():
    model = unary([1])
    inner = model.subgraph("inner")
    inner.table.tensors = [shared(inner.tensor("int8", [1]).table)] * 20_000
    shared(inner.table)
    model.subgraphs += [inner] * 20_000
    return model


def shared_weights(count):
    """Every layer packs the one buffer for itself."""
    model = Model()
    x = model.input("float32", [1, 512])
    weights = model.constant(np.ones([512, 512], "float32"))
    for index in range(count):
        bias = np.full(512, index, "float32") if index < 2 else None
        twin = model.tensor("float32", [512, 512], buffer=weights.table.buffer)
        x = model.op("FULLY_CONNECTED", [x, twin, bias], model.like(x), options("FullyConnected"))
        x = model.op("RELU6" if index % 3 else "ABS", [x], model.like(x))
    model.output(x)
    return model


def repeated_folding(count):
    """Each sum reads the whole constant, and allocates next to nothing."""
    model = Model()
    x = model.input("float32", [])
    big = model.constant(np.ones(500_000, "float32"))
    for _ in range(count):
        total = model.op("SUM", [big, [0]], model.like(x))
        x = model.op("ADD", [x, total], model.like(x), options("Add"))
    model.output(x)
    return model


def doubling_constant(times):
    model = Model()
    x = model.constant(np.ones(1024, "float32"))
    for _ in range(times):
        x = model.op("CONCATENATION", [x, x], model.like(x, [2 * x.shape[0]]))
    model.output(largest(model, x))
    return model


def sparse_weights(size):
    """A square matrix with no element stored."""
    model = Model()
    x = model.input("float32", [1, size])
    weights = model.tensor("float32", [size, size])
    rows, columns = schema.DimensionMetadataT(), schema.DimensionMetadataT()
    rows.denseSize = size
    columns.format = schema.DimensionType.SPARSE_CSR
    columns.arraySegmentsType = columns.arrayIndicesType = schema.SparseIndexVector.Uint8Vector
    columns.arraySegments, columns.arrayIndices = schema.Uint8VectorT(), schema.Uint8VectorT()
    columns.arraySegments.values, columns.arrayIndices.values = np.zeros(size + 1, "uint8"), []
    sparsity = weights.table.sparsity = schema.SparsityParametersT()
    sparsity.traversalOrder, sparsity.dimMetadata = [0, 1], [rows, columns]
    settings = options("FullyConnected")
    model.output(model.op("FULLY_CONNECTED", [x, weights, None], model.like(x), settings))
    return model


def long_sequence(steps):
    """Weights that are inputs make the layer unroll."""
    model = Model()
    x = model.input("float32", [steps, 1, 1])
    weights = [model.input("float32", shape) for shape in ([1, 1], [1, 1], [1])]
    state = model.tensor("float32", [1, 1], variable=True)
    settings = options("SequenceRNN", time_major=True)
    y = model.op("UNIDIRECTIONAL_SEQUENCE_RNN", [x, *weights, state], model.like(x), settings)
    model.output(y)
    return model
