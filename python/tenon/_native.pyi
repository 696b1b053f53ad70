from typing import Any, final

from tenon._options import Options

_Fields = dict[str, Any]
_Contents = tuple[_Fields, bytearray]
_Ports = list[tuple[str, int, int]]
_Node = tuple[str, list[int], list[int]]
_Graph = tuple[int, list[tuple[int, ...]], list[int], list[int]]

version: str

@final
class Source:
    """A model as its file has it. A `str` is a path."""

    def __new__(cls, path_or_contents: str | bytes, options: Options, /) -> Source: ...
    def contents(self) -> bytes: ...
    def path(self) -> str: ...
    def format(self) -> str: ...
    def port_names(self, signature: str | None, are_outputs: bool, /) -> list[str]: ...
    def find_input(self, signature: str | None, name: str, /) -> int: ...
    def signatures(self) -> list[tuple[str, int, _Ports, _Ports]]: ...
    def leaves_open(self, signature: str | None, index: int, shape: tuple[int, ...], /) -> bool:
        """Whether the file lets this input have this shape."""

    def lite_graphs(self) -> list[_Graph] | None:
        """Each graph's first tensor id, shapes, inputs and outputs; None for a TOSA model."""

    def lite_tensor(self, id: int, /) -> _Fields: ...
    def lite_nodes(self, graph: int, /) -> list[_Node]: ...
    def constant(self, id: int, /) -> _Contents | None: ...
    def check(self, options: Options, level: str, features: str | None, /) -> Any: ...
    def convert(
        self,
        options: Options,
        path: bytes,
        format: str | None,
        passes: str | None,
        optimise: bool,
        verify: bool,
        exact: bool,
        /,
    ) -> tuple[bytes, str]:
        """The contents, if the path is empty, and the notes."""

    def emit(
        self,
        options: Options,
        folder: bytes,
        name: str,
        file_name: bytes,
        main: bool,
        selftest_runner: Runner = ...,
        selftest_inputs: tuple[object, ...] = ...,
        /,
    ) -> tuple[int, int, int, list[str]]: ...

@final
class Runner:
    """A compiled model, with the contexts that run it."""

    def __new__(cls, source: Source, options: Options, /) -> Runner: ...
    def run(self, *inputs: object) -> Any:
        """The one output, or a tuple of them.

        NotImplemented, having done nothing, unless the arguments are aligned C-ordered arrays of
        exactly the inputs' types and shapes.
        """

    def bind(self, *inputs_then_outputs: object) -> None: ...
    def run_bound(self) -> list[tuple[int, int]] | None:
        """Gives the place and rows of each output whose shape is only a bound, if any is."""

    def copy(self) -> Runner:
        """Shares the compiled model, and starts with fresh state."""

    def interface(self) -> tuple[list[_Fields], list[_Fields]]: ...
    def shapes(self) -> list[tuple[int, ...]]: ...
    def cancel(self) -> None: ...
    def is_running(self) -> bool: ...
    def has_state(self) -> bool: ...
    def variables(self) -> list[tuple[int, _Contents]]: ...
    def variable_id(self, tensor_id: int, /) -> int | None:
        """The id in `variables` of a lite model's variable tensor."""
    def set_variables(self, contents_by_id: list[tuple[int, bytes]], /) -> None: ...
    def reset(self) -> None: ...
    def kept(self, id: int, /) -> _Contents | None: ...
    def invent_inputs(self) -> list[_Contents]: ...
    def profile(self, inputs: tuple[object, ...], runs: int, /) -> Any: ...

def tosa_interface(source: Source, /) -> tuple[list[_Fields], list[_Fields]]: ...

# Gives TOSA's outcome, its reason, and for each node: its graph, index, operator, inputs, outputs,
# and the outputs' bytes where they were kept.
def run_tosa(
    source: Source,
    aligned_inputs_then_outputs: tuple[object, ...],
    level: int,
    threads: int,
    precise: bool,
    bounds: bool,
    keep_intermediates: bool,
    list_nodes: bool,
    /,
) -> tuple[
    int, str, list[tuple[str, int, str, list[_Fields], list[_Fields], list[bytes | None]]]
]: ...
