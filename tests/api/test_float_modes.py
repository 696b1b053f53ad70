"""The caller's rounding mode changes nothing, and bf16 changes only floats, and those a little."""

import contextlib
import ctypes
import ctypes.util
import platform

import numpy as np
import pytest
import python_models as models
import tenon
from numpy.testing import assert_allclose, assert_array_equal
from tflite_builder import Model, options

LIBM = ctypes.CDLL(ctypes.util.find_library("m"))
MODE_UNIT = 1 << (10 if platform.machine() == "x86_64" else 22)  # as in fenv.h
RNG = np.random.default_rng(0)


@contextlib.contextmanager
def rounding_mode(mode):
    assert LIBM.fesetround(mode) == 0
    try:
        yield
        assert LIBM.fegetround() == mode
    finally:
        LIBM.fesetround(0)


def last_bits_become_integers():
    """Scales are multiplied while compiling, and floats on two threads while running."""
    model = Model()
    x, q = model.tensor("float32", [256, 256]), model.tensor("int16", [4096], 0.013, 0)
    model.inputs += [x, q]
    weights = np.float32(RNG.uniform(-1, 1, (256, 256)) * 1e7)
    sums = model.tensor("float32", [256, 256])
    model.op("FULLY_CONNECTED", [x, weights], sums, options("FullyConnected"))
    model.output(model.op("CAST", [sums], model.tensor("int32", [256, 256])))
    model.output(model.op("MUL", [q, q], model.tensor("int16", [4096], 5.7, 0), options("Mul")))
    inputs = np.float32(RNG.uniform(-1, 1, (256, 256))), RNG.integers(-32768, 32768, 4096, "int16")
    return model.pack(), inputs


@pytest.mark.parametrize("engine", ["fast", "reference"])
@pytest.mark.parametrize("mode", [MODE_UNIT, 2 * MODE_UNIT, 3 * MODE_UNIT])
def test_no_integer_depends_on_the_callers_rounding_mode(mode, engine):
    contents, inputs = last_bits_become_integers()
    model = tenon.load(contents, engine=engine, threads=2)
    expected = model(*inputs)
    with rounding_mode(mode):
        fresh = tenon.load(contents, engine=engine, threads=2)
        results = [each(*inputs) for each in (model, fresh, fresh, fresh)]
    for result in results:
        for got, wanted in zip(result, expected, strict=True):
            assert_array_equal(got, wanted)


def test_bf16_stays_near_fp32():
    contents, picture = models.classifier("float32"), models.picture(dtype="float32")
    expected = tenon.load(contents)(picture)
    assert_allclose(tenon.load(contents, precision="bf16")(picture), expected, atol=0.02)


@pytest.mark.parametrize(("dtype", "engine"), [("int8", "fast"), ("float32", "reference")])
def test_bf16_leaves_integers_and_the_reference_engine_alone(dtype, engine):
    contents, picture = models.classifier(dtype), models.picture(dtype=dtype)
    expected = tenon.load(contents, engine=engine)(picture)
    assert_array_equal(tenon.load(contents, engine=engine, precision="bf16")(picture), expected)
