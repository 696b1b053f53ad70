"""A compiled model that is called with arrays."""

from typing import Any

from numpy.typing import ArrayLike

from tenon import _native
from tenon._options import (
    ENGINES,
    ROUNDINGS,
    Engine,
    InputNames,
    ModelFile,
    Options,
    Rounding,
    Shapes,
    choice,
    open_source,
    with_shapes,
)
from tenon._tensor import as_input, described
from tenon.errors import ArgumentError


class Model:
    """Made by `load`. Any number of threads may call it."""

    def __init__(self, source: _native.Source, options: Options) -> None:
        self._runner = _native.Runner(source, options)
        self._run = self._runner.run
        self._names = InputNames(source, options.signature)
        inputs, outputs = self._runner.interface()
        self.inputs = tuple(map(described, inputs, self._names.names))
        self.outputs = tuple(map(described, outputs))

    def __call__(self, /, *inputs: ArrayLike) -> Any:
        result = self._run(*inputs)
        if result is NotImplemented:
            result = self._run(*map(as_input, self.inputs, inputs))
        if result is NotImplemented:
            raise ArgumentError(f"the inputs are not {self.inputs}")
        return result


def load(
    model: ModelFile,
    *,
    signature: str | None = None,
    shapes: Shapes | None = None,
    threads: int = 1,
    engine: Engine = "fast",
    rounding: Rounding = "tensorflow",
    tosa_version: str | None = None,
) -> Model:
    """Reads and compiles a model, given its path or its bytes."""
    options = Options(
        choice("engine", engine, ENGINES),
        threads,
        choice("rounding", rounding, ROUNDINGS),
        signature,
        tosa_version,
    )
    source = open_source(model, options)
    return Model(source, with_shapes(options, source, shapes))
