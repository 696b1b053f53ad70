"""Input files, and models that copy their input, so that a test sees what was read."""

import io
import struct
import wave
import zipfile

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from PIL import Image
from tflite_builder import Model

from examples.shapes.export import pack

CHANCE = np.random.default_rng(0)
PIXELS = CHANCE.integers(0, 256, (6, 8, 3), dtype=np.uint8)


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


def with_metadata(model, of_input, of_output=None, files=()):
    """The tables are dicts by slot. `files` are pairs of a name and a text."""
    builder = flatbuffers.Builder()
    builder.Finish(pack(builder, {3: [{2: [of_input], 3: [of_output or {}]}]}), b"M001")
    entry = schema.MetadataT()
    entry.name, entry.buffer = "TFLITE_METADATA", model.buffer(bytes(builder.Output()))
    model.root.metadata = [entry]
    file = io.BytesIO(model.pack())
    with zipfile.ZipFile(file, "a") as archive:
        for name, text in files:
            archive.writestr(name, text)
    return file.getvalue()


def stating(model, mean, std, *more):
    unit = {0: np.uint8(1), 1: {0: np.float32([mean]), 1: np.float32([std])}}
    return with_metadata(model, {4: [unit]}, *more)


def wav(samples, rate=16000):
    """`samples` is uint8, int16 or int32, with a column for each channel if it has several."""
    stream = io.BytesIO()
    with wave.open(stream, "wb") as file:
        file.setnchannels(samples.shape[1] if samples.ndim > 1 else 1)
        file.setsampwidth(samples.itemsize)
        file.setframerate(rate)
        file.writeframes(samples.tobytes())
    return stream.getvalue()


def pictures_that_pillow_cannot_write(pixels):
    """By kind, from RGB."""
    height, width, _ = pixels.shape
    psd = struct.pack(">4sH6xHIIHH14x", b"8BPS", 1, 3, height, width, 8, 3)
    pic = struct.pack(">4s84x4sHH8x4B", b"\x53\x80\xf6\x34", b"PICT", width, height, 0, 8, 0, 0xE0)
    hdr = f"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y {height} +X {width}\n".encode()
    light = np.dstack([np.rint((pixels / 255) ** 2.2 * 255), np.full([height, width], 128)])
    for row in light.astype("uint8"):
        hdr += struct.pack(">HH", 0x202, width)
        hdr += b"".join(bytes([width]) + channel.tobytes() for channel in row.T)
    return {
        "PSD": psd + np.moveaxis(pixels, 2, 0).tobytes(),
        "PIC": pic + pixels.tobytes(),
        "HDR": hdr,
    }


class Feeder:
    """Gives a file to a model that copies its input."""

    def __init__(self, tenon, folder):
        self.tenon, self.folder = tenon, folder / "données du modèle"
        self.folder.mkdir()

    def words(self, model, contents, flags, name):
        (self.folder / "MODEL").write_bytes(model if isinstance(model, bytes) else model.pack())
        (self.folder / name).write_bytes(contents)
        return "run", self.folder / "MODEL", "-i", self.folder / name, *flags

    def __call__(self, model, contents, *flags, name="input"):
        self.done = self.tenon(*self.words(model, contents, flags, name), "-o", self.folder)
        return np.load(self.folder / "output-0.npy")

    def refusal(self, model, contents, *flags, name="input"):
        return self.tenon.refusal(*self.words(model, contents, flags, name))
