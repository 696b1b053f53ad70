"""The C interface through ctypes, for what the command cannot do: many runs on one context."""

import ctypes
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path

import numpy as np

ENGINES = {"fast": 0, "reference": 1}
ROUNDINGS = {"tensorflow": 0, "litert": 1, "micro": 2}
CustomFunction = ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p)

RESULTS = {
    c_char_p: ["last_error", "dtype_name"],
    c_size_t: ["tensor_rank", "program_output_count"],
    POINTER(c_int64): ["tensor_shape"],
    c_void_p: [
        "program_output",
        *(f"custom_{side}{part}" for side in ("input", "output") for part in ("", "_data")),
        "custom_options",
    ],
}


class Failure(Exception):
    pass


class Library:
    def __init__(self, build: Path):
        self.code = ctypes.CDLL(str(build / "libtenon.so"))
        for kind, names in RESULTS.items():
            for name in names:
                getattr(self.code, f"tn_{name}").restype = kind

    def __call__(self, name: str, *arguments):
        """Calls tn_NAME. Integers are passed as wide as a pointer, which suits sizes too."""
        widened = [c_size_t(a) if isinstance(a, int) else a for a in arguments]
        return getattr(self.code, f"tn_{name}")(*widened)

    def check(self, name: str, *arguments) -> None:
        if status := self(name, *arguments):
            raise Failure(status, self("last_error").decode())

    def make(self, name: str, *arguments) -> c_void_p:
        handle = c_void_p()
        self.check(name, *arguments, byref(handle))
        return handle

    def blank(self, tensor: int) -> np.ndarray:
        shape = self("tensor_shape", tensor)[: self("tensor_rank", tensor)]
        return np.zeros(shape, self("dtype_name", self("tensor_dtype", tensor)).decode())

    def view(self, call: int, side: str, index: int) -> np.ndarray:
        """A custom operator's "input" or "output", in place."""
        like = self.blank(self(f"custom_{side}", call, index))
        memory = (ctypes.c_char * like.nbytes).from_address(
            self(f"custom_{side}_data", call, index)
        )
        return np.frombuffer(memory, like.dtype).reshape(like.shape)


class Session:
    """One context. `customs` maps a name to its (prepare, run), and `shapes` an input's index."""

    def __init__(self, tn: Library, model: bytes, engine, rounding="tensorflow", **more):
        self.tn, self.model = tn, model
        self.functions = {
            name: [CustomFunction(f) if f else None for f in pair]
            for name, pair in more.get("customs", {}).items()
        }
        options = tn.make("options_create")
        tn.check("options_set_engine", options, ENGINES[engine])
        tn.check("options_set_rounding", options, ROUNDINGS[rounding])
        for name, pair in self.functions.items():
            tn.check("options_add_custom_operator", options, name.encode(), *pair, None)
        for index, shape in more.get("shapes", {}).items():
            sizes = (c_int64 * len(shape))(*shape)
            tn.check("options_set_input_shape", options, index, sizes, len(shape))
        loaded = tn.make("model_load_memory", model, len(model), None)
        try:
            program = tn.make("model_compile", loaded, options)
        finally:
            tn("options_free", options)
            tn("model_free", loaded)
        self.context = tn.make("context_create", program)
        count = tn("program_output_count", program)
        self.outputs = [tn.blank(tn("program_output", program, k)) for k in range(count)]
        tn("program_free", program)

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        inputs = tuple(np.ascontiguousarray(array) for array in inputs)
        for side, arrays in (("input", inputs), ("output", self.outputs)):
            for k, array in enumerate(arrays):
                self.tn.check(
                    f"context_bind_{side}", self.context, k, array.ctypes.data, array.nbytes
                )
        self.tn.check("context_run", self.context)
        return [array.copy() for array in self.outputs]

    def reset(self) -> None:
        self.tn.check("context_reset", self.context)

    def __del__(self):
        self.tn("context_free", getattr(self, "context", None))
