"""Each pass fires, declines and keeps its results. The cases are in passes/."""

import re

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from conftest import ROOT
from lite_files import assert_same, operators, random_inputs, run_litert, run_tenon, unpack

from passes import CASES, fusion, layout, patterns
from passes.case import Graph

TABLE = (ROOT / "src/passes/lite/passes.def").read_text()
PASSES = re.findall(r"^TN_PASS\((\w+)", TABLE, re.MULTILINE)
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)


def save(folder, build, fires=True):
    graph = Graph()
    outputs = build(graph, fires)
    graph.output(*(outputs if isinstance(outputs, list) else [outputs]))
    (folder / "before.tflite").write_bytes(graph.pack())
    return graph, folder / "before.tflite", folder / "after.circle"


def interface_names(path):
    graph = unpack(path).subgraphs[0]
    return [graph.tensors[index].name for index in [*graph.inputs, *graph.outputs]]


def test_every_pass_has_a_file_a_case_and_a_line_in_the_docs():
    assert {path.stem for path in (ROOT / "src/passes/lite/rewrites").glob("*.c")} == set(PASSES)
    assert {case.passes for case in CASES} == set(PASSES)
    manual = (ROOT / "docs/circle.md").read_text()
    assert [name for name in PASSES if f"`{name}`" not in manual] == []


@each_case
def test_fires(tenon, tmp_path, case):
    _, before, after = save(tmp_path, case.build)
    report = tenon("convert", before, "-o", after, "--passes", case.passes).stderr
    assert re.search(rf"^{case.passes} +[1-9]", report), report
    assert operators(after) == case.operators
    assert interface_names(after) == interface_names(before)


@each_case
def test_declines(tenon, tmp_path, case):
    _, before, after = save(tmp_path, case.build, fires=False)
    report = tenon("convert", before, "-o", after, "--passes", case.passes).stderr
    assert re.search(rf"^{case.passes} +0 rewrites", report), report
    assert operators(after) == operators(before)


@each_case
def test_keeps_results(tenon, tmp_path, case):
    """Against LiteRT on the original, by itself and among all of -O."""
    graph, before, after = save(tmp_path, case.build)
    for flags in ([], ["-O"]):
        tenon("convert", before, "-o", after, "--passes", case.passes, *flags)
        inputs = random_inputs(after)
        wanted = graph.expected(*inputs) if graph.expected else run_litert(before, inputs)
        assert_same(run_tenon(tenon, after, inputs, tmp_path, "--rounding", "litert"), wanted)


def test_whole_network_moves_to_channels_last(tenon, tmp_path):
    def build(g, _):
        return layout.channels_first_network(g, g.floats(1, 2, 4, 4))

    _, before, _ = save(tmp_path, build)
    after = tmp_path / "after.tflite"
    passes = "convert_nchw_to_nhwc,nchw_to_nhwc_input_shape,nchw_to_nhwc_output_shape"
    report = tenon("convert", before, "-o", after, "--passes", passes, "--verify").stderr
    assert "verified 1 output" in report
    assert operators(after) == layout.NETWORK.split()
    [x] = random_inputs(before)
    wanted = [y.transpose(layout.TO_NHWC) for y in run_litert(before, [x])]
    assert_same(run_litert(after, [x.transpose(layout.TO_NHWC)]), wanted)


def test_standard_passes_make_no_circle_operator_for_tflite(tenon, tmp_path):
    _, before, circle = save(tmp_path, patterns.fuse_rmsnorm)
    tflite = tmp_path / "after.tflite"
    tenon("convert", before, "-o", circle, "-O")
    tenon("convert", before, "-o", tflite, "-O")
    assert operators(circle) == ["RMS_NORM"]
    assert operators(tflite) == operators(before)
    said = tenon.refusal("convert", before, "-o", tflite, "--passes", "fuse_rmsnorm")
    assert "TFLite lacks" in said


def cancelling_sums(g, _):
    """Adding 2**24 and taking it away rounds to even, unless the two are fused first."""
    y = g.dense(g.floats(1, 8), g.values(64, 8), np.full(64, 2.0**24, "float32"))
    y = g.ADD(y, np.float32([-(2.0**24)]))
    return g.QUANTIZE(y, to=g.tensor("int8", (), 0.1))


def test_standard_passes_do_not_reorder_floats_that_decide_integers(tenon, tmp_path):
    _, before, after = save(tmp_path, cancelling_sums)
    assert "identical" in tenon("convert", before, "-o", after, "-O", "--verify").stderr
    assert operators(after) == operators(before)


def test_verify_finds_a_difference_and_writes_nothing(tenon, tmp_path):
    _, before, after = save(tmp_path, cancelling_sums)
    flags = ["--passes", "fuse_add_with_fully_connected", "--verify"]
    said = tenon.refusal("convert", before, "-o", after, *flags)
    assert re.search(r"results differ: element \d+ of output 0", said)
    assert not after.exists()


def test_verify_says_when_the_original_cannot_run(tenon, tmp_path):
    _, before, after = save(tmp_path, lambda g, _: g.custom("Mystery", [g.floats(2)]))
    said = tenon.refusal("convert", before, "-o", after, "-O", "--verify")
    assert "cannot verify" in said
    assert "Mystery" in said


def test_a_dynamic_batch_stays_dynamic(tenon, tmp_path):
    def build(g, _):
        g.shape = (1, 4, 4, 3)
        y = fusion.batch_norm(g, g.conv(g.floats(1, 4, 4, 2, dynamic=0), 2, 3), 3)
        return g.reshape(g.RELU(y), [-1, 4, 4, 3])

    graph, before, after = save(tmp_path, build)
    for tensor in graph.table.tensors:
        if not tensor.buffer:
            tensor.shapeSignature = [-1, *tensor.shape[1:]]
    before.write_bytes(graph.pack())
    report = tenon("convert", before, "-o", after, "-O", "--verify", "--shape", "3,4,4,2").stderr
    assert "verified" in report
    assert operators(after) == ["CONV_2D", "RESHAPE"]


def test_metadata_that_numbers_tensors_is_dropped_with_them(tenon, tmp_path):
    graph, before, after = save(tmp_path, fusion.fuse_batchnorm_with_conv)
    graph.root.metadata = [schema.MetadataT(), schema.MetadataT()]
    for entry, name in zip(graph.root.metadata, ["OfflineMemoryAllocation", "author"], strict=True):
        entry.name, entry.buffer = name, graph.buffer(b"1234")
    before.write_bytes(graph.pack())
    tenon("convert", before, "-o", after, "-O")
    assert [entry.name for entry in unpack(after).metadata] == [b"author"]
    assert len(unpack(after).subgraphs[0].tensors) == 4


@pytest.mark.parametrize(
    ("flags", "words"),
    [(["--passes", "fold_cast,fold"], "no pass 'fold'"), (["--verify"], "give -O or --passes")],
)
def test_misuse(tenon, tmp_path, flags, words):
    _, before, after = save(tmp_path, fusion.fuse_batchnorm_with_conv)
    assert words in tenon.refusal("convert", before, "-o", after, *flags)
