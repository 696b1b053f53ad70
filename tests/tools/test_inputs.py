"""What `tenon run` makes of arrays and raw data, as people really save them."""

import ml_dtypes
import numpy as np
import pytest
import tenon as package
from feeding import PIXELS, copying_model, npy, saved
from tflite_builder import Model

RAMP = np.arange(24).reshape(1, 2, 3, 4)


@pytest.mark.parametrize("dtype", ["float32", "int8", "int32"])
def test_npy_in_every_form(feed, dtype):
    clean = RAMP.astype(dtype)
    forms = [npy(clean, (major, 0)) for major in (1, 2, 3)]
    forms += [npy(np.asfortranarray(clean)), npy(clean[0]), clean.tobytes()]
    forms += [npy(RAMP.astype(other)) for other in (">f4", ">i4", "float64", "int64", "float16")]
    forms += [npy(np.asfortranarray(RAMP.astype(">f8")))]
    for contents in forms:
        got = feed(copying_model(dtype, RAMP.shape), contents)
        assert got.dtype == dtype
        assert got.tolist() == list(range(24))


def test_floats_are_quantised_with_ties_away_from_zero(feed):
    got = feed(copying_model("int8", [5], 0.5, -3), npy([0.25, -0.25, 0.75, 1e9, -np.inf]))
    assert got.tolist() == [-2, -4, -1, 127, -128]
    assert "scale 0.5 and zero point -3; 2 of 5 values were out of range" in feed.done.stderr


def test_a_dynamic_dimension_follows_the_input(feed):
    model = copying_model("int32", [1, 4], signature=[-1, 4])
    assert feed(model, npy(RAMP.reshape(6, 4))).tolist() == list(range(24))
    assert "has shape [4, 6]" in feed.refusal(model, npy(RAMP.reshape(4, 6)))
    assert feed(model, npy(RAMP.reshape(4, 6)), "--shape", "x=4,6").size == 24


def test_open_sizes_with_no_batch_axis_or_channels_first(feed):
    model = copying_model("int32", [1, 1, 1, 4], signature=[1, -1, -1, 4])
    assert feed(model, npy(RAMP[0])).tolist() == list(range(24))
    assert "moveaxis(x, -3, -1)" in feed.refusal(model, npy(RAMP.reshape(1, 4, 2, 3)))


@pytest.mark.parametrize(("shape", "axis"), [([1, 6, 4], -2), ([1, 2, 3, 5, 4], -4)])
def test_sounds_and_volumes_get_the_hint_too(feed, shape, axis):
    first = npy(np.moveaxis(np.zeros(shape, "int8"), -1, axis))
    assert f"moveaxis(x, {axis}, -1)" in feed.refusal(copying_model("int8", shape), first)


@pytest.mark.parametrize(
    ("dtype", "scale", "contents", "words"),
    [
        ("int8", 1, npy(RAMP.reshape(1, 4, 2, 3)), "looks channels-first"),
        ("int8", 1, npy(RAMP.reshape(1, 3, 4, 2)), "looks channels-last"),
        ("int8", 1, npy(RAMP.ravel()), 'has shape [24], and input "x" takes [1, 2, 3, 4]'),
        ("int8", 1, npy(RAMP * 10), "cannot hold element 13 (130)"),
        ("int8", 1, npy(RAMP.astype("uint8")), "subtract 128"),
        ("int8", 1, npy(RAMP * np.nan), "element 0 is NaN"),
        ("int32", None, npy(RAMP / 2), "cannot hold element 1 (0.5)"),
        ("int32", None, npy(RAMP.astype("uint64") + 2**63), "cannot hold element 0"),
        ("float32", None, npy(RAMP * 1e300), "cannot hold element 1"),
        ("float32", None, npy(RAMP.astype("int8")), 'is int8, and input "x" takes float32'),
        ("float32", None, npy(RAMP.astype("complex64")), "is complex64"),
        ("int8", 1, npy(RAMP.astype(object)), "pickled Python objects"),
        ("int8", 1, npy(RAMP.astype(str)), "holds text"),
        ("int8", 1, npy(np.zeros(3, "i1,i1")), "holds records"),
        ("int8", 1, npy(RAMP)[:-1], "cut short"),
        ("int8", 1, npy(RAMP)[:40], "cut short"),
        ("int8", 1, npy(RAMP).replace(b"(1, 2", b"(1, -"), "header is damaged"),
        ("int8", 1, bytes(23), "has 23 bytes; as raw data"),
        ("int8", 1, b"", "is empty"),
        ("int8", 1, b"PK\3\4", ".npz"),
        ("int8", 1, b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("int8", 1, saved(PIXELS)[:-40], "cut short"),
        ("int8", 1, saved(PIXELS, "JPEG")[:-20], "cut short"),
        ("int8", 1, saved(PIXELS, "BMP")[:-1], "cut short"),
        ("int8", 1, saved(PIXELS, "TIFF"), "TIFF format; save it as PNG or JPEG"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_input_gets_one_line(feed, dtype, scale, contents, words):
    message = feed.refusal(copying_model(dtype, RAMP.shape, scale), contents)
    assert "modèle/input: " in message
    assert words in message


def test_raw_data_may_start_as_a_picture_does(feed):
    assert feed(copying_model("uint8", [4]), b"BM\1\2").tolist() == [66, 77, 1, 2]
    model = copying_model("uint8", [4])
    for contents in b"\x89PNG", b"1,2\n", b"PK\3\4":
        assert bytes(feed(model, contents, name="x.bin")) == contents
    assert "end its name in .bin" in feed.refusal(model, b"\x89PNG")


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
def test_mean_and_std_apply_to_arrays(feed, dtype):
    flags = "--mean", "1,2,3", "--std", "4"
    wanted = (PIXELS.astype(float) - [1, 2, 3]) / 4
    got = feed(copying_model("float32", [1, 6, 8, 3]), npy(PIXELS.astype(dtype)), *flags)
    assert np.array_equal(got, wanted.ravel())
    planar = np.moveaxis(PIXELS, 2, 0).astype(dtype)
    got = feed(copying_model("int16", [1, 3, 6, 8], 0.25), npy(planar), *flags)
    assert np.array_equal(got, np.moveaxis(wanted, 2, 0).ravel() * 4)
    got = feed(copying_model("float32", [48, 3]), npy(PIXELS.reshape(48, 3).astype(dtype)), *flags)
    assert np.array_equal(got, wanted.ravel())


def test_mean_and_std_are_never_ignored(feed, tenon, tmp_path, monkeypatch):
    assert "is raw data" in feed.refusal(copying_model("float32", [2]), bytes(8), "--std", 2)
    monkeypatch.chdir(tmp_path)
    np.save("four.npy", np.float32([4, 8]))
    np.save("pixels.npy", PIXELS)
    for name, first in ("picture", [1, 6, 8, 3]), ("vectors", [2]):
        model = Model()
        for shape in first, [2]:
            x = model.input("float32", shape)
            model.output(model.op("ABS", [x], model.like(x)))
        (tmp_path / name).write_bytes(model.pack())
    tenon("run", "picture", "-i", "pixels.npy", "-i", "four.npy", "--std", 2, "-o", ".")
    assert np.array_equal(np.load("output-0.npy")[0], PIXELS / 2)
    assert np.load("output-1.npy").tolist() == [4, 8]
    words = "-i", "four.npy", "-i", "four.npy", "--std", 2
    assert "any of the 2 inputs" in tenon.refusal("run", "vectors", *words)
    (tmp_path / "one").write_bytes(copying_model("float32", [2]).pack())
    assert "2 identical" in tenon("diff", "one", "-i", "four.npy", "--std", 2).stdout


@pytest.mark.parametrize("dtype", ["<c16", ">c16", ">c8"])
def test_complex_numbers_are_rounded(feed, dtype):
    given = np.asfortranarray((RAMP / 3 + 1j * RAMP).astype(dtype))
    model = copying_model("complex64", RAMP.shape)
    assert np.array_equal(feed(model, npy(given)), given.astype("c8").ravel())
    assert np.array_equal(package.load(model.pack())(given), given.astype("c8").ravel())
    assert "cannot hold element 1" in feed.refusal(model, npy(RAMP * 1e300j))


@pytest.mark.parametrize(
    ("name", "dtype"), [("f8E5M2", ml_dtypes.float8_e5m2), ("f8E4M3FN", ml_dtypes.float8_e4m3fn)]
)
def test_numpy_loads_8_bit_floats(feed, name, dtype):
    kind = f"tensor<3x{name}>"
    model = (
        f"func.func @main(%x: {kind}) -> {kind} {{\n"
        f"  %y = tosa.identity %x : ({kind}) -> {kind}\n  return %y : {kind}\n}}"
    ).encode()
    values = np.array([1.5, -2, 0.25], ml_dtypes.float8_e5m2)
    got = feed(model, npy(values))
    assert got.view(dtype).tolist() == [1.5, -2, 0.25]
    assert feed(model, npy(got)).tobytes() == got.tobytes()


@pytest.mark.parametrize(
    "given",
    [
        *(np.ones(2, dtype) for dtype in ["int8", "uint8", "int16", "uint16"]),
        np.int64([1, 2**24 + 1]),
        np.float64([1, 1e300]),
    ],
)
def test_python_refuses_what_the_command_does(feed, given):
    model = copying_model("float32", [2])
    feed.refusal(model, npy(given))
    with pytest.raises(package.errors.ArgumentError, match=f"is {given.dtype}, wanted float32"):
        package.load(model.pack())(given)
    assert package.load(model.pack())([1, 2**24]).tolist() == [1, 2**24]
    assert package.load(model.pack())([0.5, np.inf]).tolist() == [0.5, np.inf]


def test_a_block_scaled_input_is_raw_elements_then_scales(tenon, tmp_path):
    blocks = "tensor<64x!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f8E4M3FN>>"
    model = tmp_path / "model.mlir"
    model.write_text(
        f"func.func @main(%x: {blocks}) -> tensor<64xf32> {{\n"
        f"  %y = tosa.cast %x : ({blocks}) -> tensor<64xf32>\n  return %y : tensor<64xf32>\n}}"
    )
    one = 0x38
    (tmp_path / "x.bin").write_bytes(bytes([one] * 64 + [127, 129]))
    tenon("run", model, "-i", tmp_path / "x.bin", "-o", tmp_path)
    assert np.load(tmp_path / "output-0.npy").tolist() == [1] * 32 + [4] * 32
    assert "2 identical" in tenon("diff", model, "-i", tmp_path / "x.bin").stdout
    np.save(tmp_path / "x.npy", np.full(64, one, "uint8"))
    assert "give it 66 raw bytes" in tenon.refusal("run", model, "-i", tmp_path / "x.npy")
