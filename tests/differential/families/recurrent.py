"""Recurrent layers. Each is applied twice, so that the second meets the state of the first."""

import numpy as np
from tflite_builder import ACTIVATIONS, Tensor, options

from ..case import Case

TANH = 4
PEERS = ("tensorflow", "litert")
# Each step rounds the state to 8 bits, so one last-bit difference can move the rest by a step.
HYBRID_TOLERANCE = 0.01


def matrix(c: Case, kind: str, shape) -> Tensor:
    reach = 1.5 / np.sqrt(shape[-1])
    if kind == "float32":
        return c.constant(c.values("float32", shape, -reach, reach))
    if kind == "hybrid":
        c.tolerance = HYBRID_TOLERANCE
        c.not_for["micro"] = "it has no hybrid kernels"
    numbers = c.values("int8", shape, -127, 127)
    if kind == "hybrid" and c.seed % 8 < 4:  # as old converters labelled them
        numbers = numbers.view("uint8")
    return c.constant(numbers, reach / 127 * c.spread(0.5, 2))


def vector(c: Case, size: int) -> Tensor:
    return c.constant(c.values("float32", [size], -1, 1))


def state(c: Case, shape, dtype="float32", *quant) -> Tensor:
    return c.tensor(dtype, shape, *quant, variable=True)


def twice(c: Case, name: str, inputs, results: list[Tensor], settings, **more) -> None:
    c.output(*c.op(name, inputs, results, settings, **more))
    c.output(*c.op(name, inputs, [c.like(result) for result in results], settings, **more))


def sequence_axes(c: Case, batch: int):
    """The sizes before the last, and whether time is first. Long sequences become loops."""
    steps, time_major = c.pick(1, 2, 5, 11), c.chance()
    return ((steps, batch) if time_major else (batch, steps)), time_major


def rnn_direction(c: Case, kind: str, batch: int, depth: int, units: int) -> list[Tensor]:
    weights = [matrix(c, kind, (units, size)) for size in (depth, units)]
    return [*weights, vector(c, units), state(c, (batch, units))]


def pair_of_results(c: Case, axes, units: list[int], merges: bool) -> list[Tensor]:
    return [c.tensor("float32", (*axes, size)) for size in ([sum(units)] if merges else units)]


def rnn(c: Case) -> None:
    kind, batch, depth = c.pick("float32", "hybrid"), c.integer(1, 3), c.integer(1, 9)
    units = [c.integer(1, 9), c.integer(1, 9)]
    fields = {
        "fused_activation_function": c.pick(TANH, c.activation()),
        "asymmetric_quantize_inputs": c.chance(),
    }
    name = c.cycle("RNN", "UNIDIRECTIONAL_SEQUENCE_RNN", "BIDIRECTIONAL_SEQUENCE_RNN")
    axes, time_major = ((batch,), True) if name == "RNN" else sequence_axes(c, batch)
    inputs = [c.operand("float32", (*axes, depth)), *rnn_direction(c, kind, batch, depth, units[0])]
    results = [c.tensor("float32", (*axes, units[0]))]
    if name == "RNN":
        settings = options("RNN", **fields)
    elif name == "UNIDIRECTIONAL_SEQUENCE_RNN":
        settings = options("SequenceRNN", time_major=time_major, **fields)
    else:
        inputs += rnn_direction(c, kind, batch, depth, units[1])
        aux = c.operand("float32", (*axes, depth)) if kind == "float32" and c.chance() else None
        has_weights = aux and c.chance()
        inputs += [aux, *(matrix(c, kind, (n, depth)) if has_weights else None for n in units)]
        merges = c.chance()
        if kind == "hybrid" and time_major and axes[0] > 1:
            c.not_for |= dict.fromkeys(PEERS, "its kernel runs the sequence once for every step")
        results = pair_of_results(c, axes, units, merges)
        fields |= {"time_major": time_major, "merge_outputs": merges}
        settings = options("BidirectionalSequenceRNN", **fields)
    twice(c, name, inputs, results, settings)


class Lstm:
    """The choices that shape one layer."""

    def __init__(self, c: Case, plain=False):
        self.batch, self.depth, self.cells = c.integer(1, 3), c.integer(1, 9), c.integer(2, 20)
        self.coupled, self.peeps, self.projects, self.normalises = (
            not plain and c.chance(0.4) for _ in range(4)
        )
        self.units = c.integer(1, 9) if self.projects else self.cells
        self.fields = {
            "fused_activation_function": TANH,
            "cell_clip": c.pick(0.0, 0.7, 10.0),
            "proj_clip": c.pick(0.0, 0.4),
        }

    def gates(self, make) -> list:
        return [None if self.coupled and gate == 0 else make(gate) for gate in range(4)]

    def peepholes(self, make) -> list:
        weights = self.gates(lambda _: make() if self.peeps else None)
        return [weights[0], weights[1], weights[3]]

    def float_weights(self, c: Case, kind: str) -> list:
        return [
            *self.gates(lambda _: matrix(c, kind, (self.cells, self.depth))),
            *self.gates(lambda _: matrix(c, kind, (self.cells, self.units))),
            *self.peepholes(lambda: matrix(c, kind, (self.cells,))),
            *self.gates(lambda _: vector(c, self.cells)),
            matrix(c, kind, (self.units, self.cells)) if self.projects else None,
            vector(c, self.units) if self.projects and c.chance() else None,
        ]

    def float_states(self, c: Case) -> list[Tensor]:
        return [state(c, (self.batch, self.units)), state(c, (self.batch, self.cells))]

    def form(self, c: Case, is_sequence: bool):
        """The operator's name, the sizes before the last, and its options."""
        if not is_sequence:
            return "LSTM", (self.batch,), options("LSTM", **self.fields)
        axes, time_major = sequence_axes(c, self.batch)
        settings = options("UnidirectionalSequenceLSTM", time_major=time_major, **self.fields)
        return "UNIDIRECTIONAL_SEQUENCE_LSTM", axes, settings


def lstm(c: Case) -> None:
    kind, layer = c.cycle("float32", "float32", "hybrid"), Lstm(c, plain=c.chance(0.3))
    layer.fields["asymmetric_quantize_inputs"] = c.chance()
    layer.fields["fused_activation_function"] = c.pick(TANH, TANH, ACTIVATIONS["relu6"])
    if layer.fields["fused_activation_function"] != TANH:
        c.not_for["micro"] = "it takes every activation for tanh"
    if layer.normalises and kind == "hybrid":
        layer.cells += 8  # normalising a few values magnifies a step of rounding
        layer.units = layer.units if layer.projects else layer.cells
    name, axes, settings = layer.form(c, c.chance(0.7))
    inputs = [c.operand("float32", (*axes, layer.depth)), *layer.float_weights(c, kind)]
    inputs += layer.float_states(c)
    inputs += layer.gates(lambda _: vector(c, layer.cells) if layer.normalises else None)
    twice(c, name, inputs, [c.tensor("float32", (*axes, layer.units))], settings)


def bidirectional_lstm(c: Case) -> None:
    kind, layer = c.cycle("float32", "float32", "hybrid"), Lstm(c)
    (axes, time_major), merges = sequence_axes(c, layer.batch), c.chance()
    merges &= time_major or layer.batch == 1  # otherwise TFLite reads past its states
    inputs = [c.operand("float32", (*axes, layer.depth))]
    inputs += layer.float_weights(c, kind) + layer.float_weights(c, kind)
    inputs += layer.float_states(c) + layer.float_states(c)
    aux = c.operand("float32", (*axes, layer.depth)) if kind == "float32" and c.chance() else None
    has_weights = aux and c.chance()
    inputs.append(aux)
    for _ in range(2):
        shape = (layer.cells, layer.depth)
        inputs += layer.gates(lambda _, s=shape: matrix(c, kind, s) if has_weights else None)
    settings = options(
        "BidirectionalSequenceLSTM", time_major=time_major, merge_outputs=merges, **layer.fields
    )
    results = pair_of_results(c, axes, [layer.units] * 2, merges)
    twice(c, "BIDIRECTIONAL_SEQUENCE_LSTM", inputs, results, settings)


def integer_lstm(c: Case) -> None:
    layer, at_the_edge = Lstm(c, plain=c.seed % 2 == 0), c.seed % 8 == 1
    layer.projects |= at_the_edge
    if layer.peeps and layer.projects:  # TFLite gives the peepholes the projection's length
        layer.units = layer.cells
    wide = c.seed % 8 == 6
    name, axes, settings = layer.form(c, wide or c.chance(0.7))
    dtype, bias_type = ("int16", "int64") if wide else ("int8", "int32")
    x = c.operand(dtype, (*axes, layer.depth), c.quantisation(dtype, 3))
    output_quant = (2**-15, 0) if wide else (c.spread(0.004, 0.01), c.integer(-20, 20))
    hidden_zero_point = -128 if at_the_edge else c.integer(-20, 20)
    hidden_quant = (c.spread(0.004, 0.01), hidden_zero_point) if layer.projects else output_quant
    weights = layer.gates(lambda _: matrix(c, "int8", (layer.cells, layer.depth)))

    def bias(gate):
        limit = 1 << 20 if wide or layer.normalises else 5000
        values = c.values(bias_type, [layer.cells], -limit, limit)
        return c.constant(values, x.scale * weights[gate].scale)

    def fine_vector():
        return c.constant(c.values("int16", [layer.cells]), c.spread(1e-5, 1e-4))

    inputs = [
        x,
        *weights,
        *layer.gates(lambda _: matrix(c, "int8", (layer.cells, layer.units))),
        *layer.peepholes(fine_vector),
        *layer.gates(bias),
        matrix(c, "int8", (layer.units, layer.cells)) if layer.projects else None,
        c.constant(c.values("int32", [layer.units]), 1e-4) if layer.projects else None,
        state(c, (layer.batch, layer.units), dtype, *output_quant),
        state(c, (layer.batch, layer.cells), "int16", 2.0 ** c.integer(-15, -9)),
        *layer.gates(lambda _: fine_vector() if layer.normalises else None),
    ]
    inner = [c.tensor("int16", [0], c.spread(1e-4, 1e-3)) for _ in range(4)]
    inner.append(c.tensor(dtype, [0], *hidden_quant))
    y = c.tensor(dtype, (*axes, layer.units), *output_quant)
    twice(c, name, inputs, [y], settings, intermediates=inner)
    if wide:
        c.not_for |= dict.fromkeys(PEERS, "only tflite-micro takes int16")


def basic_lstm(c: Case) -> None:
    batch, depth, units = c.integer(1, 3), c.integer(1, 9), c.integer(1, 9)
    if c.seed % 2:
        narrow, cell_type, gate_type = (
            ("uint8", 1 / 128, 128),
            ("int16", 2**-11, 0),
            ("int16", 2**-12, 0),
        )
        weights = c.constant(
            c.values("uint8", (4 * units, depth + units)), 0.01, c.integer(100, 150)
        )
        bias = c.constant(c.values("int32", [4 * units]), 0.01 / 128)
    else:
        narrow = cell_type = gate_type = ("float32", None, 0)
        weights, bias = matrix(c, "float32", (4 * units, depth + units)), vector(c, 4 * units)
    x, last, cell = (
        c.operand(dtype, (batch, size), quant)
        for (dtype, *quant), size in ((narrow, depth), (narrow, units), (cell_type, units))
    )
    results = [
        c.tensor(dtype, (batch, size), *quant)
        for (dtype, *quant), size in (
            (narrow, units),
            (cell_type, units),
            (narrow, depth + units),
            (gate_type, 4 * units),
        )
    ]
    settings = options("LSTM", fused_activation_function=TANH, kernel_type=1)
    c.output(*c.op("LSTM", [x, last, weights, bias, cell], results, settings, version=2)[:2])


def svdf(c: Case) -> None:
    kind = c.cycle("int8", "float32", "hybrid", "int8 state")
    batch, depth, units = c.integer(1, 3), c.integer(1, 12), c.integer(1, 9)
    rank, memory = c.integer(1, 3), c.integer(1, 5)
    filters, activation = units * rank, c.activation()
    if kind.startswith("int8"):
        x, activation = c.operand("int8", (batch, depth), c.quantisation("int8", 2)), 1
        dtype = "int16" if kind == "int8" else "int8"
        held = state(c, (batch, filters * memory), dtype, *c.quantisation(dtype, 6))
        limit = 5000 if kind == "int8" else 127
        in_time = c.constant(c.values(dtype, (filters, memory), -limit, limit), 0.5 / limit)
        bias = c.constant(c.values("int32", [units]), held.scale * in_time.scale)
        features = matrix(c, "int8", (filters, depth))
    else:
        x, held = c.operand("float32", (batch, depth)), state(c, (batch, filters * memory))
        features, in_time = (matrix(c, kind, (filters, size)) for size in (depth, memory))
        bias = vector(c, units)
    if kind == "int8 state":
        c.not_for |= dict.fromkeys(PEERS, "only tflite-micro has an int8 state")
    settings = options(
        "SVDF",
        rank=rank,
        fused_activation_function=activation,
        asymmetric_quantize_inputs=c.chance(),
    )
    inputs = [x, features, in_time, bias if c.chance(0.8) else None, held]
    twice(c, "SVDF", inputs, [c.result(x.dtype, (batch, units), 3)], settings)


FAMILIES = {
    family.__name__: family
    for family in (rnn, lstm, bidirectional_lstm, integer_lstm, basic_lstm, svdf)
}
