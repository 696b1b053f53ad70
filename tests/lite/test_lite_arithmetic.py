"""The edges of arithmetic, with results worked out here and not by a peer."""

import math

import numpy as np
import pytest
from differential.case import Case
from differential.families import recurrent, tables
from library import Failure
from lite_files import run_tenon
from numpy.testing import assert_allclose, assert_array_equal
from tflite_builder import PADDINGS, Model, options

RANDOM = np.random.default_rng(14)
LARGEST = np.finfo(np.float32).max
INFINITY = np.float32(np.inf)


def one_operator(name, x, settings=None, *, more=(), dtype=None, shape=None) -> bytes:
    m = Model()
    y = m.tensor(dtype or x.dtype, x.shape if shape is None else shape)
    m.output(m.op(name, [m.input(x.dtype, x.shape), *more], y, settings))
    return m.pack()


@pytest.fixture
def apply(session):
    """Runs one operator on x and any constants."""
    return lambda name, x, *args, **more: session(one_operator(name, x, *args, **more))(x)[0]


def test_roots_of_perfect_squares_are_whole(apply):
    roots = np.arange(4097, dtype=np.float32)
    assert_array_equal(apply("SQRT", roots**2), roots)


def test_roots_and_small_results_survive_the_way_to_tosa(tenon, tmp_path):
    def converted(name, x):
        (tmp_path / "m.tflite").write_bytes(one_operator(name, x))
        tenon("convert", tmp_path / "m.tflite", "-o", tmp_path / "m.tosa")
        tenon("check", tmp_path / "m.tosa")
        return run_tenon(tenon, tmp_path / "m.tosa", [x], tmp_path)[0]

    roots = np.float32([*range(4097), np.inf])
    assert_array_equal(converted("SQRT", roots**2), roots)
    x = np.float32([-1e-20, -1e-5, -1, -100, 200])
    assert_allclose(converted("ELU", x), [-1e-20, math.expm1(-1e-5), math.expm1(-1), -1, 200], 1e-6)


@pytest.mark.parametrize("side", [3, 7, 11])
def test_the_mean_of_equal_numbers_is_that_number(apply, side):
    whole = np.arange(200, dtype=np.float32)
    x = np.broadcast_to(whole, (1, side, side, 200)).copy()
    assert_array_equal(apply("MEAN", x, more=[[0, 1, 2]], shape=[200]), whole)
    window = {"filter_height": side, "filter_width": side, "stride_h": 1, "stride_w": 1}
    settings = options("Pool2D", padding=PADDINGS["same"], **window)
    assert_array_equal(apply("AVERAGE_POOL_2D", x, settings), x)
    assert_array_equal(apply("L2_POOL_2D", x, settings), x)


def test_a_vector_along_an_axis_normalises_to_one(apply):
    x = np.float32(np.outer(range(1, 200), [0, -1]))
    assert_array_equal(apply("L2_NORMALIZATION", x), np.sign(x))


def test_small_results_keep_their_digits(apply):
    x = -np.float32([1e-30, 1e-8, 2e-5, 0.01, 1, 5, 7])
    assert_allclose(apply("ELU", x), np.expm1(np.float64(x)), rtol=1e-6)
    gelu = [v / 2 * math.erfc(-v / math.sqrt(2)) for v in x.tolist()]
    assert_allclose(apply("GELU", x), gelu, rtol=2e-4)
    sizes = np.float32([2.0**-100, 1, 2.0**100])
    assert_array_equal(apply("COMPLEX_ABS", sizes * (3 + 4j), dtype="float32"), 5 * sizes)


@pytest.mark.parametrize("source", ["float32", "float16", "float64"])
@pytest.mark.parametrize("target", ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64"])
def test_cast_truncates_and_saturates(apply, source, target):
    values = [1.75, -1.75, 256, -300, 32768, -40000]
    low, high = np.iinfo(target).min, np.iinfo(target).max
    wanted = [min(max(int(v), low), high) for v in values] + [high, low, high]
    got = apply("CAST", np.array([*values, np.inf, -np.inf, np.nan], source), dtype=target)
    assert got.tolist() == wanted


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("name", ["ADD", "SUB", "MUL", "DIV"])
def test_arithmetic_saturates_and_keeps_nan(apply, name, dtype):
    largest = np.finfo(dtype).max
    got = apply(name, np.array([np.inf, -np.inf, np.nan], dtype), more=[np.ones(1, dtype)])
    assert_array_equal(got, [largest, -largest, np.nan])


def chain(x, *steps) -> bytes:
    """Each step is an operator's name, and then any constant operand."""
    m = Model()
    value = m.input("float32", x.shape)
    for name, *constants in steps:
        value = m.op(name, [value, *constants], m.like(value))
    m.output(value)
    return m.pack()


@pytest.mark.parametrize(
    ("x", "steps", "wanted"),
    [
        (300, [["EXP"], ["ADD", 1.0], ["LOG"]], math.log(LARGEST)),
        (0, [["LOG"], ["MUL", 1.5], ["MUL", 0.0]], 0),
        (np.inf, [["ADD", 1.0], ["MUL", 0.5]], LARGEST / 2),
        (np.inf, [["ADD", 1.0], ["SUB", 1e38]], LARGEST - np.float32(1e38)),
        (np.inf, [["MUL", 2.0], ["ADD", 1.0], ["NEG"]], -LARGEST),
        (1e38, [["ADD", 1.0], ["MUL", 4.0]], LARGEST),
        (np.inf, [["MUL", 2.0], ["SQUARE"]], np.inf),
        (np.inf, [["RELU"]], np.inf),
    ],
)
def test_only_clamps_that_change_nothing_are_left_out(session, x, steps, wanted):
    x = np.float32([x])
    assert_allclose(session(chain(x, *steps))(x)[0], [wanted], rtol=1e-6)


def test_idle_clamps_are_not_lowered(tenon, tmp_path):
    steps = [["MUL", 3.0], ["ADD", 1.0], ["TANH"], ["MUL", 5.0], ["SUB", 2.0]]
    (tmp_path / "m.tflite").write_bytes(chain(np.zeros(4), *steps))
    listing = tenon("info", tmp_path / "m.tflite", "--lowered").stdout
    assert "TANH" in listing
    assert "CLAMP" not in listing


def test_a_layer_saturates_in_the_step_that_takes_its_epilogue(session, tenon, tmp_path):
    m = Model()
    x = m.input("float32", [1, 4, 4, 2])
    weights, settings = np.float32([[1, 1], [-1, -1]]), options("Conv2D", stride_h=1, stride_w=1)
    y = m.op("CONV_2D", [x, weights.reshape(2, 1, 1, 2), [0.0, 0.0]], m.like(x), settings)
    for name, other in ("MUL", [2.0, 3.0]), ("ADD", [1.0, 1.0]), ("ADD", x), ("PRELU", [1.0, 1.0]):
        y = m.op(name, [y, other], m.like(x))
    m.output(y)
    data = np.ones(x.shape, np.float32)
    data[0, 0, 0, 0] = np.inf
    assert session(m.pack())(data)[0][0, 0, :2].tolist() == [[LARGEST, -LARGEST], [6, -4]]
    (tmp_path / "m.tflite").write_bytes(m.pack())
    steps = tenon("bench", tmp_path / "m.tflite", "--runs=1", "--layers", "--json").stdout
    assert steps.count('"kernel"') == 1


def test_special_pairs(apply):
    def of(name, *pairs):
        a, b = np.float32(pairs).T
        return apply(name, a.copy(), more=[b.copy()]).tolist()

    assert of("POW", (-np.inf, 0.5), (-np.inf, -0.5)) == [np.inf, 0]
    assert of("FLOOR_DIV", (np.inf, 2), (-1, np.inf), (-1e-30, 1e30)) == [np.inf, 0, -1]
    assert_allclose(of("ATAN2", (np.inf, np.inf), (1e-40, 1e-40), (0, 0)), [np.pi / 4] * 2 + [0])
    rows = np.full((1, 3), -INFINITY)
    assert apply("REDUCE_MAX", rows, more=[[1]], shape=[1]) == -LARGEST


@pytest.mark.parametrize("width", [3, 16])
@pytest.mark.parametrize(("kernel", "stride"), [(3, 2), (1, 2), (5, 3), (2, 3), (4, 2)])
def test_a_nan_stays_within_a_transposed_convolutions_window(session, kernel, stride, width):
    side = 4 * stride + kernel
    m = Model()
    operands = [[1, side, side, width], np.ones((width, kernel, kernel, 2), "float32")]
    operands += [m.input("float32", [1, 5, 5, 2]), np.arange(width, dtype="float32")]
    settings = options("TransposeConv", padding=PADDINGS["valid"], stride_h=stride, stride_w=stride)
    m.output(m.op("TRANSPOSE_CONV", operands, m.tensor("float32", operands[0]), settings))
    x = np.float32(RANDOM.integers(0, 9, (1, 5, 5, 2)))
    x[0, 2, 1, 0], x[0, 3, 4, 1] = np.nan, np.inf
    wanted = np.zeros((side, side, width)) + np.arange(width)
    for row, column in np.ndindex(5, 5):
        wanted[row * stride :, column * stride :][:kernel, :kernel] += x[0, row, column].sum()
    assert_array_equal(session(m.pack())(x)[0][0], wanted.clip(max=LARGEST))


def test_resizing_spreads_no_nan_to_a_sample_that_lies_on_its_neighbour(apply):
    x = np.float32([1, np.nan, 3]).reshape(1, 1, 3, 1)
    got = apply("RESIZE_BILINEAR", x, more=[[1, 6]], shape=(1, 1, 6, 1))
    assert_array_equal(got.ravel(), [1, np.nan, np.nan, np.nan, 3, 3])


def test_a_hybrid_layer_rounds_before_it_adds_the_zero_point(session):
    """The range of 255 makes the step 1, and the zero point -28."""
    x = np.float32([[-100, 155, 0.5, 1.5, -0.5, 27.5, 0.49999997, 0.4999999]])
    m = Model()
    operands = [m.input("float32", x.shape), m.constant(np.eye(8, dtype="int8"), 1.0), None]
    settings = options("FullyConnected", asymmetric_quantize_inputs=True)
    m.output(m.op("FULLY_CONNECTED", operands, m.tensor("float32", x.shape), settings))
    assert session(m.pack())(x)[0].tolist() == [[-100, 155, 1, 2, -1, 28, 1, 0]]


@pytest.mark.parametrize(
    ("family", "seed"),
    [
        (recurrent.lstm, 5),
        (recurrent.bidirectional_lstm, 5),
        (recurrent.svdf, 2),
        *((recurrent.rnn, seed) for seed in range(3)),
    ],
)
def test_recurrent_weights_labelled_uint8_are_int8(session, monkeypatch, family, seed):
    def results(label):
        def matrix(c, _, shape):
            return c.constant(c.values("int8", shape, -127, 127).view(label), 0.004)

        monkeypatch.setattr(recurrent, "matrix", matrix)
        case = Case("", seed)
        family(case)
        return session(case.pack())(*(case.feeds[x][0] for x in case.inputs))

    for got, wanted in zip(results("uint8"), results("int8"), strict=True):
        assert_array_equal(got, wanted)


@pytest.mark.parametrize("rounding", ["tensorflow", "litert", "micro"])
def test_int16_weights_sum_in_64_bits_and_rescale_in_fixed_point(session, rounding):
    """16 bits of a third are 21845 / 65536, which is a little less."""
    x, weights = np.full((1, 96), 30001, "int16"), np.int16([[2**14] * 96, [-(2**14)] * 96])
    m = Model()
    operands = [m.input("int16", x.shape, 1.0), m.constant(weights, 2.0**-19)]
    operands.append(m.constant(np.int32([-(2**18), 2**18]), 2.0**-19))
    m.output(m.op("FULLY_CONNECTED", operands, m.tensor("int16", [1, 2], 3.0)))
    # The true result is 30000.83, and the fixed-point one 30000.38.
    assert session(m.pack(), rounding=rounding)(x)[0].tolist() == [[30000, -30000]]


def test_batch_matmul_of_int16_by_int8(session):
    x, y = RANDOM.integers(-80, 80, (2, 3, 4), "int16"), RANDOM.integers(-99, 99, (2, 4, 5), "int8")
    m = Model()
    operands = [m.input("int16", x.shape, 0.5), m.input("int8", y.shape, 2.0)]
    m.output(m.op("BATCH_MATMUL", operands, m.tensor("int16", (2, 3, 5), 1.0)))
    assert_array_equal(session(m.pack())(x, y)[0], np.int32(x) @ y)


def test_plain_integers_wrap_before_they_are_clamped(apply):
    relu = options("Mul", fused_activation_function=1)
    got = apply("MUL", np.int16([200, -200, 3]), relu, more=[np.int16([200])])
    assert got.tolist() == [0, 65536 - 40000, 600]
    assert apply("REDUCE_PROD", np.uint8([[20, 13]]), more=[[1]], shape=[1]) == 260 - 256


def test_absent_options_are_the_parsers_zeros(session, apply):
    def halved_sum(settings):
        m = Model()
        operands = [m.input("int16", [1], 2**-13), m.constant(np.int16([1]), 2**-12)]
        m.output(m.op("ADD", operands, m.tensor("int16", [1], 2**-12), settings))
        return session(m.pack())(np.int16([-1]))[0].item()

    # -0.5 + 1 rounds to 1, and the shifting kernel rounds the -0.5 first.
    assert (halved_sum(None), halved_sum(options("Add"))) == (1, 0)
    assert apply("MIRROR_PAD", np.int32([1, 2]), more=[[[1, 0]]], shape=[3]).tolist() == [1, 1, 2]


def test_a_bidirectional_lstm_without_options_is_batch_major(session):
    def results(settings):
        c = Case("", 0)
        layer = recurrent.Lstm(c, plain=True)
        x = c.operand("float32", (layer.batch, 4, layer.depth))
        inputs = [x, *layer.float_weights(c, "float32"), *layer.float_weights(c, "float32")]
        inputs += layer.float_states(c) + layer.float_states(c) + [None] * 9
        outputs = recurrent.pair_of_results(c, x.shape[:2], [layer.units] * 2, False)
        c.output(*c.op("BIDIRECTIONAL_SEQUENCE_LSTM", inputs, outputs, settings))
        return session(c.pack())(c.feeds[x][0])

    assert_array_equal(results(None), results(options("BidirectionalSequenceLSTM", time_major=0)))


@pytest.mark.parametrize("output", ["float32", "float16"])
@pytest.mark.parametrize(
    ("dtype", "scale", "zero_point"),
    [("int8", 0.5, -3), ("uint8", 0.5, 200), ("int8", [0.5, 2, 4], [0, 7, -9])],
)
def test_an_embedding_heeds_its_zero_point(session, dtype, scale, zero_point, output):
    table = RANDOM.integers(0, 256, (3, 4)).astype(dtype)
    m = Model()
    operands = [m.input("int32", [2]), m.constant(table, scale, zero_point)]
    m.output(m.op("EMBEDDING_LOOKUP", operands, m.tensor(output, [2, 4])))
    wanted = ((np.int32(table).T - zero_point) * scale).T.astype(output)
    assert_array_equal(session(m.pack())(np.int32([2, 1]))[0], wanted[[2, 1]], strict=True)


def test_variables_with_like_names_stay_apart(session):
    names = [("a", "b/c"), ("a/b", "c"), ("", "a/b/c"), ("", "[1:a]b/c"), ("ab", "/c")]
    m = Model()
    x = m.input("int32", [1])
    handles = [
        m.op("VAR_HANDLE", [], m.tensor("resource", []), options("VarHandle", **fields))
        for fields in ({"container": container, "shared_name": name} for container, name in names)
    ]
    for k, handle in enumerate(handles):
        m.op("ASSIGN_VARIABLE", [handle, m.op("ADD", [x, [k]], m.like(x))], [])
    m.output(*(m.op("READ_VARIABLE", [handle], m.like(x)) for handle in handles))
    assert np.ravel(session(m.pack())(np.int32([10]))).tolist() == [10, 11, 12, 13, 14]


def test_float16_is_computed_in_float32_and_rounded_once(session, apply):
    x, weights = np.float16([[2048, 1, 1, -2048]]), np.ones((1, 4), "float16")
    assert apply("FULLY_CONNECTED", x, more=[weights], shape=(1, 1)).tolist() == [[2]]
    assert apply("MEAN", np.float16([6e4] * 4), more=[[0]], shape=[]) == np.float16(6e4)
    assert apply("SOFTMAX", x * 0, options("Softmax", beta=1)).tolist() == [[0.25] * 4]
    m = Model()
    steps = m.op("QUANTIZE", [m.input("float16", [3])], m.tensor("int8", [3], 0.5, 3))
    m.output(m.op("DEQUANTIZE", [steps], m.tensor("float16", [3])))
    [got] = session(m.pack())(np.float16([0.25, -1.2, 99]))
    assert_array_equal(got, np.float16([0.5, -1, 62]), strict=True)


def test_a_projection_takes_a_hidden_zero_point_of_minus_128(session):
    """The gates are open, so each cell gives tanh(1), or -tanh(1), which is -97.48 steps.

    TFLite adds 128 to that and saturates, which leaves -1 of the positive cell."""
    m = Model()

    def zeros(*shape):
        return [m.constant(np.zeros(shape, "int8"), 1.0) for _ in range(4)]

    biases = [m.constant(np.int32(b), 1.0) for b in ([8, 8], [8, 8], [8, -8], [8, 8])]
    inputs = [m.input("int8", [1, 1], 1.0), *zeros(2, 1), *zeros(2, 2), None, None, None, *biases]
    inputs += [m.constant(np.eye(2, dtype="int8"), 1.0), None]
    inputs += [
        m.tensor(t, [1, 2], s, variable=True) for t, s in (("int8", 2**-7), ("int16", 2**-12))
    ]
    inner = [m.tensor("int16", [0], 2**-12) for _ in range(4)] + [
        m.tensor("int8", [0], 2**-7, -128)
    ]
    settings = options("LSTM", fused_activation_function=4)
    m.output(m.op("LSTM", inputs, m.tensor("int8", [1, 2], 2**-7), settings, intermediates=inner))
    assert session(m.pack())(np.int8([[0]]))[0].tolist() == [[-1, -97]]


@pytest.mark.parametrize(("shape", "axis"), [((3,), 0), ((1, 1, 3), 2), ((3, 1), 0)])
@pytest.mark.parametrize(
    ("dtype", "middle", "numbers", "zero_points"),
    [("uint8", 128, [1, 0, 1], [0, 1, 0]), ("int16", 0, [1, -1, 1], 0)],
)
def test_prelu_takes_a_scale_for_each_slope(
    session, shape, axis, dtype, middle, numbers, zero_points
):
    x = 4 * RANDOM.integers(-15, 15, (2, 3, 3))
    m = Model()
    slopes = m.constant(
        np.array(numbers, dtype).reshape(shape), [0.25, 0.5, 2], zero_points, axis=axis
    )
    given = m.input(dtype, x.shape, 0.5, middle)
    m.output(m.op("PRELU", [given, slopes], m.like(given)))
    wanted = np.where(x < 0, x * np.reshape([0.25, -0.5, 2], shape), x) + middle
    assert_array_equal(session(m.pack())((x + middle).astype(dtype))[0], wanted)


def philox(block: int, seed: int, stream: int) -> list[int]:
    words, keys = [block, 0, stream, 0], [seed, 0]
    for _ in range(10):
        first, second = divmod(0xD2511F53 * words[0], 2**32), divmod(0xCD9E8D57 * words[2], 2**32)
        words = [second[0] ^ words[1] ^ keys[0], second[1], first[0] ^ words[3] ^ keys[1], first[1]]
        keys = [(keys[0] + 0x9E3779B9) % 2**32, (keys[1] + 0xBB67AE85) % 2**32]
    return words


def noise(seed, seed2) -> bytes:
    m = Model()
    settings = options("Random", seed=seed, seed2=seed2)
    m.output(m.op("RANDOM_UNIFORM", [[6]], m.tensor("float32", [6]), settings))
    return m.pack()


def test_a_seeded_stream_goes_on_from_run_to_run_until_a_reset(session):
    assert philox(0, 0, 0) == [
        0x6627E8D5,
        0xE169C58D,
        0xBC57AC4C,
        0x9B00DBD8,
    ]  # its authors' vector
    stream = np.ravel([philox(block, 3, 5) for block in range(4)]) % 2**23 / 2**23
    context = session(noise(3, 5))
    assert_array_equal([context()[0], context()[0]], [stream[:6], stream[8:14]])
    context.reset()
    assert_array_equal(context()[0], stream[:6])


def test_a_random_operator_is_standard_tosa_1_1(session, tenon, tmp_path):
    (tmp_path / "m.tflite").write_bytes(noise(3, 5))
    tenon(
        "convert", tmp_path / "m.tflite", "--exact", "--to", "tosa-1.1", "-o", tmp_path / "m.tosa"
    )
    assert_array_equal(run_tenon(tenon, tmp_path / "m.tosa", [], tmp_path), session(noise(3, 5))())


def test_a_random_operator_without_a_seed_is_refused(session):
    with pytest.raises(Failure, match="has no seed"):
        session(noise(0, 0))


def test_a_hash_table_keeps_the_first_of_equal_keys(session):
    m = Model()
    handle = tables.table(m, 1, "int64", "int64")
    m.op("HASHTABLE_IMPORT", [handle, np.int64([9, -(2**40), 9, 4]), np.int64([1, 2, 3, 4])], [])
    x = m.input("int64", [5])
    m.output(m.op("HASHTABLE_FIND", [handle, x, np.int64(-1)], m.like(x)))
    m.output(m.op("HASHTABLE_SIZE", [handle], m.tensor("int64", [1])))
    found, size = session(m.pack())(np.int64([4, 9, 0, -(2**40), 10]))
    assert (found.tolist(), size.tolist()) == ([4, 1, -1, 2, -1], [3])


def test_strings_can_be_matched_but_not_computed_on(session):
    def model(name, dtype, damage=0):
        m = Model()
        words = tables.strings(m, [b"a", b"a\0", b""], [3 + damage])
        chosen = m.op("GATHER", [words, m.input("int32", [3])], m.tensor("string", [3]))
        m.output(m.op(name, [chosen, tables.strings(m, [b"a"])], m.tensor(dtype, [3])))
        return m.pack()

    assert session(model("EQUAL", "bool"))(np.int32([1, 0, 2]))[0].tolist() == [False, True, False]
    with pytest.raises(Failure, match=r"not supported for \(STRING, STRING\)"):
        session(model("LESS", "bool"))
    with pytest.raises(Failure, match="does not hold the 4 strings"):
        session(model("EQUAL", "bool", damage=1))


def test_the_departures_that_are_kept(session, apply):
    """docs/exactness.md lists them."""
    assert np.isnan(apply("MAXIMUM", np.float32([np.nan, 1]), more=[[1.0, np.nan]])).all()
    assert np.isnan(apply("REDUCE_MIN", np.float32([1, np.nan, 0]), more=[[0]], shape=[]))
    m = Model()
    x = m.input("int8", [1, 1, 1, 2], 1.0, 10)
    weights = m.constant(np.int8([[[[5, 7]]]]), 1.0, 3)
    settings = options("DepthwiseConv2D", stride_h=1, stride_w=1, depth_multiplier=1)
    m.output(m.op("DEPTHWISE_CONV_2D", [x, weights, None], m.like(x), settings))
    m.output(m.op("NEG", [x], m.like(x)))
    products, negated = session(m.pack())(np.int8([[[[12, 13]]]]))
    assert (products.ravel() - 10).tolist() == [2 * 2, 3 * 4]
    assert (negated.ravel() - 10).tolist() == [-2, -3]
