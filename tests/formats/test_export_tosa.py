"""A model written as TOSA takes the same inputs and gives the same results, or is refused."""

import itertools
import json

import numpy as np
import pytest
from formats.test_export import saved
from lite_files import assert_same, run_litert, run_tenon
from tflite_builder import Model, options, schema

RANDOM = np.random.default_rng(5)
FORMS = ["tosa", "tosa-1.1", "tosa-0.80", "tosa-0.30", "mlir", "json"]


def any_values(dtype, shape):
    limits = np.iinfo(dtype)
    return RANDOM.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def same_as_tosa(tenon, model, inputs, folder, form="tosa", *flags):
    original, written = saved(model, folder), folder / f"written.{form.split('-')[0]}"
    tenon("convert", original, "-o", written, "--to", form, *flags)
    wanted = run_litert(original, inputs)
    for engine in ("fast", "reference"):
        assert_same(run_tenon(tenon, written, inputs, folder, "--engine", engine), wanted)
    tenon("check", written)
    return written


def uint8_sum():
    m = Model()
    x = m.input("uint8", [1, 8], 0.5, 120)
    y = m.tensor("uint8", [1, 8], 0.75, 100)
    m.output(m.op("ADD", [x, m.constant(any_values("uint8", 8), 0.25, 3)], y, options("Add")))
    return m


@pytest.mark.parametrize("form", FORMS)
def test_uint8_stays_uint8(tenon, tmp_path, form):
    inputs = [any_values("uint8", (1, 8))]
    written = same_as_tosa(tenon, uint8_sum(), inputs, tmp_path, form, "--exact")
    tenon("convert", written, "-o", tmp_path / "again.tosa", "--exact")
    facts = json.loads(tenon("info", tmp_path / "again.tosa", "--json").stdout)
    assert [port["dtype"] for port in facts["inputs"] + facts["outputs"]] == ["uint8"] * 2


def test_refmodel_keeps_the_types_of_the_file(tenon, tmp_path):
    x = any_values("uint8", (1, 8))
    written = same_as_tosa(tenon, uint8_sum(), [x], tmp_path)
    facts = json.loads(tenon("info", written, "--json").stdout)
    np.save(tmp_path / "x.npy", x.view("int8"))
    desc = {"tosa_file": written.name, "ifm_file": ["x.npy"], "ofm_file": ["y.npy"]}
    desc |= {"ifm_name": [facts["inputs"][0]["name"]], "ofm_name": [facts["outputs"][0]["name"]]}
    (tmp_path / "desc.json").write_text(json.dumps(desc))
    tenon("refmodel", "--test_desc", tmp_path / "desc.json")
    wanted = run_litert(tmp_path / "model.tflite", [x])[0]
    assert_same([np.load(tmp_path / "y.npy")], [wanted.view("int8")])


@pytest.mark.parametrize(
    ("source", "target"), list(itertools.product(["int8", "uint8", "int16", "uint16"], repeat=2))
)
def test_each_port_keeps_its_own_sign(tenon, tmp_path, source, target):
    m = Model()
    x = m.input(source, [2, 3])
    m.input(source, [2], name="unused")
    y = m.op("CAST", [m.op("RESHAPE", [x, [6]], m.like(x, [6]))], m.tensor(target, [6]))
    m.output(y, y, x, m.constant(any_values(target, 2)))
    inputs = [any_values(source, (2, 3)), any_values(source, 2)]
    same_as_tosa(tenon, m, inputs, tmp_path, "tosa", "--exact")


def test_uint32_is_not_exact(tenon, tmp_path):
    m = Model()
    x = m.input("uint32", [2])
    m.output(m.op("BITWISE_XOR", [x, x], m.like(x)))
    command = ["convert", saved(m, tmp_path), "-o", tmp_path / "model.tosa"]
    assert "uint32 is written as int32" in tenon.refusal(*command, "--exact")
    assert "uint32 is written as int32" in tenon(*command).stderr


def test_gelu_is_not_exact(tenon, tmp_path):
    m = Model()
    x = m.input("float32", [2])
    m.output(m.op("GELU", [x], m.like(x), options("Gelu")))
    command = ["convert", saved(m, tmp_path), "-o", tmp_path / "model.tosa"]
    assert "written with ERF" in tenon.refusal(*command, "--exact")
    assert "written with ERF" in tenon(*command).stderr


@pytest.mark.parametrize("centres", [False, True])
def test_a_resize_is_exact_unless_it_spreads_a_nan(tenon, tmp_path, centres):
    m = Model()
    x = m.input("float32", [1, 3, 3, 1])
    settings = options("ResizeBilinear", half_pixel_centers=centres)
    m.output(m.op("RESIZE_BILINEAR", [x, [6, 6]], m.like(x, [1, 6, 6, 1]), settings))
    model, written = saved(m, tmp_path), tmp_path / "model.tosa"
    assert ("spreads a NaN" in tenon("convert", model, "-o", written).stderr) != centres
    values = np.float32([0, 1, 2, 3, np.nan, 5, 6, 7, 8]).reshape(x.shape)
    before, after = (run_tenon(tenon, path, [values], tmp_path)[0] for path in (model, written))
    assert np.array_equal(np.isnan(before), np.isnan(after)) == centres
    tenon("convert", written, "-o", tmp_path / "again.tosa", "--exact")


def test_a_bad_constant_index_is_found_and_not_written(tenon, tmp_path):
    m = Model()
    x = m.input("int32", [2])
    m.output(m.op("GATHER", [x, [1, 40]], m.like(x)))
    assert "40" in tenon("check", saved(m, tmp_path), status=1).stdout
    said = tenon.refusal("convert", tmp_path / "model.tflite", "-o", tmp_path / "model.tosa")
    assert "TOSA cannot express this" in said


def with_own_operator(name):
    m = Model()
    x = m.input("float32", [6, 4])
    if name == "top_k":
        m.output(*m.op("TOPK_V2", [x, 2], [m.like(x, [6, 2]), m.tensor("int32", [6, 2])]))
    elif name == "bitcast":
        m.output(m.op("BITCAST", [x], m.tensor("uint8", [6, 4, 4])))
    elif name == "scatter_reduce":
        m.output(m.op("UNSORTED_SEGMENT_MAX", [x, [0, 1, 1, 0, 2, 2], 3], m.like(x, [3, 4])))
    else:
        scores = RANDOM.random(6).astype("float32")
        results = [m.tensor("int32", [3]), m.tensor("int32", [])]
        m.output(*m.op("NON_MAX_SUPPRESSION_V4", [x, scores, 3, 0.5, 0.0], results))
    return m


@pytest.mark.parametrize("form", ["tosa", "tosa-0.80", "mlir", "json"])
@pytest.mark.parametrize("name", ["top_k", "bitcast", "scatter_reduce", "non_max_suppression"])
def test_tenon_runs_the_custom_operators_that_it_writes(tenon, tmp_path, name, form):
    inputs = [RANDOM.random((6, 4)).astype("float32")]
    written = same_as_tosa(tenon, with_own_operator(name), inputs, tmp_path, form)
    assert name in tenon("info", written, "--graph").stdout


def test_a_custom_operator_is_not_trusted(tenon, tmp_path):
    path = tmp_path / "model.mlir"
    tenon("convert", saved(with_own_operator("top_k"), tmp_path), "-o", path)
    text = path.read_text()
    np.save(tmp_path / "x.npy", np.zeros((6, 4), "float32"))
    for old, new, status, words in [
        ("k=2", "k=5", 2, "k is 5"),
        ("k=2", "k=two", 2, "wanted integers by name"),
        ('"top_k"', '"callback"', 3, "CUSTOM cannot"),
        ('"tenon"', '"other"', 3, "CUSTOM cannot"),
    ]:
        path.write_text(text.replace(old, new))
        assert words in tenon.refusal("run", path, "-i", tmp_path / "x.npy", status=status)


def test_a_length_that_comes_from_data_is_not_exact(tenon, tmp_path):
    m = Model()
    rows = m.tensor("int32", [1], signature=[-1])
    m.output(*m.op("UNIQUE", [m.input("int32", [4])], [rows, m.tensor("int32", [4])]))
    command = ["convert", saved(m, tmp_path), "-o", tmp_path / "model.tosa"]
    assert "further output counts those" in tenon.refusal(*command, "--exact")
    assert "further output counts those" in tenon(*command).stderr
    values, _, count = run_tenon(tenon, command[-1], [np.int32([7, 3, 7, 3])], tmp_path)
    assert values[: count[0]].tolist() == [7, 3]


def two_signatures():
    m = Model()
    m.root.signatureDefs = []
    for graph, name in [(m, "NEG"), (m.subgraph("second"), "ABS")]:
        x = graph.input("float32", [2])
        graph.output(graph.op(name, [x], graph.like(x)))
        signature = schema.SignatureDefT()
        signature.signatureKey, signature.subgraphIndex = name.lower(), graph.index
        m.root.signatureDefs.append(signature)
    return m


@pytest.mark.parametrize("form", FORMS)
def test_several_signatures_need_a_choice(tenon, tmp_path, form):
    written, x = tmp_path / "written", np.float32([1, -2])
    command = ["convert", saved(two_signatures(), tmp_path), "-o", written, "--to", form]
    assert '--signature, from "neg", "abs"' in tenon.refusal(*command)
    assert not written.exists()
    tenon(*command, "--signature", "abs")
    assert_same(run_tenon(tenon, written, [x], tmp_path), [abs(x)])


def with_open_sizes(kind, sizes, folder):
    if kind == "tflite":
        m = Model()
        x = m.input("float32", [abs(size) for size in sizes], signature=sizes, name="x")
        m.output(m.op("ABS", [x], m.tensor("float32", x.shape, signature=sizes)))
        return saved(m, folder)
    tensor = "tensor<" + "".join(f"{size}x" for size in sizes).replace("-1", "?") + "f32>"
    (folder / "model.mlir").write_text(
        f"func.func @main(%x: {tensor}) -> {tensor} {{\n"
        f"%y = tosa.abs %x : ({tensor}) -> {tensor}\nreturn %y : {tensor} }}"
    )
    if kind == "mlir":
        return folder / "model.mlir"
    block = {"name": "main", "inputs": ["x"], "outputs": ["y"]}
    block["tensors"] = [{"name": name, "shape": sizes, "type": "FP32"} for name in "xy"]
    node = {"op": "ABS", "attribute_type": "AbsAttribute", "attribute": {}}
    block["operators"] = [{**node, "inputs": ["x"], "outputs": ["y"]}]
    version = {"_major": 1, "_minor": 0, "_patch": 0, "_draft": False}
    graph = {"version": version, "regions": [{"name": "main", "blocks": [block]}]}
    (folder / "model.json").write_text(json.dumps(graph))
    return folder / "model.json"


def written_shape(tenon, path):
    return json.loads(tenon("info", path, "--json").stdout)["outputs"][0]["shape"]


@pytest.mark.parametrize("kind", ["tflite", "mlir", "json"])
@pytest.mark.parametrize("sizes", [[-1, -1], [1, -1]])
def test_an_open_size_needs_a_choice(tenon, tmp_path, kind, sizes):
    model, written = with_open_sizes(kind, sizes, tmp_path), tmp_path / "written.tosa"
    said = tenon.refusal("convert", model, "-o", written)
    assert 'input "x" has an open size on axis 1' in said
    done = tenon("convert", model, "-o", written, "--shape", "1,7")
    assert (done.stderr, written_shape(tenon, written)) == ("", [1, 7])
    tenon("emit-c", model, "-o", tmp_path / "c")


@pytest.mark.parametrize("kind", ["tflite", "mlir", "json"])
def test_an_open_batch_becomes_1_with_a_note(tenon, tmp_path, kind):
    model, written = with_open_sizes(kind, [-1, 3], tmp_path), tmp_path / "written.tosa"
    said = tenon("convert", model, "-o", written, "--exact").stderr
    assert "open batch size, which is written as 1" in said
    assert written_shape(tenon, written) == [1, 3]
