"""Custom operators: MediaPipe's, the caller's own, and those that are refused."""

import ctypes
import struct

import numpy as np
import pytest
from library import Failure
from tflite_builder import Model, options

SAME, VALID = 1, 2
RANDOM = np.random.default_rng(5)


def floats(*shape):
    return RANDOM.uniform(-1, 1, shape).astype("float32")


@pytest.mark.parametrize(("padding", "kernel"), [(SAME, 2), (SAME, 4), (VALID, 3)])
def test_mediapipe_transposed_convolution(session, padding, kernel):
    x, weights, bias = floats(1, 4, 6, 3), floats(2, kernel, kernel, 3), floats(2)
    full = np.zeros((1, 6 + kernel, 10 + kernel, 2), "float32") + bias
    for row, column in np.ndindex(4, 6):
        patch = np.einsum("c,ohwc->hwo", x[0, row, column], weights)
        full[0, 2 * row : 2 * row + kernel, 2 * column : 2 * column + kernel] += patch
    cut = (kernel - 2) // 2
    wanted = full[:, cut : cut + 8, cut : cut + 12] if padding == SAME else full

    m = Model()
    inputs, settings = (
        [m.input("float32", x.shape), weights, bias],
        struct.pack("3i", padding, 2, 2),
    )
    m.output(m.op("Convolution2DTransposeBias", inputs, m.tensor("float32", []), settings))
    np.testing.assert_allclose(session(m.pack())(x)[0], wanted, atol=1e-5, strict=True)


def test_mediapipe_unpooling_puts_each_maximum_back(session):
    x = floats(2, 6, 5, 3)
    m = Model()
    settings = struct.pack("10i", SAME, 3, 2, 3, 2, *[0] * 5)
    pooled = [m.tensor("float32", []) for _ in range(2)]
    m.op("MaxPoolingWithArgmax2D", [m.input("float32", x.shape)], pooled, settings)
    m.output(*pooled, m.op("MaxUnpooling2D", pooled, m.tensor("float32", []), settings))
    largest, places, restored = session(m.pack())(x)

    padded = np.pad(x, [(0, 0), (0, 0), (0, 1), (0, 0)], constant_values=-np.inf)
    windows = padded.reshape(2, 3, 2, 2, 3, 3).transpose(0, 1, 3, 5, 2, 4).reshape(2, 3, 2, 3, 6)
    np.testing.assert_array_equal(largest, windows.max(-1))
    np.testing.assert_allclose(places, windows.argmax(-1) + 0.1, rtol=1e-6)
    spread = largest.repeat(2, 1).repeat(3, 2)
    np.testing.assert_array_equal(restored, np.where(padded == spread, spread, 0))


def model_with_repeat() -> bytes:
    m = Model()
    x = m.input("uint8", [2], 0.5, 100)
    repeated = m.op("Repeat", [x, None], m.like(x, []), b"\x03")
    m.output(m.op("ADD", [repeated, repeated], m.like(x, []), options("Add")))
    return m.pack()


def test_a_registered_operator_sees_the_files_types_and_sets_its_shape(session, library):
    def times(call):
        return ctypes.string_at(library("custom_options", call, None), 1)[0]

    def prepare(call, _):
        assert library("custom_input_data", call, 0) is None
        assert library.blank(library("custom_input", call, 1)).size == 0
        assert library("custom_input", call, 2) is None
        size = times(call) * library.blank(library("custom_input", call, 0)).size
        return library("custom_set_output_shape", call, 0, (ctypes.c_int64 * 1)(size), 1)

    def run(call, _):
        seen.append(library.view(call, "input", 0).tolist())
        library.view(call, "output", 0)[:] = seen[-1] * times(call)
        return 0

    seen = []
    results = session(model_with_repeat(), customs={"Repeat": (prepare, run)})(np.uint8([90, 130]))
    assert seen == [[90, 130]]
    assert results[0].tolist() == [80, 160] * 3


def test_a_registered_operators_status_ends_the_compilation_or_the_run(session):
    with pytest.raises(Failure, match=r"^\(4, .*Repeat.*declined"):
        session(model_with_repeat(), customs={"Repeat": (lambda *_: 4, lambda *_: 0)})
    run = session(model_with_repeat(), customs={"Repeat": (None, lambda *_: 6)})
    with pytest.raises(Failure, match=r"^\(6, .*Repeat.*failed"):
        run(np.uint8([1, 2]))


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("ethos-u", "file that Vela was given"),
        ("edgetpu-custom-op", "file that edgetpu_compiler was given"),
        ("FlexErf", "without SELECT_TF_OPS"),
        ("FlexTensorListReserve", "fixed batch size"),
    ],
)
def test_a_refusal_lists_every_operator_and_says_what_to_bring(tenon, tmp_path, name, advice):
    m = Model()
    x = m.input("float32", [2])
    for operator, settings in ((name, b"\0"), ("SKIP_GRAM", None), (name, b"\0")):
        x = m.op(operator, [x], m.like(x), settings)
    m.output(x)
    path = tmp_path / "model.tflite"
    path.write_bytes(m.pack())
    said = tenon.refusal("run", path)
    assert f"custom {name} (2), SKIP_GRAM (1)" in said
    assert advice in said
    assert name in tenon("info", path).stdout
