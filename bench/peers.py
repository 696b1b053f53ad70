"""The table of peers, and those that need a conversion: ONNX Runtime, ncnn and IREE.

Each is called from Python, so each subtracts what the same call costs on a model that does nothing.
That includes the peer's own fixed cost, which errs in its favour. Imports are late, since these are
timed only on request.
"""

import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .engines import Engine, time_calls
from .models import Arrays, Model
from .openvino_peer import OpenVino

IDLE_IREE = "idle.vmfb"  # beside the models' folders
ONE_FLOAT = [np.zeros(1, np.float32)]


class PythonPeer:
    call: Callable[[], object]
    idle_call: Callable[[], object]

    def time(self, count: int) -> float:
        seconds = time_calls(self.call, count)
        return seconds - statistics.median(time_calls(self.idle_call, 10) for _ in range(5))

    def python_call(self, inputs: Arrays) -> Callable[[], object]:
        return self.call


def identity_onnx() -> bytes:
    """y = Identity(x) on one float, as a protocol buffer."""

    def field(number: int, body: bytes) -> bytes:
        return bytes([number << 3 | 2, len(body)]) + body

    one_float = field(2, field(1, b"\x08\x01" + field(2, field(1, b"\x08\x01"))))
    node = field(1, field(1, b"x") + field(2, b"y") + field(4, b"Identity"))
    ends = field(11, field(1, b"x") + one_float) + field(12, field(1, b"y") + one_float)
    ir_version, opset = b"\x08\x08", field(8, b"\x10\x11")
    return ir_version + field(7, node + field(2, b"idle") + ends) + opset


class OnnxRuntime(PythonPeer):
    def __init__(self, path: Path, threads: int):
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 4
        # Workers spin within a run, but leave the CPUs to the next engine after it.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self.session = onnxruntime.InferenceSession(str(path), options)
        options.intra_op_num_threads = 1
        self.idle_call, _ = self.bind(
            onnxruntime.InferenceSession(identity_onnx(), options), ONE_FLOAT
        )

    @staticmethod
    def bind(session: Any, inputs: Arrays) -> tuple[Callable[[], object], Any]:
        binding = session.io_binding()
        for detail, array in zip(session.get_inputs(), inputs, strict=True):
            binding.bind_cpu_input(detail.name, array)
        for detail in session.get_outputs():
            binding.bind_output(detail.name)
        return lambda: session.run_with_iobinding(binding), binding

    def run(self, inputs: Arrays) -> Arrays:
        self.inputs = [np.array(array, order="C") for array in inputs]
        self.call, binding = self.bind(self.session, self.inputs)
        self.call()
        return list(binding.copy_outputs_to_cpu())


class Ncnn(PythonPeer):
    def __init__(self, path: Path, threads: int):
        import ncnn

        self.ncnn, self.net, idle = ncnn, ncnn.Net(), ncnn.Net()
        options = self.net.opt
        options.num_threads, options.use_vulkan_compute = threads, False
        options.use_fp16_storage = options.use_fp16_arithmetic = options.use_bf16_storage = False
        if self.net.load_param(str(path)) or self.net.load_model(str(path.with_name("model.bin"))):
            raise RuntimeError("cannot load what pnnx made")
        idle.load_param_mem("7767517\n1 1\nInput in0 0 1 in0\n")
        self.idle_call = self.bind(idle, ONE_FLOAT, ["in0"])

    def bind(self, net: Any, inputs: Arrays, outputs: list[str]) -> Callable[[], list[Any]]:
        mats = {f"in{k}": self.ncnn.Mat(array).clone() for k, array in enumerate(inputs)}

        def call() -> list[Any]:
            extractor = net.create_extractor()
            for name, mat in mats.items():
                extractor.input(name, mat)
            return [extractor.extract(name) for name in outputs]

        return call

    def run(self, inputs: Arrays) -> Arrays:
        """ncnn's tensors have no batch."""
        inputs = [np.array(a[0] if a.ndim > 1 and len(a) == 1 else a, order="C") for a in inputs]
        names = [f"out{k}" for k in range(len(self.net.output_names()))]
        self.call = call = self.bind(self.net, inputs, names)
        results = call()
        if any(status for status, _ in results):
            raise RuntimeError("a layer failed to run")
        return [np.array(mat) for _, mat in results]


class Iree(PythonPeer):
    def __init__(self, path: Path, threads: int):
        import iree.runtime

        self.iree = iree.runtime
        self.iree.flags.parse_flags(f"--task_topology_group_count={threads}")
        self.config = self.iree.Config("local-task" if threads > 1 else "local-sync")
        self.main = self.load(path, self.config)
        # Waking the workers is part of a run, so the idle model has none.
        alone = self.iree.Config("local-sync")
        idle = self.load(path.parent.parent / IDLE_IREE, alone)
        self.idle_call = self.bind(idle, alone, ONE_FLOAT)

    def load(self, path: Path, config: Any) -> Any:
        module = self.iree.VmModule.mmap(config.vm_instance, str(path))
        return self.iree.load_vm_module(module, config)["main"]

    def bind(self, function: Any, config: Any, inputs: Arrays) -> Callable[[], Any]:
        arrays = [self.iree.asdevicearray(config.device, array) for array in inputs]
        return lambda: function(*arrays)

    def run(self, inputs: Arrays) -> Arrays:
        """TOSA's integers have no sign."""
        inputs = [array.view(array.dtype.str.replace("u", "i")) for array in inputs]
        self.call = call = self.bind(self.main, self.config, inputs)
        results = call()
        return [np.array(r.to_host()) for r in (results if type(results) is tuple else [results])]


class Peer(NamedTuple):
    flag: str
    package: str
    engine: Callable[[Path, int], Engine]
    file: str | None = None  # in a model's folder of conversions; None if it reads the .tflite
    bf16_engine: Callable[[Path, int], Engine] | None = None

    def path(self, model: Model) -> Path:
        return model.converted / self.file if self.file else model.tflite

    def open(self, model: Model, threads: int, precision: str = "fp32") -> Engine:
        """A peer without bf16 runs in fp32."""
        engine = self.bf16_engine if precision == "bf16" and self.bf16_engine else self.engine
        return engine(self.path(model), threads)


PEERS = {
    "OpenVINO": Peer("openvino", "openvino", OpenVino, None, partial(OpenVino, precision="bf16")),
    "ONNX Runtime": Peer("onnx", "onnxruntime", OnnxRuntime, "model.onnx"),
    "ncnn": Peer("ncnn", "ncnn", Ncnn, "model.param"),
    "IREE": Peer("iree", "iree-base-runtime", Iree, "model.vmfb"),
}
