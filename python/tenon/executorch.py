"""Takes the TOSA graphs out of a lowered ExecuTorch program, with the scales that it keeps outside
them. See docs/from-pytorch.md. This module imports neither PyTorch nor ExecuTorch.

>>> graph = tenon.executorch.extract(lowered).whole()
>>> Path("model.tosa").write_bytes(graph.tosa)
"""

import dataclasses
import operator
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tenon import _native
from tenon._tensor import Array, Tensor, described
from tenon.errors import ArgumentError, UnsupportedError

__all__ = ["Graph", "Operator", "Parts", "Port", "extract"]

_Node = Any  # torch.fx.Node

_QUANTIZE = "quantized_decomposed.quantize_per_tensor"
_DEQUANTIZE = "quantized_decomposed.dequantize_per_tensor"


@dataclass(frozen=True)
class Port(Tensor):
    """An input or an output of a graph."""

    position: int | None = None
    """Its place among the program's inputs or outputs; None if it is not one of them."""
    dim_order: tuple[int, ...] = ()
    """PyTorch's axis for each of this tensor's: (0, 2, 3, 1) if it was exported channels-last."""
    limits: tuple[int, int] | None = field(default=None, repr=False)
    """The least and greatest integers that PyTorch stores."""

    def quantize(self, real: ArrayLike) -> Array:
        """The stored form of real numbers, rounded as PyTorch does."""
        if self.limits is None:
            return super().quantize(real)
        steps = np.rint(self._without_nan(real) * np.float32(1 / self.scales[0]))
        return np.asarray(np.clip(steps + self.zero_points[0], *self.limits), self.dtype)


@dataclass(frozen=True)
class Graph:
    """One delegated part of the program."""

    tosa: bytes = field(repr=False)
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]

    @property
    def io_quant(self) -> dict[str, tuple[float, int]]:
        """The scale and zero point of each quantised port, by "input_0", "output_0" and so on."""
        return {
            f"{side}_{index}": (port.scales[0], port.zero_points[0])
            for side, ports in [("input", self.inputs), ("output", self.outputs)]
            for index, port in enumerate(ports)
            if port.scales
        }

    @property
    def flags(self) -> list[str]:
        """The same, as arguments for the tenon command."""
        return [f"--io-quant={name}={s!r},{zp}" for name, (s, zp) in self.io_quant.items()]


@dataclass(frozen=True)
class Operator:
    """Work that the program does outside its TOSA graphs."""

    name: str
    """ATen's name for it, or that of the other back end that it went to."""
    place: str
    """The file and line that called it; "" if PyTorch did not record them."""

    def __str__(self) -> str:
        return f"{self.name} at {self.place}" if self.place else self.name


@dataclass(frozen=True)
class Parts:
    """Made by `extract`. Both lists are in the order of execution."""

    graphs: tuple[Graph, ...]
    not_delegated: tuple[Operator, ...]

    def whole(self) -> Graph:
        """The graph that is the whole program. Raises UnsupportedError if there is none."""
        if len(self.graphs) != 1 or self.not_delegated:
            raise UnsupportedError(f"the program is not one TOSA graph: it has {self}")
        graph = self.graphs[0]
        for port in graph.inputs + graph.outputs:
            if port.position is None:
                raise UnsupportedError(
                    f'"{port.name}" is a buffer or a constant that ExecuTorch keeps outside the '
                    "graph; it is in graphs[0], for you to supply or keep"
                )
        return graph

    def __str__(self) -> str:
        graphs = f"{len(self.graphs)} TOSA graph{'s' * (len(self.graphs) != 1)}"
        if not self.not_delegated:
            return f"{graphs}, and nothing that was not delegated"
        return "\n  ".join(
            [f"{graphs}, and these were not delegated:", *map(str, self.not_delegated)]
        )


def extract(program: Any, method: str = "forward") -> Parts:
    """Takes what `to_edge_transform_and_lower` or `to_executorch` gives, or its ExportedProgram."""
    if hasattr(program, "exported_program"):
        if method not in program.methods:
            raise ArgumentError(
                f"no method is named {method!r}; there are {sorted(program.methods)}"
            )
        program = program.exported_program(method)
    if not hasattr(program, "graph_signature"):
        raise ArgumentError(f"got {type(program).__name__}, wanted a lowered ExecuTorch program")
    calls = [node for node in program.graph.nodes if node.op == "call_function"]
    return Parts(
        tuple(_graph(program, node) for node in calls if _is_tosa_call(node)),
        tuple(_operator(node) for node in calls if not _is_tosa_call(node) and not _is_glue(node)),
    )


def _name(node: _Node) -> str:
    return getattr(getattr(node, "target", None), "__name__", "")


def _is(node: _Node, wanted: str) -> bool:
    """Edge operators have their namespace in their names, and PyTorch's own have it apart."""
    return f"{wanted}." in _qualified_name(node) and not hasattr(node.args[1], "op")


def _qualified_name(node: _Node) -> str:
    name = _name(node)
    namespace = getattr(node.target, "namespace", "") if name.count(".") == 1 else ""
    return f"{namespace}.{name}" if namespace else name


def _delegate(node: _Node) -> Any:
    if _name(node) != "executorch_call_delegate":
        return None
    return getattr(node.graph.owning_module, node.args[0].target)


def _is_tosa_call(node: _Node) -> bool:
    return getattr(_delegate(node), "backend_id", None) == "TOSABackend"


def _is_glue(node: _Node) -> bool:
    """Bookkeeping, or a conversion that a port's scale stands for."""
    if _is(node, _QUANTIZE):
        return all(map(_is_tosa_call, node.users))
    if _is(node, _DEQUANTIZE):
        stored = node.args[0]
        return stored.target is operator.getitem and _is_tosa_call(stored.args[0])
    return node.target is operator.getitem or _name(node) == "alloc"


def _operator(node: _Node) -> Operator:
    frames = re.findall(r'File "(.*)", line (\d+)', node.meta.get("stack_trace") or "")
    own = [frame for frame in frames if "/torch/" not in frame[0]] or frames
    name = getattr(_delegate(node), "backend_id", _qualified_name(node))
    return Operator(name, ":".join(own[-1]) if own else "")


def _graph(program: Any, call: _Node) -> Graph:
    delegate = _delegate(call)
    tosa = bytes(delegate.processed_bytes)
    input_fields, output_fields = _native.tosa_interface(_native.Source(tosa, {}))
    # ExecuTorch's passes may strip the conversions outside. The delegate has their twins.
    inside = delegate.original_module
    placeholders = {node.name: node for node in inside.graph.nodes}
    inner_inputs = [placeholders[name] for name in inside.graph_signature.user_inputs]
    inner_outputs = inside.graph.output_node().args[0]

    # `to_executorch` renames nodes and not the signature's outputs, so those are taken by place.
    results = zip(
        program.graph_signature.output_specs, program.graph.output_node().args[0], strict=True
    )
    user_outputs = [getattr(n, "name", n) for spec, n in results if spec.kind.name == "USER_OUTPUT"]

    inputs = []
    for fields, outer, inner in zip(input_fields, call.args[1:], inner_inputs, strict=True):
        origin = outer.args[0] if _is(outer, _QUANTIZE) else outer
        conversions = _only(_QUANTIZE, [outer]) + _only(_DEQUANTIZE, inner.users)
        position = _position(program.graph_signature.user_inputs, [origin])
        inputs.append(_port(fields, inner, conversions, position))
    outputs = []
    for index, (fields, inner) in enumerate(zip(output_fields, inner_outputs, strict=True)):
        outer = [item for item in call.users if item.args[1:] == (index,)]
        readers = _only(_DEQUANTIZE, (user for item in outer for user in item.users))
        position = _position(user_outputs, outer + readers)
        outputs.append(_port(fields, inner, readers + _only(_QUANTIZE, [inner]), position))
    return Graph(tosa, tuple(inputs), tuple(outputs))


def _only(name: str, nodes: Iterable[_Node]) -> list[_Node]:
    return [node for node in nodes if _is(node, name)]


def _position(names: Iterable[object], nodes: list[_Node]) -> int | None:
    wanted = {node.name for node in nodes}
    return next((index for index, name in enumerate(names) if name in wanted), None)


def _port(
    fields: Mapping[str, Any], node: _Node, conversions: list[_Node], position: int | None
) -> Port:
    order = tuple(node.meta["val"].dim_order())
    port = Port(**vars(described(fields)), position=position, dim_order=order)
    if not conversions:
        return port
    scale, zero_point, least, most = conversions[0].args[1:5]
    return dataclasses.replace(
        port, scales=(scale,), zero_points=(zero_point,), limits=(least, most)
    )
