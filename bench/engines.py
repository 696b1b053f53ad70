"""Tenon and LiteRT behind one interface, both inside this process."""

import ctypes
import functools
import itertools
import os
import statistics
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from time import perf_counter
from typing import Any, Protocol

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from .models import Arrays

BUILD = Path(__file__).resolve().parent.parent / "build"
TN_ENGINE_REFERENCE = TN_ROUNDING_LITERT = TN_PRECISION_BF16 = 1


class Engine(Protocol):
    def run(self, inputs: Arrays) -> Arrays:
        """Runs once. The inputs stay in place for `time`."""

    def time(self, count: int) -> float:
        """Seconds a run, over `count` runs, without Python's share."""

    def python_call(self, inputs: Arrays) -> Callable[[], object]:
        """What a Python program would do for each set of inputs. It follows a `run`."""


def pin(threads: int) -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-threads:])


def time_calls(call: Callable[[], object], count: int) -> float:
    start = perf_counter()
    for _ in itertools.repeat(None, count):
        call()
    return (perf_counter() - start) / count


@functools.cache
def tenon_library() -> ctypes.CDLL:
    library = ctypes.CDLL(str(BUILD / "tenon_bench.so"))
    for name, result in {
        "tn_last_error": c_char_p,
        "tn_dtype_name": c_char_p,
        "tn_model_output_count": c_size_t,
        "tn_model_input_count": c_size_t,
        "tn_program_input": c_void_p,
        "tn_tensor_scale_count": c_size_t,
        "tn_program_output": c_void_p,
        "tn_context_output_rows": c_size_t,
        "tn_tensor_rank": c_size_t,
        "tn_tensor_shape": POINTER(c_int64),
    }.items():
        getattr(library, name).restype = result
    return library


class Tenon:
    def __init__(
        self,
        path: Path,
        threads: int,
        rounds_as_litert: bool = False,
        shape: Sequence[int] = (),
        precision: str = "fp32",
        reference: bool = False,
    ):
        """`shape` replaces that of the first input."""
        self.path, self.threads = path, threads
        c = self.library = tenon_library()
        options, model, program, self.context = (c_void_p() for _ in range(4))
        try:
            self.check(c.tn_options_create(byref(options)))
            self.check(c.tn_options_set_threads(options, threads))
            if rounds_as_litert:
                self.check(c.tn_options_set_rounding(options, TN_ROUNDING_LITERT))
            if precision == "bf16":
                self.check(c.tn_options_set_precision(options, TN_PRECISION_BF16))
            if reference:
                self.check(c.tn_options_set_engine(options, TN_ENGINE_REFERENCE))
            if shape:
                sizes, rank = (c_int64 * len(shape))(*shape), c_size_t(len(shape))
                self.check(c.tn_options_set_input_shape(options, c_size_t(0), sizes, rank))
            self.check(c.tn_model_load(os.fsencode(path), options, byref(model)))
            self.check(c.tn_model_compile(model, options, byref(program)))
            self.check(c.tn_context_create(program, byref(self.context)))
            self.outputs = [
                self.empty_like(c_void_p(c.tn_program_output(program, c_size_t(index))))
                for index in range(c.tn_model_output_count(model))
            ]
            self.bind(c.tn_context_bind_output, self.outputs)
            self.input_details = [
                self.details_of(c_void_p(c.tn_program_input(program, c_size_t(index))))
                for index in range(c.tn_model_input_count(model))
            ]
        finally:
            c.tn_program_free(program)
            c.tn_model_free(model)
            c.tn_options_free(options)

    def __del__(self) -> None:
        self.library.tn_context_free(self.context)

    def check(self, status: int) -> None:
        if status:
            raise RuntimeError(self.library.tn_last_error().decode(errors="replace"))

    def details_of(self, tensor: c_void_p) -> dict[str, Any]:
        """As much of LiteRT's details as `random_inputs` reads."""
        c = self.library
        dtype = c.tn_dtype_name(c.tn_tensor_dtype(tensor)).decode()
        shape = c.tn_tensor_shape(tensor)[: c.tn_tensor_rank(tensor)]
        return {"shape": shape, "dtype": dtype, "quantization": (c.tn_tensor_scale_count(tensor),)}

    def empty_like(self, tensor: c_void_p) -> Any:
        details = self.details_of(tensor)
        return np.zeros(details["shape"], details["dtype"])

    def bind(self, function: Any, arrays: Arrays) -> None:
        for index, array in enumerate(arrays):
            data = c_void_p(array.ctypes.data)
            self.check(function(self.context, c_size_t(index), data, c_size_t(array.nbytes)))

    def run(self, inputs: Arrays) -> Arrays:
        self.inputs = [np.array(array, order="C") for array in inputs]
        self.bind(self.library.tn_context_bind_input, self.inputs)
        self.check(self.library.tn_context_run(self.context))
        rows = self.library.tn_context_output_rows
        return [
            np.atleast_1d(array)[: rows(self.context, c_size_t(index))].copy()
            for index, array in enumerate(self.outputs)
        ]

    def time(self, count: int) -> float:
        repeat = self.library.tn_bench_repeat
        start = perf_counter()
        status = repeat(self.context, c_int(count))
        seconds = perf_counter() - start
        self.check(status)
        return seconds / count

    def python_call(self, inputs: Arrays) -> Callable[[], object]:
        import tenon

        model = tenon.load(self.path, threads=self.threads)
        return lambda: model(*inputs)


@contextmanager
def without_banners() -> Iterator[None]:
    """LiteRT announces its delegate on standard error."""
    kept = os.dup(2)
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


class LiteRT:
    """With XNNPACK, as it comes, or with the reference kernels."""

    def __init__(self, model: Path | bytes, threads: int, reference: bool = False):
        source = (
            {"model_content": model} if isinstance(model, bytes) else {"model_path": str(model)}
        )
        resolver = OpResolverType.BUILTIN_REF if reference else OpResolverType.AUTO
        with without_banners():
            self.interpreter = Interpreter(
                **source, num_threads=threads, experimental_op_resolver_type=resolver
            )
            self.interpreter.allocate_tensors()
        self.input_details: list[dict[str, Any]] = self.interpreter.get_input_details()
        self.output_details: list[dict[str, Any]] = self.interpreter.get_output_details()

    def run(self, inputs: Arrays) -> Arrays:
        for detail, array in zip(self.input_details, inputs, strict=True):
            self.interpreter.set_tensor(detail["index"], array)
        self.interpreter.invoke()
        return [self.interpreter.get_tensor(detail["index"]) for detail in self.output_details]

    def kind(self) -> str:
        """In a hybrid model only weights are quantised: they have one byte and no zero point."""
        tensors = self.interpreter.get_tensor_details()
        quantised = [each for each in tensors if len(each["quantization_parameters"]["scales"])]
        if any(each["dtype"] == np.int64 for each in quantised):  # the biases of int16x8
            return "int16"
        if any(each["quantization"][1] or each["dtype"]().itemsize > 1 for each in quantised):
            return "int8"
        return "hybrid" if quantised else "fp32"

    def rounds_computed_floats(self) -> bool:
        """There a difference in a float's last bit can become a whole step."""
        inputs = {detail["index"] for detail in self.input_details}
        return self.kind() == "hybrid" or any(
            node["op_name"] == "QUANTIZE"
            and node["operand_types"][0] == np.float32
            and node["inputs"][0] not in inputs
            for node in self.interpreter._get_ops_details()
        )

    def python_call(self, inputs: Arrays) -> Callable[[], object]:
        return lambda: self.run(inputs)

    def time_with_python(self, count: int) -> float:
        return time_calls(self.interpreter.invoke, count)

    def time(self, count: int) -> float:
        return self.time_with_python(count) - litert_call_seconds()


@functools.cache
def empty_litert() -> LiteRT:
    tensor = schema.TensorT()
    tensor.shape = [1]
    graph = schema.SubGraphT()
    graph.tensors, graph.inputs, graph.outputs, graph.operators = [tensor], [0], [0], []
    model = schema.ModelT()
    model.version, model.subgraphs, model.buffers = 3, [graph], [schema.BufferT()]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return LiteRT(bytes(builder.Output()), 1)


def litert_call_seconds() -> float:
    """What invoke() costs just now on a model with no operators.

    LiteRT's wheel exports no C entry to its interpreter, so this is measured and subtracted. It
    includes LiteRT's own fixed cost, which errs in LiteRT's favour.
    """
    return statistics.median(empty_litert().time_with_python(100) for _ in range(5))
