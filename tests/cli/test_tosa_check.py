"""`check` finds what constants decide, in every function, and needs no weights."""

import json

import numpy as np
import pytest
from lite_files import assert_same, run_tenon


def const(name, elements, kind):
    return f'%{name} = "tosa.const"() <{{values = {elements} : {kind}}}> : () -> {kind}\n'


def function(body, argument, result, name="@main"):
    return f"func.func {name}(%x: {argument}) -> {result} {{\n{body}\nreturn %y : {result}\n}}\n"


def write(folder, text):
    (folder / "model.mlir").write_text(text)
    return folder / "model.mlir"


def binary(operator, elements, kind="tensor<2xi32>", operands="%x, %c", before=""):
    body = f"{before}%y = tosa.{operator} {operands} {{round = false}} : ({kind}, {kind}) -> {kind}"
    return function(const("c", elements, kind) + body, kind, kind)


def indexing(operator, indices):
    values, listed, rows = "tensor<2x4x1xi32>", "tensor<2x2xi32>", "tensor<2x2x1xi32>"
    body = const("i", f"dense<{indices}>", listed) + const("u", "dense<7>", rows)
    if operator == "gather":
        body += f"%y = tosa.gather %x, %i : ({values}, {listed}) -> {rows}"
        return function(body, values, rows)
    body += f"%y = tosa.scatter %x, %i, %u : ({values}, {listed}, {rows}) -> {values}"
    return function(body, values, values)


def computed(operator, operands):
    def text(number):
        pair = "(tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>"
        before = const("one", "dense<1>", "tensor<2xi32>") + f"%d = tosa.add %c, %one : {pair}\n"
        return binary(operator, f"dense<{number}>", operands=operands, before=before)

    return text


FLOATS = "tensor<2xf32>"
# A graph for a constant, the nearest one that is valid, one that is not, and the complaint.
FAULTS = [
    (lambda c: binary("intdiv", f"dense<[1, {c}]>"), -1, 0, "divisor 1 is 0"),
    (lambda c: binary("logical_left_shift", f"dense<{c}>"), 31, 32, "shift 0 is 32"),
    (lambda c: binary("logical_right_shift", f"dense<{c}>", "tensor<2xi8>"), 7, 8, "0 to 7"),
    (lambda c: binary("arithmetic_right_shift", f"dense<{c}>"), 0, -1, "shift 0 is -1"),
    (lambda c: binary("pow", f"dense<{c}>", FLOATS, "%c, %x"), 2.0, -2.0, "base 0 is -2"),
    (lambda c: indexing("gather", f"[[0, 0], [1, {c}]]"), 3, 4, "index 3 is 4"),
    (lambda c: indexing("scatter", f"[[{c}, 1], [2, 3]]"), 0, -1, "index 0 is -1"),
    (lambda c: indexing("scatter", f"[[0, 1], [2, {c}]]"), 1, 2, "as an earlier one"),
    (computed("intdiv", "%x, %d"), 0, -1, "divisor 0 is 0"),
    (computed("maximum", "%x, %d"), 2**31 - 2, 2**31 - 1, "overflows"),
]


@pytest.mark.parametrize(("text", "good", "bad", "words"), FAULTS)
def test_constants_that_break_a_require(tenon, tmp_path, text, good, bad, words):
    tenon("check", write(tmp_path, text(good)))
    path = write(tmp_path, text(bad))
    tenon("convert", path, "-o", tmp_path / "model.tosa")
    for model in (path, tmp_path / "model.tosa"):
        [violation] = json.loads(tenon("check", model, "--json", status=1).stdout)["violations"]
        assert (violation["status"], violation["rule"]) == ("unpredictable", "constant")
        assert words in violation["message"]
        assert words in tenon.refusal("run", model, status=1)


def unary(operator, name, result=FLOATS, kind=FLOATS):
    return function(f"%y = tosa.{operator} %x : ({kind}) -> {result}", kind, result, name)


@pytest.mark.parametrize(
    "other",
    [
        unary("abs", "@bad", "tensor<3xf32>"),
        unary("abs", "private @bad", "tensor<3xf32>"),
        "module @inner {" + unary("abs", "@main", "tensor<3xf32>") + "}",
        function("%y = tosa.abs %x : (tensor<3xf32>) -> tensor<3xf32>", FLOATS, FLOATS, "@bad"),
    ],
)
def test_every_function_is_checked(tenon, tmp_path, other):
    path = write(tmp_path, unary("abs", "@main") + other)
    assert "line 6" in tenon("check", path, status=2).stdout
    tenon("check", path, "--signature", "main")
    assert_same(run_tenon(tenon, path, [np.float32([1, -2])], tmp_path), [np.float32([1, 2])])


def test_the_needs_of_all_functions_are_joined(tenon, tmp_path):
    narrow = "tensor<2xbf16>"
    path = write(tmp_path, unary("abs", "@main") + unary("abs", "@other", narrow, narrow))
    needs = json.loads(tenon("check", path, "--json").stdout)["needs"]
    assert (needs["profiles"], needs["extensions"]) == (["PRO-FP"], ["EXT-BF16"])


def inner_module(name, operator, start):
    pair = f"({FLOATS}, {FLOATS}) -> {FLOATS}"
    body = f"%h = call @helper(%x) : ({FLOATS}) -> {FLOATS}\n"
    body += f"%v = tosa.variable_read @state : {FLOATS}\n%y = tosa.add %h, %v : {pair}"
    parts = [f"tosa.variable @state = dense<{start}> : {FLOATS}\n"]
    parts += [unary(operator, "private @helper"), function(body, FLOATS, FLOATS, "@f")]
    return f"module @{name} {{\n{''.join(parts)}}}\n"


def test_nested_modules_have_their_own_names(tenon, tmp_path):
    call = f"({FLOATS}) -> {FLOATS}"
    body = f"%a = call @a::@f(%x) : {call}\n%b = call @b::@f(%x) : {call}\n"
    body += f"%y = tosa.sub %a, %b : ({FLOATS}, {FLOATS}) -> {FLOATS}"
    modules = inner_module("a", "abs", 10.0) + inner_module("b", "floor", 100.0)
    path = write(tmp_path, "module @all {\n" + modules + function(body, FLOATS, FLOATS) + "}")
    x = np.float32([-1.5, 2.5])
    wanted = {"a::f": abs(x) + 10, "b::f": np.floor(x) + 100}
    wanted = {"main": wanted["a::f"] - wanted["b::f"], **wanted}
    assert json.loads(tenon("info", path, "--json").stdout)["signatures"] == list(wanted)
    assert_same(run_tenon(tenon, path, [x], tmp_path), [wanted["main"]])
    assert "--signature" in tenon.refusal("convert", path, "-o", tmp_path / "model.tosa")
    for name, y in wanted.items():
        assert_same(run_tenon(tenon, path, [x], tmp_path, "--signature", name), [y])
        for target in (tmp_path / "one.tosa", tmp_path / "one.mlir"):
            tenon("convert", path, "-o", target, "--signature", name, "--shape", "2")
            assert_same(run_tenon(tenon, target, [x], tmp_path), [y])


def test_a_function_defined_twice(tenon, tmp_path):
    path = write(tmp_path, unary("abs", "@main") + unary("floor", "@main"))
    assert "@main is defined twice" in tenon.refusal("run", path)


@pytest.mark.parametrize(
    "elements", ["dense_resource<__elided__>", "dense_resource<gone>", 'opaque<"_", "0xDEADBEEF">']
)
def test_elided_weights_are_needed_only_to_compute(tenon, tmp_path, elements):
    path = write(tmp_path, binary("intdiv", elements))
    assert json.loads(tenon("check", path, "--json").stdout)["needs"]["extensions"] == []
    facts = json.loads(tenon("info", path, "--json").stdout)
    assert (facts["weight_bytes"], facts["operators"]) == (8, {"INTDIV": 1})
    assert "const int32 [2]" in tenon("info", path, "--graph").stdout
    for command in (["run"], ["convert", "-o", tmp_path / "a.tosa"], ["emit-c", "-o", tmp_path]):
        assert "without eliding" in tenon.refusal(*command, path)
