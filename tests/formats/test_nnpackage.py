"""Writing an nnpackage replaces its first model, and loses nothing else."""

import json
import zipfile

import pytest
from formats.test_export import dense_model, saved

MANIFEST = "metadata/MANIFEST"
LISTING = {
    "major-version": "1",
    "minor-version": "3",
    "configs": ["config.cfg"],
    "models": ["net.tflite", "net.circle"],
    "model-types": ["tflite", "circle"],
    "pkg-inputs": ["0:0:0"],
}
REST = {
    "net.circle": b"the second model",
    "metadata/config.cfg": b"BACKENDS=cpu\n",
    "custom_op/deep/op.so": bytes(range(256)),
}


def make(path, prefix=""):
    files = {MANIFEST: json.dumps(LISTING).encode(), "net.tflite": dense_model().pack(), **REST}
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(f"{prefix}metadata/", b"")
            for name, contents in files.items():
                archive.writestr(prefix + name, contents)
        return path
    for name, contents in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(contents)
    return path


def assert_whole(tenon, path, prefix=""):
    root = path if path.is_dir() else zipfile.Path(path, prefix)
    listing = json.loads((root / MANIFEST).read_text())
    assert listing == LISTING | {
        "models": ["net-2.circle", "net.circle"],
        "model-types": ["circle", "circle"],
    }
    assert {name: (root / name).read_bytes() for name in REST} == REST
    assert json.loads(tenon("info", path, "--json").stdout)["format"] == "circle"


@pytest.mark.parametrize("target", ["package", "package.zip", "other", "other.zip"])
@pytest.mark.parametrize("source", ["package", "package.zip"])
def test_the_rest_of_a_package_goes_along(tenon, tmp_path, source, target):
    make(tmp_path / source)
    for flags in (["-O"], []):
        tenon("convert", source, "-o", target, "--to", "nnpackage", *flags, cwd=tmp_path)
        assert_whole(tenon, tmp_path / target)


def test_an_archive_of_the_folder_itself(tenon, tmp_path):
    archive = make(tmp_path / "package.zip", "some/folder/")
    tenon("convert", archive, "-o", tmp_path / "unpacked", "--to", "nnpackage")
    tenon("convert", archive, "-o", archive)
    assert_whole(tenon, tmp_path / "unpacked")
    assert_whole(tenon, archive, "some/folder/")


@pytest.mark.parametrize("target", ["package", "package.zip"])
def test_a_lone_model_takes_the_first_place(tenon, tmp_path, target):
    package = make(tmp_path / target)
    tenon("convert", saved(dense_model(), tmp_path), "-o", package, "--to", "nnpackage")
    assert_whole(tenon, package)


def test_another_format_says_what_it_leaves_out(tenon, tmp_path):
    said = tenon("convert", make(tmp_path / "package"), "-o", tmp_path / "model.circle").stderr
    assert "only the first of the package's 2 models" in said


def test_no_file_comes_from_outside_or_goes_there(tenon, tmp_path):
    archive, folder = make(tmp_path / "package.zip"), make(tmp_path / "package")
    with zipfile.ZipFile(archive, "a") as writer:
        writer.writestr("../outside.txt", "never written")
    tenon("convert", archive, "-o", tmp_path / "out", "--to", "nnpackage")
    assert_whole(tenon, tmp_path / "out")
    assert not list(tmp_path.rglob("outside.txt"))
    (folder / "link").symlink_to(archive)
    assert "leaves the package" in tenon.refusal("convert", folder, "-o", tmp_path / "out.zip")
