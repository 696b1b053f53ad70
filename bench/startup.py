"""File to first result, and peak resident memory, each in a fresh process."""

import json
import re
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

from .engines import BUILD, LiteRT, Tenon, tenon_library
from .models import random_inputs


@dataclass
class Startup:
    seconds: float
    peak_bytes: float  # the growth of a Python process that has already loaded the library
    process_bytes: float = 0  # all of the command's process


def medians(command: list[str | Path], repeats: int) -> tuple[float, float]:
    """Seconds and bytes."""
    reports = [
        json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
        for _ in range(repeats)
    ]
    return (
        statistics.median(report["load_us"] for report in reports) / 1e6,
        statistics.median(report["peak_resident_bytes"] for report in reports),
    )


def from_python(side: str, model: Path, threads: int, repeats: int) -> tuple[float, float]:
    return medians([sys.executable, "-m", __name__, side, model, str(threads)], repeats)


def of_tenon(model: Path, threads: int, repeats: int) -> Startup:
    flags = ["--json", "--runs", "1", "--threads", str(threads)]
    _, process_bytes = medians([BUILD / "tenon", "bench", model, *flags], 1)
    return Startup(*from_python("Tenon", model, threads, repeats), process_bytes)


def of_litert(model: Path, threads: int, repeats: int) -> Startup:
    return Startup(*from_python("LiteRT", model, threads, repeats))


def memory(field: str) -> int:
    found = re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return int(found[1]) * 1024 if found else 0


def first_result_of_litert(model: Path, threads: int) -> float:
    start = perf_counter()
    engine = LiteRT(model, threads)
    seconds = perf_counter() - start
    for detail in engine.input_details:
        engine.interpreter.set_tensor(detail["index"], random_inputs([detail], 0)[0])
    return seconds + engine.time_with_python(1)


def first_result_of_tenon(model: Path, threads: int) -> float:
    start = perf_counter()
    engine = Tenon(model, threads)
    seconds = perf_counter() - start
    inputs = random_inputs(engine.input_details, 0)
    engine.bind(engine.library.tn_context_bind_input, inputs)
    return seconds + engine.time(1)


def report(side: str, model: Path, threads: int) -> None:
    """Starting Python and loading either library count towards neither figure."""
    random_inputs([{"dtype": "float32", "shape": [1]}], 0)  # NumPy imports its generator lazily
    tenon_library()
    before = memory("VmRSS")
    seconds = (first_result_of_tenon if side == "Tenon" else first_result_of_litert)(model, threads)
    json.dump(
        {"load_us": seconds * 1e6, "peak_resident_bytes": memory("VmHWM") - before}, sys.stdout
    )


if __name__ == "__main__":
    report(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))
