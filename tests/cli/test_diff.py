"""`tenon diff`: where two runs part."""

import json
import shutil

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from small_networks import ACTIVATION_SCALE, network, save, save_image
from tflite_builder import Model, options


@pytest.fixture
def diff(tenon, tmp_path):
    """Takes models in memory as well as paths, and gives the JSON."""

    def run(*words, status):
        words = [
            save(word, tmp_path / f"side-{k}.tflite") if isinstance(word, Model) else word
            for k, word in enumerate(words)
        ]
        return json.loads(tenon("diff", *words, "--json", status=status).stdout)

    return run


@pytest.fixture(scope="module")
def dumped(tenon, tmp_path_factory):
    """The int8 network, its input, and its dump with the index's entries."""
    folder = tmp_path_factory.mktemp("dumped")
    model, image = save(network(), folder / "model.tflite"), save_image(folder / "x.npy")
    tenon("run", model, "-i", image, "--dump", folder / "dump")
    entries = json.loads((folder / "dump" / "index.json").read_text())["tensors"]
    return model, image, [{**e, "array": np.load(folder / "dump" / e["file"])} for e in entries]


def column(result, key):
    return [layer[key] for layer in result["layers"]]


@pytest.mark.parametrize("dtype", ["int8", "uint8", "float32"])
@pytest.mark.parametrize("layer", [0, 3])
def test_finds_one_altered_weight(diff, dtype, layer):
    result = diff(network(dtype), network(dtype, alter=layer), status=1)
    assert result["first_parted"]["name"] == f"block{layer}"
    before = column(result, "name").index(f"block{layer}")
    assert set(column(result, "status")[:before]) == {"identical"}


def test_finds_one_altered_weight_in_mobilenet_v2(tenon, public_model, tmp_path):
    folder = public_model("mobilenet_v2_int8")
    contents = bytearray((folder / "model.tflite").read_bytes())
    root = schema.Model.GetRootAs(contents)
    graph = root.Subgraphs(0)
    codes = [root.OperatorCodes(graph.Operators(n).OpcodeIndex()) for n in range(40)]
    node = max(n for n, code in enumerate(codes) if code.DeprecatedBuiltinCode() == 3)  # CONV_2D
    weights = root.Buffers(graph.Tensors(graph.Operators(node).Inputs(1)).Buffer()).DataAsNumpy()
    weights[100] ^= 0x10  # a view of `contents`
    (tmp_path / "altered.tflite").write_bytes(contents)
    words = [folder / "model.tflite", tmp_path / "altered.tflite", "-i", folder / "0/input-0.npy"]
    text = tenon("diff", *words, status=1).stdout
    assert f"The runs first part at node {node} (CONV_2D" in text
    assert f"is not B's: 1 of {weights.size} values differ" in text


def test_engines_agree_by_default(diff):
    result = diff(network(), status=0)
    assert result["a"].endswith("fast engine")
    assert result["b"].endswith("reference engine")
    assert column(result, "status") == ["identical"] * 9


@pytest.mark.parametrize(
    "words", [["--rounding", "tensorflow,micro"], ["--rounding=tensorflow", "--rounding=micro"]]
)
def test_two_roundings(diff, words):
    model = Model()
    x = model.input("int8", [4096], 0.05, 3)
    y = model.op("ABS", [x], model.like(x))
    model.output(model.op("RELU6", [y], model.tensor("int8", [4096], 0.0503, 3)))
    first = diff(model, *words, status=1)["first_parted"]
    assert (first["operator"], first["largest_error"]) == ("RELU6", 1)
    assert diff(model, *words, "--steps", 1, status=0)["first_parted"] is None


def test_dequantised_figures_equal_numpy(tenon, diff, dumped, tmp_path):
    model, _, entries = dumped
    image = tmp_path / "x.npy"
    np.save(image, np.random.default_rng(2).normal(0, 1, entries[0]["shape"]).astype("float32"))
    exact = save(network("float32"), tmp_path / "float.tflite")
    for path in model, exact:
        tenon("run", path, "-i", image, "--dump", tmp_path / path.stem)
    floats = json.loads((tmp_path / "float" / "index.json").read_text())["tensors"]
    for sides in (model, exact), (exact, model):
        result = diff(*sides, "-i", image, "--min-snr", 0, status=0)
        for layer, entry, other in zip(result["layers"], entries, floats, strict=True):
            stored = np.load(tmp_path / "model" / entry["file"]).astype(float)
            want = np.load(tmp_path / "float" / other["file"]).astype(float)
            error = (stored - entry["zero_points"][0]) * entry["scales"][0] - want
            assert layer["largest_error"] == pytest.approx(abs(error).max())
            assert layer["mismatches"] == (abs(error) > entry["scales"][0]).sum()
            ratio = (want**2).sum() / (error**2).sum()
            assert layer["snr_db"] == pytest.approx(10 * np.log10(ratio))
    assert (
        diff(model, exact, "-i", image, "--min-snr", 60, status=1)["first_parted"]["node"] is None
    )


def test_int8_equals_uint8(diff):
    result = diff(network("int8"), network("uint8"), status=None)
    assert column(result, "status")[:6] == ["identical"] * 6


def test_shifted_names_do_not_mislead(diff):
    """The second model has the first's names on other layers, and one more layer."""
    other = network(name=lambda k: f"block{k + 1}", alter=3)
    scores = other.outputs.pop()
    other.output(other.op("DEQUANTIZE", [scores], other.tensor("float32", scores.shape)))
    result = diff(network(), other, "--min-snr", 90, status=1)
    assert column(result, "other_node") == [None, *range(7), 8]
    assert result["first_parted"]["name"] == "block3"


@pytest.mark.parametrize("form", ["tosa", "mlir"])
def test_pairs_a_model_with_its_tosa(tenon, diff, tmp_path, form):
    altered = save(network(name="other{}".format, alter=1), tmp_path / "altered.tflite")
    tenon("convert", altered, "-o", tmp_path / f"altered.{form}")
    result = diff(network(), tmp_path / f"altered.{form}", status=1)
    assert column(result, "status")[:3] == ["identical", "identical", "parted"]
    assert "unpaired" not in column(result, "status")[:6]


def test_tosa_inputs_without_a_scale_are_random_too(tenon, diff, tmp_path):
    paths = [tmp_path / "first.tosa", tmp_path / "second.tosa"]
    for path, alter in zip(paths, [None, 0], strict=True):
        tenon("convert", save(network(alter=alter), tmp_path / "model.tflite"), "-o", path)
    assert diff(*paths, status=1)["first_parted"]["operator"] == "CONV2D"


def test_pairs_fused_with_separate_layers_in_another_layout(diff):
    weights = np.random.default_rng(3).normal(size=[4, 1, 1, 3]).astype("float32")

    def build(is_plain):
        model = Model()
        x = model.input("float32", [1, 6, 5, 3] if is_plain else [1, 3, 6, 5])
        if not is_plain:
            x = model.op("TRANSPOSE", [x, [0, 2, 3, 1]], model.like(x, [1, 6, 5, 3]))
        how = options("Conv2D", stride_w=1, stride_h=1, fused_activation_function=int(is_plain))
        y = model.like(x, [1, 6, 5, 4])
        y = model.op("CONV_2D", [x, weights, np.zeros(4, "float32")], y, how)
        y = y if is_plain else model.op("RELU", [y], model.like(y))
        y = model.op("NEG", [y], model.like(y))
        if not is_plain:
            y = model.op("TRANSPOSE", [y, [0, 3, 1, 2]], model.like(y, [1, 4, 6, 5]))
        model.output(y)
        return model

    assert column(diff(build(True), build(False), status=0), "other_node") == [None, 2, 4]


@pytest.mark.parametrize(
    ("first", "second", "values"),
    [
        (("int32", [2], 1e-7), ("int32", [2], 1e-7), np.int32([1898276750, -5])),
        (("int8", [2], 0.5, 3), ("uint8", [2], 0.5, 100), np.int8([-90, 127])),
        (("float32", [2]), ("float64", [2]), np.int32([7, -5])),
    ],
)
def test_the_second_model_gets_the_same_numbers(diff, tmp_path, first, second, values):
    models = [Model(), Model()]
    for model, tensor in zip(models, [first, second], strict=True):
        model.output(model.input(*tensor))
    np.save(tmp_path / "x.npy", values)
    assert column(diff(*models, "-i", tmp_path / "x.npy", status=0), "status") == ["identical"]


def test_a_constant_output(diff):
    def build(value):
        model = Model()
        model.output(model.constant([1, value]))
        return model

    first = diff(build(2**30), build(2**30 + 1), status=1)["first_parted"]
    assert (first["operator"], first["mismatches"]) == ("constant", 1)


def test_nan_and_infinity(diff):
    def build(addend):
        model = Model()
        x = model.input("float32", [2])
        model.output(model.op("ADD", [x, np.float32(addend)], model.like(x), options("Add")))
        return model

    assert diff(build([np.nan, np.inf]), build([np.nan, np.inf]), status=0)
    first = diff(build([0, 0]), build([0, np.nan]), "--min-snr", -100, status=1)["first_parted"]
    assert (first["mismatches"], first["largest_error"]) == (1, None)


@pytest.mark.parametrize(
    "pattern",
    ["{index}.bin", "tensor_{index}.npy", "{name}.npy", "{index}_{flat}.raw", "{flat}.bin"],
)
def test_partial_dump_from_a_device(diff, dumped, tmp_path, pattern):
    model, _, entries = dumped
    for entry in entries[0], entries[2], entries[4], entries[5]:
        array = entry["array"].copy()
        array.flat[7] ^= entry["name"] in ("block2/sum", "block3")
        path = tmp_path / "dump" / pattern.format(flat=entry["name"].replace("/", "_"), **entry)
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, array) if path.suffix == ".npy" else array.tofile(path)
    result = diff(model, tmp_path / "dump", status=1)
    first = result["first_parted"]
    assert (first["name"], first["mismatches"], first["largest_error"]) == ("block2/sum", 1, 1)
    assert column(result, "status").count("unpaired") == 5


def test_dump_of_real_values_or_channels_first(diff, dumped, tmp_path):
    model, image, entries = dumped
    real = np.float32(entries[2]["array"] * ACTIVATION_SCALE)
    (tmp_path / "dump").mkdir()
    np.save(tmp_path / "dump" / "node-1.npy", real)
    assert column(diff(model, tmp_path / "dump", "-i", image, status=0), "status")[2] == "identical"
    np.save(tmp_path / "dump" / "image.npy", entries[0]["array"].transpose(0, 3, 1, 2))
    real[0, 0, 0, 0] += ACTIVATION_SCALE
    np.save(tmp_path / "dump" / "node-1.npy", real)
    result = diff(model, tmp_path / "dump", "-i", image, status=1)
    assert column(result, "status")[:3] == ["identical", "unpaired", "parted"]


def test_own_dump_with_its_index(diff, dumped, tmp_path):
    model, image, entries = dumped
    shutil.copytree(model.parent / "dump", tmp_path / "dump")
    (tmp_path / "dump" / entries[3]["file"]).unlink()
    assert column(diff(model, tmp_path / "dump", status=0), "status").count("identical") == 8
    result = diff(network("float32"), tmp_path / "dump", "-i", image, "--min-snr", 5, status=0)
    assert column(result, "compared_as").count("dequantised") == 8


def test_faults_in_a_dump(tenon, dumped, tmp_path):
    model, _, entries = dumped
    assert "give it with -i" in tenon.refusal("diff", model, tmp_path)
    entries[0]["array"].tofile(tmp_path / "input-0.bin")
    assert "has no file for a layer" in tenon.refusal("diff", model, tmp_path)
    (tmp_path / "unknown.bin").write_bytes(b"")
    (tmp_path / "block1.bin").write_bytes(bytes(100))
    done = tenon("diff", model, tmp_path, status=1)
    assert "unknown.bin: names no tensor of the model" in done.stderr
    assert "The shape is [1, 8, 8, 8] in A and [100] in B" in done.stdout
    (tmp_path / "output-0.npy").write_bytes(b"\x93NUMPY")
    assert "output-0.npy: " in tenon.refusal("diff", model, tmp_path)


def test_refusals_and_names_as_text(tenon, dumped, tmp_path):
    model = dumped[0]
    assert "both sides are the same" in tenon.refusal("diff", model, "--engine", "fast")
    assert "wanted fast|reference" in tenon.refusal("diff", model, "--engine", "fast,slow")
    other = Model()
    other.output(other.input("int8", [3], 1.0))
    assert "sizes differ" in tenon.refusal("diff", model, save(other, tmp_path / "other.tflite"))
    odd = network(name=lambda k: f"\x1b[2J\n{'é' * 60}{k}", alter=0)
    text = tenon("diff", save(odd, tmp_path / "odd.tflite"), model, status=1).stdout
    assert "\x1b" not in text
    assert "\ufffd" not in text
    assert "?[2J?ééé" in text


def test_a_fault_in_the_state_shows_in_a_later_run(tenon, diff, dumped):
    def build(memory):
        model = Model()
        x = model.input("float32", [1, 1])
        state = model.tensor("float32", [1, 1], variable=True)
        operands = [x, [[1.0]], [[memory]], [0.0], state]
        model.output(model.op("RNN", operands, model.like(x), options("RNN")))
        return model

    result = diff(build(1.0), build(0.5), status=1)
    assert (result["run"], result["first_parted"]["operator"]) == (2, "RNN")
    assert diff(build(1.0), build(0.5), "--runs", 1, status=0)["run"] == 1
    assert diff(build(1.0), status=0)["run"] == 10
    model = dumped[0]
    assert "one run" in tenon.refusal("diff", model, model.parent / "dump", "--runs", 2)


def test_magnified_rounding_does_not_part(diff, tmp_path):
    def build(addend, factor=1.0):
        model = Model()
        x = model.input("float32", [4096])
        y = model.op("ADD", [x, np.float32([addend])], model.like(x), options("Add"))
        y = model.op("LOG", [y], model.like(x))
        model.output(model.op("MUL", [y, np.float32([factor])], model.like(x), options("Mul")))
        return model

    np.save(tmp_path / "x.npy", np.linspace(1e-6, 1, 4096, dtype="float32"))
    words = ["-i", tmp_path / "x.npy"]
    assert diff(build(0), build(1e-8), *words, status=0)["layers"][2]["mismatches"] == 1
    for others, operator in [
        ([build(1e-8), "--tolerance", 1e-4], "LOG"),
        ([build(1e-6)], "LOG"),
        ([build(0, 1.0003)], "MUL"),  # 70 dB, but from the same operands
    ]:
        assert diff(build(0), *others, *words, status=1)["first_parted"]["operator"] == operator


def test_an_invented_divisor_is_not_0(tenon, diff, tmp_path):
    model = Model()
    a, b = model.input("int32", [2]), model.input("int32", [2, 1])
    b = model.op("RESHAPE", [b, [2]], model.like(a))
    remainder = model.op("FLOOR_MOD", [a, b], model.like(a))
    model.output(model.op("GATHER", [[5], a], model.like(a), options("Gather")), remainder)
    assert set(column(diff(model, status=0), "status")) == {"identical"}
    tenon("bench", tmp_path / "side-0.tflite", "--engine", "reference", "--runs", 1)


def test_a_failure_on_invented_inputs_says_so(tenon, tmp_path):
    model = Model()
    x = model.input("int32", [2])
    index = model.op("ADD", [x, [7]], model.like(x), options("Add"))
    model.output(model.op("GATHER", [[5], index], model.like(x), options("Gather")))
    path = save(model, tmp_path / "model.tflite")
    np.save(tmp_path / "x.npy", np.int32([0, 0]))
    for words in ["diff"], ["bench"], ["report", "-o", tmp_path / "report.html"]:
        assert tenon.refusal(*words, path, status=1).count("made up") == 1
        assert "made up" not in tenon.refusal(*words, path, "-i", tmp_path / "x.npy", status=1)
