"""A pytest plugin that saves the models which tests open from memory, for seeds.py."""

import itertools

import library
import pytest


@pytest.fixture(autouse=True)
def keep_models(monkeypatch, tmp_path):
    numbers, start = itertools.count(), library.Session.__init__

    def save_and_start(self, loaded, model, *more, **named):
        (tmp_path / f"kept-{next(numbers)}.tflite").write_bytes(model)
        start(self, loaded, model, *more, **named)

    monkeypatch.setattr(library.Session, "__init__", save_and_start)
