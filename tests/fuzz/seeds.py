"""Makes the fuzzers' first inputs and dictionaries from the tests' own generators and files."""

import hashlib
import io
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import arm_tools
import feeding
import numpy as np
from differential import compare
from flatbuffers import flexbuffers

from formats import test_tosa_versions as old
from tools import test_labels, test_pictures

ROOT = Path(__file__).resolve().parents[2]
LARGEST = 8000
TEST_NAMES = [
    *("circle_operators", "command", "export", "inputs", "lite_customs", "lite_edges"),
    *("lite_reader", "lite_state", "passes", "raise", "tosa_text", "tosa_versions", "verify"),
    *("export_meaning", "export_tosa", "mlir_forms", "nnpackage", "tosa_check"),
]
TESTS = [next(ROOT.glob(f"tests/*/test_{name}.py")) for name in TEST_NAMES]
# The sources whose string literals make a target's dictionary.
VOCABULARY = {
    "lite": "src/lower/lite/custom/*.c",
    "mlir": "src/formats/mlir/*.c",
    "json": "src/formats/tosa/wire*",
    "desc": "src/compat/refmodel/*.c",
    "inputs": "src/tools/npy.c",
    "nnpackage": "src/tools/nnpackage.c",
}
LITERAL = r'"(?:[^"\\\n]|\\.)*"'


def archive(files: dict[str, bytes], method=zipfile.ZIP_STORED, zip64=False) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as writer:
        for name, contents in files.items():
            with writer.open(name, "w", force_zip64=zip64) as entry:
                entry.write(contents)
    return packed.getvalue()


def npy(array) -> bytes:
    saved = io.BytesIO()
    np.save(saved, array)
    return saved.getvalue()


def target_for(path: Path, data: bytes) -> str | None:
    if data[4:8] in (b"TFL3", b"CIR0"):
        return "lite"
    if data[4:8] == b"TOSA" or path.suffix == ".tosa":
        return "tosa"
    if path.suffix.startswith(".mlir"):
        return "mlir"
    if path.suffix == ".json" and b'"operators"' in data:
        return "json"
    if data.startswith(b"PK") and b"MANIFEST" in data:
        return "nnpackage"
    return "inputs" if path.suffix in (".npy", ".npz", ".png", ".jpg", ".bmp", ".txt") else None


def test_folder(folder: Path) -> bytes:
    files = {p.name: p.read_bytes() for p in sorted(folder.iterdir()) if p.is_file()}
    return archive(files)


def run_tests(folder: Path) -> None:
    """Leaves in `folder` the files that the tests make. They are not given the corpus."""
    flags = ["-q", "-p", "fuzz.keep_models", "--basetemp", folder / "tests"]
    subprocess.run(
        [sys.executable, "-m", "pytest", *flags, *TESTS],
        env={**os.environ, "TENON_CORPUS": str(folder / "none")},
        stdout=subprocess.DEVNULL,
        check=True,
    )


def mlir_of_unit_tests() -> Iterator[bytes]:
    source = (ROOT / "tests/unit/test_mlir.c").read_text()
    for run in re.findall(rf"(?:{LITERAL}\s*)+", source):
        text = "".join(part[1:-1] for part in re.findall(LITERAL, run))
        if "func" in text:
            yield text.encode().decode("unicode_escape").encode()


def flexbuffer_maps() -> Iterator[bytes]:
    for width in 1, 300, 70_000, 1 << 40:
        builder = flexbuffers.Builder()
        with builder.Map():
            builder.TypedVectorFromElements("strides", [1, width, 2, 1])
            for key, value in {"padding": "SAME", "n": -width, "x": 0.1, "flag": True}.items():
                builder.Key(key)
                builder.Add(value)
        yield bytes(builder.Finish())


def packages(model: bytes) -> Iterator[bytes]:
    manifest = json.dumps({"models": ["./a.tflite"], "model-connect": []}, indent=1).encode()
    methods = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED
    for prefix, method, zip64 in itertools.product(("", "net/"), methods, (False, True)):
        files = {f"{prefix}metadata/MANIFEST": manifest, f"{prefix}a.tflite": model}
        yield archive(files, method, zip64)


def arrays() -> Iterator[bytes]:
    for dtype in ["?", "i1", "u1", "<i2", ">i4", "i8", "u8", "f2", ">f4", "f8", "c8", "c16", "V2"]:
        yield npy(np.ones((2, 3, 2), dtype, order="F" if ">" in dtype else "C"))
    pair = {"x.npy": npy(np.ones((3, 4, 5, 1), "f4")), "y.npy": npy(np.arange(3))}
    yield archive(pair, zip64=True)
    yield archive(pair, zipfile.ZIP_DEFLATED)
    yield archive({"a.npy": npy(np.ones((3, 4, 5), "u1")), "b.npy": npy(np.eye(3)), "y": b""})
    yield archive({"a.npy": npy(np.eye(3, dtype="?")), "b.npy": npy(np.ones((3, 4, 5), "u1"))})


def other_inputs() -> Iterator[bytes]:
    yield archive({"x.npy": npy(np.ones((3, 4, 5), "u1")), "y.npy": npy(["ant", "Bé", "2"])})
    yield from test_pictures.FILES.values()
    yield feeding.saved(feeding.PIXELS, "JPEG")
    yield feeding.saved(feeding.PIXELS[:, :, :2])
    yield b"P5 2 2 1023 " + bytes(8)
    yield from (text.encode() for text in test_labels.MAPS)
    for shape in 3, 6, 12, (6, 2):
        numbers = np.resize(np.int16([1, -2, 300]), shape)
        yield feeding.wav(numbers)
        yield str(numbers.tolist()).encode()
    yield b"a;b\n" + b'1,5;"2"\r\n' * 6
    yield ("1.5\t-2e3 # c\n" * 6).encode("utf-16")


def graphs_with_side_files() -> Iterator[bytes]:
    for dtype, code in ("i4", old.INT8), ("f4", old.FP32), ("?", old.BOOL), ("i8", old.INT48):
        block = old.block([], [old.tensor("y", [3], code, "w.npy")], inputs="")
        yield old.graph(block, identifier=None) + npy(np.ones(3, dtype))


def gather(folder: Path, write_seeds: Path) -> Iterator[tuple[str | None, bytes]]:
    """Pairs of a target and an input for it."""
    run_tests(folder)
    arm_tools.run_module("conformance.edges", folder / "edges")
    models = []
    for family, generator in compare.all_families().items():
        models.append(folder / f"{family}.tflite")
        models[-1].write_bytes(compare.draw(family, generator, 0).pack())
        yield from (("lite", compare.draw(family, generator, seed).pack()) for seed in range(1, 6))
    subprocess.run([write_seeds, folder, *models], check=True)
    for path in sorted(folder.rglob("*")):
        if path.is_file() and path.stat().st_size <= LARGEST:
            data = path.read_bytes()
            yield (
                ("desc", test_folder(path.parent))
                if path.name == "desc.json"
                else (target_for(path, data), data)
            )
    yield from (("tosa", data) for data in graphs_with_side_files())
    yield from (("mlir", text) for text in mlir_of_unit_tests())
    yield from (("flexbuffer", data) for data in flexbuffer_maps())
    yield from (("nnpackage", data) for data in packages(models[0].read_bytes()))
    yield from (("inputs", data) for data in (*arrays(), *other_inputs()))


def write(state: Path, write_seeds: Path) -> None:
    """Fills state/corpus/TARGET and state/TARGET.dict."""
    with tempfile.TemporaryDirectory(prefix="tenon-seeds-") as folder:
        for target, data in gather(Path(folder), write_seeds):
            if target and len(data) <= LARGEST:
                (state / "corpus" / target).mkdir(parents=True, exist_ok=True)
                (state / "corpus" / target / hashlib.sha1(data).hexdigest()).write_bytes(data)
    for target, pattern in VOCABULARY.items():
        source = "".join(path.read_text() for path in ROOT.glob(pattern))
        words = {w for w in re.findall(LITERAL, source) if re.fullmatch(r'"[^\s\\%]{2,40}"', w)}
        (state / f"{target}.dict").write_text("\n".join(sorted(words)))
