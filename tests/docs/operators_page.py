"""Writes the tables of docs/operators.md: `make docs`.

The operators come from src/lite/ops.def. The types are those of the differential test's models,
and Tenon says which kernels the fast engine takes for a small such model.
"""

import functools
import os
import re
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from unittest import mock

import tenon
from differential import compare
from differential.exact import EXACT

PAGE = compare.ROOT / "docs" / "operators.md"
MARK = "<!-- `make docs` writes the rest of this page. -->\n"
SEEDS = range(16)
ORDER = "float32 float16 hybrid int8 uint8 int16 uint16 int32 uint32 int64 bool complex64"
# An operator's type is that of its output, or for these that of its first input.
BY_INPUT = re.compile(
    r"ARG_M.*|.*EQUAL|LESS|GREATER|WHERE|DEQUANTIZE|SHAPE|RANK|BUCKETIZE|REAL|IMAG|COMPLEX_ABS"
    r"|RFFT2D|NON_MAX.*|CAST|BITCAST"
)
WEIGHTED = re.compile(r".*(CONV.*|CONNECTED|MATMUL|RNN|LSTM|SVDF|LOOKUP)")


def operator_groups() -> tuple[dict[str, list[str]], list[str]]:
    """The operators with a lowering, under the table's headings; and those without."""
    groups, refused, heading = defaultdict(list), [], ""
    for line in (compare.ROOT / "src/lite/ops.def").read_text().splitlines():
        if found := re.fullmatch(r"/\* (.*) \*/", line):
            heading = found[1]
        elif found := re.fullmatch(r"TN_LITE_OP\((\w+), .*, (\w+)\)", line):
            (refused if found[2] == "none" else groups[heading]).append(found[1])
    return groups, [name for name in refused if name != "UNKNOWN"]


def type_of(name: str, inputs, outputs) -> str:
    if not outputs:
        return inputs[-1].dtype
    dtype = (inputs if BY_INPUT.fullmatch(name) else outputs)[0].dtype
    narrow = any(tensor.dtype in ("int8", "uint8", "int4") for tensor in inputs)
    return "hybrid" if dtype == "float32" and narrow and WEIGHTED.fullmatch(name) else dtype


@functools.cache
def examples() -> dict[str, dict[str, compare.Case]]:
    """For each operator and type, a small model; from the family of its name if there is one."""
    found = defaultdict(dict)
    families = compare.all_families().items()
    cases = [compare.draw(name, generator, seed) for name, generator in families for seed in SEEDS]
    for case in sorted(cases, key=lambda case: len(case.table.operators)):
        for graph in case.subgraphs:
            for name, inputs, outputs in graph.nodes():
                dtype = type_of(name, inputs, outputs) if inputs or outputs else ""
                own = f"{name.lower()}-"
                kept = found[name].setdefault(dtype, case)
                if case.name.startswith(own) and not kept.name.startswith(own):
                    found[name][dtype] = case
    return found


def has_kernels(name: str, case: compare.Case) -> bool:
    """Whether the fast engine leaves no step of this operator to the reference interpreter."""
    inputs = [case.feeds[tensor][0] for tensor in case.inputs]
    with mock.patch.dict(os.environ, TENON_ISA="portable"):
        layers = tenon.profile(case.pack(), *inputs, runs=1).layers
    return not any(row.operator == name and row.kernel == "reference" for row in layers)


@functools.cache
def is_emitted(case: compare.Case) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.tflite").write_bytes(case.pack())
        command = [compare.TENON.resolve(), "emit-c", "model.tflite", "-o", "."]
        status = subprocess.run(command, cwd=folder, capture_output=True).returncode
    assert status in (0, 3), case.name
    return status == 0


def exactness(name: str, types: list[str]) -> str:
    if name == "CUSTOM":
        return ""
    if name in EXACT:
        return "exact"
    return "exact in integers" if any("int" in dtype for dtype in types) else "approximate"


def row(name: str, cases: dict[str, compare.Case]) -> str:
    types = [dtype for dtype in ORDER.split() if dtype in cases]
    fast = [t for t in ("float32", "int8") if t in cases and has_kernels(name, cases[t])]
    emitted = [dtype for dtype in types if is_emitted(cases[dtype])]
    as_c = "all" if types and emitted == types else ", ".join(emitted)
    cells = [f"`{name}`", ", ".join(types), exactness(name, types), ", ".join(fast), as_c]
    return f"| {' | '.join(cells)} |"


def tables() -> str:
    groups, refused = operator_groups()
    cases = examples()
    lines = []
    for heading, names in groups.items():
        lines += [
            "",
            f"### {heading}",
            "",
            "| Operator | Types compared | Results | Kernels | Emitted as C |",
            "|---|---|---|---|---|",
        ]
        lines += [row(name, cases[name]) for name in sorted(names)]
    customs = (compare.ROOT / "src/lower/lite/custom/custom.c").read_text()
    lines += ["", "### Custom operators", "", "`tn_options_add_custom_operator` adds to these:", ""]
    lines += [", ".join(f"`{name}`" for name in re.findall(r'{"(\w+)", .*tn_lower_', customs))]
    lines += ["", "### Not run", "", "`info` and `convert` work on models with these.", ""]
    lines += [", ".join(f"`{name}`" for name in sorted(refused)), ""]
    return "\n".join(lines)


def current_page() -> str:
    return PAGE.read_text().partition(MARK)[0] + MARK + tables()


if __name__ == "__main__":
    PAGE.write_text(current_page())
