import math

import numpy as np

from passes.case import case

erf = np.vectorize(math.erf, otypes=["float32"])


def gelu(x):
    return x * (erf(x * 0.5**0.5) + 1) / 2


@case("GELU")
def fuse_gelu(g, fires):
    g.shape, g.expected = (4, 8), lambda x: [gelu(x)]
    x = g.floats(4, 8)
    return g.MUL(g.MUL(0.5, x), g.ADD(g.custom("Erf", [g.MUL(x, 0.5**0.5 if fires else 0.7)]), 1.0))


@case("GELU", "fuse_gelu")
def gelu_by_tanh(g, fires):
    x = g.floats(4, 8)
    inner = g.ADD(x, g.MUL(g.POW(x, 3.0 if fires else 2.0), 0.044715))
    return g.MUL(x, g.MUL(g.ADD(1.0, g.TANH(g.MUL(inner, (2 / math.pi) ** 0.5))), 0.5))


@case("FULLY_CONNECTED GELU FULLY_CONNECTED")
def replace_with_fc_gelu_fc(g, fires):
    w, b, last = g.values(4, 4) / 8, g.values(4), g.values(4, 4)
    g.shape, g.expected = (2, 4), lambda x: [2 * gelu(x @ w.T + b) @ last.T]
    x, factor = g.floats(2, 4), np.float32(0.5**0.5)
    scaled = g.dense(x, w * factor, b * factor if fires else b)
    return g.dense(g.MUL(g.dense(x, w, b), g.ADD(g.custom("Erf", [scaled]), 1.0)), last)


@case("PRELU")
def fuse_prelu(g, fires):
    x = g.floats(1, 4, 4, 3)
    negative = g.SUB(x, g.ABS(x)) if fires else g.SUB(g.ABS(x), x)
    return g.ADD(g.RELU(x), g.MUL(g.MUL(negative, g.values(3)), 0.5))


@case("PRELU", "fuse_prelu")
def prelu_from_keras(g, fires):
    x = g.floats(1, 4, 1, 3)
    slopes = g.values(4, 1 if fires else 2, 3)
    return g.ADD(g.MUL(slopes, g.RELU(g.NEG(x))), g.RELU(x))


@case("INSTANCE_NORM")
def fuse_instnorm(g, fires):
    x, axes = g.floats(2, 4, 5, 3), [1, 2] if fires else [1, 2, 3]
    mean = g.mean(x, axes)
    variance = g.mean(g.SQUARED_DIFFERENCE(x, mean), axes)
    scale = g.MUL(g.RSQRT(g.ADD(variance, 0.5)), g.values(3))
    return g.ADD(g.MUL(x, scale), g.SUB(g.values(3), g.MUL(mean, scale)))


@case("INSTANCE_NORM", "fuse_instnorm")
def instnorm_by_division(g, fires):
    x = g.floats(2, 4, 5, 3)
    variance = g.mean(g.SQUARE(g.SUB(x, g.mean(x, [-3, -2]))), [2, 1])
    spread = g.SQRT(g.ADD(variance, 0.5)) if fires else g.ADD(g.SQRT(variance), 0.5)
    return g.ADD(g.MUL(g.DIV(g.SUB(x, g.mean(x, [1, 2])), spread), g.values(3)), g.values(3))


@case("RMS_NORM")
def fuse_rmsnorm(g, fires):
    x = g.floats(2, 4, 4)
    mean = g.mean(g.MUL(x, x), [-1 if fires else 1])
    return g.MUL(g.values(4), g.MUL(x, g.RSQRT(g.ADD(mean, 0.5))))
