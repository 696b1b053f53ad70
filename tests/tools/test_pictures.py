"""What `tenon run` makes of pictures."""

import io

import numpy as np
import pytest
from feeding import (
    CHANCE,
    PIXELS,
    copying_model,
    pictures_that_pillow_cannot_write,
    saved,
    stating,
)
from PIL import Image, ImageOps

SHAPE = [1, *PIXELS.shape]
IMAGENET = (PIXELS / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
FILES = {kind: saved(PIXELS, kind) for kind in ["PNG", "BMP", "GIF", "PPM", "TGA"]}
FILES |= pictures_that_pillow_cannot_write(PIXELS)
FILES["packed TGA"] = saved(PIXELS, "TGA", rle=True)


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
    got = feed(planar, picture, "--mean", "1,2,3", "--std", "4")
    assert np.allclose(got, np.moveaxis((pixels - [1, 2, 3]) / 4, 2, 0).ravel())
    assert "(pixel - [1, 2, 3]) / 4" in feed.done.stderr
    assert "each of the 3 channels" in feed.refusal(planar, picture, "--mean", "1,2")
    assert "give it or them" in feed.refusal(planar, picture, "--std", 2, "--normalize", "0..1")
    for mean, std in ("0.485,0.456,0.406", "0.229,0.224,0.225"), ("0.5", "0.5"):
        assert "multiply both by 255" in feed.refusal(planar, picture, "--mean", mean, "--std", std)
    assert "non-zero" in feed.refusal(planar, picture, "--std", "0")
    assert "is not one picture" in feed.refusal(copying_model("float32", [1, 10]), picture)


@pytest.mark.parametrize("kind", FILES)
def test_every_kind_that_stb_reads(feed, kind):
    model, contents = copying_model("uint8", SHAPE), FILES[kind]
    errors = np.abs(feed(model, contents) - PIXELS.ravel().astype(int))
    assert np.median(errors) <= 1 if kind == "HDR" else not errors.any()
    name = "x.tga" if "TGA" in kind else "input"
    for size in 30, len(contents) // 2, len(contents) - 30:
        assert "cut short" in feed.refusal(model, contents[:size], name=name)


@pytest.mark.parametrize(
    ("contents", "name"),
    [
        (saved(PIXELS, "WEBP"), "WebP"),
        (saved(PIXELS, "JPEG2000"), "JPEG 2000"),
        (saved(PIXELS, "PDF"), "PDF"),
        (b"P2\n2 2\n255\n1 2 3 4\n", "PBM or plain PNM"),
        (b'<svg width="1"/>', "SVG"),
        (saved(PIXELS, "JPEG").replace(b"\xff\xc0", b"\xff\xc9", 1), "arithmetic-coded JPEG"),
        (saved(PIXELS, "JPEG").replace(b"\xc0\0\x11\x08", b"\xc1\0\x11\x0c"), "12-bit JPEG"),
        (FILES["BMP"][:30] + b"\1" + FILES["BMP"][31:], "compressed BMP"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_kinds_are_named(feed, contents, name):
    assert f"in {name} format" in feed.refusal(copying_model("uint8", SHAPE), contents)


@pytest.mark.parametrize("white", [65535, 1023, 15])
def test_every_bit_of_a_deep_picture_counts(feed, white):
    deep = CHANCE.integers(0, white + 1, (6, 8), dtype=np.uint16)
    pnm = (
        b"P5 # a comment\n8 6\n%d\n" % white + deep.astype(">u2" if white > 255 else "u1").tobytes()
    )
    for contents in [pnm, saved(deep)] if white == 65535 else [pnm]:
        got = feed(copying_model("float32", [1, 6, 8, 1]), contents, "--normalize", "0..1")
        assert np.allclose(got, deep.ravel() / white, rtol=1e-6)
        got = feed(copying_model("uint8", [1, 6, 8, 1]), contents)
        assert np.array_equal(got, np.rint(deep.ravel() / white * 255))
        if white > 255:
            assert np.array_equal(
                feed(copying_model("int32", [1, 6, 8, 1]), contents), deep.ravel()
            )


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
@pytest.mark.parametrize(
    ("ink", "flags", "ground"),
    [("black", [], "white"), ("white", [], "black"), ("grey", ["--background", "black"], "black")],
)
def test_a_drawing_is_laid_on_a_ground_that_shows_it(feed, mode, ink, flags, ground):
    drawing, alpha = Image.new(mode, (8, 6), ink), Image.fromarray(PIXELS[:, :, 0])
    drawing.putalpha(alpha)
    wanted = Image.alpha_composite(Image.new("RGBA", (8, 6), ground), drawing.convert("RGBA"))
    got = feed(copying_model("uint8", [1, 6, 8, 1]), saved(drawing), *flags)
    assert np.abs(got - np.ravel(wanted.convert("L")).astype(int)).max() <= 1
    assert f"laid on {ground}" in feed.done.stderr
    got = feed(copying_model("uint8", [1, 6, 8, 4]), saved(drawing))
    assert np.array_equal(got, np.ravel(drawing.convert("RGBA")))


@pytest.mark.parametrize("kind", ["PNG", "GIF"])
def test_a_transparent_colour_is_a_ground_too(feed, kind):
    strokes = PIXELS[:, :, 0] > 128
    drawing = Image.frombytes("P", (8, 6), strokes.astype("uint8").tobytes())
    drawing.putpalette([0, 0, 0, 1, 1, 1])
    got = feed(copying_model("uint8", [1, 6, 8, 1]), saved(drawing, kind, transparency=0))
    assert np.array_equal(got, np.where(strokes, 1, 255).ravel())


@pytest.mark.parametrize("shape", [(400_000, 1), (1, 400_000)])
def test_a_thin_picture_is_resized_within_a_memory_limit(feed, shape):
    thin = Image.fromarray(np.linspace(0, 255, 400_000).astype("uint8").reshape(shape))
    got = feed(copying_model("uint8", [1, 224, 224, 3]), saved(thin), "--max-memory", "20M")
    small = thin.resize((min(shape[1], 224), min(shape[0], 224)), Image.BILINEAR)
    wanted = np.asarray(small.resize((224, 224), Image.BILINEAR).convert("RGB"), int)
    assert np.abs(got - wanted.ravel()).max() <= 1


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("0..1", PIXELS / 255),
        ("-1..1", PIXELS / 127.5 - 1),
        ("0..255", PIXELS),
        ("-128..127", PIXELS - 128.0),
        ("imagenet", IMAGENET),
        ("caffe", PIXELS[:, :, ::-1] - [103.939, 116.779, 123.68]),
    ],
)
def test_normalisations_by_name(feed, name, wanted):
    got = feed(copying_model("float32", SHAPE), FILES["PNG"], "--normalize", name)
    assert np.allclose(got, wanted.ravel(), atol=1e-5)


@pytest.mark.parametrize(
    ("dtype", "scale", "zero_point"),
    [("float32", None, 0), ("int8", 0.03, -4), ("uint8", 1.08, 115), ("int16", 1 / 32767, 0)],
)
def test_a_normalisation_is_never_guessed(feed, dtype, scale, zero_point):
    model = copying_model(dtype, SHAPE, scale, zero_point)
    assert "--normalize imagenet" in feed.refusal(model, FILES["PNG"])


def test_int8_without_a_scale(feed):
    model, picture = copying_model("int8", SHAPE), FILES["PNG"]
    assert "--io-quant, or --normalize -128..127" in feed.refusal(model, picture)
    assert "cannot hold fractions" in feed.refusal(model, picture, "--normalize", "0..1")
    assert np.array_equal(feed(model, picture, "--normalize", "-128..127"), PIXELS.ravel() - 128.0)


@pytest.mark.parametrize(
    ("scale", "zero_point", "wanted"),
    [
        (1 / 128, 0, PIXELS - 128.0),
        (2 / 255, -1, PIXELS - 128.0),
        (1, -128, PIXELS - 128.0),
        (1 / 260, -128, PIXELS * (260 / 255) - 128),
        (0.018631, -14, IMAGENET / 0.018631 - 14),
    ],
)
def test_a_quantised_range_settles_it(feed, scale, zero_point, wanted):
    got = feed(copying_model("int8", SHAPE, scale, zero_point), FILES["PNG"])
    assert np.abs(got - wanted.ravel().clip(-128, 127)).max() <= 0.501


def test_metadata_gives_normalisation_and_labels(feed):
    labels = {6: [{0: "names.txt", 2: np.int8(2)}]}, [("names.txt", "north\neast\nsouth\nwest\n")]
    picture = saved(np.uint8([[10, 12], [30, 8]]))
    model = stating(copying_model("float32", [1, 2, 2, 1]), 10, 2, *labels)
    assert feed(model, picture, "--top", "1").tolist() == [0, 1, 10, -1]
    assert feed.done.stdout.splitlines()[1].split() == ["10.0000", "2", "south"]
    model = stating(copying_model("int8", [1, 2, 2, 1], 0.5, 0), 10, 2)
    assert feed(model, picture).tolist() == [0, 2, 20, -2]
    for mean, std in (127.5, 127.5), (0, 1):
        model = stating(copying_model("uint8", [1, 2, 2, 1], 1 / 128, 128), mean, std)
        assert feed(model, picture).tolist() == [10, 12, 30, 8]
