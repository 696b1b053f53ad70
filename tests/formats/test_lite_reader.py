"""Old and unusual TFLite and Circle files that must load, and broken ones that must not."""

import numpy as np
import pytest
from differential.case import Case
from differential.families import weights
from library import Failure
from tflite_builder import Model, options, schema

INVALID, BAD_FILE = 2, 3
X = np.float32([1, 2, 3])


def sum_with_constant() -> Model:
    m = Model()
    x = m.input("float32", [3])
    m.output(m.op("ADD", [x, X * 10], m.like(x), options("Add")))
    return m


def with_data_at(offset: int, size: int) -> bytes:
    m = sum_with_constant()
    buffer = m.root.buffers[-1] = schema.BufferT()
    buffer.offset, buffer.size = offset, size
    return m.pack().ljust(1001, b"\0") + (X * 10).tobytes()


def test_data_past_the_flatbuffer_need_not_be_aligned(session):
    assert session(with_data_at(1001, 12))(X)[0].tolist() == [11, 22, 33]


@pytest.mark.parametrize(("offset", "size"), [(1002, 12), (2**64 - 4, 12), (1001, 2**63)])
def test_data_past_the_files_end_is_damage(session, offset, size):
    with pytest.raises(Failure, match=rf"^\({BAD_FILE}, .*truncated or damaged"):
        session(with_data_at(offset, size))


@pytest.mark.parametrize(("identifier", "name"), [(b"CIR0", "INSTANCE_NORM"), (b"TFL3", "ADD")])
def test_the_oldest_circle_files_have_only_a_signed_byte_for_a_code(
    tenon, tmp_path, monkeypatch, identifier, name
):
    def code(*_):
        table = schema.OperatorCodeT()
        table.deprecatedBuiltinCode = -2
        return table

    monkeypatch.setattr("tflite_builder._code_table", code)
    (tmp_path / "model").write_bytes(sum_with_constant().pack().replace(b"TFL3", identifier, 1))
    assert name in tenon("info", tmp_path / "model").stdout


def test_a_wrong_shape_in_the_file_runs_but_fails_the_check(session, tenon, tmp_path):
    m = sum_with_constant()
    m.outputs[0].table.shape = [1, 7]
    assert session(m.pack())(X)[0].tolist() == [11, 22, 33]
    (tmp_path / "model.tflite").write_bytes(m.pack())
    said = tenon("check", tmp_path / "model.tflite", status=INVALID).stdout
    assert "shape [1, 7] in the file, but the operator gives [3]" in said


def setting(find, **fields):
    return lambda m: vars(find(m)).update(fields)


def operator(m):
    return m.table.operators[0]


def constant(m):
    return m.table.tensors[2]


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (setting(operator, inputs=[0, 9]), "tensor 9 is named, but subgraph 0 has 3"),
        (setting(operator, inputs=[0, -1]), "input 1 is missing"),
        (setting(operator, inputs=[0, 1]), "written after it has been read"),
        (setting(operator, opcodeIndex=4), "operator code 4 of 1"),
        (setting(constant, shape=[4]), r"12 bytes, too few for float32 \[4\]"),
        (setting(constant, shape=[2]), r"shapes \[3\] and \[2\] do not broadcast"),
        (setting(constant, buffer=0), "has no data and is never written"),
        (setting(constant, buffer=9), "buffer 9 is named"),
        (setting(lambda m: m.outputs[0].table, type=2), "int32 in the file, but .* float32"),
    ],
)
def test_a_broken_graph_is_named(session, damage, words):
    m = sum_with_constant()
    damage(m)
    with pytest.raises(Failure, match=rf"^\({INVALID}, .*{words}"):
        session(m.pack())


def test_a_sparse_index_outside_the_shape_is_invalid(session):
    c = Case("sparse", 0)
    weights.sparse_weights(c)
    c.table.tensors[0].sparsity.dimMetadata[1].arrayIndices.values[0] = 200
    with pytest.raises(Failure, match="sparsity tables do not fit"):
        session(c.pack())
