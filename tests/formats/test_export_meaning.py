"""A model means the same as .tflite and as .circle, also where Tenon does not know a field."""

import numpy as np
import pytest
from flatbuffers import number_types
from formats.test_export import meaning, saved, there_and_back
from lite_files import assert_same, operators, random_inputs, run_litert, run_tenon, unpack
from tflite_builder import Model, options, schema

RANDOM = np.random.default_rng(3)
TANH = {"fused_activation_function": 4}
WINDOW = {"stride_w": 1, "stride_h": 1}


def floats(*shape):
    return RANDOM.uniform(-1, 1, shape).astype("float32")


def with_tanh(kind):
    m = Model()
    x = m.input("float32", [1, 2, 2, 3] if kind in ("conv", "pool") else [2, 3])
    y = m.tensor("float32", x.shape, name="y")
    if kind == "conv":
        inputs = [x, floats(3, 1, 1, 3), floats(3)]
        m.op("CONV_2D", inputs, y, options("Conv2D", **WINDOW, **TANH))
    elif kind == "pool":
        settings = options("Pool2D", filter_width=1, filter_height=1, **WINDOW, **TANH)
        m.op("MAX_POOL_2D", [x], y, settings)
    elif kind == "add":
        m.op("ADD", [x, floats(3)], y, options("Add", **TANH))
    elif kind == "rnn":
        state = m.tensor("float32", [2, 3], variable=True)
        m.op("RNN", [x, floats(3, 3), floats(3, 3), floats(3), state], y, options("RNN", **TANH))
    else:
        narrow = RANDOM.integers(-99, 99, (3, 3), "int8")
        weights = m.constant(narrow, 0.01) if kind == "hybrid" else floats(3, 3)
        m.op("FULLY_CONNECTED", [x, weights, None], y, options("FullyConnected", **TANH))
    m.output(y)
    return m


@pytest.mark.parametrize("kind", ["conv", "pool", "add", "dense", "hybrid", "rnn"])
def test_a_fused_tanh_keeps_its_meaning(tenon, tmp_path, kind):
    tflite, circle = saved(with_tanh(kind), tmp_path), tmp_path / "model.circle"
    circle.write_bytes(tflite.read_bytes().replace(b"TFL3", b"CIR0", 1))
    inputs = random_inputs(tflite)
    as_tflite, as_circle = (run_tenon(tenon, path, inputs, tmp_path) for path in (tflite, circle))
    formats_agree = kind in ("hybrid", "rnn")
    assert_same(as_circle, as_tflite if formats_agree else [np.tanh(as_tflite[0])])

    for target in ("a.circle", "a.zip"):
        tenon("convert", tflite, "-o", tmp_path / target, "--exact")
        assert_same(run_tenon(tenon, tmp_path / target, inputs, tmp_path), as_tflite)
    for flags in ([], ["-O"]):
        tenon("convert", circle, "-o", tmp_path / "b.tflite", "--exact", *flags)
        assert_same(run_litert(tmp_path / "b.tflite", inputs), as_circle)
        assert ("TANH" in operators(tmp_path / "b.tflite")) != formats_agree


def test_a_fused_tanh_on_float16(tenon, tmp_path):
    m, inputs = Model(), [floats(4).astype("float16")]
    x = m.input("float16", [4])
    m.output(m.op("ADD", [x, x], m.like(x), options("Add", **TANH)))
    (tmp_path / "model.circle").write_bytes(m.pack().replace(b"TFL3", b"CIR0", 1))
    tenon("convert", tmp_path / "model.circle", "-o", tmp_path / "model.tflite")
    for name in ("model.circle", "model.tflite"):
        got = run_tenon(tenon, tmp_path / name, inputs, tmp_path)
        assert_same(got, [np.tanh(inputs[0] * 2)], 1e-3)


class Newer:
    """A table of the schema's, with one more field: a number, or a list of strings."""

    def __init__(self, table, slot, value):
        self.table, self.slot, self.value = table, slot, value

    def Pack(self, builder):
        child = None
        if isinstance(self.value, list):
            strings = [builder.CreateString(text) for text in self.value]
            builder.StartVector(4, len(strings), 4)
            for string in reversed(strings):
                builder.PrependUOffsetTRelative(string)
            child = builder.EndVector()
        start, end, depth = builder.StartObject, builder.EndObject, self.depth()

        def finish():
            nonlocal depth
            depth -= 1
            if not depth and child:
                builder.PrependUOffsetTRelativeSlot(self.slot, child, 0)
            elif not depth:
                builder.PrependInt32Slot(self.slot, self.value, -1)
            return end()

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(type(builder), "StartObject", lambda *_: start(self.slot + 1))
            patch.setattr(type(builder), "EndObject", lambda _: finish())
            return self.table.Pack(builder)

    def depth(self):
        return 1 + (getattr(self.table, "details", None) is not None)

    def found_in(self, table):
        at = table.Offset(4 + 2 * self.slot)
        assert at
        if not isinstance(self.value, list):
            return table.Get(number_types.Int32Flags, table.Pos + at)
        return [table.String(table.Vector(at) + 4 * i).decode() for i in range(table.VectorLen(at))]


def blockwise(shape, scales, **fields):
    m = Model()
    x, numbers = m.input("float32", [2, shape[1]]), RANDOM.integers(-8, 8, shape)
    nibbles = numbers.ravel().astype("uint8") & 15
    weights = m.tensor(
        "int4", shape, buffer=m.buffer((nibbles[::2] | nibbles[1::2] << 4).tobytes())
    )
    table = weights.table.quantization = schema.QuantizationParametersT()
    table.detailsType = schema.QuantizationDetails.BlockwiseQuantization
    table.details = schema.BlockwiseQuantizationT()
    table.details.scales, table.details.zeroPoints = m.constant(scales).index, -1
    vars(table.details).update(fields)
    y = m.tensor("float32", [2, shape[0]])
    m.output(m.op("FULLY_CONNECTED", [x, weights, None], y, options("FullyConnected")))
    return m, weights


def add_newer_field(place, value):
    """The model, its new field, and what finds that field's table in a packed subgraph."""
    m, weights = blockwise((64, 64), floats(64, 2), blockSize=32)
    for _ in range(2):  # work for the passes
        m.outputs[0] = m.op("RESHAPE", [m.outputs[0], [2, 64]], m.like(m.outputs[0]))
    node, tensor = m.table.operators[0], weights.table
    if place in ("options", "new table"):
        field = node.builtinOptions = Newer(node.builtinOptions, 9, value)
        node.builtinOptionsType = 200 if place == "new table" else node.builtinOptionsType
        return m, field, lambda graph: graph.Operators(0).BuiltinOptions()
    if place == "scheme":
        field = tensor.quantization.details = Newer(tensor.quantization.details, 4, value)
        return m, field, lambda graph: graph.Tensors(weights.index).Quantization().Details()
    field = tensor.quantization = Newer(tensor.quantization, 7, value)
    return m, field, lambda graph: graph.Tensors(weights.index).Quantization()._tab


@pytest.mark.parametrize("value", [0, 32, ["some", "words"]])
@pytest.mark.parametrize("place", ["options", "new table", "scheme", "quantisation"])
def test_an_unknown_field_stops_a_run_and_survives(tenon, tmp_path, place, value):
    m, field, table_in = add_newer_field(place, value)
    original = saved(m, tmp_path)
    back = there_and_back(tenon, original, tmp_path)
    tenon("convert", original, "-o", tmp_path / "optimised.tflite", "-O")
    for path in (original, tmp_path / "there.circle", back, tmp_path / "optimised.tflite"):
        assert f"a field (number {field.slot}) from a newer" in tenon.refusal("run", path)
        graph = schema.Model.GetRootAs(path.read_bytes(), 0).Subgraphs(0)
        assert field.found_in(table_in(graph)) == value
        scheme = graph.Tensors(1).Quantization().DetailsType()
        assert scheme == (3 if path.suffix == ".circle" else 2)
    assert meaning(back) == meaning(original)
    assert back.read_bytes().count(bytes(m.root.buffers[1].data)) == 1
    assert "newer schema" in tenon("check", original, status=3).stdout
    assert "newer schema" in tenon.refusal("convert", original, "-o", tmp_path / "model.tosa")


def test_an_unknown_scheme_stays_in_its_own_format(tenon, tmp_path):
    m, weights = blockwise((2, 32), floats(2, 1), blockSize=32)
    weights.table.quantization.detailsType = 77
    original, again = saved(m, tmp_path), tmp_path / "again.tflite"
    tenon("convert", original, "-o", again)
    assert unpack(again).subgraphs[0].tensors[1].quantization.detailsType == 77
    assert "newer schema" in tenon.refusal("run", again)
    assert "newer schema" in tenon.refusal("convert", original, "-o", tmp_path / "model.circle")


def test_quant_spec_stops_a_run_and_survives(tenon, tmp_path):
    m = with_tanh("dense")
    m.table.operators[0].builtinOptions = options("FullyConnected", quant_spec=[1, 2, 3])
    original = saved(m, tmp_path)
    back = there_and_back(tenon, original, tmp_path)
    assert meaning(back) == meaning(original)
    assert "quant_spec" in tenon.refusal("run", back)


@pytest.mark.parametrize("asymmetric", [False, True])
@pytest.mark.parametrize("block", [(2, 16), (1, 32), (4, 1), (3, 20)])
def test_block_shape_places_the_scales(tenon, tmp_path, block, asymmetric):
    scales = floats(-(-4 // block[0]), -(-32 // block[1]))
    m, _ = blockwise((4, 32), scales, blockSize=32, blockShape=list(block))
    m.table.operators[0].builtinOptions.asymmetricQuantizeInputs = asymmetric
    original, inputs = saved(m, tmp_path), [floats(2, 32)]
    back = there_and_back(tenon, original, tmp_path)
    assert_same(run_tenon(tenon, back, inputs, tmp_path), run_litert(original, inputs))


@pytest.mark.parametrize("block", [[32], [0, 32], [2, 32]])
def test_a_block_shape_that_does_not_fit(tenon, tmp_path, block):
    m, _ = blockwise((4, 32), floats(4, 1), blockSize=32, blockShape=block)
    assert "lacks a scale for each block" in tenon.refusal("run", saved(m, tmp_path), status=2)
