"""`tenon eval`, on models whose answers are known by construction."""

import json
import os
import pty
import subprocess

import numpy as np
import pytest
from PIL import Image
from small_networks import save
from tflite_builder import Model, options

COLOURS = {"red": (200, 30, 30), "green": (30, 200, 30), "blue": (30, 30, 200)}


def colour_model(dtype="int8"):
    """Scores red, green and blue by their means."""
    model = Model()
    scale = None if dtype == "float32" else 1 / 255
    x = model.input(dtype, [1, 4, 4, 3], scale, -128)
    model.output(model.op("MEAN", [x, [1, 2]], model.like(x, [1, 3]), options("Reducer")))
    return model


def echo_model(classes):
    """Its scores are its input."""
    model = Model()
    x = model.input("float32", [1, classes])
    model.output(model.op("RESHAPE", [x, [1, classes]], model.like(x)))
    return model


@pytest.fixture
def pictures(tmp_path):
    """Makes class folders with the given names for red, green and blue. One blue is red."""

    def make(*names, labels=None):
        for name, colour in zip(names, COLOURS.values(), strict=False):
            (tmp_path / "data" / name / "more").mkdir(parents=True)
            for file in "a.png", "b.JPG", "more/c.bmp":
                Image.new("RGB", (9, 7), colour).save(tmp_path / "data" / name / file)
        if len(names) == 3:
            Image.new("RGB", (4, 4), COLOURS["red"]).save(tmp_path / "data" / names[2] / "d.png")
        words = ["eval", save(colour_model(), tmp_path / "model.tflite"), tmp_path / "data"]
        if labels:
            (tmp_path / "labels.txt").write_text("\n".join(labels))
            words += ["--labels", tmp_path / "labels.txt"]
        return words

    return make


@pytest.fixture
def arrays(tmp_path):
    def make(model, **contents):
        np.savez_compressed(tmp_path / "data.npz", **contents)
        return ["eval", save(model, tmp_path / "model.tflite"), tmp_path / "data.npz"]

    return make


def cells(result):
    return {(cell["class"], cell["predicted"]): cell["count"] for cell in result["confusion"]}


@pytest.mark.parametrize(
    ("folders", "labels"),
    [
        (["red", "green", "blue"], ["red", "green", "blue"]),
        (["dark_red", "GREEN", "blue"], ["Dark Red", "green", "blue"]),
        (["n01", "lime", "navy"], ["n01 red", "n02 green, lime", "2 navy"]),
        (["2", "0", "1"], ["2", "0", "1"]),
        (["red", "1 green", "blue"], ["2 blue", "0 red", "1 green"]),
        (["1", "2", "3"], ["1 red", "2 green", "3 blue"]),
        (["n1", "n2", "n3"], ['[["n1", "red"], ["n2", "green"], ["n3", "blue"]]']),
        (["rose\u0301", "ÉMERAUDE", "bl\u00e5"], ["ros\u00e9", "e\u0301meraude", "bla\u030a"]),
        (["0", "01", "2"], ["red", "green", "blue"]),
        (["0", "1", "2"], None),
        (["a", "b", "c"], None),
    ],
)
def test_folders_find_their_classes(tenon, pictures, folders, labels):
    done = tenon(*pictures(*folders, labels=labels), "--json")
    result = json.loads(done.stdout)
    assert cells(result) == {(0, 0): 3, (1, 1): 3, (2, 2): 3, (2, 0): 1}
    assert (result["top1"], result["top5"]) == (0.9, None)
    assert ("sorted order" in done.stderr) == (folders[0] == "a")
    assert "\r" not in done.stderr


@pytest.mark.parametrize(
    ("folders", "labels", "reason"),
    [
        (["red", "grene"], ["red", "green", "blue"], "grene: is none of the 3 labels"),
        (["red", "1"], ["red", "green", "blue"], "1: is none of the 3 labels"),
        (["crane"], ["crane", "x", "crane"], 'could be class 0 ("crane") or class 2'),
        (["red", "green"], None, "has 2 class folders, and the model scores 3"),
        (["1", "2", "3"], None, "3: is no class of the model"),
        (["red"], ["red", "green"], "has 2 labels, and the model scores 3"),
    ],
)
def test_doubtful_folders_are_refused(tenon, pictures, folders, labels, reason):
    assert reason in tenon.refusal(*pictures(*folders, labels=labels))


def test_unreadable_files_lose_nothing_else(tenon, pictures, tmp_path):
    words = pictures(*COLOURS, labels=COLOURS)
    red = tmp_path / "data" / "red"
    (red / "cut\x1b[2J.png").write_bytes((red / "a.png").read_bytes()[:40])
    (red / "gone.png").symlink_to("nowhere")
    (red / "loop").symlink_to(red)
    (red / ".DS_Store").write_bytes(b"x")
    (red / "Thumbs.db").write_bytes(b"x")
    os.mkfifo(red / "pipe.png")
    done = tenon(*words, status=3)
    assert "75.00%  (9 of 12)" in done.stdout
    assert "2 of 12 samples could not be scored" in done.stderr
    words.append("--allow-skipped")
    done = tenon(*words)
    assert "90.00%  (9 of 10)" in done.stdout
    assert "skipped  2" in done.stdout
    assert done.stdout.splitlines()[-1].split() == ["2", "blue", "1", ".", "3", "75.0%"]
    assert "cut?[2J.png: " in done.stderr
    skipped = json.loads(tenon(*words, "--json").stdout)["skipped"]
    assert [entry["file"] for entry in skipped] == [f"{red}/cut\x1b[2J.png", f"{red}/gone.png"]


def test_progress_is_drawn_on_a_terminal(tenon, pictures):
    ours, theirs = pty.openpty()
    words = [tenon.path, *pictures(*COLOURS, labels=COLOURS), "--threads", "1"]
    subprocess.run(words, stdout=subprocess.DEVNULL, stderr=theirs, check=True)
    os.close(theirs)
    assert b"] 1 of 10" in os.read(ours, 4096)
    os.close(ours)


@pytest.mark.parametrize("threads", [1, 5])
def test_a_thousand_classes_equal_numpy(tenon, arrays, threads):
    rng = np.random.default_rng(0)
    truths = rng.integers(0, 1000, 600)
    scores = rng.integers(0, 300, [600, 1000]).astype("float32")  # with ties
    scores[np.arange(600), truths] = rng.integers(295, 302, 600)
    words = [*arrays(echo_model(1000), x=scores, y=truths), "--threads", threads]
    result = json.loads(tenon(*words, "--json").stdout)
    order = np.argsort(-scores, axis=1, kind="stable")
    assert result["top1"] == pytest.approx((order[:, 0] == truths).mean())
    assert result["top5"] == pytest.approx((order[:, :5] == truths[:, None]).any(1).mean())
    pairs, counts = np.unique(np.stack([truths, order[:, 0]], 1), axis=0, return_counts=True)
    assert cells(result) == dict(zip(map(tuple, pairs.tolist()), counts.tolist(), strict=True))
    lines = tenon(*words).stdout.splitlines()
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 80


@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_pixels_and_one_hot_classes_as_keras_saves_them(tenon, arrays, dtype):
    images = np.uint8([np.full([4, 4, 3], colour) for colour in COLOURS.values()])
    sets = {"x_train": images, "y_train": [[0], [0], [0]], "x_test": images, "y_test": np.eye(3)}
    words = [*arrays(colour_model(dtype), **sets), "--json"]
    flags = ["--normalize", "0..1"] if dtype == "float32" else []
    assert not flags or "--normalize 0..1" in tenon(*words, status=3).stderr
    assert json.loads(tenon(*words, *flags).stdout)["top1"] == 1
    result = json.loads(tenon(*words, *flags, "--arrays", "x_train,y_train").stdout)
    assert result["top1"] == pytest.approx(1 / 3)
    result = json.loads(tenon(*words, "--mean", "0,255,255", "--std", 255).stdout)
    assert cells(result) == {(0, 0): 1, (1, 0): 1, (2, 0): 1}


@pytest.mark.parametrize("scores", [[0.1, 0.4, 0.6], [-3, -0.1, 0.2]])
def test_a_lone_score_is_a_probability_or_a_logit(tenon, arrays, scores):
    words = arrays(echo_model(1), labels=[0, 1, 1], anything=np.float32(scores))
    assert cells(json.loads(tenon(*words, "--json").stdout)) == {(0, 0): 1, (1, 0): 1, (1, 1): 1}


def test_state_does_not_pass_between_samples(tenon, arrays):
    model = Model()
    x = model.input("float32", [1, 2])
    state, identity = model.tensor("float32", [1, 2], variable=True), np.eye(2, dtype="float32")
    operands = [x, identity, identity, np.zeros(2, "float32"), state]
    model.output(model.op("RNN", operands, model.like(x), options("RNN")))
    words = arrays(model, x=np.float32([[9, 0], [0, 1]]), y=[0, 1])
    assert json.loads(tenon(*words, "--threads", 1, "--json").stdout)["top1"] == 1


@pytest.mark.parametrize(
    ("contents", "reason"),
    [
        ({"x": np.eye(3), "y": [0, 1, 3]}, "sample 2 has class 3, and the model has 0 to 2"),
        ({"x": np.eye(3), "y": [0, 1]}, "wanted a row for each of 2"),
        ({"x": np.eye(3), "y": np.ones([3, 3])}, "sample 0 is not one-hot"),
        ({"x": np.eye(2), "y": [0, 1]}, "no sample of 2 could be scored"),
        ({"x": np.zeros([0, 3]), "y": []}, "the classes are float64 [0]"),
        ({"p": np.eye(3), "q": np.eye(3)}, "--arrays must name 2"),
        ({"x": np.eye(3), "y": ["a", "b", "a"]}, "has 2 class texts, and the model scores 3"),
        ({"x": np.eye(3), "y": np.array(["a"] * 3, object)}, "pickled"),
        ({"p": [1], "q": [1], "r": [1]}, 'holds "p", "q", "r"; --arrays must name 2'),
    ],
)
def test_faulty_arrays_are_refused(tenon, arrays, contents, reason):
    assert reason in tenon.refusal(*arrays(echo_model(3), **contents))


def test_a_nan_score_is_no_answer(tenon, arrays):
    words = arrays(echo_model(2), x=[[np.nan, np.nan], [1, np.nan], [1, 0], [0, 1]], y=[0, 0, 0, 1])
    result = json.loads(tenon(*words, "--json", status=3).stdout)
    assert (result["top1"], cells(result)) == (0.5, {(0, 0): 1, (1, 1): 1})
    assert ["hold NaN" in entry["message"] for entry in result["skipped"]] == [True, True]


@pytest.mark.parametrize("is_swapped", [False, True])
@pytest.mark.parametrize(
    ("x", "y"),
    [
        (np.float16([[0.9, 0.1], [0.2, 0.8], [0.7, 0.3]]), np.int64([0, 1, 1])),
        (np.float32([[0.9, 0.1], [0.2, 0.8], [0.7, 0.3]]), np.eye(2)[[0, 1, 1]]),
        (
            np.float32([[0.9, 0.1], [0.2, 0.8], [0.7, 0.3]]),
            np.array(["ant", "bumblebee", "bumblebee"]),
        ),
    ],
)
def test_unnamed_arrays_are_told_apart_by_their_contents(tenon, arrays, x, y, is_swapped):
    words = arrays(echo_model(2), arr_0=y if is_swapped else x, arr_1=x if is_swapped else y)
    assert cells(json.loads(tenon(*words, "--json").stdout)) == {(0, 0): 1, (1, 1): 1, (1, 0): 1}


@pytest.mark.parametrize("dtype", ["<U9", ">U9", "S9"])
def test_classes_as_text(tenon, arrays, tmp_path, dtype):
    names = np.array(["Crow", "ant", "be\u0301e"])
    (tmp_path / "labels").write_text("crow\nant\nb\u00e9e")
    y = (np.char.encode(names) if "S" in dtype else names).astype(dtype)
    words = *arrays(echo_model(3), x=np.eye(3), y=y), "--labels", tmp_path / "labels", "--json"
    assert json.loads(tenon(*words).stdout)["top1"] == 1


def test_a_background_class_that_the_data_lacks(tenon, arrays):
    truths = np.array([0, 17, 999])
    words = arrays(echo_model(1001), x=np.eye(1001)[truths + 1], y=truths)
    assert "one above these classes" in tenon(*words, status=3).stderr
    assert "100.00%" in tenon(*words, "--class-offset", 1).stdout
    assert " 0.00%" in tenon(*words, "--class-offset", 0).stdout
    words = arrays(echo_model(1001), x=np.eye(1001)[[5, 5, 5]], y=truths)
    assert "--class-offset 1" in tenon(*words, status=3).stderr
    words = arrays(echo_model(1001), x=np.eye(1001)[truths], y=truths)
    assert "100.00%" in tenon(*words).stdout


def test_classes_that_count_from_one(tenon, arrays, pictures):
    words = arrays(echo_model(20), x=np.eye(20)[:5], y=np.arange(1, 6))
    assert "--class-offset -1" in tenon(*words, status=3).stderr
    assert "100.00%" in tenon(*words, "--class-offset", -1).stdout
    assert "90.00%" in tenon(*pictures("1", "2", "3"), "--class-offset", -1).stdout
