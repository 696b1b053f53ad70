"""Runs TFLite, Circle and TOSA models, with the reference kernels' integers.

>>> model = tenon.load("model.tflite")
>>> scores = model(picture)
"""

from tenon import errors, lite
from tenon._jobs import (
    Emitted,
    Finding,
    Layer,
    Needs,
    Profile,
    Verdict,
    check,
    convert,
    emit,
    profile,
)
from tenon._model import Model, load
from tenon._native import version as __version__
from tenon._tensor import Tensor
from tenon.errors import Error

__all__ = [
    "Emitted",
    "Error",
    "Finding",
    "Layer",
    "Model",
    "Needs",
    "Profile",
    "Tensor",
    "Verdict",
    "__version__",
    "check",
    "convert",
    "emit",
    "errors",
    "lite",
    "load",
    "profile",
]
