"""Layers with unusual geometry, and weights in their other forms: hybrid, 4-bit, half, sparse."""

import numpy as np
from tflite_builder import PADDINGS, Tensor, options, schema, tensor_type

from ..case import Case, reach_of
from . import layers

INT32_CODE = 2


def hybrid_weights(c: Case, shape, axis=0, per_channel=False) -> Tensor:
    """A last-bit difference before the input is rounded would show, so hybrid layers come first."""
    scale = 0.002 * (c.random.uniform(0.3, 2, shape[axis]) if per_channel else 1)
    return c.constant(c.values("int8", shape, -127, 127), scale, axis=axis)


def four_bits(c: Case, shape, scale, axis=0) -> Tensor:
    numbers = np.append(c.values("int8", shape, -7, 7).ravel(), np.int8(0)).astype("uint8") & 15
    pairs = numbers[: len(numbers) // 2 * 2].reshape(-1, 2)
    buffer = c.buffer((pairs[:, 0] | pairs[:, 1] << 4).tobytes())
    return c.tensor("int4", shape, scale, axis=axis, buffer=buffer)


def last_operator(c: Case):
    return c.table.operators[-1]


def replace_weights(c: Case, make) -> None:
    """Gives the latest layer the weights make(shape, channel axis), in place of its own."""
    layer = last_operator(c)
    old = c.table.tensors[layer.inputs[1]]
    is_depthwise = c.codes[layer.opcodeIndex][0] == "DEPTHWISE_CONV_2D"
    c.table.operators.pop()
    layer.inputs[1] = make(tuple(old.shape), 3 if is_depthwise else 0).index
    c.table.operators.append(layer)


def weighted_layer(c: Case, x: Tensor) -> None:
    c.output(c.cycle(layers.conv_2d, layers.depthwise_conv_2d, layers.fully_connected)(c, x))


def hybrid(c: Case) -> None:
    hybrid_layer(c, layers.image(c, "float32"))


def hybrid_layer(c: Case, x: Tensor) -> None:
    weighted_layer(c, x)
    settings = last_operator(c).builtinOptions
    is_dense = hasattr(settings, "asymmetricQuantizeInputs")
    per_channel = c.chance() or hasattr(settings, "depthMultiplier")
    if is_dense:
        settings.asymmetricQuantizeInputs = c.chance()
        c.optimised = {"tensorflow", "litert"}
    replace_weights(c, lambda shape, axis: hybrid_weights(c, shape, axis, per_channel))
    c.not_for["micro"] = "it has no hybrid kernels"


def int4_weights(c: Case) -> None:
    weighted_layer(c, layers.image(c, "int8"))
    old = c.table.tensors[last_operator(c).inputs[1]].quantization
    replace_weights(c, lambda shape, axis: four_bits(c, shape, old.scale, axis))
    c.outputs[0].table.quantization.scale[0] /= 16


def half_weights(c: Case) -> None:
    def make(shape, _):
        half = c.constant(c.values("float16", shape, -0.3, 0.3))
        return c.op("DEQUANTIZE", [half], c.tensor("float32", shape), version=3)

    weighted_layer(c, layers.image(c, "float32"))
    replace_weights(c, make)


def blockwise_weights(c: Case) -> None:
    rows, blocks, units = c.integer(1, 4), c.integer(1, 3), c.integer(4, 12)
    x = c.operand("float32", (rows, 32 * blocks))
    scales = c.constant(c.values("float16", (units, blocks), 0.01, 0.05))
    weights = four_bits(c, (units, 32 * blocks), None)
    table = weights.table.quantization = schema.QuantizationParametersT()
    table.detailsType = schema.QuantizationDetails.BlockwiseQuantization
    table.details = schema.BlockwiseQuantizationT()
    table.details.scales, table.details.zeroPoints, table.details.blockSize = scales.index, -1, 32
    inputs = [x, weights, c.values("float32", [units])]
    y = c.tensor("float32", (rows, units))
    c.output(c.op("FULLY_CONNECTED", inputs, y, options("FullyConnected"), version=12))
    c.optimised = {"litert"}
    c.not_for = dict.fromkeys(("tensorflow", "micro"), "it has no blockwise weights")


def sparse_axis(size: int, segments=None, indices=None):
    axis = schema.DimensionMetadataT()
    axis.denseSize = size
    if segments is not None:
        axis.format = schema.DimensionType.SPARSE_CSR
        axis.arraySegmentsType = schema.SparseIndexVector.Int32Vector
        axis.arrayIndicesType = schema.SparseIndexVector.Uint8Vector
        axis.arraySegments, axis.arrayIndices = schema.Int32VectorT(), schema.Uint8VectorT()
        axis.arraySegments.values, axis.arrayIndices.values = list(segments), list(indices)
    return axis


def sparse_matrix(c: Case, rows: int, columns: int, block: tuple[int, int]) -> Tensor:
    """Of that many blocks. The rows of blocks are dense, and each lists its columns."""
    present = c.random.random((rows, columns)) < 0.4
    present[0, 0] = True
    blocked = [axis for axis in range(2) if block[axis] > 1]
    buffer = c.buffer(c.values("float32", [int(present.sum()), *block]).tobytes())
    tensor = c.tensor("float32", (rows * block[0], columns * block[1]), buffer=buffer)
    sparsity = tensor.table.sparsity = schema.SparsityParametersT()
    sparsity.traversalOrder = list(range(2 + len(blocked)))
    sparsity.blockMap = blocked
    sparsity.dimMetadata = [
        sparse_axis(rows),
        sparse_axis(0, [0, *np.cumsum(present.sum(1))], np.nonzero(present)[1]),
        *(sparse_axis(block[axis]) for axis in blocked),
    ]
    return tensor


def sparse_weights(c: Case) -> None:
    block = c.cycle((1, 1), (1, 4), (2, 3), (4, 1))
    sparse = sparse_matrix(c, c.integer(1, 6), c.integer(1, 6), block)
    weights = c.op("DENSIFY", [sparse], c.like(sparse))
    x = c.operand("float32", (2, sparse.shape[1]))
    y = c.tensor("float32", (2, sparse.shape[0]))
    c.output(c.op("FULLY_CONNECTED", [x, weights, None], y, options("FullyConnected")))


def shuffled_weights(c: Case) -> None:
    """The kernel takes one row or four, wants zero points of 128, and has a workspace."""
    rows, units, depth = c.pick(1, 4), 4 * c.integer(1, 4), 16 * c.integer(1, 3)
    x = c.operand("uint8", (rows, depth), (1 / 128, 128))
    stored = c.constant(c.values("int8", (units, depth), -127, 127).view("uint8"), 0.003, 128)
    bias = c.constant(c.values("int32", [units]), x.scale * stored.scale)
    results = [c.tensor("int16", (rows, units), 2**-12), c.like(x)]
    settings = options("FullyConnected", weights_format=1)
    c.output(c.op("FULLY_CONNECTED", [x, stored, bias], results, settings, version=2)[0])


def narrow_sums(c: Case) -> None:
    """int16 layers whose bias, and so whose sum, is int32."""
    x = layers.image(c, "int16")
    c.output(c.cycle(layers.conv_2d, layers.fully_connected)(c, x))
    layer = last_operator(c)
    layer.builtinOptions.quantizedBiasType = INT32_CODE
    weights = c.table.tensors[layer.inputs[1]]
    bias = c.values("int32", weights.shape[:1], -(1 << 20), 1 << 20)
    layer.inputs[2] = c.constant(bias, x.scale * np.float32(weights.quantization.scale)).index


def int16_weights(c: Case) -> None:
    """Their sums pass 32 bits, whatever the bias."""
    rows, depth, units = c.integer(1, 40), c.integer(30, 99), c.integer(2, 40)
    x = c.operand("int16", (rows, depth))
    scale = 2**-15 * c.random.uniform(0.5, 1, c.pick((), units))
    matrix = c.constant(c.values("int16", (units, depth), -32767, 32767), scale)
    dtype = c.cycle("int32", "int64")
    bias = c.constant(c.values(dtype, [units], -(1 << 30), 1 << 30), x.scale * matrix.scale)
    fields = {
        "fused_activation_function": c.activation(),
        "quantized_bias_type": tensor_type(dtype),
    }
    y = c.result("int16", (rows, units), reach_of(x) * 8)
    inputs = [x, matrix, bias if c.chance(0.8) else None]
    c.output(c.op("FULLY_CONNECTED", inputs, y, options("FullyConnected", **fields), version=13))
    c.not_for = dict.fromkeys(("tensorflow", "micro"), "it has no int16 weights")


def grouped_conv(c: Case) -> None:
    groups, depth, count = c.integer(2, 4), c.pick(1, 3, 8), c.pick(1, 2, 5, 8)
    dtype = c.cycle("int8", "float32", "int16", "uint8")
    x = c.operand(dtype, (c.integer(1, 2), c.integer(1, 8), c.integer(1, 8), groups * depth))
    kernel, size, fields = layers.window(c, x, dilates=True)
    weights, bias = layers.weights_and_bias(c, x, (groups * count, *kernel, depth), 0, True)
    y = layers.result(c, x, (x.shape[0], *size, groups * count))
    c.output(c.op("CONV_2D", [x, weights, bias], y, options("Conv2D", **fields)))


def strided_geometry(c: Case, axes: str, dilates: bool):
    """A convolution's larger side, its smaller side, its kernel and its options' fields."""
    valid = c.chance()
    fields = {"padding": PADDINGS["valid" if valid else "same"]}
    large, small, kernel = [], [], []
    for axis in axes:
        size, stride = c.integer(1, 4), c.integer(1, 3)
        fields[f"stride_{axis}"] = stride
        if dilates:
            fields[f"dilation_{axis}_factor"] = c.pick(1, 1, 2)
        extent = (size - 1) * fields.get(f"dilation_{axis}_factor", 1) + 1 if valid else 1
        large.append(extent + c.integer(0, 6))
        small.append((large[-1] - extent) // stride + 1)
        kernel.append(size)
    return large, small, kernel, fields | {"fused_activation_function": c.activation()}


def transpose_conv(c: Case) -> None:
    large, small, kernel, fields = strided_geometry(c, "hw", dilates=False)
    dtype = c.cycle("int8", "float32", "int16", "uint8", "hybrid")
    x = c.operand(dtype.replace("hybrid", "float32"), (c.integer(1, 2), *small, layers.channels(c)))
    shape = (layers.channels(c), *kernel, x.shape[3])
    weights, bias = layers.weights_and_bias(c, x, shape, 0, c.chance(0.7))
    if dtype == "hybrid":
        weights = hybrid_weights(c, shape, per_channel=True)
        c.not_for["micro"] = "it has no hybrid kernels"
    y = layers.result(c, x, (x.shape[0], *large, shape[0]))
    inputs = [list(y.shape), weights, x] + [bias] * c.chance(0.7)
    c.output(c.op("TRANSPOSE_CONV", inputs, y, options("TransposeConv", **fields), version=4))


def conv_3d(c: Case) -> None:
    large, small, kernel, fields = strided_geometry(c, "dhw", dilates=True)
    batch, wide, narrow = c.integer(1, 2), c.integer(1, 5), c.integer(1, 5)
    weights = c.values("float32", (*kernel, wide, narrow), -0.3, 0.3)
    shapes = (batch, *large, wide), (batch, *small, narrow)
    if c.seed % 2:
        name, y = "CONV_3D_TRANSPOSE", c.tensor("float32", shapes[0])
        inputs = [list(y.shape), weights, c.operand("float32", shapes[1])]
    else:
        name, y = "CONV_3D", c.tensor("float32", shapes[1])
        inputs = [c.operand("float32", shapes[0]), weights]
    inputs += [c.values("float32", y.shape[-1:])] * c.chance(0.7)
    c.output(c.op(name, inputs, y, options("Conv3D", **fields)))


def batch_matmul(c: Case) -> None:
    dtype = c.cycle("int8", "float32", "int16", "hybrid", "int8", "int16")
    rows, depth, columns = c.integer(1, 9), c.integer(1, 20), c.integer(1, 20)
    if dtype == "int16" and c.chance():  # enough results to show a multiplier's last bits
        rows, columns = 70, 70
    left, right = c.broadcast_shapes(2) if c.chance(0.7) else (c.shape(0, 2), ())
    if dtype == "hybrid":  # TFLite misplaces the input's scales under a deeper batch
        left, right = left[-1:], c.pick((), left[-1:])
    adj_x, adj_y = c.chance(0.3), c.chance()
    if adj_x and not adj_y:
        c.optimised = {"tensorflow", "litert"}
    x_shape = (*left, *((depth, rows) if adj_x else (rows, depth)))
    y_shape = (*right, *((columns, depth) if adj_y else (depth, columns)))
    x = c.operand(dtype.replace("hybrid", "float32"), x_shape)
    if dtype == "hybrid":
        y = hybrid_weights(c, y_shape)
        c.not_for["micro"] = "it has no hybrid kernels"
    elif c.seed % 6 == 5:
        y = c.operand("int8", y_shape, (c.spread(0.004, 0.02), 0), constant=c.chance())
        c.not_for |= dict.fromkeys(("tensorflow", "micro"), "only LiteRT is known to take 16 by 8")
    else:
        y = c.operand(dtype, y_shape, constant=c.chance())
    shape = (*np.broadcast_shapes(left, right), rows, columns)
    product = c.result(x.dtype, shape, reach_of(x) * reach_of(y) * np.sqrt(depth))
    settings = options(
        "BatchMatMul", adj_x=adj_x, adj_y=adj_y, asymmetric_quantize_inputs=c.chance()
    )
    c.output(c.op("BATCH_MATMUL", [x, y], product, settings))


def computed_weights(c: Case) -> None:
    """Weights that are an input of the model."""

    def make(shape, _):
        old = c.table.tensors[layer.inputs[1]].quantization
        return c.operand(dtype, shape, (old.scale, 0) if old else None, low=-limit, high=limit)

    dtype, limit = c.pick(("int8", 127), ("float32", 0.3))
    x = layers.image(c, dtype)
    c.output(c.cycle(layers.conv_2d, layers.fully_connected)(c, x))
    layer = last_operator(c)
    replace_weights(c, make)


def l2_pool_2d(c: Case) -> None:
    c.output(layers.pool("L2_POOL_2D")(c, layers.image(c, "float32")))


FAMILIES = {
    family.__name__: family
    for family in (
        hybrid,
        int4_weights,
        half_weights,
        blockwise_weights,
        sparse_weights,
        shuffled_weights,
        narrow_sums,
        int16_weights,
        grouped_conv,
        transpose_conv,
        conv_3d,
        batch_matmul,
        computed_weights,
        l2_pool_2d,
    )
}
