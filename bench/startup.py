"""File to first result, and peak resident memory, each in a fresh process."""

import json
import re
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

from .engines import BUILD, LiteRT
from .models import random_inputs


@dataclass
class Startup:
    seconds: float
    peak_bytes: float


def measure(command: list[str | Path], repeats: int) -> Startup:
    reports = [
        json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
        for _ in range(repeats)
    ]
    return Startup(
        statistics.median(report["load_us"] for report in reports) / 1e6,
        statistics.median(report["peak_resident_bytes"] for report in reports),
    )


def of_tenon(model: Path, threads: int, repeats: int) -> Startup:
    """The memory is the whole process's, libraries included."""
    flags = ["--json", "--runs", "1", "--threads", str(threads)]
    return measure([BUILD / "tenon", "bench", model, *flags], repeats)


def of_litert(model: Path, threads: int, repeats: int) -> Startup:
    """Python and the import of LiteRT count towards neither figure."""
    return measure([sys.executable, "-m", __name__, model, str(threads)], repeats)


def memory(field: str) -> int:
    found = re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return int(found[1]) * 1024 if found else 0


def report_litert(model: Path, threads: int) -> None:
    random_inputs([{"dtype": "float32", "shape": [1]}], 0)  # NumPy imports its generator lazily
    before, start = memory("VmRSS"), perf_counter()
    engine = LiteRT(model, threads)
    seconds = perf_counter() - start
    for detail in engine.input_details:
        engine.interpreter.set_tensor(detail["index"], random_inputs([detail], 0)[0])
    seconds += engine.time_with_python(1)
    json.dump(
        {"load_us": seconds * 1e6, "peak_resident_bytes": memory("VmHWM") - before}, sys.stdout
    )


if __name__ == "__main__":
    report_litert(Path(sys.argv[1]), int(sys.argv[2]))
