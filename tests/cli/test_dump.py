"""`tenon run --dump`, against the tensors that LiteRT preserves."""

import json

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from small_networks import network, save, save_image
from tflite_builder import Model, options

ENGINES = ["fast", "reference"]


def read_dump(folder):
    entries = json.loads((folder / "index.json").read_text())["tensors"]
    return [(entry, np.load(folder / entry["file"])) for entry in entries]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("dtype", ["int8", "uint8", "float32"])
def test_every_tensor_equals_litert(tenon, tmp_path, dtype, engine):
    model = save(network(dtype), tmp_path / "model.tflite")
    words = ["run", model, "-i", save_image(tmp_path / "x.npy"), "--engine", engine]
    plain = tenon(*words, "--rounding", "litert", "-o", tmp_path / "plain")
    dumping = tenon(*words, "--rounding", "litert", "-o", tmp_path, "--dump", tmp_path / "dump")
    assert dumping.stdout == plain.stdout
    output = (tmp_path / "plain" / "output-0.npy").read_bytes()
    assert (tmp_path / "output-0.npy").read_bytes() == output

    dump = read_dump(tmp_path / "dump")
    assert (tmp_path / "dump" / dump[-1][0]["file"]).read_bytes() == output
    assert [entry["node"] for entry, _ in dump] == [None, *range(8)]
    peer = Interpreter(
        str(model),
        experimental_op_resolver_type=OpResolverType.BUILTIN_REF,
        experimental_preserve_all_tensors=True,
    )
    peer.allocate_tensors()
    peer.set_tensor(0, dump[0][1])
    peer.invoke()
    names = {details["index"]: details["name"] for details in peer.get_tensor_details()}
    for entry, array in dump:
        assert entry["name"] == names[entry["index"]]
        np.testing.assert_allclose(array, peer.get_tensor(entry["index"]), atol=1e-5, strict=True)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("form", ["tosa", "tosa-0.80", "mlir"])
def test_tosa_tensors_keep_their_names(tenon, tmp_path, form, engine):
    model, image = save(network(), tmp_path / "model.tflite"), save_image(tmp_path / "x.npy")
    tenon("run", model, "-i", image, "--dump", tmp_path / "lite")
    lite = read_dump(tmp_path / "lite")
    tenon("convert", model, "-o", tmp_path / "converted", "--to", form)
    words = ["-i", tmp_path / "lite" / lite[0][0]["file"], "--engine", engine]
    tenon("run", tmp_path / "converted", *words, "--dump", tmp_path / "tosa")
    tosa = read_dump(tmp_path / "tosa")
    assert {a.dtype.name for e, a in tosa if e["operator"] == "CONV2D"} == {"int32"}
    for entry, array in lite:
        found = [a for e, a in tosa if form == "mlir" or e["name"] == entry["name"]]
        assert any(np.array_equal(array, other) for other in found), entry["name"]


@pytest.mark.parametrize("engine", ENGINES)
def test_state_constants_and_sizes_that_depend_on_data(tenon, tmp_path, engine):
    model = Model()
    x = model.input("float32", [1, 4])
    identity = model.tensor("float32", [4, 4], name="weights")
    model.op("DEQUANTIZE", [np.eye(4, dtype="float16")], identity)
    state = model.tensor("float32", [1, 4], name="state", variable=True)
    ones = np.ones(4, "float32")
    y = model.op("RNN", [x, identity, identity, ones, state], model.like(x), options("RNN"))
    large = model.op("GREATER", [y, 2.5], model.tensor("bool", [1, 4]))
    places = model.op("WHERE", [large], model.tensor("int64", [1, 2], name="places"))
    model.op("NEG", [y], model.tensor("float32", [1, 4], name="unused"))
    model.output(model.op("CAST", [places], model.tensor("int32", [1, 2], name="result")))
    np.save(tmp_path / "x.npy", np.float32([[3, 0, 1, 2]]))
    words = ["-i", tmp_path / "x.npy", "--engine", engine, "--dump", tmp_path / "dump"]
    tenon("run", save(model, tmp_path / "model.tflite"), *words)
    found = {entry["name"]: array.tolist() for entry, array in read_dump(tmp_path / "dump")}
    assert found["weights"] == np.eye(4).tolist()
    assert found["state"] == [[4, 1, 2, 3]]
    assert found["unused"] == [[-4, -1, -2, -3]]
    assert found["places"] == found["result"] == [[0, 0], [0, 3]]


def test_a_name_never_chooses_a_path(tenon, tmp_path):
    name = "../escaped\x1b[2J"
    model = save(network(name=lambda k: name), tmp_path / "model.tflite")
    done = tenon("run", model, "-i", save_image(tmp_path / "x.npy"), "--dump", tmp_path / "dump")
    assert "\x1b" not in done.stdout + done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["dump", "model.tflite", "x.npy"]
    dump = read_dump(tmp_path / "dump")
    assert len({entry["file"] for entry, _ in dump}) == 9
    assert dump[1][0]["name"] == name


@pytest.mark.parametrize("engine", ENGINES)
def test_a_node_that_nothing_needs_cannot_fail_the_run(tenon, tmp_path, engine):
    model = Model()
    x = model.input("int32", [2], name="x")
    y = model.op("NEG", [x], model.tensor("int32", [2], name="used"))
    model.op("GATHER", [[1.0, 2.0], y], model.tensor("float32", [2]), options("Gather"))
    model.output(model.op("NEG", [y], model.tensor("int32", [2], name="result")))
    np.save(tmp_path / "x.npy", np.int32([0, -7]))
    words = [save(model, tmp_path / "model.tflite"), "-i", tmp_path / "x.npy"]
    done = tenon("run", *words, "--engine", engine, "--dump", tmp_path / "dump")
    assert done.stdout == tenon("run", *words, "--engine", engine).stdout
    assert "node 1 (GATHER" in done.stderr
    found = {entry["name"]: array.tolist() for entry, array in read_dump(tmp_path / "dump")}
    assert found == {"x": [0, -7], "used": [0, 7], "result": [0, -7]}
    tenon("diff", *words)
    tenon("report", *words, "--runs", 1, "-o", tmp_path / "report.html")
