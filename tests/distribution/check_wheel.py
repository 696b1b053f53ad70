"""`make check WHAT=wheel`: the wheel in dist/, as a user gets it."""

import re
import sys

import pytest
from distribution.fresh import ROOT, Environment

TYPED_USE = """
import numpy, tenon
model: tenon.Model = tenon.load("model.tflite", threads=2)
shape: tuple[int, ...] = model.inputs[0].shape
tenon.load(b"", engine="gpu")
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    (wheel,) = (ROOT / "dist").glob("tenon_nn-*.whl")
    return Environment(tmp_path_factory.mktemp("wheel"), wheel)


def test_the_module_and_the_command_run_a_model(installed):
    installed.assert_complete()


def test_the_package_runs_as_the_command(installed):
    said = installed.run(installed.bin / "python", "-m", "tenon", "--version")
    assert said == installed.run(installed.bin / "tenon", "--version")


def test_the_tag_covers_the_c_library_that_is_needed(installed):
    (wheel,) = (ROOT / "dist").glob("tenon_nn-*.whl")
    promised = min(map(int, re.findall(r"manylinux_2_(\d+)", wheel.name)))
    (module,) = installed.folder.glob("env/lib/*/site-packages/tenon/_native*.so")
    versions = installed.run("readelf", "--version-info", module, installed.bin / "tenon")
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", versions))) <= promised


def test_pytest_finds_the_plugin(installed):
    entries = "import importlib.metadata as m; print(m.entry_points(group='pytest11'))"
    assert "value='tenon.pytest_plugin'" in installed.python(entries)


def test_neither_needs_more_than_the_c_library(installed):
    (module,) = installed.folder.glob("env/lib/*/site-packages/tenon/_native*.so")
    for binary in (module, installed.bin / "tenon"):
        needed = re.findall(r"NEEDED.*\[(\w+)", installed.run("readelf", "-d", binary))
        assert "libc" in needed and set(needed) <= {"libc", "libm", "libpthread", "libdl", "ld"}
    assert installed.run("nm", "-D", "--defined-only", "-j", module) == "PyInit__native\n"


def test_a_type_checker_sees_the_types(installed):
    mypy = [sys.executable, "-m", "mypy", "--python-executable", installed.bin / "python"]
    said = installed.run(*mypy, "--strict", "-c", TYPED_USE, status=1)
    assert "Found 1 error" in said and 'Argument "engine"' in said
