"""Well-formed files with senseless operands: Tenon runs or refuses each, and never crashes.

Flipping bytes seldom gets past the reader, so these change what the rules and lowerings see.
TENON_MUTATIONS sets how many models each family gets.
"""

import os

import numpy as np
import pytest
from differential import compare
from tflite_builder import tensor_type

FAMILIES = compare.all_families()
MUTATIONS = int(os.environ.get("TENON_MUTATIONS", "2"))
TYPES = ("float32", "float16", "int8", "uint8", "int16", "int32", "int64", "bool", "complex64")
NUMBERS = (0, 1, -1, 2, -2, 3, 7, 32, 100, 2**31 - 1, -(2**31))


def change_shape(c, tensor):
    shape = list(tensor.shape)
    at = c.integer(0, len(shape))
    shape[at : at + c.integer(0, 1)] = c.pick([], [0], [0], [1], [2], [1] * 28)
    tensor.shape = c.pick(shape, shape, [])


def change_type(c, tensor):
    tensor.type = tensor_type(c.pick(*TYPES))


def change_every_type(c, tensor):
    old, new = tensor.type, tensor_type(c.pick(*TYPES))
    for other in c.table.tensors:
        other.type = new if other.type == old else other.type


def change_quantisation(c, tensor):
    if not tensor.quantization or c.chance(0.2):
        tensor.quantization = None
    elif c.chance(0.7):
        tensor.quantization.scale[0] = c.pick(0, -1, 1e-44, 1e-20, 1e20, 3e38, np.inf, np.nan)
    else:
        tensor.quantization.zeroPoint[0] = c.pick(*NUMBERS, -(2**63))


def change_contents(c, _):
    constants = [tensor for tensor in c.table.tensors if tensor.buffer]
    if constants:
        tensor = c.pick(*constants)
        data = c.root.buffers[tensor.buffer].data.copy()
        words = data[: len(data) // 4 * 4].view("int32")
        words[c.integer(0, max(len(words) - 1, 0)) :][:1] = c.pick(*NUMBERS)
        tensor.buffer = c.buffer(data.tobytes())


def change_option(c, _):
    node = c.pick(*c.table.operators)
    settings = node.builtinOptions or node.builtinOptions2
    if settings and vars(settings):
        name, old = c.pick(*vars(settings).items())
        if isinstance(old, list | np.ndarray):
            setattr(
                settings,
                name,
                [c.pick(*NUMBERS, item, item) for item in [*old, 0][c.integer(0, 1) :]],
            )
        elif isinstance(old, float):
            setattr(settings, name, c.pick(0, -1, 3e38, np.inf, np.nan))
        elif type(old) is int:
            setattr(settings, name, c.pick(*NUMBERS[:-2]))


CHANGES = (
    change_shape,
    change_shape,
    change_type,
    change_every_type,
    change_quantisation,
    change_contents,
    change_contents,
    change_option,
)


def mutated(family: str, seed: int) -> bytes:
    c = compare.draw(family, FAMILIES[family], seed)
    for node in c.table.operators:  # so that the file's shapes do not end it early
        for index in node.outputs:
            c.table.tensors[index].shapeSignature = [-1] * len(c.table.tensors[index].shape)
    for _ in range(c.integer(1, 2)):
        c.pick(*CHANGES)(c, c.pick(*c.table.tensors))
    for tensor in c.table.tensors:
        if tensor.shapeSignature is not None:
            tensor.shapeSignature = [-1] * len(tensor.shape)
    return c.pack()


@pytest.mark.parametrize("family", FAMILIES)
def test_senseless_operands_are_run_or_refused(tenon, tmp_path, family):
    for seed in range(MUTATIONS):
        path = tmp_path / f"{seed}.tflite"
        try:
            path.write_bytes(mutated(family, seed))
        except TypeError:  # a negative number in an unsigned field
            continue
        engine = compare.ENGINES[seed % 2]
        done = tenon("bench", path, "--runs=1", "--engine", engine, status=None)
        assert done.returncode in (0, 1, 2, 3), f"{path}: {done.stderr}"
        assert done.returncode == 0 or done.stderr.startswith("tenon: "), f"{path}: {done.stderr}"


@pytest.mark.parametrize("family", FAMILIES)
def test_a_uint8_axis_or_size_is_refused_or_means_the_same(tenon, tmp_path, family):
    """Lowering moves uint8 data down by 128, which must not happen to a parameter."""
    c = compare.draw(family, FAMILIES[family], 0)
    (tmp_path / "plain.tflite").write_bytes(c.pack())
    for tensor in c.table.tensors:
        if not tensor.buffer or tensor.type != tensor_type("int32") or tensor.quantization:
            continue
        kept = tensor.type, tensor.buffer
        numbers = np.frombuffer(bytes(c.root.buffers[tensor.buffer].data), "int32")
        if numbers.size and 0 <= numbers.min() <= numbers.max() <= 255:
            tensor.type = tensor_type("uint8")
            tensor.buffer = c.buffer(numbers.astype("uint8").tobytes())
            (tmp_path / "narrow.tflite").write_bytes(c.pack())
            done = tenon("diff", "plain.tflite", "narrow.tflite", status=None, cwd=tmp_path)
            assert done.returncode in (0, 2, 3), done.stdout + done.stderr
            if family in ("split", "transpose", "tile", "pad"):
                assert "not uint8" in done.stderr
            tensor.type, tensor.buffer = kept
