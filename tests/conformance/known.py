"""Disagreements with Arm's tools that the specification decides. docs/tosa.md has each."""

import re

# The check, the case, what was found, and the entry in docs/tosa.md.
KNOWN = [
    ("", "edges/cast_nan", "^unpredictable, Arm's is valid", "CAST of NaN to an integer"),
    ("", "edges/layer_sum_overflows", "^unpredictable, Arm's is valid", "CONV2D's sum overflows"),
    ("", "edges/mul_shift_-1", "^unpredictable, Arm's is valid", "MUL with a negative shift"),
    ("", "edges/divide_by_zero", "^unpredictable, Arm's is crash", "INTDIV by zero"),
    ("", "edges/scatter_-1", "^unpredictable, Arm's is crash", "SCATTER to a negative index"),
]


def reason(check: str, case: str, fault: str) -> str | None:
    for *patterns, entry in KNOWN:
        if all(map(re.search, patterns, (check, case, fault))):
            return entry
    return None
