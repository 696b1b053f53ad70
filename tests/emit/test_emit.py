"""`tenon emit-c`: its output is compiled, linked and run."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from differential import compare
from tflite_builder import Model, options

ROOT = Path(__file__).resolve().parents[2]
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror"]
AS_C = ["gcc", "-std=c99", *STRICT]
AS_CXX = ["clang++", "-x", "c++", "-std=c++11", *STRICT]

needs_arm_compiler = pytest.mark.skipif(
    not shutil.which("arm-none-eabi-gcc"), reason="run scripts/setup mcu"
)


def call(*words, status=0, **more):
    done = subprocess.run([*map(str, words)], capture_output=True, text=True, **more)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def save(folder, model, name="model") -> Path:
    (folder / f"{name}.tflite").write_bytes(model.pack())
    return folder / f"{name}.tflite"


def build(folder, compiler=AS_C) -> Path:
    call(*compiler, *sorted(folder.glob("*.c")), "-lm", "-o", folder / "program")
    return folder / "program"


def dense(weight=3, name=None) -> Model:
    """Gives `weight` times the sum of four inputs."""
    m = Model()
    x = m.input("int8", [1, 4], 0.5, -1, name=name)
    weights = m.constant(np.full([1, 4], weight, np.int8), 1.0)
    y = m.tensor("int8", [1, 1], 0.5, 0, name=name)
    m.output(m.op("FULLY_CONNECTED", [x, weights, None], y, options("FullyConnected")))
    return m


def run_raw(program, inputs, dtypes):
    paths = [program.with_name(f"{k}.bin") for k in range(len(inputs) + len(dtypes))]
    for path, array in zip(paths, inputs, strict=False):
        array.tofile(path)
    call(program, *paths)
    return [np.fromfile(p, t) for p, t in zip(paths[len(inputs) :], dtypes, strict=True)]


@pytest.mark.parametrize(
    ("family", "flags"),
    [
        ("if", []),
        ("while", []),
        ("while", ["--caller-buffers"]),
        ("variables", []),
        ("detection", ["--caller-buffers"]),
        ("where", []),
    ],
)
def test_the_program_gives_the_references_results(tenon, tmp_path, family, flags):
    case = compare.draw(family, compare.all_families()[family], len(flags))
    compare.write(case, "", tmp_path)
    model = tmp_path / "model.tflite"
    tenon("emit-c", model, "-o", tmp_path / "c", "--main", "--selftest", *flags)
    program = build(tmp_path / "c", [*AS_C, "-fsanitize=address"])
    assert call(program).stdout == "self-test passed\n"
    for run in map(tmp_path.joinpath, "01"):
        paths = [run / f"input-{k}.npy" for k in range(len(case.inputs))]
        tenon("run", model, *(f"--input={p}" for p in paths), "-o", run, "--engine", "reference")
        wanted = [np.load(run / f"output-{k}.npy").ravel() for k in range(len(case.outputs))]
        got = run_raw(program, [np.load(p) for p in paths], [array.dtype for array in wanted])
        for result, expected in zip(got, wanted, strict=True):
            assert compare.difference(result, expected, case.tolerance) is None


@needs_arm_compiler
def test_all_kernels_fit_in_one_file_without_warnings(tmp_path):
    """The emitter joins them, so their static names may not clash."""
    sources = sorted((ROOT / "src/kernels/portable").glob("*.c"))
    (tmp_path / "all.c").write_text("".join(f'#include "{source}"\n' for source in sources))
    # For Arm, int32_t is long, which brings other warnings.
    arm = ["arm-none-eabi-g++", "-mthumb", "-mcpu=cortex-m4", *AS_CXX[1:]]
    for compiler in (AS_C, ["clang", *AS_C[1:]], AS_CXX, arm):
        call(*compiler, "-fsyntax-only", tmp_path / "all.c")


@needs_arm_compiler
def test_integer_kernels_need_no_floating_point_and_no_libc(tmp_path):
    floats = re.compile(r"_f32|float$|_numbers|fourier|suppress|boxes|bilinear_u8|quantize")
    sources = [s for s in (ROOT / "src/kernels/portable").glob("*.c") if not floats.search(s.stem)]
    (tmp_path / "all.c").write_text("".join(f'#include "{source}"\n' for source in sources))
    flags = ["-mthumb", "-mcpu=cortex-m0", "-c", "-o", tmp_path / "all.o"]
    call("arm-none-eabi-gcc", *AS_C[1:], *flags, tmp_path / "all.c")
    needed = call("arm-none-eabi-nm", "-uj", tmp_path / "all.o").stdout.split()
    allowed = re.compile(r"mem(cpy|move|set)|__aeabi_(u?[il]div(mod)?|l(mul|lsl|lsr|asr))")
    assert "memcpy" in needed
    assert [name for name in needed if not allowed.fullmatch(name)] == []


TWO_MODELS = """
#include <stdio.h>
#include <string.h>
#include "dense.h"
#include "total.h"

static DENSE_DEFINE_ARENA(dense_arena);
static TOTAL_DEFINE_ARENA(arena);
static TOTAL_DEFINE_STATE(first);
static TOTAL_DEFINE_STATE(second);

static int add(void *state, int8_t value)
{
    int8_t sum;
    return total_run(arena, state, &value, &sum) ? -999 : sum;
}

int main(void)
{
    memset(dense_input_0(dense_arena), 1, DENSE_INPUT_0_BYTES);
    if (dense_run(dense_arena, NULL))
        return 1;
    printf("%d %g %d %d,", *dense_output_0(dense_arena), DENSE_INPUT_0_SCALE,
           DENSE_INPUT_0_ZERO_POINT, DENSE_INPUT_0_DIM_1);
    total_reset(first);
    total_reset(second);
    printf(" %d", add(first, 5));
    printf(" %d", add(second, 1));
    printf(" %d", add(first, 5));
    total_reset(first);
    printf(" %d", add(first, 5));
    return 0;
}
"""


def running_total() -> Model:
    m = Model()
    x = m.input("int8", [1, 1], 1.0)
    handle = m.op(
        "VAR_HANDLE", [], m.tensor("resource", []), options("VarHandle", shared_name="total")
    )
    before = m.op("READ_VARIABLE", [handle], m.like(x))
    one = m.constant(np.ones([1, 1], np.int8), 1.0)
    step = m.op("FULLY_CONNECTED", [x, one, None], m.like(x), options("FullyConnected"))
    after = m.op("ADD", [before, step], m.like(x), options("Add"))
    m.op("ASSIGN_VARIABLE", [handle, after], [])
    m.output(after)
    return m


@pytest.mark.parametrize("compiler", [AS_C, AS_CXX], ids=["c", "c++"])
def test_two_models_and_two_states_live_together(tenon, tmp_path, compiler):
    out = tmp_path / "out"
    tenon("emit-c", save(tmp_path, dense()), "-o", out, "--name", "dense")
    total = save(tmp_path, running_total())
    tenon("emit-c", total, "-o", out, "--name", "total", "--caller-buffers")
    (out / "main.c").write_text(TWO_MODELS)
    assert call(build(out, compiler)).stdout == "24 0.5 -1 4, 5 1 10 5"


def test_hostile_names_stay_comments(tenon, tmp_path):
    name = '*/ oops /* "%n$@\\\n#error ??/\n\u202e' + "x" * 5000
    tenon("emit-c", save(tmp_path, dense(name=name), "a*\\"), "-o", tmp_path, "--main")
    assert 'FULLY_CONNECTED "_/ oops /_ _%n$@__#error __/' in (tmp_path / "model.c").read_text()
    assert run_raw(build(tmp_path), [np.zeros(4, np.int8)], ["int8"])[0] == [12]


def test_the_selftest_notices_other_weights(tenon, tmp_path):
    np.save(tmp_path / "x.npy", np.int8([[1, 2, 3, 4]]))
    flags = ["--main", "--selftest", "-i", tmp_path / "x.npy"]
    tenon("emit-c", save(tmp_path, dense(3)), "-o", tmp_path, *flags)
    assert "42," in (tmp_path / "model_selftest.c").read_text()
    tenon("emit-c", save(tmp_path, dense(2)), "-o", tmp_path / "other")
    (tmp_path / "other/model_weights.c").replace(tmp_path / "model_weights.c")
    program = build(tmp_path)
    assert call(program, status=1).stdout == "self-test failed\n"
    said = call(program, tmp_path / "x.npy", tmp_path / "y", status=3).stderr
    assert "wanted exactly 4 bytes" in said


def test_the_selftest_ignores_only_the_sign_of_a_narrow_zero_or_nan(tenon, tmp_path):
    m = Model()
    m.output(m.op("CAST", [m.input("float32", [3])], m.tensor("float16", [3])))
    np.save(tmp_path / "x.npy", np.float32([0, np.nan, 1]))
    flags = ["--main", "--selftest", "-i", tmp_path / "x.npy"]
    tenon("emit-c", save(tmp_path, m), "-o", tmp_path, *flags)
    source = tmp_path / "model_selftest.c"
    text = source.read_text()
    for wanted, status in ("0x8000, 0xfe01, 0x3c00", 0), ("0, 0x7e00, 0xbc00", 1):
        source.write_text(re.sub(r"(wanted_output_0\[\] = )\{[^}]*", rf"\1{{{wanted}", text))
        call(build(tmp_path), status=status)


def test_json_and_sections_give_the_true_sizes(tenon, tmp_path):
    facts = json.loads(tenon("emit-c", save(tmp_path, dense()), "-o", tmp_path, "--json").stdout)
    assert sorted(facts["files"]) == sorted(map(str, tmp_path.glob("model*.[ch]")))
    assert f"MODEL_ARENA_BYTES {facts['arena_bytes']} " in (tmp_path / "model.h").read_text()
    assert "tn_softmax" not in (tmp_path / "model_kernels.c").read_text()
    section = '-DMODEL_WEIGHTS_SECTION=__attribute__((section(".qspi")))'
    call(*AS_C, section, "-c", "model_weights.c", cwd=tmp_path)
    rows = call("objdump", "-t", tmp_path / "model_weights.o").stdout
    assert sum(int(n, 16) for n in re.findall(r"O \.qspi\s+(\w+)", rows)) == facts["weight_bytes"]


def test_all_that_has_no_kernel_is_named_and_nothing_is_written(tenon, tmp_path):
    m = Model()
    x = m.input("float64", [2])
    m.output(*(m.op("CAST", [x], m.tensor(t, [2])) for t in ("float32", "int32", "float32")))
    said = tenon.refusal("emit-c", save(tmp_path, m), "-o", tmp_path / "c")
    assert said.count("float64 to float32 (node ") == 1
    assert "(node 1)" in said
    assert not (tmp_path / "c").exists()


def test_an_earlier_selftest_goes_and_the_users_own_main_stays(tenon, tmp_path):
    tenon("emit-c", save(tmp_path, dense(3)), "-o", tmp_path, "--main", "--selftest")
    (tmp_path / "model_main.c").write_text("int main(void) { return 0; }\n")
    tenon("emit-c", save(tmp_path, dense(2)), "-o", tmp_path)
    assert not (tmp_path / "model_selftest.c").exists()
    call(build(tmp_path))


def test_too_little_alignment_does_not_compile(tenon, tmp_path):
    tenon("emit-c", save(tmp_path, dense()), "-o", tmp_path)
    check = [*AS_C, "-fsyntax-only", tmp_path / "model.c"]
    call(*check, "-DMODEL_ALIGNMENT=32")
    assert "less than the kernels need" in call(*check, "-DMODEL_ALIGNMENT=4", status=1).stderr


@pytest.mark.parametrize("name", ["", "9lives", "a-b", "../up", "%s", "tn", "Math", "features"])
def test_a_name_must_be_a_free_identifier(tenon, tmp_path, name):
    said = tenon.refusal("emit-c", save(tmp_path, dense()), "-o", tmp_path, "--name", name)
    assert "the name" in said


def test_cmake_writes_the_c_again_when_the_model_changes(tenon, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\nproject(app C)\n"
        f'include("{ROOT}/examples/tenon_add_model.cmake")\n'
        "tenon_add_model(dense model.tflite SELFTEST OPTIONS --caller-buffers)\n"
        "add_executable(app app.c)\ntarget_link_libraries(app PRIVATE dense)\n"
    )
    (tmp_path / "app.c").write_text(
        '#include "dense.h"\nstatic DENSE_DEFINE_ARENA(arena);\n'
        "int main(void) { int8_t x[4] = {0}, y; dense_run(arena, 0, x, &y);\n"
        "return y + dense_selftest(arena, 0); }\n"
    )
    save(tmp_path, dense())
    call("cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DTENON={tenon.path}")
    for weight in (3, 5):
        save(tmp_path, dense(weight))
        call("cmake", "--build", tmp_path / "build")
        call(tmp_path / "build/app", status=4 * weight)


def test_cmake_links_libm_for_a_float_model(tenon, tmp_path):
    m = Model()
    x = m.input("float32", [4])
    m.output(m.op("SIN", [x], m.like(x)))
    save(tmp_path, m)
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\nproject(app C)\n"
        f'include("{ROOT}/examples/tenon_add_model.cmake")\n'
        "tenon_add_model(sine model.tflite SELFTEST)\n"
        "add_executable(app app.c)\ntarget_link_libraries(app PRIVATE sine)\n"
    )
    (tmp_path / "app.c").write_text(
        '#include "sine.h"\nstatic SINE_DEFINE_ARENA(arena);\n'
        "int main(void) { return sine_selftest(arena, 0); }\n"
    )
    call("cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DTENON={tenon.path}")
    call("cmake", "--build", tmp_path / "build")
    call(tmp_path / "build/app")
