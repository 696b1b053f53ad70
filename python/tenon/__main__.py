"""`python -m tenon` is the command, whether or not its folder is on the PATH."""

import os
import signal
import sys
from importlib import metadata
from pathlib import Path

from tenon import _native


def _command() -> Path:
    built = Path(_native.__file__).resolve().with_name("tenon")  # by `make python`
    if built.is_file():
        return built
    return next(Path(f.locate()) for f in metadata.files("tenon-nn") or () if f.name == "tenon")


if __name__ == "__main__":
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that is inherited
    os.execv(_command(), ["tenon", *sys.argv[1:]])
