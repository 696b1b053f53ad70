"""What every function that takes a model may be told."""

import operator
import os
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, Literal, NamedTuple, TypedDict

from tenon import _native
from tenon.errors import ArgumentError, FileError, MissingFileError

ModelFile = str | os.PathLike[str] | bytes | bytearray | memoryview
Shape = tuple[int, ...]
Shapes = Mapping[str, Sequence[int]] | Sequence[Sequence[int] | None]
Engine = Literal["fast", "reference"]
Rounding = Literal["tensorflow", "litert", "micro"]
Precision = Literal["fp32", "bf16"]


class LoadOptions(TypedDict, total=False):
    """The options of `load`, which the jobs take too.

    signature     one of the model's signatures, in place of its first graph
    shapes        input shapes in place of the file's, by name or in order
    threads       the most for one call (default 1; 0 for the CPUs, up to 8)
    engine        "fast" (the default) or "reference"
    rounding      whose reference kernels to equal: "tensorflow" (the default), "litert", "micro"
    precision     "fp32" (the default), or "bf16" for the CPU's faster, coarser float products
    tosa_version  what wrote a .tosa file that does not say
    io_quant      {name: (scale, zero_point)}, for a TOSA model's inputs and outputs
    max_memory    the most bytes for the model and one running call
    loop_limit    the most loop iterations and branches in one call
    """

    signature: str | None
    shapes: Shapes | None
    threads: int
    engine: Engine
    rounding: Rounding
    precision: Precision
    tosa_version: str | None
    max_memory: int | None
    loop_limit: int | None
    io_quant: Mapping[str, tuple[float, int]] | None


# As native/options.c reads them: rows of src/model/options.def by name, and "shapes", "io_quant"
# and "keep_intermediates". Such a dict is never changed.
Options = dict[str, Any]
DEFAULTS: Options = {"threads": 1, "signature": None}

# A name, a place among the graph's inputs or outputs (or -1), and the index of a tensor.
Port = tuple[str, int, int]


class Signature(NamedTuple):
    key: str
    graph: int
    inputs: list[Port]
    outputs: list[Port]


def choice(option: str, value: str, choices: Sequence[str]) -> int:
    if value not in choices:
        raise ArgumentError(f"{option} is {value!r}, wanted one of {', '.join(choices)}")
    return choices.index(value)


def updated(options: Options, given: LoadOptions) -> Options:
    """All but the shapes, which need the model."""
    if unknown := given.keys() - LoadOptions.__annotations__.keys():
        known = ", ".join(LoadOptions.__annotations__)
        raise TypeError(f"there is no option {min(unknown)!r}; the options are {known}")
    options = {**options, **given, "shapes": options.get("shapes", ())}
    if "io_quant" in given:
        pairs = (given["io_quant"] or {}).items()
        options["io_quant"] = tuple((name, scale, zero) for name, (scale, zero) in pairs)
    return options


def open_source(file: ModelFile, options: Options) -> _native.Source:
    if isinstance(file, bytes | bytearray | memoryview):
        return _native.Source(bytes(file), options)
    try:
        return _native.Source(os.fsdecode(file), options)
    except FileError as error:
        if os.path.exists(file):
            raise
        raise MissingFileError(*error.args) from None


def output_names(source: _native.Source, signature: str | None) -> list[str]:
    """A repeated name is followed by its place."""
    names: dict[str, None] = {}
    for place, name in enumerate(source.port_names(signature, True)):
        while not name or name in names:
            name += f"#{place}"
        names[name] = None
    return list(names)


class InputPlaces(dict[str, int]):
    """Each input's place, by any name that the library knows it by."""

    def __init__(self, source: _native.Source, signature: str | None) -> None:
        self._source, self._signature = source, signature
        self.names = source.port_names(signature, False)

    def __missing__(self, name: str) -> int:
        if "\N{REPLACEMENT CHARACTER}" in name and name in self.names:  # not UTF-8 in the file
            self[name] = self.names.index(name)
        else:
            self[name] = self._source.find_input(self._signature, name)
        return self[name]


def with_shapes(options: Options, source: _native.Source, shapes: Shapes | None) -> Options:
    if isinstance(shapes, Mapping):
        inputs = InputPlaces(source, options["signature"])
        placed = {inputs[name]: shape for name, shape in shapes.items()}
        shapes = [placed.get(place) for place in range(len(inputs.names))]
    if shapes is None:
        shapes = ()
    if any(isinstance(shape, Integral) for shape in shapes):
        raise ArgumentError(f"shapes is {shapes}, wanted one for each input, as in [{shapes}]")
    sizes = (None if s is None else tuple(map(operator.index, s)) for s in shapes)
    return options | {"shapes": tuple(sizes)}
