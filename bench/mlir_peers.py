"""Takes the core models through MLIR both ways, and prints a Markdown table.

In: tosa-converter-for-tflite's text runs in Tenon, and is compared with Arm's reference model on
the same graph and with Tenon's time on the .tflite. Out: IREE compiles Tenon's export, and is
compared with Tenon. Runs in the environment of requirements/tosa.txt, and calls the programs of
requirements/mlir.txt.
"""

import argparse
import json
import re
import sys
import tempfile
from pathlib import Path

import numpy as np

from .arm_model import CORPUS, ENGINES, ROOT, TENON, call, medians, print_header, print_row
from .models import CORE, Arrays, count_differences, find_models, stored_cases

ARM_TOOLS = Path(sys.executable).parent
MOST_TIME_RATIO = 1.2
IREE_TARGET = (
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=generic",
)


def save_inputs(inputs: Arrays, folder: Path) -> list[Path]:
    paths = [folder / f"input-{k}.npy" for k in range(len(inputs))]
    for path, array in zip(paths, inputs, strict=True):
        np.save(path, array)
    return paths


def run_tenon(model: Path, inputs: Arrays, folder: Path, engine: str = "fast") -> Arrays:
    flags = [word for path in save_inputs(inputs, folder) for word in ("-i", path)]
    call(TENON, "run", model, *flags, "-o", folder, "--engine", engine)
    return [np.load(path) for path in sorted(folder.glob("output-*.npy"))]


def differences(got: Arrays, expected: Arrays) -> int:
    """TOSA's own types have no sign, so integers are compared by their bits."""
    return sum(
        count_differences(ours.view(theirs.dtype), theirs)
        for ours, theirs in zip(got, expected, strict=True)
    )


def signless(arrays: Arrays) -> Arrays:
    return [array.view(array.dtype.str.replace("u", "i")) for array in arrays]


def serialize_for_arm(peers: Path, model: Path, folder: Path) -> bytes:
    """Without Tenon. The converter's text is of an older MLIR than Arm's tools read, so this goes
    by bytecode; and Arm's model takes no open sizes, so the batch is set to 1 in the text."""
    call(peers / "tosa-converter-for-tflite", model, "--bytecode", "-o", folder / "arm.mlirbc")
    text = call(
        ARM_TOOLS / "tosa-opt", folder / "arm.mlirbc", "--tosa-convert-integer-type-to-signless"
    )
    text = re.sub(r"(tosa\.const_shape +values\(dense<\[)-1", r"\g<1>1", text.replace("?x", "1x"))
    (folder / "arm.mlir").write_text(text)
    call(
        ARM_TOOLS / "tosa-translate", "--serialize", folder / "arm.mlir", "-o", folder / "arm.tosa"
    )
    return (folder / "arm.tosa").read_bytes()


def compare_with_arm(peers: Path, model: Path, converted: Path, folder: Path) -> int:
    from tosa_tools.tosa_reference_model import GraphStatus, run

    graph = serialize_for_arm(peers, model, folder)
    differing = 0
    for case in stored_cases(model):
        theirs, status = run(graph, signless(case.inputs))
        if status != GraphStatus.TOSA_VALID:
            raise RuntimeError(f"Arm's model gives {status} for {model}")
        for engine in ENGINES:
            differing += differences(run_tenon(converted, case.inputs, folder, engine), theirs)
    return differing


def time_ratio(converted: Path, model: Path, seconds: float) -> float:
    """By each round's fastest run, which other work on the machine disturbs least."""

    def microseconds(path: Path) -> float:
        return float(json.loads(call(TENON, "bench", path, "--runs", 50, "--json"))["min_us"])

    ours, base = medians([lambda: microseconds(converted), lambda: microseconds(model)], seconds)
    return ours / base


def compare_with_iree(peers: Path, model: Path, folder: Path) -> int:
    call(TENON, "convert", model, "-o", folder / "export.mlir")
    call(peers / "iree-compile", folder / "export.mlir", *IREE_TARGET, "-o", folder / "export.vmfb")
    differing = 0
    for case in stored_cases(model):
        ours = run_tenon(model, case.inputs, folder)
        results = [folder / f"iree-{k}.npy" for k in range(len(ours))]
        call(
            *(peers / "iree-run-module", f"--module={folder / 'export.vmfb'}", "--function=main"),
            *(f"--input=@{path}" for path in save_inputs(signless(case.inputs), folder)),
            *(f"--output=@{path}" for path in results),
        )
        differing += differences(ours, [np.load(path) for path in results])
    return differing


def compare(peers: Path, name: str, model: Path, options: argparse.Namespace) -> bool:
    with tempfile.TemporaryDirectory(prefix="tenon-mlir-") as scratch:
        folder = Path(scratch)
        converted = folder / "converted.mlir"
        call(peers / "tosa-converter-for-tflite", model, "--text", "-o", converted)
        from_arm = compare_with_arm(peers, model, converted, folder)
        ratio = time_ratio(converted, model, options.seconds)
        from_iree = None if options.no_iree else compare_with_iree(peers, model, folder)
    print_row(name, from_arm, f"{ratio:.2f}x", "not run" if from_iree is None else from_iree)
    return not from_arm and not from_iree and ratio <= MOST_TIME_RATIO


def main() -> None:
    parser = argparse.ArgumentParser(prog="make peers WHAT=mlir ARGS='...'", description=__doc__)
    parser.add_argument("--only", default="", metavar="REGEX", help="models that match")
    parser.add_argument("--seconds", type=float, default=2, help="of timing for each (default 2)")
    parser.add_argument("--no-iree", action="store_true", help="leave out the slow half")
    options = parser.parse_args()
    found = find_models(CORPUS)
    models = {name: found[name] for name in CORE if name in found and re.search(options.only, name)}
    if not models:
        sys.exit(f"No such models in {CORPUS}; TENON_CORPUS says where the corpus is.")
    try:
        peers = Path(call(ROOT / "scripts" / "python-env", "mlir").strip()) / "bin"
        print_header(
            *("Model", "Elements that differ from Arm's model"),
            *("Time against the .tflite", "Elements that differ in IREE"),
        )
        failed = [name for name, path in models.items() if not compare(peers, name, path, options)]
    except RuntimeError as error:
        sys.exit(f"mlir-peers: {error}")
    if failed:
        sys.exit(f"Different, or over {MOST_TIME_RATIO}x: {', '.join(failed)}")


if __name__ == "__main__":
    main()
