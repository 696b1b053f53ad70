"""A loaded model goes on, whatever becomes of its file."""

import os
import pickle
import shutil

import numpy as np
import pytest
import python_models as models
import tenon
from numpy.testing import assert_array_equal
from tenon import errors
from tflite_builder import Model, options

CHANGED = "has changed since it was loaded; load it again"
SIDE, DEPTH = 12, 32


def layers(dtype, seed=0):
    """Large enough to be mapped, with constants that are packed, and others that runs read."""
    rng, m, is_float = np.random.default_rng(seed), Model(), dtype == "float32"

    def result(*shape, **more):
        quant = () if is_float else (0.1, 3)
        return m.tensor(dtype, [1, *shape], *quant, signature=[-1, *shape], **more)

    def constant(*shape, scale=0.002, integer="int8"):
        values = rng.integers(-100, 100, shape)
        if is_float:
            return m.constant(np.float32(values * scale))
        return m.constant(values.astype(integer), scale)

    def bias():
        return constant(DEPTH, scale=0.0002, integer="int32")

    same = {"padding": 0, "stride_w": 1, "stride_h": 1}
    x = result(SIDE, SIDE, DEPTH, name="picture")
    m.inputs.append(x)
    for size in (3, 1):
        operands = [x, constant(DEPTH, size, size, DEPTH), bias()]
        x = m.op("CONV_2D", operands, result(SIDE, SIDE, DEPTH), options("Conv2D", **same))
    how = options("DepthwiseConv2D", depth_multiplier=1, **same)
    operands = [x, constant(1, 3, 3, DEPTH, scale=0.002), bias()]
    x = m.op("DEPTHWISE_CONV_2D", operands, result(SIDE, SIDE, DEPTH), how)
    operands = [x, constant(1, SIDE, SIDE, DEPTH, scale=0.02)]
    x = m.op("ADD", operands, result(SIDE, SIDE, DEPTH), options("Add"))
    operands = [x, constant(DEPTH, SIDE * SIDE * DEPTH), bias()]
    x = m.op("FULLY_CONNECTED", operands, result(DEPTH, name="scores"), options("FullyConnected"))
    m.output(x)
    models.sign(m, "classify", m, {"picture": m.inputs[0]}, {"scores": x})
    return m.pack()


def lookup():
    """Its table is large enough for its copy to be shared."""
    m, table = Model(), np.arange(1 << 15, dtype="float32").reshape(-1, 4)
    index = m.input("int32", [1], signature=[-1])
    rows = m.tensor("float32", [1, 4], signature=[-1, 4])
    m.output(m.op("GATHER", [table, index], rows, options("Gather")))
    return m.pack()


def pictures(dtype, batch=1):
    return np.random.default_rng(1).integers(-9, 9, [batch, SIDE, SIDE, DEPTH]).astype(dtype)


def save_another(path):
    path.write_bytes(bytes(byte ^ 0x55 for byte in path.read_bytes()))


def save_and_hide_it(path):
    before = path.stat()
    save_another(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def empty(path):
    path.write_bytes(b"")


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "model.tflite").write_bytes(layers("float32"))
    return path


@pytest.mark.parametrize("harm", [save_another, empty])
@pytest.mark.parametrize("dtype", ["float32", "int8"])
@pytest.mark.parametrize("engine", ["fast", "portable", "reference"])
@pytest.mark.parametrize("to", ["tflite", "tosa", "nnpackage"])
def test_a_model_runs_as_before(tmp_path, monkeypatch, harm, dtype, engine, to):
    if engine == "portable":
        monkeypatch.setenv("TENON_ISA", engine)
    path = tmp_path / {"nnpackage": "model.zip"}.get(to, f"model.{to}")
    tenon.convert(layers(dtype), path)
    engine = "reference" if engine == "reference" else "fast"
    model, twin = tenon.load(path, engine=engine), tenon.load(path.read_bytes(), engine=engine)
    harm(path)
    x = pictures(dtype)
    assert len(np.unique(twin(x))) > 10
    assert_array_equal(model(x), twin(x))
    assert_array_equal(model.copy()(x), twin(x))
    assert (repr(model.copy()), model.signatures) == (repr(twin), twin.signatures)
    for unusual in (np.nan, np.inf) if dtype == "float32" else ():  # these take other paths
        x[0, 5, 5, 5] = unusual
        assert_array_equal(model(x), twin(x))


def test_every_shape_so_far_keeps_its_table(path):
    path.write_bytes(lookup())
    model = tenon.load(path)
    model(np.int32([0, 0]))
    empty(path)
    assert model(np.int32([8000])).tolist() == [[32000, 32001, 32002, 32003]]
    assert model(np.int32([1, 4000]))[:, 0].tolist() == [4, 16000]


@pytest.mark.parametrize("harm", [save_another, save_and_hide_it, empty])
def test_what_needs_the_file_says_that_it_has_changed(path, harm):
    model = tenon.load(path)
    harm(path)
    for job in (
        lambda: model(pictures("float32", 2)),
        lambda: tenon.load(model, threads=2),
        lambda: pickle.dumps(model),
        lambda: tenon.check(model),
        lambda: tenon.convert(model, path.with_suffix(".circle")),
        lambda: tenon.emit(model, path.parent / "c"),
    ):
        with pytest.raises(errors.FileError, match=f"model.tflite: the file {CHANGED}"):
            job()
    assert list(path.parent.iterdir()) == [path]


def replace(path):
    path.with_suffix(".new").write_bytes(layers("float32", seed=1))
    path.with_suffix(".new").replace(path)


@pytest.mark.parametrize(
    "change",
    [replace, os.remove, lambda p: shutil.move(p, p.with_suffix(".old")), lambda p: p.chmod(0o400)],
)
def test_a_file_that_is_not_written_to_still_serves(path, change):
    model, x = tenon.load(path), pictures("float32", 2)
    change(path)
    assert_array_equal(pickle.loads(pickle.dumps(model))(x), model(x))
    assert_array_equal(model(x), tenon.load(layers("float32"))(x))


@pytest.mark.parametrize("preserve", [False, True])
def test_an_interpreter_runs_as_before(path, preserve):
    lite = tenon.lite.Interpreter(path, experimental_preserve_all_tensors=preserve)
    lite.allocate_tensors()
    twin = tenon.lite.Interpreter(
        None, path.read_bytes(), experimental_preserve_all_tensors=preserve
    )
    wanted = twin.get_signature_runner()(picture=(x := pictures("float32")))["scores"]
    empty(path)
    assert_array_equal(lite.get_signature_runner()(picture=x)["scores"], wanted)
    details = lite.get_tensor_details()
    [weights] = [d["index"] for d in details if d["shape"].tolist() == [DEPTH, 3, 3, DEPTH]]
    with pytest.raises(errors.FileError, match=CHANGED):
        lite.get_tensor(weights)
