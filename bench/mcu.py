"""Measures emitted models on emulated Cortex-M cores: RAM, flash and executed instructions."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench import boards
from bench.models import stored_cases

ROOT = Path(__file__).resolve().parent.parent
TENON = Path(os.environ.get("TENON", ROOT / "build" / "tenon"))
CORPUS = Path(os.environ.get("TENON_CORPUS", ROOT.parent / "shared" / "corpus"))
MLPERF_TINY = ("kws_int8", "resnet8_int8", "vww_int8", "anomaly_int8")
# Its C++ prints the total, so this runs in a process of its own.
MICRO_SCRIPT = """
import sys
from tflite_micro import runtime
runtime.Interpreter.from_file(sys.argv[1], arena_size=1 << 22).print_allocations()
"""


@dataclass
class Figures:
    name: str
    multiply_adds: int
    weight_bytes: int
    micro_arena: int
    default: dict[boards.Core, boards.Inference]
    least_ram: boards.Inference  # on the M4


def micro_arena(model: Path) -> int:
    said = boards.call(sys.executable, "-c", MICRO_SCRIPT, model)
    return int(re.findall(r"Arena allocation total (\d+) bytes", said)[0])


def least_max_ram(model: Path, folder: Path) -> int:
    """A refusal states the least that would do."""
    words = [str(TENON), "emit-c", str(model), "-o", str(folder), "--max-ram", "1"]
    refusal = subprocess.run(words, capture_output=True, text=True).stderr
    return int(re.findall(r"least\D*([\d,]+)", refusal)[0].replace(",", ""))


def measure(model: Path, folder: Path) -> Figures:
    case = stored_cases(model)[0]

    def emit(*more: object) -> int:
        said = boards.call(TENON, "emit-c", model, "-o", folder, "--name", "model", "--json", *more)
        return int(json.loads(said)["weight_bytes"])

    def infer(core: boards.Core) -> boards.Inference:
        inference = boards.infer(core, folder, case.inputs[0].tobytes())
        if inference.output != case.expected[0].tobytes():
            sys.exit(f"{model}: the output on {core.name} is not the stored one")
        return inference

    weight_bytes = emit()
    default = {core: infer(core) for core in boards.CORES}
    emit("--max-ram", least_max_ram(model, folder))
    return Figures(
        name=model.parent.name,
        multiply_adds=json.loads(boards.call(TENON, "info", model, "--json"))["multiply_adds"],
        weight_bytes=weight_bytes,
        micro_arena=micro_arena(model),
        default=default,
        least_ram=infer(boards.M4),
    )


def print_table(title: str, heads: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    print(f"{title}\n\n| Model | {' | '.join(heads)} |\n|---|{'--:|' * len(heads)}")
    for row in rows:
        cells = (f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |")
    print()


def memory_row(figures: Figures) -> list[object]:
    default = figures.default[boards.M4]
    ram = [default.ram, figures.least_ram.ram, figures.micro_arena]
    flash = [default.flash, default.flash - figures.weight_bytes]
    return [figures.name, *ram, *flash, max(each.stack for each in figures.default.values())]


def instruction_row(figures: Figures) -> list[object]:
    counts = [each.instructions for each in (*figures.default.values(), figures.least_ram)]
    cells = [f"{count / 1e6:.2f} ({count / figures.multiply_adds:.2f})" for count in counts]
    return [figures.name, figures.multiply_adds, *cells]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.mcu", description=__doc__)
    parser.add_argument(
        "folders",
        nargs="*",
        type=Path,
        default=[CORPUS / "models" / name for name in MLPERF_TINY],
        help="each with model.tflite, 0/input-0.npy and 0/expected-0.npy (default: MLPerf Tiny)",
    )
    measured = []
    for folder in parser.parse_args().folders:
        if not (folder / "model.tflite").is_file() or not (folder / "0").is_dir():
            parser.error(f"{folder} lacks model.tflite or the folder 0")
        print(f"measuring {folder.name}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as work:
            measured.append(measure(folder.resolve() / "model.tflite", Path(work)))
    print_table(
        "Bytes on Cortex-M4",
        ["RAM", "Least RAM", "tflite-micro's arena", "Flash", "Code", "Stack, worst core"],
        [memory_row(figures) for figures in measured],
    )
    print_table(
        "Millions of instructions per inference (and instructions per multiply-add)",
        ["Multiply-adds", *(core.name for core in boards.CORES), "M4, DSP, least RAM"],
        [instruction_row(figures) for figures in measured],
    )


if __name__ == "__main__":
    main()
