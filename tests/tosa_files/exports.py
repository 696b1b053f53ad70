"""Converts TFLite and Circle models to .tosa, for Arm's model to run and Vela to compile.

Arm's model must give what Tenon gives for the original, unless `tenon convert` says otherwise.
A model is a folder with model.tflite or model.circle, and inputs in 0/input-<k>.npy.
"""

import argparse
import collections
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from tosa_files import flat
from tosa_files.upgrades import DTYPES, ROOT, difference, run_program

CORE = "^((kws|resnet8|vww|anomaly|mobilenet_v2)_int8|(resnet8|vww|anomaly)_f32)$"


def call(*words):
    return subprocess.run(list(map(str, words)), capture_output=True, text=True)


def compare_with_arm(model, graph, tenon, work):
    files = sorted(model.parent.glob("0/input-*.npy"), key=lambda path: int(path.stem[6:]))
    done = call(tenon, "run", model, *(w for file in files for w in ("-i", file)), "-o", work)
    assert done.returncode == 0, done.stderr
    block = flat.blocks(graph.read_bytes())[0]
    dtypes = {tensor.text(0): DTYPES[tensor.number(2)] for tensor in block.children(2)}
    inputs = [np.load(f).astype(dtypes[n]) for f, n in zip(files, block.texts(3), strict=True)]
    status, outputs = run_program(graph, inputs, block, work)
    if status != "TOSA_VALID":
        return f"Arm's model gives {status}"
    for k, (name, output) in enumerate(zip(block.texts(4), outputs, strict=True)):
        got, want = np.frombuffer(output, dtypes[name]), np.load(work / f"output-{k}.npy").ravel()
        if fault := difference(got, want, dtypes[name], True, 1e-4):
            return f"{name}: {fault}"
    return ""


def compile_with_vela(vela, graph, work):
    for accelerator in ("ethos-u55-128", "ethos-u85-256"):
        done = call(vela, "--accelerator-config", accelerator, "--output-dir", work, graph)
        if done.returncode or "CPU operators = 0 " not in done.stdout:
            return (
                f"Vela, for {accelerator}: {(done.stdout + done.stderr).strip().splitlines()[-1]}"
            )
    return ""


def check(model, options, work):
    """Returns the outcome and what there is to say of it."""
    graph = work / "model.tosa"
    done = call(options.tenon, "convert", model, "-o", graph)
    if done.returncode:
        return "refused", done.stderr.strip().split(f"{model.name}: ")[-1]
    fault = compare_with_arm(model, graph, options.tenon, work)
    if fault and done.stderr:
        return "inexact, as announced", fault
    if not fault and options.vela and "int8" in model.parent.name:
        fault = compile_with_vela(options.vela, graph, work)
    return "different" if fault else "equal", fault


def main():
    parser = argparse.ArgumentParser(prog="make peers WHAT=tosa-exports", description=__doc__)
    parser.add_argument("--models", type=Path, default=ROOT.parent / "shared" / "corpus" / "models")
    parser.add_argument("--tenon", type=Path, default=ROOT / "build" / "tenon")
    parser.add_argument("--vela", type=Path, help="compile models named *int8* with this program")
    parser.add_argument("--only", default=CORE, metavar="REGEX", help="default: eight models")
    options = parser.parse_args()
    counts = collections.Counter()
    for model in sorted(options.models.rglob("model.*")):
        if re.search(options.only, model.parent.name) and (model.parent / "0").is_dir():
            with tempfile.TemporaryDirectory() as work:
                outcome, detail = check(model, options, Path(work))
            counts[outcome] += 1
            if detail:
                print(f"{model.parent.name}: {outcome}: {detail}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()))
    return 0 if counts["equal"] and not counts["different"] else 1


if __name__ == "__main__":
    sys.exit(main())
