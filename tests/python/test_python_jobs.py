"""check, convert, emit and profile, against the command."""

import dataclasses
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import python_models as models
import tenon
from cli.test_tosa_check import unary
from formats.test_export_tosa import two_signatures, uint8_sum, with_open_sizes
from numpy.testing import assert_array_equal
from tenon import errors, reference_model
from tflite_builder import Model, options


@pytest.fixture
def command(tenon):
    return tenon


@pytest.fixture
def path(tmp_path):
    (tmp_path / "model.tflite").write_bytes(models.classifier())
    return tmp_path / "model.tflite"


def mismatched():
    m = Model()
    a, b = m.input("float32", [2]), m.input("float32", [3])
    m.output(m.op("ADD", [a, b], m.like(a), options("Add")), m.op("Mine", [a], m.like(a), b"x"))
    return m.pack()


@pytest.mark.parametrize(
    ("contents", "profiles", "status"),
    [
        (models.classifier, [], "valid"),
        (models.classifier, ["pro-fp"], "error"),
        (mismatched, [], "error"),
    ],
)
def test_check_gives_the_commands_verdict(command, path, contents, profiles, status):
    path.write_bytes(contents())
    flags = [f"--profile={name}" for name in profiles]
    wanted = json.loads(command("check", path, "--json", "--level=8k", *flags, status=None).stdout)
    verdict = tenon.check(path, level="8k", profiles=profiles)
    got = dataclasses.asdict(verdict)
    for note in got["notes"]:
        del note["status"]
    assert got == wanted
    assert verdict.status == status and bool(verdict) == (status == "valid")


@pytest.mark.parametrize("name", ["m.tosa", "m.circle", "m.mlir", "m.json", "m.zip"])
def test_convert_writes_the_commands_bytes_and_they_load(command, path, tmp_path, name):
    theirs, ours = tmp_path / "theirs", tmp_path / "ours"
    theirs.mkdir(), ours.mkdir()
    said = command("convert", path, "-o", theirs / name, "-O", "--verify").stderr
    assert tenon.convert(path, ours / name, optimise=True, verify=True) == said.splitlines()
    assert (ours / name).read_bytes() == (theirs / name).read_bytes()
    picture = models.picture()
    assert_array_equal(tenon.load(ours / name)(picture), tenon.load(path)(picture))


def test_convert_takes_a_models_options_and_writes_to_an_open_file():
    file = io.BytesIO()
    tenon.convert(tenon.load(models.classifier(), shapes=[(3, 8, 8, 3)]), file, to="tosa")
    assert tenon.load(file.getvalue()).outputs[0].shape == (3, 5)


def test_an_nnpackage_folder_loads_and_copies(path, tmp_path):
    tenon.convert(path, tmp_path / "package", to="nnpackage")
    model = tenon.load(tmp_path / "package")
    rebuild, arguments = model.__reduce__()
    assert_array_equal(rebuild(*arguments)(models.picture()), tenon.load(path)(models.picture()))


@pytest.mark.parametrize(
    ("job", "words"),
    [
        (lambda m, out: tenon.convert(m, out, to="onnx"), "cannot write the format 'onnx'"),
        (lambda m, out: tenon.convert(m, out, to="circle", passes=["nope"]), "nope"),
        (lambda m, out: tenon.convert(m, out, to="circle", verify=True), "give optimise or passes"),
        (lambda m, out: tenon.convert(m, io.BytesIO()), "to="),
        (lambda m, out: tenon.emit(m, out, name="2 fast"), "2 fast"),
        (lambda m, out: tenon.emit(m, ""), "empty"),
        (lambda m, out: tenon.check(m, profiles="pro-nope"), "pro-nope"),
        (lambda m, out: tenon.profile(m, engine="reference"), "fast engine"),
        (lambda m, out: tenon.profile(m, runs=-1), "runs is -1"),
    ],
)
def test_a_wrong_argument_is_named_and_writes_nothing(path, tmp_path, job, words):
    with pytest.raises(errors.ArgumentError, match=words):
        job(path, tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("selftest", [False, True])
def test_emit_writes_the_commands_files(command, path, tmp_path, selftest):
    flags = ["--name=net", "--main", "--json", *["--selftest"] * selftest]
    wanted = json.loads(command("emit-c", path, "-o", tmp_path / "theirs", *flags).stdout)
    emitted = tenon.emit(path, tmp_path / "ours", name="net", main=True, selftest=selftest)
    assert (emitted.arena_bytes, emitted.weight_bytes) == (
        wanted["arena_bytes"],
        wanted["weight_bytes"],
    )
    assert {file.name: file.read_text() for file in emitted.files} == {
        file.name: file.read_text() for file in (tmp_path / "theirs").iterdir()
    }


def test_an_emitted_selftest_passes_on_given_inputs(tmp_path):
    files = tenon.emit(models.classifier(), tmp_path, selftest=[models.picture(2)]).files
    assert "[2, 8, 8, 3]" in (tmp_path / "model.h").read_text()
    (tmp_path / "try.c").write_text(
        '#include "model.h"\n_Alignas(64) char arena[MODEL_ARENA_BYTES];\n'
        "int main(void) { return model_selftest(arena, 0); }"
    )
    sources = [file for file in files if file.suffix == ".c"]
    subprocess.run(["cc", "try.c", *sources, "-lm", "-o", "try"], cwd=tmp_path, check=True)
    subprocess.run([tmp_path / "try"], check=True)


def test_a_profile_has_the_commands_layers(command, path):
    wanted = json.loads(command("bench", path, "--layers", "--json", "--runs=3").stdout)
    got = tenon.profile(path, runs=3)
    assert (got.runs, got.arena_bytes, got.isa) == (3, wanted["arena_bytes"], wanted["isa"])
    assert 0 < got.min_us <= got.median_us and sum(layer.mean_us for layer in got.layers) > 0
    for key in ("node", "operator", "name", "kernel", "multiply_adds"):
        assert [getattr(row, key) for row in got.layers] == [row[key] for row in wanted["layers"]]
    doubled = tenon.profile(path, models.picture(2), runs=1)
    assert doubled.layers[0].multiply_adds == 2 * got.layers[0].multiply_adds


def test_a_profile_leaves_a_models_state_alone():
    model = tenon.load(models.running_sum())
    model(np.float32([[2]]))
    tenon.profile(model, runs=2)
    assert model(np.float32([[1]])) == 3


def test_tosa_needs_the_same_choices_as_in_the_command(tmp_path):
    written, x = tmp_path / "written.tosa", np.float32([1, -2])
    with pytest.raises(errors.ArgumentError, match="signature"):
        tenon.convert(two_signatures().pack(), written)
    tenon.convert(two_signatures().pack(), written, signature="abs")
    assert_array_equal(tenon.load(written)(x), abs(x))
    with pytest.raises(errors.ArgumentError, match="open size"):
        tenon.convert(with_open_sizes("tflite", [-1, -1], tmp_path), written)
    assert tenon.convert(tmp_path / "model.tflite", written, shapes=[(1, 2)]) == []
    [note] = tenon.convert(with_open_sizes("tflite", [-1, 2], tmp_path), written, exact=True)
    assert "open batch" in note


def test_uint8_survives_tosa(tmp_path):
    contents, written = uint8_sum().pack(), tmp_path / "written.tosa"
    tenon.convert(contents, written)
    x = np.arange(0, 256, 32, dtype="uint8")[None]
    wanted = tenon.load(contents)(x)
    assert_array_equal(tenon.load(written)(x), wanted, strict=True)
    [bits], _ = reference_model.run(written.read_bytes(), [x])
    assert_array_equal(bits, wanted.view("int8"), strict=True)


def test_mlir_functions_are_signatures():
    text = (unary("abs", "@main") + unary("floor", "@other")).encode()
    model = tenon.load(text, signature="other")
    assert model.signatures == ("main", "other")
    assert_array_equal(model(np.float32([-1.5, 2.5])), [-2, 2])
    assert tenon.check(text + unary("abs", "@bad", "tensor<3xf32>").encode()).status == "error"


def test_the_package_runs_as_the_command(command, path):
    def run(*words):
        env = os.environ | {"PYTHONPATH": str(Path(tenon.__file__).parents[1])}
        words = [sys.executable, "-m", "tenon", *words]
        return subprocess.run(words, env=env, capture_output=True, text=True)

    assert run("info", path).stdout == command("info", path).stdout
    assert run("frobnicate").returncode == 3
