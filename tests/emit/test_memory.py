"""`--max-ram` and `info --memory`, and the code that is emitted under a limit."""

import json
import re

import numpy as np
import pytest
from firmware.test_firmware import needs_boards
from int8_layers import Network

from bench import boards
from bench.models import stored_cases

PLENTY = 2_000_000_000
LIMITS = {
    "kws_int8": 12_000,
    "resnet8_int8": 24_000,
    "vww_int8": 34_000,
    "anomaly_int8": 2_000,
    "mobilenet_v2_int8": 300_000,
}


@pytest.fixture
def model(tmp_path):
    """An inverted residual block, whose wide middle need never exist whole."""
    net = Network()
    x = net.conv(net.m.input("int8", [1, 63, 20, 3], 0.04, 11), 8, 3, stride=2)
    y = net.conv(net.depthwise(net.conv(x, 48, 1)), 8, 1)
    x = net.add(x, y)
    net.m.output(net.pool("MAX_POOL_2D", x))
    (tmp_path / "block.tflite").write_bytes(net.m.pack())
    return tmp_path / "block.tflite"


def memory(tenon, model, *more):
    return json.loads(tenon("info", model, "--memory", "--json", *more).stdout)


def test_info_names_the_peak_and_the_bound(tenon, model):
    wide = 32 * 10 * 48
    whole = memory(tenon, model, "--max-ram", PLENTY)
    assert whole["peak"]["first_node"] == whole["peak"]["last_node"] == 2
    assert whole["arena_bytes"] == whole["lower_bound_bytes"] == 2 * wide + 32 * 10 * 8
    default = memory(tenon, model)
    assert default["peak"]["runs"] == "by bands"
    assert default["least_ram_bytes"] <= default["ram_bytes"] < wide
    text = tenon("info", model, "--memory", "--max-ram", PLENTY).stdout
    assert re.search(r"^Peak +at node 2 \(DEPTHWISE_CONV_2D\)", text, re.MULTILINE)
    assert f"Lower bound  {whole['lower_bound_bytes']} bytes" in text


def test_a_limit_too_small_states_the_least_and_writes_nothing(tenon, model, tmp_path):
    least = memory(tenon, model)["least_ram_bytes"]
    words = ["emit-c", model, "-o", tmp_path / "out", "--max-ram"]
    assert f"the least that would do is {least} " in tenon.refusal(*words, least - 1)
    assert "--max-ram is '0'" in tenon.refusal(*words, 0)
    assert not (tmp_path / "out").exists()
    tenon(*words, least)


@pytest.mark.parametrize("where", [[], ["--caller-buffers"]], ids=["arena", "caller"])
def test_the_smallest_code_gives_the_references_bytes(tenon, model, tmp_path, where):
    values = np.random.default_rng(1).integers(-128, 128, [1, 63, 20, 3], np.int8)
    values.tofile(tmp_path / "input.bin")
    tenon("run", model, "-i", tmp_path / "input.bin", "-o", tmp_path, "--engine", "reference")
    least = memory(tenon, model, *where)["least_ram_bytes"]
    tenon("emit-c", model, "-o", tmp_path, "--main", "--max-ram", least, *where)
    assert "tn_bands" in (tmp_path / "model.c").read_text()
    sanitizers = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    boards.call("gcc", "-std=c99", *sanitizers, *tmp_path.glob("*.c"), "-o", tmp_path / "run")
    boards.call("g++", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", *tmp_path.glob("*.c"))
    boards.call(tmp_path / "run", tmp_path / "input.bin", tmp_path / "output.bin")
    expected = np.load(tmp_path / "output-0.npy")
    assert len(np.unique(expected)) > 20
    assert (tmp_path / "output.bin").read_bytes() == expected.tobytes()


@pytest.mark.parametrize("name", LIMITS)
def test_known_models_fit_their_limits_with_no_gap(tenon, public_model, name):
    report = memory(tenon, public_model(name) / "model.tflite", "--max-ram", LIMITS[name])
    assert report["ram_bytes"] <= LIMITS[name]
    assert report["arena_bytes"] == report["lower_bound_bytes"]


@needs_boards
@pytest.mark.parametrize("core", [boards.M4, boards.M55], ids=["m4", "m55"])
def test_the_limit_holds_on_a_board_with_the_stack(tenon, model, tmp_path, core):
    least = memory(tenon, model)["least_ram_bytes"]
    tenon("emit-c", model, "-o", tmp_path, "--max-ram", least)
    assert boards.infer(core, tmp_path, bytes(63 * 20 * 3)).ram <= least


@needs_boards
def test_kws_gives_the_expected_bytes_in_the_least_ram(tenon, public_model, tmp_path):
    model = public_model("kws_int8") / "model.tflite"
    tenon("emit-c", model, "-o", tmp_path, "--max-ram", memory(tenon, model)["least_ram_bytes"])
    case = stored_cases(model)[0]
    inference = boards.infer(boards.M4, tmp_path, case.inputs[0].tobytes())
    assert inference.output == case.expected[0].tobytes()
