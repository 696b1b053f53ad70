"""Disagreements with Arm's tools that the specification decides. docs/tosa.md has each."""

import re

# The check, the case, what was found, and the entry in docs/tosa.md.
KNOWN = []


def reason(check: str, case: str, fault: str) -> str | None:
    for *patterns, entry in KNOWN:
        if all(map(re.search, patterns, (check, case, fault))):
            return entry
    return None
