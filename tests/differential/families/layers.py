"""The layers of a convolutional network, alone and in short chains.

A layer takes a tensor of shape [batch, height, width, channels] and returns its result.
"""

import numpy as np
from tflite_builder import PADDINGS, Tensor, options

from ..case import Case, reach_of

TYPES = ("int8", "float32", "int8", "uint8", "int8", "int16")


def channels(c: Case) -> int:
    """Mostly a few; sometimes just around a vector's width."""
    return c.pick(c.integer(1, 9), c.integer(1, 40), c.pick(8, 16, 32, 64) + c.integer(-1, 1))


def image(c: Case, dtype: str) -> Tensor:
    shape = (c.pick(1, 1, 2, 3), c.integer(1, 12), c.integer(1, 12), channels(c))
    return c.operand(dtype, shape)


def window(c: Case, x: Tensor, dilates: bool):
    """Returns the kernel's size, the output's height and width, and the options' fields."""
    common = c.chance(0.4)
    kernel = [c.pick(1, 3, 3, 5)] * 2 if common else [c.integer(1, 5), c.integer(1, 5)]
    stride = [c.pick(1, 2)] * 2 if common else [c.pick(1, 1, 2, 3), c.pick(1, 1, 2, 4)]
    dilation = [c.pick(1, 1, 2, 3) if dilates and not common else 1 for _ in range(2)]
    extent = [(k - 1) * d + 1 for k, d in zip(kernel, dilation, strict=True)]
    valid = c.chance() and extent[0] <= x.shape[1] and extent[1] <= x.shape[2]
    size = [(x.shape[1 + i] - (extent[i] if valid else 1)) // stride[i] + 1 for i in range(2)]
    fields = {
        "padding": PADDINGS["valid" if valid else "same"],
        "stride_h": stride[0],
        "stride_w": stride[1],
        "fused_activation_function": c.activation(),
    }
    if dilates:
        fields |= {"dilation_h_factor": dilation[0], "dilation_w_factor": dilation[1]}
    return kernel, size, fields


def weights_and_bias(c: Case, x: Tensor, shape, axis: int, per_channel: bool):
    """Sized so that the results are about as large as x's values."""
    count = shape[axis]
    reach = 2 / np.sqrt(np.prod(shape) / count)
    if x.dtype == "float32":
        weights = c.constant(c.values("float32", shape, -reach, reach))
        return weights, c.constant(c.values("float32", [count]))
    if x.dtype == "uint8":
        weights = c.constant(c.values("uint8", shape), reach / 128, c.integer(90, 160))
    else:
        scale = reach / 128 * (c.random.uniform(0.3, 2, count) if per_channel else 1)
        weights = c.constant(c.values("int8", shape, -127, 127), scale, axis=axis)
    dtype, limit = ("int64", 1 << 20) if x.dtype == "int16" else ("int32", 5000)
    return weights, c.constant(c.values(dtype, [count], -limit, limit), x.scale * weights.scale)


def result(c: Case, x: Tensor, shape) -> Tensor:
    return c.result(x.dtype, shape, reach_of(x) * c.spread(0.5, 4))


def conv_2d(c: Case, x: Tensor) -> Tensor:
    kernel, size, fields = window(c, x, dilates=True)
    count = channels(c)
    weights, bias = weights_and_bias(c, x, (count, *kernel, x.shape[3]), 0, c.chance(0.7))
    y = result(c, x, (x.shape[0], *size, count))
    return c.op("CONV_2D", [x, weights, bias], y, options("Conv2D", **fields))


def depthwise_conv_2d(c: Case, x: Tensor) -> Tensor:
    kernel, size, fields = window(c, x, dilates=True)
    multiplier = c.pick(1, 1, 1, 2, 3, 8) if x.shape[3] < 40 else 1
    count = x.shape[3] * multiplier
    weights, bias = weights_and_bias(c, x, (1, *kernel, count), 3, c.chance(0.7))
    y = result(c, x, (x.shape[0], *size, count))
    settings = options("DepthwiseConv2D", depth_multiplier=multiplier, **fields)
    return c.op("DEPTHWISE_CONV_2D", [x, weights, bias], y, settings)


def fully_connected(c: Case, x: Tensor, keep_dims=True) -> Tensor:
    count = channels(c)
    depth = x.shape[-1] if keep_dims else int(np.prod(x.shape[c.integer(1, x.rank - 1) :]))
    weights, bias = weights_and_bias(c, x, (count, depth), 0, c.chance(0.4))
    rows = x.shape[:-1] if keep_dims else (np.prod(x.shape) // depth,)
    settings = options(
        "FullyConnected", fused_activation_function=c.activation(), keep_num_dims=keep_dims
    )
    inputs = [x, weights, bias if c.chance(0.8) else None]
    return c.op("FULLY_CONNECTED", inputs, result(c, x, (*rows, count)), settings, version=6)


def pool(name: str):
    def layer(c: Case, x: Tensor) -> Tensor:
        kernel, size, fields = window(c, x, dilates=False)
        settings = options("Pool2D", filter_height=kernel[0], filter_width=kernel[1], **fields)
        return c.op(name, [x], c.like(x, (x.shape[0], *size, x.shape[3])), settings)

    return layer


def residual(c: Case, x: Tensor) -> Tensor:
    settings = options("Add", fused_activation_function=c.activation(), pot_scale_int16=False)
    if c.chance():
        other = c.operand(x.dtype, c.pick(x.shape, x.shape[3:]), constant=c.chance())
    else:
        weights, bias = weights_and_bias(c, x, (x.shape[3], 1, 1, x.shape[3]), 0, True)
        pointwise = options("Conv2D", stride_h=1, stride_w=1)
        other = c.op("CONV_2D", [x, weights, bias], result(c, x, x.shape), pointwise)
    return c.op("ADD", c.pick([x, other], [other, x]), result(c, x, x.shape), settings)


def spatial_mean(c: Case, x: Tensor) -> Tensor:
    shape = (x.shape[0], 1, 1, x.shape[3])
    y = c.like(x, shape) if c.chance(0.3) else c.result(x.dtype, shape, reach_of(x) * 0.6)
    return c.op("MEAN", [x, [1, 2]], y, options("Reducer", keep_dims=True))


def spatial_pad(c: Case, x: Tensor) -> Tensor:
    amounts = np.int32([[0, 0], *c.random.integers(0, 3, (2, 2)), [0, c.pick(0, 0, 3)]])
    return c.op("PAD", [x, amounts], c.like(x, x.shape + amounts.sum(1)))


def softmax(c: Case, x: Tensor) -> Tensor:
    quant = {"int8": (1 / 256, -128), "uint8": (1 / 256, 0), "int16": (1 / 32768, 0)}
    y = c.tensor(x.dtype, x.shape, *quant.get(x.dtype, (None, 0)))
    return c.op("SOFTMAX", [x], y, options("Softmax", beta=c.pick(1.0, 1.0, c.spread(0.2, 4))))


LAYERS = {
    "conv_2d": conv_2d,
    "depthwise_conv_2d": depthwise_conv_2d,
    "average_pool_2d": pool("AVERAGE_POOL_2D"),
    "max_pool_2d": pool("MAX_POOL_2D"),
    "residual": residual,
    "spatial_mean": spatial_mean,
    "spatial_pad": spatial_pad,
}


def alone(layer):
    return lambda c: c.output(layer(c, image(c, c.cycle(*TYPES))))


def dense(c: Case) -> None:
    x = c.operand(c.cycle(*TYPES), (*c.shape(1, 3, 4), channels(c)))
    c.output(fully_connected(c, x, keep_dims=c.chance(0.3)))


def softmax_alone(c: Case) -> None:
    dtype = c.cycle(*TYPES)
    shape = (*c.shape(0, 3, 4), c.pick(channels(c), c.integer(1, 300)))
    c.output(softmax(c, c.operand(dtype, shape, c.quantisation(dtype, c.spread(0.5, 40)))))


def chain(c: Case) -> None:
    dtype = c.cycle(*TYPES)
    wrapped = dtype != "float32" and c.chance(0.3)
    x = image(c, "float32" if wrapped else dtype)
    if wrapped:
        x = c.op("QUANTIZE", [x], c.result(dtype, x.shape, 4))
    for _ in range(c.integer(2, 5)):
        x = c.pick(conv_2d, conv_2d, depthwise_conv_2d, *LAYERS.values())(c, x)
        if c.chance(0.15):
            c.output(x)
    if c.chance(0.4):
        flat = [x.shape[0], int(np.prod(x.shape[1:]))]
        x = fully_connected(c, c.op("RESHAPE", [x, flat], c.like(x, flat)), keep_dims=False)
        x = softmax(c, x) if c.chance() else x
    if wrapped:
        x = c.op("DEQUANTIZE", [x], c.tensor("float32", x.shape))
    if x not in c.outputs:
        c.output(x)


FAMILIES = {name: alone(layer) for name, layer in LAYERS.items()} | {
    "fully_connected": dense,
    "softmax": softmax_alone,
    "chain": chain,
}
