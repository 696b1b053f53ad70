"""Runs TFLite, Circle and TOSA models, with the reference kernels' integers.

>>> model = tenon.load("model.tflite")
>>> scores = model(picture)
"""

from tenon import errors
from tenon._model import Model, load
from tenon._native import version as __version__
from tenon._tensor import Tensor
from tenon.errors import Error

__all__ = ["Error", "Model", "Tensor", "__version__", "errors", "load"]
