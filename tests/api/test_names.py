"""Inputs and outputs by name, from C."""

from ctypes import byref, c_char_p, c_size_t

import pytest
import python_models as models
from library import Failure
from tflite_builder import Model, options


def crossed():
    """The signature calls each input by the other's tensor name."""
    m = Model()
    a, b, c = (m.input("float32", [1], name=name) for name in "abc")
    m.output(m.op("ADD", [a, b], m.tensor("float32", [1], name="add:0"), options("Add")))
    models.sign(m, "main", m, {"a": b, "b": a}, {"sum": m.outputs[0]})
    m.output(c)
    return m.pack()


@pytest.fixture
def model(library):
    contents = crossed()
    handle = library.make("model_load_memory", contents, len(contents), None)
    yield handle
    library("model_free", handle)


def name_of(library, model, side, signature, index):
    function = getattr(library.code, f"tn_model_{side}_name")
    function.restype = c_char_p
    return function(model, signature, c_size_t(index))


def find(library, model, side, signature, name):
    index = c_size_t()
    library.check(f"model_find_{side}", model, signature, name, byref(index))
    return index.value


@pytest.mark.parametrize("signature", [None, b"main"])
def test_the_signatures_names_come_before_the_tensors(library, model, signature):
    for side, names in {"input": [b"b", b"a", b"c"], "output": [b"sum", b"c"]}.items():
        for index, name in enumerate(names):
            assert name_of(library, model, side, signature, index) == name
            assert find(library, model, side, signature, name) == index
        assert name_of(library, model, side, signature, len(names)) is None
    assert find(library, model, "output", signature, b"add:0") == 0


def test_an_unknown_name_lists_the_known(library, model):
    with pytest.raises(Failure, match='no output is named "a"; the model has "sum", "c"'):
        find(library, model, "output", None, b"a")
    with pytest.raises(Failure, match='no signature is named "other"'):
        find(library, model, "input", b"other", b"a")
    with pytest.raises(Failure, match="name is NULL"):
        find(library, model, "input", None, None)
    assert name_of(library, model, "input", b"other", 0) is None
