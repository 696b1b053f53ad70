"""Emitted models and the int8 kernels, on emulated Cortex-M cores."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from int8_layers import RELU, RELU6, Network
from tflite_builder import Model, options

from bench import boards
from bench.models import stored_cases

ROOT = Path(__file__).resolve().parents[2]
KERNEL_TRIALS = [ROOT / "tests/firmware/kernels.c"] + [
    ROOT / f"src/kernels/portable/{name}_s8.c" for name in ("conv", "depthwise", "add", "max_pool")
]
STACK_ALLOWANCE = 1024  # what --max-ram sets aside

needs_boards = pytest.mark.skipif(
    not (shutil.which("arm-none-eabi-gcc") and shutil.which("qemu-system-arm")),
    reason="run scripts/setup mcu",
)
on_each_core = pytest.mark.parametrize(
    "core", [boards.M0, boards.M4, boards.M55], ids=["m0", "m4", "m55"]
)


@pytest.mark.parametrize("flags", [["-DTN_PLAIN_C"], []], ids=["scalar", "vectorised"])
def test_plain_kernels_meet_their_definitions_on_the_host(tmp_path, flags):
    sanitizers = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    boards.call("gcc", *sanitizers, *flags, *KERNEL_TRIALS, "-o", tmp_path / "trials")
    assert boards.call(tmp_path / "trials") == "trials 300\n"


@needs_boards
@on_each_core
def test_kernels_meet_their_definitions(tmp_path, core):
    boards.build(core, KERNEL_TRIALS, tmp_path / "trials.elf")
    assert boards.emulate(core, tmp_path / "trials.elf") == "trials 300\n"


def every_int8_layer():
    """Convolutions by patches, too deep for patches, and direct; and all that goes between."""
    net = Network()
    x = net.conv(net.m.input("int8", [1, 13, 9, 3], 0.04, 11), 18, 3, stride=2, activation=RELU)
    y = net.conv(net.depthwise(x), 18, 1)
    x = net.add(x, y)
    x = net.conv(net.pool("MAX_POOL_2D", x), 67, 3, activation=RELU6)
    x = net.pool("AVERAGE_POOL_2D", net.conv(x, 7, 3))
    net.m.output(net.dense(x, 201))
    return net.m


def reference_case(tenon, folder, model, values):
    """Emits the model into `folder`, and gives the reference interpreter's output."""
    (folder / "model.tflite").write_bytes(model.pack())
    np.save(folder / "input.npy", values)
    words = [folder / "model.tflite", "-o", folder]
    tenon("run", *words, "-i", folder / "input.npy", "--engine", "reference")
    tenon("emit-c", *words, "--name", "model")
    return np.load(folder / "output-0.npy")


@needs_boards
@on_each_core
def test_a_model_gives_the_references_bytes(tenon, tmp_path, core):
    model = every_int8_layer()
    values = np.random.default_rng(1).integers(-128, 128, model.inputs[0].shape, np.int8)
    expected = reference_case(tenon, tmp_path, model, values)
    assert len(np.unique(expected)) > 50
    inference = boards.infer(core, tmp_path, values.tobytes())
    assert inference.output == expected.tobytes()
    assert inference.soft_float == []
    assert 0 < inference.stack <= STACK_ALLOWANCE


@needs_boards
def test_a_float_model_runs_and_its_soft_float_is_seen(tenon, tmp_path):
    model = Model()
    x = model.input("float32", [1, 4])
    weights = np.arange(12, dtype=np.float32).reshape(3, 4)
    y = model.tensor("float32", [1, 3])
    model.output(model.op("FULLY_CONNECTED", [x, weights, None], y, options("FullyConnected")))
    values = np.float32([[1, -2, 0.5, 4]])
    expected = reference_case(tenon, tmp_path, model, values)
    inference = boards.infer(boards.M0, tmp_path, values.tobytes())
    assert inference.output == expected.tobytes()
    assert "__aeabi_fmul" in inference.soft_float


@needs_boards
@on_each_core
@pytest.mark.parametrize("name", ["kws_int8", "resnet8_int8", "vww_int8", "anomaly_int8"])
def test_mlperf_tiny_gives_the_expected_bytes(tenon, public_model, tmp_path, name, core):
    model = public_model(name) / "model.tflite"
    emitted = json.loads(tenon("emit-c", model, "-o", tmp_path, "--name", "model", "--json").stdout)
    case = stored_cases(model)[0]
    inference = boards.infer(core, tmp_path, case.inputs[0].tobytes())
    assert inference.output == case.expected[0].tobytes()
    assert inference.soft_float == []
    assert 0 < inference.stack <= STACK_ALLOWANCE
    assert core != boards.M4 or inference.flash - emitted["weight_bytes"] < 20_000
