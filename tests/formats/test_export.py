"""Writing .tflite and .circle files and nnpackages. LiteRT's schema module reads the results."""

import json
import struct
import zipfile

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from lite_files import assert_same, operators, random_inputs, run_litert, run_tenon, unpack
from tflite_builder import Model, options


def plain(table):
    """A table as plain data, without what is absent, empty or all defaults."""
    if isinstance(table, list | np.ndarray):
        return [plain(item) for item in table]
    if not hasattr(table, "__dict__"):
        return table.item() if isinstance(table, np.generic) else table
    defaults = vars(type(table)())
    fields = {name: plain(value) for name, value in vars(table).items()}
    return {k: v for k, v in fields.items() if v not in (None, [], {}, b"", defaults[k])}


def meaning(path):
    """The file, with buffers and operator codes in place of their numbers."""
    model = unpack(path)
    buffers = [b"" if item.data is None else bytes(item.data) for item in model.buffers]
    codes = [
        (max(code.builtinCode, code.deprecatedBuiltinCode), code.customCode, code.version)
        for code in model.operatorCodes
    ]
    for graph in model.subgraphs:
        for tensor in graph.tensors:
            tensor.buffer = buffers[tensor.buffer]
        for op in graph.operators or []:
            op.opcodeIndex = codes[op.opcodeIndex]
            if not plain(op.builtinOptions) or op.opcodeIndex[0] == schema.BuiltinOperator.CAST:
                op.builtinOptionsType, op.builtinOptions = 0, None
    for entry in model.metadata or []:
        entry.buffer = buffers[entry.buffer]
    unnamed = [] if model.metadataBuffer is None else model.metadataBuffer
    model.metadataBuffer = [buffers[index] for index in unnamed]
    model.buffers = model.operatorCodes = None
    return plain(model)


def there_and_back(tenon, path, folder):
    tenon("convert", path, "-o", folder / "there.circle")
    tenon("convert", folder / "there.circle", "-o", folder / "back.tflite")
    return folder / "back.tflite"


def saved(model, folder):
    (folder / "model.tflite").write_bytes(model.pack())
    return folder / "model.tflite"


def dense_model():
    model = Model()
    weights = np.arange(12, dtype="float32").reshape(3, 4)
    inputs = [model.input("float32", [2, 4]), weights, None]
    result = model.tensor("float32", [2, 3])
    model.output(model.op("FULLY_CONNECTED", inputs, result, options("FullyConnected")))
    return model


def awkward_model():
    """Tenon cannot run this one."""
    model = Model()
    model.root.description = "awkward"
    x = model.input("int8", [1, 4], 0.5, -3, signature=[-1, 4], name="x")
    x.table.quantization.min, x.table.quantization.max = [-1.0], [2.0]
    shared = model.buffer(bytes(range(8)))
    a = model.tensor("int8", [2, 4], [0.5, 0.25], buffer=shared)
    b = model.tensor("int8", [2, 4], [1, 2, 3, 4], [4, 3, 2, 1], axis=1, buffer=shared)
    odd = model.tensor("int4", [3], 0.5, buffer=model.buffer(b"\x9f\x07"))
    text = model.tensor("string", [1], buffer=model.buffer(struct.pack("<3i2s", 1, 12, 14, b"hi")))
    state = model.tensor("float32", [0, 2], variable=True)
    model.tensor("bool", [], name="unused")
    y, inner = model.tensor("uint64", []), model.tensor("int16", [0], 0.125)
    inputs = [x, a, None, b, odd, text, state]
    model.op("Mystery", inputs, y, b"\x00any bytes", version=7, intermediates=[inner])
    z = model.op("GELU", [y], model.like(y), options("Gelu", approximate=True), version=2)
    model.output(y, z)

    other = model.subgraph("other")
    flipped = other.tensor("float32", [3, 2])
    permutation = options("StablehloTranspose", permutation=[1, 0])
    other.output(
        other.op("STABLEHLO_TRANSPOSE", [other.input("float32", [2, 3])], flipped, permutation)
    )
    signature, port = schema.SignatureDefT(), schema.TensorMapT()
    port.name, port.tensorIndex = "flipped", flipped.index
    signature.signatureKey, signature.subgraphIndex, signature.outputs = "flip", 1, [port]
    entry = schema.MetadataT()
    entry.name, entry.buffer = "author", model.buffer(b"someone")
    model.root.signatureDefs, model.root.metadata = [signature], [entry]
    model.root.metadataBuffer = [model.buffer(b"older")]
    return model


def test_round_trip_keeps_everything(tenon, tmp_path):
    original = saved(awkward_model(), tmp_path)
    back = there_and_back(tenon, original, tmp_path)
    assert meaning(back) == meaning(original)
    tensors = unpack(back).subgraphs[0].tensors
    assert tensors[1].buffer == tensors[2].buffer


@pytest.mark.parametrize(
    "name",
    [
        "face_detection_sparse",
        "lstm_mnist_int8",
        "two_signatures_f32",
        "while_f32",
        "refuse_ethos_u",
    ],
)
def test_round_trip_of_real_models(tenon, public_model, tmp_path, name):
    original = public_model(name) / "model.tflite"
    assert meaning(there_and_back(tenon, original, tmp_path)) == meaning(original)


def test_identifiers_versions_and_alignment(tenon, tmp_path):
    model = dense_model()
    back = there_and_back(tenon, saved(model, tmp_path), tmp_path)
    for path, identifier, version in [(tmp_path / "there.circle", b"CIR0", 0), (back, b"TFL3", 3)]:
        assert path.read_bytes()[4:8] == identifier
        assert unpack(path).version == version
        assert unpack(path).buffers[0].data is None
        assert path.read_bytes().index(bytes(model.root.buffers[1].data)) % 16 == 0
    inputs = random_inputs(back)
    assert_same(run_litert(back, inputs), run_litert(tmp_path / "model.tflite", inputs), 0)


def test_associated_files_move_with_the_model(tenon, tmp_path):
    original = saved(dense_model(), tmp_path)
    with zipfile.ZipFile(original, "a") as archive:
        archive.writestr("labels.txt", "cat\ndog\n")
        archive.writestr("vocabulary.txt", "word\n" * 99, zipfile.ZIP_DEFLATED)
    with zipfile.ZipFile(there_and_back(tenon, original, tmp_path)) as archive:
        assert archive.read("labels.txt") == b"cat\ndog\n"
        assert archive.read("vocabulary.txt") == b"word\n" * 99


def model_with_type(code, folder, identifier=b"TFL3"):
    model = Model()
    x = model.input("int8", [2], name="odd one")
    x.table.type = code
    model.output(x)
    packed = model.pack()
    (folder / "model").write_bytes(packed[:4] + identifier + packed[8:])
    return folder / "model"


def test_a_type_takes_the_code_of_the_target(tenon, tmp_path):
    back = there_and_back(tenon, model_with_type(20, tmp_path), tmp_path)  # UINT4
    assert unpack(tmp_path / "there.circle").subgraphs[0].tensors[0].type == -1
    assert unpack(back).subgraphs[0].tensors[0].type == 20


@pytest.mark.parametrize(
    ("code", "identifier", "target", "words"),
    [(19, b"TFL3", "circle", "INT2, which Circle"), (-6, b"CIR0", "tflite", "MXFP4, which TFLite")],
)
def test_a_type_that_the_target_lacks(tenon, tmp_path, code, identifier, target, words):
    out = tmp_path / f"out.{target}"
    said = tenon.refusal("convert", model_with_type(code, tmp_path, identifier), "-o", out)
    assert f'tensor "odd one" has type {words} lacks' in said
    assert not out.exists()


@pytest.mark.parametrize("has_options", [False, True])
def test_an_operator_of_a_newer_schema(tenon, tmp_path, monkeypatch, has_options):
    monkeypatch.setattr(schema.BuiltinOperator, "FUTURE", 900, raising=False)
    model = Model()
    x = model.input("float32", [2])
    settings = options("Add", fused_activation_function=1) if has_options else None
    model.output(model.op("FUTURE", [x], model.like(x), settings))
    original = saved(model, tmp_path)
    assert meaning(there_and_back(tenon, original, tmp_path)) == meaning(original)


def test_circle_operators_survive_in_circle_alone(tenon, tmp_path, monkeypatch):
    monkeypatch.setattr(schema.BuiltinOperator, "BCQ_GATHER", -4, raising=False)
    model = Model()
    x = model.input("float32", [2])
    model.output(model.op("BCQ_GATHER", [x] * 4, model.tensor("float32", [2], name="rows")))
    original = tmp_path / "model.circle"
    original.write_bytes(model.pack().replace(b"TFL3", b"CIR0", 1))
    tenon("convert", original, "-o", tmp_path / "again.circle")
    [code] = unpack(tmp_path / "again.circle").operatorCodes
    assert (code.builtinCode, code.deprecatedBuiltinCode) == (-4, -4)
    said = tenon.refusal("convert", original, "-o", tmp_path / "out.tflite")
    assert 'node 0 (BCQ_GATHER "rows"): TFLite lacks' in said


@pytest.mark.parametrize("target", [["package.zip"], ["deep/package", "--to", "nnpackage"]])
def test_nnpackage_round_trip(tenon, tmp_path, target):
    original, package = saved(dense_model(), tmp_path), tmp_path / target[0]
    tenon("convert", original, "-o", package, *target[1:])
    root = package if package.is_dir() else zipfile.Path(package)
    manifest = json.loads((root / "metadata/MANIFEST").read_text())
    assert manifest["model-types"] == ["circle"]
    assert (root / manifest["models"][0]).read_bytes()[4:8] == b"CIR0"
    inputs = random_inputs(original)
    assert_same(run_tenon(tenon, package, inputs, tmp_path), run_litert(original, inputs))


def zipped(folder, manifest, prefix="", contents=None):
    with zipfile.ZipFile(folder / "package.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"{prefix}metadata/MANIFEST", manifest)
        with archive.open(f"{prefix}first.tflite", "w", force_zip64=True) as entry:
            entry.write(contents or dense_model().pack())
        archive.writestr("../outside.txt", "never written")
    return folder / "package.zip"


@pytest.mark.parametrize("prefix", ["", "some/folder/"])
def test_zip_from_another_tool(tenon, tmp_path, monkeypatch, prefix):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 0 if prefix else zipfile.ZIP64_LIMIT)
    package = zipped(tmp_path, '{"models": ["./first.tflite", "second.circle"]}', prefix)
    tenon("convert", package, "-o", tmp_path / "out.circle", cwd=tmp_path)
    assert operators(tmp_path / "out.circle") == ["FULLY_CONNECTED"]
    assert not (tmp_path.parent / "outside.txt").exists()


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        ('{"models": ["../model.tflite"]}', "outside the package"),
        ('{"models": ["a/../../model.tflite"]}', "outside the package"),
        ('{"models": ["/model.tflite"]}', "outside the package"),
        ('{"models": ["absent.circle"]}', "absent.circle"),
        ('{"models": []}', "wanted a list of file names"),
        ('{"models": ["first.tflite", "b"], "model-connect": [{}]}', "chains 2 models"),
        ('{"models": ', "MANIFEST: line 1"),
        pytest.param(" " * (1 << 21), "larger than 1 MiB", id="large"),
    ],
)
def test_bad_manifest(tenon, tmp_path, manifest, words):
    saved(dense_model(), tmp_path)
    (tmp_path / "folder/metadata").mkdir(parents=True)
    (tmp_path / "folder/metadata/MANIFEST").write_text(manifest)
    assert words in tenon.refusal("info", tmp_path / "folder")
    assert words in tenon.refusal("info", zipped(tmp_path, manifest))


@pytest.mark.parametrize(
    ("field", "value", "words"),
    [(24, 1 << 31, "would unpack to"), (24, 9, "does not unpack"), (16, 1, "checksum")],
)
def test_zip_entry_that_lies(tenon, tmp_path, field, value, words):
    package = zipped(tmp_path, '{"models": ["first.tflite"]}')
    data = bytearray(package.read_bytes())
    struct.pack_into("<I", data, data.rindex(b"first.tflite") - 46 + field, value)
    package.write_bytes(data)
    assert words in tenon.refusal("info", package)


def test_folder_that_is_no_package(tenon, tmp_path):
    assert "no metadata/MANIFEST" in tenon.refusal("info", tmp_path)
