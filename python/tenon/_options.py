"""What every function that takes a model may be told."""

import operator
import os
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Literal, NamedTuple, TypedDict

from tenon import _native
from tenon.errors import ArgumentError, FileError, MissingFileError

ModelFile = str | os.PathLike[str] | bytes | bytearray | memoryview
Shape = tuple[int, ...]
Shapes = Mapping[str, Sequence[int]] | Sequence[Sequence[int] | None]
Engine = Literal["fast", "reference"]
Rounding = Literal["tensorflow", "litert", "micro"]
Precision = Literal["fp32", "bf16"]

# In the order of tn_engine, tn_rounding and tn_precision.
ENGINES = ("fast", "reference")
ROUNDINGS = ("tensorflow", "litert", "micro")
PRECISIONS = ("fp32", "bf16")


class LoadOptions(TypedDict, total=False):
    """`tenon.load` describes them."""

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


class Options(NamedTuple):
    """As native/options.c reads them."""

    engine: int = 0
    threads: int = 1
    rounding: int = 0
    signature: str | None = None
    tosa_version: str | None = None
    shapes: tuple[Shape | None, ...] = ()
    max_memory: int = 0
    loop_limit: int = 0
    keep_intermediates: bool = False
    io_quant: tuple[tuple[str, float, int], ...] = ()
    precision: int = 0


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


def count_of(option: str, value: int) -> int:
    if (count := operator.index(value)) < 0:
        raise ArgumentError(f"{option} is {value}, wanted 0 or more")
    return count


def updated(options: Options, given: LoadOptions) -> Options:
    """All but the shapes, which need the model."""
    if unknown := given.keys() - LoadOptions.__annotations__.keys():
        known = ", ".join(LoadOptions.__annotations__)
        raise TypeError(f"there is no option {min(unknown)!r}; the options are {known}")
    if "io_quant" in given:
        pairs = (given["io_quant"] or {}).items()
        rows = tuple((name, scale, zero) for name, (scale, zero) in pairs)
        options = options._replace(io_quant=rows)
    return options._replace(
        engine=choice("engine", given.get("engine", ENGINES[options.engine]), ENGINES),
        rounding=choice("rounding", given.get("rounding", ROUNDINGS[options.rounding]), ROUNDINGS),
        precision=choice(
            "precision", given.get("precision", PRECISIONS[options.precision]), PRECISIONS
        ),
        threads=count_of("threads", given.get("threads", options.threads)),
        max_memory=count_of("max_memory", given.get("max_memory", options.max_memory) or 0),
        loop_limit=count_of("loop_limit", given.get("loop_limit", options.loop_limit) or 0),
        signature=given.get("signature", options.signature),
        tosa_version=given.get("tosa_version", options.tosa_version),
    )


def open_source(file: ModelFile, options: Options) -> _native.Source:
    if isinstance(file, bytes | bytearray | memoryview):
        return _native.Source(bytes(file), options)
    try:
        return _native.Source(os.fsdecode(file), options)
    except FileError as error:
        if os.path.exists(file):
            raise
        raise MissingFileError(*error.args) from None


def signature_of(source: _native.Source, key: str | None) -> Signature | None:
    """The one named, or else the first that describes the model's first graph."""
    signatures = (Signature(*fields) for fields in source.signatures())
    return next((s for s in signatures if (s.graph == 0 if key is None else s.key == key)), None)


def output_names(source: _native.Source, key: str | None, tensor_names: list[str]) -> list[str]:
    """The signature's where it has them. A repeated name is followed by its place."""
    signature = signature_of(source, key)
    renamed = {place: name for name, place, _ in signature.outputs} if signature else {}
    names: dict[str, None] = {}
    for place, own in enumerate(tensor_names):
        name = renamed.get(place, own)
        while not name or name in names:
            name += f"#{place}"
        names[name] = None
    return list(names)


class InputNames:
    """Finds an input by its tensor's name, or by the signature's name for it."""

    def __init__(self, source: _native.Source, key: str | None) -> None:
        self.names: list[str] = [tensor["name"] for tensor in source.inputs(key)]
        self.places = {name: place for place, name in reversed(list(enumerate(self.names)))}
        signature = signature_of(source, key)
        for name, place, _ in signature.inputs if signature else ():
            if place >= 0:
                self.places[name] = place
                self.names[place] = name

    def place(self, name: str) -> int:
        if name not in self.places:
            known = ", ".join(f'"{known}"' for known in self.names) or "none"
            raise ArgumentError(f'no input is named "{name}"; the model has {known}')
        return self.places[name]


def with_shapes(options: Options, source: _native.Source, shapes: Shapes | None) -> Options:
    if isinstance(shapes, Mapping):
        inputs = InputNames(source, options.signature)
        placed = {inputs.place(name): shape for name, shape in shapes.items()}
        shapes = [placed.get(place) for place in range(len(inputs.names))]
    if shapes is None:
        shapes = ()
    if any(isinstance(shape, Integral) for shape in shapes):
        raise ArgumentError(f"shapes is {shapes}, wanted one for each input, as in [{shapes}]")
    sizes = (None if s is None else tuple(map(operator.index, s)) for s in shapes)
    return options._replace(shapes=tuple(sizes))
