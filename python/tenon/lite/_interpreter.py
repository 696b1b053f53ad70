"""LiteRT's Interpreter and SignatureRunner, with their kinds of exception."""

from __future__ import annotations

import operator
import os
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tenon._options import Options, Precision, Rounding, Shape, Signature, open_source, updated
from tenon._state import State, read_state, write_state
from tenon._tensor import Array
from tenon.errors import Error, UnpredictableError
from tenon.lite._details import Details
from tenon.lite._subgraph import Subgraph
from tenon.lite.experimental import OpResolverType


class _Loan:
    """The base of an array from `tensor()`. It lives as long as that, or any view of that."""

    def __init__(self, array: Array) -> None:
        self._array = array
        self.__array_interface__ = array.__array_interface__


class Interpreter:
    """Runs a TFLite or Circle model. Like LiteRT's, it serves one thread at a time.

    `rounding`, `precision`, `max_memory` and `loop_limit` are those of `tenon.load`.
    """

    def __init__(
        self,
        model_path: str | os.PathLike[str] | None = None,
        model_content: bytes | bytearray | memoryview | None = None,
        experimental_delegates: Sequence[object] | None = None,
        num_threads: int | None = None,
        experimental_op_resolver_type: OpResolverType = OpResolverType.AUTO,
        experimental_preserve_all_tensors: bool = False,
        experimental_disable_delegate_clustering: bool = False,
        experimental_default_delegate_latest_features: bool = False,
        experimental_compress_quantization_zero_points: bool = False,
        experimental_disable_delegate_node_fusion: bool = False,
        experimental_force_delegate_node_profiling: bool = False,
        *,
        rounding: Rounding | None = None,
        max_memory: int = 0,
        loop_limit: int = 0,
        precision: Precision = "fp32",
    ) -> None:
        # By name, so that LiteRT's own enum will do.
        resolver = getattr(experimental_op_resolver_type, "name", None)
        if resolver not in OpResolverType.__members__:
            raise ValueError(f"{experimental_op_resolver_type!r} is no OpResolverType")
        if num_threads is not None and (not isinstance(num_threads, int) or num_threads < 1):
            raise ValueError(f"num_threads is {num_threads!r}, wanted an int of 1 or more")
        if experimental_delegates:
            raise ValueError("Tenon runs on the CPU alone, and takes no delegates")
        if not (model := model_path or model_content) or (model_path and model_content):
            raise ValueError("give exactly one of model_path and model_content")
        options = updated(
            {"keep_intermediates": bool(experimental_preserve_all_tensors)},
            {
                "threads": num_threads or 1,
                "rounding": rounding or ("litert" if resolver == "BUILTIN_REF" else "tensorflow"),
                "precision": precision,
                "max_memory": max_memory,
                "loop_limit": loop_limit,
            },
        )
        self._open(os.fsdecode(model_path) if model_path else model, options)
        self._compress_zero_points = experimental_compress_quantization_zero_points
        self._loans: set[weakref.ref[_Loan]] = set()
        # Graphs share resource variables. `_holder` ran last, so it has the newest of its own.
        self._resources: State = {}
        self._holder: Subgraph | None = None

    def _open(self, model: Any, options: Options) -> None:
        try:
            source = open_source(model, options)
        except Error as error:
            raise ValueError(str(error)) from error
        if (graphs := source.lite_graphs()) is None:
            raise ValueError("this is a TOSA model, which tenon.load runs")
        self._signatures = {fields[0]: Signature(*fields) for fields in source.signatures()}
        keys = {signature.graph: key for key, signature in self._signatures.items()}
        self._graphs = [
            Subgraph(source, index, graph, options | {"signature": keys.get(index)})
            for index, graph in enumerate(graphs)
        ]
        self._main = self._graphs[0]

    @property
    def experimental_compress_quantization_zero_points(self) -> bool:
        return self._compress_zero_points

    def allocate_tensors(self) -> None:
        """Compiles the model for the inputs' present shapes, unless that is done."""
        self._allocate(self._main)

    def resize_tensor_input(
        self, input_index: int, tensor_size: ArrayLike, strict: bool = False
    ) -> None:
        """With `strict`, only dimensions that are -1 in the shape signature may change."""
        sizes = np.array(tensor_size, np.int32)
        if sizes.ndim != 1:
            raise ValueError(f"a shape is a list of sizes, not an array of rank {sizes.ndim}")
        self._resize(self._main, operator.index(input_index), tuple(sizes.tolist()), strict)

    def set_tensor(self, tensor_index: int, value: ArrayLike) -> None:
        """Copies in a value of exactly the tensor's type and shape."""
        target = self._main.arrays.get(tensor_index)
        if (
            type(value) is np.ndarray  # the usual case, without further calls
            and target is not None
            and value.dtype is target.dtype
            and value.shape == target.shape
        ):
            target[...] = value
        else:
            self._main.set(tensor_index, value)

    def get_tensor(self, tensor_index: int, subgraph_index: int = 0) -> Array:
        """A copy of the tensor."""
        array = None if subgraph_index else self._main.arrays.get(tensor_index)
        if array is not None and array.ndim:
            return array.copy()
        return self._graph(subgraph_index).copy_of(tensor_index)

    def tensor(self, tensor_index: int) -> Callable[[], Array]:
        """A function that gives the tensor in place. Let go of the array before `invoke`."""

        def lend() -> Array:
            array = self._main.get(tensor_index)
            loan = _Loan(array.view(f"V{array.itemsize}"))
            self._loans.add(weakref.ref(loan, self._loans.discard))
            view = np.asarray(loan).view(array.dtype)
            if tensor_index not in self._main.inputs and tensor_index not in self._main.outputs:
                view.flags.writeable = False  # it is a copy, so a write would be lost
            return view

        return lend

    def invoke(self) -> None:
        if self._loans or self._holder is not self._main:
            self._prepare(self._main)
        self._main.invoke()

    def reset_all_variables(self) -> None:
        """Resets the variable tensors. As in LiteRT, resource variables keep their contents."""
        if runner := self._main.runner:
            try:
                self._put_back_resources()
            except UnpredictableError:  # a fork has lost them, so they start again too
                self._resources.clear()
            runner.reset()

    def get_input_details(self) -> list[Details]:
        return [self._get_tensor_details(index, 0) for index in self._main.inputs]

    def get_output_details(self) -> list[Details]:
        return [self._get_tensor_details(index, 0) for index in self._main.outputs]

    def get_tensor_details(self, subgraph_index: int = 0) -> list[Details]:
        count = len(self._graph(subgraph_index).shapes)
        return [self._get_tensor_details(index, subgraph_index) for index in range(count)]

    def num_subgraphs(self) -> int:
        return len(self._graphs)

    def get_signature_list(self) -> dict[str, dict[str, list[str]]]:
        return {
            key: {side: list(ports) for side, ports in sides.items()}
            for key, sides in self._get_full_signature_list().items()
        }

    def get_signature_runner(self, signature_key: str | None = None) -> SignatureRunner:
        """The key may be left out if the model has one signature."""
        if signature_key is None and len(self._signatures) != 1:
            raise ValueError(f"the model has {len(self._signatures)} signatures, so name one")
        key = next(iter(self._signatures)) if signature_key is None else signature_key
        return SignatureRunner(self, key)

    # Private in LiteRT too, but scripts call these three.

    def _get_tensor_details(self, tensor_index: int, subgraph_index: int = 0) -> Details:
        return self._graph(subgraph_index).details(tensor_index, self._compress_zero_points)

    def _get_ops_details(self) -> list[Details]:
        return [self._main.node_details(index) for index in range(len(self._main.nodes))]

    def _get_full_signature_list(self) -> dict[str, dict[str, dict[str, int]]]:
        return {
            key: {
                "inputs": {name: index for name, _, index in sorted(signature.inputs)},
                "outputs": {name: index for name, _, index in sorted(signature.outputs)},
            }
            for key, signature in self._signatures.items()
        }

    def _graph(self, index: int) -> Subgraph:
        if not 0 <= index < len(self._graphs):
            raise ValueError(f"there is no subgraph {index}; the model has {len(self._graphs)}")
        return self._graphs[index]

    def _refuse_if_lent(self) -> None:
        if self._loans:
            raise RuntimeError(
                "an array from tensor() is still held; keep the function that tensor() gives, "
                "and call it each time"
            )

    def _resize(self, graph: Subgraph, index: int, shape: Shape, strict: bool) -> None:
        self._refuse_if_lent()
        graph.check_resize(index, shape, strict)
        if shape != graph.shapes[index]:
            self._put_back_resources()
            graph.resize(index, shape)

    def _allocate(self, graph: Subgraph) -> None:
        self._refuse_if_lent()
        if graph.runner is None:
            graph.allocate()

    def _prepare(self, graph: Subgraph) -> None:
        self._refuse_if_lent()
        if graph is not self._holder and graph.runner:
            self._put_back_resources()
            write_state(graph.runner, self._resources)
            self._holder = graph

    def _put_back_resources(self) -> None:
        graph, self._holder = self._holder, None
        if graph and graph.runner and graph.runner.has_state():
            own = {name for each in self._graphs for name in each.variable_names}
            state = read_state(graph.runner)
            self._resources.update({key: state[key] for key in state if key[0] not in own})


class SignatureRunner:
    """Runs one signature on named inputs of any shape that it can take."""

    def __init__(self, interpreter: Interpreter, signature_key: str) -> None:
        signatures = interpreter._get_full_signature_list()
        if signature_key not in signatures:
            raise ValueError(
                f"no signature is named {signature_key!r}; the model has {list(signatures)}"
            )
        self._interpreter = interpreter
        self._index = interpreter._signatures[signature_key].graph
        self._inputs = signatures[signature_key]["inputs"]
        self._outputs = signatures[signature_key]["outputs"]
        graph = interpreter._graphs[self._index]
        # Some files name an inner tensor as a signature's output.
        if (
            set(self._outputs.values()) - set(graph.outputs)
            and not graph.options["keep_intermediates"]
        ):
            interpreter._put_back_resources()
            graph.keep_intermediates()

    def __call__(self, /, **inputs: Array) -> dict[str, Array]:
        if inputs.keys() != self._inputs.keys():
            raise ValueError(f"the inputs are {list(inputs)}, wanted {list(self._inputs)}")
        interpreter = self._interpreter
        graph = interpreter._graphs[self._index]
        for name, value in inputs.items():
            if (shape := tuple(np.shape(value))) != graph.shapes[self._inputs[name]]:
                interpreter._resize(graph, self._inputs[name], shape, strict=False)
        interpreter._allocate(graph)
        for name, value in inputs.items():
            graph.set(self._inputs[name], value)
        interpreter._prepare(graph)
        graph.invoke()
        return {name: graph.copy_of(index) for name, index in self._outputs.items()}

    def get_input_details(self) -> dict[str, Details]:
        return self._details(self._inputs)

    def get_output_details(self) -> dict[str, Details]:
        return self._details(self._outputs)

    def _details(self, ports: dict[str, int]) -> dict[str, Details]:
        describe = self._interpreter._get_tensor_details
        return {name: describe(index, self._index) for name, index in ports.items()}
