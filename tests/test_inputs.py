"""What `tenon run` makes of input and label files, as people really save them."""

import io
import zipfile

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from PIL import Image, ImageOps
from tflite_builder import Model

from examples.shapes.export import pack

CHANCE = np.random.default_rng(0)
PIXELS = CHANCE.integers(0, 256, (6, 8, 3), dtype=np.uint8)
RAMP = np.arange(24).reshape(1, 2, 3, 4)


def copying_model(dtype, shape, scale=None, zero_point=0, **more):
    model = Model()
    x = model.input(dtype, shape, scale, zero_point, name="x", **more)
    model.output(model.op("RESHAPE", [x, [-1]], model.like(x, [np.prod(shape)])))
    return model


def npy(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, np.asanyarray(array), version)
    return stream.getvalue()


def saved(picture, kind="PNG", **options):
    stream = io.BytesIO()
    picture = Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture
    picture.save(stream, kind, **options)
    return stream.getvalue()


class Feeder:
    """Gives a file to a model that copies its input."""

    def __init__(self, tenon, folder):
        self.tenon, self.folder = tenon, folder / "données du modèle"
        self.folder.mkdir()

    def words(self, model, contents, flags):
        (self.folder / "MODEL").write_bytes(model if isinstance(model, bytes) else model.pack())
        (self.folder / "input").write_bytes(contents)
        return "run", self.folder / "MODEL", "-i", self.folder / "input", *flags

    def __call__(self, model, contents, *flags):
        self.done = self.tenon(*self.words(model, contents, flags), "-o", self.folder)
        return np.load(self.folder / "output-0.npy")

    def refusal(self, model, contents, *flags):
        return self.tenon.refusal(*self.words(model, contents, flags))


@pytest.fixture
def feed(tenon, tmp_path):
    return Feeder(tenon, tmp_path)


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
        ("int8", 1, saved(PIXELS, "GIF"), "GIF format; save it as PNG or JPEG"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_input_gets_one_line(feed, dtype, scale, contents, words):
    message = feed.refusal(copying_model(dtype, RAMP.shape, scale), contents)
    assert "modèle/input: " in message
    assert words in message


def test_raw_data_may_start_as_a_picture_does(feed):
    assert feed(copying_model("uint8", [4]), b"BM\1\2").tolist() == [66, 77, 1, 2]


def test_pictures_of_every_kind(feed):
    model = copying_model("uint8", [1, 6, 8, 3], 1 / 255)
    picture = Image.fromarray(PIXELS)
    for mode in ["RGB", "RGBA", "L", "LA", "P", "1"]:
        each = picture.convert(mode)
        assert np.array_equal(feed(model, saved(each)), np.ravel(each.convert("RGB"))), mode
    assert np.array_equal(feed(model, saved(picture, "BMP")), PIXELS.ravel())
    deep = PIXELS[:, :, 0].astype("uint16") * 257
    assert np.array_equal(feed(model, saved(deep)), PIXELS[:, :, 0].repeat(3))
    grey = feed(copying_model("uint8", [1, 6, 8, 1]), saved(picture))
    assert np.abs(grey - np.ravel(picture.convert("L")).astype(int)).max() <= 2


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_pictures_are_turned_upright(feed, kind):
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        contents = saved(PIXELS, kind, exif=exif, quality=100, subsampling=0)
        upright = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(contents))), int)
        got = feed(copying_model("uint8", [1, *upright.shape]), contents)
        assert np.abs(got - upright.ravel()).max() <= (kind == "JPEG") * 3, orientation


@pytest.mark.parametrize("size", [(7, 5), (100, 90), (20, 64)])
def test_resizing_is_pillows_bilinear(feed, size):
    large = CHANCE.integers(0, 256, (41, 53, 3), dtype=np.uint8)
    got = feed(copying_model("uint8", [1, size[1], size[0], 3]), saved(large))
    wanted = np.asarray(Image.fromarray(large).resize(size, Image.BILINEAR), int)
    assert np.abs(got - wanted.ravel()).max() <= 1
    assert f"53x41 RGB PNG, resized to {size[0]}x{size[1]}" in feed.done.stderr


def test_normalisation(feed):
    picture, pixels = saved(PIXELS), PIXELS.astype(float)
    signed = copying_model("int8", [1, 6, 8, 3], 1 / 255, -128)
    assert np.array_equal(feed(signed, picture), pixels.ravel() - 128)
    assert "stand for 0 to 1" in feed.done.stderr
    assert np.array_equal(
        feed(signed, picture, "--std", "85"), (pixels * 3).clip(0, 255).ravel() - 128
    )

    planar = copying_model("float32", [1, 3, 6, 8])
    assert np.allclose(feed(planar, picture), np.moveaxis(pixels, 2, 0).ravel() / 255)
    assert "a guess" in feed.done.stderr
    got = feed(planar, picture, "--mean", "1,2,3", "--std", "4")
    assert np.allclose(got, np.moveaxis((pixels - [1, 2, 3]) / 4, 2, 0).ravel())
    assert "(pixel - [1, 2, 3]) / 4" in feed.done.stderr
    assert "each of the 3 channels" in feed.refusal(planar, picture, "--mean", "1,2")
    assert "non-zero" in feed.refusal(planar, picture, "--std", "0")
    assert "is not one picture" in feed.refusal(copying_model("float32", [1, 10]), picture)


def test_metadata_gives_normalisation_and_labels(feed):
    normalisation = {0: np.uint8(1), 1: {0: np.float32([10]), 1: np.float32([2])}}
    labels = {0: "names.txt", 2: np.int8(2)}
    builder = flatbuffers.Builder()
    builder.Finish(pack(builder, {3: [{2: [{4: [normalisation]}], 3: [{6: [labels]}]}]}), b"M001")
    model = copying_model("float32", [1, 2, 2, 1])
    entry = schema.MetadataT()
    entry.name, entry.buffer = "TFLITE_METADATA", model.buffer(bytes(builder.Output()))
    model.root.metadata = [entry]
    file = io.BytesIO(model.pack())
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("names.txt", "north\neast\nsouth\nwest\n")
    got = feed(file.getvalue(), saved(np.uint8([[10, 12], [30, 8]])), "--top", "1")
    assert got.tolist() == [0, 1, 10, -1]
    assert feed.done.stdout.splitlines()[1].split() == ["10.0000", "2", "south"]


@pytest.mark.parametrize(
    "text",
    [
        "ant\nbé\ncat".encode(),
        "\ufeffant\r\nbé \r\n\r\ncat\r\n\r\n".encode(),
        "\nant\rbé\rcat\r".encode(),
        "ant\r\nbé\r\ncat\r\n".encode("utf-16"),
    ],
)
def test_label_files(feed, tmp_path, text):
    (tmp_path / "labels").write_bytes(text)
    model, scores = copying_model("int8", [3], 1 / 256, -128), npy(np.int8([-64, 0, -64]))
    feed(model, scores, "--labels", tmp_path / "labels")
    assert [line.split() for line in feed.done.stdout.splitlines()[1:]] == [
        ["0.5000", "#" * 10, "1", "bé"],
        ["0.2500", "#" * 5, "0", "ant"],
        ["0.2500", "#" * 5, "2", "cat"],
    ]


def test_labels_must_match_the_classes(feed, tmp_path):
    model, scores = copying_model("float32", [3]), npy(np.float32([0, 0, 1]))
    flags = "--labels", tmp_path / "labels"
    flags[1].write_text("ant\n\ncat\n")
    feed(model, scores, *flags)
    assert feed.done.stdout.splitlines()[1].endswith("2  cat")
    flags[1].write_text("ant\ncat\n")
    assert "has 2 labels, and the model scores 3 classes" in feed.refusal(model, scores, *flags)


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
