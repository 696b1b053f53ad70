"""Runs a model with ONE's runtime. Runs in the environment `onert`.

run_onert.py MODEL CASE OUT reads CASE/input-<k>.npy and writes OUT/output-<k>.npy. It calls the
wheel's C interface, because the Python classes of onert 0.1.0 fail on quantised inputs.
"""

import ctypes
import importlib.util
import sys
from pathlib import Path

import numpy as np

DTYPES = ["float32", "int32", "uint8", "bool", "uint8", "int64", "int8", "int16"]  # by NNFW_TYPE


class TensorInfo(ctypes.Structure):
    _fields_ = [("dtype", ctypes.c_int), ("rank", ctypes.c_int32), ("dims", ctypes.c_int32 * 6)]


def run(model: str, case: Path, out: Path) -> None:
    package = Path(importlib.util.find_spec("onert").origin).parent
    library, session = ctypes.CDLL(str(package / "native/libonert.so")), ctypes.c_void_p()
    assert library.nnfw_create_session(ctypes.byref(session)) == 0

    def call(name, *arguments):
        assert getattr(library, f"nnfw_{name}")(session, *arguments) == 0, name

    def bind(role):
        count, info, arrays = ctypes.c_uint32(), TensorInfo(), []
        call(f"{role}_size", ctypes.byref(count))
        for index in range(count.value):
            call(f"{role}_tensorinfo", index, ctypes.byref(info))
            array = np.zeros(info.dims[: info.rank], DTYPES[info.dtype])
            size = ctypes.c_size_t(array.nbytes)
            call(f"set_{role}", index, info.dtype, ctypes.c_void_p(array.ctypes.data), size)
            arrays.append(array)
        return arrays

    call("load_model_from_file", model.encode())
    call("set_available_backends", b"cpu")
    for index in range(len(list(case.glob("input-*.npy")))):
        info = TensorInfo()
        call("input_tensorinfo", index, ctypes.byref(info))
        info.dims[: info.rank] = np.load(case / f"input-{index}.npy").shape  # binds the batch
        call("set_input_tensorinfo", index, ctypes.byref(info))
    call("prepare")
    inputs, outputs = bind("input"), bind("output")
    for index, array in enumerate(inputs):
        array[...] = np.load(case / f"input-{index}.npy")
    call("run")
    out.mkdir(parents=True, exist_ok=True)
    for index, array in enumerate(outputs):
        np.save(out / f"output-{index}.npy", array)
    call("close_session")


if __name__ == "__main__":
    run(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
