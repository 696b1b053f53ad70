"""LiteRT's detail dictionaries."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tenon._tensor import Array, numpy_dtype

Details = dict[str, Any]

_OPAQUE_TYPES = {"STRING": np.bytes_, "COMPLEX128": np.complex128, "INT2": np.int8}


def int32s(numbers: Sequence[int]) -> Array:
    return np.array(numbers, np.int64).astype(np.int32)


def scalar_type(fields: Mapping[str, Any]) -> type[np.generic]:
    return _OPAQUE_TYPES.get(fields["file_type"]) or numpy_dtype(fields["tensor"]["type"]).type


def _sparse_axis(axis: int | tuple[list[int], list[int]]) -> Details:
    if isinstance(axis, int):
        return {"format": 0, "dense_size": axis}
    return {"format": 1, "array_segments": int32s(axis[0]), "array_indices": int32s(axis[1])}


def _sparsity(sparsity: tuple[list[int], list[int], list[Any]] | None) -> Details:
    if not sparsity:
        return {}
    order, block_map, axes = sparsity
    return {
        "traversal_order": int32s(order),
        **({"block_map": int32s(block_map)} if block_map else {}),
        "dim_metadata": [_sparse_axis(axis) for axis in axes],
    }


def tensor_details(
    fields: Mapping[str, Any], index: int, shape: Sequence[int], compress_zero_points: bool
) -> Details:
    tensor = fields["tensor"]
    scales, zero_points = tensor["scales"], tensor["zero_points"]
    if compress_zero_points and len(set(zero_points)) == 1:
        zero_points = zero_points[:1]
    return {
        "name": tensor["name"],
        "index": index,
        "shape": int32s(shape),
        "shape_signature": int32s(fields["shape_signature"] or shape),
        "dtype": scalar_type(fields),
        "quantization": (scales[0], zero_points[0]) if len(scales) == 1 else (0.0, 0),
        "quantization_parameters": {
            "scales": np.array(scales, np.float32),
            "zero_points": int32s(zero_points),
            "quantized_dimension": tensor["quantized_axis"],
            "block_size": fields["block_size"],
        },
        "sparsity_parameters": _sparsity(fields["sparsity"]),
    }
