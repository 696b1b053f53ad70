"""The sweep's models: one operator each, or a short idiom, for any type and image size."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tests.helpers.tflite_builder import PADDINGS, Model, Tensor, options

Shape = Sequence[int]
QUANTISED = ("int8", "uint8")


class Case(Model):  # type: ignore[misc]
    """A model with its inputs' data. Its tensors have `dtype` unless they say otherwise."""

    def __init__(self, dtype: str, image: Shape):
        super().__init__()
        self.dtype, self.image = dtype, tuple(image)
        _, self.h, self.w, self.c = image
        self.rows = (self.h * self.w, self.c)
        self.random = np.random.default_rng(0)
        self.feeds: list[NDArray[Any]] = []

    def values(self, shape: Shape, dtype: str, positive: bool = False) -> NDArray[Any]:
        if dtype == "float32":
            return self.random.uniform(0.1 if positive else -4, 4, shape).astype(dtype)
        if dtype == "bool":
            return self.random.random(shape) < 0.5
        low = 0 if dtype == "uint8" else -128
        return self.random.integers(low + 140 * positive, low + 256, shape).astype(dtype)

    def quant(self, scale: float, zero_point: int, dtype: str = "") -> tuple[float | None, int]:
        dtype = dtype or self.dtype
        return (scale, zero_point + 128 * (dtype == "uint8")) if dtype in QUANTISED else (None, 0)

    def fed(self, data: NDArray[Any], scale: float | None = None, zero_point: int = 0) -> Tensor:
        self.feeds.append(data)
        return self.input(data.dtype, data.shape, scale, zero_point)

    def x(
        self, shape: Shape = (), scale: float = 0.0313, dtype: str = "", positive: bool = False
    ) -> Tensor:
        data = self.values(shape or self.image, dtype or self.dtype, positive)
        return self.fed(data, *self.quant(scale, -7, dtype))

    def fixed(self, shape: Shape, scale: float = 0.0071, positive: bool = False) -> Tensor:
        return self.constant(self.values(shape, self.dtype, positive), *self.quant(scale, 0))

    def bias(self, count: int, x: Tensor, weights: Tensor) -> Tensor:
        if x.scale is None or weights.scale is None:
            return self.fixed([count])
        return self.constant(self.values([count], "int32"), x.scale * weights.scale)

    def indices(self, shape: Shape, limit: int) -> Tensor:
        return self.fed(self.random.integers(0, limit, shape).astype("int32"))

    def y(self, shape: Shape = (), scale: float = 0.0577, zero_point: int = 5) -> Tensor:
        return self.tensor(self.dtype, shape or self.image, *self.quant(scale, zero_point))

    def finish(self, name: str, inputs: Sequence[Any], outputs: Any, settings: Any = None) -> None:
        self.op(name, inputs, outputs, settings, version=2 if name == "BROADCAST_TO" else 1)
        self.output(*(outputs if isinstance(outputs, list) else [outputs]))

    def move(self, name: str, inputs: Sequence[Any], shape: Shape, settings: Any = None) -> None:
        """An operator whose result keeps the first input's scale."""
        self.finish(name, inputs, self.like(inputs[0], shape), settings)


Recipe = Callable[[Case], None]
CASES: dict[str, Recipe] = {}


def add(recipe: Callable[..., None], names: str, variant: str = "", **settings: Any) -> None:
    """One case for each operator in `names`."""

    def case_for(name: str) -> Recipe:
        return lambda m: recipe(m, name, **settings)

    CASES.update({f"{name} {variant}".strip(): case_for(name) for name in names.split()})


def unary(m: Case, name: str, settings: Any = None, to: Any = (), positive: bool = False) -> None:
    m.finish(name, [m.x(positive=positive)], m.y((), *to), settings)


add(unary, "ABS CEIL COS ELU EXP FLOOR GELU HARD_SWISH NEG ROUND SIGN SIN SQUARE ZEROS_LIKE")
add(unary, "RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1")
add(unary, "LOG RSQRT SQRT", positive=True)
add(unary, "LEAKY_RELU", settings=options("LeakyRelu", alpha=0.1))
add(unary, "LOGISTIC", to=(1 / 256, -128))
add(unary, "TANH", to=(1 / 128, 0))
add(unary, "SOFTMAX", settings=options("Softmax", beta=1.0), to=(1 / 256, -128))
add(unary, "LOG_SOFTMAX", to=(1 / 16, 127))
add(unary, "L2_NORMALIZATION", settings=options("L2Norm"), to=(1 / 128, 0))
add(
    unary,
    "LOCAL_RESPONSE_NORMALIZATION",
    settings=options("LocalResponseNormalization", radius=2, bias=1.0, alpha=0.1, beta=0.75),
)


def long_softmax(m: Case, name: str) -> None:
    shape = (m.h, m.w * m.c // 8)
    m.finish(name, [m.x(shape)], m.y(shape, 1 / 256, -128), options("Softmax", beta=1.0))


add(long_softmax, "SOFTMAX", "long rows")


def convert(m: Case, name: str, target: str) -> None:
    quant = m.quant(0.0577, 5, target) if name != "CAST" else ()
    m.finish(name, [m.x()], m.tensor(target, m.image, *quant))


add(convert, "QUANTIZE", "to int8", target="int8")
add(convert, "QUANTIZE", "to uint8", target="uint8")
add(convert, "DEQUANTIZE CAST", "to float32", target="float32")
add(convert, "CAST", "to int32", target="int32")


def binary(m: Case, name: str, second: str, kind: str = "", positive: bool = False) -> None:
    """`kind` is "same" if all scales must be one, or the type of a result that has none."""
    scale = 0.0313 if kind == "same" else 0.0219
    x = m.x(positive=positive)
    shapes = {"": m.image, "by channel": (1, 1, 1, m.c), "by pixel": (1, m.h, m.w, 1)}
    if second in shapes:
        other = m.x(shapes[second], scale, positive=positive)
    else:
        data = m.values([m.c] if second == "by constants" else [1], m.dtype, positive)
        other = m.constant(data, *m.quant(scale, -7))
    y = m.like(x) if kind == "same" else m.tensor(kind, m.image) if kind else m.y()
    table = {"ADD": "Add", "SUB": "Sub", "MUL": "Mul", "DIV": "Div"}.get(name)
    m.finish(name, [x, other], y, table and options(table))


for second in "", "by channel", "by pixel", "by constants", "by a number":
    add(binary, "ADD SUB MUL SQUARED_DIFFERENCE", second, second=second)
    add(binary, "DIV", second, second=second, positive=True)
    add(binary, "MAXIMUM", second, second=second, kind="same")
add(binary, "PRELU", second="by constants")
add(binary, "MINIMUM", second="", kind="same")
add(binary, "ADD_N ATAN2 FLOOR_DIV FLOOR_MOD POW", second="", positive=True)
add(binary, "BITWISE_XOR RIGHT_SHIFT", second="", kind="same")
add(binary, "EQUAL NOT_EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL", second="", kind="bool")


def logic(m: Case, name: str) -> None:
    inputs = [m.x(dtype="bool") for _ in range(1 if name == "LOGICAL_NOT" else 2)]
    m.move(name, inputs, m.image)


def select(m: Case, name: str) -> None:
    inputs = [m.x(dtype="bool"), m.x(), m.x()]
    m.finish(name, inputs, m.like(inputs[1]))


def silu(m: Case, _: str) -> None:
    x = m.x()
    gate = m.op("LOGISTIC", [x], m.y((), 1 / 256, -128))
    m.finish("MUL", [x, gate], m.y(), options("Mul"))


def spelt_prelu(m: Case, _: str) -> None:
    x = m.x()
    zero = m.constant(np.full([1], x.zero_point, m.dtype), x.scale, x.zero_point)
    above, below = (m.op(name, [x, zero], m.like(x)) for name in ("MAXIMUM", "MINIMUM"))
    below = m.op("MUL", [below, m.fixed([m.c])], m.y(scale=0.0291), options("Mul"))
    m.finish("ADD", [above, below], m.y(), options("Add"))


add(logic, "LOGICAL_AND LOGICAL_OR LOGICAL_NOT")
add(select, "SELECT SELECT_V2")
add(silu, "MUL", "by LOGISTIC")
add(spelt_prelu, "PRELU", "spelt out")


def reduce(m: Case, name: str, axes: list[int], dtype: str = "") -> None:
    shape = [1 if axis in axes else size for axis, size in enumerate(m.image)]
    x = m.x(dtype=dtype)
    y = m.y(shape) if name in ("MEAN", "SUM", "REDUCE_PROD") else m.like(x, shape)
    m.finish(name, [x, axes], y, options("Reducer", keep_dims=True))


def find(m: Case, name: str, axis: int) -> None:
    shape = m.image[:axis] + m.image[axis + 1 :]
    settings = options("ArgMax" if name == "ARG_MAX" else "ArgMin", output_type=2)
    m.finish(name, [m.x(), [axis]], m.tensor("int32", shape), settings)


def top(m: Case, name: str) -> None:
    x = m.x((m.c, m.h * m.w))
    m.finish(name, [x, 10], [m.like(x, (m.c, 10)), m.tensor("int32", (m.c, 10))])


def segments(m: Case, name: str) -> None:
    ids = np.arange(m.rows[0], dtype="int32") // m.w
    m.move(name, [m.x(m.rows), ids, *[m.h][: "UNSORTED" in name]], (m.h, m.c))


def suppress(m: Case, name: str) -> None:
    count = m.h * m.w // 4
    inputs = [m.x((count, 4)), m.x([count]), 20, 0.5, 0.0]
    outputs = [m.tensor("int32", [20]), m.tensor("int32", [])]
    if name.endswith("5"):
        inputs, outputs = [*inputs, 0.0], [outputs[0], m.y([20]), outputs[1]]
    m.finish(name, inputs, outputs)


for variant, axes in ("of pixels", [1, 2]), ("of channels", [3]), ("of rows", [1]):
    add(reduce, "MEAN SUM REDUCE_MAX", variant, axes=axes)
add(reduce, "REDUCE_MIN REDUCE_PROD", axes=[3])
add(reduce, "REDUCE_ANY REDUCE_ALL", axes=[3], dtype="bool")
add(find, "ARG_MAX ARG_MIN", "of channels", axis=3)
add(find, "ARG_MAX", "of rows", axis=1)
add(top, "TOPK_V2")
add(segments, "SEGMENT_SUM UNSORTED_SEGMENT_SUM UNSORTED_SEGMENT_PROD")
add(segments, "UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN")
add(suppress, "NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5")
CASES["CUMSUM"] = lambda m: m.move("CUMSUM", [m.x(), 2], m.image, options("Cumsum"))


def window(table: str, stride: int, padding: str = "same", **more: Any) -> Any:
    return options(table, padding=PADDINGS[padding], stride_h=stride, stride_w=stride, **more)


def pool(m: Case, name: str, size: int, stride: int) -> None:
    """A size of 0 is the whole image."""
    size, stride = size or m.h, stride or m.h
    settings = window("Pool2D", stride, filter_height=size, filter_width=size)
    m.move(name, [m.x()], (1, m.h // stride, m.w // stride, m.c), settings)


def resize(m: Case, name: str, factor: float, **flags: bool) -> None:
    size = [int(m.h * factor), int(m.w * factor)]
    settings = options("ResizeBilinear" if "BILINEAR" in name else "ResizeNearestNeighbor", **flags)
    m.move(name, [m.x(), size], (1, *size, m.c), settings)


RESIZES = "RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR"
add(pool, "MAX_POOL_2D AVERAGE_POOL_2D L2_POOL_2D", "2x2", size=2, stride=2)
add(pool, "MAX_POOL_2D AVERAGE_POOL_2D", "3x3, stride 2", size=3, stride=2)
add(pool, "MAX_POOL_2D AVERAGE_POOL_2D", "5x5, stride 1", size=5, stride=1)
add(pool, "MAX_POOL_2D AVERAGE_POOL_2D", "whole", size=0, stride=0)
add(resize, RESIZES, "2x", factor=2, half_pixel_centers=True)
add(resize, RESIZES, "1.7x, corners", factor=1.7, align_corners=True)
add(resize, RESIZES, "0.5x", factor=0.5)


def convolve(m: Case, name: str, size: int, stride: int = 1) -> None:
    depthwise = name.startswith("DEPTHWISE")
    channels = m.c if depthwise else 32
    x, weights = m.x(), m.fixed((1 if depthwise else channels, size, size, m.c), 0.0004)
    more: dict[str, Any] = {"depth_multiplier": 1} if depthwise else {}
    settings = window("DepthwiseConv2D" if depthwise else "Conv2D", stride, **more)
    y = m.y((1, m.h // stride, m.w // stride, channels))
    m.finish(name, [x, weights, m.bias(channels, x, weights)], y, settings)


def convolve_transposed(m: Case, name: str) -> None:
    shape = [1, 2 * m.h, 2 * m.w, 16]
    inputs = [shape, m.fixed((16, 3, 3, m.c), 0.0004), m.x()]
    m.finish(name, inputs, m.y(shape), window("TransposeConv", 2))


def convolve_3d(m: Case, name: str) -> None:
    shape = [1, 4, m.h // 4, m.w, m.c]
    inputs = [m.x(shape), m.fixed((3, 3, 3, m.c, m.c)), None]
    if "TRANSPOSE" in name:
        inputs = [shape, inputs[1], inputs[0]]
    m.finish(name, inputs, m.y(shape), window("Conv3D", 1, stride_d=1))


def dense(m: Case, name: str, rows: int) -> None:
    depth = 8 * m.c
    x, weights = m.x((rows, depth)), m.fixed((8 * m.w, depth), 0.0004)
    inputs = [x, weights, m.bias(8 * m.w, x, weights)]
    m.finish(name, inputs, m.y((rows, 8 * m.w)), options("FullyConnected"))


def multiply(m: Case, name: str, rows: int) -> None:
    inputs = [m.x((4, rows, m.c)), m.x((4, m.c, 4 * m.w))]
    m.finish(name, inputs, m.y((4, rows, 4 * m.w), 0.9), options("BatchMatMul"))


def recur(m: Case, name: str) -> None:
    units = 2 * m.w

    def state() -> Tensor:
        return m.tensor(m.dtype, (1, units), *m.quant(0.01, 0), variable=True)

    gates = 4 if "LSTM" in name else 1
    x = m.x((1, m.h, m.c))
    weights = [m.fixed((units, depth)) for depth in (m.c, units) for _ in range(gates)]
    biases = [m.fixed([units]) for _ in range(gates)]
    if "LSTM" in name:
        inputs = [x, *weights, *[None] * 3, *biases, None, None, state(), state(), *[None] * 4]
    else:
        inputs = [x, *weights, *biases, state()]
    table = "UnidirectionalSequenceLSTM" if "LSTM" in name else "SequenceRNN"
    m.finish(name, inputs, m.y((1, m.h, units)), options(table, fused_activation_function=4))


def fourier(m: Case, name: str) -> None:
    shape = (m.h, 1, 256)
    m.finish(name, [m.x(shape), [1, 256]], m.tensor("complex64", (m.h, 1, 129)))


add(convolve, "CONV_2D", "1x1", size=1)
add(convolve, "CONV_2D DEPTHWISE_CONV_2D", "3x3", size=3)
add(convolve, "CONV_2D DEPTHWISE_CONV_2D", "5x5, stride 2", size=5, stride=2)
add(convolve_transposed, "TRANSPOSE_CONV")
add(convolve_3d, "CONV_3D CONV_3D_TRANSPOSE")
for variant, rows in ("of one row", 1), ("of 50 rows", 50):
    add(dense, "FULLY_CONNECTED", variant, rows=rows)
    add(multiply, "BATCH_MATMUL", variant, rows=rows)
add(recur, "UNIDIRECTIONAL_SEQUENCE_LSTM UNIDIRECTIONAL_SEQUENCE_RNN")
add(fourier, "RFFT2D")


def transpose(m: Case, name: str, order: list[int], shape: Callable[[Case], Shape]) -> None:
    m.move(name, [m.x(shape(m)), order], [shape(m)[axis] for axis in order])


def pad(m: Case, name: str, amounts: list[int]) -> None:
    x = m.x()
    fill = [m.constant(np.ones([1], m.dtype), x.scale, x.zero_point)][: name == "PADV2"]
    shape = [size + 2 * amount for size, amount in zip(m.image, amounts, strict=True)]
    settings = options("MirrorPad") if name == "MIRROR_PAD" else None
    m.move(name, [x, [[amount] * 2 for amount in amounts], *fill], shape, settings)


def join(m: Case, name: str, axis: int) -> None:
    shape = list(m.image)
    if name == "PACK":
        shape.insert(axis + 1, 2)
        settings = options("Pack", values_count=2, axis=axis + 1)
    else:
        shape[axis] *= 2
        settings = options("Concatenation", axis=axis)
    m.move(name, [m.x(), m.x()], shape, settings)


def part(m: Case, name: str, axis: int) -> None:
    shape = list(m.image)
    if name == "UNPACK":
        shape.insert(axis + 1, 2)
    else:
        shape[axis] *= 2
    x = m.x(shape)
    inputs, settings = {
        "UNPACK": ([x], options("Unpack", num=2, axis=axis + 1)),
        "SPLIT": ([axis, x], options("Split", num_splits=2)),
        "SPLIT_V": ([x, [m.image[axis]] * 2, axis], options("SplitV", num_splits=2)),
    }[name]
    m.finish(name, inputs, [m.like(x, m.image) for _ in range(2)], settings)


def strided(m: Case, name: str, steps: list[int]) -> None:
    shape = [-(-size // step) for size, step in zip(m.image, steps, strict=True)]
    m.move(name, [m.x(), [0] * 4, list(m.image), steps], shape, options("StridedSlice"))


def blocks(m: Case, name: str) -> None:
    inputs: list[Any] = [[2, 2], [[0, 0], [0, 0]]] if "BATCH" in name else []
    packed = (4, m.h // 2, m.w // 2, m.c) if inputs else (1, m.h // 2, m.w // 2, 4 * m.c)
    table = name.title().replace("_", "").replace("Nd", "ND")
    settings = options(table) if inputs else options(table, block_size=2)
    source, target = (m.image, packed) if name.startswith("SPACE") else (packed, m.image)
    m.move(name, [m.x(source), *inputs], target, settings)


def gather(m: Case, name: str, axis: int, constant: bool = False) -> None:
    x, count = m.x(m.rows), m.rows[axis]
    order = m.random.permutation(count).astype("int32")
    indices = order if constant else m.indices([count], count)
    m.move(name, [x, indices], m.rows, options("Gather", axis=axis))


def scatter(m: Case, name: str) -> None:
    places, updates = m.indices((m.rows[0], 1), m.rows[0]), m.x(m.rows)
    m.finish(name, [places, updates, list(m.rows)], m.like(updates))


def look_up(m: Case, name: str) -> None:
    table = m.fixed(m.rows)
    m.finish(name, [m.indices(m.rows[:1], m.rows[0]), table], m.like(table))


def one_hot(m: Case, name: str) -> None:
    on, off = (np.array(value, m.dtype) for value in (1, 0))
    inputs = [m.indices(m.rows[:1], m.c), m.c, on, off]
    m.finish(name, inputs, m.tensor(m.dtype, m.rows), options("OneHot", axis=-1))


def fill(m: Case, name: str) -> None:
    value = m.fed(m.values((), m.dtype), *m.quant(0.0313, 0))
    m.finish(name, [list(m.image), value], m.like(value, m.image))


def update(m: Case, name: str) -> None:
    m.move(name, [m.x(), m.x((1, 2, m.w, m.c)), m.fed(np.array([0, 3, 0, 0], "int32"))], m.image)


def reverse_sequence(m: Case, name: str) -> None:
    inputs = [m.x(m.image[1:]), m.indices([m.h], m.w)]
    m.move(name, inputs, m.image[1:], options("ReverseSequence", seq_dim=1))


def moves(name: str, variant: str, layout: Callable[[Case], tuple[list[Any], Shape]]) -> None:
    """`layout` gives the inputs and the result's shape."""
    add(lambda m, name: m.move(name, *layout(m)), name, variant)


for variant, order, shape in (
    ("to channels first", [0, 3, 1, 2], lambda m: m.image),
    ("to channels last", [0, 2, 3, 1], lambda m: (1, m.c, m.h, m.w)),
    ("of rows and columns", [0, 2, 1, 3], lambda m: m.image),
    ("as a channel shuffle", [0, 1, 2, 4, 3], lambda m: (1, m.h, m.w, 2, m.c)),
):
    add(transpose, "TRANSPOSE", variant, order=order, shape=shape)
add(pad, "PAD PADV2 MIRROR_PAD", "of pixels", amounts=[0, 1, 1, 0])
add(pad, "PAD", "of channels", amounts=[0, 0, 0, 4])
for variant, axis in ("of channels", 3), ("of rows", 1):
    add(join, "CONCATENATION PACK", variant, axis=axis)
    add(part, "SPLIT SPLIT_V UNPACK", variant, axis=axis)
add(strided, "STRIDED_SLICE", "of pixels", steps=[1, 2, 2, 1])
add(strided, "STRIDED_SLICE", "of channels", steps=[1, 1, 1, 2])
add(blocks, "DEPTH_TO_SPACE SPACE_TO_DEPTH BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND")
add(gather, "GATHER", "of rows", axis=0)
add(gather, "GATHER", "of channels", axis=1)
add(gather, "GATHER", "of fixed channels", axis=1, constant=True)
add(scatter, "SCATTER_ND")
add(look_up, "EMBEDDING_LOOKUP")
add(one_hot, "ONE_HOT")
add(fill, "FILL")
add(update, "DYNAMIC_UPDATE_SLICE")
add(reverse_sequence, "REVERSE_SEQUENCE")
moves("RESHAPE", "", lambda m: ([m.x(), list(m.rows)], m.rows))
moves("EXPAND_DIMS", "", lambda m: ([m.x(m.rows), 0], (1, *m.rows)))
moves("GATHER_ND", "", lambda m: ([m.x(m.image[1:]), m.indices((m.rows[0], 2), m.h)], m.rows))
moves("SLICE", "", lambda m: ([m.x(m.rows), [0, 1], [m.rows[0], m.c - 1]], (m.rows[0], m.c - 1)))
moves("REVERSE_V2", "of channels", lambda m: ([m.x(), [3]], m.image))
moves("REVERSE_V2", "of columns", lambda m: ([m.x(), [2]], m.image))
moves("TILE", "", lambda m: ([m.x(), [1, 1, 2, 2]], (1, m.h, 2 * m.w, 2 * m.c)))
moves("BROADCAST_TO", "by channel", lambda m: ([m.x((1, 1, 1, m.c)), list(m.image)], m.image))
moves("BROADCAST_TO", "by pixel", lambda m: ([m.x((1, m.h, m.w, 1)), list(m.image)], m.image))
moves("MATRIX_DIAG", "", lambda m: ([m.x((m.c, m.w))], (m.c, m.w, m.w)))
moves("MATRIX_SET_DIAG", "", lambda m: ([m.x((m.c, m.w, m.w)), m.x((m.c, m.w))], (m.c, m.w, m.w)))
