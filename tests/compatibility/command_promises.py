"""What the command promises: its flags, its exit statuses and the keys of its JSON."""

import json

import numpy as np
from feeding import stating
from PIL import Image
from small_networks import network, save, save_image
from tflite_builder import Model

from .interfaces import commands, flags

# Each is run among the files that `prepare` makes. Between them they fill every list in the JSON.
CALLS = """
    --help
    --version
    no-such-command
    run int8.tflite -i image.npy --dump dump
    run int8.tflite
    run int8.tflite --no-such-flag
    run missing.tflite
    run junk.tflite
    run divide.mlir -i zero.npy
    run invalid.mlir -i zero.npy
    run custom.mlir -i zero.npy
    info int8.tflite --json
    info int8.tflite --memory --json
    info custom.mlir
    info junk.tflite
    bench int8.tflite --runs 1 --layers --json
    check int8.tflite --json
    check custom.tflite --json
    check invalid.mlir --json
    check long_window.mlir --level 8k
    check junk.tflite
    convert int8.tflite -o int8.tosa
    convert int8.tflite
    emit-c int8.tflite -o out --json
    emit-c custom.mlir -o out
    diff int8.tflite
    diff int8.tflite altered.tflite -i image.npy --json
    diff float.tflite int8.tflite -i image.npy --json
    diff int8.tflite junk.tflite
    report int8.tflite -o report.html --runs 1
    report int8.tflite
    eval int8.tflite pictures --labels labels.txt --json
    eval int8.tflite pictures --labels labels.txt --allow-skipped
    eval int8.tflite missing
    refmodel --tosa_file divide.mlir --ifm_name x --ifm_file one.npy
    refmodel --tosa_file divide.mlir --ifm_name x --ifm_file zero.npy
    refmodel --tosa_file invalid.mlir --ifm_name x --ifm_file one.npy
    refmodel --test_desc missing.json
    refmodel --no-such-flag
    verify --test_desc exact.json --ref_result_file one.npy --imp_result_file one.npy
    verify --test_desc exact.json --ref_result_file one.npy --imp_result_file zero.npy
    verify
    completion bash
    completion csh
    manual
"""
KINDS = {str: "a string", bool: "a boolean", int: "a number", float: "a number"}
KEYED_BY_DATA = {"operators"}

ONE = "tensor<1xi32>"
GRAPHS = {
    "divide": (ONE, f"tosa.intdiv %x, %x : ({ONE}, {ONE})", ONE),
    "invalid": (ONE, f"tosa.abs %x : ({ONE})", "tensor<2xi32>"),
    "custom": (
        ONE,
        f'tosa.custom %x {{operator_name = "a", domain_name = "b", implementation_attrs = ""}}'
        f" : ({ONE})",
        ONE,
    ),
    "long_window": (
        "tensor<1x1x9000x1xi8>",
        "tosa.max_pool2d %x {kernel = array<i64: 1, 9000>, stride = array<i64: 1, 1>,"
        " pad = array<i64: 0, 0, 0, 0>} : (tensor<1x1x9000x1xi8>)",
        "tensor<1x1x1x1xi8>",
    ),
}


def prepare(folder):
    (folder / "int8.tflite").write_bytes(stating(network(), 128, 32))
    save(network(alter=1), folder / "altered.tflite")
    save(network("float32"), folder / "float.tflite")
    custom = Model()
    custom.output(
        custom.op("Unknown", [custom.input("float32", [1])], custom.tensor("float32", [1]), b"")
    )
    save(custom, folder / "custom.tflite")
    save_image(folder / "image.npy")
    (folder / "junk.tflite").write_text("not a model")
    for name, (given, body, result) in GRAPHS.items():
        (folder / f"{name}.mlir").write_text(
            f"func.func @main(%x: {given}) -> {result} {{\n"
            f"  %y = {body} -> {result}\n  return %y : {result}\n}}"
        )
    np.save(folder / "zero.npy", np.int32([0]))
    np.save(folder / "one.npy", np.int32([1]))
    rules = {
        "version": "0.1",
        "tensors": {"y": {"mode": "EXACT", "data_type": "INT32", "shape": [1]}},
    }
    (folder / "exact.json").write_text(
        json.dumps({"ofm_name": ["y"], "meta": {"compliance": rules}})
    )
    (folder / "labels.txt").write_text("a\nb\nc\nd\ne\n")
    for label in "ab":  # the same picture in two classes, so that one is mistaken
        (folder / "pictures" / label).mkdir(parents=True)
        Image.new("RGB", (8, 8)).save(folder / "pictures" / label / "black.png")
    (folder / "pictures/a/broken.png").write_text("not a picture")


def json_keys(value, path):
    """Each key with the kind of its value. A null says nothing of that."""
    if isinstance(value, dict):
        for key, member in value.items():
            key = "*" if path.rpartition(".")[2] in KEYED_BY_DATA else key
            yield f"{path}.{key}"
            yield from json_keys(member, f"{path}.{key}")
    elif isinstance(value, list):
        for member in value:
            yield from json_keys(member, f"{path}[]")
    elif value is not None:
        yield f"{path} is {KINDS[type(value)]}"


def flag_promises(tenon, command):
    for letter, name, value in flags(tenon, command):
        yield f"flag {command} {name} {'with' if value else 'without'} a value"
        if letter:
            yield f"flag {command} {letter} for {name}"
        if "|" in value:
            yield from (f"flag {command} {name} {choice}" for choice in value.split("|"))


def promises(tenon, folder):
    calls = [line.split() for line in CALLS.strip().splitlines()]
    for command in commands(tenon):
        own = [words for words in calls if words[0] == command]
        takes_json = any(name == "--json" for _, name, _ in flags(tenon, command))
        assert own, f"add a call of `{command}` to CALLS in {__file__}"
        assert takes_json == any("--json" in words for words in own), f"call `{command} --json` too"
        yield from flag_promises(tenon, command)
    prepare(folder)
    for words in calls:
        done = tenon(*words, status=None, cwd=folder)
        yield f"exit {' '.join(words)}: {done.returncode}"
        if "--json" in words:
            title = words[0] + " --memory" * ("--memory" in words)
            yield from json_keys(json.loads(done.stdout), f"json {title} ")
    yield from json_keys(json.loads((folder / "dump/index.json").read_text()), "json run --dump ")
