"""The names that TensorFlow keeps in `tf.lite.experimental`."""

import enum
from collections.abc import Mapping
from typing import NoReturn


class OpResolverType(enum.Enum):
    """Tenon's own kernels serve all four. BUILTIN_REF selects LiteRT's rounding."""

    AUTO = 0
    BUILTIN = 1
    BUILTIN_REF = 2
    BUILTIN_WITHOUT_DEFAULT_DELEGATES = 3


def load_delegate(library: str, options: Mapping[str, object] | None = None) -> NoReturn:
    """Fails as LiteRT's does without the hardware, so a script falls back to the CPU."""
    raise ValueError(f"cannot load the delegate {library}: Tenon runs on the CPU alone")
