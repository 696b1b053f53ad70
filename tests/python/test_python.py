"""tenon.load and the model that it gives."""

import copy
import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import python_models as models
import tenon
from lite_files import numbered, run_tenon
from numpy.testing import assert_array_equal
from tenon import errors

ROOT = Path(__file__).resolve().parents[2]
A, B = np.float32([[1, 2, 3], [4, 5, 6]]), np.float32([[6, 5, 4], [3, 2, 1]])
FOR_EVER = np.int64(2**62)


@pytest.fixture
def command(tenon):
    return tenon


@pytest.mark.parametrize("engine", ["fast", "reference"])
@pytest.mark.parametrize("kind", [str, Path, bytes, bytearray, memoryview])
def test_a_model_gives_what_the_command_does(command, tmp_path, kind, engine):
    path = tmp_path / "modèle.tflite"
    path.write_bytes(models.classifier())
    model = tenon.load(kind(path if kind in (str, Path) else path.read_bytes()), engine=engine)
    gc.collect()
    (wanted,) = run_tenon(command, path, [models.picture()], tmp_path)
    assert_array_equal(model(models.picture()), wanted, strict=True)
    assert command("--version").stdout.split()[-1] == tenon.__version__


@pytest.mark.parametrize("name", ["kws_int8", "ssd_mobilenet_v1_uint8", "two_signatures_f32"])
def test_public_models_give_their_expected_outputs(public_model, name):
    folder = public_model(name)
    model = tenon.load(next(folder.glob("model.*")), threads=2)
    names = [tensor.name for tensor in model.inputs]
    got = model.run(dict(zip(names, numbered(folder / "0", "input"), strict=True)))
    for array, wanted in zip(got.values(), numbered(folder / "0", "expected"), strict=True):
        np.testing.assert_allclose(array, wanted, rtol=0, atol=1e-5, strict=True)


def test_inputs_go_by_place_or_by_name():
    model = tenon.load(models.arithmetic())
    for results in (model(A, B), model(A, b=B), model(b=B, a=A)):
        assert_array_equal(results, [A - B, A * B])
    assert list(model.run({"a": A, "b": B})) == ["difference", "product"]
    assert "'a': float32[2, 3]" in repr(model)


def test_tensors_have_the_signatures_names_and_convert_real_numbers():
    model = tenon.load(models.classifier())
    (picture,), (scores,) = model.inputs, model.outputs
    assert picture == tenon.Tensor("picture", np.dtype("int8"), (1, 8, 8, 3), (1 / 32,), (0,))
    assert_array_equal(model(picture=models.picture()), model(image=models.picture()))
    stored = picture.quantize([0.5 / 32, -0.5 / 32, 2.5 / 32, 9, -9])
    assert_array_equal(stored, np.int8([1, -1, 3, 127, -128]), strict=True)
    assert_array_equal(scores.dequantize(np.int8([-128, 0])), np.float32([0, 0.5]), strict=True)


@pytest.mark.parametrize(
    "disguise",
    [
        np.asfortranarray,
        np.ndarray.tolist,
        lambda a: a.astype("float64"),
        lambda a: a.astype("int64"),
        lambda a: a.astype(">f4"),
        lambda a: np.repeat(a, 2, 1)[:, ::2],
        lambda a: np.frombuffer(b"." + a.tobytes(), "float32", offset=1).reshape(a.shape),
        lambda a: np.frombuffer(a.tobytes(), "float32").reshape(a.shape),
    ],
)
def test_any_array_of_the_same_numbers_will_do(disguise):
    assert_array_equal(tenon.load(models.arithmetic())(disguise(A), B), [A - B, A * B])


def test_a_batch_of_one_may_be_left_out():
    model = tenon.load(models.classifier())
    assert_array_equal(model(models.picture()[0]), model(models.picture()), strict=True)


@pytest.mark.parametrize(
    ("inputs", "named", "words"),
    [
        ([], {}, r'"picture" \(int8 \[1, 8, 8, 3\]\) is missing'),
        ([models.picture()] * 2, {}, "takes 1 input, not 2"),
        ([models.picture()], {"image": models.picture()}, "given twice"),
        ([], {"photo": 0}, 'no input is named "photo"; the model has "picture"'),
        ([models.picture(dtype="float32")], {}, "is float32, wanted int8.*quantize"),
        ([models.picture(dtype="uint8")], {}, "is uint8, wanted int8.*- 128"),
        ([np.zeros([1, 8, 8, 3], "uint8")], {}, "is uint8, wanted int8"),
        ([np.full([1, 8, 8, 3], 200)], {}, "is int64, wanted int8.*do not fit"),
        ([{"picture": models.picture()}], {}, r"model\.run"),
        ([models.picture().transpose(0, 3, 1, 2)], {}, "channels-first"),
        ([models.picture().reshape(1, 4, 16, 3)], {}, r"wanted \[1, 8, 8, 3\].*shapes="),
        (["cat.jpg"], {}, "wanted int8"),
    ],
)
def test_a_wrong_input_is_named(inputs, named, words):
    with pytest.raises(errors.ArgumentError, match=words):
        tenon.load(models.classifier())(*inputs, **named)


def test_a_call_copies_no_input_and_keeps_nothing():
    model = tenon.load(models.arithmetic(), shapes=[(1000, 1000)] * 2)
    big = np.ones((1000, 1000), "float32")
    references = sys.getrefcount(big)
    tracemalloc.start()
    first, second = model(big, big)
    assert first.base is None and first.flags.writeable and not np.shares_memory(first, second)
    del first, second
    held, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 2 * big.nbytes <= peak < 2.1 * big.nbytes and held < 10_000
    assert sys.getrefcount(big) == references


def test_open_dimensions_follow_the_input():
    model = tenon.load(models.classifier())
    wanted = np.concatenate([model(one) for one in models.picture(12)])
    for batch in [*range(1, 13), 3, 1, 12, 12]:
        assert_array_equal(model(models.picture(12)[:batch]), wanted[:batch], strict=True)


def test_a_model_compiles_again_for_other_options():
    wide = tenon.load(tenon.load(models.arithmetic()), shapes={"b": (1, 3)})
    assert [tensor.shape for tensor in wide.inputs] == [(2, 3), (1, 3)]
    assert_array_equal(tenon.load(wide, engine="reference")(A, B[:1])[0], A - B[:1])
    account = tenon.load(models.account())
    assert account.signatures == ("deposit", "scaled")
    assert tenon.load(account, signature="scaled").run({"x": [3]}) == {"y": 300}


def test_an_output_may_have_a_length_that_depends_on_the_data():
    model = tenon.load(models.true_places())
    assert model.outputs[0].is_bound
    assert model([False, True, False, True, True]).tolist() == [[1], [3], [4]]
    assert model([False] * 5).shape == (0, 1)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("bf16", ml_dtypes.bfloat16),
        ("f8E4M3FN", ml_dtypes.float8_e4m3fn),
        ("f8E5M2", ml_dtypes.float8_e5m2),
        ("f16", np.float16),
    ],
)
def test_narrow_floats_have_their_own_dtypes(name, dtype):
    real = np.float32([0.3, -1.7, 100, 0.02])
    narrow = tenon.load(models.cast("f32", name))(real)
    assert_array_equal(narrow, real.astype(dtype), strict=True)
    widen = tenon.load(models.cast(name, "f32"))
    assert_array_equal([widen(narrow), widen(real)], [narrow.astype("float32")] * 2)


def test_a_tosa_model_is_given_scales():
    model = tenon.load(models.cast("i8", "i16"), io_quant={"input_0": (0.5, 3)})
    assert pickle.loads(pickle.dumps(model)).inputs[0].quantize([1]).tolist() == [5]


@pytest.mark.parametrize(
    ("model", "options", "kinds", "words"),
    [
        ("no/such.tflite", {}, (errors.FileError, FileNotFoundError), "no/such.tflite"),
        (b"<html>", {}, (errors.BadFileError, ValueError), "is a web page"),
        (b"", {}, (errors.BadFileError,), "is empty"),
        (models.classifier()[:300], {}, (errors.BadFileError,), "byte"),
        (models.arithmetic(), {"shapes": [(5,)]}, (errors.InvalidModelError,), r"node 0 \(SUB"),
        (models.arithmetic(), {"shapes": [(-1,)]}, (errors.ArgumentError,), "negative"),
        (models.arithmetic(), {"shapes": [(1,) * 99]}, (errors.LimitError,), "rank 99"),
        (models.account(), {"signature": "x"}, (errors.ArgumentError,), 'has "deposit"'),
        (models.account(), {"engine": "gpu"}, (errors.ArgumentError,), r"fast\|reference"),
        (models.account(), {"precision": "fp8"}, (errors.ArgumentError,), r"fp32\|bf16"),
        (models.account(), {"threads": 9999}, (errors.ArgumentError,), "threads is 9999"),
        (models.account(), {"max_memory": 1000}, (errors.LimitError,), "memory"),
        (models.account(), {"thread": 1}, (TypeError,), "no option 'thread'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_carries_the_librarys_message(model, options, kinds, words):
    with pytest.raises(kinds[0], match=words) as caught:
        tenon.load(model, **options)
    assert all(isinstance(pickle.loads(pickle.dumps(caught.value)), kind) for kind in kinds)


@pytest.mark.parametrize("engine", ["fast", "reference"])
@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))]
)
def test_a_copy_takes_the_state_and_goes_its_own_way(clone, engine):
    model = tenon.load(models.running_sum(), engine=engine)
    assert model.has_state and [model([1]).item(), model([2]).item()] == [1, 3]
    twin = clone(model)
    assert [twin([10]).item(), model([1]).item()] == [13, 4]
    twin.reset()
    assert [twin([1]).item(), model([1]).item()] == [1, 5]
    with pytest.raises(errors.ArgumentError, match="with state keeps one shape"):
        model([[1], [2]])


def test_a_pickle_holds_the_model_and_its_options(tmp_path):
    (path := tmp_path / "m.tflite").write_bytes(models.classifier())
    model = tenon.load(path, shapes=[(3, 8, 8, 3)])
    pickled = pickle.dumps(model)
    path.unlink()
    assert pickle.loads(pickled).inputs == model.inputs
    assert_array_equal(pickle.loads(pickled)(models.picture(3)), model(models.picture(3)))


def test_threads_share_a_model():
    model, pictures = tenon.load(models.classifier()), models.picture(20)
    batches = [pictures[k % 7 : k % 7 + 1 + k % 11] for k in range(400)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(model, batches))
    wanted = model(pictures)
    for k, result in enumerate(results):
        assert_array_equal(result, wanted[k % 7 : k % 7 + 1 + k % 11])


def test_threads_take_turns_at_a_model_with_state():
    model = tenon.load(models.running_sum())
    with ThreadPoolExecutor(4) as pool:
        sums = pool.map(model, [np.float32([[1]])] * 2000)
    assert sorted(total.item() for total in sums) == list(range(1, 2001))


def test_other_threads_run_during_a_call_and_can_cancel_it():
    model = tenon.load(models.counter())
    with ThreadPoolExecutor(1) as pool:
        endless = pool.submit(model, FOR_EVER)
        while not endless.done():
            time.sleep(0.01)
            assert model(5) == 5
            model.cancel()
    assert isinstance(endless.exception(), errors.CancelledError)
    model.cancel()
    assert model(7) == 7


def test_a_loop_limit_bounds_a_call():
    model = tenon.load(models.counter(), loop_limit=1000)
    with pytest.raises(errors.LimitError, match="1000 loop iterations"):
        model(FOR_EVER)
    assert model(1000) == 1000


@pytest.fixture
def press_ctrl_c():
    """Sets a handler, and sends this process SIGINT at each of the delays."""
    before, timers = signal.getsignal(signal.SIGINT), []

    def press(handler, *delays):
        signal.signal(signal.SIGINT, handler)
        for delay in delays:
            timers.append(threading.Timer(delay, os.kill, [os.getpid(), signal.SIGINT]))
            timers[-1].start()

    yield press
    for timer in timers:
        timer.cancel()
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("engine", ["fast", "reference"])
@pytest.mark.parametrize("with_state", [False, True])
def test_ctrl_c_stops_a_call(press_ctrl_c, with_state, engine):
    model = tenon.load(models.counter(with_state), engine=engine)
    assert model(3) == 3 and model.has_state == with_state
    with pytest.raises(KeyboardInterrupt):
        press_ctrl_c(signal.default_int_handler, 0.05)
        model(FOR_EVER)
    assert model(4) == 4


def test_a_programs_own_handler_decides_whether_a_call_goes_on(press_ctrl_c):
    model, presses = tenon.load(models.counter()), []

    def give_up_at_the_second(*_):
        presses.append(model(len(presses)))
        if len(presses) == 2:
            sys.exit("twice")
        press_ctrl_c(give_up_at_the_second, 0.05)

    with pytest.raises(SystemExit, match="twice"):
        press_ctrl_c(give_up_at_the_second, 0.05)
        model(FOR_EVER)
    assert presses == [0, 1]


def test_a_call_leaves_an_ignored_ctrl_c_ignored(press_ctrl_c):
    model = tenon.load(models.counter())
    assert model(3) == 3
    press_ctrl_c(signal.SIG_IGN)
    for _ in range(2):
        assert model(3) == 3
        os.kill(os.getpid(), signal.SIGINT)
    with pytest.raises(KeyboardInterrupt):
        press_ctrl_c(signal.default_int_handler, 0.05)
        model(FOR_EVER)


FORKS = """
import os, signal, sys, threading, tenon
model = tenon.load(sys.argv[1])
def fork():
    if not os.fork():
        signal.signal(signal.SIGINT, lambda *_: os._exit(42))
        signal.alarm(60)
        threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
        model(2**62)
    print(os.waitstatus_to_exitcode(os.wait()[1]))
thread = threading.Thread(target=fork)
thread.start()
thread.join()
"""


def test_ctrl_c_reaches_a_child_that_another_thread_has_forked(tmp_path):
    (path := tmp_path / "m.tflite").write_bytes(models.counter())
    env = {**os.environ, "PYTHONPATH": str(ROOT / "python")}
    assert subprocess.check_output([sys.executable, "-c", FORKS, path], env=env) == b"42\n"


FORKS_DURING_A_CALL = """
import os, signal, sys, threading, time, tenon
model = tenon.load(sys.argv[1])
threading.Thread(target=model, args=[2**62], daemon=True).start()
while not model._runner.is_running():
    time.sleep(0.001)
if not os.fork():
    signal.alarm(60)
    for use in (lambda: model(1), lambda: model(1), model.copy):
        try:
            use()
        except tenon.errors.UnpredictableError as error:
            print("lost" if "forked" in str(error) else error, flush=True)
    model.reset()
    os._exit(int(model(42)))
print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
os._exit(0)
"""


@pytest.mark.parametrize("with_state", [False, True])
def test_a_child_neither_waits_for_nor_restarts_a_stream_of_its_parent(tmp_path, with_state):
    (path := tmp_path / "m.tflite").write_bytes(models.counter(with_state))
    env = {**os.environ, "PYTHONPATH": str(ROOT / "python")}
    words = [sys.executable, "-c", FORKS_DURING_A_CALL, path]
    assert subprocess.check_output(words, env=env) == b"lost\n" * 3 * with_state + b"42\n"


def test_options_take_none_and_name_a_bare_shape():
    model = tenon.load(models.classifier(), io_quant=None, max_memory=None, loop_limit=None)
    assert tenon.load(model, shapes=np.array([[2, 8, 8, 3]])).inputs[0].shape == (2, 8, 8, 3)
    with pytest.raises(errors.ArgumentError, match="one for each input"):
        tenon.load(model, shapes=(2, 8, 8, 3))
    with pytest.raises(errors.ArgumentError, match="NaN"):
        model.inputs[0].quantize([1, np.nan])
