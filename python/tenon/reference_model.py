"""Stands in for Arm's `tosa_reference_model` module. docs/from-pytorch.md lists the differences.

>>> from tenon import reference_model as tosa_reference_model
>>> outputs, status = tosa_reference_model.run(graph_bytes, [x])
"""

import contextlib
import enum
import importlib.util
import math
import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TextIO

import numpy as np

from tenon import _native
from tenon._options import choice
from tenon._tensor import Array, numpy_dtype
from tenon.errors import ArgumentError, BadFileError, InvalidModelError

__all__ = ["GraphStatus", "ThreadingPolicy", "install", "run", "run_count"]

_Fields = Mapping[str, Any]

_LEVELS = ("NONE", "EIGHTK")  # in the order of tn_tosa_level
_TOPICS = ("CONFIG", "GT", "OP", "ALL")
_VERBOSITIES = ("NONE", "INFO", "IFACE", "LOW", "MED", "HIGH")
_MOST_THREADS = 1024

_run_count = 0


class _ArmEnum(enum.IntEnum):
    __str__ = enum.Enum.__str__


class GraphStatus(_ArmEnum):
    TOSA_VALID = 0
    TOSA_UNPREDICTABLE = 1
    TOSA_ERROR = 2


class ThreadingPolicy(_ArmEnum):
    AUTOMATIC = 0
    INHERIT = 1


def install() -> None:
    """Makes later imports of Arm's module, in this process, give this one."""
    this = sys.modules["tosa_reference_model"] = sys.modules[__name__]
    if importlib.util.find_spec("tosa_tools"):  # where newer releases keep it
        sys.modules["tosa_tools.tosa_reference_model"] = this
        vars(importlib.import_module("tosa_tools"))["tosa_reference_model"] = this


def run_count() -> int:
    """How many graphs `run` has given a status in this process."""
    return _run_count


def run(
    tosa_binary: bytes | bytearray | memoryview | str,
    inputs: Sequence[Array],
    *,
    inst_id: int = 0,
    debug_filename: str | None = None,
    is_unbuffered: bool = False,
    debug_mode: str | None = None,
    verbosity: str = "NONE",
    dump_intermediates: int = 0,
    initialize_variable_tensor_from_numpy: int = 0,
    fp_format: str = "0.5",
    precise_mode: int = 0,
    bounds_mode: bool = False,
    tosa_level: str = "NONE",
    threading_policy: ThreadingPolicy = ThreadingPolicy.AUTOMATIC,
) -> tuple[list[Array], GraphStatus]:
    """Runs a TOSA graph on inputs given in the graph's order.

    An input counts as its bytes, whatever its type and shape, so bf16 may come as uint16 and fp8 as
    uint8. Outputs of those types are raw (`V2`, `V1`). Unless the status is TOSA_VALID, the outputs
    are zeros. An invalid graph, option or input raises ValueError.
    """
    global _run_count
    level = choice("tosa_level", tosa_level, _LEVELS)
    topics = _topics(debug_mode, verbosity)
    in_doubles = bool(precise_mode or bounds_mode)
    contents = tosa_binary.encode() if isinstance(tosa_binary, str) else bytes(tosa_binary)
    with _blaming_the_graph():
        source = _native.Source(contents, {})
        wanted, results = _native.tosa_interface(source)
        if len(inputs) != len(wanted):
            raise ArgumentError(f"Invalid inputs. Got {len(inputs)}; the graph takes {len(wanted)}")
        arrays = [_input(fields, x, in_doubles) for fields, x in zip(wanted, inputs, strict=True)]
        outputs = [np.zeros(fields["shape"], _held_dtype(fields, in_doubles)) for fields in results]
        outcome, message, nodes = _native.run_tosa(
            source,
            tuple(array.reshape(-1).view(np.uint8) for array in arrays + outputs),
            level,
            _threads(),
            in_doubles,
            bounds_mode,
            bool(dump_intermediates),
            bool(dump_intermediates) or "OP" in topics,
        )
    _run_count += 1
    status = GraphStatus(outcome)
    with _open_log(debug_filename) as log:
        if "CONFIG" in topics:
            print(f"tenon {_native.version}, instance {inst_id}, level {tosa_level}", file=log)
        log.writelines(f"{line}\n" for line in _listing(nodes, in_doubles, fp_format))
        if status != GraphStatus.TOSA_VALID:
            print(f"tenon: {message}\nGraph result: {status.name[len('TOSA_') :]}.", file=log)
            outputs = [np.zeros_like(output) for output in outputs]
    kinds = [_held_dtype(fields, bool(precise_mode)) for fields in results]
    return list(map(_output, outputs, kinds)), status


def _topics(debug_mode: str | None, verbosity: str) -> set[str]:
    topics = {_TOPICS[choice("debug_mode", t, _TOPICS)] for t in (debug_mode or "").split(",") if t}
    if not choice("verbosity", verbosity.upper(), _VERBOSITIES):
        return set()
    return set(_TOPICS) if "ALL" in topics else topics


def _threads() -> int:
    """Arm's module uses OpenMP, so its users limit it by that variable. 0 is Tenon's default."""
    setting = os.environ.get("OMP_NUM_THREADS", "")
    return min(int(setting), _MOST_THREADS) if setting.isdecimal() else 0


@contextlib.contextmanager
def _blaming_the_graph() -> Iterator[None]:
    """Starts the message as Arm's does."""
    try:
        yield
    except (BadFileError, InvalidModelError) as error:
        raise type(error)(f"Invalid TOSA graph: {error}") from None


def _held_dtype(fields: _Fields, in_doubles: bool) -> np.dtype[Any]:
    is_float = fields["type"].startswith(("float", "bfloat", "fp"))
    return numpy_dtype("float64" if in_doubles and is_float else fields["type"])


def _input(fields: _Fields, given: Array, in_doubles: bool) -> Array:
    dtype = numpy_dtype(fields["type"])
    raw = np.ascontiguousarray(given).reshape(-1).view(np.uint8)
    size = math.prod(fields["shape"]) * dtype.itemsize
    if raw.size != size:
        raise ArgumentError(
            f'Invalid inputs. "{fields["name"]}" is given {raw.size} bytes, '
            f"and {fields['type']} {list(fields['shape'])} takes {size}"
        )
    array = raw != 0 if dtype == np.bool_ else raw.view(dtype)
    array = array.astype(_held_dtype(fields, in_doubles), copy=False)
    return array if array.ctypes.data % array.itemsize == 0 else array.copy()


def _output(array: Array, dtype: np.dtype[Any]) -> Array:
    is_numpys_own = dtype.type.__module__ == "numpy"
    return array.astype(dtype, copy=False).view(dtype if is_numpys_own else f"V{dtype.itemsize}")


def _open_log(path: str | None) -> contextlib.AbstractContextManager[TextIO]:
    return open(path, "w", encoding="utf-8") if path else contextlib.nullcontext(sys.stderr)


def _listing(nodes: Sequence[Sequence[Any]], in_doubles: bool, fp_format: str) -> Iterator[str]:
    """As `tenon refmodel` logs operators and intermediate tensors."""

    def line(role: str, fields: _Fields) -> str:
        return f"  {role} {fields['name']!r}: {fields['type']} {list(fields['shape'])}"

    for graph, index, operator, inputs, outputs, contents in nodes:
        yield f"{graph!r}, node {index}: {operator}"
        yield from (line("input", fields) for fields in inputs)
        for fields, data in zip(outputs, contents, strict=True):
            yield line("output", fields)
            if data:
                array = np.frombuffer(data, _held_dtype(fields, in_doubles))
                yield from _rows(array.reshape(-1, (1, *fields["shape"])[-1]), fp_format)


def _rows(array: Array, fp_format: str) -> Iterator[str]:
    if not re.fullmatch(r"-?\d{0,2}(\.\d{0,2})?", fp_format):
        raise ArgumentError(f"fp_format is {fp_format!r}, wanted WIDTH.DECIMALS")
    form = "%d" if array.dtype.kind in "biu" else f"%{fp_format}f"
    for row in array:
        yield f"    [ {' '.join(form % element for element in row.tolist())} ]"
