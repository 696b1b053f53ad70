import numpy as np

from passes.case import case

TO_NCHW, TO_NHWC = [0, 3, 1, 2], [0, 2, 3, 1]


@case("TRANSPOSE")
def remove_redundant_transpose(g, fires):
    moved = g.TRANSPOSE(g.floats(2, 3, 4), [1, 2, 0])
    return g.TRANSPOSE(moved if fires else g.ABS(moved), [1, 0, 2])


@case("ABS", "remove_redundant_transpose")
def transposes_that_cancel_at_an_output(g, fires):
    moved = g.TRANSPOSE(g.ABS(g.floats(2, 3, 4)), [1, 2, 0])
    return g.TRANSPOSE(moved, [2, 0, 1]) if fires else moved


@case("SUB LOGISTIC TRANSPOSE")
def forward_transpose_op(g, fires):
    moved = g.TRANSPOSE(g.floats(2, 3, 4), [2, 0, 1])
    return [g.LOGISTIC(g.SUB(g.values(2, 3), moved))] + [moved] * (not fires)


@case("LOGISTIC RESHAPE")
def forward_reshape_to_unaryop(g, fires):
    flat = g.reshape(g.input("int8", [16, 16], 0.05, 4), [256])
    result = g.tensor("int8", (), 1 / 256, -128)
    return (
        g.LOGISTIC(flat, to=result)
        if fires
        else g.SOFTMAX(flat, table="Softmax", beta=1, to=result)
    )


def channels_first_network(g, x):
    def conv(y, inputs, outputs):
        return g.TRANSPOSE(g.conv(g.TRANSPOSE(y, TO_NHWC), inputs, outputs), TO_NCHW)

    first = g.RELU(conv(x, 2, 4))
    second = conv(g.PAD(first, [[0, 0], [0, 1], [1, 0], [0, 2]]), 5, 4)
    second = g.MUL(g.SLICE(second, [0, 0, 1, 2], [1, 4, 4, 4]), g.values(4, 1, 1))
    halves = [g.tensor("float32", ()) for _ in range(2)]
    g.SPLIT(1, g.ADD(first, second), table="Split", num_splits=2, to=halves)
    return g.CONCATENATION(*halves[::-1], table="Concatenation", axis=-1)


NETWORK = "CONV_2D RELU PAD CONV_2D SLICE MUL ADD SPLIT CONCATENATION"


@case(f"TRANSPOSE {NETWORK} MEAN")
def convert_nchw_to_nhwc(g, fires):
    x = g.floats(1, 2, 4, 4)
    if not fires:
        return g.RELU(g.TRANSPOSE(x, [0, 3, 2, 1]))
    return g.mean(channels_first_network(g, x), [2, 3], keep=False)


@case("TRANSPOSE ADD TRANSPOSE", "convert_nchw_to_nhwc")
def operand_that_is_still_channels_first(g, fires):
    other = g.floats(1, 2, 3, 4) if fires else g.floats(4)
    return g.ADD(g.TRANSPOSE(g.floats(1, 3, 4, 2), TO_NCHW), other)


@case("TRANSPOSE ABS")
def nchw_to_nhwc_input_shape(g, fires):
    g.expected = lambda x: [np.abs(x).transpose(TO_NCHW)]
    return g.ABS(g.floats(1, 2, 3, 4) if fires else g.floats(2, 3, 4))


@case("ABS NEG TRANSPOSE TRANSPOSE")
def nchw_to_nhwc_output_shape(g, fires):
    g.expected = lambda x: [sign * np.abs(x).transpose(TO_NHWC) for sign in (1, -1)]
    size = g.ABS(g.floats(1, 2, 3, 4) if fires else g.floats(2, 3, 4))
    return [size, g.NEG(size)]
