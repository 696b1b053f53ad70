"""File to first result, and peak resident memory, each in a fresh process."""

import json
import re
import subprocess
import sys
from pathlib import Path
from statistics import median
from time import perf_counter

from .engines import BUILD, LiteRT, Tenon, tenon_library
from .figures import Startup
from .models import Model, random_inputs


def reported(*command: str | Path) -> Startup:
    report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return Startup(report["load_us"] / 1e6, report["peak_resident_bytes"])


def of_both(model: Model, threads: int, repeats: int) -> dict[str, Startup]:
    """Medians. The sides take turns, so that a change in the machine's speed hits both."""
    files = {"Tenon": model.path, "LiteRT": model.tflite}
    rounds = [
        [reported(sys.executable, "-m", __name__, *side, str(threads)) for side in files.items()]
        for _ in range(repeats)
    ]
    found = {
        side: Startup(median(s.seconds for s in starts), median(s.peak_bytes for s in starts))
        for side, starts in zip(files, zip(*rounds, strict=True), strict=True)
    }
    flags = "--json", "--runs", "1", "--threads", str(threads)
    found["Tenon"].process_bytes = reported(BUILD / "tenon", "bench", model.path, *flags).peak_bytes
    return found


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
