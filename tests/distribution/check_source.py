"""`make check WHAT=source`: pip builds the last commit."""

import pytest
from distribution.fresh import ROOT, RUNS_A_MODEL, Environment

SOURCE = ["--no-cache-dir", f"git+{ROOT.as_uri()}"]


def test_with_the_libraries_the_command_comes_too(tmp_path):
    Environment(tmp_path, *SOURCE).assert_complete()


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    """pkg-config finds nothing, and the libraries' headers refuse to compile."""
    folder = tmp_path_factory.mktemp("bare")
    hidden = folder / "hidden"
    (hidden / "stb").mkdir(parents=True)
    for header in (
        "jansson.h",
        "sndfile.h",
        "utf8proc.h",
        "zlib.h",
        "stb_image.h",
        "stb/stb_image.h",
    ):
        (hidden / header).write_text("#error not installed\n")
    env = {"PKG_CONFIG_LIBDIR": str(hidden), "PKG_CONFIG_PATH": "", "CPATH": str(hidden)}
    return Environment(folder, *SOURCE, env=env)


def test_a_compiler_alone_builds_the_module(bare):
    bare.python(RUNS_A_MODEL)


def test_what_needs_the_libraries_names_them(bare):
    packages = "libsndfile1-dev libutf8proc-dev libjansson-dev libstb-dev zlib1g-dev"
    assert packages in bare.run(bare.bin / "tenon", "info", "model.tflite", status=3)
    for call in (
        "convert('model.tflite', 'm.json')",
        "convert('model.tflite', 'package', to='nnpackage')",
        "load(b' {\"version\": {}}')",
        "load(b'PK metadata/MANIFEST')",
        "load('hidden')",
    ):
        said = bare.python(f"import tenon; tenon.{call}", status=1)
        assert "UnsupportedError" in said and packages in said
