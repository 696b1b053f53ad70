"""Each allocation of a command fails in turn, those within arenas included.

`make check WHAT=allocations` sets TENON_SWEEP=all, which adds every kind of operator and pass.
"""

import json
import os
import re
import subprocess
import zipfile

import hostile
import numpy as np
import pytest
from cli.test_tosa_check import binary
from differential import compare
from formats.test_mlir_forms import old_function
from passes.case import Graph
from PIL import Image
from tflite_builder import Model, options

from passes import CASES

FAMILIES = compare.all_families()
EVERYTHING = os.environ.get("TENON_SWEEP") == "all"
FORMATS = ["tflite", "circle", "tosa", "tosa-0.80", "tosa-1.1", "json", "mlir", "nnpackage"]


@pytest.fixture
def sweep(tenon, tmp_path):
    def run(*words, status=0):
        program = tenon.path.with_name("fail_allocations")
        done = subprocess.run(
            [program, *map(str, words)], capture_output=True, text=True, cwd=tmp_path
        )
        assert done.returncode == 0, (words, done.returncode, done.stdout)
        count, last_status = map(int, re.findall(r"\d+", done.stdout))
        assert count > 10
        assert status in (None, last_status)
        assert not list(tmp_path.rglob(".tenon-*"))

    return run


@pytest.fixture
def model(tmp_path):
    """A small classifier, with its inputs."""
    m = Model()
    x = m.input("int8", [1, 4, 4, 3], 1 / 255, -128, name="x")
    weights = m.constant(np.arange(24, dtype="int8").reshape(2, 2, 2, 3), [0.01, 0.02])
    bias = m.constant(np.int32([1, 2]), [0.01 / 255, 0.02 / 255])
    y = m.op("CONV_2D", [x, weights, bias], m.tensor("int8", [1, 4, 4, 2], 0.1), hostile.CONV)
    y = m.op("RELU", [y], m.like(y))
    y = m.op("MEAN", [y, [1, 2]], m.like(y, [1, 2]), options("Reducer"))
    y = m.op("RESHAPE", [y, [1, 2]], m.tensor("int8", [1, 2], 0.1, name="y"))
    m.output(y)
    (tmp_path / "m.tflite").write_bytes(m.pack())
    np.save(tmp_path / "x.npy", np.ones([1, 4, 4, 3], "int8"))
    np.save(tmp_path / "real.npy", np.ones([4, 4, 3], ">f8", order="F"))
    Image.new("RGB", (7, 5)).save(tmp_path / "x.png")
    (tmp_path / "x.csv").write_text("r,g,b\n" + "-5,2,100\n" * 16, "utf-16")
    (tmp_path / "labels.csv").write_text("Number,Animal\n1,bee\n0,ant\n")
    (tmp_path / "labels").write_text("ant\nbee\n", "utf-16")
    return tmp_path / "m.tflite"


@pytest.mark.parametrize(
    "line",
    [
        "run m.tflite -i x.png --labels labels -o out",
        "run m.tflite -i real.npy --engine reference",
        "run m.tflite -i x.npy --dump dump",
        "run m.tflite -i x.csv --labels labels.csv",
        "info m.tflite",
        "info m.tflite --json",
        "check m.tflite --json",
        "convert m.tflite -O --verify -o m.circle",
        "emit-c m.tflite -o c --main --selftest --json",
    ],
)
def test_commands(sweep, model, line):
    sweep(*line.split())


@pytest.mark.parametrize("to", FORMATS)
def test_writing_and_reading(sweep, model, to):
    path = model.with_name("written.zip")
    sweep("convert", model, "-o", path, "--to", to)
    if to == "nnpackage":
        with zipfile.ZipFile(path) as stored:
            entries = {name: stored.read(name) for name in stored.namelist()}
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as packed:
            for name, contents in entries.items():
                packed.writestr(name, contents)
        sweep("convert", model, "-o", "package", "--to", to)
        sweep("info", "package")
        sweep("convert", "package", "-o", "copy.zip")
        sweep("convert", path, "-o", "copy", "--to", to)
    sweep("run", path, "-i", "x.npy")


def test_refmodel_and_verify(sweep, tenon, model):
    tenon("convert", model, "-o", model.with_name("m.tosa"))
    rules = {"tensors": {"y": {"mode": "EXACT", "data_type": "INT8", "shape": [1, 2]}}}
    desc = {"tosa_file": "m.tosa", "ifm_name": ["x"], "ifm_file": ["x.npy"]}
    desc |= {"ofm_name": ["y"], "ofm_file": ["y.npy"], "meta": {"compliance": rules}}
    model.with_name("desc.json").write_text(json.dumps(desc))
    sweep("refmodel", "--test_desc", "desc.json")
    sweep("refmodel", "--test_desc", "desc.json", "--dump_intermediates", 1, "--precise_mode", 1)
    results = "--imp_result_file", "y.npy", "--ref_result_file", "y.npy"
    sweep("verify", "--test_desc", "desc.json", *results)


def through_every_door(sweep, tmp_path, model, inputs):
    (tmp_path / "m").write_bytes(model.pack())
    flags = []
    for index, array in enumerate(inputs):
        np.save(tmp_path / f"{index}.npy", array)
        flags += ["-i", f"{index}.npy"]
    sweep("run", "m", *flags, "--threads", 1)
    sweep("emit-c", "m", "-o", "c", status=None)
    for written in ["m.tosa", "m.mlir"] * EVERYTHING:
        sweep("convert", "m", "-o", written, status=None)
        if (tmp_path / written).exists():
            sweep("run", written, *flags, "--threads", 1, status=None)


def test_old_mlir_with_several_functions(sweep, tmp_path):
    x, weights = np.zeros((1, 2), "float32"), np.eye(2, dtype="float32")
    text = old_function("fully_connected", "", [x, weights, x[0]], x)
    text += "module @inner {" + binary("intdiv", "sparse<[0, 1], [1, 2]>") + "}"
    (tmp_path / "model.mlir").write_text(text)
    sweep("check", "model.mlir")


def test_control_flow(sweep, tmp_path):
    through_every_door(sweep, tmp_path, hostile.nested_branches(1, 1), [np.float32([1])])


if EVERYTHING:

    @pytest.mark.parametrize("family", FAMILIES)
    def test_operators(sweep, tmp_path, family):
        case = compare.draw(family, FAMILIES[family], 0)
        through_every_door(sweep, tmp_path, case, [case.feeds[x][0] for x in case.inputs])

    @pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
    def test_passes(sweep, tmp_path, case):
        graph = Graph()
        outputs = case.build(graph, True)
        graph.output(*(outputs if isinstance(outputs, list) else [outputs]))
        (tmp_path / "m").write_bytes(graph.pack())
        sweep("convert", "m", "--passes", case.passes.replace(" ", ","), "-o", "m.circle")
