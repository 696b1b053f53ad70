"""What a newcomer meets first: the set-up script, the demo, the C example and the benchmark."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from conftest import ROOT

from examples.shapes.pictures import LABELS, draw


def call(*words, **options):
    environment = {**os.environ, "OMP_NUM_THREADS": "1"}
    done = subprocess.run(words, capture_output=True, text=True, env=environment, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def check_pictures(tenon, folder):
    for label in ["star", "triangle"]:
        flags = "-i", folder / f"{label}.png", "--labels", folder / "labels.txt"
        assert tenon("run", folder / "shapes.tflite", *flags).stdout.split("\n")[1].endswith(label)


def check_c_example(folder):
    model, raw = folder / "shapes.tflite", folder / "input.bin"
    picture = (draw("cross", 1, 32, np.random.default_rng(1)) ^ 128).view("int8")
    raw.write_bytes(picture.tobytes())
    peer = Interpreter(str(model), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    peer.allocate_tensors()
    peer.set_tensor(0, picture)
    peer.invoke()
    assert peer.get_tensor(peer.get_output_details()[0]["index"]).argmax() == LABELS.index("cross")

    flags = "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-Iinclude", "examples/classify.c"
    library = "-x", "none", "build/libtenon.a", "-lm", "-pthread"
    for compiler in [("cc", "-std=c99"), ("c++", "-x", "c++")]:
        call(*compiler, *flags, *library, "-o", folder / "classify", cwd=ROOT)
        assert call(folder / "classify", model, raw).startswith(f"class {LABELS.index('cross')},")
    failed = subprocess.run([folder / "classify", raw, raw], capture_output=True, text=True)
    assert failed.returncode == 1
    assert "is not a TFLite" in failed.stderr


def check_benchmark(folder):
    flags = (
        "--seconds",
        "0",
        "--starts",
        "1",
        "--threads",
        "1",
        "--peers",
        "--output",
        folder / "out",
    )
    (folder / "broken.tflite").write_text("not a model")
    table = call(sys.executable, "-m", "bench", folder, *flags, cwd=ROOT)
    assert "File to first result" in table
    assert call(sys.executable, "-m", "bench", "--report", *flags, cwd=ROOT) == table
    assert "- broken: is not a TFLite" in table
    [result] = json.loads((folder / "out" / "figures.json").read_text())["results"]
    assert result["differing"]["Tenon"] == result["disagreement"] == 0
    assert set(result["timings"]["1 Python fp32"]["seconds"]) == {"Tenon", "XNNPACK"}


def test_the_demo_model_through_every_door(tenon, tmp_path):
    """One test, so that the model is trained once."""
    call(sys.executable, "-m", "examples.shapes", tmp_path, "--steps", "200", cwd=ROOT)
    check_pictures(tenon, tmp_path)
    check_c_example(tmp_path)
    check_benchmark(tmp_path)


@pytest.fixture
def bare_machine(tmp_path):
    """Runs scripts/setup with nothing on the path but the given imitations."""

    def setup(*words, **programs):
        for name, script in programs.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / name).chmod(0o755)
        (tmp_path / "env").symlink_to(shutil.which("env"))
        command = [ROOT / "scripts" / "setup", *words]
        return subprocess.run(command, env={"PATH": tmp_path}, capture_output=True, text=True)

    return setup


@pytest.mark.parametrize("user", [0, 1000])
def test_setup_installs_only_what_is_missing(bare_machine, tmp_path, user):
    log = tmp_path / "log"
    programs = {
        "id": f"echo {user}",
        "apt-get": f'echo "$*" >>{log}',
        "sudo": f'echo sudo >>{log}; exec "$@"',
        "pkg-config": '[ "$2" != stb ]',
    }
    done = bare_machine("build", cc="true", make="true", **programs)
    assert done.returncode == 0
    assert done.stderr.endswith("apt-get: cmake libstb-dev\n")
    assert log.read_text().endswith("--no-install-recommends cmake libstb-dev\n")
    assert ("sudo" in log.read_text()) == (user != 0)


def test_setup_names_the_packages_on_other_systems(bare_machine):
    done = bare_machine("build", "python")
    assert done.returncode == 1
    assert "libjansson-dev libstb-dev zlib1g-dev python3-venv" in done.stderr
