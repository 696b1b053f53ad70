"""Small convolutional networks for the tests of dump, diff, report and eval."""

import numpy as np
from tflite_builder import Model, options

SIDE, CHANNELS = 8, 8
ACTIVATION_SCALE, WEIGHT_SCALE = 1 / 32, 1 / 256


def network(dtype="int8", depth=4, name="block{}".format, alter=None, classes=5):
    """Convolutions with a residual ADD after every third, then MEAN, a dense layer and SOFTMAX.

    Every type has the same real weights. `alter` is the convolution in which one weight changes.
    """
    rng = np.random.default_rng(0)
    model = Model()
    quantised, offset = dtype != "float32", 128 * (dtype == "uint8")

    def result(shape, label, scale=ACTIVATION_SCALE, zero_point=0):
        return model.tensor(
            dtype, shape, scale if quantised else None, zero_point + offset, name=label
        )

    def weights(shape, changed=False):
        steps = rng.integers(-60, 61, shape)
        steps.flat[steps.size // 2] += 60 * changed
        if not quantised:
            return np.float32(steps * WEIGHT_SCALE), np.zeros(shape[0], "float32")
        bias = model.constant(np.zeros(shape[0], "int32"), ACTIVATION_SCALE * WEIGHT_SCALE)
        return model.constant((steps + offset).astype(dtype), WEIGHT_SCALE, offset), bias

    x = result([1, SIDE, SIDE, 3], "image")
    model.inputs.append(x)
    shape, earlier = [1, SIDE, SIDE, CHANNELS], []
    for k in range(depth):
        how = options("Conv2D", stride_w=1, stride_h=1, fused_activation_function=3 * (k % 3 < 2))
        operands = weights([CHANNELS, 3, 3, x.shape[3]], k == alter)
        x = model.op("CONV_2D", [x, *operands], result(shape, name(k)), how)
        earlier.append(x)
        if k % 3 == 2:
            x = model.op("ADD", [x, earlier[-3]], result(shape, name(k) + "/sum"), options("Add"))
    x = model.op("MEAN", [x, [1, 2]], result([1, CHANNELS], name(depth)), options("Reducer"))
    x = model.op(
        "FULLY_CONNECTED",
        [x, *weights([classes, CHANNELS])],
        result([1, classes], name(depth + 1)),
        options("FullyConnected"),
    )
    scores = result([1, classes], name(depth + 2), 1 / 256, -128)
    model.output(model.op("SOFTMAX", [x], scores, options("Softmax", beta=1.0)))
    return model


def save(model, path):
    path.write_bytes(model.pack())
    return path


def save_image(path):
    """Real values that every type of `network` holds exactly."""
    steps = np.random.default_rng(1).integers(-100, 100, [1, SIDE, SIDE, 3])
    np.save(path, np.float32(steps * ACTIVATION_SCALE))
    return path
