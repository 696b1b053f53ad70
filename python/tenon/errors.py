"""One class for each of the library's statuses. The text is the library's message."""


class Error(Exception):
    """The base of all that Tenon raises."""


class UnpredictableError(Error, RuntimeError):
    """The result is undefined: a REQUIRE or level check of TOSA failed, or a fork lost a state."""


class InvalidModelError(Error, ValueError):
    """The graph breaks a rule of its format."""


class BadFileError(Error, ValueError):
    """The file is truncated, damaged, or no model."""


class UnsupportedError(Error, RuntimeError):
    """Valid, but beyond what Tenon or the target format can do."""


class ArgumentError(Error, ValueError):
    """An option or an input does not suit the model."""


class FileError(Error, OSError):
    """A file cannot be read or written."""


class MissingFileError(FileError, FileNotFoundError):
    """The model's path names nothing."""


class OutOfMemoryError(Error, MemoryError):
    """The system has no more memory to give."""


class LimitError(Error, RuntimeError):
    """Past one of Tenon's stated limits, or one that the caller set."""


class CancelledError(Error, RuntimeError):
    """Another thread has called `Model.cancel`."""


# By tn_status.
_CLASSES: dict[int, type[Error]] = {
    1: UnpredictableError,
    2: InvalidModelError,
    3: BadFileError,
    4: UnsupportedError,
    5: ArgumentError,
    6: FileError,
    7: OutOfMemoryError,
    8: LimitError,
    9: CancelledError,
}


def _for_status(status: int, message: str) -> Error:
    return _CLASSES.get(status, Error)(message)
