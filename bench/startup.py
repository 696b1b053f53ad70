"""File to first result, and peak resident memory, each in a fresh process."""

import json
import os
import re
import sys
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from subprocess import PIPE, Popen, check_output
from time import perf_counter

from .engines import BUILD, LiteRT, Tenon, pin, tenon_library
from .figures import Startup
from .models import Model, random_inputs


def parsed(report: str | bytes) -> Startup:
    fields = json.loads(report)
    return Startup(fields["load_us"] / 1e6, fields["peak_resident_bytes"])


def in_fresh_processes(trials: list[tuple[str, Path]], threads: int) -> list[Startup]:
    """They all start Python at once, which takes longest, and are then timed one by one."""
    with ExitStack() as stack:
        commands = ([sys.executable, "-m", __name__, side, str(path)] for side, path in trials)
        children = [
            stack.enter_context(Popen([*command, str(threads)], stdin=PIPE, stdout=PIPE))
            for command in commands
        ]
        try:
            if not all(child.stdout and child.stdout.readline() for child in children):
                raise RuntimeError("a fresh process could not start")
            return [parsed(child.communicate(b"\n")[0]) for child in children]
        finally:
            for child in children:
                child.kill()


def of_both(model: Model, threads: int, repeats: int) -> dict[str, Startup]:
    """Medians. The sides take turns, so that a change in the machine's speed hits both."""
    files = {"Tenon": model.path, "LiteRT": model.tflite}
    starts = in_fresh_processes([*files.items()] * repeats, threads)
    found = {
        side: Startup(median(s.seconds for s in own), median(s.peak_bytes for s in own))
        for side, own in zip(files, (starts[::2], starts[1::2]), strict=True)
    }
    flags = "--json", "--runs", "1", "--threads", str(threads)
    whole = parsed(check_output([BUILD / "tenon", "bench", model.path, *flags]))
    found["Tenon"].process_bytes = whole.peak_bytes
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
    pin(threads)
    input("ready\n")
    before = memory("VmRSS")
    seconds = (first_result_of_tenon if side == "Tenon" else first_result_of_litert)(model, threads)
    growth = memory("VmHWM") - before
    print(json.dumps({"load_us": seconds * 1e6, "peak_resident_bytes": growth}), flush=True)
    os._exit(0)  # sooner than Python would


if __name__ == "__main__":
    report(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))
