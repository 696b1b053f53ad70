"""For a machine without the corpus: a model of the same kind as each public one that tests name.

They have the public models' structure, or a part of it, and random weights.
"""

import numpy as np
import python_models
from differential import compare
from differential.families import recurrent, weights
from feeding import with_metadata
from int8_layers import RELU, RELU6, Network
from lite_files import random_inputs, run_tenon
from tflite_builder import PADDINGS, Model, options


def classify(net, x, classes):
    _, height, width, depth = x.shape
    whole = options(
        "Pool2D",
        padding=PADDINGS["valid"],
        stride_h=height,
        stride_w=width,
        filter_height=height,
        filter_width=width,
    )
    x = net.dense(net.m.op("AVERAGE_POOL_2D", [x], net.m.like(x, [1, 1, 1, depth]), whole), classes)
    scores = net.m.tensor("int8", x.shape, 1 / 256, -128)
    net.m.output(net.m.op("SOFTMAX", [x], scores, options("Softmax", beta=1.0)))
    return net.m


def separable(shape, channels, blocks, classes):
    net = Network()
    x = net.conv(net.m.input("int8", shape, 0.04, 11), channels, 3, stride=2, activation=RELU)
    for channels, stride in blocks:
        x = net.conv(net.depthwise(x, stride), channels, 1, activation=RELU)
    return classify(net, x, classes).pack()


def keyword_spotter():
    return separable([1, 49, 10, 1], 64, [(64, 1)] * 4, 12)


def person_detector():
    return separable([1, 96, 96, 3], 8, [(16, 1), (32, 2), (32, 1), (64, 2), (128, 2)], 2)


def resnet():
    net = Network()
    x = net.conv(net.m.input("int8", [1, 32, 32, 3], 0.04, 11), 16, 3, activation=RELU)
    for channels, stride in [(16, 1), (32, 2), (64, 2)]:
        y = net.conv(net.conv(x, channels, 3, stride, RELU), channels, 3)
        x = net.add(x if stride == 1 else net.conv(x, channels, 1, stride), y)
    return classify(net, x, 10).pack()


def autoencoder():
    net = Network()
    x = net.m.input("int8", [1, 640], 0.04, 11)
    for width in [128, 128, 8, 128, 128, 640]:
        x = net.dense(x, width)
    net.m.output(x)
    return net.m.pack()


def labelled_mobilenet():
    net = Network()
    x = net.conv(net.m.input("int8", [1, 224, 224, 3], 0.04, 11), 16, 3, 2, RELU6)
    for channels, stride in [(24, 2), (24, 1), (32, 2), (32, 1), (32, 1), (64, 2)] + [(64, 1)] * 5:
        wide = net.conv(x, 6 * x.shape[3], 1, activation=RELU6)
        y = net.conv(net.depthwise(wide, stride), channels, 1)
        x = net.add(x, y) if stride == 1 else y
    name, axis_labels = "imagenet_labels.txt", np.uint8(2)
    labels = "".join(f"thing {letter}\n" for letter in "abcdefghij")
    output = {6: [{0: name, 2: axis_labels}]}
    return with_metadata(classify(net, x, 10), {}, output, [(name, labels)])


def wake_word(frames):
    """Keeps its last frames in a resource variable."""
    net = Network()
    m, shape = net.m, [1, frames, 1, 8]
    start = m.subgraph("start")

    def handle(g):
        settings = options("VarHandle", shared_name="frames")
        return g.op("VAR_HANDLE", [], g.tensor("resource", []), settings)

    start.op("ASSIGN_VARIABLE", [handle(start), start.constant(np.zeros(shape, "int8"), 0.04)], [])
    m.op("CALL_ONCE", [], [], options("CallOnce", init_subgraph_index=start.index))
    x, variable = m.input("int8", [1, 1, 1, 8], 0.04), handle(m)
    past = m.op("READ_VARIABLE", [variable], m.like(x, shape))
    longer = m.like(x, [1, frames + 1, 1, 8])
    m.op("CONCATENATION", [past, x], longer, options("Concatenation", axis=1))
    m.op(
        "ASSIGN_VARIABLE",
        [variable, m.op("SLICE", [longer, [0, 1, 0, 0], shape], m.like(past))],
        [],
    )
    m.output(net.dense(net.conv(longer, 8, 3), 4))
    return m.pack()


def dilated_conv():
    m, kernel = Model(), np.random.default_rng(0).normal(0, 1, [4, 3, 3, 2]).astype("float32")
    settings = options("Conv2D", stride_h=1, stride_w=1, dilation_h_factor=2, dilation_w_factor=2)
    operands = [m.input("float32", [1, 9, 9, 2]), kernel, np.ones(4, "float32")]
    m.output(m.op("CONV_2D", operands, m.tensor("float32", [1, 9, 9, 4]), settings))
    return m.pack()


def for_an_npu():
    m = Model()
    x = m.input("int8", [1, 4], 0.5)
    m.output(m.op("ethos-u", [np.arange(32, dtype="uint8"), x], m.like(x), b"\1\4\1"))
    return m.pack()


def drawn(generator, seed=0):
    return lambda: compare.draw("stand-in", generator, seed).pack()


MODELS = {
    "anomaly_int8": autoencoder,
    "dilated_conv_f32": dilated_conv,
    "dtln_int8": drawn(recurrent.integer_lstm),
    "face_detection_sparse": drawn(weights.sparse_weights, 1),
    "kws_int16": drawn(weights.narrow_sums),
    "kws_int8": keyword_spotter,
    "lstm_mnist_int8": drawn(recurrent.integer_lstm, 1),
    "lyra_encoder": drawn(recurrent.lstm),
    "mobilenet_v2_int8": labelled_mobilenet,
    "okay_nabu_int8": lambda: wake_word(4),
    "refuse_ethos_u": for_an_npu,
    "resnet8_int8": resnet,
    "ssd_mobilenet_v1_uint8": python_models.detector,
    "svdf_int8": drawn(recurrent.svdf),
    "two_signatures_f32": python_models.account,
    "vad_int8": lambda: wake_word(9),
    "vww_int8": person_detector,
    "while_f32": python_models.counter,
}
NOT_RUN = {"kws_int16", "refuse_ethos_u", "while_f32"}


def write(tenon, name, folder):
    """In the corpus's layout. The expected outputs are the reference interpreter's."""
    model, case = folder / "model.tflite", folder / "0"
    model.write_bytes(MODELS[name]())
    (folder / "tolerance").write_text("1e-4")
    if name not in NOT_RUN:
        case.mkdir()
        outputs = run_tenon(tenon, model, random_inputs(model), case, "--engine", "reference")
        for k, output in enumerate(outputs):
            np.save(case / f"expected-{k}.npy", output)
