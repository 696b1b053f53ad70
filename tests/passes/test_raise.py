"""The patterns that converters emit for quantised layers reach the tuned kernels, unchanged."""

import json

import numpy as np
import pytest
from tflite_builder import Model, options


class Text:
    """Writes MLIR with every result's shape left open. A value is its name and its type."""

    def __init__(self, *shapes):
        self.inputs = [
            (f"%x{k}", f"tensor<{'x'.join(map(str, shape))}xi8>") for k, shape in enumerate(shapes)
        ]
        self.rank = len(shapes[0])
        self.lines = []

    def op(self, name, *operands, attrs="", result="tensor<*xi32>"):
        value = f"%{len(self.lines)}"
        names, types = (", ".join(operand[k] for operand in operands) for k in (0, 1))
        self.lines.append(f"{value} = tosa.{name} {names} {attrs} : ({types}) -> {result}")
        return value, result

    def const(self, value, element="i32", shape=None):
        kind = f"tensor<{shape or '1x' * self.rank}{element}>"
        return self.op("const", attrs=f"values(dense<{value}> : {kind})", result=kind)

    def rescale(self, x, multiplier, shift, in_zp=0, out_zp=0, to="i32", rounding="DOUBLE"):
        numbers = [
            (multiplier, "i32"),
            (shift, "i8"),
            (in_zp, x[1].split("x")[-1][:-1]),
            (out_zp, to),
        ]
        attrs = f"scale32(true) rounding_mode<{rounding}_ROUND> per_channel(false)"
        attrs += " input_unsigned(false) output_unsigned(false)"
        constants = [self.const(number, element, "1x") for number, element in numbers]
        return self.op("rescale", x, *constants, attrs=attrs, result=f"tensor<*x{to}>")

    def mul(self, x, y, shift):
        return self.op("mul", x, y, self.const(shift, "i8", "1x"))

    def shift_right(self, x, by):
        return self.op("arithmetic_right_shift", x, by, attrs="round(true)")

    def write(self, path, *results):
        arguments = ", ".join(f"{name}: {kind}" for name, kind in self.inputs)
        names, types = (", ".join(result[k] for result in results) for k in (0, 1))
        body = "\n".join(self.lines)
        path.write_text(f"func.func @main({arguments}) -> ({types}) {{\n{body}\n")
        with path.open("a") as file:
            file.write(f"return {names} : {types}\n}}\n")
        return path


def kernels_of(tenon, model, inputs):
    """The kernels that run the model, after seeing that both engines agree."""
    flags = []
    for k, array in enumerate(inputs):
        np.save(model.with_name(f"in{k}.npy"), array)
        flags += ["-i", model.with_name(f"in{k}.npy")]
    results = []
    for engine in "fast", "reference":
        tenon("run", model, *flags, "-o", model.with_name(engine), "--engine", engine)
        results.append([np.load(path) for path in sorted(model.with_name(engine).iterdir())])
    for fast, reference in zip(*results, strict=True):
        np.testing.assert_array_equal(fast, reference)
        assert len(np.unique(reference)) > 4
    report = json.loads(tenon("bench", model, *flags, "--layers", "--json", "--runs", 1).stdout)
    return " ".join(layer["kernel"] for layer in report["layers"])


def random_int8(*shape):
    return np.random.default_rng(1).integers(-128, 128, shape, np.int8)


EVERY_PAIR = [np.ascontiguousarray(each, np.int8) for each in np.mgrid[-128:128, -128:128]]


@pytest.mark.parametrize(
    ("name", "terms", "rounding", "raised"),
    [
        ("add", [(10, 1623821475), (11, None)], "DOUBLE", True),
        ("sub", [(11, None), (10, 1234567891)], "DOUBLE", True),
        ("add", [(11, None), (13, None)], "DOUBLE", True),
        ("add", [(10, 1623821475), (12, 1234567891)], "DOUBLE", False),
        ("add", [(10, 1623821475), (11, None)], "SINGLE", False),
    ],
)
def test_add(tenon, tmp_path, name, terms, rounding, raised):
    text = Text([256, 256], [256, 256])
    operands = []
    for x, zero_point, (shift, multiplier) in zip(text.inputs, (-128, 4), terms, strict=True):
        x = text.rescale(x, 1 << 30, shift, zero_point)
        operands.append(text.rescale(x, multiplier, 33) if multiplier else x)
    y = text.rescale(text.op(name, *operands), 1098017566, 50, 0, -9, "i8", rounding)
    assert ("add_s8" in kernels_of(tenon, text.write(tmp_path / "m.mlir", y), EVERY_PAIR)) == raised


def test_mean_keeps_a_sum_that_is_used_elsewhere(tenon, tmp_path):
    text = Text([2, 7, 5, 24])
    x = text.rescale(text.inputs[0], 1 << 30, 30, 7)
    rows = text.op("reduce_sum", x, attrs="axis(1)")
    y = text.rescale(text.op("reduce_sum", rows, attrs="axis(2)"), 1864840122, 35, 0, -3, "i8")
    model = text.write(tmp_path / "m.mlir", y, rows)
    assert "average_pool_s8" in kernels_of(tenon, model, [random_int8(2, 7, 5, 24)])


def softmax_text(shape, exponentials, steps=3, axis=1):
    """As tosa-converter-for-tflite has it: four tables give the four bytes of an exponential."""
    text = Text(shape)
    x = text.rescale(text.inputs[0], 1 << 30, 30, 24)
    x = text.op("sub", x, text.op("reduce_max", x, attrs=f"axis({axis})"))
    x = text.rescale(x, 1 << 30, 23, to="i16")
    words = [0, *reversed(exponentials), *[0] * 256]
    exps = None
    for byte, shift in (3, 17), (2, 9), (1, 1), (0, None):
        table = text.const([word >> 8 * byte & 255 for word in words], "i16", "513x")
        part = text.op("table", x, table)
        if shift:
            part = text.op("logical_left_shift", part, text.const(shift))
        else:
            part = text.shift_right(part, text.const(7))
        exps = text.op("add", exps, part) if exps else part
    total = text.op("reduce_sum", text.shift_right(exps, text.const(12)), attrs=f"axis({axis})")
    zeros = text.op("clz", total)
    d = text.op("logical_left_shift", total, text.op("sub", zeros, text.const(1)))
    guess = text.op("add", text.mul(d, text.const(-1010580540), 31), text.const(1515870810))
    for _ in range(steps):
        error = text.op("sub", text.const(1 << 29), text.mul(guess, d, 31))
        guess = text.op("add", guess, text.mul(text.mul(guess, error, 31), text.const(4), 0))
    x = text.shift_right(text.mul(exps, guess, 30), text.op("sub", text.const(35), zeros))
    return text, text.rescale(x, 1 << 30, 30, 0, -128, "i8")


EXPONENTIALS = [min(round(np.exp(-distance / 9) * 2**31), 2**31 - 1) for distance in range(256)]
# With these two in a row the sum is a power of two and a share lies on a tie, where the kernel's
# saturated reciprocal would round the other way.
ON_A_TIE = [2**31 - 1, 2**30 + 2**23, 2**30 - 2**23, *EXPONENTIALS[3:255], 0]


@pytest.mark.parametrize(
    ("exponentials", "changes", "raised"),
    [
        (EXPONENTIALS, {}, True),
        (EXPONENTIALS, {"steps": 2}, False),
        (EXPONENTIALS, {"axis": 0}, False),
        (ON_A_TIE, {}, False),
    ],
)
def test_softmax(tenon, tmp_path, exponentials, changes, raised):
    rows = random_int8(400, 8)
    rows[:4] = -128
    for row, count in enumerate((1, 2, 4)):
        rows[row, :count] = 127
    rows[3, :3] = 127, 126, 125
    text, y = softmax_text(rows.shape, exponentials, **changes)
    assert ("softmax_s8" in kernels_of(tenon, text.write(tmp_path / "m.mlir", y), [rows])) == raised


def test_what_tenon_exports_is_raised_again(tenon, tmp_path):
    model = Model()
    x = model.input("int8", [3, 4, 5, 16], scale=0.5, zero_point=-3)
    y = model.constant(random_int8(16), 0.3, 4)
    y = model.op("ADD", [x, y], model.tensor("int8", [3, 4, 5, 16], 0.9, 5), options("Add"))
    axes = model.constant(np.array([1, 2], np.int32))
    y = model.op("MEAN", [y, axes], model.tensor("int8", [3, 16], 0.4, 1), options("Reducer"))
    y = model.op(
        "SOFTMAX", [y], model.tensor("int8", [3, 16], 1 / 256, -128), options("Softmax", beta=0.1)
    )
    model.output(y)
    (tmp_path / "m.tflite").write_bytes(model.pack())
    tenon("convert", tmp_path / "m.tflite", "-o", tmp_path / "m.tosa")
    kernels = kernels_of(tenon, tmp_path / "m.tosa", [random_int8(3, 4, 5, 16)])
    assert all(name in kernels for name in ("add_s8", "average_pool_s8", "softmax_s8"))
    assert "reference" not in kernels
