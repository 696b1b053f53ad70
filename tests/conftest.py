"""Fixtures for every test: the built command, and the corpus where there is one."""

import os
import subprocess
from pathlib import Path

import pytest
from library import Library, Session

ROOT = Path(__file__).resolve().parent.parent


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
    """The folder that holds models/ and tosa/. Tests that use it are skipped without it."""
    folder = Path(os.environ.get("TENON_CORPUS", ROOT.parent / "shared" / "corpus"))
    if not folder.is_dir():
        pytest.skip(f"no corpus at {folder}")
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
