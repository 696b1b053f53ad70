import numpy as np

from passes.case import RELU, RELU6, VALID, case


@case("CONV_2D")
def fuse_activation_function(g, fires):
    y = g.conv(g.floats(1, 4, 4, 2), 2, 3)
    return [g.RELU6(y)] + [y] * (not fires)


@case("ADD", "fuse_activation_function")
def quantised_activation(g, fires):
    a, b = g.input("int8", [512], 0.05, 3), g.input("int8", [512], 0.03, -9)
    total = g.ADD(a, b, table="Add", to=g.tensor("int8", (), 0.07, -20))
    return g.RELU6(total, to=g.tensor("int8", (), 0.07 if fires else 0.03, -20))


def batch_norm(g, y, channels, activation=0):
    return g.add(g.MUL(g.values(channels), y), g.values(1, 1, 1, channels), activation)


@case("CONV_2D")
def fuse_batchnorm_with_conv(g, fires):
    return batch_norm(g, g.conv(g.floats(1, 4, 4, 2), 2, 3, 0 if fires else RELU), 3, RELU6)


@case("DEPTHWISE_CONV_2D")
def fuse_batchnorm_with_dwconv(g, fires):
    y = g.depthwise(g.floats(1, 4, 4, 2), 2, 2)
    scale = g.values(4) if fires else g.values(4, 1)  # for each column, not each channel
    return g.ADD(g.MUL(y, scale), g.values(4))


@case("TRANSPOSE_CONV RELU")
def fuse_batchnorm_with_tconv(g, fires):
    y = g.tconv(g.floats(1, 3, 3, 2), (1, 6, 6, 3), (3, 3))
    return [batch_norm(g, y, 3, RELU)] + [y] * (not fires)


@case("TRANSPOSE_CONV", "fuse_batchnorm_with_tconv")
def batchnorm_with_5x1_tconv(g, fires):
    y = g.tconv(g.floats(1, 4, 3, 2), (1, 11, 5, 3), (5, 1), VALID, bias=False)
    return g.ADD(g.MUL(y, g.known(g.values(3), fires)), g.values(3))


@case("TRANSPOSE_CONV")
def fuse_add_with_tconv(g, fires):
    y = g.tconv(g.floats(1, 3, 3, 2), (1, 6, 6, 3), (2, 3))
    return g.ADD(y, g.values(3) if fires else g.values(6, 3))


@case("FULLY_CONNECTED")
def fuse_add_with_fully_connected(g, fires):
    y = g.dense(g.floats(2, 5), g.values(3, 5))
    return g.add(g.values(1, 3) if fires else g.values(1, 1, 3), y, RELU)


@case("FULLY_CONNECTED")
def fuse_horizontal_fc_layers(g, fires):
    x = g.floats(2, 5)
    left = g.dense(x, g.values(3, 5), g.values(3))
    right = g.dense(x if fires else g.floats(2, 5), g.values(3, 5), g.values(3))
    return g.add(left, right, RELU)


@case("TRANSPOSE_CONV")
def fuse_slice_with_tconv(g, fires):
    y = g.tconv(g.floats(1, 3, 3, 2), (1, 8, 8, 4), (4, 4), VALID)
    return g.SLICE(y, [0, 1 if fires else 2, 1, 1], [1, 6, 6, 2])


@case("MEAN")
def fuse_mean_with_mean(g, fires):
    return g.mean(g.mean(g.floats(2, 3, 4, 5), [1], keep=not fires), [-2], keep=False)


@case("MEAN")
def fuse_transpose_with_mean(g, fires):
    moved = g.TRANSPOSE(g.floats(2, 3, 4, 5), [0, 3, 1, 2])
    return g.mean(moved, [2, 3] if fires else [3], keep=False)


@case("RESHAPE BATCH_MATMUL ADD")
def replace_non_const_fc_with_batch_matmul(g, fires):
    return g.dense(g.floats(2, 3, 4), g.known(g.values(5, 4), not fires), g.values(5), RELU)


@case("BATCH_MATMUL RELU", "replace_non_const_fc_with_batch_matmul")
def dense_layer_with_transposed_weights(g, fires):
    weights = g.TRANSPOSE(g.known(g.values(4, 5), not fires), [1, 0])
    return g.dense(g.floats(2, 3, 4), weights, None, RELU, keep_num_dims=True)


@case("RELU6")
def transform_min_max_to_relu6(g, fires):
    return g.MAXIMUM(g.MINIMUM(g.floats(64), 6.0), 0.0 if fires else np.float32([[0]]))


@case("RELU6")
def transform_min_relu_to_relu6(g, fires):
    return g.RELU(g.MINIMUM(6.0 if fires else 6.00001, g.floats(64)))
