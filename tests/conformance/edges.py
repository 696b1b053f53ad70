"""Cases of kinds that Arm's generator does not make: each side of a REQUIRE or of a level's limit,
variables, and graphs of several operators. Arm's serializer writes them.

`python -m conformance.edges DIR` writes them, and a few that only the command's tests use.
"""

import json
import sys
from pathlib import Path

import numpy as np
import tosa_tools.tosa_serializer as ts

INT32 = np.iinfo(np.int32)
TYPES = {"bool": "BOOL", "int8": "INT8", "int16": "INT16", "int32": "INT32", "float32": "FP32"}


def dtype_of(name) -> ts.DType:
    return getattr(ts.DType, TYPES[np.dtype(name).name])


class Graph:
    """Tensors are passed around by name."""

    def __init__(self, folder: Path):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.writer, self.extra = folder, ts.TosaSerializer(str(folder)), {}

    def input(self, values, dtype="int32") -> str:
        array = np.array(values, dtype)
        return self.writer.addPlaceholder(array.shape, dtype_of(dtype), array).name

    def constant(self, values, dtype="int32") -> str:
        array = np.array(values, dtype)
        return self.writer.addConst(array.shape, dtype_of(dtype), array).name

    def shape(self, *sizes: int) -> str:
        return self.writer.addConst([len(sizes)], ts.DType.SHAPE, np.array(sizes, "int64")).name

    def tensor(self, name: str, shape, dtype="int32", values=None, **options) -> str:
        data = None if values is None else np.array(values, dtype)
        block = self.writer.currRegion.currBasicBlock
        return block.addTensor(name, shape, dtype_of(dtype), data, **options).name

    def node(self, op: str, inputs: list[str], output: str, *attributes) -> str:
        table = ts.TosaSerializerAttribute()
        table.setAttribute(getattr(ts.Op, op), *attributes)
        self.writer.addOperator(getattr(ts.Op, op), inputs, [output], table)
        return output

    def result(self, op: str, inputs: list[str], shape, dtype="int32", *attributes) -> str:
        return self.node(
            op, inputs, self.writer.addOutput(shape, dtype_of(dtype)).name, *attributes
        )

    def save(self) -> None:
        (self.folder / "test.tosa").write_bytes(self.writer.serialize())
        desc = json.loads(self.writer.writeJson("test.tosa"))
        desc["test_requirements"] = {"profiles_supported": ["tosa-pro-int"]}
        (self.folder / "desc.json").write_text(json.dumps(desc | self.extra, indent=1))


def binary(op, a, b, dtype="int32", *attributes):
    return lambda g: g.result(
        op, [g.input([1, a], dtype), g.input([1, b], dtype)], [2], dtype, *attributes
    )


def unary(op, value):
    def build(g):
        zero_points = [g.constant([0]), g.constant([0])] if op == "NEGATE" else []
        g.result(op, [g.input([1, value]), *zero_points], [2])

    return build


def multiply(a, b, shift):
    return lambda g: g.result("MUL", [g.input([a]), g.input([b]), g.constant([shift], "int8")], [1])


def rescale_node(g, source, shape, multiplier, shift):
    operands = [g.constant([multiplier]), g.constant([shift], "int8")]
    operands += [g.constant([0]), g.constant([0], "int8")]
    options = (True, ts.RoundingMode.SINGLE_ROUND, False, False, False)
    g.result("RESCALE", [source, *operands], shape, "int8", *options)


def rescale(value, multiplier, shift):
    return lambda g: rescale_node(g, g.input([value]), [1], multiplier, shift)


def layer(bias, shift):
    """A convolution and its RESCALE, which the fast engine would fuse."""

    def build(g):
        chance = np.random.default_rng(1)
        operands = [g.input(chance.integers(-128, 128, (1, 4, 4, 8)), "int8")]
        operands += [g.constant(chance.integers(-127, 128, (16, 3, 3, 8)), "int8")]
        operands += [g.constant([bias] * 16), g.constant([3], "int8"), g.constant([0], "int8")]
        window = ([1] * 4, [1, 1], [1, 1], False, ts.DType.INT32)
        sums = g.node("CONV2D", operands, g.tensor("sums", [1, 4, 4, 16]), *window)
        rescale_node(g, sums, [1, 4, 4, 16], 1 << (shift - 10), shift)

    return build


def gather(index):
    return lambda g: g.result("GATHER", [g.input([[[5], [6]]]), g.input([[index]])], [1, 1, 1])


def scatter(*indices):
    def build(g):
        operands = [g.input([[[5], [6], [7]]]), g.input([indices]), g.input([[[8], [9]]])]
        g.result("SCATTER", operands, [1, 3, 1])

    return build


def total(*values):
    return lambda g: g.result("REDUCE_SUM", [g.input(values)], [1], "int32", 0)


def to_integer(value):
    return lambda g: g.result("CAST", [g.input([value], "float32")], [1])


def pool(kernel, stride):
    def build(g):
        source = g.input(np.arange(kernel).astype("int8").reshape(1, -1, 1, 1), "int8")
        window = ([kernel, 1], [stride, 1], [0] * 4, ts.NanPropagationMode.PROPAGATE)
        g.result("MAX_POOL2D", [source], [1, 1, 1, 1], "int8", *window)

    return build


def resize(scale):
    def build(g):
        operands = [g.input([[[[1]], [[2]]]], "int8"), g.shape(scale, 1, 1, 1)]
        operands += [g.shape(0, 0), g.shape(0, 0)]
        g.result("RESIZE", operands, [1, scale + 1, 1, 1], "int8", ts.ResizeMode.NEAREST)

    return build


def concat(count):
    return lambda g: g.result("CONCAT", [g.input([i]) for i in range(count)], [count], "int32", 0)


def rank(count):
    return lambda g: g.result("ABS", [g.input(np.full([1] * count, -3))], [1] * count)


def counter(g):
    """Adds its input to a variable that starts as [10, 20], and gives the sum."""
    state = g.tensor("state", [2], values=[10, 20], variable=True, variable_name="state")
    before = g.node("IDENTITY", [state], g.tensor("before", [2]))
    g.node("IDENTITY", [g.result("ADD", [g.input([1, 2]), before], [2])], state)


def counter_with_files(g):
    counter(g)
    g.extra = {"variable_name": ["state"], "variable_file": ["state.npy"]}


def chain(g):
    """The name of its intermediate tensor would make a bad file name."""
    inputs = [g.input([1.5, 2**-30], "float32"), g.input([0.25, 1], "float32")]
    middle = g.node("ADD", inputs, g.tensor("../../sum\x1b[0m", [2], "float32"))
    g.result("SUB", [middle, inputs[1]], [2], "float32")


def mismatch(g):
    g.result("ADD", [g.input([1, 2]), g.input([1, 2, 3])], [2])
    g.extra = {"expected_failure": True}


CASES = {
    "add_fits": binary("ADD", INT32.max - 1, 1),
    "add_overflows": binary("ADD", INT32.max, 1),
    "sub_fits": binary("SUB", INT32.min + 1, 1),
    "sub_overflows": binary("SUB", INT32.min, 1),
    "divide_fits": binary("INTDIV", INT32.min, 1),
    "divide_by_zero": binary("INTDIV", 5, 0),
    "divide_overflows": binary("INTDIV", INT32.min, -1),
    **{
        f"{op.lower()}_{dtype}_by_{amount}": binary(op, 9, amount, dtype, *attributes)
        for op, *attributes in [
            ("LOGICAL_LEFT_SHIFT",),
            ("LOGICAL_RIGHT_SHIFT",),
            ("ARITHMETIC_RIGHT_SHIFT", True),
        ]
        for dtype, bits in [("int8", 8), ("int16", 16), ("int32", 32)]
        for amount in (-1, bits - 1, bits)
    },
    **{f"{op.lower()}_of_{n}": unary(op, n) for op in ("ABS", "NEGATE") for n in (-5, INT32.min)},
    **{f"mul_shift_{n}": multiply(1 << 20, 1 << 20, n) for n in (-1, 0, 9, 10, 63, 64)},
    **{f"rescale_shift_{n}": rescale(1, 1 << 30, n) for n in (1, 2, 62, 63)},
    **{f"rescale_value_{n}": rescale(n, 1 << 8, 10) for n in (-513, -512, 511, 512)},
    "rescale_negative_multiplier": rescale(1, -1, 30),
    "layer_fits": layer(100, 30),
    "layer_sum_overflows": layer(INT32.max, 40),
    "layer_rescale_out_of_range": layer(100, 12),
    **{f"gather_{n}": gather(n) for n in (-1, 1, 2)},
    **{f"scatter_{a}_{b}": scatter(a, b) for a, b in [(0, 2), (1, 1), (0, 3), (-1, 0)]},
    "sum_fits": total(INT32.max, -1, 1),
    "sum_overflows_on_the_way": total(INT32.max, 1, -1),
    **{f"cast_{value}": to_integer(float(value)) for value in ("inf", "nan")},
    **{f"kernel_{n}": pool(n, 1) for n in (8192, 8193)},
    **{f"stride_{n}": pool(1, n) for n in (8192, 8193)},
    **{f"scale_{n}": resize(n) for n in (256, 257)},
    **{f"concat_{n}": concat(n) for n in (64, 65)},
    **{f"rank_{n}": rank(n) for n in (6, 7)},
    "counter": counter,
    "mismatch": mismatch,
}
FOR_THE_COMMAND = {
    "chain": chain,
    "counter_with_files": counter_with_files,
    "custom": lambda g: g.result("CUSTOM", [g.input([1])], [1], "int32", "twice", "example", []),
}


def write(folder: Path, cases: dict) -> list[Path]:
    for name, build in cases.items():
        graph = Graph(folder / name)
        build(graph)
        graph.save()
    return [folder / name for name in cases]


if __name__ == "__main__":
    write(Path(sys.argv[1]), CASES | FOR_THE_COMMAND)
