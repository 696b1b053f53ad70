"""tenon.reference_model beside Arm's module, and the pytest option that puts it in its place."""

import inspect
import io
import os
import pickle
import re
import subprocess
import sys

import arm_tools
import ml_dtypes
import numpy as np
import pytest
from conftest import ROOT
from tenon import convert, reference_model
from tenon.reference_model import GraphStatus, run

MLIR_TYPES = {
    "i1": np.bool_,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "f16": np.float16,
    "f32": np.float32,
    "bf16": ml_dtypes.bfloat16,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E5M2": ml_dtypes.float8_e5m2,
}


def text_of(operator, inputs, output, attributes="", constants=""):
    """One operator. Inputs past the last that has a type are `constants`' %zero."""
    names = [f"%{'abc'[i]}" if kind else "%zero" for i, kind in enumerate(inputs)]
    kinds = [f"tensor<{kind or '1xf32'}>" for kind in inputs]
    ports = ", ".join(f"{n}: {k}" for n, k in zip(names, kinds, strict=True) if n != "%zero")
    operands, types = ", ".join(names), ", ".join(kinds)
    return f"""func.func @main({ports}) -> tensor<{output}> {{
        {constants}
        %y = tosa.{operator} {operands} {attributes} : ({types}) -> tensor<{output}>
        return %y : tensor<{output}>
    }}"""


def graph(*parts, **more):
    file = io.BytesIO()
    convert(text_of(*parts, **more).encode(), file, to="tosa")
    return file.getvalue()


ZERO = '%zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>'
ADD = graph("add", ["2xi32", "2xi32"], "2xi32")
MATMUL = graph("matmul", ["1x1x2xf32", "1x2x1xf32", None, None], "1x1x1xf32", constants=ZERO)
TWO = np.int32([1, 2])


class Arm:
    """Arm's module, in the environment that has it."""

    def __init__(self, server):
        self.server = server
        self.run_doc, self.enums = pickle.load(server.stdout)

    def agrees(self, tosa, inputs, **options):
        """Asserts that it does, and gives Tenon's one output and the status."""
        pickle.dump((tosa, inputs, options), self.server.stdin)
        self.server.stdin.flush()
        [theirs], their_status = pickle.load(self.server.stdout)
        [mine], my_status = run(tosa, inputs, **options)
        assert str(my_status) == their_status
        assert (mine.dtype, mine.shape, mine.flags.writeable) == (theirs.dtype, theirs.shape, True)
        if my_status == GraphStatus.TOSA_VALID:
            assert mine.tobytes() == theirs.tobytes()
        return mine, my_status


@pytest.fixture(scope="module")
def arm():
    words = arm_tools.python(), "-m", "conformance.serve_module"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(words, cwd=ROOT / "tests", **pipes) as server:
        yield Arm(server)


def test_the_options_and_enums_are_arms(arm):
    parameters = inspect.signature(run).parameters
    signature = arm.run_doc.split(") -> ")[0]
    assert list(parameters) == re.findall(r"(?:\(|, )(\w+): ", signature)
    defaults = [repr(parameter.default) for parameter in parameters.values()]
    assert defaults[2:] == re.findall(r" = ([^,]*)", signature)
    for name, members in arm.enums.items():
        assert getattr(reference_model, name).__members__ == members


@pytest.mark.parametrize("kind", MLIR_TYPES)
def test_arrays_go_in_and_come_out_as_with_arm(arm, kind):
    values = np.array([[0, 1, 2], [3, 0, -1.5]]).astype(MLIR_TYPES[kind])
    bits = values.view(f"u{values.itemsize}")
    tosa = graph("reverse", [f"2x3x{kind}"], f"2x3x{kind}", "{axis = 1 : i32}")
    unaligned = np.frombuffer(b"\0" + values.tobytes(), np.uint8)[1:]
    for given in [bits, np.asfortranarray(bits), bits.ravel(), unaligned]:
        result, _ = arm.agrees(tosa, [given])
        assert result.tobytes() == values[:, ::-1].tobytes()
    assert run(tosa, [values])[0][0].tobytes() == values[:, ::-1].tobytes()


def test_a_scalar_stays_one(arm):
    result, _ = arm.agrees(graph("abs", ["i32"], "i32"), [np.array(-3, np.int32)])
    assert result == 3


def test_a_failed_require_or_level_check_is_unpredictable(arm, capsys):
    _, status = arm.agrees(ADD, [np.int32([2**31 - 1, 0]), TWO])
    assert status == GraphStatus.TOSA_UNPREDICTABLE
    assert "(ADD" in capsys.readouterr().err
    window = "{kernel = array<i64: 1, 9000>, stride = array<i64: 1, 1>, pad = array<i64: 0,0,0,0>}"
    pool, x = graph("max_pool2d", ["1x1x9000x1xi8"], "1x1x1x1xi8", window), np.ones(9000, np.int8)
    assert arm.agrees(pool, [x])[1] == GraphStatus.TOSA_VALID
    assert arm.agrees(pool, [x], tosa_level="EIGHTK")[1] == GraphStatus.TOSA_UNPREDICTABLE


def test_precise_and_bounds_modes(arm):
    inputs = [np.float32([1, -(2**-30)]), np.float32([3, 1])]
    [precise], _ = run(MATMUL, inputs, precise_mode=1)
    assert (precise.dtype, precise.item()) == (np.float64, 3 - 2**-30)
    assert run(MATMUL, inputs, precise_mode=1, bounds_mode=True)[0][0].item() == 3 + 2**-30
    bounds, _ = arm.agrees(MATMUL, [np.float32([1, -2]), inputs[1]], bounds_mode=True)
    assert bounds.item() == 5


@pytest.mark.parametrize(
    ("tosa", "inputs", "options", "message"),
    [
        (b"junk" * 9, [], {}, "Invalid TOSA graph"),
        (ADD[:-40], [TWO, TWO], {}, "Invalid TOSA graph"),
        (text_of("add", ["2xi8", "2xi8"], "2xi8"), [np.int8([1, 2])] * 2, {}, "Invalid TOSA graph"),
        (ADD, [TWO], {}, "Invalid inputs. Got 1; the graph takes 2"),
        (ADD, [TWO, np.int64([1, 2])], {}, 'Invalid inputs. "b" is given 16 bytes'),
        (ADD, [TWO, TWO], {"tosa_level": "8K"}, "wanted one of NONE, EIGHTK"),
        (ADD, [TWO, TWO], {"verbosity": "LOUD"}, "verbosity"),
        (ADD, [TWO, TWO], {"debug_mode": "SOME"}, "debug_mode"),
    ],
    ids=range(8),
)
def test_what_is_invalid_raises(tosa, inputs, options, message):
    with pytest.raises(ValueError, match=message):
        run(tosa, inputs, **options)


def test_the_log(tmp_path, capsys):
    inputs, log = [np.float32([1, 2]), np.float32([3, 0.25])], tmp_path / "log"
    run(MATMUL, inputs, debug_mode="ALL")
    run(MATMUL, inputs, verbosity="MED", initialize_variable_tensor_from_numpy=True)
    assert capsys.readouterr().err == ""
    run(MATMUL, inputs, debug_mode="OP", verbosity="info")
    assert "MATMUL\n  input 'a': float32 [1, 1, 2]\n" in capsys.readouterr().err
    run(MATMUL, inputs, dump_intermediates=1, fp_format="6.2", debug_filename=str(log))
    assert log.read_text().endswith("float32 [1, 1, 1]\n    [   3.50 ]\n")


ENDLESS = """func.func @main(%x: tensor<i1>) -> tensor<i1> {
    %y = "tosa.while_loop"(%x) ({
        ^bb0(%a: tensor<i1>): "tosa.yield"(%a) : (tensor<i1>) -> ()
    }, {
        ^bb0(%b: tensor<i1>): "tosa.yield"(%b) : (tensor<i1>) -> ()
    }) : (tensor<i1>) -> tensor<i1>
    return %y : tensor<i1>
}"""


@pytest.mark.parametrize("precise", [0, 1])
def test_ctrl_c_stops_a_run(precise):
    script = f"""if True:
        import os, signal, threading, numpy, tenon.reference_model
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
        tenon.reference_model.run({ENDLESS!r}, [numpy.array(True)], precise_mode={precise})"""
    words = sys.executable, "-c", script
    done = subprocess.run(words, cwd=ROOT / "python", capture_output=True, text=True, timeout=60)
    assert done.stderr.endswith("KeyboardInterrupt\n")


A_TEST_FOR_ARMS_MODULE = """
import numpy as np
from conftest import early

def test_that_runs_a_graph():
    import tosa_tools.tosa_reference_model as late
    from tosa_tools import tosa_reference_model as attribute
    assert late is attribute and (early is late) == late.__name__.startswith("tenon")
    [y], status = late.run(open("add.tosa", "rb").read(), [np.int32([1, 2])] * 2)
    assert status == late.GraphStatus.TOSA_VALID and list(y) == [2, 4]
    open("module", "w").write(late.__name__)

def test_that_does_not():
    pass
"""


@pytest.mark.parametrize(
    ("words", "status", "count", "module"),
    [
        ([], 0, None, "tosa_tools.tosa_reference_model"),
        (["--tenon"], 0, "1", "tenon.reference_model"),
        (["--tenon", "-p", "xdist", "-n", "1"], 0, "1", "tenon.reference_model"),
        (["--tenon", "-k", "does_not"], 1, "0, so this run fails", None),
    ],
)
def test_the_pytest_option(tmp_path, words, status, count, module):
    (tmp_path / "add.tosa").write_bytes(ADD)
    (tmp_path / "conftest.py").write_text("import tosa_reference_model as early")
    (tmp_path / "tosa_tools").mkdir()  # both of Arm's names
    (tmp_path / "tosa_tools/__init__.py").touch()
    for path in ["tosa_reference_model.py", "tosa_tools/tosa_reference_model.py"]:
        (tmp_path / path).write_text("from tenon.reference_model import GraphStatus, run")
    (tmp_path / "test_it.py").write_text(A_TEST_FOR_ARMS_MODULE)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "tenon.pytest_plugin", "--basetemp=tmp", *words],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": ROOT / "python", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == status, done.stdout + done.stderr
    assert re.findall("TOSA graphs run by Tenon: (.*)", done.stdout) == [count] * bool(count)
    assert [path.read_text() for path in tmp_path.glob("module")] == [module] * bool(module)
