"""How CPU time and memory grow with a model's nodes and with its weights.

Each row is the command in a fresh process: the least of a few runs, or with --instructions the
count under Valgrind, which no other work on the machine disturbs.
"""

import argparse
import os
import re
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tests.helpers import tflite_builder as builder

from .graphs import residual_chain

TENON = Path(__file__).resolve().parent.parent / "build" / "tenon"
WIDTH = 4096  # of a layer, whose weights then take 64 MiB
MOST_GROWTH = 1.1  # times that of the model itself


@dataclass
class Cost:
    time: float  # CPU seconds outside the kernel, or instructions
    bytes: int  # resident at the peak, mapped pages of files included


def run_once(words: list[str]) -> Cost:
    """A process's peak starts at its parent's, so a small one in between measures it."""
    script = (
        "import os, sys; pid = os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]); "
        "_, status, use = os.wait4(pid, 0); "
        "print(use.ru_utime, use.ru_maxrss); sys.exit(status != 0)"
    )
    done = subprocess.run([sys.executable, "-S", "-c", script, *words], capture_output=True)
    if done.returncode:
        sys.exit(done.stderr.decode())
    seconds, kilobytes = done.stdout.split()[-2:]
    return Cost(float(seconds), int(kilobytes) * 1024)


def count_instructions(words: list[str]) -> int:
    tool = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"]
    log = subprocess.run([*tool, *words], capture_output=True, text=True, check=True).stderr
    return int(re.findall(r"I +refs: +([\d,]+)", log)[0].replace(",", ""))


def measure(arguments: list[object], runs: int, instructions: bool) -> Cost:
    words = [str(word) for word in (TENON, *arguments)]
    cost = min((run_once(words) for _ in range(runs)), key=lambda each: each.time)
    return Cost(count_instructions(words), cost.bytes) if instructions else cost


def write_chain(path: Path, nodes: int) -> np.ndarray:
    path.write_bytes(residual_chain(nodes))
    return np.ones([1, 8, 8, 16], "int8")


def write_layers(path: Path, layers: int) -> np.ndarray:
    """Float layers, whose weights follow the FlatBuffer. Each keeps a vector of ones as it is."""
    model, size, start = builder.Model(), 4 * WIDTH * WIDTH, 1 << 16
    x = model.input("float32", [1, WIDTH])
    for layer in range(layers):
        buffer = builder.schema.BufferT()
        buffer.offset, buffer.size = start + layer * size, size
        model.root.buffers.append(buffer)
        weights = model.tensor("float32", [WIDTH, WIDTH], buffer=layer + 1)
        settings = builder.options("FullyConnected")
        x = model.op("FULLY_CONNECTED", [x, weights, None], model.like(x), settings)
    model.output(x)
    with path.open("wb") as file:
        file.write(bytes(model.pack()).ljust(start, b"\0"))
        for _ in range(layers):
            file.write(struct.pack("<f", 1 / WIDTH) * (WIDTH * WIDTH))
    return np.ones([1, WIDTH], "float32")


def jobs(folder: Path, text: bool) -> Iterator[tuple[str, list[object]]]:
    """Each converted file is run, must give the original's result, and is then removed."""
    model, results = folder / "m.tflite", folder / "output-0.npy"
    flags = ["-i", folder / "x.npy", "-o", folder, "--threads", 1]
    yield "load and compile", ["info", model]
    yield "run", ["run", model, *flags]
    wanted = np.load(results)
    yield "run, reference engine", ["run", model, *flags, "--engine", "reference"]
    for suffix in ["circle", "tosa"] + ["mlir", "json"] * text:
        converted = model.with_suffix(f".{suffix}")
        yield f"convert to .{suffix}", ["convert", model, "-o", converted]
        yield f"run the .{suffix}", ["run", converted, *flags]
        np.testing.assert_array_equal(np.load(results), wanted)
        converted.unlink()
    if text:
        yield "convert -O", ["convert", model, "-O", "-o", os.devnull, "--to", "circle"]
        yield "emit-c", ["emit-c", model, "-o", folder]


def compare(
    title: str,
    write: Callable[[Path, int], np.ndarray],
    size: int,
    runs: int,
    instructions: bool,
) -> bool:
    """Prints a table, and says whether every cost grew in proportion."""
    rows: dict[str, list[Cost]] = {}
    for each in size, 10 * size:
        with tempfile.TemporaryDirectory() as name:
            np.save(Path(name, "x.npy"), write(Path(name, "m.tflite"), each))
            for job, arguments in jobs(Path(name), text=write is write_chain and not instructions):
                rows.setdefault(job, []).append(measure(arguments, runs, instructions))
    scale, unit = (1e-6, "M instructions") if instructions else (1e3, "ms of user time")
    print(f"\n| {title} | {unit} | Growth | Peak MB | Growth |\n|---|---|---|---|---|")
    for job, (small, large) in rows.items():
        print(
            f"| {job} | {small.time * scale:,.0f} to {large.time * scale:,.0f} "
            f"| {large.time / small.time:.1f}x | {small.bytes / 1e6:,.0f} to "
            f"{large.bytes / 1e6:,.0f} | {large.bytes / small.bytes:.1f}x |"
        )
    return all(
        large.bytes < 10 * MOST_GROWTH * small.bytes
        and (not instructions or large.time < 10 * MOST_GROWTH * small.time)
        for small, large in rows.values()
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench WHAT=scale", description=__doc__)
    parser.add_argument("--only", choices=["nodes", "weights"])
    parser.add_argument("--nodes", type=int, default=1000, help="of the smaller graph")
    parser.add_argument(
        "--instructions", action="store_true", help="for the nodes, in binary formats"
    )
    flags = parser.parse_args()
    proportional, runs = True, 1 if flags.instructions else 3
    if flags.only != "weights":
        title = f"{flags.nodes:,} to {10 * flags.nodes:,} nodes"
        proportional &= compare(title, write_chain, flags.nodes, runs, flags.instructions)
    if flags.only != "nodes":
        proportional &= compare("0.27 to 2.7 GB of weights", write_layers, 4, 1, False)
    sys.exit(None if proportional else "a cost grew by 11 times or more")


if __name__ == "__main__":
    main()
