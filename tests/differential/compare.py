"""Writes cases to folders, has a peer judge them, and compares Tenon's results with the peer's."""

from __future__ import annotations

import importlib
import os
import pkgutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

from . import families
from .case import RUNS, Case
from .exact import EXACT

ROOT = Path(__file__).resolve().parents[2]
TENON = Path(os.environ.get("TENON", ROOT / "build" / "tenon"))
HUGE = 1e30  # an infinity that was clamped must not widen the tolerance of the rest
ENGINES = ("reference", "fast")
ROUNDING = {"tensorflow": [], "litert": ["--rounding", "litert"], "micro": ["--rounding", "micro"]}


def all_families() -> dict[str, Callable[[Case], None]]:
    table = {}
    for module in pkgutil.iter_modules(families.__path__):
        more = importlib.import_module(f"{families.__name__}.{module.name}").FAMILIES
        if table.keys() & more.keys():
            raise ValueError(f"families defined twice: {table.keys() & more.keys()}")
        table |= more
    return dict(sorted(table.items()))


def draw(family: str, generator: Callable[[Case], None], seed: int) -> Case:
    case = Case(family, seed)
    generator(case)
    return case


def write(case: Case, peer: str, folder: Path) -> None:
    for run in range(RUNS):
        (folder / str(run)).mkdir(parents=True)
        for k, tensor in enumerate(case.inputs):
            np.save(folder / str(run) / f"input-{k}.npy", case.feeds[tensor][run])
    (folder / "model.tflite").write_bytes(case.pack())
    (folder / "outputs").write_text(str(len(case.outputs)))
    if peer in case.optimised:
        (folder / "optimised").touch()
    if case.delegated:
        (folder / "delegated").touch()


def peer_python(peer: str) -> str:
    if peer == "litert":  # the tests' own environment has it
        return sys.executable
    found = subprocess.run([ROOT / "scripts/python-env", peer], stdout=subprocess.PIPE, check=True)
    return f"{found.stdout.decode().strip()}/bin/python"


def judge(cases: list[Case], peer: str, root: Path) -> dict[str, str]:
    """Puts each case and the peer's results in root/NAME. Gives the reason for each declined."""
    declined = {case.name: case.not_for[peer] for case in cases if peer in case.not_for}
    names = [case.name for case in cases if case.name not in declined]
    for case in cases:
        write(case, peer, root / case.name)
    command = [peer_python(peer), Path(__file__).with_name("peer.py"), peer, *names]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise RuntimeError(f"{peer} did not run:\n{done.stderr[-2000:]}")
    for name in names:
        if not (root / name / "judged").exists():
            declined[name] = (root / name / "declined").read_text()
    return declined


def difference(
    got: np.ndarray, want: np.ndarray, tolerance: float, steps=0, relative=False
) -> str | None:
    if got.dtype != want.dtype or (got.shape or (1,)) != (want.shape or (1,)):
        return f"is {got.dtype}{list(got.shape)}, expected {want.dtype}{list(want.shape)}"
    got, want = got.ravel(), want.ravel()
    wrong = np.abs(got.astype(int) - want) > steps if steps else got != want
    if want.dtype.kind in "fc":
        sizes = np.abs(want.astype("complex128"))
        largest = 0 if relative else sizes[sizes < HUGE].max(initial=0)
        with np.errstate(invalid="ignore", over="ignore"):
            allowed = tolerance * np.maximum(sizes, max(largest, np.finfo("float32").tiny * 1e4))
            near = np.isfinite(want) & (np.abs(got - want) <= allowed)
        wrong &= ~near & ~(np.isnan(got) & np.isnan(want))
    if not wrong.any():
        return None
    at = int(wrong.argmax())
    return f"differs in {wrong.sum()} of {want.size}; [{at}] is {got[at]}, expected {want[at]}"


def check_run(case: Case, peer: str, engine: str, run: Path) -> str | None:
    inputs = [word for k in range(len(case.inputs)) for word in ("-i", run / f"input-{k}.npy")]
    command = [TENON, "run", run.parent / "model.tflite", *inputs, "-o", run / engine]
    command += ["--engine", engine, *ROUNDING[peer]]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    if done.returncode:
        return f"exit {done.returncode}: {done.stderr.strip()[-300:]}"
    tolerance = 0 if case.operator_names() <= EXACT and not case.delegated else case.tolerance
    for k in range(len(case.outputs)):
        got, want = np.load(run / engine / f"output-{k}.npy"), np.load(run / f"expected-{k}.npy")
        if problem := difference(got, want, tolerance, case.steps.get(peer, 0), case.relative):
            return f"output {k} {problem}"
    return None


def check(case: Case, peer: str, root: Path, engines=ENGINES, runs=RUNS) -> str | None:
    """Runs a judged case through Tenon, and describes the first disagreement."""
    for engine in engines:
        for run in range(runs):
            if problem := check_run(case, peer, engine, root / case.name / str(run)):
                types = "/".join(dict.fromkeys(t.dtype for t in [*case.inputs, *case.outputs]))
                return f"{case.name} ({types}), {engine} engine against {peer}: {problem}"
    return None
