"""The command's frame, and run, info, bench and check on models made here."""

import io
import json
import re
import subprocess
import zipfile

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from tflite_builder import Model, options

COMMANDS = ["run", "info", "bench", "check", "convert"]


def save(folder, model):
    (folder / "model.tflite").write_bytes(model.pack())
    return folder / "model.tflite"


@pytest.fixture
def conv(tmp_path):
    model = Model()
    x = model.input("int8", [1, 4, 4, 2], 0.5, -1, name="x\x1b[2J\n", signature=[-1, 4, 4, 2])
    weights = model.constant(np.ones((3, 3, 3, 2), "int8"), 0.25)
    bias = model.constant(np.zeros(3, "int32"), 0.125)
    y = model.tensor("int8", [1, 4, 4, 3], 2, name="y", signature=[-1, 4, 4, 3])
    model.output(
        model.op("CONV_2D", [x, weights, bias], y, options("Conv2D", stride_w=1, stride_h=1))
    )
    return save(tmp_path, model)


@pytest.fixture
def subtract(tmp_path):
    """a - b; its signature "sum" gives a + b."""
    model = Model()
    for graph, operator in [(model, "SUB"), (model.subgraph("second"), "ADD")]:
        a, b = (graph.input("float32", [2], name=name) for name in "ab")
        graph.output(graph.op(operator, [a, b], graph.like(a)))
    signature, port = schema.SignatureDefT(), schema.TensorMapT()
    port.name, port.tensorIndex = "right", 1
    signature.signatureKey, signature.subgraphIndex, signature.inputs = "sum", 1, [port]
    model.root.signatureDefs = [signature]
    np.save(tmp_path / "ten.npy", np.float32([10, 20]))
    np.save(tmp_path / "k=1.npy", np.float32([1, 2]))
    return save(tmp_path, model)


def custom_model(*names):
    model = Model()
    value = model.input("float32", [2])
    for name in names:
        value = model.op(name, [value], model.like(value), b"")
    model.output(value)
    return model


def test_version_and_help(tenon):
    assert re.fullmatch(r"tenon \d+\.\d+\.\d+\n", tenon("--version").stdout)
    overview = tenon("--help").stdout
    assert tenon(status=3).stderr == overview
    for command in COMMANDS:
        assert f"\n  {command} " in overview
        text = tenon(command, "--help").stdout
        assert text == tenon("help", command).stdout
        described, examples = text.split("Examples:\n")
        assert examples.startswith(f"  tenon {command} ")
        assert all(f" {flag}" in described for flag in re.findall(r" (--?\w+)", examples))
        assert max(map(len, text.splitlines())) <= 100


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("frobnicate", "'frobnicate' is not a command"),
        ("run", "run needs MODEL"),
        ("run MODEL x.npy", "'x.npy' is extra"),
        ("run MODEL --eng fast", "no option --eng"),
        ("run MODEL -i", "-i needs a value"),
        ("run MODEL --engine=quick", "wanted fast|reference"),
        ("run MODEL --precision fp8", "wanted fp32|bf16"),
        ("run MODEL --threads 0", "wanted a whole number from 1"),
        ("run MODEL --signature other", 'the model has "sum"'),
        ("run MODEL --shape 1,-1", "wanted sizes such as"),
        ("run MODEL", 'input 0 "a" (float32 [2]) is missing'),
        ("run MODEL -i a=ten.npy", 'input 1 "b" (float32 [2]) is missing'),
        ("run MODEL -i absent.npy", "absent.npy: cannot open: No such file"),
        ("run MODEL -i c=ten.npy", 'no input is named "c"; the model has "a", "b"'),
        ("run MODEL -i a=ten.npy -i a=ten.npy", 'names "a" twice'),
        ("run MODEL -i ten.npy -i ten.npy -i ten.npy", "takes 2 inputs"),
        ("run MODEL -i ten.npy -i ten.npy -o ten.npy", "is a file, wanted a folder"),
        ("info absent.tflite", "absent.tflite: cannot open"),
        ("info .", "is a folder"),
        ("info MODEL --json=1", "takes no value"),
        ("bench MODEL --runs 1e3", "--runs is '1e3'"),
        ("bench MODEL --layers --engine reference", "--engine fast"),
        ("check MODEL --level 4k", "wanted 8k or none"),
        ("check MODEL --profile pro-int,nope", "found 'nope'"),
        ("convert MODEL", "needs -o"),
        ("convert MODEL -o out.onnx", "the extension names no format"),
        ("convert MODEL -o out --to onnx", "cannot write the format 'onnx'"),
    ],
)
def test_misuse_gets_one_line(tenon, subtract, monkeypatch, words, message):
    monkeypatch.chdir(subtract.parent)
    assert message in tenon.refusal(*words.replace("MODEL", subtract.name).split())


@pytest.mark.parametrize(
    ("flags", "wanted"),
    [
        ("-i ten.npy -i k=1.npy", [9, 18]),
        ("-i b=ten.npy -ik=1.npy --engine reference", [-9, -18]),
        ("-i ten.npy --input=a=k=1.npy --threads 2", [-9, -18]),
        ("--signature sum -i right=ten.npy -i k=1.npy", [11, 22]),
    ],
)
def test_inputs_by_name_and_by_order(tenon, subtract, flags, wanted):
    done = tenon("run", subtract, *flags.split(), "-o", "new/folder", cwd=subtract.parent)
    assert np.load(subtract.parent / "new/folder/output-0.npy").tolist() == wanted
    assert f"values   {wanted}" in done.stdout
    assert done.stderr == ""


def zipped(name):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(name, "contents")
    return stream.getvalue()


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        (b"", "is empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "git lfs pull"),
        (b"\n\n<!DOCTYPE html><title>404</title>", "is a web page"),
        (b"Entry not found", "perhaps a server's error"),
        (b'{"error": "Invalid password"}\n', "perhaps a server's error"),
        (b"\x08\x08\x12\x07pytorch\x1a\x052.1.0:", "is an ONNX model"),
        (b"\x89HDF\r\n\x1a\n" + bytes(64), "Keras"),
        (zipped("model.weights.h5"), "Keras"),
        (zipped("archive/data.pkl"), "PyTorch"),
        (b"\x1f\x8b\x08" + bytes(64), "gunzip"),
        (b"\x93NUMPY\1\0" + bytes(64), "give inputs with -i"),
        (b"unsigned char m[] = {0x1c, 0, 0, 0, 0x54, 0x46, 0x4c, 0x33", "C array"),
        (bytes(range(100, 200)), "is not a TFLite, Circle or TOSA model"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_foreign_file_is_named(tenon, tmp_path, contents, words):
    (tmp_path / "model.tflite").write_bytes(contents)
    assert words in tenon.refusal("info", tmp_path / "model.tflite")


def test_a_truncated_model_is_refused_by_every_command(tenon, conv):
    conv.write_bytes(conv.read_bytes()[:200])
    for command in COMMANDS:
        flags = ["-o", conv.with_suffix(".circle")] * (command == "convert")
        assert f"{conv}: " in tenon.refusal(command, conv, *flags)
    assert not conv.with_suffix(".circle").exists()


def test_unsupported_operators_are_listed_at_once(tenon, tmp_path):
    path = save(tmp_path, custom_model("Blur", "Sharpen", "Blur"))
    assert "Blur (2), custom Sharpen (1)" in tenon.refusal("run", path)
    facts = json.loads(tenon("info", path, "--json").stdout)
    assert facts["operators"] == {"Blur": 2, "Sharpen": 1}
    assert facts["arena_bytes"] is None
    assert "Sharpen" in facts["cannot_run"]
    verdict = json.loads(tenon("check", path, "--json").stdout)
    assert (verdict["status"], verdict["violations"]) == ("valid", [])
    assert "Blur" in verdict["notes"][0]["message"]


def test_info(tenon, conv):
    facts = json.loads(tenon("info", conv, "--json").stdout)
    assert facts["format"] == "tflite"
    assert facts["inputs"] == [
        {
            "name": "x\x1b[2J\n",
            "dtype": "int8",
            "shape": [1, 4, 4, 2],
            "dynamic_axes": [0],
            "scales": [0.5],
            "zero_points": [-1],
            "quantized_axis": 0,
        }
    ]
    assert (facts["multiply_adds"], facts["weight_bytes"]) == (48 * 18, 54 + 12)
    assert facts["cannot_run"] is None
    larger = json.loads(tenon("info", conv, "--json", "--shape", "5x4x4x2").stdout)
    assert larger["outputs"][0]["shape"] == [5, 4, 4, 3]
    assert larger["multiply_adds"] == 5 * 48 * 18

    assert '0 "x?[2J?": int8 [1, 4, 4, 2], scale 0.5, zero point -1' in tenon("info", conv).stdout
    listing = tenon("info", conv, "--graph").stdout
    assert "CONV_2D(%0, const int8 [3, 3, 3, 2], const int32 [3])" in listing
    assert "\x1b" not in listing
    assert "padding=SAME" in listing
    assert "fused_activation_function=NONE" in listing
    lowered = tenon("info", conv, "--lowered").stdout
    assert "RESCALE(" in lowered
    assert "rounding_mode=DOUBLE_ROUND" in lowered
    assert "scale32=true" in lowered


def test_a_model_may_come_through_a_pipe(tenon, conv):
    done = subprocess.run(
        [tenon.path, "info", "/dev/stdin"], input=conv.read_bytes(), capture_output=True
    )
    assert done.stdout.decode() == tenon("info", conv).stdout


def test_a_failed_write_is_reported(tenon, conv):
    with open("/dev/full", "w") as full:
        done = subprocess.run([tenon.path, "info", conv], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 3
    assert b"cannot write to standard output" in done.stderr


def test_bench(tenon, conv):
    figures = json.loads(tenon("bench", conv, "--runs", "7", "--layers", "--json").stdout)
    assert figures["runs"] == 7
    assert 0 < figures["min_us"] <= figures["median_us"]
    assert figures["load_us"] > 0
    assert figures["arena_bytes"] == json.loads(tenon("info", conv, "--json").stdout)["arena_bytes"]
    assert {layer["operator"] for layer in figures["layers"]} == {"CONV_2D"}
    assert sum(layer["multiply_adds"] for layer in figures["layers"]) == 48 * 18
    layer = max(figures["layers"], key=lambda layer: layer["multiply_adds"])
    rate = layer["multiply_adds"] / layer["mean_us"] / 1e3
    assert layer["share_of_peak"] == pytest.approx(rate / figures["peak_gmacs"]["int16"])
    assert "CONV_2D" in tenon("bench", conv, "--runs", "1", "--layers").stdout
    assert "reference" in tenon("bench", conv, "--runs", "1", "--engine", "reference").stdout


def test_check_names_what_a_model_needs(tenon, conv):
    needs = json.loads(tenon("check", conv, "--json").stdout)["needs"]
    assert (needs["profiles"], needs["extensions"]) == (["PRO-INT"], ["EXT-DOUBLEROUND"])
    tenon("check", conv, "--level", "8k", "--profile", "pro-int,ext-doubleround")
    done = tenon("check", conv, "--profile", "pro-fp", status=None)
    assert done.returncode in (1, 2)
    assert 'node 0 (CONV_2D "y")' in done.stdout


def test_check_holds_a_model_to_a_level(tenon, tmp_path):
    model = Model()
    x = model.input("float32", [2] * 7)
    model.output(model.op("ADD", [x, x], model.like(x)))
    assert "level none" in tenon("check", save(tmp_path, model)).stdout
    assert "MAX_RANK" in tenon("check", save(tmp_path, model), "--level", "8k", status=1).stdout


def test_check_lists_every_violation(tenon, tmp_path):
    model = Model()
    a, b = model.input("float32", [2]), model.input("float32", [3])
    model.output(model.op("ADD", [a, b], model.like(a)), model.op("ADD", [a, a], model.like(b)))
    path = save(tmp_path, model)
    verdict = json.loads(tenon("check", path, "--json", status=2).stdout)
    assert [(each["node"], each["status"]) for each in verdict["violations"]] == [
        (0, "error"),
        (1, "error"),
    ]
    assert tenon("check", path, status=2).stdout.endswith("error, with 2 violations\n")
    assert "node 0 (ADD" in tenon.refusal("run", path, status=2)


def test_labels_of_a_real_model(tenon, public_model):
    folder = public_model("mobilenet_v2_int8")
    best = np.load(folder / "0" / "expected-0.npy").argmax()
    names = zipfile.ZipFile(folder / "model.tflite").read("imagenet_labels.txt").decode()
    done = tenon("run", folder / "model.tflite", "-i", folder / "0" / "input-0.npy")
    assert done.stdout.splitlines()[1].endswith(f"{best}  {names.splitlines()[best]}")
