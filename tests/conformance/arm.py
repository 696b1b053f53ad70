"""Arm's reference model and verifier, from the tosa-tools package."""

import json
import subprocess
from importlib.metadata import version
from pathlib import Path

import tosa_tools.generator

PACKAGE = Path(tosa_tools.generator.__file__).parents[1]
RELEASE = version("tosa-tools")
MODEL = PACKAGE / "bin" / "tosa_reference_model"
VERIFIER = PACKAGE / "bin" / "tosa_verify"
GENERATOR_LIBRARY = PACKAGE / "tosa_reference_model" / "libtosa_reference_generate_lib.so"

# With no PATH, a model that aborts does not start a debugger to print its stack.
ENVIRONMENT = {"OMP_NUM_THREADS": "1", "PATH": ""}
OUTCOMES = {0: "valid", 1: "unpredictable", 2: "error"}


def run_model(case: Path, output: Path, *flags: str) -> tuple[str, str]:
    """Returns the outcome, which is "crash" if it is none of TOSA's three, and the messages."""
    output.mkdir(exist_ok=True)
    command = [MODEL, "--test_desc", case / "desc.json", "--output_dir", output, *flags]
    done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True)
    return OUTCOMES.get(done.returncode, "crash"), done.stderr


def scale_file(name: str) -> str:
    return name.removesuffix(".npy") + "_scale.npy"


def result_groups(desc: dict) -> dict[str, list[str]]:
    """The files that are verified together, by output: block-scaled values go with their scales."""
    files = dict(zip(desc["ofm_name"], desc["ofm_file"], strict=True))
    rules = desc.get("meta", {}).get("compliance", {}).get("tensors", {})
    groups = {name: [file] for name, file in files.items()}
    for name, file in files.items():
        if scale := rules.get(name, {}).get("scale_tensor_name"):
            groups[name].append(files.get(scale, scale_file(file)))
            groups.pop(scale, None)
    return groups


def verifier_flags(case: Path, name: str, results: Path, precise: Path) -> list[str]:
    """The flags that check output `name` in the folder `results` against the folder `precise`."""
    desc = json.loads((case / "desc.json").read_text())
    files = result_groups(desc)[name]
    flags = ["--test_desc", str(case / "desc.json"), "--ofm_name", name]
    flags += ["--imp_result_file", ",".join(str(results / file) for file in files)]
    flags += ["--ref_result_file", ",".join(str(precise / file) for file in files)]
    if desc["test_requirements"].get("bounds_file_required"):
        flags += ["--bnd_result_file", ",".join(str(precise / f"bounds_{f}") for f in files)]
    return flags


def verify(flags: list[str]) -> tuple[int, str]:
    done = subprocess.run([VERIFIER, *flags], env=ENVIRONMENT, capture_output=True, text=True)
    return done.returncode, done.stderr
