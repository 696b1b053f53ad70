"""OpenVINO behind the engines' interface. It reads .tflite files itself."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from .models import Arrays

HINTS = {"fp32": "f32", "bf16": "bf16"}


class OpenVino:
    def __init__(self, path: Path, threads: int, precision: str = "fp32"):
        import openvino

        self.core = openvino.Core()
        self.model = self.core.read_model(path)
        self.settings = {
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_PRECISION_HINT": HINTS[precision],
            "INFERENCE_NUM_THREADS": threads,
            "ENABLE_HYPER_THREADING": True,  # or it may take fewer threads than it is given
            "ENABLE_CPU_PINNING": False,  # it would pin the thread that the other engines use
        }
        self.request: Any = None

    def run(self, inputs: Arrays) -> Arrays:
        """Compiles at the first run, for fixed shapes, which it runs faster than open ones."""
        if self.request is None:
            if any(port.partial_shape.is_dynamic for port in self.model.inputs):
                self.model.reshape({k: list(array.shape) for k, array in enumerate(inputs)})
            compiled = self.core.compile_model(self.model, "CPU", self.settings)
            self.request = compiled.create_infer_request()
        return list(self.request.infer(inputs).values())

    def time(self, count: int) -> float:
        """By the request's own clock, which leaves Python out."""
        milliseconds = 0.0
        for _ in range(count):
            self.request.infer(share_outputs=True)
            milliseconds += self.request.latency
        return milliseconds / 1e3 / count

    def python_call(self, inputs: Arrays) -> Callable[[], object]:
        return lambda: self.request.infer(inputs, share_inputs=True)
