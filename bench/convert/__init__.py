"""Converters. Each module runs in its own environment, since their packages pin each other's.

A converter makes FILE, or else FILE.failed, which holds the reason. Both are kept, so remove one
to try again.
"""

import sys
from collections.abc import Callable
from pathlib import Path


def failure_of(target: Path) -> Path:
    return target.with_name(f"{target.name}.failed")


def is_settled(target: Path) -> bool:
    return target.exists() or failure_of(target).exists()


def one_line(error: object) -> str:
    return " ".join(str(error).split())[:160]


def attempt(target: Path, write: Callable[[Path], object]) -> None:
    """`write` gets a temporary name, so that an interrupted conversion leaves no target."""
    if is_settled(target):
        return
    print(f"Converting {target.parent.name}/{target.name}", file=sys.stderr, flush=True)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f"partial-{target.name}")
    try:
        write(partial)
        partial.rename(target)
    except (ImportError, OSError):
        raise  # the machine's fault or the network's, not the model's
    except Exception as error:
        partial.unlink(missing_ok=True)
        failure_of(target).write_text(one_line(error) or type(error).__name__)
