"""Runs the cases through Tenon in one batch, and compares with what Arm's model gave."""

import ast
import json
import shutil
import subprocess
import xml.etree.ElementTree as ElementTree
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from conformance import arm

RUNS = {
    "reference": ["--engine", "reference"],
    "fast": ["--engine", "fast"],
    "precise": ["--precise_mode", "1"],
}


def read_npy(path: Path) -> tuple[str, tuple, bytes]:
    """The type, shape and bytes. NumPy refuses the type that Arm's model writes for fp8e5m2."""
    data = path.read_bytes()
    end = 10 + int.from_bytes(data[8:10], "little")
    header = ast.literal_eval(data[10:end].decode().strip("\0 \n"))
    return header["descr"].lstrip("<|"), header["shape"], data[end:]


def case_name(case: Path) -> str:
    return "/".join(case.parts[-3:])


def cases_in(folders: list[Path]) -> list[Path]:
    return [case for folder in folders for case in sorted(folder.iterdir()) if case.is_dir()]


def arm_outcome(case: Path) -> str:
    return (case / "arm" / "outcome").read_text().split("\n")[0]


def run_batch(folders: list[Path], tenon: Path, work: Path, flags: list[str]) -> dict[str, dict]:
    """Returns each case's outcome and reason, by name. Its files are in work/results/NAME."""
    shutil.rmtree(work, ignore_errors=True)
    for folder in folders:
        link = work / "cases" / folder.parent.name / folder.name
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(folder)
    command = [tenon, "refmodel", "--batch", work / "cases", "--output_dir", work / "results"]
    done = subprocess.run([*command, *flags], stdout=subprocess.DEVNULL)
    report = work / "results" / "junit.xml"
    if not report.exists():
        raise SystemExit(f"tenon refmodel ended with status {done.returncode} and no report")
    return {
        f"{test.get('classname')}/{test.get('name')}": {
            item.get("name"): item.get("value") for item in test.iter("property")
        }
        for test in ElementTree.parse(report).iter("testcase")
    }


def difference(mine: Path, theirs: Path) -> tuple[str, bool]:
    """How two files differ, if they do, and whether it is only in their values."""
    if not mine.exists():
        return f"{mine.name} is missing", False
    got, wanted = read_npy(mine), read_npy(theirs)
    if got[:2] != wanted[:2]:
        return f"{mine.name} is {got[0]} {got[1]}, Arm's is {wanted[0]} {wanted[1]}", False
    if got == wanted:
        return "", True
    dtype = got[0] if got[0][0] in "iu" or got[0] in ("f2", "f4", "f8") else f"u{got[0][1]}"
    a, b = np.frombuffer(got[2], dtype), np.frombuffer(wanted[2], dtype)
    at = int(np.argmax((a != b) & ((a == a) | (b == b))))
    return f"{mine.name}[{at}] is {a[at]}, Arm's is {b[at]}", True


def compare_output(case: Path, name: str, desc: dict, results: Path, precise: bool) -> str:
    rule = desc.get("meta", {}).get("compliance", {}).get("tensors", {}).get(name, {})
    files = arm.result_groups(desc)[name]
    if precise and desc["test_requirements"].get("bounds_file_required"):
        files = [*files, *(f"bounds_{file}" for file in files)]
    theirs = case / "arm" / "precise" if precise else case / "arm"
    found = [difference(results / file, theirs / file) for file in files]
    fault = "; ".join(text for text, _ in found if text)
    is_float = rule.get("data_type", "").startswith(("FP", "BF", "MX"))
    may_differ = is_float or (rule.get("mode") == "RESCALE_INEXACT" and not precise)
    if not fault or not may_differ or not all(only_values for _, only_values in found):
        return fault
    if precise:
        return compare_precise(files, results, theirs)
    status, messages = arm.verify(arm.verifier_flags(case, name, results, theirs / "precise"))
    return f"not compliant: {messages.strip().splitlines()[-1:]}; {fault}" if status else ""


def compare_precise(files: list[str], results: Path, theirs: Path) -> str:
    """Two float64 results may differ by the order of their sums, and by the maths library."""
    for file in files:
        got, wanted = np.load(results / file).ravel(), np.load(theirs / file).ravel()
        bounds = theirs / f"bounds_{file}"
        scale = np.abs(np.load(bounds).ravel()) if bounds.exists() else 0
        with np.errstate(all="ignore"):
            scale = np.maximum(np.nan_to_num(scale, posinf=0), np.abs(wanted))
            near = np.isfinite(wanted) & (np.abs(got - wanted) <= 1e-12 * scale)
        wrong = ~(near | (got == wanted) | (np.isnan(got) & np.isnan(wanted)))
        if wrong.any():
            at = int(wrong.argmax())
            return f"{file}[{at}] is {got[at]}, Arm's is {wanted[at]}"
    return ""


def compare_case(case: Path, mine: dict, results: Path, precise: bool) -> str:
    """What differs, or "" if nothing does."""
    wanted = arm_outcome(case)
    if mine["outcome"] != wanted:
        reason = mine.get("reason", "").split("test.tosa: ")[-1]
        return f"{mine['outcome']}, Arm's is {wanted}: {reason}"
    if wanted != "valid":
        return ""
    desc = json.loads((case / "desc.json").read_text())
    faults = (compare_output(case, n, desc, results, precise) for n in arm.result_groups(desc))
    return next(filter(None, faults), "")


def compare(folders: list[Path], tenon: Path, work: Path, run: str, jobs: int) -> dict[str, str]:
    outcomes = run_batch(folders, tenon, work, [*RUNS[run], "--threads", str(jobs)])

    def check(case: Path) -> tuple[str, str]:
        name = case_name(case)
        return name, compare_case(case, outcomes[name], work / "results" / name, run == "precise")

    with ThreadPoolExecutor(jobs) as pool:
        return dict(pool.map(check, cases_in(folders)))
