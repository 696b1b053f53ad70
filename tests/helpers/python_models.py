"""Small models, as bytes, for the tests of the Python package."""

import numpy as np
from flatbuffers import flexbuffers
from small_networks import network
from tflite_builder import Model, options, schema


def sign(model, key, graph, inputs, outputs):
    def ports(named):
        return [schema.TensorMapT(name, tensor.index) for name, tensor in named.items()]

    signature = schema.SignatureDefT()
    signature.signatureKey, signature.subgraphIndex = key, graph.index
    signature.inputs, signature.outputs = ports(inputs), ports(outputs)
    model.root.signatureDefs = [*(model.root.signatureDefs or []), signature]


def classifier(dtype="int8"):
    """Its batch is open."""
    m = network(dtype)
    for tensor in m.tensors:
        if not tensor.table.buffer:
            tensor.table.shapeSignature = [-1, *tensor.shape[1:]]
    sign(m, "classify", m, {"picture": m.inputs[0]}, {"scores": m.outputs[0]})
    return m.pack()


def arithmetic():
    """Gives a - b and a * b."""
    m = Model()
    a, b = (m.input("float32", [2, 3], name=name) for name in "ab")
    m.output(m.op("SUB", [a, b], m.tensor("float32", [2, 3], name="difference"), options("Sub")))
    m.output(m.op("MUL", [a, b], m.tensor("float32", [2, 3], name="product"), options("Mul")))
    return m.pack()


def detector(anchors=12, classes=3):
    """Its outputs have no shape in the file, as in the published SSD models."""
    rng, m = np.random.default_rng(0), Model()
    features = m.input("float32", [1, anchors, 6], name="features")

    def head(width):
        weights = np.float32(rng.normal(0, 0.5, [width, 6]))
        how = options("FullyConnected", keep_num_dims=True)
        result = m.tensor("float32", [1, anchors, width])
        return m.op("FULLY_CONNECTED", [features, weights, None], result, how, version=5)

    boxes, logits = head(4), head(classes + 1)
    scores = m.op("LOGISTIC", [logits], m.like(logits))
    settings = {"max_detections": 4, "max_classes_per_detection": 1, "num_classes": classes}
    settings |= {"nms_score_threshold": 0.1, "nms_iou_threshold": 0.5}
    settings |= {"y_scale": 10.0, "x_scale": 10.0, "h_scale": 5.0, "w_scale": 5.0}
    operands = [boxes, scores, np.float32(rng.uniform(0.1, 0.9, [anchors, 4]))]
    results = [m.tensor("float32", []) for _ in range(4)]
    name = "TFLite_Detection_PostProcess"
    m.output(*m.op(name, operands, results, bytes(flexbuffers.Dumps(settings))))
    return m.pack()


def running_sum():
    """Gives the sum of its inputs so far, from a variable tensor."""
    m = Model()
    x = m.input("float32", [1, 1], name="x", signature=[-1, 1])
    state = m.tensor("float32", [1, 1], variable=True)
    m.output(m.op("RNN", [x, [[1.0]], [[1.0]], [0.0], state], m.like(x), options("RNN")))
    return m.pack()


def account():
    """The signatures "deposit" and "scaled" share a resource variable that starts at 100."""
    m = Model()
    scaled, start = m.subgraph("scaled"), m.subgraph("start")

    def handle(g):
        return g.op(
            "VAR_HANDLE", [], g.tensor("resource", []), options("VarHandle", shared_name="v")
        )

    start.op("ASSIGN_VARIABLE", [handle(start), [100.0]], [])
    for g, key, operator in ((m, "deposit", "Add"), (scaled, "scaled", "Mul")):
        g.op("CALL_ONCE", [], [], options("CallOnce", init_subgraph_index=start.index))
        x, variable = g.input("float32", [1]), handle(g)
        balance = g.op("READ_VARIABLE", [variable], g.like(x))
        g.output(g.op(operator.upper(), [balance, x], g.like(x), options(operator)))
        if g is m:
            g.op("ASSIGN_VARIABLE", [variable, g.outputs[0]], [])
        sign(m, key, g, {"x": x}, {"y": g.outputs[0]})
    return m.pack()


def counter(with_state=False):
    """Counts from 0 up to its int64 input, one turn of a loop at a time."""
    m = Model()
    test, body = m.subgraph("test"), m.subgraph("body")
    count, end = (test.input("int64", []) for _ in range(2))
    test.output(test.op("LESS", [count, end], test.tensor("bool", [])))
    count, end = (body.input("int64", []) for _ in range(2))
    body.output(body.op("ADD", [count, np.int64(1)], body.like(count), options("Add")), end)
    end = m.input("int64", [])
    how = options("While", cond_subgraph_index=test.index, body_subgraph_index=body.index)
    m.output(m.op("WHILE", [np.int64(0), end], [m.like(end), m.like(end)], how)[0])
    if with_state:
        how = options("VarHandle", shared_name="v")
        m.op("ASSIGN_VARIABLE", [m.op("VAR_HANDLE", [], m.tensor("resource", []), how), end], [])
    return m.pack()


def true_places():
    m = Model()
    m.output(m.op("WHERE", [m.input("bool", [5])], m.tensor("int64", [1, 1], signature=[-1, 1])))
    return m.pack()


def cast(source, target):
    """A TOSA model, as MLIR."""
    a, b = f"tensor<4x{source}>", f"tensor<4x{target}>"
    return f"""func.func @main(%x: {a}) -> {b} {{
      %y = tosa.cast %x : ({a}) -> {b}
      return %y : {b}
    }}""".encode()


def picture(batch=1, dtype="int8"):
    return np.random.default_rng(2).integers(-100, 100, [batch, 8, 8, 3]).astype(dtype)
