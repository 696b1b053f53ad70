"""Quantises the network to int8 and writes it as a .tflite file."""

from typing import Any

import flatbuffers
import numpy as np

from .network import SIDE, Network
from .pictures import LABELS, Array

# A table of the schema is a dictionary from slot to value. A NumPy scalar or array gives its type.
Table = dict[int, Any]

u8, i32, u32, f32 = np.uint8, np.int32, np.uint32, np.float32
TYPE_CODES = {"int32": 2, "int8": 9}
# The operator's code, and that of its options.
OPERATORS = {"CONV_2D": (3, 1), "FULLY_CONNECTED": (9, 8), "SOFTMAX": (25, 9)}
SAME, RELU = 0, 1


def pack(builder: flatbuffers.Builder, item: Any) -> int:
    if isinstance(item, str):
        return int(builder.CreateString(item))
    if isinstance(item, np.ndarray):
        builder.Prep(16, item.nbytes)
        return int(builder.CreateNumpyVector(item))
    if isinstance(item, list):
        children = [pack(builder, child) for child in item]
        builder.StartVector(4, len(children), 4)
        for child in reversed(children):
            builder.PrependUOffsetTRelative(child)
        return int(builder.EndVector())
    offsets = {slot: pack(builder, v) for slot, v in item.items() if not isinstance(v, np.generic)}
    builder.StartObject(max(item, default=-1) + 1)
    for slot, value in item.items():
        if slot in offsets:
            builder.PrependUOffsetTRelativeSlot(slot, offsets[slot], 0)
        else:
            getattr(builder, f"Prepend{value.dtype.name.title()}Slot")(slot, value.item(), None)
    return int(builder.EndObject())


class Chain:
    """A model in which each operator reads the one before."""

    def __init__(self) -> None:
        self.tensors: list[Table] = []
        self.operators: list[Table] = []
        self.buffers: list[Table] = [{}]
        self.scale = 1 / 128
        self.last = self.tensor("picture", (1, SIDE, SIDE, 3), self.scale, 0)

    def tensor(
        self, name: str, shape: tuple[int, ...], scale: Any, zero: int, data: Array | None = None
    ) -> int:
        scales = np.array(scale, f32, ndmin=1)
        quantisation = {2: scales, 3: np.full(len(scales), zero, np.int64)}
        table = {0: np.array(shape, i32), 1: u8(TYPE_CODES["int8"]), 3: name, 4: quantisation}
        if data is not None:
            table |= {1: u8(TYPE_CODES[data.dtype.name]), 2: u32(len(self.buffers))}
            self.buffers.append({0: data.ravel().view(u8)})
        self.tensors.append(table)
        return len(self.tensors) - 1

    def constants(self, name: str, weights: Array, bias: Array) -> list[int]:
        """Convolutions get a scale for each channel."""
        largest = np.abs(weights).max(axis=(1, 2, 3) if weights.ndim == 4 else None, keepdims=True)
        scales = largest.ravel() / 127
        stored = np.round(weights / largest * 127).astype(np.int8)
        sums = np.round(bias / (scales * self.scale)).astype(i32)
        return [
            self.tensor(f"{name}/weights", weights.shape, scales, 0, stored),
            self.tensor(f"{name}/bias", bias.shape, scales * self.scale, 0, sums),
        ]

    def add(self, operator: str, constants: list[int], options: Table, output: int) -> None:
        inputs, outputs = np.array([self.last, *constants], i32), np.array([output], i32)
        index, kind = list(OPERATORS).index(operator), OPERATORS[operator][1]
        self.operators.append({0: u32(index), 1: inputs, 2: outputs, 3: u8(kind), 4: options})
        self.last, self.scale = output, float(self.tensors[output][4][2][0])

    def to_bytes(self) -> bytes:
        codes = [{0: u8(code), 3: i32(code)} for code, _ in OPERATORS.values()]
        ends = {1: np.array([0], i32), 2: np.array([self.last], i32)}
        graph = {0: self.tensors, **ends, 3: self.operators, 4: "main"}
        builder = flatbuffers.Builder()
        root = pack(builder, {0: u32(3), 1: codes, 2: [graph], 4: self.buffers})
        builder.Finish(root, file_identifier=b"TFL3")
        return bytes(builder.Output())


def to_tflite(network: Network, samples: Array) -> bytes:
    """Each activation's range is the one that it takes on the samples."""
    chain = Chain()
    _, outputs = network.forward(samples)
    for index, (layer, seen) in enumerate(zip(network.layers, outputs, strict=True)):
        is_conv = seen.ndim == 4
        name = f"conv{index + 1}" if is_conv else "logits"
        weights = layer.weights.reshape(len(layer.bias), 3, 3, -1) if is_conv else layer.weights
        constants = chain.constants(name, weights, layer.bias)
        low = min(float(seen.min()), 0)
        scale = (float(seen.max()) - low) / 255
        output = chain.tensor(name, (1, *seen.shape[1:]), scale, round(-128 - low / scale))
        if is_conv:
            chain.add(
                "CONV_2D", constants, {0: u8(SAME), 1: i32(2), 2: i32(2), 3: u8(RELU)}, output
            )
        else:
            chain.add("FULLY_CONNECTED", constants, {}, output)
    chain.add("SOFTMAX", [], {0: f32(1)}, chain.tensor("scores", (1, len(LABELS)), 1 / 256, -128))
    return chain.to_bytes()
