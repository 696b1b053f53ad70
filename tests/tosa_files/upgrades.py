"""Upgrades every valid case of a corpus of old TOSA tests to 1.0, and runs it in Arm's model.

The outputs must be those that Arm's model of the case's own day gave. With --via, each case is
first written in an older version.
"""

import argparse
import collections
import json
import os
import pickle
import re
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import ml_dtypes
import numpy as np
from conformance import arm, compare
from tosa_tools import tosa_reference_model

from tosa_files import flat

ROOT = Path(__file__).resolve().parents[2]
FP8 = (ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2)
DTYPES = [None, bool, np.int8, np.int8, np.int16, np.int32, np.int64, np.float32, np.float16]
DTYPES += [ml_dtypes.bfloat16, np.int64, *FP8]
PLAIN = (1, 3, 4, 5, 7, 8)  # the codes of the types that Arm's Python module takes
# Sums may be taken in any order, so their error is measured against the largest result.
SUMS = re.compile("conv|matmul|fully_connected|avg_pool|reduce_sum|fft|resize|while|cond|examples")


class RefusedError(Exception):
    pass


def convert(tenon, source, target, version):
    command = [tenon, "convert", source, "-o", target, "--to", version, "--exact"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode == 3:
        raise RefusedError(done.stderr.split(".tosa: ", 1)[1].strip())
    assert done.returncode == 0, done.stderr


def run_apart(graph, inputs):
    """Arm's model ends the process on some graphs, so it runs in a fork of this one."""
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            os.environ["PATH"] = ""  # so that it starts no debugger
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            os.dup2(1, 2)
            outputs, status = tosa_reference_model.run(graph, inputs, debug_filename=os.devnull)
            with open(writer, "wb") as pipe:
                pickle.dump((status.name, [output.tobytes() for output in outputs]), pipe)
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader, "rb") as pipe:
        answer = pipe.read()
    os.waitpid(child, 0)
    return pickle.loads(answer) if answer else ("a crash", [])


def run_program(graph, inputs, block, work):
    """The Python module lacks int4, int48, shapes and the floats that NumPy lacks."""
    desc = {"tosa_file": graph.name, "ifm_name": block.texts(3), "ofm_name": block.texts(4)}
    desc["ifm_file"] = [f"in-{k}.npy" for k in range(len(inputs))]
    desc["ofm_file"] = [f"out-{k}.npy" for k in range(len(desc["ofm_name"]))]
    (work / "desc.json").write_text(json.dumps(desc))
    for file, array in zip(desc["ifm_file"], inputs, strict=True):
        np.save(work / file, array.view(np.uint8) if array.dtype == FP8[1] else array)
    outcome, _ = arm.run_model(work, work, "--tosa_level", "NONE")
    if outcome != "valid":
        return outcome, []
    return "TOSA_VALID", [compare.read_npy(work / file)[2] for file in desc["ofm_file"]]


def difference(got, want, dtype, is_sum, tolerance):
    if got.size != want.size:
        return f"{got.size} elements, wanted {want.size}"
    if want.dtype.kind != "f":
        wrong = got != want.astype(dtype)  # an unsigned type is now signless
    else:
        got, want = got.astype(float), want.astype(float)
        floor = np.abs(want[np.isfinite(want)]).max(initial=0)
        with np.errstate(invalid="ignore"):
            near = np.abs(got - want) <= tolerance * (
                np.abs(want) + (floor if is_sum else min(floor, 1))
            )
        if dtype not in FP8:  # the specification lets subnormals be flushed
            near |= np.maximum(np.abs(got), np.abs(want)) < float(ml_dtypes.finfo(dtype).tiny)
        wrong = ~((near & np.isfinite(want)) | (got == want) | (np.isnan(got) & np.isnan(want)))
    at = wrong.argmax() if wrong.any() else None
    return "" if at is None else f"element {at} is {got[at]}, wanted {want[at]}"


def tolerance_of(case):
    """By the narrowest type in the case's name, since old models did not always round to it."""
    widths = (("f8e", 0.25), ("bf16", 2**-5), ("f16", 2**-7), ("", 2e-5))
    return next(tolerance for word, tolerance in widths if word in case.name)


def check(case, tenon, via, work):
    """Returns what is wrong, or ""."""
    desc = json.loads((case / "desc.json").read_text())
    source = case / desc["tosa_file"]
    for version in [*via, "tosa"]:
        convert(tenon, source, source := work / f"{version}.tosa", version)
    graph = source.read_bytes()
    block = flat.blocks(graph)[0]
    dtypes = {tensor.text(0): DTYPES[tensor.number(2)] for tensor in block.children(2)}
    files = dict(zip(desc["ifm_name"], desc["ifm_file"], strict=True))
    inputs = [np.load(case / files[n]).astype(dtypes.get(n, np.int64)) for n in block.texts(3)]
    plain = {tensor.text(0) for tensor in block.children(2) if tensor.number(2) in PLAIN}
    if plain.issuperset(block.texts(3) + block.texts(4)):
        status, outputs = run_apart(graph, inputs)
    else:
        status, outputs = run_program(source, inputs, block, work)
    if status != "TOSA_VALID":
        return f"Arm's model gives {status}"
    results = dict(zip(block.texts(4), outputs, strict=True))
    for name, file in zip(desc["ofm_name"], desc["ofm_file"], strict=True):
        dtype = dtypes.get(name, np.int64)
        got, want = np.frombuffer(results[name], dtype), np.load(case / f"expected-{file}").ravel()
        if fault := difference(got, want, dtype, SUMS.search(str(case)), tolerance_of(case)):
            return f"{name}: {fault}"
    return ""


def valid_cases(corpus, only, work):
    for archive in sorted(corpus.glob("*.tar.xz")):
        with tempfile.TemporaryDirectory(dir=work) as folder, tarfile.open(archive) as tar:
            tar.extractall(folder, [m for m in tar if re.search(only, m.name)], filter="data")
            for status in sorted(Path(folder).rglob("status")):
                if status.read_text().strip() == "valid":
                    yield status.parent.relative_to(folder), status.parent


def main():
    parser = argparse.ArgumentParser(prog="make peers WHAT=upgrades", description=__doc__)
    parser.add_argument("--corpus", type=Path, default=ROOT.parent / "shared" / "corpus" / "tosa")
    parser.add_argument("--tenon", type=Path, default=ROOT / "build" / "tenon")
    parser.add_argument("--only", default="", metavar="REGEX", help="cases whose name matches")
    parser.add_argument("--via", action="append", default=[], help="tosa-0.80 or tosa-0.30")
    options = parser.parse_args()
    counts, refusals = collections.Counter(), collections.Counter()
    with tempfile.TemporaryDirectory() as work:
        for name, case in valid_cases(options.corpus, options.only, work):
            try:
                fault = check(case, options.tenon, options.via, Path(work))
            except RefusedError as refusal:
                reason = re.sub(r"node \d+ \((\w+)[^)]*\)", r"\1", str(refusal))
                refusals[re.sub(r"\[[^]]*\]", "[...]", reason)] += 1
                counts["refused"] += 1
                continue
            counts["different" if fault else "equal"] += 1
            if fault:
                print(f"{name}: {fault}", flush=True)
    for reason, count in sorted(refusals.items()):
        print(f"{count:5} refused: {reason}")
    print(", ".join(f"{counts[word]} {word}" for word in ("equal", "different", "refused")))
    return 0 if counts["equal"] and not counts["different"] else 1


if __name__ == "__main__":
    sys.exit(main())
