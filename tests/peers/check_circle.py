"""Other tools take what Tenon writes, and Tenon takes what they write. `make peers` runs this."""

import functools
import subprocess
from pathlib import Path

import flatbuffers
import numpy as np
import pytest
from conftest import ROOT
from lite_files import (
    assert_same,
    numbered,
    operators,
    random_inputs,
    run_litert,
    run_tenon,
    unpack,
)
from passes.test_passes import save

from passes import patterns

HERE = Path(__file__).parent
CORE = ["anomaly", "resnet8", "vww"]
CORE = [f"{name}_{kind}" for name in CORE for kind in ("f32", "int8")]
CORE += ["kws_int8", "mobilenet_v2_int8"]


@functools.cache
def environment(name: str) -> Path:
    return Path(subprocess.check_output([ROOT / "scripts/python-env", name], text=True).strip())


def run_onert(model: Path, case: Path, out: Path):
    python = environment("onert") / "bin/python"
    subprocess.run([python, HERE / "run_onert.py", model, case, out], check=True)
    return numbered(out, "output")


def without_head(source: Path, target: Path) -> Path:
    """onert has no int8 MEAN or FULLY_CONNECTED, in any file, so this cuts before them."""
    model, builder = unpack(source), flatbuffers.Builder()
    end = next(i for i, name in enumerate(operators(source)) if name in ("MEAN", "FULLY_CONNECTED"))
    graph = model.subgraphs[0]
    graph.outputs, graph.operators = graph.operators[end].inputs[:1], graph.operators[:end]
    model.signatureDefs = None
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    target.write_bytes(builder.Output())
    return target


def converted(name: str) -> Path:
    """Kept beside the environments, since converting takes a download and a minute."""
    folder = environment("pytorch").parent / "converted" / name
    if not (folder / "model.circle").exists():
        python = environment("pytorch") / "bin/python"
        subprocess.run([python, HERE / "convert_pytorch.py", name, folder], check=True)
    return folder


@pytest.mark.parametrize("flags", [[], ["-O"]], ids=["plain", "optimised"])
def test_litert_runs_every_export_that_it_ran_before(tenon, corpus, tmp_path, flags):
    compared = []
    for case in sorted(corpus.glob("models/*/0")):
        original, inputs = case.parent / "model.tflite", numbered(case, "input")
        try:
            wanted = run_litert(original, inputs)
        except (RuntimeError, ValueError):  # Circle, or an operator that its reference lacks
            continue
        tenon("convert", original, "-o", tmp_path / "model.circle", *flags)
        tenon("convert", tmp_path / "model.circle", "-o", tmp_path / "model.tflite")
        assert_same(run_litert(tmp_path / "model.tflite", inputs), wanted, 1e-4 if flags else 0)
        compared.append(case.parent.name)
    print(f"LiteRT ran {len(compared)} exports")
    assert set(CORE) <= set(compared)


@pytest.mark.parametrize("name", [name for name in CORE if name != "anomaly_int8"])
def test_onert_runs_exports(tenon, corpus, tmp_path, name):
    """onert's kernels round in their own way, so it is compared with itself on the original.

    anomaly_int8 is all FULLY_CONNECTED, so onert can run none of it.
    """
    original, case = corpus / "models" / name / "model.tflite", corpus / "models" / name / "0"
    if name.endswith("int8"):
        original = without_head(original, tmp_path / "cut.tflite")
    wanted = run_onert(original, case, tmp_path / "original")
    assert len(np.unique(wanted[0])) > 1
    if name.endswith("f32"):
        assert_same(wanted, numbered(case, "expected"), 1e-4)
    for file, *flags in [["a.circle"], ["b.circle", "-O"], ["package", "--to", "nnpackage"]]:
        tenon("convert", original, "-o", tmp_path / file, *flags)
        assert_same(run_onert(tmp_path / file, case, tmp_path / f"of-{file}"), wanted)


def test_onert_means_the_same_by_rms_norm(tenon, tmp_path):
    """Its CPU backend has no INSTANCE_NORM to compare with."""
    _, before, after = save(tmp_path, patterns.fuse_rmsnorm)
    tenon("convert", before, "-o", after, "-O")
    got = run_tenon(tenon, after, random_inputs(after), tmp_path)
    assert_same(run_onert(after, tmp_path, tmp_path / "onert"), got)


@pytest.mark.parametrize("name", ["resnet18", "minilm"])
@pytest.mark.parametrize("flags", [[], ["-O", "--verify"]], ids=["plain", "optimised"])
def test_models_from_tico_match_pytorch(tenon, tmp_path, name, flags):
    folder, model = converted(name), tmp_path / "model.circle"
    tenon("convert", folder / "model.circle", "-o", model, *flags)
    got = run_tenon(
        tenon, model if flags else folder / model.name, numbered(folder, "input"), tmp_path
    )
    assert_same(got, numbered(folder, "expected"))


def test_resnet18_loses_its_transposes_and_runs_in_litert(tenon, tmp_path):
    folder, model = converted("resnet18"), tmp_path / "model.tflite"
    passes = "convert_nchw_to_nhwc,nchw_to_nhwc_input_shape"
    tenon("convert", folder / "model.circle", "-o", model, "-O", "--passes", passes)
    assert not {"TRANSPOSE", "MUL"} & set(operators(model))
    inputs = [x.transpose(0, 2, 3, 1) for x in numbered(folder, "input")]
    assert_same(run_litert(model, inputs), numbered(folder, "expected"))
