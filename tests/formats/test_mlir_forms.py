"""Other ways to write TOSA in MLIR: constants in every form, and the dialect from before 1.0."""

import json

import numpy as np
import pytest
from cli.test_tosa_check import const, function, write
from formats.test_tosa_text import arm
from lite_files import assert_same, run_tenon
from numpy.lib.stride_tricks import sliding_window_view

RANDOM = np.random.default_rng(9)
ELEMENTS = {"float32": "f32", "int8": "i8", "uint8": "ui8", "int32": "i32", "int64": "i64"}


def test_arith_constants_and_distinct_attributes(tenon, tmp_path):
    kind = "tensor<2xi32>"
    body = f"""%a = arith.constant dense<[1, 2]> : {kind}
        %b = "arith.constant"() <{{value = sparse<1, 10> : {kind}}}> : () -> {kind}
        %s = tosa.add %a, %b {{id = distinct[1]<>, other = #one}} : ({kind}, {kind}) -> {kind}
        %y = tosa.add %x, %s : ({kind}, {kind}) -> {kind}"""
    path = write(tmp_path, "#one = distinct[0]<42 : i32>\n" + function(body, kind, kind))
    assert_same(run_tenon(tenon, path, [np.int32([5, 5])], tmp_path), [np.int32([6, 17])])
    assert json.loads(tenon("info", path, "--json").stdout)["version"] == ""


@pytest.mark.parametrize(
    ("element", "written", "value"),
    [
        ("f8E4M3FN", "1.5 : f8E4M3FN", 1.5),
        ("f4E2M1FN", "-1.0 : f4E2M1FN", -1),
        ("mxi8", "32 : i8", 0.5),
    ],
)
def test_block_scaled_constants_both_ways(tenon, tmp_path, element, written, value):
    scales = 2.0 ** np.arange(-127, 128)
    blocks = f"tensor<255x32x!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:{element}"
    listed = ", ".join(f"{scale:.17e}" for scale in scales)
    values = f"dense<{blocks}, {{{listed}}}>> : {written}>"
    body = f'%c = "tosa.const"() <{{values = {values}}}> : () -> {blocks}>>\n'
    body += f"%y = tosa.cast %c input_unsigned(false) : ({blocks}>>) -> tensor<255x32xf32>"
    path = write(tmp_path, function(body, "tensor<f32>", "tensor<255x32xf32>"))
    tenon("convert", path, "-o", tmp_path / "ours.mlir")
    arm("tosa-opt", path, "-o", tmp_path / "theirs.mlir")
    arm("tosa-opt", tmp_path / "ours.mlir", "-o", tmp_path / "both.mlir")
    wanted = np.repeat(scales * value, 32).reshape(255, 32).astype("float32")
    for name in ("model", "ours", "theirs", "both"):
        got = run_tenon(tenon, tmp_path / f"{name}.mlir", [np.float32(0)], tmp_path)
        assert_same(got, [wanted], 0)
    write(tmp_path, path.read_text().replace(listed, "1.0"))
    assert "1 scales for 255 blocks" in tenon.refusal("check", path)


def type_of(array):
    return (
        "tensor<" + "".join(f"{size}x" for size in array.shape) + ELEMENTS[array.dtype.name] + ">"
    )


def old_function(operator, attributes, operands, result):
    """The first operand is the input, and the others are constants."""
    body = "".join(
        const(f"c{i}", f'dense<"0x{array.tobytes().hex()}">', type_of(array))
        for i, array in enumerate(operands[1:])
    ).replace("values =", "value =")
    names = ", ".join(["%x", *(f"%c{i}" for i in range(len(operands) - 1))])
    kinds = ", ".join(map(type_of, operands))
    body += f"%y = tosa.{operator} {names} {{{attributes}}} : ({kinds}) -> {type_of(result)}"
    return function(body, type_of(operands[0]), type_of(result))


def ints(*shape, dtype="int8"):
    return RANDOM.integers(-100, 100, shape).astype(dtype)


def windows(x, size, stride):
    return sliding_window_view(x, (size, size), (1, 2))[:, ::stride, ::stride]


def lists(**named):
    texts = {name: ", ".join(map(str, items)) for name, items in named.items()}
    return ", ".join(f"{name} = array<i64: {text}>" for name, text in texts.items())


def old_layers():
    zero_points = "quantization_info = #tosa.conv_quant<input_zp = -3, weight_zp = 2>"
    x, w, bias = ints(1, 6, 6, 2), ints(4, 3, 3, 2), ints(4, dtype="int32")
    centred, centred_w = x.astype("int32") + 3, w.astype("int32") - 2
    for pad in (0, 2):  # neither window reaches the end
        padded = np.pad(centred, [(0, 0), (0, pad), (0, pad), (0, 0)])
        y = np.einsum("nhwcij,oijc->nhwo", windows(padded, 3, 2), centred_w) + bias
        window = lists(pad=[0, pad, 0, pad], stride=[2, 2], dilation=[1, 1])
        yield "conv2d", f"{window}, {zero_points}", [x, w, bias], y
    w, plain = ints(3, 3, 2, 2), lists(pad=[0] * 4, stride=[2, 2], dilation=[1, 1])
    y = np.einsum("nhwcij,ijcm->nhwcm", windows(centred, 3, 2), w.astype("int32") - 2)
    yield "depthwise_conv2d", f"{plain}, {zero_points}", [x, w, bias], y.reshape(1, 2, 2, 4) + bias
    a, w = ints(3, 5), ints(4, 5)
    y = (a.astype("int32") + 3) @ (w.astype("int32") - 2).T + bias
    yield "fully_connected", zero_points, [a, w, bias], y
    both = "quantization_info = #tosa.matmul_quant<a_zp = -3, b_zp = 2>"
    yield "matmul", both, [a[None], w.T[None]], (y - bias)[None]

    pool = lists(kernel=[3, 3], pad=[0] * 4, stride=[2, 2])
    moved = "quantization_info = #tosa.unary_quant<input_zp = -3, output_zp = 2>"
    y = np.round(windows(centred, 3, 2).mean((4, 5))).astype("int8") + 2
    yield "avg_pool2d", f"{pool}, {moved}", [x], y
    yield "max_pool2d", pool, [x], windows(x, 3, 2).max((4, 5))
    yield "negate", moved, [x], -1 - x

    x, w = ints(1, 2, 2, 1, dtype="float32"), ints(1, 2, 2, 1, dtype="float32")
    whole = np.kron(x, w)
    for pad, y in [
        ([0, -1, -1, 0], whole[:, :-1, 1:]),
        ([0, 1, 1, 0], whole[:, :-1, 1:]),
        ([0, 0, 0, 0], np.pad(whole, [(0, 0), (0, 1), (0, 1), (0, 0)])),
    ]:
        window = lists(out_pad=pad, out_shape=y.shape, stride=[2, 2])
        yield "transpose_conv2d", window, [x, w, np.float32([0])], y
    doubling = lists(scale=[2, 1, 2, 1], offset=[-1, -1], border=[0, 0])
    y = x.repeat(2, 1).repeat(2, 2)
    yield "resize", f'{doubling}, mode = "NEAREST_NEIGHBOR"', [x], y


def old_small_operators():
    x = ints(2, 3)
    wide, real = x.astype("int32"), x.astype("float32")
    yield "reshape", lists(new_shape=[3, -1]), [x], x.reshape(3, 2)
    yield "slice", lists(start=[1, 1], size=[1, -1]), [x], x[1:, 1:]
    yield "tile", lists(multiples=[2, 1]), [x], np.tile(x, (2, 1))
    yield "transpose", "", [x, np.int64([1, 0])], x.T
    padding = np.int32([[1, 0], [0, 2]])
    info = "quantization_info = #tosa.pad_quant<input_zp = -7>"
    yield "pad", info, [x, padding], np.pad(x, padding, constant_values=-7)
    yield "pad", info, [x, padding, np.array(9, "int8")], np.pad(x, padding, constant_values=9)
    yield "pad", "", [real, padding], np.pad(real, padding)
    bounds = (
        "max_fp = 6.5 : f32, max_int = 2147483647 : i64, min_fp = -1.0 : f32, min_int = 3 : i64"
    )
    yield "clamp", bounds, [x], x.clip(3)
    yield "clamp", bounds, [real], real.clip(-1, 6.5)
    yield "mul", "shift = 2 : i8", [wide, wide[0]], (wide * wide[0] + 2) >> 2
    yield "add", "", [real, np.array(2, "float32")], real + 2
    yield "div", "", [abs(wide), np.int32([7])], abs(wide) // 7
    yield "reduce_prod", "axis = 0 : i32", [real], real.prod(0, keepdims=True)
    yield "table", "", [x, np.arange(127, -129, -1).astype("int8")], ~x
    scaling = "multiplier = array<i32: {}>, shift = array<i8: {}>, per_channel = {}, scale32 = true"
    scaling += ", double_round = true, input_zp = {} : i32, output_zp = 0 : i32"
    yield "rescale", scaling.format(1 << 30, 30, "false", 128), [x.view("uint8")], x ^ -128
    halves = scaling.format(", ".join([str(1 << 30)] * 3), "30, 31, 32", "true", 0)
    y = (wide * 4 >> np.int32([0, 1, 2])).clip(-128, 127).astype("int8")
    yield "rescale", halves, [wide * 4], y


@pytest.mark.parametrize("case", [*old_layers(), *old_small_operators()], ids=lambda case: case[0])
def test_the_dialect_from_before_1_0(tenon, tmp_path, case):
    operator, _, operands, wanted = case
    text = old_function(*case)
    if operator == "max_pool2d":  # it has not changed, so only its neighbours show its age
        text = text.replace("%y =", const("c", "dense<0>", "tensor<i8>") + "%y =", 1)
    path = write(tmp_path, text.replace("values =", "value ="))
    assert "before TOSA 1.0" in tenon("check", path).stdout
    tenon("convert", path, "-o", tmp_path / "new.tosa", "--exact")
    for model in (path, tmp_path / "new.tosa"):
        assert_same(run_tenon(tenon, model, operands[:1], tmp_path), [wanted], 0)


def test_an_old_dense_layer_with_an_open_batch(tenon, tmp_path):
    x, w, bias = (ints(*shape, dtype="float32") for shape in [(3, 5), (4, 5), (4,)])
    y = x @ w.T + bias
    text = old_function("fully_connected", "", [x, w, bias], y).replace("tensor<3x", "tensor<?x")
    assert_same(run_tenon(tenon, write(tmp_path, text), [x], tmp_path), [y])


def test_a_missing_operand_in_new_text_is_an_error(tenon, tmp_path):
    x = np.float32([1, 2])
    path = write(tmp_path, old_function("mul", "", [x, x], x).replace("value =", "values ="))
    assert "tosa.mul has 2 operands" in tenon.refusal("check", path, status=2)
