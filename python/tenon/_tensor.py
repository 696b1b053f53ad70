"""Descriptions of tensors, and the arrays that hold them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tenon.errors import ArgumentError

Array = NDArray[Any]

# The library's names that are not NumPy's.
_HELD_IN = {
    "int4": "int8",
    "uint4": "uint8",
    "int48": "int64",
    "mxint8": "int8",
    "shape": "int64",
    "opaque": "object",
    "none": "object",
}
_ML_DTYPES = {
    "bfloat16": "bfloat16",
    "fp8e4m3": "float8_e4m3fn",
    "fp8e5m2": "float8_e5m2",
    "fp8ue8m0": "float8_e8m0fnu",
    "fp6e2m3": "float6_e2m3fn",
    "fp6e3m2": "float6_e3m2fn",
    "fp4e2m1": "float4_e2m1fn",
}


def numpy_dtype(name: str) -> np.dtype[Any]:
    if name in _ML_DTYPES:
        import ml_dtypes  # slow to import, and few models need it

        kind: type[np.generic] = getattr(ml_dtypes, _ML_DTYPES[name])
        return np.dtype(kind)
    return np.dtype(_HELD_IN.get(name, name))


@dataclass(frozen=True)
class Tensor:
    """An input or an output. If it is quantised, real = scale * (stored - zero_point)."""

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    scales: tuple[float, ...] = ()
    """None, one, or one for each index along `quantized_axis`."""
    zero_points: tuple[int, ...] = ()
    quantized_axis: int = field(default=0, repr=False)
    is_bound: bool = field(default=False, repr=False)
    """The first dimension depends on the data, and `shape` has the most that it can be."""

    def quantize(self, real: ArrayLike) -> Array:
        """The stored form of real numbers, rounded as TFLite's QUANTIZE does."""
        if not self.scales:
            return np.asarray(real, self.dtype)
        scale, zero_point = self._parameters()
        steps = (self._without_nan(real) / scale).astype(np.float64)
        rounded = np.trunc(steps + np.copysign(0.5, steps)) + zero_point
        limits = np.iinfo(self.dtype)
        return np.asarray(np.clip(rounded, limits.min, limits.max), self.dtype)

    def dequantize(self, stored: ArrayLike) -> Array:
        """The real numbers that stored ones stand for."""
        if not self.scales:
            return np.asarray(stored)
        scale, zero_point = self._parameters()
        return np.asarray((np.asarray(stored) - zero_point).astype(np.float32) * scale)

    def _without_nan(self, real: ArrayLike) -> Array:
        array = np.asarray(real, np.float32)
        if np.isnan(array).any():
            raise ArgumentError(f'"{self.name}" is quantised, so it cannot hold NaN')
        return array

    def _parameters(self) -> tuple[Array, Array]:
        per_axis = (-1,) + (1,) * (len(self.shape) - 1 - self.quantized_axis)
        shape = per_axis if len(self.scales) > 1 else ()
        return (
            np.array(self.scales, np.float32).reshape(shape),
            np.array(self.zero_points, np.int64).reshape(shape),
        )


def described(fields: Mapping[str, Any], name: str | None = None) -> Tensor:
    return Tensor(
        name or fields["name"],
        numpy_dtype(fields["type"]),
        fields["shape"],
        tuple(fields["scales"]),
        tuple(fields["zero_points"]),
        fields["quantized_axis"],
        fields["is_bound"],
    )


def filled(described_contents: tuple[Mapping[str, Any], bytearray]) -> Array:
    fields, contents = described_contents
    return np.ndarray(fields["shape"], numpy_dtype(fields["type"]), contents)


def _is_float(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "fc" or dtype.name in _ML_DTYPES.values()


def _survived(given: Array, converted: Array) -> bool:
    """A float may lose precision, but not overflow. Anything else must be exact."""
    if not _is_float(converted.dtype):
        return np.array_equal(converted, given)
    if not _is_float(given.dtype):
        return np.array_equal(converted.real.astype(given.dtype), given)
    return bool(
        np.isfinite(converted).all() or (np.isfinite(converted) == np.isfinite(given)).all()
    )


def as_input(tensor: Tensor, value: ArrayLike) -> Array:
    """`value` as a dense array of the tensor's type. Only floats may be rounded."""
    given = np.asarray(value)
    if given.dtype != tensor.dtype:
        found = f'input "{tensor.name}" is {given.dtype}, wanted {tensor.dtype}'
        is_whole = given.dtype.kind in "biu" or given.size == 0
        if tensor.dtype.name in _ML_DTYPES.values() and given.dtype.kind == "u":
            raise ArgumentError(f"{found}; if these are its bits, give array.view(dtype)")
        if {given.dtype.name, tensor.dtype.name} == {"int8", "uint8"}:
            offset = "- 128" if tensor.dtype.kind == "i" else "+ 128"
            raise ArgumentError(
                f"{found}; if it is a picture, give (array.astype(int) {offset}) instead"
            )
        if given.dtype.kind == "c" and tensor.dtype.kind != "c":
            raise ArgumentError(found)
        if not is_whole and not (_is_float(given.dtype) and _is_float(tensor.dtype)):
            hint = "; model.inputs[i].quantize() converts real numbers" if tensor.scales else ""
            raise ArgumentError(found + hint)
        if given.dtype.kind in "iu" and given.itemsize <= 2 and _is_float(tensor.dtype):
            raise ArgumentError(
                f"{found}; scale it as the model expects: for pixels, often array / 255, "
                "array / 127.5 - 1 or array.astype(float)"
            )
        with np.errstate(all="ignore"):
            converted = given.astype(tensor.dtype)
            if not _survived(given, converted):
                raise ArgumentError(
                    f"{found}, and its values of {given.min()} to {given.max()} do not fit"
                )
        given = converted
    # A copy is aligned for any type.
    is_ready = given.flags.c_contiguous and given.ctypes.data % given.itemsize == 0
    return given if is_ready else given.copy()
