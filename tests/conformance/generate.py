"""Makes cases with Arm's generator and records what Arm's model says of each.

CACHE/<version>/<operator>/<case>/ holds the generator's files and
  arm/outcome     valid, unpredictable, error or crash, then the model's messages
  arm/*.npy       its results
  arm/precise/    its results and bounds in precise mode
"""

import logging
import math
import random
import re
import shutil
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path

from tosa_tools.generator import tosa_verif_build_tests as build_tests
from tosa_tools.generator.datagenerator import GenerateError
from tosa_tools.generator.tosa_test_gen import TosaTestGen
from tosa_tools.generator.tosa_test_select import TosaTestSelect
from tosa_tools.schemavalidation.schemavalidation import TestDescSchemaValidator
from tosa_tools.tosa_serializer import DType, Op

from conformance import arm, edges

EXTENSIONS_1_0 = "bf16 controlflow doubleround dynamic fft fp8e4m3 fp8e5m2 inexactround int16 int4"
# The generator fits a table of its own to the first version that it sees: use a process for each.
VERSIONS = {
    "1.0": [
        *("--tosa-version", "1.0.2", "--extension", "tosa-ext-variable"),
        *(f"tosa-ext-{name}" for name in EXTENSIONS_1_0.split()),
    ],
    "1.1": ["--tosa-version", "1.1.0-draft"],
}
SMALL = ["--tensor-dim-range", "1,10"]
UNUSUAL = ["--tensor-dim-range", "1,6", "--target-rank", "4", "5", "6"]
UNUSUAL += ["--oversize", "--random-const-inputs", "--max-batch-size", "3"]
# The generator leaves out float dot products with under 1000 results, so these need larger axes.
LARGER = {
    r"conv3d": ["--tensor-dim-range", "5,9"],
    r".*conv2d|avg_pool2d|matmul": ["--tensor-dim-range", "10,17"],
    r"r?fft2d": ["--tensor-dim-range", "32,44"],
    r"reduce_sum": ["--tensor-dim-range", "6,8", "--target-rank", "5"],
}
# There are thousands of combinations of these, and the error cases do not depend on them.
FEW_WINDOWS = [
    *("--max-conv-padding", "0", "--max-conv-dilation", "1"),
    *("--max-pooling-padding", "1", "--max-pooling-kernel", "2"),
]
MOST_ROUNDS = 6
MOST_TYPES, SAMPLE_TYPES = 30, 5
MOST_ELEMENTS = 20_000

logging.disable(logging.ERROR)
# Most of the generator's time goes on checking its own JSON against a schema.
TestDescSchemaValidator.validate_config = lambda *_args, **_options: None


@dataclass(frozen=True)
class Job:
    cache: Path
    version: str
    operator: str  # the generator's name, which may include a kernel size
    seed: int
    positive: int
    negative: int
    every_kind: bool  # pass those numbers if there are more type combinations or errors

    @property
    def folder(self) -> Path:
        return self.cache / self.version / self.operator

    def random(self) -> random.Random:
        return random.Random(f"{self.seed} {self.version} {self.operator}")


def generator(output: Path, version: str, seed: int, *flags: str) -> TosaTestGen:
    args = build_tests.parseArgs(
        [
            *("-o", str(output), "--seed", str(seed), *VERSIONS[version]),
            *("--generate-lib-path", str(arm.GENERATOR_LIBRARY)),
            *("--max-resize-output-dim", "40", "--num-rand-permutations", "3"),
            *flags,
        ]
    )
    made = TosaTestGen(args, build_tests._get_tosa_version(args.tosa_version_str))
    made.all_tests_mode = False
    # These two add to lists that all generators share, so they must run only once.
    TosaTestGen._setTypesConv = TosaTestGen._setTypesMatmulT = lambda _self: None
    return made


def operators(version: str) -> list[str]:
    table = generator(Path(), version, 0).TOSA_OP_LIST
    in_1_0 = [name for name, row in table.items() if int(row["op"]) <= int(Op.CONST_SHAPE)]
    return in_1_0 if version == "1.0" else list(table)


def jobs(cache: Path, version: str, names: list[str], seed: int, sample: int | None) -> list[Job]:
    if sample is None:
        return [Job(cache, version, name, seed, 40, 14, True) for name in names]
    names = random.Random(f"{seed} {version}").sample(names, min(sample, len(names)))
    return [Job(cache / "sample", version, name, seed, 4, 2, False) for name in sorted(names)]


def kind(test) -> str:
    """Cases of one kind have the same error, or the same types, modes and sort of data."""
    keys = ["acc_type", "out_type", "output_dtype", "td_type", "mode", "rounding_mode"]
    return test.errorName or str([test.dtypeList, *map(test.argsDict.get, keys)])


def listing(job: Job, test_type: str, seed: int, flags: list[str]) -> Iterable[tuple]:
    """Pairs of a generator and one of its cases."""
    maker = generator(job.folder.parent, job.version, seed, *flags)
    args = maker.args
    for test in maker.genOpTestList(job.operator, [], args.target_ranks, testType=test_type):
        is_small = all(math.prod(map(int, shape)) <= MOST_ELEMENTS for shape in test.shapeList)
        if is_small and TosaTestSelect(test).isSupported(args.profile, args.extension):
            yield maker, test


def candidates(job: Job, test_type: str, wanted: int) -> list[tuple]:
    """From as many seeds as it takes."""
    larger = [flags for pattern, flags in LARGER.items() if re.match(pattern, job.operator)]
    sizes = [SMALL, UNUSUAL, *larger[:1]] if test_type == "positive" else [SMALL]
    windows = FEW_WINDOWS if test_type == "negative" or not job.every_kind else []
    found = {}
    for seed in range(job.seed, job.seed + MOST_ROUNDS):
        for size in sizes:
            for maker, test in listing(job, test_type, seed, size + windows):
                found.setdefault(test.name(), (maker, test))
        if len(found) >= wanted:
            break
    return list(found.values())


def choose(job: Job, test_type: str, wanted: int) -> list:
    """Deals from each kind in turn."""
    pool = candidates(job, test_type, wanted)
    job.random().shuffle(pool)
    kinds = defaultdict(list)
    for maker, test in pool:
        kinds[kind(test)].append((maker, test))
    dealt = [pair for pair in chain(*zip_longest(*kinds.values())) if pair]
    return dealt[: max(wanted, len(kinds)) if job.every_kind else wanted]


def serialize(maker: TosaTestGen, test) -> bool:
    """The generator fails at some that it lists: block-scaled ones, and loops over constants."""
    try:
        return maker.serializeTest(test)
    except (RuntimeError, IndexError, GenerateError):
        return False


def record(case: Path) -> None:
    outcome, messages = arm.run_model(case, case / "arm")
    if outcome == "valid":
        arm.run_model(case, case / "arm" / "precise", "--precise_mode=1")
    (case / "arm" / "outcome").write_text(f"{outcome}\n{messages}")


def limit_types(job: Job) -> None:
    """In 1.1 a convolution has hundreds of type combinations. Each kernel size takes the integer
    ones and a different draw from the rest."""
    row = generator(job.cache, job.version, job.seed).TOSA_OP_LIST[job.operator]
    most = MOST_TYPES if job.every_kind else SAMPLE_TYPES
    if "conv" in job.operator and len(row["types"]) > most:
        integer = [types for types in row["types"] if types[0] in (DType.INT8, DType.INT16)]
        others = [types for types in row["types"] if types not in integer]
        row["types"] = integer + job.random().sample(others, max(most - len(integer), 1))


def fill(folder: Path, source: Path, recipe: str, write: Callable[[], Iterable[Path]]) -> Path:
    """Writes cases and records their results, unless the folder has those that this source file
    and recipe give."""
    stamp, recipe = (
        folder / "complete",
        f"{arm.RELEASE} {zlib.crc32(source.read_bytes())} {recipe}\n",
    )
    if not stamp.exists() or stamp.read_text() != recipe:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        for case in write():
            record(case)
        stamp.write_text(recipe)
    return folder


def write_cases(job: Job) -> Iterable[Path]:
    limit_types(job)
    for test_type, wanted in ("positive", job.positive), ("negative", job.negative):
        for maker, test in choose(job, test_type, wanted):
            if serialize(maker, test):
                yield job.folder / test.name()
            else:
                shutil.rmtree(job.folder / test.name())


def generate(job: Job) -> Path:
    recipe = f"{job.seed} {job.positive} {job.negative} {job.every_kind}"
    return fill(job.folder, Path(__file__), recipe, lambda: write_cases(job))


def generate_edges(cache: Path) -> Path:
    folder = cache / "1.1" / "edges"
    return fill(folder, Path(edges.__file__), "", lambda: edges.write(folder, edges.CASES))
