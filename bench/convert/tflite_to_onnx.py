"""Takes pairs of a .tflite file and the .onnx file to make.

Runs in the environment of requirements/tf2onnx.txt.
"""

import functools
import logging
import sys
from pathlib import Path

import tf2onnx

from . import attempt


def write(source: str, path: Path) -> None:
    tf2onnx.convert.from_tflite(source, opset=17, output_path=str(path))


if __name__ == "__main__":
    logging.disable()
    for source, target in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
        attempt(Path(target), functools.partial(write, source))
