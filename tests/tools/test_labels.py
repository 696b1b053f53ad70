"""Label files, as people really save them."""

import re

import numpy as np
import pytest
from feeding import copying_model, npy

MAPS = [
    "2 crow\n0 ant\n1 bee, bumble\n",
    "  2:\tcrow\n  0:\tant\n  1:\tbee, bumble",
    "3. crow\n1. ant\n2. bee, bumble\n",
    "names:\n  0: ant\n  1: bee, bumble\n  2: crow\n",
    "{0: 'ant',\n 2: 'crow',\n 1: \"bee, bumble\"}",
    "crow 2\nant 0\nbee, bumble 1\n",
    'crow,2\nant,0\n"bee, bumble",1\n',
    '2,crow\n0,ant\n1,"bee, bumble"\n',
    "Nummer;Tier\n2;crow\n0;ant\n;\n1;bee, bumble\n",
    'index,mid,display_name\n0,/m/1,ant\n2,/m/3,crow\n1,/m/2,"bee, bumble"\n',
    "Class name\tcount\tClass ID\ncrow\t0\t2\nant\t1\t0\nbee, bumble\t2\t1\n",
    ',name\n0,ant\n1,"bee, bumble"\n2,crow\n',
    'label\nant\n"bee, bumble"\ncrow\n',
    '["ant", "bee, bumble", "crow"]',
    '{"2": "crow", "0": "ant", "1": "bee, bumble"}',
    '{"crow": 2, "ant": 0, "bee, bumble": 1}',
    '{"0": ["n01", "ant"], "1": ["n02", "bee, bumble"], "2": ["n03", "crow"]}',
    '{"layers": 2, "id2label": {"0": "ant", "2": "crow", "1": "bee, bumble"}}',
    '[{"id": 3, "name": "crow"}, {"id": 1, "name": "ant"}, {"id": 2, "name": "bee, bumble"}]',
]


@pytest.fixture
def names(feed, tmp_path):
    """The names that three classes get, or with `refused` the message."""

    def read(text, refused=False):
        (tmp_path / "labels").write_bytes(text if isinstance(text, bytes) else text.encode())
        words = (
            copying_model("float32", [3]),
            npy(np.float32([9, 8, 7])),
            "--labels",
            tmp_path / "labels",
        )
        if refused:
            return feed.refusal(*words)
        feed(*words)
        return re.findall(r"0000  \d  (.*)", feed.done.stdout)

    return read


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


@pytest.mark.parametrize("text", MAPS)
def test_numbered_lines_and_maps(names, text):
    assert names(text) == ["ant", "bee, bumble", "crow"]


def test_a_map_may_leave_classes_out(names):
    assert names("0 ant\n2 crow\n") == ["ant", "", "crow"]
    assert names('{"1": "bee", "2": "crow"}') == ["", "bee", "crow"]


@pytest.mark.parametrize(
    "lines",
    [
        ["50 km/h", "20 km/h", "30 km/h"],
        ["1 euro", "2 euro", "5 euro"],
        ["0 degrees", "90 degrees", "180 degrees"],
        ["0-2", "3-9", "10-19"],
        ["2", "0", "1"],
        ["Class 2", "Class 1", "Class 3"],
        ["none", "1 finger", "2 fingers"],
        ["[PAD]", "[UNK]", "the"],
    ],
)
def test_numbers_may_be_a_part_of_the_names(names, lines):
    assert names("\n".join(lines)) == lines


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("2 crow\n0 ant\n2 bee\n", 'gives the number 2 to both "crow" and "bee"'),
        ("0 ant\n7 crow\n1 bee\n", "numbered 0 to 7, and the model scores 3"),
        ("0 ant\n1 bee\n", 'if class 0 is "background"'),
        ("2 crow\n0 ant\nbee\n", "number all or none"),
        ("ant,bee,crow", "put each on its own line"),
        ('["ant", "bee",]', "not valid JSON"),
        ('{"ant": 0.5}', "neither a list of names nor a map"),
        ("ant\nbé\ncrow".encode("latin-1"), "line 2 is not UTF-8"),
        ("ant\nbee\ncrow".encode("utf-16-le"), "line 1 is not UTF-8"),
        ("ant\nbee\ncrow".encode("utf-32"), "line 1 is not UTF-8"),
    ],
)
def test_doubtful_labels_are_refused(names, text, words):
    assert words in names(text, refused=True)
