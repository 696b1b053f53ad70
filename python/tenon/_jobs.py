"""The command's check, convert, emit-c and bench. Each also takes the options of `load`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Literal

from numpy.typing import ArrayLike

from tenon import _native
from tenon._model import Model, resolve
from tenon._options import LoadOptions, ModelFile
from tenon._tensor import Array, filled
from tenon.errors import ArgumentError, InvalidModelError, UnpredictableError

if TYPE_CHECKING:
    from typing_extensions import Unpack

Outcome = Literal["valid", "unpredictable", "error", "unsupported"]


@dataclass(frozen=True)
class Finding:
    status: Outcome
    """A note is "valid"."""
    rule: str
    message: str
    node: int | None = None
    operator: str | None = None
    name: str | None = None


@dataclass(frozen=True)
class Needs:
    """The least that a TOSA implementation must offer."""

    version: str | None
    """None if the model is beyond every version."""
    level: str
    profiles: list[str]
    extensions: list[str]


@dataclass(frozen=True)
class Verdict:
    """True if the model is valid."""

    status: Outcome
    violations: list[Finding]
    notes: list[Finding]
    needs: Needs | None

    def __bool__(self) -> bool:
        return self.status == "valid"


@dataclass(frozen=True)
class Emitted:
    arena_bytes: int
    state_bytes: int
    weight_bytes: int
    files: list[Path]


@dataclass(frozen=True)
class Layer:
    """One step of the plan, under the source operator that it came from."""

    node: int
    operator: str
    name: str
    kernel: str
    mean_us: float
    multiply_adds: int


@dataclass(frozen=True)
class Profile:
    median_us: float
    min_us: float
    runs: int
    arena_bytes: int
    packed_bytes: int
    isa: str
    layers: list[Layer]


def _joined(names: str | Sequence[str]) -> str | None:
    return (names if isinstance(names, str) else ",".join(names)) or None


def _path(path: str | os.PathLike[str]) -> bytes:
    if not (encoded := os.fsencode(path)):
        raise ArgumentError("the output's path is empty")
    return encoded


def _call_for(
    model: Model, inputs: Sequence[ArrayLike]
) -> tuple[_native.Runner, tuple[Array, ...]]:
    return model._prepare(inputs or [filled(made) for made in model._runner.invent_inputs()])


def check(
    model: ModelFile | Model,
    *,
    level: Literal["8k", "none"] = "none",
    profiles: str | Sequence[str] = (),
    **options: Unpack[LoadOptions],
) -> Verdict:
    """Every violation. `profiles` lists the profiles and extensions on offer (default all)."""
    try:
        source, settings = resolve(model, options)
    except (InvalidModelError, UnpredictableError) as error:
        outcome: Outcome = "error" if isinstance(error, InvalidModelError) else "unpredictable"
        return Verdict(outcome, [Finding(outcome, "structure", str(error))], [], None)
    status, rows, needs = source.check(settings, level, _joined(profiles))
    findings = [Finding(*row) for row in rows]
    return Verdict(
        status,
        [finding for finding in findings if finding.status != "valid"],
        [finding for finding in findings if finding.status == "valid"],
        needs and Needs(*needs),
    )


def convert(
    model: ModelFile | Model,
    output: str | os.PathLike[str] | BinaryIO,
    *,
    to: str | None = None,
    optimise: bool = False,
    passes: str | Sequence[str] = (),
    verify: bool = False,
    exact: bool = False,
    **options: Unpack[LoadOptions],
) -> list[str]:
    """Writes the model in the format `to`, or that of the path's extension. Gives the notes."""
    if verify and not (optimise or passes):
        raise ArgumentError("verify checks passes; give optimise or passes too")
    path = _path(output) if isinstance(output, str | os.PathLike) else b""
    if not path and to is None:
        raise ArgumentError("an open file has no extension; name the format with to=")
    source, settings = resolve(model, options)
    contents, notes = source.convert(settings, path, to, _joined(passes), optimise, verify, exact)
    if not isinstance(output, str | os.PathLike):
        output.write(contents)
    return notes.splitlines()


def emit(
    model: ModelFile | Model,
    folder: str | os.PathLike[str],
    *,
    name: str = "model",
    main: bool = False,
    selftest: bool | Sequence[ArrayLike] = False,
    max_ram: int = 0,
    caller_buffers: bool = False,
    **options: Unpack[LoadOptions],
) -> Emitted:
    """Writes the model as plain C. `selftest` is True for invented inputs, or a list of inputs."""
    source, settings = resolve(model, options)
    settings = settings | {"engine": "fast", "max_ram": max_ram, "caller_buffers": caller_buffers}
    test: tuple[Any, ...] = ()
    if selftest is not False:
        test = _call_for(Model(source, settings), () if selftest is True else list(selftest))
        settings = settings | {"shapes": tuple(array.shape for array in test[1])}
    file_name = os.fsencode(os.path.basename(source.path()) or "a model in memory")
    arena, state, weights, paths = source.emit(
        settings, _path(folder), name, file_name, main, *test
    )
    return Emitted(arena, state, weights, [Path(path) for path in paths])


def profile(
    model: ModelFile | Model, /, *inputs: ArrayLike, runs: int = 0, **options: Unpack[LoadOptions]
) -> Profile:
    """Times the model and each layer, on invented inputs unless given others.

    `runs` of 0 fills a second. A Model's state is left as it is.
    """
    runner, arrays = _call_for(Model(*resolve(model, options)), inputs)
    totals, layers = runner.profile(arrays, runs)
    median_us, min_us, count, arena, packed, isa = totals
    return Profile(median_us, min_us, count, arena, packed, isa, [Layer(*row) for row in layers])
