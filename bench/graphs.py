"""Models of any size."""

import numpy as np

from tests.helpers import tflite_builder as builder


def residual_chain(nodes: int) -> bytes:
    """Blocks of four int8 operators, each block with its own weights."""
    model, chance = builder.Model(), np.random.default_rng(0)
    x = model.input("int8", [1, 8, 8, 16], 0.05, -3)
    convolution = builder.options("Conv2D", stride_w=1, stride_h=1)
    pool = builder.options("Pool2D", stride_w=1, stride_h=1, filter_width=3, filter_height=3)
    for _ in range(nodes // 4):
        weights = model.constant(chance.integers(-127, 128, [16, 1, 1, 16], np.int8), 0.002)
        bias = model.constant(chance.integers(-99, 99, 16, np.int32), 1e-4)
        y = model.op("CONV_2D", [x, weights, bias], model.like(x), convolution)
        y = model.op("RELU", [y], model.like(x))
        y = model.op("MAX_POOL_2D", [y], model.like(x), pool)
        x = model.op("ADD", [x, y], model.like(x), builder.options("Add"))
    model.output(x)
    return bytes(model.pack())
