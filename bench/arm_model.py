"""Times Tenon beside Arm's TOSA reference model, and prints Markdown tables.

Runs in the environment of requirements/tosa.txt.
"""

import argparse
import ctypes
import importlib.metadata
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import xml.etree.ElementTree as ElementTree
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter

import numpy as np

from .models import CORE, Arrays, count_differences, find_models, stored_cases

ROOT = Path(__file__).resolve().parent.parent
TENON = ROOT / "build" / "tenon"
CORPUS = Path(os.environ.get("TENON_CORPUS", ROOT.parent / "shared" / "corpus")) / "models"
ENGINES = ("fast", "reference")
SMALL_OPERATORS = "add$|mul$|clamp|rescale|table|matmul$|reduce_sum|concat$|transpose$|select|cast$"
MIN_ROUNDS = 3


def call(*words: object) -> str:
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError((done.stderr or done.stdout).strip().splitlines()[-1])
    return done.stdout


def medians(timers: list[Callable[[], float]], seconds: float) -> list[float]:
    """Takes turns, so that a change in the machine's speed hits all."""
    rounds: list[list[float]] = []
    end = perf_counter() + seconds
    while len(rounds) < MIN_ROUNDS or perf_counter() < end:
        rounds.append([timer() for timer in timers])
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def timed(job: Callable[[], object]) -> float:
    start = perf_counter()
    job()
    return perf_counter() - start


@contextmanager
def without_warnings() -> Iterator[None]:
    """Arm's model remarks on the file's version, on standard output, at every run."""
    kept = os.dup(1)
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 1)
    try:
        yield
    finally:
        ctypes.CDLL(None).fflush(None)
        os.dup2(kept, 1)
        os.close(kept)


def write_test(model: Path, inputs: Arrays, folder: Path) -> list[Path]:
    """Converts the model and describes it in desc.json. Returns where its outputs will be."""
    folder.mkdir()
    call(TENON, "convert", model, "-o", folder / "model.tosa")
    info = json.loads(call(TENON, "info", folder / "model.tosa", "--json"))
    desc: dict[str, object] = {"tosa_file": "model.tosa"}
    for key, role in ("ifm", "inputs"), ("ofm", "outputs"):
        desc[f"{key}_name"] = [tensor["name"] for tensor in info[role]]
        desc[f"{key}_file"] = [f"{key}-{k}.npy" for k in range(len(info[role]))]
    (folder / "desc.json").write_text(json.dumps(desc))
    for k, array in enumerate(inputs):
        np.save(folder / f"ifm-{k}.npy", array)
    return [folder / f"ofm-{k}.npy" for k in range(len(info["outputs"]))]


def time_test(folder: Path, engine: str) -> float:
    """The second of two in a batch, by the batch's own clock, so that the process is warm."""
    with tempfile.TemporaryDirectory(dir=folder.parent) as name:
        tree, results = Path(name), Path(name) / "results"
        for copy in "ab":
            (tree / copy).symlink_to(folder)
        flags = ["--output_dir", results, "--engine", engine, "--threads", 1]
        call(TENON, "refmodel", "--batch", tree, *flags)
        *_, last = ElementTree.parse(results / "junit.xml").iter("testcase")
    return float(last.attrib["time"])


def time_model(model: Path, folder: Path, seconds: float) -> tuple[list[float], int]:
    """Arm's time, each engine's for the same test, and each engine's for one more inference. Also
    how many output elements differ from Arm's."""
    from tosa_tools.tosa_reference_model import GraphStatus, run  # reads OMP_NUM_THREADS

    inputs = stored_cases(model)[0].inputs
    files = write_test(model, inputs, folder)
    graph = (folder / "model.tosa").read_bytes()
    theirs, status = run(graph, inputs)
    if status != GraphStatus.TOSA_VALID:
        raise RuntimeError(f"Arm's model gives {status}")
    differing = 0
    for engine in ENGINES:
        call(TENON, "refmodel", "--test_desc", folder / "desc.json", "--engine", engine)
        differing += sum(map(count_differences, map(np.load, files), theirs))

    timers = [lambda: timed(lambda: run(graph, inputs))]
    timers += [lambda: time_test(folder, "fast"), lambda: time_test(folder, "reference")]
    times = medians(timers, seconds)
    for engine, runs in zip(ENGINES, (50, MIN_ROUNDS), strict=True):
        flags = ["--engine", engine, "--runs", runs, "--json"]
        times.append(
            json.loads(call(TENON, "bench", folder / "model.tosa", *flags))["median_us"] / 1e6
        )
    return times, differing


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row("---", *["--:"] * (len(cells) - 1))


def compare_models(models: dict[str, Path], scratch: Path, seconds: float) -> None:
    print_header(
        *("Model", "Arm's model", "Test, fast", "Test, reference"),
        *("Inference, fast", "Inference, reference", "Elements that differ"),
    )
    ratios = []
    for number, (name, model) in enumerate(models.items()):
        with without_warnings():
            (theirs, *ours), differing = time_model(model, scratch / str(number), seconds)
        ratios.append([theirs / time for time in ours])
        cells = [f"{time * 1e3:.3g} ms ({theirs / time:.1f}x)" for time in ours]
        print_row(name, f"{theirs * 1e3:.4g} ms", *cells, differing)
    means = [f"**{statistics.geometric_mean(each):.1f}x**" for each in zip(*ratios, strict=True)]
    print_row("**Geometric mean**", "", *means, "")
    print(
        "\nOne thread, without process start. Arm's model is one call of its Python binding, which"
    )
    print("loads, checks and runs a graph in memory. A 'test' does that from file to file, with")
    print("every REQUIRE checked; an 'inference' is one more run of a loaded model.")


def compare_trees(tree: Path, seconds: float) -> None:
    package = Path(str(importlib.metadata.distribution("tosa-tools").locate_file("tosa_tools")))
    library = package / "tosa_reference_model" / "libtosa_reference_generate_lib.so"
    call(
        *(Path(sys.executable).with_name("tosa_verif_build_tests"), "-o", tree),
        *("--filter", SMALL_OPERATORS, "--tensor-dim-range", "1,10", "--tosa-version", "1.0.2"),
        *("--extension", "none", "--generate-lib-path", library),
    )
    cases = sorted(tree.rglob("desc.json"))

    def one_process_each() -> None:
        for desc in cases:
            call(package / "bin" / "tosa_reference_model", "--test_desc", desc)

    def afresh(job: Callable[[], object]) -> float:
        for result in tree.rglob("ref-*.npy"):
            result.unlink()
        return timed(job)

    batch = (TENON, "refmodel", "--batch", tree)
    timers = [lambda: afresh(one_process_each), lambda: afresh(lambda: call(*batch))]
    timers.append(lambda: afresh(lambda: call(*batch, "--threads", 1)))
    theirs, *ours = medians(timers, seconds)
    print_header(
        *("Tree", "Arm's model, one process after another"),
        *(f"--batch, {os.cpu_count()} cores", "--batch, one thread"),
    )
    cells = [f"{time * 1e3:.3g} ms ({theirs / time:.1f}x)" for time in ours]
    print_row(f"{len(cases)} small cases", f"{theirs:.3g} s", *cells)


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench WHAT=tosa ARGS='...'", description=__doc__)
    parser.add_argument("--only", default="", metavar="REGEX", help="models that match, or 'tree'")
    parser.add_argument("--seconds", type=float, default=2, help="of timing for each (default 2)")
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    found = find_models(CORPUS)
    models = {name: found[name] for name in CORE if name in found and re.search(options.only, name)}
    print(f"\nArm's reference model from tosa-tools {importlib.metadata.version('tosa-tools')}")
    with tempfile.TemporaryDirectory(prefix="tenon-bench-") as scratch:
        try:
            if models:
                compare_models(models, Path(scratch), options.seconds)
            elif not found:
                print(f"No models in {CORPUS}; TENON_CORPUS says where the corpus is.")
            if re.search(options.only, "tree"):
                compare_trees(Path(scratch) / "tree", options.seconds)
        except RuntimeError as error:
            sys.exit(f"bench: {error}")


if __name__ == "__main__":
    main()
