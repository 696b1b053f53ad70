"""tenon.lite against LiteRT itself."""

from pathlib import Path

import numpy as np
import pytest
import python_models as models
from ai_edge_litert import interpreter as litert
from lite_files import assert_same
from tenon import lite
from tflite_builder import Model, options

SCRIPT = (Path(__file__).parent / "litert_script.py").read_text()
PICTURE = models.picture()


def plain(value):
    """Comparable with ==, types and the order of keys included."""
    if isinstance(value, dict):
        return [(key, plain(item)) for key, item in value.items()]
    if isinstance(value, list | tuple):
        return type(value), [plain(item) for item in value]
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tolist()
    return type(value), value


def both(contents, **more):
    """LiteRT's first. Tenon's takes LiteRT's enum too."""
    more["experimental_op_resolver_type"] = litert.OpResolverType.BUILTIN_REF
    return [module.Interpreter(model_content=contents, **more) for module in (litert, lite)]


def assert_alike(contents, use, **more):
    theirs, ours = (use(interpreter) for interpreter in both(contents, **more))
    assert plain(ours) == plain(theirs)
    return ours


def assert_script_agrees(path, frames):
    def run(text):
        exec(text, names := {})
        return names["Interpreter"], *names["main"](str(path), frames)

    _, wanted_details, wanted = run(SCRIPT)
    used, details, results = run(SCRIPT.replace("ai_edge_litert.interpreter", "tenon.lite"))
    assert used is lite.Interpreter
    assert plain(details) == plain(wanted_details)
    assert_same(results, wanted, 1e-4)


@pytest.mark.parametrize(
    "make", [models.classifier, models.detector, models.running_sum, models.account]
)
def test_a_script_runs_with_only_its_import_changed(tmp_path, make):
    (tmp_path / "model.tflite").write_bytes(make())
    assert_script_agrees(tmp_path / "model.tflite", 8)


@pytest.mark.parametrize(
    ("name", "frames"),
    [("vww_int8", 2), ("ssd_mobilenet_v1_uint8", 1), ("okay_nabu_int8", 30), ("dtln_int8", 8)],
)
def test_it_does_on_public_models_too(public_model, name, frames):
    assert_script_agrees(public_model(name) / "model.tflite", frames)


def everything(interpreter):
    graphs = range(interpreter.num_subgraphs())
    runners = map(interpreter.get_signature_runner, interpreter.get_signature_list())
    return [
        [interpreter.get_tensor_details(graph) for graph in graphs],
        interpreter._get_ops_details(),
        interpreter._get_full_signature_list(),
        [(runner.get_input_details(), runner.get_output_details()) for runner in runners],
    ]


@pytest.mark.parametrize(
    "make", [models.classifier, models.detector, models.account, models.counter]
)
@pytest.mark.parametrize("compress", [False, True])
def test_all_details_are_equal(make, compress):
    assert_alike(make(), everything, experimental_compress_quantization_zero_points=compress)


@pytest.mark.parametrize("name", ["face_detection_sparse", "kws_int16", "two_signatures_f32"])
@pytest.mark.parametrize("compress", [False, True])
def test_all_details_of_public_models_are_equal(public_model, name, compress):
    contents = (public_model(name) / "model.tflite").read_bytes()
    assert_alike(contents, everything, experimental_compress_quantization_zero_points=compress)


def test_resizing_changes_the_details_and_the_results_alike():
    def use(interpreter):
        seen = []
        for batch in (3, 3, 1):
            interpreter.resize_tensor_input(0, [batch, 8, 8, 3], strict=True)
            seen += interpreter.get_input_details(), interpreter.get_output_details()
            interpreter.allocate_tensors()
            interpreter.set_tensor(0, models.picture(batch))
            interpreter.invoke()
            (output,) = interpreter.get_output_details()
            seen += output, interpreter.get_tensor(output["index"])
        return seen

    assert assert_alike(models.classifier(), use)[3].shape == (3, 5)


def test_an_outputs_length_follows_the_data():
    def use(interpreter):
        interpreter.allocate_tensors()
        interpreter.set_tensor(0, np.array([False, True, True, False, False]))
        interpreter.invoke()
        return interpreter.get_output_details(), interpreter.get_tensor(1)

    assert assert_alike(models.true_places(), use)[1].tolist() == [[1], [2]]


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
def test_preserved_tensors_are_equal(dtype):
    contents = models.classifier(dtype)
    count = len(lite.Interpreter(model_content=contents).get_tensor_details())

    def use(interpreter):
        interpreter.allocate_tensors()
        interpreter.set_tensor(0, models.picture(dtype=dtype))
        interpreter.invoke()
        return interpreter.get_tensor_details()[:count], list(
            map(interpreter.get_tensor, range(count))
        )

    assert_alike(contents, use, experimental_preserve_all_tensors=True)


def test_a_signature_runner_follows_its_inputs_shapes():
    def use(interpreter):
        runner = interpreter.get_signature_runner()
        return [runner(picture=models.picture(batch)) for batch in (1, 4, 2)]

    assert assert_alike(models.classifier(), use)[1]["scores"].shape == (4, 5)


def test_signatures_share_resource_variables_which_no_reset_touches():
    def use(interpreter):
        deposit, scaled = map(interpreter.get_signature_runner, ["deposit", "scaled"])
        seen = [call(x=np.float32([2]))["y"].item() for call in (scaled, deposit, deposit, scaled)]
        interpreter.reset_all_variables()
        return [*seen, *(call(x=np.float32([1]))["y"].item() for call in (deposit, scaled))]

    assert assert_alike(models.account(), use) == [200, 102, 104, 208, 105, 105]


def test_a_signature_may_name_an_inner_tensor():
    m = Model()
    x = m.input("float32", [2])
    inner = m.op("NEG", [x], m.like(x))
    m.output(m.op("MUL", [inner, inner], m.like(x), options("Mul")))
    models.sign(m, "both", m, {"x": x}, {"inner": inner, "square": m.outputs[0]})
    results = lite.Interpreter(model_content=m.pack()).get_signature_runner()(x=np.float32([1, 2]))
    assert plain(results) == plain({"inner": np.float32([-1, -2]), "square": np.float32([1, 4])})


def allocated(interpreter):
    interpreter.allocate_tensors()
    return interpreter


def holding_a_slice(interpreter):
    held = allocated(interpreter).tensor(0)()[0, 1]
    interpreter.invoke()
    return held


@pytest.mark.parametrize(
    "misuse",
    [
        lambda i: type(i)(),
        lambda i: type(i)("no/such.tflite"),
        lambda i: type(i)(model_content=b"not a model at all"),
        lambda i: type(i)("a.tflite", models.account()),
        lambda i: type(i)(model_content=models.account(), num_threads=0),
        lambda i: type(i)(model_content=models.account(), num_threads=1.5),
        lambda i: type(i)(model_content=models.account(), experimental_op_resolver_type=2),
        lambda i: i.invoke(),
        lambda i: i.set_tensor(0, PICTURE),
        lambda i: i.get_tensor(0),
        lambda i: i.tensor(0)(),
        lambda i: i.get_tensor_details(1),
        lambda i: allocated(i).set_tensor(0, PICTURE.astype("float32")),
        lambda i: allocated(i).set_tensor(0, PICTURE.tolist()),
        lambda i: allocated(i).set_tensor(0, PICTURE[0]),
        lambda i: allocated(i).set_tensor(0, PICTURE[:, :1]),
        lambda i: allocated(i).set_tensor(-1, PICTURE),
        lambda i: allocated(i).set_tensor("image", PICTURE),
        lambda i: allocated(i).get_tensor(999),
        lambda i: allocated(i).get_tensor(0, 3),
        lambda i: i.resize_tensor_input(999, [1]),
        lambda i: i.resize_tensor_input(0, [[1]]),
        lambda i: i.resize_tensor_input(0, [-1, 8, 8, 3]),
        lambda i: i.resize_tensor_input(0, [1, 9, 8, 3], strict=True),
        lambda i: i.resize_tensor_input(0, [1, 8, 8], strict=True),
        lambda i: (allocated(i).resize_tensor_input(0, [2, 8, 8, 3]), i.invoke()),
        lambda i: (i.resize_tensor_input(0, [1, 8, 8, 4]), i.allocate_tensors()),
        lambda i: i.get_signature_runner("other"),
        lambda i: i.get_signature_runner()(),
        lambda i: i.get_signature_runner()(photo=PICTURE),
        lambda i: i.get_signature_runner()(picture=PICTURE.astype("uint8")),
        lambda i: type(i)(model_content=models.account()).get_signature_runner(),
        holding_a_slice,
    ],
)
def test_a_misuse_raises_the_same_type(misuse):
    kinds = []
    for interpreter in both(models.classifier()):
        with pytest.raises((ValueError, RuntimeError, TypeError)) as caught:
            misuse(interpreter)
        kinds.append(caught.type)
    assert kinds[1] is kinds[0]


def test_what_tenon_does_not_offer_is_named():
    interpreter = allocated(lite.Interpreter(model_content=models.classifier()))
    with pytest.raises(ValueError, match="experimental_preserve_all_tensors"):
        interpreter.get_tensor(interpreter._get_ops_details()[0]["outputs"][0])
    with pytest.raises(ValueError, match="CPU alone"):
        lite.load_delegate("libedgetpu.so.1")
    with pytest.raises(ValueError, match=r"tenon\.load"):
        lite.Interpreter(model_content=models.cast("i8", "i16"))
    bounded = allocated(lite.Interpreter(model_content=models.counter(), loop_limit=10))
    bounded.set_tensor(0, np.int64(11))
    with pytest.raises(RuntimeError, match="10 loop iterations"):
        bounded.invoke()


def test_a_script_may_resize_the_outputs_too():
    def use(interpreter):
        output = interpreter.get_output_details()[0]
        interpreter.resize_tensor_input(0, [3, 8, 8, 3])
        interpreter.resize_tensor_input(output["index"], [3, *output["shape"][1:]])
        details = interpreter.get_output_details()
        allocated(interpreter).set_tensor(0, models.picture(3))
        interpreter.invoke()
        return details, interpreter.get_tensor(output["index"])

    assert_alike(models.classifier(), use)


def test_variable_tensors_can_be_saved_and_restored():
    m = Model()
    x = m.input("float32", [1, 1])
    # Alike in all but their indices, which are not in the order of their use.
    states = [m.tensor("float32", [1, 1], name="state", variable=True) for _ in range(2)]
    for state in reversed(states):
        x = m.op("RNN", [x, [[2.0]], [[1.0]], [0.0], state], m.like(x), options("RNN"))
    m.output(x)

    def use(interpreter):
        allocated(interpreter).set_tensor(0, np.float32([[1]]))
        interpreter.invoke()
        saved = [interpreter.get_tensor(state.index) for state in states]
        interpreter.set_tensor(states[0].index, np.float32([[100]]))
        interpreter.invoke()
        return saved, interpreter.get_tensor(x.index)

    assert assert_alike(m.pack(), use)[1] == 108


def test_rank_0_comes_as_a_scalar():
    def use(interpreter):
        allocated(interpreter).set_tensor(0, np.int64(3))
        interpreter.invoke()
        return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])

    assert type(assert_alike(models.counter(), use)) is np.int64


def test_a_write_that_would_be_lost_is_refused():
    interpreter = allocated(lite.Interpreter(model_content=models.running_sum()))
    for index in interpreter._get_ops_details()[0]["inputs"][1:]:
        with pytest.raises(ValueError, match="read-only"):
            interpreter.tensor(index)()[...] = 0
