"""Gives `tenon verify` and Arm's verifier the same results, sound and spoilt."""

import json
import random
import shutil
import subprocess
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from conformance import arm
from conformance.compare import arm_outcome, case_name, cases_in, read_npy

CASES_PER_RULE = 2  # of each operator, for each mode and type
TRIALS = 6
VERDICTS = {0: "compliant", 1: "no verdict", 2: "not compliant"}


def spoil(path: Path, chance: random.Random) -> None:
    """Changes the bit patterns of one element, or of all. Steps come in every size, so that some
    land just inside a rule's bound and some just outside."""
    dtype, _, data = read_npy(path)
    bits = np.frombuffer(data, f"u{dtype[1]}").copy()
    if not bits.size:
        return
    width = 8 * bits.itemsize
    at = chance.randrange(bits.size)
    step = bits.dtype.type(2 ** (chance.random() ** 2 * (width - 2)))
    how = chance.choice(["up", "down", "up", "down", "all", "zero", "sign", "nan", "infinity"])
    if dtype == "b1":
        bits[at] ^= 1
    elif how in ("up", "down", "all"):
        chosen = slice(None) if how == "all" else slice(at, at + 1)
        bits[chosen] = bits[chosen] - step if how == "down" else bits[chosen] + step
    else:
        sign = 1 << (width - 1)
        infinity = {"f4": 0x7F800000, "f2": 0x7C00, "V2": 0x7F80}.get(dtype, 0x7C)
        others = {"zero": 0, "sign": int(bits[at]) ^ sign, "nan": sign - 1, "infinity": infinity}
        bits[at] = others[how]
    path.write_bytes(path.read_bytes()[: -len(data)] + bits.tobytes())


def trial(case: Path, output: str, number: int, tenon: Path, work: Path, seed: int) -> str:
    """Trial 0 leaves Arm's result as it is."""
    chance = random.Random(f"{seed} {case_name(case)} {number}")
    files = arm.result_groups(json.loads((case / "desc.json").read_text()))[output]
    work.mkdir(parents=True, exist_ok=True)
    for file in files:
        shutil.copyfile(case / "arm" / file, work / file)
    if number:
        spoil(work / chance.choice(files), chance)
    flags = arm.verifier_flags(case, output, work, case / "arm" / "precise")
    theirs, their_message = arm.verify(flags)
    mine = subprocess.run([tenon, "verify", *flags], capture_output=True, text=True)
    if mine.returncode == theirs:
        return ""
    return (
        f"{VERDICTS.get(mine.returncode, 'crash')}, Arm's is {VERDICTS.get(theirs, 'crash')}: "
        f"{mine.stderr.strip()} {their_message.strip().splitlines()[-1:]}"
    )


def choose(folders: list[Path], seed: int) -> list[tuple[Path, str]]:
    """Pairs of a case and the name of an output."""
    by_rule = defaultdict(list)
    for case in cases_in(folders):
        desc = json.loads((case / "desc.json").read_text())
        rules = desc.get("meta", {}).get("compliance", {}).get("tensors", {})
        for name in arm.result_groups(desc) if rules and arm_outcome(case) == "valid" else []:
            rule = rules[name]
            # Exact results are checked in the same way whatever operator gave them.
            operator = "" if rule["mode"] == "EXACT" else desc["test_details"]["operator"]
            key = (case.parts[-3], operator, rule["mode"], rule["data_type"])
            by_rule[(*key, "scale_tensor_name" in rule, case.name.endswith("_fs"))].append(
                (case, name)
            )
    chance = random.Random(seed)
    return [
        pair
        for pairs in by_rule.values()
        for pair in chance.sample(pairs, min(len(pairs), CASES_PER_RULE))
    ]


def compare(folders: list[Path], tenon: Path, work: Path, seed: int, jobs: int) -> dict[str, str]:
    def check(case: Path, output: str, number: int) -> tuple[str, str]:
        name = f"{case_name(case)}:{output}:{number}"
        return name, trial(case, output, number, tenon, work / name.replace(",", "_"), seed)

    trials = [(*pair, number) for pair in choose(folders, seed) for number in range(TRIALS)]
    with ThreadPoolExecutor(jobs) as pool:
        return dict(pool.map(lambda arguments: check(*arguments), trials))
