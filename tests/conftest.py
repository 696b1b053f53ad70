"""Fixtures for every test: the built command, and the corpus where there is one."""

import functools
import os
import subprocess
from pathlib import Path

import pytest
from library import Library, Session

ROOT = Path(__file__).resolve().parent.parent
CORPUS = Path(os.environ.get("TENON_CORPUS", ROOT.parent / "shared" / "corpus"))


class Tenon:
    """Runs build/tenon, or the program that TENON names, and checks its exit status."""

    path = Path(os.environ.get("TENON", ROOT / "build" / "tenon")).resolve()

    def __call__(self, *words, status=0, env=None, **options):
        done = subprocess.run(
            [self.path, *map(str, words)],
            capture_output=True,
            text=True,
            errors="replace",
            env={**os.environ, **(env or {})},
            timeout=300,
            **options,
        )
        assert status is None or done.returncode == status, done.stdout + done.stderr
        return done

    def refusal(self, *words, status=3):
        """The one line that a failing command prints."""
        done = self(*words, status=status)
        assert done.stdout == ""
        assert done.stderr.startswith("tenon: ")
        assert done.stderr.count("\n") == 1, done.stderr
        return done.stderr


@pytest.fixture(scope="session")
def tenon():
    assert Tenon.path.is_file(), f"{Tenon.path} is missing: run make"
    return Tenon()


@pytest.fixture(scope="session")
def corpus():
    """For files that only other tools can write. Tests that use it are skipped without it."""
    if not CORPUS.is_dir():
        pytest.skip(f"no corpus at {CORPUS}")
    return CORPUS


@pytest.fixture(scope="session")
def public_model(tenon, tmp_path_factory):
    """Gives the folder of a model of the corpus or, without one, of a stand-in that is built."""
    import stand_ins  # it needs LiteRT's schema, which not every environment has

    @functools.cache
    def folder(name):
        assert name in stand_ins.MODELS
        if CORPUS.is_dir():
            return CORPUS / "models" / name
        stand_ins.write(tenon, name, built := tmp_path_factory.mktemp(name))
        return built

    return folder


@pytest.fixture(scope="session")
def library():
    beside = Tenon.path.parent
    return Library(beside if (beside / "libtenon.so").exists() else ROOT / "build")


@pytest.fixture(params=["reference", "fast"])
def session(request, library):
    """Opens a model, given as bytes, on each engine in turn."""
    return lambda model, **more: Session(library, model, request.param, **more)


@pytest.fixture
def feed(tenon, tmp_path):
    from feeding import Feeder  # it needs LiteRT's schema, which not every environment has

    return Feeder(tenon, tmp_path)
