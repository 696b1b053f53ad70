"""A compiled model that is called with arrays."""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from tenon import _native
from tenon._options import (
    DEFAULTS,
    InputPlaces,
    LoadOptions,
    ModelFile,
    Options,
    Shape,
    open_source,
    output_names,
    updated,
    with_shapes,
)
from tenon._state import State, read_state, write_state
from tenon._tensor import Array, Tensor, as_input, described
from tenon.errors import ArgumentError

if TYPE_CHECKING:
    from typing_extensions import Unpack

_SHAPES_KEPT = 8


class Model:
    """Made by `load`. Any number of threads may call it.

    Calls of a model without state run side by side. A model with state is one stream: its calls
    take turns, and each sees what the one before left. `copy` makes another stream.
    """

    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]

    def __init__(
        self, source: _native.Source, options: Options, runner: _native.Runner | None = None
    ) -> None:
        self._source, self._options = source, options
        self._runner = runner or _native.Runner(source, options)
        self._run = self._runner.run  # of the shapes that were used last
        self._reshaped: dict[tuple[Shape, ...], _native.Runner] = {}  # the latest at the end
        self._lock = threading.Lock()
        self._places = InputPlaces(source, options["signature"])
        inputs, outputs = self._runner.interface()
        self.inputs = tuple(map(described, inputs, self._places.names))
        names = output_names(source, options["signature"])
        self.outputs = tuple(map(described, outputs, names))

    def __call__(self, /, *inputs: ArrayLike, **named: ArrayLike) -> Any:
        """Runs the model. Gives its one output, or a tuple of them, as new arrays."""
        if named:
            inputs = self._in_order(inputs, named)
        result = self._run(*inputs)
        if result is NotImplemented:
            runner, arrays = self._prepare(inputs)
            self._run = runner.run
            return runner.run(*arrays)
        return result

    def run(self, inputs: Mapping[str, ArrayLike], /) -> dict[str, Array]:
        """The same, with inputs and outputs by name."""
        results = self(**inputs)
        arrays = [results] if len(self.outputs) == 1 else results
        return {tensor.name: array for tensor, array in zip(self.outputs, arrays, strict=True)}

    @property
    def signatures(self) -> tuple[str, ...]:
        return tuple(key for key, *_ in self._source.signatures())

    @property
    def has_state(self) -> bool:
        return self._runner.has_state()

    def reset(self) -> None:
        """Returns the state to what it was before the first call."""
        self._runner.reset()

    def cancel(self) -> None:
        """Makes the calls that other threads are in the middle of raise CancelledError."""
        for runner in (self._runner, *self._reshaped.values()):
            runner.cancel()

    def copy(self) -> Model:
        """Another model on the same packed weights, with its own copy of the state."""
        twin = Model(self._source, self._options, self._runner.copy())
        write_state(twin._runner, read_state(self._runner))
        return twin

    def __copy__(self) -> Model:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Model:
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        state = read_state(self._runner)
        return _unpickle, (self._source.contents(), self._options, state)

    def __repr__(self) -> str:
        def listed(tensors: Sequence[Tensor]) -> str:
            return ", ".join(f"{t.name!r}: {t.dtype}{list(t.shape)}" for t in tensors)

        return f"<tenon.Model ({listed(self.inputs)}) -> ({listed(self.outputs)})>"

    def _in_order(
        self, inputs: Sequence[ArrayLike], named: Mapping[str, ArrayLike]
    ) -> tuple[ArrayLike, ...]:
        ordered: list[Any] = [*inputs, *[None] * (len(self.inputs) - len(inputs))]
        for name, value in named.items():
            place = self._places[name]
            if ordered[place] is not None:
                raise ArgumentError(f'input "{name}" is given twice')
            ordered[place] = value
        return tuple(ordered)

    def _prepare(self, inputs: Sequence[ArrayLike]) -> tuple[_native.Runner, tuple[Array, ...]]:
        """The runner for these inputs' shapes, and the arrays that it takes."""
        count = len(self.inputs)
        if len(inputs) > count:
            raise ArgumentError(
                f"the model takes {count} input{'s' * (count != 1)}, not {len(inputs)}"
            )
        given = enumerate(self._in_order(inputs, {}))
        arrays = tuple(self._fitted(place, value) for place, value in given)
        shapes = tuple(array.shape for array in arrays)
        if shapes == tuple(tensor.shape for tensor in self.inputs):
            return self._runner, arrays
        # Outside the lock, so that calls with known shapes need not wait for a compilation.
        runner = self._reshaped.get(shapes) or _native.Runner(
            self._source, self._options | {"shapes": shapes}
        )
        with self._lock:
            runner = self._reshaped.pop(shapes, runner)
            for old in list(self._reshaped)[: 1 - _SHAPES_KEPT]:
                if not self._reshaped[old].is_running():  # or `cancel` would miss it
                    del self._reshaped[old]
            self._reshaped[shapes] = runner
        return runner, arrays

    def _fitted(self, place: int, value: ArrayLike | None) -> Array:
        tensor = self.inputs[place]
        if value is None:
            wanted = f"{tensor.dtype} {list(tensor.shape)}"
            raise ArgumentError(f'input "{tensor.name}" ({wanted}) is missing')
        if isinstance(value, Mapping):
            raise ArgumentError("a dict of inputs goes to model.run(inputs), or as model(**inputs)")
        array = as_input(tensor, value)
        shape = array.shape
        if tensor.shape in (shape, (1, *shape)):
            return array.reshape(tensor.shape)
        is_open = len(shape) == len(tensor.shape) and self._source.leaves_open(
            self._options["signature"], place, shape
        )
        if is_open and not self.has_state:
            return array
        if len(shape) > 2 and tensor.shape[-3:] == (*shape[-2:], shape[-3]):
            hint = "it seems to be channels-first, so move that axis to the end"
        elif is_open:
            hint = "a model with state keeps one shape, so load it with shapes="
        else:
            hint = "to compile for another shape, load it with shapes="
        found = f"has the shape {list(shape)}, wanted {list(tensor.shape)}"
        raise ArgumentError(f'input "{tensor.name}" {found}; {hint}')


def _unpickle(contents: bytes, options: Options, state: State) -> Model:
    model = Model(_native.Source(contents, options), options)
    write_state(model._runner, state)
    return model


def resolve(model: ModelFile | Model, given: LoadOptions) -> tuple[_native.Source, Options]:
    """A Model brings its own options, which those given override."""
    if not isinstance(model, Model):
        options = updated(DEFAULTS, given)
        source = open_source(model, options)
    else:
        options, source = updated(model._options, given), model._source
        if "tosa_version" in given or "io_quant" in given:  # these change how it is read
            source = _native.Source(source.contents(), options)
        if "shapes" not in given and options["signature"] == model._options["signature"]:
            return source, options
    return source, with_shapes(options, source, given.get("shapes"))


def load(model: ModelFile | Model, **options: Unpack[LoadOptions]) -> Model:
    """Compiles a model, given its path or its bytes, or a Model to compile with other options."""
    return Model(*resolve(model, options))


load.__doc__ = f"{load.__doc__}\n\n    {LoadOptions.__doc__}"
