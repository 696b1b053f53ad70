""".tosa files of every version. Google's flatbuffers builds them and decodes what Tenon writes."""

import json
import re
import tarfile

import numpy as np
import pytest
from tosa_files import flat

# Codes before 1.0 renumbered them.
BOOL, UINT8, INT8, INT16, INT32, INT48, FP32 = 1, 2, 4, 5, 6, 7, 8
CONV2D, FULLY_CONNECTED, MAX_POOL2D, TRANSPOSE_CONV2D, CLAMP, RELUN, ADD = 3, 6, 8, 9, 10, 11, 14
SHIFT_RIGHT, POW, TABLE, PAD, TRANSPOSE, RESIZE, RESCALE, CONST = 22, 28, 30, 53, 58, 61, 63, 64
# Codes of 1.0.
NEW_INT32, NEW_FP32, NEW_ADD, NEW_SUB, NEW_IDENTITY, NEW_COND_IF = 5, 7, 15, 30, 68, 70
V0_80 = {0: 0, 1: 80, 2: 1, 3: False}
DRAFT = {0: 1, 1: 0, 2: 0}
V1_0 = {**DRAFT, 3: False}

random = np.random.default_rng(4)


def ints(*values, dtype=np.int32):
    return np.array(values, dtype)


def tensor(name, shape, dtype, data=None):
    stored = np.frombuffer(data.tobytes(), np.uint8) if isinstance(data, np.ndarray) else data
    return {0: name, 1: ints(*shape), 2: dtype} | ({} if data is None else {3: stored})


def operator(code, inputs, outputs, member=0, fields=None, quant=None):
    table = {0: code, 3: inputs.split(), 4: outputs.split()}
    table |= {1: np.uint8(member), 2: fields or {}} if member else {}
    return table | ({5: np.uint8(quant[0]), 6: quant[1]} if quant else {})


def block(operators, tensors, inputs="x", outputs="y", name="main", const=CONST):
    constants = [operator(const, "", table[0]) for table in tensors if 3 in table]
    return {0: name, 1: constants + operators, 2: tensors, 3: inputs.split(), 4: outputs.split()}


def graph(*blocks, stamp=None, identifier=b"TOSA", more=None):
    tables = [{0: b[0], 1: [b]} for b in blocks] if stamp else list(blocks)
    return flat.build({0: stamp or {}, 1: tables, **(more or {})}, identifier)


@pytest.fixture
def save(tmp_path):
    def write(data):
        (tmp_path / "model.tosa").write_bytes(data)
        return tmp_path / "model.tosa"

    return write


@pytest.fixture
def run(tenon, tmp_path):
    """The first output, which both engines must give, from the file and from its 1.0 form."""

    def results(path, *inputs, flags=()):
        words = []
        for k, array in enumerate(inputs):
            np.save(tmp_path / f"in{k}.npy", array)
            words += ["-i", tmp_path / f"in{k}.npy"]
        tenon("convert", path, "-o", tmp_path / "new.tosa", "--exact", *flags)
        found = []
        for model in (
            [path, *flags],
            [path, "--engine", "reference", *flags],
            [tmp_path / "new.tosa"],
        ):
            tenon("run", *model, *words, "-o", tmp_path)
            found.append(np.load(tmp_path / "output-0.npy"))
            np.testing.assert_allclose(found[-1].view(found[0].dtype), found[0], rtol=1e-6)
        return found[0]

    return results


def version_of(tenon, path, *flags):
    return json.loads(tenon("info", path, "--json", *flags).stdout)["version"]


def test_0_22_has_relun_operands_for_attributes_and_constants_in_other_files(
    tenon, run, save, tmp_path
):
    np.save(tmp_path / "padding.npy", ints([1, 0], [0, 2]))
    np.save(tmp_path / "perms.npy", ints(1, 0))
    np.save(tmp_path / "half.npy", np.float32(0.5))
    tensors = [
        tensor(n, s, FP32)
        for n, s in {"x": (1, 2), "a": (2, 4), "b": (4, 2), "c": (4, 2), "y": (4, 2)}.items()
    ]
    tensors += [tensor("p", (2, 2), INT32, "padding.npy"), tensor("t", (2,), INT32, "perms.npy")]
    tensors += [tensor("h", (), FP32, "half.npy")]
    operators = [
        operator(PAD, "x p", "a"),
        operator(TRANSPOSE, "a t", "b"),
        operator(ADD, "b h", "c"),
    ]
    operators += [operator(RELUN, "c", "y", 4, {1: np.float32(6)})]
    path = save(graph(block(operators[::-1], tensors), identifier=None))
    x = np.float32([[-3, 9]])
    assert version_of(tenon, path) == "0.22"
    assert np.array_equal(run(path, x), np.clip(np.pad(x, [(1, 0), (0, 2)]).T + 0.5, 0, 6))
    (tmp_path / "perms.npy").unlink()
    assert "perms.npy" in tenon.refusal("run", path)


def transposed(x, weight, stride, crop, size, dilation=1):
    y = np.zeros(size, np.int32)
    for (i,), value in np.ndenumerate(x):
        for (k,), factor in np.ndenumerate(weight):
            if 0 <= (at := i * stride + k * dilation - crop) < size:
                y[at] += int(value) * int(factor)
    return y


def transpose_conv(fields, size, quant=None):
    tensors = [tensor("x", (1, 4, 1, 1), INT8), tensor("y", (1, size, 1, 1), INT32)]
    tensors += [
        tensor("w", (1, 2, 1, 1), INT8, ints(3, -5, dtype=np.int8)),
        tensor("b", (1,), INT32, ints(0)),
    ]
    return block([operator(TRANSPOSE_CONV2D, "x w b", "y", 3, fields, quant)], tensors)


@pytest.mark.parametrize(("crop", "size"), [(0, 10), (1, 12), (5, 2), (0, 1), (40, 3), (-3, 2)])
def test_0_23_transpose_conv_has_a_dilation_and_crops_to_its_output(run, save, crop, size):
    fields = {0: ints(crop, 0), 1: ints(2, 1), 2: ints(3, 1), 3: ints(1, size, 1, 1)}
    path = save(graph(transpose_conv(fields, size, (2, {0: 7, 1: -2})), identifier=None))
    x = ints(1, 2, -3, 4)
    want = transposed(x - 7, ints(3, -5) + 2, 2, crop, size, dilation=3)
    assert np.array_equal(run(path, x.astype(np.int8).reshape(1, 4, 1, 1)).ravel(), want)


@pytest.mark.parametrize(("version", "crop", "size"), [("0.30", 1, 7), ("0.40", -1, 9)])
def test_the_outputs_size_tells_the_sign_of_out_pad(tenon, run, save, version, crop, size):
    path = save(
        graph(transpose_conv({0: ints(1, 0, 0, 0), 1: ints(2, 1), 2: ints(1, size, 1, 1)}, size))
    )
    x = ints(1, 2, -3, 4, dtype=np.int8)
    assert version_of(tenon, path).endswith(version)
    assert "only one reading of the sign" in " ".join(tenon("info", path).stdout.split())
    assert np.array_equal(
        run(path, x.reshape(1, 4, 1, 1)).ravel(), transposed(x, ints(3, -5), 2, crop, size)
    )
    tenon("check", path, "--tosa-version", {"0.30": "0.40", "0.40": "0.30"}[version], status=2)


@pytest.mark.parametrize("stored", [np.int16, np.int32])
def test_a_table_may_be_stored_in_either_width(run, save, stored):
    entries = random.integers(-128, 128, 256)
    tensors = [tensor("x", (256,), INT8), tensor("y", (256,), INT8)]
    path = save(graph(block([operator(TABLE, "x", "y", 17, {0: entries.astype(stored)})], tensors)))
    assert np.array_equal(run(path, np.arange(-128, 128).astype(np.int8)), entries)


def test_a_draft_that_reads_two_ways_asks_for_its_version(tenon, run, save):
    """Type 8 was float32, and became float16."""
    tensors = [tensor("x", (2,), 8), tensor("y", (2,), 8)]
    path = save(graph(block([operator(NEW_ADD, "x x", "y", NEW_ADD)], tensors), stamp=DRAFT))
    assert "--tosa-version" in tenon.refusal("run", path)
    for version, dtype in (("1.0-draft", np.float32), ("1.0", np.float16)):
        y = run(path, ints(1, 2, dtype=dtype), flags=["--tosa-version", version])
        assert (y.dtype, list(y)) == (dtype, [2, 4])
    assert "0.22, 0.23" in tenon.refusal("info", path, "--tosa-version", "0.31")


@pytest.mark.parametrize(
    ("version", "code", "member", "rounding"),
    [
        ("1.0-rc0", RESCALE, 8, True),
        ("1.0-2025-01-13", 66, 66, True),
        ("1.0-2025-01-21", 66, 66, 3),
    ],
)
def test_the_drafts_of_rescale(tenon, run, save, version, code, member, rounding):
    tensors = [
        tensor("x", (1,), INT32),
        tensor("y", (1,), INT8),
        tensor("m", (1,), INT32, ints(1 << 30)),
    ]
    tensors += [tensor("s", (1,), INT8, ints(32, dtype=np.int8))]
    node = operator(code, "x m s", "y", member, {1: 10, 2: True, 3: rounding})
    path = save(graph(block([node], tensors, const=CONST if code == RESCALE else 67), stamp=DRAFT))
    assert version_of(tenon, path).startswith(version)
    assert run(path, ints(5)) == 12  # 1.25 rounds to 2 only when rounded twice


def dense_layer(stamp, dtype=INT8, sums=INT32, biases=3):
    weight = ints([1, 2], [3, 4], [-5, 6], dtype=np.int8)
    bias = (
        np.frombuffer(bytes(6 * biases), np.uint8)
        if sums == INT48
        else np.full(biases, 8, np.int32)
    )
    tensors = [
        tensor("x", (2, 2), dtype),
        tensor("w", (3, 2), INT8, weight),
        tensor("b", (biases,), sums, bias),
    ]
    tensors += [tensor("s", (2, 3), sums), tensor("r", (2, 3), INT8), tensor("y", (2, 3), INT8)]
    scale = (
        {2: ints(1 << 14), 3: ints(14)}
        if sums == INT48
        else {2: ints(1 << 30), 3: ints(31), 4: True}
    )
    floats = dict.fromkeys((2, 3), np.zeros(4, np.uint8)) if stamp else {}
    operators = [
        operator(FULLY_CONNECTED, "x w b", "s", 19),
        operator(RESCALE, "s", "r", 11, scale),
    ]
    operators += [operator(CLAMP, "r", "y", 10, {0: 0, 1: 1000, **floats})]
    return graph(block(operators, tensors), stamp=stamp), weight


@pytest.mark.parametrize("count", [1, 2, 5])
@pytest.mark.parametrize("is_late", [False, True])
def test_bf16_in_the_0_100_drafts(run, save, is_late, count):
    def stored(*numbers):
        words = np.float32(numbers).view(np.uint16)
        data = (words[1::2] if is_late else words).tobytes()
        return np.frombuffer(data + bytes(-len(data) % 8), np.uint8)

    bf16, cast, c = 11, 62, [1.5, -3, 9, 0, 2][:count]
    tensors = [tensor(name, [count], FP32) for name in "xwy"]
    tensors += [tensor("c", [count], bf16, stored(*c)), tensor("d", [count], bf16)]
    operators = [operator(CLAMP, "c", "d", 7, {0: stored(-2), 1: stored(6)})]
    operators += [operator(cast, "d", "w"), operator(ADD, "x w", "y")]
    data = graph(block(operators, tensors), stamp={0: 0, 1: 100, 2: 0})
    assert np.array_equal(run(save(data), np.zeros(count, np.float32)), np.clip(c, -2, 6))


def test_the_float_bounds_of_0_51_are_not_misread(tenon, save):
    tensors = [tensor(name, [1], FP32) for name in "xy"]
    main = block([operator(CLAMP, "x", "y", 10, {3: np.float32(6)})], tensors)
    data = flat.build({0: {}, 1: [{0: "main", 1: [main]}]})
    assert "damaged" in tenon.refusal("info", save(data))


def test_fully_connected_keeps_its_rescale_and_clamp_beside_it(tenon, run, save):
    data, weight = dense_layer(None)
    x = ints([2, 4], [6, -8], dtype=np.int8)
    assert np.array_equal(run(save(data), x), np.maximum((x @ weight.T + 8) // 2, 0))
    listing = tenon("info", save(data), "--graph").stdout
    assert (
        listing.index("CONV2D")
        < listing.index("RESCALE")
        < listing.index("CLAMP")
        < listing.rindex("RESHAPE")
    )
    assert np.array_equal(
        run(save(dense_layer(None, INT16, INT48)[0]), x.astype(np.int16)),
        np.maximum(x @ weight.T, 0),
    )


def test_check_says_when_a_valid_old_graph_has_no_1_0_form(tenon, save):
    tensors = [tensor("x", (1, 2), INT16), tensor("w", (1, 2), INT8, np.int8([1, 2]))]
    tensors += [tensor("b", (1,), INT48, np.zeros(6, np.uint8)), tensor("y", (1, 1), INT48)]
    path = save(graph(block([operator(FULLY_CONNECTED, "x w b", "y", 19)], tensors)))
    verdict = json.loads(tenon("check", path, "--json").stdout)
    assert verdict["needs"]["version"] is None
    assert "1.0 cannot express" in verdict["notes"][0]["message"]


def test_each_version_has_its_own_rules(tenon, run, save):
    assert (
        "must have one for each"
        in tenon("check", save(dense_layer(V0_80, biases=1)[0]), status=2).stdout
    )
    assert (
        run(
            save(dense_layer({0: 0, 1: 90, 2: 0, 3: False}, biases=1)[0]), np.zeros((2, 2), np.int8)
        ).min()
        == 4
    )

    tensors = [tensor("x", (1, 5, 1, 1), FP32), tensor("y", (1, 2, 1, 1), FP32)]
    pool = block(
        [operator(MAX_POOL2D, "x", "y", 1, {0: ints(0, 0, 0, 0), 1: ints(2, 1), 2: ints(2, 1)})],
        tensors,
    )
    x = np.arange(5, dtype=np.float32).reshape(1, 5, 1, 1)
    assert list(run(save(graph(pool, identifier=None)), x).ravel()) == [1, 3]
    assert "not a multiple of the stride" in tenon("check", save(graph(pool)), status=2).stdout


@pytest.mark.parametrize("mode", [1, 2])
@pytest.mark.parametrize("stride", [0.5, 2 / 3, 0.7071068, 0.31830987])
def test_float_resize_by_any_stride(run, save, mode, stride):
    size, offset = int(9 / stride), np.float32(-0.1234567 if stride > 0.7 else -0.25)
    fields = {0: ints(size, 1), 4: np.float32([stride, 1]), 5: np.float32([offset, 0]), 6: mode}
    tensors = [tensor("x", (2, 9, 1, 1), FP32), tensor("y", (2, size, 1, 1), FP32)]
    x = random.uniform(1, 2, (2, 9, 1, 1)).astype(np.float32)
    got = run(save(graph(block([operator(RESIZE, "x", "y", 9, fields)], tensors))), x)
    at = np.arange(size, dtype=np.float32) * np.float32(stride) + offset
    at = np.floor(at + 0.5) if mode == 1 else at
    np.testing.assert_allclose(got[1].ravel(), np.interp(at, range(9), x[1].ravel()), rtol=1e-5)


def test_results_that_only_old_versions_define(run, save):
    def binary(code, dtype, count):
        tensors = [tensor(name, (count,), dtype) for name in "xzy"]
        return save(graph(block([operator(code, "x z", "y")], tensors, "x z")))

    x = np.float32([-2, -2, -2, 0, 0, np.inf, 1, np.nan, 0.5, 3])
    z = np.float32([3, 2, 0.5, 0, -1, -1, np.inf, 0, np.inf, 0.5])
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(run(binary(POW, FP32, 10), x, z), x**z, rtol=1e-6)
    assert list(run(binary(SHIFT_RIGHT, INT8, 2), np.int8([-1, -1]), np.int8([1, 20]))) == [127, 0]


def test_unsigned_types_become_flags_and_come_back(tenon, run, save, tmp_path):
    tensors = [tensor("x", (3,), UINT8), tensor("y", (3,), INT8)]
    node = operator(RESCALE, "x", "y", 11, {0: 128, 2: ints(1 << 30), 3: ints(30), 4: True})
    path = save(graph(block([node], tensors)))
    tenon("convert", path, "-o", tmp_path / "new.tosa")
    new = flat.blocks((tmp_path / "new.tosa").read_bytes())[0]
    assert new.children(1)[-1].child(2).slots() == [
        0,
        1,
        3,
    ]  # scale32, the rounding, input_unsigned
    for version in ("tosa-0.30", "tosa-0.80"):
        tenon("convert", path, "-o", tmp_path / "old.tosa", "--to", version)
        np.save(tmp_path / "x.npy", np.uint8([0, 128, 255]))
        tenon("run", tmp_path / "old.tosa", "-i", tmp_path / "x.npy", "-o", tmp_path)
        assert list(np.load(tmp_path / "output-0.npy")) == [-128, 0, 127]


@pytest.mark.parametrize("stamp", [None, V0_80])
def test_an_unsigned_tensor_is_judged_by_its_own_version(tenon, save, stamp):
    tensors = [tensor("x", (3,), UINT8), tensor("y", (3,), INT8)]
    node = operator(RESCALE, "x", "y", 11, {0: 128, 2: ints(1 << 30), 3: ints(30), 4: True})
    path = save(graph(block([node], tensors), stamp=stamp))
    assert "needs: TOSA 1.0, level 8K, PRO-INT" in tenon("check", path).stdout
    tenon("check", path, "--profile", "pro-int")
    assert "need PRO-INT" in tenon("check", path, "--profile", "pro-fp", status=2).stdout
    tensors[1] = tensor("y", (3,), UINT8)
    path = save(graph(block([operator(ADD, "x x", "y")], tensors), stamp=stamp))
    assert "[types]" in tenon("check", path, status=2).stdout


def test_an_old_error_comes_before_a_level(tenon, save):
    tensors = [tensor(name, (1,) * 7, UINT8) for name in "xy"]
    path = save(graph(block([operator(ADD, "x x", "y")], tensors), stamp=V0_80))
    assert "MAX_RANK" in tenon("check", path, "--level", "8k", status=2).stdout


def test_a_branch_may_read_the_tensors_around_it(run, save):
    def arm(name, code):
        return block([operator(code, "x z", name)], [tensor(name, (1,), NEW_INT32)], "", name, name)

    tensors = [tensor("c", (), BOOL), *(tensor(name, (1,), NEW_INT32) for name in "xzy")]
    operators = [operator(NEW_COND_IF, "c", "y", NEW_COND_IF, {0: "sum", 1: "difference"})]
    operators += [operator(NEW_ADD, "x x", "z")]
    path = save(
        graph(
            block(operators, tensors, "c x"),
            arm("sum", NEW_ADD),
            arm("difference", NEW_SUB),
            stamp=V1_0,
        )
    )
    assert [run(path, np.bool_(c), ints(5)).item() for c in (True, False)] == [15, -5]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({}, None),
        ({"tensor": {14: "a new field"}, "root": {4: "another"}}, None),
        ({"operator": {0: 140}}, "operator code 140"),
        ({"tensor": {2: 77}}, "element type 77"),
        ({"operator": {2: {3: 1}}}, "attribute field 3"),
        ({"root": {3: {1: np.uint64(1 << 9)}}}, "feature 9"),
    ],
)
def test_a_newer_file_opens_unless_it_uses_something_unknown(tenon, save, change, words):
    tensors = [tensor("x", (1,), NEW_FP32) | change.get("tensor", {}), tensor("y", (1,), NEW_FP32)]
    node = operator(NEW_IDENTITY, "x", "y", NEW_IDENTITY) | change.get("operator", {})
    path = save(graph(block([node], tensors), stamp={0: 1, 1: 7, 2: 0}, more=change.get("root")))
    if words:
        assert words in tenon.refusal("info", path)
    else:
        tenon("check", path)


def test_open_sizes_follow_the_inputs(tenon, save, tmp_path):
    tensors = [tensor("x", (-1, 2), NEW_INT32), tensor("z", (-1, 2), NEW_INT32)]
    tensors += [tensor("y", (), NEW_INT32) | {5: True}]
    operators = [operator(75, "", "s"), operator(NEW_ADD, "x x", "z"), operator(57, "z s", "y")]
    shapes = {5: [{0: "s", 1: 1, 2: np.int64([-1]).view(np.uint8)}]}
    path = save(graph(block(operators, tensors) | shapes, stamp=V1_0))
    np.save(tmp_path / "x.npy", np.arange(6, dtype=np.int32).reshape(3, 2))
    tenon("run", path, "-i", tmp_path / "x.npy", "-o", tmp_path)
    assert list(np.load(tmp_path / "output-0.npy")) == [0, 2, 4, 6, 8, 10]
    assert "fixes it at [-1, 2]" in tenon.refusal("run", path, "--shape", "3,3")


def test_a_cycle_is_an_error(tenon, save):
    tensors = [tensor(name, (1,), FP32) for name in "xzy"]
    path = save(graph(block([operator(ADD, "x y", "z"), operator(ADD, "x z", "y")], tensors)))
    assert "depends on its own result" in tenon("check", path, status=2).stderr


def convolution_network():
    """0.23, with the zero points in a QuantInfo."""
    weight = random.integers(-128, 128, (8, 3, 3, 4)).astype(np.int8)
    tensors = [tensor("x", (1, 9, 9, 4), INT8), tensor("w", weight.shape, INT8, weight)]
    tensors += [tensor("b", (8,), INT32, ints(*range(8))), tensor("s", (1, 5, 5, 8), INT32)]
    tensors += [tensor(name, (1, 5, 5, 8), INT8) for name in "ry"]
    window = {0: ints(1, 2, 1, 1), 1: ints(2, 2), 2: ints(1, 1)}
    scale = {1: -7, 2: ints(*[1 << 30] * 8), 3: ints(*[39] * 8), 4: True, 5: True, 6: True}
    operators = [
        operator(CONV2D, "x w b", "s", 2, window, (2, {0: 3})),
        operator(RESCALE, "s", "r", 11, scale),
    ]
    operators += [operator(CLAMP, "r", "y", 10, {0: -7, 1: 100})]
    return graph(block(operators, tensors), identifier=None)


def test_an_old_convolution_runs_on_the_same_kernel_as_its_1_0_form(tenon, save, tmp_path):
    path = save(convolution_network())
    tenon("convert", path, "-o", tmp_path / "new.tosa")
    steps = [
        [
            layer["kernel"]
            for layer in json.loads(
                tenon("bench", model, "--layers", "--json", "--runs", 1).stdout
            )["layers"]
        ]
        for model in (path, tmp_path / "new.tosa")
    ]
    assert steps[0] == steps[1]
    assert len(steps[0]) == 1
    assert "reference" not in steps[0][0]


@pytest.mark.parametrize("version", ["0.30", "0.80"])
def test_the_layout_of_a_downgraded_file(tenon, save, tmp_path, version):
    tenon(
        "convert",
        save(convolution_network()),
        "-o",
        tmp_path / "old.tosa",
        "--to",
        f"tosa-{version}",
    )
    data = (tmp_path / "old.tosa").read_bytes()
    stamp = flat.View(data).child(0)
    assert data[4:8] == b"TOSA"
    assert [stamp.number(slot, default=None) for slot in range(3)] == (
        [None] * 3 if version == "0.30" else [0, 80, 1]
    )
    assert (2 in flat.View(data).children(1)[0].slots()) == (version == "0.30")
    operators = flat.blocks(data)[0].children(1)
    codes = [(node.number(0), node.number(1, "Uint8"), len(node.texts(3))) for node in operators]
    assert codes == [(CONST, 0, 0), (CONST, 0, 0), (CONV2D, 2, 3), (RESCALE, 11, 1), (CLAMP, 10, 1)]
    conv, rescale, clamp = (node.child(2) for node in operators[2:])
    assert (list(conv.array(0)), conv.number(3), conv.slots()) == ([1, 1, 1, 1], 3, [0, 1, 2, 3])
    assert (rescale.number(1), list(rescale.array(3)), rescale.slots()) == (
        -7,
        [39] * 8,
        [1, 2, 3, 4, 5, 6],
    )
    assert (clamp.number(0), clamp.number(1)) == (-7, 100)
    assert clamp.slots() == ([0, 1] if version == "0.30" else [0, 1, 2, 3])


def layout(data):
    """Each operator's code, operand counts and attribute table, and the slots that are set."""
    nodes = [
        node for table in flat.blocks(data) for node in table.children(1) if node.number(0) != CONST
    ]
    return [
        (
            n.number(0),
            len(n.texts(3)),
            len(n.texts(4)),
            n.number(1, "Uint8"),
            n.slots(),
            n.child(2).slots() if 2 in n.slots() else [],
        )
        for n in nodes
    ]


@pytest.mark.parametrize(("release", "version"), [("v0.30.0", "0.30"), ("v0.80.1", "0.80")])
def test_a_corpus_file_written_again_has_arms_layout(tenon, corpus, tmp_path, release, version):
    kinds = (
        "argmax avg_pool2d clamp concat conv2d conv3d depthwise_conv2d matmul max_pool2d negate pad"
    )
    kinds += " reduce_sum rescale reshape slice tile transpose arithmetic_right_shift cond_if"
    files = {}
    with tarfile.open(corpus / "tosa" / f"{release}.tar.xz", "r|xz") as archive:
        for member in archive:  # 1.0 has another form for unsigned types and for narrow floats
            plain = not re.search("ERRORIF|REQUIRE|LEVEL|f16|(?i:u(int)?(8|16))", member.name)
            if plain and member.name.endswith("test.tosa"):
                files.setdefault(member.name.split("/")[1], archive.extractfile(member).read())
    for name, data in ((kind, files[kind]) for kind in kinds.split()):
        (tmp_path / "theirs.tosa").write_bytes(data)
        tenon("convert", tmp_path / "theirs.tosa", "-o", tmp_path / "new.tosa")
        tenon(
            "convert",
            tmp_path / "new.tosa",
            "-o",
            tmp_path / "ours.tosa",
            "--to",
            f"tosa-{version}",
        )
        assert sorted(layout((tmp_path / "ours.tosa").read_bytes())) == sorted(layout(data)), name


def test_what_the_target_cannot_express_names_the_node(tenon, save, tmp_path):
    fields = {
        0: ints(3, 1, 3, 1, dtype=np.int16),
        1: ints(0, 0, dtype=np.int16),
        2: ints(0, 0, dtype=np.int16),
        3: 2,
    }
    tensors = [tensor("x", (1, 2, 2, 1), INT8), tensor("y", (1, 4, 4, 1), INT32)]
    path = save(graph(block([operator(RESIZE, "x", "y", 9, fields)], tensors), stamp=V0_80))
    said = tenon.refusal("convert", path, "-o", tmp_path / "old.tosa", "--to", "tosa-0.30")
    assert 'node 0 (RESIZE "y")' in said
    assert "power of two" in said
    assert not (tmp_path / "old.tosa").exists()
