"""TOSA as MLIR text and as JSON, judged by MLIR's own parser and by flatc, from Arm's tools."""

import json
import subprocess

import arm_tools
import numpy as np
import pytest

# Every kind of attribute, constant and region.
SAMPLE = """
tosa.variable @state = dense<[1.5, -2.0]> : tensor<2xf32>
func.func @main(%x: tensor<2xf32>, %image: tensor<1x4x4x2xi8>)
    -> (tensor<2xf32>, tensor<1x3x3x2xi8>, tensor<i32>, tensor<1x1x2xf32>)
    attributes {tf.entry_function = {inputs = "x,caf\\C3\\A9 \\22", outputs = "a,b,c,d"}} {
  %old = tosa.variable_read @state : tensor<2xf32>
  %c = tosa.const values(dense<true> : tensor<i1>) : () -> tensor<i1>
  %0 = tosa.cond_if %c (%p = %x, %q = %old) : tensor<i1> (tensor<2xf32>, tensor<2xf32>)
      -> tensor<2xf32> {
    ^bb0(%p: tensor<2xf32>, %q: tensor<2xf32>):
    %m = tosa.maximum %p, %q nan_mode<IGNORE> : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
    tosa.yield %m : tensor<2xf32>
  } else {
    ^bb0(%p: tensor<2xf32>, %q: tensor<2xf32>):
    tosa.yield %q : tensor<2xf32>
  }
  %1 = tosa.clamp %0 min_val(0.1 : f32) max_val(0x7F800000 : f32) : (tensor<2xf32>) -> tensor<2xf32>
  tosa.variable_write @state, %1 : tensor<2xf32>
  %z = tosa.const values(dense<0> : tensor<1xi8>) : () -> tensor<1xi8>
  %z32 = tosa.const values(dense<0> : tensor<1xi32>) : () -> tensor<1xi32>
  %w = tosa.const values(dense<"0x{weights}"> : tensor<2x5x5x2xi8>) : () -> tensor<2x5x5x2xi8>
  %2 = tosa.conv2d %image, %w, %z32, %z, %z pad([2, 2, 2, 2]) stride([1, 1]) dilation([1, 1])
      acc_type(i32) local_bound(true)
      : (tensor<1x4x4x2xi8>, tensor<2x5x5x2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>)
      -> tensor<1x4x4x2xi32>
  %mul = tosa.const values(dense<1300000000> : tensor<1xi32>) : () -> tensor<1xi32>
  %sh = tosa.const values(dense<39> : tensor<1xi8>) : () -> tensor<1xi8>
  %3 = tosa.rescale %2, %mul, %sh, %z32, %z scale32(true) rounding_mode<DOUBLE_ROUND>
      per_channel(false) input_unsigned(false) output_unsigned(false)
      : (tensor<1x4x4x2xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>)
      -> tensor<1x4x4x2xi8>
  %4 = tosa.max_pool2d %3 kernel([2, 2]) stride([2, 2]) pad([0, 0, 0, 0])
      : (tensor<1x4x4x2xi8>) -> tensor<1x2x2x2xi8>
  %5 = tosa.transpose %4 perms([0, 2, 1, 3]) : (tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xi8>
  %scale = tosa.const_shape values(dense<[2, 1, 2, 1]> : tensor<4xindex>) : () -> !tosa.shape<4>
  %none = tosa.const_shape values(dense<0> : tensor<2xindex>) : () -> !tosa.shape<2>
  %6 = tosa.resize %5, %scale, %none, %none mode<NEAREST_NEIGHBOR>
      : (tensor<1x2x2x2xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x3x3x2xi8>
  %7 = tosa.argmax %x axis(0) : (tensor<2xf32>) -> tensor<i32>
  %f = tosa.const values(dense<[[[1.0, 3.0]]]> : tensor<1x1x2xf32>) : () -> tensor<1x1x2xf32>
  %8:2 = tosa.fft2d %f, %f inverse(true)
      : (tensor<1x1x2xf32>, tensor<1x1x2xf32>) -> (tensor<1x1x2xf32>, tensor<1x1x2xf32>)
  return %1, %6, %7, %8#1 : tensor<2xf32>, tensor<1x3x3x2xi8>, tensor<i32>, tensor<1x1x2xf32>
}
""".replace("{weights}", np.random.default_rng(0).bytes(100).hex())


def arm(tool, *words):
    done = subprocess.run(
        [arm_tools.python().with_name(tool), *words], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def schema():
    return next(arm_tools.python().parents[1].glob("lib/*/site-packages/tosa_tools/bin/tosa.fbs"))


@pytest.fixture
def sample(tmp_path):
    np.save(tmp_path / "x.npy", np.array([np.nan, 0.75], np.float32))
    np.save(tmp_path / "image.npy", np.random.default_rng(1).integers(-99, 99, (1, 4, 4, 2), "i1"))
    (tmp_path / "sample.mlir").write_text(SAMPLE)
    return tmp_path / "sample.mlir"


def outputs(tenon, model, inputs=("x.npy", "image.npy")):
    flags = [word for name in inputs for word in ("-i", model.with_name(name))]
    tenon("run", model, *flags, "-o", model.with_name("out"))
    return [np.load(path).tolist() for path in sorted(model.with_name("out").iterdir())]


@pytest.mark.parametrize("form", ["mlir", "mlir-custom"])
@pytest.mark.parametrize("printing", ["--mlir-print-debuginfo", "--mlir-print-op-generic"])
def test_mlir_reads_what_we_write_and_we_read_it_back(tenon, sample, form, printing):
    expected = outputs(tenon, sample)
    assert expected[0] == [1.5, 0.75]
    ours, theirs = sample.with_name("ours.mlir"), sample.with_name("theirs.mlir")
    tenon("convert", sample, "-o", ours, "--to", form)
    assert ('"tosa.conv2d"' in ours.read_text()) == (form == "mlir")
    arm("tosa-opt", ours, printing, "-o", theirs)
    assert outputs(tenon, theirs) == expected
    info = json.loads(tenon("info", theirs, "--json").stdout)
    assert [tensor["name"] for tensor in info["inputs"]] == ["x", 'café "']


def write_function(path, kind, body):
    path.write_text(f"func.func @main(%x: {kind}) -> {kind} {{\n{body}\nreturn %y : {kind}\n}}")
    return path


def test_a_large_constant_is_a_resource(tenon, tmp_path):
    kind = "tensor<300000xi32>"
    values = np.arange(300000, dtype="<i4")
    body = f'%c = tosa.const values(dense<"0x{values.tobytes().hex()}"> : {kind}) : () -> {kind}\n'
    body += f"%y = tosa.add %x, %c : ({kind}, {kind}) -> {kind}"
    tenon("convert", write_function(tmp_path / "a.mlir", kind, body), "-o", tmp_path / "b.mlir")
    assert "dense_resource" in (tmp_path / "b.mlir").read_text()
    arm("tosa-translate", "--serialize", tmp_path / "b.mlir", "-o", tmp_path / "c.tosa")
    np.save(tmp_path / "x.npy", values)
    for name in "b.mlir", "c.tosa":
        assert outputs(tenon, tmp_path / name, ["x.npy"]) == [(2 * values).tolist()]


def test_quantised_types_are_written_back(tenon, tmp_path):
    kind = "tensor<2x!quant.uniform<i8:f32:0, {5.00000000e-01:-3, 2.50000000e-01:0}>>"
    model = write_function(tmp_path / "a.mlir", kind, f"%y = tosa.identity %x : ({kind}) -> {kind}")
    tenon("convert", model, "-o", tmp_path / "b.mlir")
    assert f"({kind}) -> {kind}" in (tmp_path / "b.mlir").read_text()


def test_an_input_file_settles_an_open_size(tenon, tmp_path):
    kind = "tensor<?x2xi32>"
    model = write_function(tmp_path / "a.mlir", kind, f"%y = tosa.abs %x : ({kind}) -> {kind}")
    np.save(tmp_path / "x.npy", np.array([[1, -2], [-3, 4], [5, -6]], np.int32))
    assert outputs(tenon, model, ["x.npy"]) == [[[1, 2], [3, 4], [5, 6]]]


def test_unsigned_tensors_are_valid_where_a_flag_says_so(tenon, tmp_path):
    def rescale(name, source, types, zero_points, flags):
        return (
            f"{name} = tosa.rescale {source}, %m, %s, {zero_points} scale32(true)"
            f" rounding_mode<SINGLE_ROUND> per_channel(false) {flags} : (tensor<2x{types[0]}>,"
            f" tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2x{types[1]}>\n"
        )

    constants = [("m", 1 << 30, 32), ("s", 30, 8), ("zero", 0, 8), ("half", -128, 8)]
    body = "".join(
        f"%{name} = tosa.const values(dense<{value}> : tensor<1xi{bits}>) : () -> tensor<1xi{bits}>"
        for name, value, bits in constants
    )
    flags = "input_unsigned({}) output_unsigned({})".format
    body += rescale("%q", "%x", ("ui8", "i8"), "%half, %zero", flags("true", "false"))
    body += rescale("%y", "%q", ("i8", "ui8"), "%zero, %zero", flags("false", "true"))
    model = write_function(tmp_path / "a.mlir", "tensor<2xui8>", body)
    tenon("check", model)
    np.save(tmp_path / "x.npy", np.array([250, 100], np.uint8))
    assert outputs(tenon, model, ["x.npy"]) == [[122, 0]]


def test_a_violation_names_its_line(tenon, tmp_path):
    kind = "tensor<2xi8>"
    body = f"%y = tosa.reverse %x axis(3) : ({kind}) -> {kind}"
    done = tenon("check", write_function(tmp_path / "a.mlir", kind, body), status=2)
    assert "%y at line 2, column 6" in done.stdout


def test_an_attribute_given_twice_is_refused(tenon, tmp_path):
    kind = "tensor<2x2xi8>"
    body = f"%y = tosa.reverse %x {{axis = 0 : i32, axis = 1 : i32}} : ({kind}) -> {kind}"
    message = tenon.refusal("info", write_function(tmp_path / "a.mlir", kind, body))
    assert "line 2, column 46: tosa.reverse has the attribute axis twice" in message


@pytest.mark.parametrize("flags", [[], ["--strict-json"], ["--strict-json", "--defaults-json"]])
def test_json_goes_through_flatc_both_ways(tenon, sample, schema, flags):
    expected, folder = outputs(tenon, sample), sample.parent
    tenon("convert", sample, "-o", folder / "m.json")
    assert json.loads((folder / "m.json").read_text())["version"]["_major"] == 1
    arm("flatc", "-o", folder, "--binary", schema, folder / "m.json")
    assert outputs(tenon, folder / "m.tosa") == expected
    (folder / "m.json").unlink()
    arm("flatc", "-o", folder, "--json", *flags, schema, "--", folder / "m.tosa")
    assert outputs(tenon, folder / "m.json") == expected
    tenon("check", folder / "m.json")


def test_refmodel_and_arms_model_agree_on_json(tenon, tmp_path, schema):
    kind = "tensor<3xi32>"
    model = write_function(tmp_path / "a.mlir", kind, f"%y = tosa.clz %x : ({kind}) -> {kind}")
    tenon("convert", model, "-o", tmp_path / "m.json")
    np.save(tmp_path / "x.npy", np.array([0, 1, 256], np.int32))
    desc = {"tosa_file": "m.json", "ifm_name": ["x"], "ifm_file": ["x.npy"], "ofm_name": ["y"]}
    for name in "ours", "theirs":
        (tmp_path / f"{name}.json").write_text(json.dumps({**desc, "ofm_file": [f"{name}.npy"]}))
    tenon("refmodel", "--test_desc", tmp_path / "ours.json")
    arm("tosa_reference_model", "--test_desc", tmp_path / "theirs.json", "--operator_fbs", schema)
    for name in "ours", "theirs":
        assert np.load(tmp_path / f"{name}.npy").tolist() == [32, 31, 23]


def old_graph():
    """In the form of 0.80, whose attributes had other names."""
    pool = {
        "pad": [0] * 4,
        "kernel": [1, 2],
        "stride": [1, 1],
        "input_zp": 3,
        "accum_dtype": "INT32",
    }
    operator = {"op": "AVG_POOL2D", "attribute_type": "PoolAttribute", "attribute": pool}
    ends = {"inputs": ["x"], "outputs": ["y"]}
    tensors = [
        {"name": name, "shape": [1, 1, width, 1], "type": "INT8"}
        for name, width in (("x", 2), ("y", 1))
    ]
    block = {"name": "main", "operators": [operator | ends], "tensors": tensors} | ends
    version = {"_major": 0, "_minor": 80, "_patch": 1, "_draft": False}
    return {"version": version, "regions": [{"name": "main", "blocks": [block]}]}


def test_json_of_an_old_version(tenon, tmp_path):
    (tmp_path / "m.json").write_text(json.dumps(old_graph()))
    np.save(tmp_path / "x.npy", np.array([10, 20], np.int8).reshape(1, 1, 2, 1))
    assert outputs(tenon, tmp_path / "m.json", ["x.npy"]) == [[[[[12]]]]]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (
            '"AVG_POOL2D"',
            '"SWISH"',
            'regions[0].blocks[0].operators[0].op: TOSA 0.80 has no "SWISH"',
        ),
        ('"input_zp"', '"colour"', "operators[0].attribute.colour: TOSA 0.80 has no such field"),
        ('"kernel": [1', '"kernel": [1e3', "attribute.kernel[0]: expected a whole number"),
        ('"name": "x"', '"name": 3', "tensors[0].name: expected a string"),
        ('"regions"', '\n"regions" x', "line 2, column"),
        ('"regions"', '"rows"', "not a TOSA graph"),
    ],
)
def test_json_errors_say_where(tenon, tmp_path, old, new, words):
    (tmp_path / "m.json").write_text(json.dumps(old_graph()).replace(old, new))
    assert words in tenon.refusal("info", tmp_path / "m.json")
