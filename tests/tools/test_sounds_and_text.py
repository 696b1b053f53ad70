"""What `tenon run` makes of sounds, and of numbers in text."""

import numpy as np
import pytest
from feeding import CHANCE, copying_model, wav, with_metadata

SAMPLES = CHANCE.integers(-32768, 32768, 100, dtype=np.int16)
TABLE = [1.5, -2, 0.003, 4, 5, 600]


@pytest.mark.parametrize(
    "text",
    [
        "1.5,-2,3e-3,4,5,600",
        "1.5 \u22122 0.003\r\n4 5 600\r\n",
        "1.5\n-2\n.003\n+4\n5.\n600\n\n",
        '\ufeffRun 3\n\nBMI,P5,é\n"1.5","-2","0.003",\n,,\n4, 5, 600,\n',
        "sep=;\na;b;c\n1,5;-2;0,003\n4;5;600\n",
        "# saved\n1,5\t-2\t0,003\n4\t5\t600 # last\n",
        "[[1.5, -2, 0.003],\n [4, 5, 600]]",
        "{\n\t1.5f, -2, 0.003f, 4,\n\t5, 0x258\n};\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_numbers_in_text(feed, text, encoding):
    contents = text.removeprefix("\ufeff" * (encoding == "utf-16")).encode(encoding)
    assert np.array_equal(feed(copying_model("float32", [1, 2, 3]), contents), np.float32(TABLE))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1,2,3\n4,5\n", "5 numbers in 2 rows"),
        ("0,1,2,3,4,5\n1,2,3,4,5,6\n", "without numbered rows or columns"),
        ("1,2\n3,4\n5,6\n", "has 3 rows of 2 numbers"),
        ("1,2,3\n4,,5,6\n", "line 2, column 2 is empty"),
        ("1,2,3\n4,n/a,6\n", 'line 2, column 2: "n/a" is not a number'),
        ("1,2,3,4,5,6,cat\n", 'line 1, column 7: "cat" is not a number'),
        ("a,b,c\nn/a,2,3\n4,5,6\n", 'line 2, column 1: "n/a" is not a number'),
        ("1,(2),3\n4,5,6\n", '"(2)" is not a number'),
        ("1,2,3,4,5,1e999", '"1e999" is not a number'),
        ("1,2,3,4,5,1e99", "cannot hold element 5"),
        ("1,234\t2\t3\n4\t5\t6\n", "decimals or thousands"),
        ("1;2;3\n4.000;5;12.345\n", "line 2 has a point that may mark decimals or thousands"),
        ("1.234;2,5;3\n4;5;6\n", "decimals or thousands"),
        ("température\n1,2,3,4,5,6", "line 1 is not UTF-8"),
    ],
)
def test_doubtful_text_is_refused(feed, text, words):
    assert words in feed.refusal(copying_model("float32", [1, 2, 3]), text.encode("latin-1"))


def test_text_of_the_inputs_size_is_not_raw(feed):
    assert feed(copying_model("float32", [2]), b"1.5,2.5\n").tolist() == [1.5, 2.5]
    assert feed(copying_model("int32", [1]), b"1234").tolist() == [1234]
    assert "4 numbers" in feed.refusal(copying_model("int8", [8]), b"1,2,3,4\n")
    assert feed(copying_model("int64", [1]), b"9007199254740993").tolist() == [2**53 + 1]


def test_whole_numbers_for_a_quantised_input(feed):
    model = copying_model("int8", [3], 0.5, -3)
    assert feed(model, b"1,2,3.5").tolist() == [-1, 1, 4]
    assert feed(model, b"1.0,2.0,3.0").tolist() == [-1, 1, 3]
    assert feed(model, b"-128,100,5").tolist() == [-128, 100, 5]
    for text in b"1,2,3", b"-128.0,100.0,5.0":
        assert "--numbers real or --numbers stored" in feed.refusal(model, text)
    assert "neither as int8 nor as real values" in feed.refusal(model, b"0,0,255")
    assert feed(model, b"1,2,3", "--numbers", "real").tolist() == [-1, 1, 3]
    assert feed(model, b"1.0,2,3", "--numbers", "stored").tolist() == [1, 2, 3]
    assert feed(model, b"2,4,6", "--std", 2).tolist() == [-1, 1, 3]


@pytest.mark.parametrize(
    ("dtype", "scale", "wanted"),
    [
        ("float32", None, SAMPLES / 32768),
        ("int16", None, SAMPLES),
        ("int16", 1, SAMPLES),
        ("int16", 1 / 32768, SAMPLES),
        ("int8", 1 / 128, np.clip(SAMPLES / 256, -128, 127)),
    ],
)
def test_a_sound_is_a_waveform(feed, dtype, scale, wanted):
    for contents in wav(SAMPLES), wav(SAMPLES.astype("int32") << 16):
        got = feed(copying_model(dtype, [1, 100], scale), contents)
        assert np.abs(got - wanted).max() <= 0.5 * (dtype == "int8")


def test_channels_and_open_lengths(feed):
    stereo = SAMPLES.reshape(50, 2)
    assert np.array_equal(feed(copying_model("int16", [1, 50, 2]), wav(stereo)), SAMPLES)
    assert np.array_equal(feed(copying_model("int16", [2, 50]), wav(stereo)), stereo.T.ravel())
    assert np.array_equal(feed(copying_model("float32", [50]), wav(stereo)), stereo.mean(1) / 32768)
    model = copying_model("int16", [1, 1], signature=[-1, -1])
    assert np.array_equal(feed(model, wav(SAMPLES)), SAMPLES)
    bytewide = SAMPLES.view("uint8")
    assert np.array_equal(feed(copying_model("uint8", [200]), wav(bytewide)), bytewide)


@pytest.mark.parametrize(
    ("model", "contents", "words"),
    [
        (copying_model("int16", [122]), wav(SAMPLES), "a sound of 100 samples"),
        (copying_model("int16", [100]), wav(SAMPLES)[:-2], "a sound of 99 samples"),
        (copying_model("int16", [100]), wav(SAMPLES.reshape(50, 2)), "a sound of 50 samples"),
        (copying_model("int16", [50, 2]), wav(SAMPLES), "has 1 channel"),
        (copying_model("uint8", [20]), wav(SAMPLES)[:20], "cannot be read"),
        (copying_model("int8", [100], 0.1, -128), wav(SAMPLES), "compute the features"),
        (copying_model("float32", [10, 10]), wav(SAMPLES), "compute the features"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_sound_that_does_not_fit_is_never_raw(feed, model, contents, words):
    for name in "input", "x.bin":
        assert words in feed.refusal(model, contents, name=name)


def test_the_metadata_gives_the_sample_rate(feed):
    content = {3: {0: np.uint8(4), 1: {0: np.uint32(16000)}}}
    model = with_metadata(copying_model("int16", [100]), content)
    assert np.array_equal(feed(model, wav(SAMPLES)), SAMPLES)
    assert "the model takes 16000 Hz" in feed.refusal(model, wav(SAMPLES, 44100))
