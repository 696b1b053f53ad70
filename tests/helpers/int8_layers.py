"""Builds int8 networks with random weights."""

import numpy as np
from tflite_builder import Model, options

VALID = 1
RELU, RELU6 = 1, 3


class Network:
    """Adds int8 layers whose scales keep their outputs well spread."""

    def __init__(self):
        self.m = Model()
        self.chance = np.random.default_rng(7)

    def output(self, shape):
        return self.m.tensor("int8", shape, 0.05, int(self.chance.integers(-60, 20)))

    def layer(self, name, x, weight_shape, shape, settings, axis=0):
        channels = shape[-1]
        depth = np.prod(weight_shape) // channels
        scales = self.chance.uniform(0.01, 0.02, channels) / np.sqrt(depth)
        if name == "FULLY_CONNECTED":
            scales = scales[0]
        weights = self.chance.integers(-127, 128, weight_shape, np.int8)
        bias = self.chance.integers(-2000, 2000, channels, np.int32)
        inputs = [x, self.m.constant(weights, scales, axis=axis)]
        inputs.append(self.m.constant(bias, scales * x.scale))
        return self.m.op(name, inputs, self.output(shape), settings)

    def conv(self, x, channels, size, stride=1, activation=0):
        _, height, width, depth = x.shape
        shape = [1, -(-height // stride), -(-width // stride), channels]
        settings = options(
            "Conv2D", stride_h=stride, stride_w=stride, fused_activation_function=activation
        )
        return self.layer("CONV_2D", x, [channels, size, size, depth], shape, settings)

    def depthwise(self, x, stride=1):
        _, height, width, depth = x.shape
        shape = [1, -(-height // stride), -(-width // stride), depth]
        settings = options("DepthwiseConv2D", stride_h=stride, stride_w=stride, depth_multiplier=1)
        return self.layer("DEPTHWISE_CONV_2D", x, [1, 3, 3, depth], shape, settings, 3)

    def dense(self, x, width):
        shape = [width, int(np.prod(x.shape))]
        return self.layer("FULLY_CONNECTED", x, shape, [1, width], options("FullyConnected"))

    def add(self, x, y):
        return self.m.op("ADD", [x, y], self.m.tensor("int8", x.shape, 0.08, -9), options("Add"))

    def pool(self, name, x):
        _, height, width, depth = x.shape
        settings = options(
            "Pool2D", padding=VALID, stride_h=1, stride_w=1, filter_height=2, filter_width=2
        )
        return self.m.op(name, [x], self.m.like(x, [1, height - 1, width - 1, depth]), settings)
