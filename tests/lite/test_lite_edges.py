"""Cases that have caught other tools, with results worked out here and not by a peer."""

import math

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from tflite_builder import Model, options

EVERY_INT8 = np.arange(-128, 128, dtype=np.int8)


class Runner:
    def __init__(self, tenon, folder, engine):
        self.tenon, self.folder, self.engine = tenon, folder, engine

    def words(self, model, arrays):
        (self.folder / "model.tflite").write_bytes(model.pack())
        words = ["run", self.folder / "model.tflite", "-o", self.folder, "--engine", self.engine]
        for k, (tensor, array) in enumerate(zip(model.inputs, arrays, strict=True)):
            np.save(self.folder / f"input-{k}.npy", np.asarray(array, tensor.dtype))
            words += ["-i", self.folder / f"input-{k}.npy"]
        return words

    def __call__(self, model, *arrays):
        self.tenon(*self.words(model, arrays))
        return [np.load(self.folder / f"output-{k}.npy") for k in range(len(model.outputs))]

    def failure(self, model, *arrays, status):
        return self.tenon(*self.words(model, arrays), status=status).stderr


@pytest.fixture(params=["reference", "fast"])
def run(request, tenon, tmp_path):
    return Runner(tenon, tmp_path, request.param)


def test_quantize_rounds_ties_away_from_zero(run):
    m = Model()
    x = m.input("float32", [8])
    m.output(m.op("QUANTIZE", [x], m.tensor("int8", [8], 0.25, 3)))
    [y] = run(m, np.float32([-2.5, -1.5, -0.5, -0.49999997, 0.49999997, 0.5, 1.5, 2.5]) / 4)
    assert (y - 3).tolist() == [-3, -2, -1, 0, 0, 1, 2, 3]


REAL_FUNCTIONS = {  # with the output's scale and zero point
    "ABS": (abs, 0.03, -100),
    "ELU": (lambda x: x if x > 0 else math.expm1(x), 0.03, -50),
    "EXP": (math.exp, 0.1, -128),
    "GELU": (lambda x: x * (1 + math.erf(x / math.sqrt(2))) / 2, 0.02, -100),
    "HARD_SWISH": (lambda x: x * min(max(x + 3, 0), 6) / 6, 0.02, -100),
    "LEAKY_RELU": (lambda x: max(x, 0.25 * x), 0.03, -50),
    "LOG": (lambda x: math.log(x) if x > 0 else -math.inf, 0.03, 20),
    "LOGISTIC": (lambda x: 1 / (1 + math.exp(-x)), 1 / 256, -128),
    "RELU": (lambda x: max(x, 0), 0.03, -128),
    "RELU6": (lambda x: min(max(x, 0), 6), 0.03, -128),
    "RELU_0_TO_1": (lambda x: min(max(x, 0), 1), 0.01, -128),
    "RELU_N1_TO_1": (lambda x: min(max(x, -1), 1), 0.01, 0),
    "RSQRT": (lambda x: x**-0.5 if x > 0 else math.inf, 0.02, -128),
    "SQRT": (lambda x: math.sqrt(max(x, 0)), 0.02, -128),
    "TANH": (math.tanh, 1 / 128, 0),
}


def test_int8_functions_are_within_a_step_on_all_256_inputs(run):
    """The differential test pins each exactly; this one shows that it is the right function."""
    m = Model()
    x = m.input("int8", [256], 0.05, -9)
    for name, (_, *quant) in REAL_FUNCTIONS.items():
        settings = options("LeakyRelu", alpha=0.25) if name == "LEAKY_RELU" else None
        m.output(m.op(name, [x], m.tensor("int8", [256], *quant), settings))
    for name, got in zip(REAL_FUNCTIONS, run(m, EVERY_INT8), strict=True):
        function, scale, zero_point = REAL_FUNCTIONS[name]
        want = [function((q + 9) * 0.05) / scale + zero_point for q in range(-128, 128)]
        assert np.abs(got - np.clip(want, -128, 127)).max() <= 1, name


@pytest.mark.parametrize("batch", [1, 3])
def test_reshape_with_minus_one_under_an_unknown_batch(run, batch):
    m = Model()
    x = m.input("float32", [1, 2, 3], signature=[-1, 2, 3])
    m.output(m.op("RESHAPE", [x, [-1, 6]], m.tensor("float32", [1, 6], signature=[-1, 6])))
    data = np.arange(batch * 6).reshape(batch, 2, 3)
    assert run(m, data)[0].tolist() == data.reshape(batch, 6).tolist()


def test_an_empty_shape_signature_means_the_stored_shape(run):
    m = Model()
    x = m.input("float32", [2, 2], signature=[])
    m.output(m.op("NEG", [x], m.tensor("float32", [2, 2], signature=[])))
    assert run(m, [[1, 2], [3, 4]])[0].tolist() == [[-1, -2], [-3, -4]]


def test_rank_0_tensors(run):
    m = Model()
    x, row = m.input("float32", []), m.input("float32", [3])
    square = m.op("MUL", [x, x], m.like(x))
    scaled = m.op("MUL", [row, square], m.like(row))
    m.output(square, m.op("SUM", [scaled, [0]], m.like(x), options("Reducer")))
    square, total = run(m, 3, [1, 2, 4])
    assert (square.shape, total.shape, square, total) == ((), (), 9, 63)


def test_tensors_with_no_elements(run):
    m = Model()
    empty, full = m.input("float32", [0, 2]), m.input("float32", [1, 2])
    positive = m.op("RELU", [empty], m.like(empty))
    joined = m.op("CONCATENATION", [positive, full], m.like(full), options("Concatenation"))
    total = m.op("SUM", [empty, [0]], m.tensor("float32", [2]), options("Reducer"))
    product = m.op("REDUCE_PROD", [empty, [0]], m.tensor("float32", [2]), options("Reducer"))
    padded = m.op("PADV2", [empty, [[1, 0], [0, 0]], 7.0], m.like(full))
    m.output(positive, joined, total, product, padded)
    positive, *rest = run(m, np.zeros((0, 2)), [[5, 6]])
    assert positive.shape == (0, 2)
    assert [array.tolist() for array in rest] == [[[5, 6]], [0, 0], [1, 1], [[7, 7]]]


def test_an_optional_input_given_as_minus_one(run):
    m = Model()
    x = m.input("float32", [1, 2])
    weights = [[1.0, 2.0], [3.0, 4.0]]
    m.output(m.op("FULLY_CONNECTED", [x, weights, None], m.like(x), options("FullyConnected")))
    assert run(m, [[1, 10]])[0].tolist() == [[21, 43]]


def test_a_tensor_that_is_an_output_and_another_nodes_input(run):
    m = Model()
    x = m.input("float32", [1, 2])
    weights = [[1.0, 0.0], [0.0, -1.0]]
    middle = m.op("FULLY_CONNECTED", [x, weights, None], m.like(x), options("FullyConnected"))
    m.output(m.op("RELU", [middle], m.like(x)), middle, x)
    assert [y.tolist() for y in run(m, [[2, 3]])] == [[[2, 0]], [[2, -3]], [[2, 3]]]


def test_one_buffer_shared_by_tensors_with_different_scales(run):
    m = Model()
    x = m.input("int8", [1, 2], 1.0)
    buffer = m.buffer(np.int8([4, 8, -4, 12]).tobytes())
    for scale in (0.5, 0.25):
        weights = m.tensor("int8", [2, 2], scale, buffer=buffer)
        m.output(m.op("FULLY_CONNECTED", [x, weights, None], m.like(x), options("FullyConnected")))
        m.output(m.op("DEQUANTIZE", [weights], m.tensor("float32", [2, 2])))
    results = [y.ravel().tolist() for y in run(m, [[1, 2]])]
    assert results == [[10, 10], [2, 4, -2, 6], [5, 5], [1, 2, -1, 3]]


def test_a_whole_quotient_survives_a_cast(run):
    m = Model()
    x = m.input("float32", [200])
    m.output(m.op("CAST", [m.op("DIV", [x, x], m.like(x))], m.tensor("int32", [200])))
    assert run(m, np.arange(1, 201))[0].tolist() == [1] * 200


def test_stablehlo_or(run):
    m = Model()
    x = m.input("uint8", [3])
    m.output(m.op("STABLEHLO_OR", [x, np.uint8([1, 128, 6])], m.like(x)))
    assert run(m, [200, 7, 3])[0].tolist() == [201, 135, 7]


def boolean_mask(m):
    x = m.input("float32", [5])
    positive = m.op("GREATER", [x, 0.0], m.tensor("bool", [5]))
    places = m.op("WHERE", [positive], m.tensor("int64", [1, 1], signature=[-1, 1]))
    flat = m.tensor("int64", [1], signature=[-1])
    m.op("SQUEEZE", [places], flat, options("Squeeze", squeeze_dims=[1]))
    return m.op("GATHER", [x, flat], m.tensor("float32", [1], signature=[-1]), options("Gather"))


def test_a_length_that_depends_on_data_follows_the_rows(run):
    m = Model()
    kept = boolean_mask(m)
    m.output(m.op("MUL", [kept, 2.0], m.tensor("float32", [1], signature=[-1])))
    assert run(m, [1, -2, 3, -4, 5])[0].tolist() == [2, 6, 10]
    assert run(m, [-1] * 5)[0].shape == (0,)


def test_an_operator_that_would_read_past_that_length_is_refused(run):
    m = Model()
    m.output(m.op("MEAN", [boolean_mask(m), [0]], m.tensor("float32", []), options("Reducer")))
    message = run.failure(m, [1] * 5, status=3)
    assert "MEAN" in message
    assert "depends on" in message


@pytest.mark.parametrize("index", [[0, 3], [1, -1], [2, 0], [0, 1 << 32]])
def test_a_coordinate_outside_its_axis_is_reported(run, index):
    m = Model()
    x, at = m.input("float32", [2, 3]), m.input("int64", [1, 2])
    m.output(m.op("GATHER_ND", [x, at], m.tensor("float32", [1])))
    assert "GATHER_ND" in run.failure(m, np.ones((2, 3)), [index], status=1)


@pytest.mark.parametrize(("name", "hidden"), [("ADD", -np.inf), ("SUB", np.inf), ("MUL", -3e38)])
def test_a_wholly_masked_row_gets_equal_weights(run, name, hidden):
    m = Model()
    x, mask = m.input("float32", [4]), m.input("float32", [4])
    scores = m.op(name, [x, mask], m.like(x))
    scores = m.op("RESHAPE", [scores, [2, 2]], m.like(x, [2, 2]))
    m.output(m.op("SOFTMAX", [scores], m.like(scores), options("Softmax", beta=1.0)))
    [y] = run(m, [2, 3, 4, 5], [1, hidden, hidden, hidden])
    np.testing.assert_allclose(y, [[1, 0], [0.5, 0.5]], atol=1e-6)


def test_int16_bilinear_rounds_ties_away_from_zero_in_standard_tosa_too(run, tenon, tmp_path):
    m = Model()
    x = m.input("int16", [1, 1, 2, 5], 1.0)
    m.output(m.op("RESIZE_BILINEAR", [x, [1, 4]], m.like(x, [1, 1, 4, 5])))
    pixels = [[[[-1, 0, -32768, 32767, -32768], [0, 1, -32767, 32766, 32767]]]]
    (y,) = run(m, pixels)
    assert y[0, 0, 1].tolist() == [-1, 1, -32768, 32767, -1]
    tenon("convert", tmp_path / "model.tflite", "-o", tmp_path / "model.tosa", "--exact")
    tenon("run", tmp_path / "model.tosa", "-i", tmp_path / "input-0.npy", "-o", tmp_path / "tosa")
    assert np.array_equal(np.load(tmp_path / "tosa" / "output-0.npy"), y)


def test_an_int64_shift_is_not_narrowed_for_tosa_1_0(tenon, tmp_path):
    m = Model()
    x = m.input("int64", [2])
    m.output(m.op("RIGHT_SHIFT", [x, np.int64([40, 1])], m.like(x)))
    (tmp_path / "m.tflite").write_bytes(m.pack())
    assert "no int64" in tenon.refusal("convert", tmp_path / "m.tflite", "-o", tmp_path / "m.tosa")


@pytest.mark.parametrize("groups", [2, 70])
def test_a_grouped_int16_convolution_becomes_standard_tosa(run, tenon, tmp_path, groups):
    m, channels = Model(), np.arange(2 * groups)
    x = m.input("int16", [1, 1, 1, groups], 1.0)
    scales, zeros = 1.0 + channels % 3, np.zeros_like(channels)
    weights = m.constant(np.full((2 * groups, 1, 1, 1), 2, "int8"), scales, zeros)
    bias = m.constant(channels.astype("int64"), scales, zeros)
    settings = options("Conv2D", stride_w=1, stride_h=1)
    m.output(m.op("CONV_2D", [x, weights, bias], m.like(x, [1, 1, 1, 2 * groups]), settings))
    (y,) = run(m, np.arange(groups).reshape(x.shape))
    assert y.ravel().tolist() == ((channels // 2 * 2 + channels) * scales).tolist()
    tenon("convert", tmp_path / "model.tflite", "-o", tmp_path / "model.tosa", "--exact")
    tenon("run", tmp_path / "model.tosa", "-i", tmp_path / "input-0.npy", "-o", tmp_path / "tosa")
    assert np.array_equal(np.load(tmp_path / "tosa" / "output-0.npy"), y)


@pytest.mark.parametrize(("rounding", "expected"), [("tensorflow", 55), ("litert", 56)])
def test_batch_matmul_multiplies_its_scales_as_each_runtime_does(run, rounding, expected):
    """At a sum of 21,624 the last bits of the scales' product decide the first rounding."""
    m = Model()
    x = m.input("int8", [1, 1, 3], 0.03350130841135979)
    y = m.input("int8", [1, 3, 1], 0.03488698601722717)
    z = m.tensor("int8", [1, 1, 1], 0.455390065908432)
    m.output(m.op("BATCH_MATMUL", [x, y], z, options("BatchMatMul")))
    run.tenon(*run.words(m, [[[[100, 70, 34]]], [[[127], [127], [1]]]]), "--rounding", rounding)
    assert np.load(run.folder / "output-0.npy").item() == expected


@pytest.mark.parametrize("name", ["CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV"])
def test_only_litert_multiplies_a_uint8_convolutions_scales_in_float64(session, name):
    """Their product is just under 0.75, and rounds to that as a float32."""
    m, shape = Model(), [1, 1, 1, 1]
    x = m.input("uint8", shape, 1 + 2**-13)
    weights = m.constant(np.ones(shape, "uint8"), 0.75 * (1 - 2**-13))
    operands = [x, weights, m.constant(np.int32([0]), 0.75)]
    how = options("Conv2D", stride_w=1, stride_h=1)
    if name == "DEPTHWISE_CONV_2D":
        how = options("DepthwiseConv2D", stride_w=1, stride_h=1, depth_multiplier=1)
    elif name == "TRANSPOSE_CONV":
        operands, how = [shape, weights, x], options("TransposeConv", stride_w=1, stride_h=1)
    m.output(m.op(name, operands, m.tensor("uint8", shape, 1.0), how))
    two = np.full(shape, 2, "uint8")
    litert = Interpreter(
        model_content=m.pack(), experimental_op_resolver_type=OpResolverType.BUILTIN_REF
    )
    litert.allocate_tensors()
    litert.set_tensor(x.index, two)
    litert.invoke()
    assert (
        litert.get_tensor(m.outputs[0].index) == session(m.pack(), rounding="litert")(two)[0] == 1
    )
    assert session(m.pack())(two)[0] == 2


@pytest.mark.parametrize("asymmetric", [False, True])
def test_hybrid_layers_treat_odd_rows_alike_in_both_engines(tenon, tmp_path, asymmetric):
    random = np.random.default_rng(3)
    rows = random.normal(size=(9, 45)).astype(np.float32)
    rows[0], rows[1], rows[2], rows[3] = 0, abs(rows[1]), -abs(rows[2]), -0.0
    rows[4, 7], rows[5, 44], rows[6, 0], rows[7, 3] = np.nan, -np.nan, np.inf, -np.inf
    m = Model()
    weights = m.constant(random.integers(-127, 128, (5, 45), np.int8), 0.01)
    settings = options("FullyConnected", asymmetric_quantize_inputs=asymmetric)
    inputs = [m.input("float32", [9, 45]), weights, m.constant(np.ones(5, np.float32))]
    m.output(m.op("FULLY_CONNECTED", inputs, m.tensor("float32", [9, 5]), settings))
    [fast], [plain] = (Runner(tenon, tmp_path, e)(m, rows) for e in ("fast", "reference"))
    np.testing.assert_array_equal(fast, plain)
    assert np.isfinite(fast[[0, 1, 2, 3, 8]]).all()
    assert "quantize_" in tenon("bench", tmp_path / "model.tflite", "--runs=1", "--layers").stdout


def test_gelu_keeps_its_far_tail(run):
    m, values = Model(), np.linspace(-12.5, 0, 100, dtype="float32")
    x = m.input("float32", [100])
    m.output(m.op("GELU", [x], m.like(x), options("Gelu")))
    want = [v * math.erfc(-v / math.sqrt(2)) / 2 for v in values.tolist()]
    np.testing.assert_allclose(run(m, values)[0], want, rtol=5e-4)


def test_the_sign_of_nan_is_tensorflows(run):
    m = Model()
    x = m.input("float32", [4])
    m.output(m.op("SIGN", [x], m.like(x)))
    assert run(m, [np.nan, -np.inf, 0, 1e-30])[0].tolist() == [0, -1, 0, 1]


@pytest.mark.parametrize(("name", "signs"), [("MUL", [[1, -1], [-1, 1]]), ("ADD", [[1, -1]] * 2)])
def test_an_infinite_constant_after_a_layer_makes_no_nan(run, name, signs):
    m = Model()
    x = m.input("float32", [2, 1])
    y = m.tensor("float32", [2, 2])
    m.op("FULLY_CONNECTED", [x, [[1.0], [1.0]], [0.0, 0.0]], y, options("FullyConnected"))
    m.output(m.op(name, [y, [np.inf, -np.inf]], m.like(y)))
    [got] = run(m, [[2], [-np.inf]])
    assert (got / np.finfo("float32").max).tolist() == signs


@pytest.mark.parametrize("kind", ["float32", "int8", "uint8", "3d"])
def test_a_transposed_convolution_checks_a_shape_that_is_data(run, kind):
    m, is_3d = Model(), kind == "3d"
    dtype, first = ("float32", [1, 1]) if is_3d else (kind, [1])
    scale = None if dtype == "float32" else 1.0
    shape = m.input("int32", [len(first) + 3])
    x = m.input(dtype, [*first, 2, 2, 1], scale)
    inputs = [shape, m.constant(np.ones([*first, 1, 1, 1], dtype), scale), x]
    y = m.like(x, [*first, 4, 4, 1])
    if is_3d:
        settings = options("Conv3D", stride_d=1, stride_h=2, stride_w=2)
        m.output(m.op("CONV_3D_TRANSPOSE", inputs, y, settings))
    else:
        m.output(
            m.op("TRANSPOSE_CONV", inputs, y, options("TransposeConv", stride_h=2, stride_w=2))
        )
    values = np.reshape([1, 2, 3, 4], x.shape)
    assert run(m, y.shape, values)[0].reshape(4, 4)[::2, ::2].tolist() == [[1, 2], [3, 4]]
    assert "TRANSPOSE" in run.failure(m, [*first, 4, 3, 1], values, status=1)
