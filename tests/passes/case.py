"""What the cases are written with.

A case is a function of a Graph and a flag. With the flag set it builds a model that its pass must
rewrite, and otherwise a near miss that the pass must leave alone. It returns the outputs.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from flatbuffers import flexbuffers
from tflite_builder import Model, Tensor, options

SAME, VALID = 0, 1
RELU, RELU6 = 1, 3


@dataclass
class Case:
    name: str
    passes: str  # the first is the one under test
    operators: list[str]  # that the rewritten model has
    build: Callable


CASES: list[Case] = []


def case(operators: str, passes: str | None = None):
    """The pass has the function's name, unless it is given."""

    def register(build):
        CASES.append(Case(build.__name__, passes or build.__name__, operators.split(), build))
        return build

    return register


class Graph(Model):
    """Operators are methods in capitals. Their results have no shape unless `shape` is set."""

    def __init__(self):
        super().__init__()
        self.random = np.random.default_rng(0)
        self.shape = ()
        self.expected = None  # a function of the inputs, for a model that LiteRT cannot run

    def values(self, *shape):
        return self.random.uniform(-2, 2, shape).astype("float32")

    def floats(self, *shape, dynamic=None):
        signature = [-1 if axis == dynamic else size for axis, size in enumerate(shape)]
        return self.input("float32", shape, signature=None if dynamic is None else signature)

    def known(self, array, is_known=True, **quantisation):
        """A constant, or else an input of its type and shape."""
        if is_known:
            return self.constant(array, **quantisation)
        return self.input(array.dtype, array.shape, **quantisation)

    def __getattr__(self, name):
        if not name.isupper():
            raise AttributeError(name)

        def apply(*inputs, table=None, to=None, **fields):
            first = next((value for value in inputs if isinstance(value, Tensor)), None)
            result = to or (
                self.like(first, self.shape) if first else self.tensor("float32", self.shape)
            )
            return self.op(name, inputs, result, options(table, **fields) if table else None)

        return apply

    def custom(self, code, inputs, outputs=None, **fields):
        builder = flexbuffers.Builder()
        with builder.Map():
            for key, value in fields.items():
                builder.Key(key)
                if isinstance(value, list):
                    builder.TypedVectorFromElements(value)
                else:
                    builder.Add(value)
        outputs = outputs or self.tensor("float32", self.shape)
        return self.op(code, inputs, outputs, bytes(builder.Finish()))

    def conv(self, x, inputs, outputs, activation=0):
        weights, bias = self.values(outputs, 3, 3, inputs), self.values(outputs)
        return self.CONV_2D(x, weights, bias, table="Conv2D", **window(activation))

    def depthwise(self, x, channels, multiplier):
        weights = self.values(1, 3, 2, channels * multiplier)
        bias = self.values(channels * multiplier)
        return self.DEPTHWISE_CONV_2D(
            x, weights, bias, table="DepthwiseConv2D", depth_multiplier=multiplier, **window(0)
        )

    def tconv(self, x, shape, kernel, padding=SAME, bias=True):
        weights = self.values(shape[3], *kernel, x.shape[3])
        inputs = [list(shape), weights, x] + [self.values(shape[3])] * bias
        fields = {"padding": padding, "stride_h": 2, "stride_w": 2}
        return self.TRANSPOSE_CONV(*inputs, table="TransposeConv", **fields)

    def dense(self, x, weights, bias=None, activation=0, **fields):
        fields["fused_activation_function"] = activation
        return self.FULLY_CONNECTED(x, weights, bias, table="FullyConnected", **fields)

    def add(self, a, b, activation=0):
        return self.ADD(a, b, table="Add", fused_activation_function=activation)

    def mean(self, x, axes, keep=True):
        return self.MEAN(x, axes, table="Reducer", keep_dims=keep)

    def reshape(self, x, shape, to=None):
        return self.RESHAPE(x, list(shape), to=to)

    def strided(self, x, begin, end, steps, **masks):
        return self.STRIDED_SLICE(x, begin, end, steps, table="StridedSlice", **masks)


def window(activation):
    return {"padding": SAME, "stride_h": 1, "stride_w": 1, "fused_activation_function": activation}
