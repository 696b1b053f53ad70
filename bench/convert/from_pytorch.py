"""Makes each file that is named, from the PyTorch model that its folder is named after.

Runs in the environment of requirements/pytorch.txt.
"""

import functools
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from ..models import Case, save_case, stored_cases
from . import attempt
from .originals import load


def write_float(name: str, path: Path) -> None:
    import litert_torch

    model, tensor = load(name)
    save_case(path.parent, Case([tensor.numpy()], [model(tensor).numpy()]))
    litert_torch.convert(model, (tensor,)).export(str(path))


def write_quantised(name: str, path: Path, static: bool) -> None:
    """Calibrated on the one input, which is enough for timing."""
    from ai_edge_litert.interpreter import Interpreter
    from ai_edge_quantizer import quantizer, recipe

    source = path.parent.with_name(f"{name}_f32") / "model.tflite"
    if not source.exists():
        raise RuntimeError("the fp32 conversion failed")
    [tensor] = stored_cases(source)[0].inputs
    tool = quantizer.Quantizer(str(source))
    tool.load_quantization_recipe(recipe.static_wi8_ai8() if static else recipe.dynamic_wi8_afp32())
    [(key, signature)] = Interpreter(str(source)).get_signature_list().items()
    ranges = tool.calibrate({key: [{signature["inputs"][0]: tensor}]}) if static else None
    tool.quantize(ranges).export_model(str(path), overwrite=True)
    [detail] = Interpreter(str(path)).get_input_details()
    scale, zero_point = detail["quantization"]
    if scale:
        tensor = np.clip(np.round(tensor / scale) + zero_point, -128, 127).astype(np.int8)
    save_case(path.parent, Case([tensor], []))


def write_onnx(name: str, path: Path) -> None:
    model, tensor = load(name)
    torch.onnx.export(model, (tensor,), str(path), opset_version=17, dynamo=False)


def write_ncnn(name: str, path: Path) -> None:
    model, tensor = load(name)
    shape = f"{list(tensor.shape)}{'f32' if tensor.is_floating_point() else 'i32'}"
    with tempfile.TemporaryDirectory() as folder:
        torch.jit.trace(model, tensor, check_trace=False).save(f"{folder}/model.pt")
        files = f"ncnnparam={path}", f"ncnnbin={path.with_name('model.bin')}"
        pnnx = Path(sys.executable).with_name("pnnx")
        command = [str(pnnx), "model.pt", f"inputshape={shape.replace(' ', '')}", "fp16=0", *files]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode or not path.exists():
        raise RuntimeError(f"pnnx: {done.stderr[-150:]}")


WRITERS: dict[tuple[str, str], Callable[..., None]] = {
    ("f32", ".tflite"): write_float,
    ("int8", ".tflite"): functools.partial(write_quantised, static=True),
    ("hybrid", ".tflite"): functools.partial(write_quantised, static=False),
    ("f32", ".onnx"): write_onnx,
    ("f32", ".param"): write_ncnn,
}


def main() -> None:
    torch.set_grad_enabled(False)
    for target in map(Path, sys.argv[1:]):
        name, kind = target.parent.name.rsplit("_", 1)
        attempt(target, functools.partial(WRITERS[kind, target.suffix], name))


if __name__ == "__main__":
    main()
