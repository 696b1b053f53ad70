"""Branches, loops, composites, resource variables and the detection operator."""

import numpy as np
from flatbuffers import flexbuffers
from tflite_builder import Subgraph, Tensor, options

from ..case import Case


def combine(c: Case, graph: Subgraph, a: Tensor, b: Tensor) -> Tensor:
    name = c.pick("Add", "Sub")
    return graph.op(name.upper(), [a, b], graph.like(a), options(name))


def graph_over(c: Case, name: str, operands: list[Tensor]) -> Subgraph:
    graph = c.subgraph(name)
    graph.inputs = [graph.like(operand) for operand in operands]
    return graph


def pair(c: Case) -> list[Tensor]:
    dtype, shape = c.cycle("float32", "int8", "uint8", "int16"), c.shape()
    return [c.operand(dtype, shape), c.operand(dtype, shape, constant=c.chance())]


def branch(c: Case) -> None:
    operands = pair(c)
    graphs = [graph_over(c, name, operands) for name in ("then", "else")]
    graphs[0].output(combine(c, graphs[0], *graphs[0].inputs))
    first = graphs[1].inputs[0]
    graphs[1].output(combine(c, graphs[1], first, first))
    condition = c.operand("bool", [1], constant=c.chance(0.3))
    settings = options("If", then_subgraph_index=1, else_subgraph_index=2)
    c.output(c.op("IF", [condition, *operands], c.like(operands[0]), settings))


def counted_loop(c: Case, turns: Tensor, operands: list[Tensor], step) -> list[Tensor]:
    """`step(body, counter, *operands)` gives the next operands."""
    carried = [c.constant(np.int32([0])), turns, *operands]
    test, body = (graph_over(c, name, carried) for name in ("test", "body"))
    test.output(test.op("LESS", test.inputs[:2], test.tensor("bool", [1])))
    counter, limit, *rest = body.inputs
    following = body.op("ADD", [counter, [1]], body.like(counter), options("Add"))
    body.output(following, limit, *step(body, counter, *rest))
    settings = options("While", cond_subgraph_index=test.index, body_subgraph_index=body.index)
    return c.op("WHILE", carried, [c.like(tensor) for tensor in carried], settings)[2:]


def loop(c: Case) -> None:
    turns = c.operand("int32", [1], low=0, high=4, constant=c.chance(0.3))
    results = counted_loop(c, turns, pair(c), lambda body, _, a, b: [combine(c, body, a, b), b])
    c.output(results[0])


def loop_over_prefixes(c: Case) -> None:
    """As in a converted recurrent layer, a shape inside the body follows the counter."""

    def step(body, counter, total, rows):
        size = body.op("ADD", [counter, [1]], body.like(counter), options("Add"))
        size = body.op(
            "CONCATENATION", [size, [-1]], body.tensor("int32", [2]), options("Concatenation")
        )
        prefix = body.tensor("float32", (1, width), signature=[-1, width])
        body.op("SLICE", [rows, [0, 0], size], prefix)
        part = body.op("SUM", [prefix, [0]], body.like(total), options("Reducer"))
        return [combine(c, body, total, part), rows]

    turns, width = c.integer(1, 5), c.integer(1, 4)
    operands = [c.operand("float32", [width]), c.operand("float32", (turns, width))]
    c.output(counted_loop(c, c.constant([turns]), operands, step)[0])
    c.not_for["micro"] = "it cannot change a shape"


def composite(c: Case) -> None:
    operands = pair(c)
    graph = graph_over(c, "decomposition", operands)
    graph.output(combine(c, graph, *graph.inputs))
    settings = options(
        "StableHLOComposite",
        name="test.sum",
        decomposition_subgraph_index=1,
        composite_attributes=[0, 0, 1],
    )
    for _ in range(2):
        operands[0] = c.op("STABLEHLO_COMPOSITE", operands, c.like(operands[0]), settings)
    c.output(operands[0])
    c.optimised = {"tensorflow", "litert"}


def variables(c: Case) -> None:
    def handle(graph: Subgraph, container="", name="layer/total") -> Tensor:
        settings = options("VarHandle", container=container, shared_name=name)
        return graph.op("VAR_HANDLE", [], graph.tensor("resource", []), settings)

    x = c.operand(c.cycle("float32", "int8", "int16"), c.shape())
    start = c.subgraph("start")
    initial = start.constant(c.values(x.dtype, x.shape), x.scale, x.zero_point)
    start.op("ASSIGN_VARIABLE", [handle(start), initial], [])
    c.op("CALL_ONCE", [], [], options("CallOnce", init_subgraph_index=start.index))
    total = handle(c)
    if c.seed % 2:  # another variable, whose container and name only read the same together
        c.op("ASSIGN_VARIABLE", [handle(c, "layer", "total"), x], [])
    for _ in range(c.integer(1, 3)):
        before = c.op("READ_VARIABLE", [total], c.like(x))
        c.op("ASSIGN_VARIABLE", [total, combine(c, c, before, x)], [])
        c.output(before)
    c.output(c.op("READ_VARIABLE", [total], c.like(x)))


def detection(c: Case) -> None:
    boxes, classes, regular = c.integer(60, 150), c.integer(1, 4), c.seed % 2 == 1
    most = c.pick(1, 3, 10)
    dtype = c.pick("float32", "uint8")
    quantised = dtype == "uint8"
    # Scores are tied often when quantised, and the sort of several classes is then not stable.
    per_box = 1 if regular or quantised else c.integer(1, classes)
    codes = c.operand(dtype, (1, boxes, 4), (0.03, 128) if quantised else None)
    shape = (1, boxes, classes + c.integer(0, 1))
    scores = c.operand(
        dtype, shape, (1 / 256, 0) if quantised else None, low=0, high=255 if quantised else 1
    )
    anchors = c.values("uint8", (boxes, 4), 20, 100)
    anchors = c.constant(anchors, 0.005) if quantised else c.constant(np.float32(anchors * 0.005))
    settings = {
        "max_detections": most,
        "max_classes_per_detection": per_box,
        "detections_per_class": c.pick(1, 2, 100),
        "use_regular_nms": regular,
        # The usual form leaves unused entries unwritten, so it is given enough to find.
        "nms_score_threshold": c.pick(0.0, 0.5, 0.98) if regular else 0.1,
        "nms_iou_threshold": c.pick(0.4, 0.6),
        "num_classes": classes,
        **{"y_scale": 10.0, "x_scale": 10.0, "h_scale": 5.0, "w_scale": 5.0},
    }
    if per_box > 1:
        c.not_for["micro"] = "it misplaces the entries of a box with several classes"
    count = most * per_box
    results = [c.tensor("float32", s) for s in ((1, count, 4), (1, count), (1, count), (1,))]
    packed = bytes(flexbuffers.Dumps(settings))
    c.output(*c.op("TFLite_Detection_PostProcess", [codes, scores, anchors], results, packed))


FAMILIES = {
    "if": branch,
    "while": loop,
    "while_over_prefixes": loop_over_prefixes,
    "composite": composite,
    "variables": variables,
    "detection": detection,
}
