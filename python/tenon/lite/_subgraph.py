"""One graph of an Interpreter: its tensors' shapes and contents, and its runner."""

import functools
import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tenon import _native
from tenon._options import Options, Shape
from tenon._state import read_state, write_state
from tenon._tensor import Array, filled, numpy_dtype
from tenon.errors import Error
from tenon.lite._details import Details, int32s, scalar_type, tensor_details

_NOT_ALLOCATED = "call allocate_tensors() first"


def _signed_or_back(array: Array) -> Array:
    """A runner holds uint8 as int8, less 128."""
    return array ^ np.uint8(128) if array.dtype == np.uint8 else array


class Subgraph:
    def __init__(self, source: _native.Source, index: int, graph: Any, options: Options) -> None:
        self._source, self._index, self.options = source, index, options
        self._first_id: int = graph[0]
        self.shapes: list[Shape] = graph[1]
        self.inputs: list[int] = graph[2]
        self.outputs: list[int] = graph[3]
        self.runner: _native.Runner | None = None  # None until allocated for the present shapes
        self.arrays: dict[int, Array] = {}  # of the inputs and outputs, by index
        self._results: list[Array] = []  # that the runner writes, by place

    @functools.cached_property
    def nodes(self) -> list[tuple[str, list[int], list[int]]]:
        return self._source.lite_nodes(self._index)

    def fields(self, index: int) -> dict[str, Any]:
        """Only on demand, since a model's scales take longer to list than to compile."""
        index = operator.index(index)
        if not 0 <= index < len(self.shapes):
            raise ValueError(f"there is no tensor {index}; the graph has {len(self.shapes)}")
        return self._source.lite_tensor(self._first_id + index)

    @functools.cached_property
    def variable_names(self) -> set[str]:
        tensors = map(self.fields, range(len(self.shapes)))
        return {fields["tensor"]["name"] for fields in tensors if fields["is_variable"]}

    def details(self, index: int, compress_zero_points: bool) -> Details:
        fields, array = self.fields(index), self.arrays.get(index)
        shape = self.shapes[index] if array is None else array.shape
        return tensor_details(fields, operator.index(index), shape, compress_zero_points)

    def node_details(self, index: int) -> Details:
        name, inputs, outputs = self.nodes[index]
        return {
            "index": index,
            "op_name": name,
            "inputs": int32s(inputs),
            "outputs": int32s(outputs),
            "operand_types": [scalar_type(self.fields(i)) for i in inputs if i >= 0],
            "result_types": [scalar_type(self.fields(i)) for i in outputs if i >= 0],
        }

    def check_resize(self, index: int, shape: Shape, strict: bool) -> None:
        # Scripts often resize the outputs too, though allocating works those out again.
        if index not in self.inputs and index not in self.outputs:
            raise RuntimeError(f"tensor {index} is no input; the inputs are {self.inputs}")
        if min(shape, default=0) < 0:
            raise RuntimeError(f"the shape {list(shape)} has a negative size")
        allowed = self.fields(index)["shape_signature"] or self.shapes[index]
        fits = len(shape) == len(allowed) and all(
            size in (-1, wanted) for size, wanted in zip(allowed, shape, strict=True)
        )
        if strict and not fits:
            raise RuntimeError(
                f"a strict resize changes only the open dimensions of {list(allowed)}, "
                f"so it cannot give {list(shape)}"
            )

    def resize(self, index: int, shape: Shape) -> None:
        self.shapes[index] = shape
        self.runner, self.arrays, self._results = None, {}, []

    def keep_intermediates(self) -> None:
        self.options = self.options | {"keep_intermediates": True}
        if self.runner:
            state, runner = read_state(self.runner), self._compile()
            write_state(runner, state)
            self._bind(runner)

    def allocate(self) -> None:
        runner = self._compile()
        self.shapes = runner.shapes()[self._first_id : self._first_id + len(self.shapes)]
        self._results = [self._zeros(index) for index in self.outputs]
        self.arrays = dict(zip(self.outputs, self._results, strict=True))
        self.arrays |= {index: self._zeros(index) for index in self.inputs}
        self._bind(runner)

    def _compile(self) -> _native.Runner:
        shapes = tuple(self.shapes[index] for index in self.inputs)
        try:
            runner = _native.Runner(self._source, self.options | {"shapes": shapes})
            runner.reset()  # takes the working memory now
        except Error as error:
            raise RuntimeError(str(error)) from error
        return runner

    def _zeros(self, index: int) -> Array:
        return np.zeros(self.shapes[index], numpy_dtype(self.fields(index)["tensor"]["type"]))

    def _bind(self, runner: _native.Runner) -> None:
        runner.bind(*(self.arrays[index] for index in self.inputs), *self._results)
        self.runner = runner

    def set(self, index: int, value: ArrayLike) -> None:
        target = self.arrays.get(index)
        variable = self._variable(index) if target is None else None
        if variable:
            target = variable[1]
        elif target is None:
            name = self.fields(index)["tensor"]["name"]
            why = _NOT_ALLOCATED if self.runner is None else "it is no input, output or variable"
            raise ValueError(f'cannot set tensor {index} ("{name}"): {why}')
        given = np.asarray(value)
        if given.shape != target.shape or (
            given.dtype != target.dtype and given.dtype.newbyteorder() != target.dtype
        ):
            raise ValueError(
                f'cannot set tensor {index} ("{self.fields(index)["tensor"]["name"]}"): the value '
                f"is {given.dtype} {list(given.shape)}, wanted {target.dtype} {list(target.shape)}"
            )
        target[...] = given
        if variable and self.runner:
            self.runner.set_variables([(variable[0], _signed_or_back(target).tobytes())])

    def _variable(self, index: int) -> tuple[int, Array] | None:
        """The runner's id for a variable tensor, and a copy of its contents."""
        fields = self.fields(index)
        if not self.runner or not fields["is_variable"]:
            return None
        wanted = self.runner.variable_id(fields["id"])
        for found, contents in self.runner.variables():
            if found == wanted:
                return found, _signed_or_back(filled(contents).view(scalar_type(fields)))
        return None

    def get(self, index: int) -> Array:
        """An input's or output's own array, or a copy of any other tensor."""
        array = self.arrays.get(index)
        if array is not None:
            return array
        if variable := self._variable(index):
            return variable[1]
        fields = self.fields(index)
        contents = self.runner and self.runner.kept(fields["id"])
        if contents := contents or self._source.constant(fields["id"]):
            return filled(contents)
        if self.runner is None:
            why = _NOT_ALLOCATED
        elif self.options["keep_intermediates"]:
            why = "no operator of this graph computes it"
        else:
            why = "intermediates are kept only with experimental_preserve_all_tensors=True"
        raise ValueError(f'tensor {index} ("{fields["tensor"]["name"]}") has no data: {why}')

    def copy_of(self, index: int) -> Array:
        """As in LiteRT, a tensor of rank 0 comes as a NumPy scalar."""
        array = self.get(index)
        return array.copy() if array.ndim else array[()]

    def invoke(self) -> None:
        if self.runner is None:
            raise RuntimeError(f"the model is not ready: {_NOT_ALLOCATED}")
        try:
            row_counts = self.runner.run_bound()
        except Error as error:
            if isinstance(error, RuntimeError):
                raise
            raise RuntimeError(str(error)) from error
        if row_counts:
            for place, rows in row_counts:
                self.arrays[self.outputs[place]] = self._results[place][:rows]
