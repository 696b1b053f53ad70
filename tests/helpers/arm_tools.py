"""Runs the modules of tests/conformance, which need the environment that has Arm's tools."""

import functools
import os
import subprocess
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]


@functools.cache
def python() -> Path:
    script = TESTS.parent / "scripts" / "python-env"
    folder = subprocess.run([script, "tosa"], stdout=subprocess.PIPE, text=True, check=True).stdout
    return Path(folder.strip()) / "bin" / "python"


def run_module(name: str, *words) -> str:
    done = subprocess.run(
        [python(), "-m", name, *map(str, words)],
        env={**os.environ, "PYTHONPATH": str(TESTS)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
