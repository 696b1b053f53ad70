"""For native/interrupt.c."""

# The public module wraps its answer in an enum, which takes longer than a small model's run.
from _signal import SIGINT, default_int_handler, getsignal


def is_default() -> bool:
    """Whether Ctrl-C raises KeyboardInterrupt."""
    return getsignal(SIGINT) is default_int_handler
