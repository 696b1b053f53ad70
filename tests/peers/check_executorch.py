"""`make peers WHAT=executorch`: Tenon with the real ExecuTorch and Arm's reference model."""

import os
import re
import subprocess
import sys
from pathlib import Path

import executorch.backends.arm
import numpy as np
import pytest
import torch
import tosa_reference_model as arm
from conftest import ROOT
from executorch.exir import to_edge
from executorch.exir.passes.quantize_io_pass import extract_io_quant_params
from tenon import load, reference_model
from tenon.errors import ArgumentError, UnsupportedError
from tenon.executorch import extract
from torch.utils._pytree import tree_leaves
from torch_modules import MODULES, Function, lower

ENVIRONMENT = {**os.environ, "PYTHONPATH": str(ROOT / "python")}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def stored_inputs(graph, inputs):
    return [
        port.quantize(inputs[port.position].permute(port.dim_order).numpy())
        for port in graph.inputs
    ]


def assert_near_pytorch(graph, outputs, module, inputs, steps):
    with torch.no_grad():
        wanted = tree_leaves(module(*inputs))
    assert sorted(port.position for port in graph.outputs) == list(range(len(wanted)))
    for port, output in zip(graph.outputs, outputs, strict=True):
        real = wanted[port.position].permute(port.dim_order).numpy()
        slack = (steps + 0.01) * port.scales[0] if port.scales else 1e-4 * np.abs(real).max()
        np.testing.assert_allclose(port.dequantize(output), real, rtol=0, atol=slack)


@pytest.mark.parametrize("is_int8", [True, False], ids=["int8", "fp32"])
@pytest.mark.parametrize("name", MODULES)
def test_both_modules_give_the_same(name, is_int8):
    make, *shapes = MODULES[name]
    inputs = tuple(torch.randn(shape) for shape in shapes)
    lowered, module = lower(make(), inputs, is_int8)
    graph = extract(lowered).whole()
    stored = stored_inputs(graph, inputs)
    assert {array.dtype.name for array in stored} == {"int8" if is_int8 else "float32"}

    assert arm.run is not reference_model.run
    theirs, their_status = arm.run(graph.tosa, stored)
    mine, my_status = reference_model.run(graph.tosa, stored)
    assert my_status.name == their_status.name == "TOSA_VALID"
    for got, wanted in zip(mine, theirs, strict=True):
        assert len(np.unique(wanted)) > 4
        slack = 0 if is_int8 else 1e-5 * np.abs(wanted).max()
        np.testing.assert_allclose(got, wanted, rtol=0, atol=slack, strict=True)
    assert_near_pytorch(graph, mine, module, inputs, steps=2)


def test_ports_say_where_they_belong_at_every_stage():
    inputs = torch.randn(2, 5), torch.randn(1, 3, 8, 6).to(memory_format=torch.channels_last)
    both = Function(lambda conv, a, b: (conv(b), a + a), torch.nn.Conv2d(3, 4, 3))
    lowered, module = lower(both, inputs, is_int8=True)
    graph = extract(lowered).whole()
    picture = next(port for port in graph.inputs if port.position == 1)
    assert (picture.shape, picture.dim_order) == ((1, 8, 6, 3), (0, 2, 3, 1))
    outputs, _ = reference_model.run(graph.tosa, stored_inputs(graph, inputs))
    assert_near_pytorch(graph, outputs, module, inputs, steps=1)

    loaded = load(graph.tosa, io_quant=graph.io_quant)
    assert [port.scales for port in loaded.outputs] == [port.scales for port in graph.outputs]

    ties = (torch.arange(-300, 300) + 0.5) * picture.scales[0]
    rounded = torch.ops.quantized_decomposed.quantize_per_tensor(
        ties, *picture.scales, *picture.zero_points, *picture.limits, torch.int8
    )
    np.testing.assert_array_equal(picture.quantize(ties.numpy()), rounded.numpy())

    assert extract(lowered.exported_program()).whole() == graph
    assert extract(lowered.to_executorch()).whole() == graph
    stripped, _ = lower(both, inputs, is_int8=True)
    extract_io_quant_params(stripped, input_idxs=(0, 1), output_idxs=(0, 1))
    assert "quantize_per_tensor.default" not in str(stripped.exported_program().graph)
    assert extract(stripped).whole() == graph


class Sorts(torch.nn.Module):
    def forward(self, x):
        return torch.sort(x + x)[0] * x


@pytest.mark.parametrize("is_int8", [True, False])
def test_what_was_not_delegated_is_named(is_int8):
    lowered, _ = lower(Sorts(), (torch.randn(2, 5),), is_int8)
    parts = extract(lowered)
    first, second = parts.graphs
    [left] = parts.not_delegated
    assert left.name == "aten.sort.default"
    assert left.place == f"{__file__}:{Sorts.forward.__code__.co_firstlineno + 1}"
    assert (first.outputs[0].position, second.outputs[0].position) == (None, 0)
    with pytest.raises(UnsupportedError, match=r"2 TOSA graphs, .*\n  aten.sort.default at "):
        parts.whole()
    assert [op.name for op in extract(lowered.to_executorch()).not_delegated] == [
        "aten.sort.values"
    ]


def test_a_program_that_was_not_lowered():
    edge = to_edge(torch.export.export(torch.nn.ReLU(), (torch.randn(2),)))
    with pytest.raises(UnsupportedError, match=r"0 TOSA graphs, .*\n  aten.relu.default"):
        extract(edge).whole()
    with pytest.raises(ArgumentError, match="no method is named 'encode'"):
        extract(edge, "encode")
    with pytest.raises(ArgumentError, match="got ReLU, wanted a lowered"):
        extract(torch.nn.ReLU())


def test_executorchs_own_tests_run_on_tenon(tmp_path):
    """Arm's module is made to fail, so a pass cannot be its doing."""
    (tmp_path / "tosa_reference_model.py").write_text("def run(*_, **__): raise SystemError")
    tests = Path(executorch.backends.arm.__file__).parent / "test/ops/test_abs.py"
    words = sys.executable, "-m", "pytest", "-p", "tenon.pytest_plugin", "-p", "no:cacheprovider"
    done = subprocess.run(
        [*words, "--tenon", tests, "-k", "tosa_FP or tosa_INT"],
        cwd=tmp_path,
        env=ENVIRONMENT,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    [passed] = re.findall(r"(\d+) passed", done.stdout)
    assert f"TOSA graphs run by Tenon: {passed}\n" in done.stdout


def test_the_page_from_pytorch_to_a_board(tenon, tmp_path, monkeypatch):
    def blocks(page, heading):
        text = (ROOT / "docs" / page).read_text().split(heading)[1].split("\n## ")[0]
        return re.findall(r"^```(python|sh)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)

    # The model is that of the page's first way, whose converter needs an environment of its own.
    model = re.sub(".*litert_torch.*", "", blocks("from-pytorch.md", "## Through litert")[0][1])
    board = blocks("microcontrollers.md", "## On an emulated board")[0][1].split("\n", 1)[1]
    steps = [("python", model), *blocks("from-pytorch.md", "## Through ExecuTorch"), ("sh", board)]
    monkeypatch.chdir(tmp_path)
    Path("examples").symlink_to(ROOT / "examples")
    monkeypatch.setenv("PATH", str(tenon.path.parent), prepend=os.pathsep)
    names, printed = {}, ""
    for language, code in steps:
        if language == "python":
            exec(code, names)
            continue
        done = subprocess.run(
            ["sh", "-ec", code],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        printed += done.stdout + done.stderr
        assert done.returncode == 0, printed

    graph = names["graph"]
    [wanted], _ = arm.run(graph.tosa, [np.fromfile("input.bin", np.int8)])
    assert len(np.unique(wanted)) > 4
    [on_board] = re.findall(r"^output ([0-9a-f]+)$", printed, re.MULTILINE)
    assert bytes.fromhex(on_board) == wanted.tobytes()
    on_host, step = np.load("host/output-0.npy"), graph.outputs[0].scales[0]
    np.testing.assert_array_equal(on_host, graph.outputs[0].dequantize(wanted), strict=True)
    np.testing.assert_allclose(on_host, np.load("pytorch.npy"), rtol=0, atol=2.01 * step)
    header = Path("out/model.h").read_text()
    for side, port in [("INPUT", graph.inputs[0]), ("OUTPUT", graph.outputs[0])]:
        [scale] = re.findall(rf"MODEL_{side}_0_SCALE \((.*)F\)", header)
        assert np.float32(scale) == np.float32(port.scales[0])
        assert f"MODEL_{side}_0_ZERO_POINT ({port.zero_points[0]})" in header
