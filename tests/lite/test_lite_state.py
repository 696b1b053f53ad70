"""State between runs, bound shapes, and control flow that no peer can judge."""

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from differential import compare
from differential.case import Case
from differential.families import control, recurrent
from flatbuffers import Builder, flexbuffers
from library import Failure
from tflite_builder import Model, options, schema

UNSUPPORTED, INVALID = 4, 2


class LiteRT:
    def __init__(self, model: bytes, shape=None):
        self.interpreter = Interpreter(
            model_content=model, experimental_op_resolver_type=OpResolverType.BUILTIN_REF
        )
        if shape:
            self.interpreter.resize_tensor_input(self.inputs()[0]["index"], shape)
        self.interpreter.allocate_tensors()

    def inputs(self):
        return self.interpreter.get_input_details()

    def draw(self, case: Case) -> list[np.ndarray]:
        reach = {"low": -0.5, "high": 0.5}
        return [
            case.values(np.dtype(d["dtype"]).name, d["shape"], **reach if d["dtype"] == "f" else {})
            for d in self.inputs()
        ]

    def __call__(self, *arrays):
        for details, array in zip(self.inputs(), arrays, strict=True):
            self.interpreter.set_tensor(details["index"], array)
        self.interpreter.invoke()
        details = self.interpreter.get_output_details()
        return [self.interpreter.get_tensor(d["index"]) for d in details]


def assert_agree(got, wanted, where, tolerance=1e-4):
    for result, expected in zip(got, wanted, strict=True):
        assert not (problem := compare.difference(result, expected, tolerance)), (where, problem)


def assert_streams_alike(session, model: bytes, runs: int, tolerance=1e-4):
    """Over consecutive runs, and after a reset as from the start. Gives the first outputs seen."""
    ours, chance, seen = session(model, rounding="litert"), Case("stream", 0), set()
    for count in (runs, 3):
        theirs = LiteRT(model)
        for run in range(count):
            inputs = theirs.draw(chance)
            wanted = theirs(*inputs)
            assert_agree(ours(*inputs), wanted, run, tolerance)
            seen.add(wanted[0].tobytes())
        ours.reset()
    return seen


def showing_its_insides(path) -> bytes:
    """A detector says 0 to noise whatever its state, so what its dense layers read is shown too."""
    model = schema.ModelT.InitFromPackedBuf(path.read_bytes(), 0)
    graph, codes = model.subgraphs[0], [code.deprecatedBuiltinCode for code in model.operatorCodes]
    dense = schema.BuiltinOperator.FULLY_CONNECTED
    inner = [op.inputs[0] for op in graph.operators if codes[op.opcodeIndex] == dense]
    graph.outputs = [*inner, *graph.outputs]
    builder = Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


@pytest.mark.parametrize("name", ["okay_nabu_int8", "vad_int8", "dtln_int8", "svdf_int8"])
def test_streaming_models_agree_over_100_runs_and_after_a_reset(session, public_model, name):
    model = showing_its_insides(public_model(name) / "model.tflite")
    assert len(assert_streams_alike(session, model, 100)) > 50


def test_a_streaming_model_of_mixed_types_agrees_too(session, public_model):
    folder = public_model("lyra_encoder")
    tolerance = float((folder / "tolerance").read_text())
    assert_streams_alike(session, (folder / "model.tflite").read_bytes(), 100, tolerance)


@pytest.mark.parametrize("generator", [control.variables, recurrent.integer_lstm, recurrent.svdf])
@pytest.mark.parametrize("seed", [0, 1])
def test_state_lasts_between_runs_until_a_reset(session, generator, seed):
    assert len(assert_streams_alike(session, compare.draw("state", generator, seed).pack(), 8)) > 1


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("dilated_conv_f32", lambda stored: [2, *(size + 6 for size in stored[1:-1]), stored[-1]]),
        ("resnet8_int8", lambda stored: [3, *stored[1:]]),
        ("anomaly_int8", lambda stored: [5, *stored[1:]]),
    ],
)
def test_other_input_shapes_agree_with_litert(session, public_model, name, shape):
    model = (public_model(name) / "model.tflite").read_bytes()
    shape = shape(LiteRT(model).inputs()[0]["shape"].tolist())
    theirs = LiteRT(model, shape)
    inputs = theirs.draw(Case(name, 0))
    got = session(model, rounding="litert", shapes={0: shape})(*inputs)
    assert_agree(got, theirs(*inputs), name)


def test_a_circular_buffer_feeds_the_next_only_once_a_cycle(session):
    m = Model()
    x = m.input("int8", (1, 1, 1, 1), 1.0)
    every = [bytes(flexbuffers.Dumps({"cycles_max": cycles})) for cycles in (2, 1)]
    fast = m.op("CIRCULAR_BUFFER", [x], m.like(x, (1, 3, 1, 1)), every[0])
    newest = m.op("SLICE", [fast, [0, 2, 0, 0], [1, 1, 1, 1]], m.like(x))
    m.output(fast, m.op("CIRCULAR_BUFFER", [newest], m.like(x, (1, 3, 1, 1)), every[1]))
    run = session(m.pack())
    for _ in range(2):
        results = [run(np.int8([sample])) for sample in range(1, 7)]
        assert [window.ravel().tolist() for window in results[3]] == [[2, 3, 4], [0, 2, 4]]
        assert [window.ravel().tolist() for window in results[5]] == [[4, 5, 6], [2, 4, 6]]
        run.reset()


def test_a_variable_that_is_an_input_starts_each_run_as_given(session):
    m = Model()
    x, state = m.input("float32", (1, 1)), m.input("float32", (1, 1), variable=True)
    for _ in range(2):
        m.output(m.op("RNN", [x, [[1.0]], [[2.0]], [0.0], state], m.like(x), options("RNN")))
    run = session(m.pack())
    for _ in range(2):
        assert [y.item() for y in run(np.float32(1), np.float32(5))] == [11, 23]


def growing_loop(turns_are_constant: bool) -> Case:
    def step(body, _, x):
        doubled = body.tensor("float32", [2], signature=[-1])
        return [body.op("CONCATENATION", [x, x], doubled, options("Concatenation"))]

    c = Case("growing", 0)
    x = c.input("float32", [1])
    turns = c.constant([3]) if turns_are_constant else c.input("int32", [1])
    c.output(*control.counted_loop(c, turns, [x], step))
    return c


def test_a_loop_may_change_a_shape_if_constants_decide_its_turns(session):
    assert session(growing_loop(True).pack())(np.float32([2]))[0].tolist() == [2] * 8


def test_any_other_loop_that_changes_a_shape_is_refused(session):
    with pytest.raises(Failure, match=r"WHILE.*changes the shape of operand 2 from \[1\] to \[2\]"):
        session(growing_loop(False).pack())


def test_a_subgraph_that_calls_itself_is_invalid(session):
    m = Model()
    x = m.input("bool", [1])
    m.output(m.op("IF", [x, x], m.like(x), options("If")))
    with pytest.raises(Failure, match="subgraph 0 calls itself") as failure:
        session(m.pack())
    assert failure.value.args[0] == INVALID


def test_a_variable_cannot_change_its_shape(session):
    m = Model()
    handle = m.op("VAR_HANDLE", [], m.tensor("resource", []), options("VarHandle", shared_name="v"))
    for size in (2, 3):
        m.op("ASSIGN_VARIABLE", [handle, m.input("float32", [size])], [])
    with pytest.raises(Failure, match=r'"v" is float32 \[2\], and cannot change') as failure:
        session(m.pack())
    assert failure.value.args[0] == UNSUPPORTED
