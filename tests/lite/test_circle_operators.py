"""Circle's own operators, weights and quantisation schemes, against their formulas in NumPy."""

import math

import numpy as np
import pytest
from tflite_builder import Model, options, schema

RANDOM = np.random.default_rng(7)
# Code, number of the options table, and its fields' types.
OPERATORS = {
    "INSTANCE_NORM": (-2, 254, ["Float32", "Int8"]),
    "GRU": (-5, 251, ["Int8", "Bool", "Bool"]),
    "RMS_NORM": (-6, 250, ["Float32"]),
    "ROPE": (-7, 249, ["Int32"]),
    "ATTENTION": (-9, 247, []),
}


class Fields:
    def __init__(self, kinds, values):
        self.fields = list(zip(kinds, values, strict=True))

    def Pack(self, builder):
        builder.StartObject(len(self.fields))
        for slot, (kind, value) in enumerate(self.fields):
            getattr(builder, f"Prepend{kind}Slot")(slot, value, 0)
        return builder.EndObject()


class Circle(Model):
    def own(self, name, inputs, shape, *values):
        _, number, kinds = OPERATORS[name]
        self.output(self.op(name, inputs, self.tensor("float32", shape)))
        operator = self.table.operators[-1]
        operator.builtinOptionsType, operator.builtinOptions = number, Fields(kinds, values)

    def pack(self):
        with pytest.MonkeyPatch.context() as patch:
            for name, (code, _, _) in OPERATORS.items():
                patch.setattr(schema.BuiltinOperator, name, code, raising=False)
            return super().pack().replace(b"TFL3", b"CIR0", 1)


def floats(*shape):
    return RANDOM.uniform(-1, 1, shape).astype("float32")


def assert_close(got, wanted):
    np.testing.assert_allclose(got, np.float32(wanted), atol=2e-5, strict=True)


@pytest.mark.parametrize(("shape", "axes"), [((2, 4, 5, 3), (1, 2)), ((2, 3, 9), (2,))])
def test_instance_norm(session, shape, axes):
    x, gamma, beta = floats(*shape), floats(3), floats(3)
    m = Circle()
    m.own("INSTANCE_NORM", [m.input("float32", shape), gamma, beta], shape, 0.01, 1)
    along = (3,) if len(shape) == 4 else (3, 1)
    normal = (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 0.01)
    wanted = np.maximum(normal * gamma.reshape(along) + beta.reshape(along), 0)
    assert_close(session(m.pack())(x)[0], wanted)


@pytest.mark.parametrize(("stored", "epsilon"), [(0.1, 0.1), (0.0, 1e-6)])
def test_rms_norm(session, stored, epsilon):
    x, gamma = floats(2, 3, 8) * 0.002, floats(8)
    m = Circle()
    m.own("RMS_NORM", [m.input("float32", x.shape), gamma], x.shape, stored)
    wanted = x * gamma / np.sqrt((x * x).mean(-1, keepdims=True) + epsilon)
    assert_close(session(m.pack())(x)[0], wanted)


def turned(x, angles, first, second):
    """Multiplies each pair, as a complex number, by e^(i angle)."""
    result, pairs = x.copy(), (x[..., first] + 1j * x[..., second]) * np.exp(1j * angles)
    result[..., first], result[..., second] = pairs.real, pairs.imag
    return result


@pytest.mark.parametrize(
    ("mode", "first", "second"),
    [(0, slice(0, 3), slice(3, 6)), (1, slice(0, 6, 2), slice(1, 6, 2))],
)
def test_rope(session, mode, first, second):
    x, angles, table = floats(1, 2, 4, 6), floats(4, 3), floats(1, 1, 4, 6)
    table[..., first] = table[..., second] = angles
    m = Circle()
    m.own("ROPE", [m.input("float32", x.shape), np.sin(table), np.cos(table)], x.shape, mode)
    assert_close(session(m.pack())(x)[0], turned(x, angles, first, second))


@pytest.mark.parametrize(("steps", "depth", "sequences"), [(3, 4, False), (12, 2, True)])
def test_gru(session, steps, depth, sequences):
    x, start = floats(steps, 1, depth), floats(1, 4)
    weights = [floats(12, depth), floats(12), floats(12, 4), floats(12)]
    states = [start]
    for item in x:
        given, held = item @ weights[0].T + weights[1], states[-1] @ weights[2].T + weights[3]
        update, reset = np.split(1 / (1 + np.exp(-(given + held)[:, :8])), 2, axis=1)
        news = np.tanh(given[:, 8:] + reset * held[:, 8:])
        states.append(update * states[-1] + (1 - update) * news)
    wanted = np.stack(states[1:] if sequences else states[-1:])
    m = Circle()
    m.own("GRU", [m.input("float32", x.shape), *weights, start], wanted.shape, 0, sequences, False)
    assert_close(session(m.pack())(x)[0], wanted)


@pytest.mark.parametrize("shared_heads", [4, 2])
def test_attention_remembers_the_tokens_of_earlier_runs(session, shared_heads):
    heads, size, room = 4, 6, 5
    depth, halves = heads * size, (slice(0, 3), slice(3, 6))
    weights = [floats(n * size, depth) / 3 for n in (heads, shared_heads, shared_heads, heads)]
    caches = [floats(1, room, shared_heads, size) for _ in range(2)]
    m = Circle()
    shapes = [
        (1, 1, depth),
        (1, 1, size),
        (1, 1, size),
        (1, 1, 1, room),
        *(c.shape for c in caches),
    ]
    x, *rest = (m.input("float32", shape) for shape in shapes)
    m.own("ATTENTION", [x, *weights, *rest, m.input("int64", [1])], x.shape)
    run, (keys, values) = session(m.pack()), (cache[0].copy() for cache in caches)
    for position in (1, 2, 3):
        token, angles = floats(depth), floats(3)
        query, key, values[position] = ((w @ token).reshape(-1, size) for w in weights[:3])
        query, keys[position] = turned(query, angles, *halves), turned(key, angles, *halves)
        seen = [a[: position + 1].repeat(heads // shared_heads, 1) for a in (keys, values)]
        scores = np.exp(np.einsum("hd,phd->hp", query, seen[0]) / math.sqrt(size))
        mixed = np.einsum("hp,phd->hd", scores / scores.sum(1, keepdims=True), seen[1])
        table, mask = np.tile(angles, 2), np.where(np.arange(room) > position, -np.inf, 0)
        got = run(
            token, np.cos(table), np.sin(table), np.float32(mask), *caches, np.int64(position)
        )
        assert_close(got[0].ravel(), weights[3] @ mixed.ravel())


def dense(m, x, weights, bias, y, **fields):
    m.output(m.op("FULLY_CONNECTED", [x, weights, bias], y, options("FullyConnected", **fields)))
    return m.pack()


@pytest.mark.parametrize(("kind", "function"), [(Circle, np.tanh), (Model, np.positive)])
def test_only_circle_applies_a_fused_tanh(session, kind, function):
    m, x, weights = kind(), floats(2, 5), floats(3, 5)
    operands = m.input("float32", x.shape), weights, None, m.tensor("float32", (2, 3))
    model = dense(m, *operands, fused_activation_function=4)
    assert_close(session(model)(x)[0], function(x @ weights.T))


def test_float_weights_shuffled_16_by_1(session):
    x, weights = floats(2, 5), floats(32, 5)
    stored = np.zeros(weights.size, "float32")
    for (row, column), value in np.ndenumerate(weights):
        stored[(row // 16 * 5 + column) * 16 + row % 16] = value
    m = Circle()
    operands = (
        m.input("float32", x.shape),
        stored.reshape(32, 5),
        None,
        m.tensor("float32", (2, 32)),
    )
    assert_close(session(dense(m, *operands, weights_format=127))(x)[0], x @ weights.T)


@pytest.mark.parametrize("code", [-2, -3, -4])
def test_ggml_weights(session, code):
    scales, offsets = np.float16(floats(3, 2, 1) / 50), np.float16(floats(3, 2, 1))
    stored = RANDOM.integers(0, 256, (3, 2, 32 if code == -4 else 16), "uint8")
    halves = np.concatenate([stored & 15, stored >> 4], -1).astype("float32")
    parts, weights = {
        -2: ([scales], (halves - 8) * scales),
        -3: ([scales, offsets], halves * scales + offsets),
        -4: ([scales], stored.view("int8") * np.float32(scales)),
    }[code]
    blocks = np.concatenate([*(part.view("uint8") for part in parts), stored], -1)
    m, x = Circle(), floats(2, 64)
    tensor = m.tensor("int8", (3, 64), buffer=m.buffer(blocks.tobytes()))
    tensor.table.type = code
    model = dense(m, m.input("float32", x.shape), tensor, None, m.tensor("float32", (2, 3)))
    assert_close(session(model)(x)[0], x @ weights.reshape(3, 64).T)


def fixed_point(factors):
    fractions, exponents = np.frexp(factors)
    return np.int64(np.floor(fractions * 2**31 + 0.5)), -np.int64(exponents)


def pointwise(m, x, weights, bias, y):
    settings = options("Conv2D", stride_h=1, stride_w=1)
    m.output(m.op("CONV_2D", [x, weights, bias], y, settings))
    return m.pack()


def test_uint8_weights_with_a_zero_point_for_each_channel(session):
    x, weights = (RANDOM.integers(0, 256, s, "uint8") for s in ((1, 9, 9, 7), (4, 1, 1, 7)))
    scales, zero_points, bias = (
        np.float32([3, 5, 7, 2]) / 999,
        [0, 100, 128, 255],
        np.int32([9, -70, 0, 5]),
    )
    m = Circle()
    operands = m.input("uint8", x.shape, 0.5, 120), m.constant(weights, scales, zero_points)
    model = pointwise(
        m, *operands, m.constant(bias, scales / 2), m.tensor("uint8", (1, 9, 9, 4), 2, 130)
    )
    sums = (np.int64(x) - 120) @ (np.int64(weights[:, 0, 0]).T - zero_points) + bias
    multipliers, shifts = fixed_point(0.5 * np.float64(scales) / 2)
    high = (sums * multipliers + 2**30) >> 31
    wanted = np.sign(high) * ((abs(high) + (1 << (shifts - 1))) >> shifts) + 130
    np.testing.assert_array_equal(session(model)(x)[0], wanted.clip(0, 255))


def test_int16_by_int16_with_an_int64_bias(session):
    x, weights = (RANDOM.integers(-32767, 32768, s, "int16") for s in ((1, 9, 9, 7), (3, 1, 1, 7)))
    scales, bias = np.float32([3, 5, 2]) / 99999, np.int64([1 << 32, -12345, 0])
    m = Circle()
    operands = m.input("int16", x.shape, 0.5), m.constant(weights, scales)
    model = pointwise(
        m, *operands, m.constant(bias, scales / 2), m.tensor("int16", (1, 9, 9, 3), 4)
    )
    sums = np.int64(x) @ np.int64(weights[:, 0, 0]).T + bias
    multipliers, shifts = fixed_point(0.5 * np.float64(scales) / 4)
    wanted = (sums * ((multipliers + 2**15) >> 16) + (1 << (14 + shifts))) >> (15 + shifts)
    np.testing.assert_array_equal(session(model)(x)[0], wanted.clip(-32768, 32767))
