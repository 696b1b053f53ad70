"""Finds the models to time, and makes the conversions that are not yet in the cache."""

import functools
import json
import os
import resource
import signal
import subprocess
import tempfile
import zlib
from pathlib import Path

from .convert import attempt, failure_of, is_settled
from .engines import BUILD, LiteRT
from .models import HUB, Case, Model, find_models, save_case, stored_cases
from .peers import IDLE_IREE

ROOT = BUILD.parent
CACHE = Path(os.environ.get("TENON_ENVS", ROOT / ".envs")).resolve() / "converted" / "bench"
HUB_FORMS = [f"{name}_{kind}" for name in HUB for kind in ("f32", "int8")] + ["minilm_hybrid"]
AS_TOSA = "resnet18"
CONVERTER_SECONDS = 300
PNNX_TYPES = {"float32": "f32", "int32": "i32", "int64": "i64"}
IREE_FLAGS = (
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-opt-level=O3",
    "--iree-opt-data-tiling",
)


def models_in(folder: Path, group: str) -> list[Model]:
    """The checksum keeps a changed file from meeting its old conversions."""
    return [
        Model(
            name,
            group,
            path,
            path,
            CACHE / f"{Path(name).name}-{zlib.crc32(path.read_bytes()):08x}",
            not stored_cases(path),
        )
        for name, path in find_models(folder).items()
    ]


def hub_models() -> list[Model]:
    files = {name: CACHE / name / "model.tflite" for name in HUB_FORMS}
    return [Model(n, "hub", p, p, p.parent, not n.endswith("f32")) for n, p in files.items()]


def executorch_model() -> Model:
    twin = CACHE / f"{AS_TOSA}_f32" / "model.tflite"
    tosa = twin.with_suffix(".tosa")
    return Model(f"{AS_TOSA}_executorch", "executorch", tosa, twin, twin.parent, False)


@functools.cache
def programs(environment: str) -> Path:
    found = subprocess.check_output([ROOT / "scripts" / "python-env", environment], text=True)
    return Path(found.strip()) / "bin"


def run_converter(environment: str, module: str, arguments: list[str | Path]) -> None:
    """One process does many files, since imports are slow. A crash costs only one file."""
    while arguments:
        command = [programs(environment) / "python", "-m", f"bench.convert.{module}", *arguments]
        status = subprocess.run(command, cwd=ROOT, stdout=subprocess.DEVNULL).returncode
        left = [path for path in arguments if isinstance(path, Path) and not is_settled(path)]
        if not left or status not in (-signal.SIGSEGV, -signal.SIGABRT):
            return
        failure_of(left[0]).write_text("the converter crashed")


def limit_cpu_time() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (CONVERTER_SECONDS, CONVERTER_SECONDS + 1))


def call(*command: str | Path, folder: str | None = None) -> None:
    done = subprocess.run(
        command, cwd=folder, capture_output=True, errors="replace", preexec_fn=limit_cpu_time
    )
    if done.returncode == -signal.SIGXCPU:
        raise RuntimeError(f"{Path(command[0]).name} needs over {CONVERTER_SECONDS} s of CPU time")
    if done.returncode:
        errors = [line for line in done.stderr.splitlines() if "error" in line.lower()]
        lines = errors[:1] or done.stderr.splitlines()[-1:] or [f"status {done.returncode}"]
        detail = lines[0].replace(f"{command[2]}: ", "").split("error: ")[-1]
        raise RuntimeError(f"{Path(command[0]).name}: {detail}")


def convert_hub(models: list[Model], with_peers: bool) -> None:
    targets: list[str | Path] = []
    for model in models:
        original = model.converted.with_name(f"{model.name.rsplit('_', 1)[0]}_f32")
        wanted = [original / "model.tflite", model.tflite]
        if with_peers and model.converted == original:
            wanted += [original / "model.onnx", original / "model.param"]
        targets += [path for path in wanted if not is_settled(path)]
    run_converter("pytorch", "from_pytorch", targets)
    for model in models:
        if model.path != model.tflite and not is_settled(model.path):
            run_converter("executorch", "executorch_tosa", [AS_TOSA, model.path])


def add_expected_outputs(model: Model) -> None:
    """The reference kernels take many seconds on a large model, so their answer is kept."""
    for case in stored_cases(model.tflite):
        if model.judged_by_litert and not case.expected:
            expected = LiteRT(model.tflite, 1, reference=True).run(case.inputs)
            save_case(model.tflite.parent, Case(case.inputs, expected))


def write_ncnn(model: Model, pnnx: Path, path: Path) -> None:
    onnx = model.converted / "model.onnx"
    if failure_of(onnx).exists():
        raise RuntimeError("there is no ONNX file for pnnx to read")
    engine = LiteRT(model.tflite, 1, reference=True)
    if engine.kind() != "fp32":
        raise RuntimeError("pnnx does not take quantised models")
    shapes = ",".join(
        str(each["shape"].tolist()).replace(" ", "") + PNNX_TYPES.get(each["dtype"].__name__, "")
        for each in engine.input_details
    )
    files = f"ncnnparam={path}", f"ncnnbin={path.with_name('model.bin')}"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.onnx").write_bytes(onnx.read_bytes())
        call(pnnx, "model.onnx", f"inputshape={shapes}", "fp16=0", *files, folder=folder)
    if not path.exists():
        raise RuntimeError("pnnx wrote nothing")


def as_stored(source: Path) -> list[str]:
    """The flags of `convert` that choose the first signature and the file's own sizes."""
    facts = json.loads(subprocess.check_output([BUILD / "tenon", "info", source, "--json"]))
    flags = [f"--signature={name}" for name in facts["signatures"][:1]]
    return flags + [f"--shape={port['shape']}" for port in facts["inputs"]]


def write_iree(source: Path | None, compiler: Path, path: Path) -> None:
    """From Tenon's MLIR for `source`. None makes a model that does nothing."""
    with tempfile.TemporaryDirectory() as folder:
        text = Path(folder, "model.mlir")
        if source:
            call(BUILD / "tenon", "convert", source, "-o", text, *as_stored(source))
        else:
            text.write_text(
                "func.func @main(%x: tensor<1xf32>) -> tensor<1xf32> { return %x : tensor<1xf32> }"
            )
        call(compiler, text, *IREE_FLAGS, "-o", path)


def convert_for_peers(models: list[Model], peers: list[str]) -> None:
    """Small models first, so that an interruption leaves the most done."""
    models = [model for model in models if model.tflite.exists()]
    models.sort(key=lambda model: model.tflite.stat().st_size)

    def lacking(file: str) -> list[tuple[Model, Path]]:
        return [(m, m.converted / file) for m in models if not is_settled(m.converted / file)]

    if {"ONNX Runtime", "ncnn"} & set(peers):
        pairs = [(model.tflite.resolve(), path) for model, path in lacking("model.onnx")]
        run_converter("tf2onnx", "tflite_to_onnx", [path for pair in pairs for path in pair])
    for model, path in lacking("model.param") if "ncnn" in peers else []:
        if is_settled(model.converted / "model.onnx"):
            attempt(path, functools.partial(write_ncnn, model, programs("pytorch") / "pnnx"))
    for model, path in lacking("model.vmfb") if "IREE" in peers else []:
        compiler = programs("mlir") / "iree-compile"
        attempt(CACHE / IDLE_IREE, functools.partial(write_iree, None, compiler))
        attempt(path, functools.partial(write_iree, model.tflite, compiler))


def why_missing(path: Path) -> str | None:
    if path.exists():
        return None
    return failure_of(path).read_text() if is_settled(path) else "not converted yet"
