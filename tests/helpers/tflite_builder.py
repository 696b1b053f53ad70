"""Builds .tflite files in memory, through the schema module that LiteRT ships.

model = Model()
x = model.input("int8", [1, 4], scale=0.5, zero_point=-3)
y = model.op("SOFTMAX", [x], model.tensor("int8", [1, 4], 1 / 256, -128),
             options("Softmax", beta=1.0))
model.output(y)
path.write_bytes(model.pack())
"""

from __future__ import annotations

from dataclasses import dataclass, field

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

ACTIVATIONS = {"none": 0, "relu": 1, "relu_n1_to_1": 2, "relu6": 3, "tanh": 4}
PADDINGS = {"same": 0, "valid": 1}
LAST_BYTE_CODE = 127


def tensor_type(dtype) -> int:
    """The schema's code for a NumPy type, or for a name such as "int4" or "resource"."""
    name = dtype if isinstance(dtype, str) else np.dtype(dtype).name
    return getattr(schema.TensorType, name.upper())


def options(table: str, **fields):
    """options("Conv2D", stride_w=2) is the schema's Conv2DOptions, with that field set."""
    result = getattr(schema, f"{table}OptionsT")()
    for name, value in fields.items():
        first, *rest = name.split("_")
        attribute = first + "".join(word.capitalize() for word in rest)
        if not hasattr(result, attribute):
            raise AttributeError(f"{table}Options has no field {name}")
        setattr(result, attribute, value)
    return result


@dataclass(eq=False)
class Tensor:
    index: int
    dtype: str
    shape: tuple[int, ...]
    scale: float | np.ndarray | None
    zero_point: int | np.ndarray
    table: schema.TensorT = field(repr=False)  # for fields that have no argument here

    @property
    def rank(self) -> int:
        return len(self.shape)


class Subgraph:
    def __init__(self, model: Model, name: str):
        self.model = model
        self.index = len(model.subgraphs)
        self.table = schema.SubGraphT()
        self.table.name = name
        self.table.tensors, self.table.operators = [], []
        self.tensors: list[Tensor] = []
        self.inputs: list[Tensor] = []
        self.outputs: list[Tensor] = []
        model.subgraphs.append(self)

    def tensor(self, dtype, shape, scale=None, zero_point=0, *, axis=0, name=None, **more):
        """A list of scales quantises along `axis`. `more`: signature, variable, buffer."""
        index = len(self.table.tensors)
        table = schema.TensorT()
        table.name = name or f"t{index}"
        table.type = tensor_type(dtype)
        table.shape = [int(size) for size in shape]
        table.shapeSignature = more.pop("signature", None)
        table.isVariable = more.pop("variable", False)
        table.buffer = more.pop("buffer", 0)
        if more:
            raise TypeError(f"unknown arguments: {', '.join(more)}")
        if scale is not None:
            scales = np.atleast_1d(np.float32(scale))
            table.quantization = schema.QuantizationParametersT()
            table.quantization.scale = scales.tolist()
            table.quantization.zeroPoint = np.broadcast_to(zero_point, scales.shape).tolist()
            table.quantization.quantizedDimension = axis
            scale = scales if np.ndim(scale) else float(scales[0])
        self.table.tensors.append(table)
        label = dtype if isinstance(dtype, str) else np.dtype(dtype).name
        self.tensors.append(Tensor(index, label, tuple(table.shape), scale, zero_point, table))
        return self.tensors[-1]

    def like(self, tensor: Tensor, shape=None) -> Tensor:
        """A new tensor of the same type and quantisation."""
        shape = tensor.shape if shape is None else shape
        return self.tensor(tensor.dtype, shape, tensor.scale, tensor.zero_point)

    def input(self, *args, **kwargs) -> Tensor:
        self.inputs.append(self.tensor(*args, **kwargs))
        return self.inputs[-1]

    def constant(self, array, scale=None, zero_point=0, **kwargs) -> Tensor:
        """Python integers become int32, and Python floats float32."""
        if not isinstance(array, np.ndarray | np.generic):
            array = np.asarray(array)
            if array.dtype != bool:
                array = array.astype("float32" if array.size and array.dtype == float else "int32")
        buffer = self.model.buffer(array.tobytes())
        return self.tensor(array.dtype, array.shape, scale, zero_point, buffer=buffer, **kwargs)

    def op(self, name: str, inputs, outputs, settings=None, *, version=1, intermediates=()):
        """Appends an operator and returns `outputs`, which is a tensor or a list of them.

        An input is a tensor, None for an absent one, or anything that `constant` takes.
        `settings` comes from `options`; bytes make it the custom operator of that name.
        """
        table = schema.OperatorT()
        table.opcodeIndex = self.model.code(name, isinstance(settings, bytes), version)
        operands = [v if v is None or isinstance(v, Tensor) else self.constant(v) for v in inputs]
        results = [outputs] if isinstance(outputs, Tensor) else list(outputs)
        table.inputs = [tensor.index if tensor else -1 for tensor in operands]
        table.outputs = [tensor.index for tensor in results]
        table.intermediates = [tensor.index for tensor in intermediates] or None
        if isinstance(settings, bytes):
            table.customOptions = list(settings)
        elif settings is not None:
            kind = type(settings).__name__.removesuffix("T")
            if hasattr(schema.BuiltinOptions, kind):
                table.builtinOptionsType = getattr(schema.BuiltinOptions, kind)
                table.builtinOptions = settings
            else:
                table.builtinOptions2Type = getattr(schema.BuiltinOptions2, kind)
                table.builtinOptions2 = settings
        self.table.operators.append(table)
        return outputs

    def output(self, *tensors: Tensor) -> None:
        self.outputs.extend(tensors)

    def nodes(self):
        """Each operator's name, the inputs that it is given, and its outputs."""
        for node in self.table.operators:
            inputs = [self.tensors[index] for index in node.inputs if index >= 0]
            outputs = [self.tensors[index] for index in node.outputs]
            yield self.model.codes[node.opcodeIndex][0], inputs, outputs


class Model(Subgraph):
    """A model, and also its main subgraph."""

    def __init__(self):
        self.subgraphs: list[Subgraph] = []
        self.codes: list[tuple[str, bool, int]] = []
        self.root = schema.ModelT()  # for metadata, signatures and the like
        self.root.version = 3
        self.root.buffers = [schema.BufferT()]
        super().__init__(self, "main")

    def subgraph(self, name: str) -> Subgraph:
        return Subgraph(self, name)

    def buffer(self, data: bytes) -> int:
        table = schema.BufferT()
        table.data = np.frombuffer(data, np.uint8)
        table.Pack = lambda builder: _pack_aligned(builder, data)
        self.root.buffers.append(table)
        return len(self.root.buffers) - 1

    def code(self, name: str, custom: bool, version: int) -> int:
        if (name, custom, version) not in self.codes:
            self.codes.append((name, custom, version))
        return self.codes.index((name, custom, version))

    def operator_names(self) -> set[str]:
        return {name for name, _, _ in self.codes}

    def pack(self) -> bytes:
        self.root.operatorCodes = [_code_table(*code) for code in self.codes]
        for graph in self.subgraphs:
            graph.table.inputs = [tensor.index for tensor in graph.inputs]
            graph.table.outputs = [tensor.index for tensor in graph.outputs]
        self.root.subgraphs = [graph.table for graph in self.subgraphs]
        builder = flatbuffers.Builder(1024)
        builder.Finish(self.root.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())


def _code_table(name: str, custom: bool, version: int) -> schema.OperatorCodeT:
    table = schema.OperatorCodeT()
    table.builtinCode = getattr(schema.BuiltinOperator, "CUSTOM" if custom else name)
    table.deprecatedBuiltinCode = min(table.builtinCode, LAST_BYTE_CODE)
    table.customCode = name if custom else None
    table.version = version
    return table


def _pack_aligned(builder: flatbuffers.Builder, data: bytes) -> int:
    """The schema wants buffers on 16 bytes, which its Python module does not do."""
    builder.Prep(16, len(data))
    vector = builder.CreateByteVector(data)
    schema.BufferStart(builder)
    schema.BufferAddData(builder, vector)
    return schema.BufferEnd(builder)
