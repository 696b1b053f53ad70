"""The manual's commands run, and its links, paths and make targets exist."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, Tenon
from feeding import stating
from PIL import Image
from small_networks import SIDE, network, save, save_image
from tflite_builder import Model, options

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
# tests/peers follows this page, with PyTorch.
FOLLOWED_ELSEWHERE = ROOT / "docs" / "from-pytorch.md"
# These lines install, build or need a peer. test_install.py, `make cross` and `make peers` try
# them, and the make targets are looked up below.
NOT_RUN = re.compile(
    r"(make|cmake|pip|ray|export|scripts/lint|tosa-converter-for-tflite) "
    r"|.*(pkg-config|ray_data\.py)"
)
LABELS = ["ant", "bee", "cat", "dog", "eel"]


def blocks(*languages):
    for page in PAGES:
        found = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.S | re.M)
        for number, (language, text) in enumerate(found):
            if language in languages and page != FOLLOWED_ELSEWHERE:
                yield pytest.param(text, id=f"{page.stem}-{number}")


def commands(block):
    lines = block.replace("\\\n", " ").splitlines()
    if lines[0].startswith("$ "):
        return [line[2:] for line in lines if line.startswith("$ ")]
    return [line for line in lines if line.strip() and not line.startswith("#")]


def exponential():
    m = Model()
    x = m.input("float32", [4], name="a")
    m.output(m.op("EXP", [x], m.tensor("float32", [4], name="out")))
    return m


def sum_of_two():
    m = Model()
    a, b = (m.input("float32", [4], name=name) for name in "ab")
    m.output(m.op("ADD", [a, b], m.tensor("float32", [4], name="out"), options("Add")))
    return m


def channels_first():
    m = Model()
    x = m.input("float32", [1, 3, 4, 4])
    x = m.op("TRANSPOSE", [x, [0, 2, 3, 1]], m.tensor("float32", [1, 4, 4, 3]))
    weights = [np.ones([2, 1, 1, 3], "float32"), np.ones(2, "float32")]
    how = options("Conv2D", stride_w=1, stride_h=1)
    x = m.op("CONV_2D", [x, *weights], m.tensor("float32", [1, 4, 4, 2]), how)
    m.output(m.op("TRANSPOSE", [x, [0, 3, 1, 2]], m.tensor("float32", [1, 2, 4, 4])))
    return m


def write_models(folder, tenon):
    for name in ["model", "int8", "kws"]:
        (folder / f"{name}.tflite").write_bytes(stating(network(), 128, 32))
    for name in ["float", "mobilenet", "resnet"]:
        save(network("float32"), folder / f"{name}.tflite")
    save(exponential(), folder / "exp.tflite")
    save(sum_of_two(), folder / "sum.tflite")
    save(channels_first(), folder / "resnet18.tflite")
    for name in ["model.tosa", "model.mlir", "exp.tosa", "sum.tosa", "resnet18.circle"]:
        tenon("convert", (folder / name).with_suffix(".tflite"), "-o", folder / name)
    tenon("convert", folder / "model.tflite", "-o", folder / "old.tosa", "--to", "tosa-0.80")


def write_inputs(folder):
    pixels = np.random.default_rng(0).integers(0, 256, [6, SIDE, SIDE, 3], np.uint8)
    for name in ["cat.jpg", "photo.jpg", *(f"pictures/{label}/1.png" for label in LABELS)]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels[0]).save(folder / name)
    (folder / "labels.txt").write_text("\n".join(LABELS))
    np.savez(folder / "mnist.npz", x_test=pixels, y_test=np.arange(6) % len(LABELS))
    np.save(folder / "input.npy", pixels[:1].view("int8"))
    (folder / "input.bin").write_bytes(pixels[0].tobytes())
    save_image(folder / "photo.npy")
    save_image(folder / "real.npy")
    for name, value in {"a": 1, "b": 2, "mine": np.e}.items():
        np.save(folder / f"{name}.npy", np.full(4, value, "float32"))


def write_test_cases(folder):
    rule = {"mode": "ABS_ERROR", "data_type": "FP32", "shape": [4]}
    desc = {
        "tosa_file": "exp.tosa",
        "ifm_name": ["a"],
        "ifm_file": ["a.npy"],
        "ofm_name": ["out"],
        "ofm_file": ["out.npy"],
        "test_requirements": {"bounds_file_required": True},
        "meta": {"compliance": {"tensors": {"out": rule}}},
    }
    (folder / "desc.json").write_text(json.dumps(desc))
    for case in [folder / "case", folder / "tests" / "exp"]:
        case.mkdir(parents=True)
        for name in ["desc.json", "exp.tosa", "a.npy"]:
            shutil.copy(folder / name, case)


@pytest.fixture(scope="module")
def samples(tenon, tmp_path_factory):
    """A folder with a file for each name that the manual uses."""
    folder = tmp_path_factory.mktemp("samples")
    write_models(folder, tenon)
    write_inputs(folder)
    write_test_cases(folder)
    dump = "-i", "input.npy", "--rounding", "micro", "--dump", "device-dump"
    tenon("run", "model.tflite", *dump, cwd=folder)
    (folder / "build").mkdir()
    shutil.copy(Tenon.path, folder / "build" / "tenon")
    shutil.copytree(ROOT / "examples" / "firmware", folder / "examples" / "firmware")
    return folder


@pytest.fixture
def run(samples, tmp_path):
    folder = shutil.copytree(samples, tmp_path / "work")
    paths = {"PATH": f"{folder / 'build'}:{os.environ['PATH']}", "PYTHONPATH": str(ROOT / "python")}

    def run(*words):
        done = subprocess.run(
            words,
            cwd=folder,
            env=os.environ | paths,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, f"{words[-1]}\n{done.stdout}{done.stderr}"

    return run


def assert_make_knows(command):
    if found := re.match(r"make\s+([a-z][\w-]*)(?:\s+WHAT=([a-z-]+))?", command):
        target, what = found.groups()
        assert f"\n{target}:" in (ROOT / "Makefile").read_text(), command
        if what and what != "help":
            assert f"\n{what}) # " in (ROOT / "scripts" / target).read_text(), command


@pytest.mark.parametrize("block", list(blocks("sh", "console")))
def test_commands_run(run, block):
    for command in commands(block):
        if command.startswith("make "):
            assert_make_knows(command)
        if not NOT_RUN.match(command):
            run("bash", "-c", command)


@pytest.mark.parametrize("block", list(blocks("python")))
def test_python_runs(run, block):
    given = (
        "import io, numpy as np, tenon\n"
        "model = tenon.load('model.tflite')\n"
        "picture, real_picture = np.load('input.npy'), np.load('photo.npy')\n"
        "detector = lambda **inputs: (model(**inputs), None)\n"
    )
    run(sys.executable, "-c", given + block)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_paths_and_targets_exist(page):
    text = page.read_text()
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
    for path in re.findall(r"`((?:src|tests|cli|bench|scripts|cmake|include)/[\w./*-]*)`", text):
        assert any(ROOT.glob(path.rstrip("/"))), path
    for command in re.findall(r"`(make\s[^`]*)`", text):
        assert_make_knows(command)


def test_every_folder_is_in_the_architecture_and_every_page_in_the_readme():
    architecture, readme = (ROOT / "docs/architecture.md").read_text(), PAGES[0].read_text()
    for folder in (ROOT / "src").iterdir():
        row = re.search(rf"^\|[^|]*`src/{folder.name}/`.*", architecture, re.M)
        assert row, folder
        for part in filter(Path.is_dir, folder.iterdir()):
            assert f"`{part.name}/`" in row[0], part
    for page in PAGES[1:]:
        assert f"]({page.relative_to(ROOT)})" in readme


def test_every_option_of_the_c_interface_is_in_the_manual():
    setters = re.findall(r"tn_options_set_\w+", (ROOT / "include/tenon/tenon.h").read_text())
    page = (ROOT / "docs/c-api.md").read_text()
    assert [name for name in setters if f"| `{name}` |" not in page] == []


def test_the_walkthroughs_quote_the_code():
    def squeezed(text):
        return re.sub(r"\s+", " ", text).strip()

    sources = [path for path in (ROOT / "src").rglob("*") if path.suffix in {".c", ".def"}]
    code = squeezed("".join(path.read_text() for path in sources))
    quotes = re.findall(r"```c\n(.*?)```", PAGES[1].read_text(), re.S)
    assert quotes
    assert [quote for quote in quotes if squeezed(quote) not in code] == []
