"""The C interfaces for TOSA as other programs meet them. tests/unit has their behaviour."""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]


def build_and_run(tenon, folder, compiler, *words):
    library = tenon.path.with_name("libtenon.a")
    if tenon.path.parent != ROOT / "build":
        pytest.skip("another build may need flags of its own")
    command = [compiler, *STRICT, *words, library, "-lm", "-pthread", "-o", folder / "program"]
    subprocess.run(command, check=True)
    return subprocess.run(folder / "program", cwd=folder, check=True, capture_output=True).stdout


@pytest.mark.parametrize(("compiler", "standard"), [("c++", "c++11"), ("clang++", "c++20")])
def test_a_caller_of_arms_interface_compiles_unchanged(tenon, tmp_path, compiler, standard):
    flags = [f"-std={standard}", f"-I{ROOT}/include/tenon/tosa"]
    build_and_run(tenon, tmp_path, compiler, *flags, ROOT / "tests/compat/operators_from_cxx.cc")


def test_the_unit_test_calls_all_65_functions():
    declared, called = (
        set(re.findall(r"tosa_run_\w+(?=\()", (ROOT / path).read_text()))
        for path in ("include/tenon/tosa/operators.h", "tests/unit/test_operators.c")
    )
    assert len(declared) == 65
    assert called == declared


@pytest.mark.parametrize(("index", "printed"), [(0, b"0 9\n"), (1, b"11 22\n")])
def test_the_manuals_programs(tenon, tmp_path, index, printed):
    programs = re.findall(r"```c\n(.*?)```", (ROOT / "docs/tosa-c-api.md").read_text(), re.DOTALL)
    (tmp_path / "a.c").write_text(programs[index])
    flags = ["-std=c99", f"-I{ROOT}/include"]
    assert build_and_run(tenon, tmp_path, "cc", *flags, tmp_path / "a.c") == printed
