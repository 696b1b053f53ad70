"""TENON_LEAVE_OUT, by build/classify_least, which the same CMake function makes."""

import json
import subprocess

import numpy as np
import python_models as models
from compatibility.interfaces import call
from conftest import ROOT

WHOLE, LEAST = ROOT / "build/classify", ROOT / "build/classify_least"


def test_the_least_runtime_runs_tflite_and_says_what_it_lacks(tenon, tmp_path):
    model, raw, tosa = tmp_path / "m.tflite", tmp_path / "x.bin", tmp_path / "m.tosa"
    model.write_bytes(models.classifier())
    shape = json.loads(tenon("info", model, "--json").stdout)["inputs"][0]["shape"]
    np.random.default_rng(0).integers(-128, 128, shape, np.int8).tofile(raw)
    assert call(LEAST, model, raw) == call(WHOLE, model, raw)
    tenon("convert", model, "-o", tosa)
    refused = subprocess.run([LEAST, tosa, raw], capture_output=True, text=True)
    assert refused.returncode == 1 and "TENON_LEAVE_OUT" in refused.stderr


def test_what_is_left_out_is_not_linked():
    whole, least = (set(call("nm", path).split()) for path in (ROOT / "build/libtenon.so", LEAST))
    parts = {"tn_read_tosa", "tn_mlir_read", "tn_write_lite", "tn_write_tosa", "tn_model_judge"}
    assert parts <= whole and not parts & least
    assert "tn_read_lite" in least
    assert "tn_emit_plan" in call("nm", ROOT / "build/libtenon.a").split()
    assert "tn_emit_plan" not in whole | least


def test_the_option_chooses_the_public_objects(tmp_path):
    def configure(parts):
        options = f"-DTENON_LEAVE_OUT={parts}", "-DTENON_COMMAND=OFF"
        return subprocess.run(["cmake", "-S", ROOT, "-B", tmp_path, *options], capture_output=True)

    assert configure("mlir;writers").returncode == 0
    entries = json.loads((tmp_path / "compile_commands.json").read_text())
    public = {e["file"]: e["command"] for e in entries if "tenon_public.dir" in e["command"]}
    assert "-DTN_WITHOUT_MLIR" in public[f"{ROOT}/src/model/formats/formats.c"]
    assert f"{ROOT}/src/api/save.c" not in public
    assert b"Cannot leave out onnx" in configure("onnx").stderr
