"""Each limit of docs/limits.md, met by a small file. bench/scale.py measures how quickly."""

import io
import json
import re
import resource
import signal
import struct
import subprocess
import zipfile

import hostile
import numpy as np
import pytest
from PIL import Image

ENGINES = ["fast", "reference"]


def confined(megabytes):
    """As `ulimit -v` and `ulimit -t`: work that is multiplied ends in a signal."""

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    return limit


@pytest.fixture
def attempt(tenon, tmp_path):
    def run(model, *flags, command="bench", status=3, megabytes=3000):
        path = tmp_path / "model"
        path.write_bytes(model if isinstance(model, bytes) else model.pack())
        flags += ("--runs", 1) * (command == "bench")
        done = tenon(command, path, *flags, status=status, preexec_fn=confined(megabytes))
        assert status == 0 or done.stderr.count("\n") == 1
        return done.stderr

    return run


def test_rank(attempt):
    attempt(hostile.unary([1] * 32), status=0)
    assert "rank is 33, past the limit of 32" in attempt(hostile.unary([1] * 33))


@pytest.mark.parametrize("shape", [[2**16, 2**15 + 1], [2**31 - 1] * 4, [0, 2**30, 2**30]])
def test_tensor_bytes(attempt, shape):
    assert "past the limit of 8 GiB" in attempt(hostile.unary(shape))


def test_nesting(attempt):
    attempt(hostile.nested_branches(63, 1), status=0)
    assert "nest past the limit of 64" in attempt(hostile.nested_branches(64, 1))
    assert "nests more than 272" in attempt(b"module {" * 5000)
    assert "maximum parsing depth" in attempt(b'{"regions":' + b"[" * 5000)


def test_operators_count_at_each_call(attempt):
    assert "past the limit of 262144 operators" in attempt(hostile.nested_branches(40, 2))


def test_memory_of_the_machine(attempt):
    message = attempt(hostile.live_tensors(2000, [2**31 - 1]))
    assert re.search("past this (machine|container)'s memory limit", message)


@pytest.mark.parametrize("engine", ENGINES)
def test_memory_of_the_process(attempt, engine):
    message = attempt(hostile.live_tensors(3, [2**26]), "--engine", engine, megabytes=200)
    assert "memory limit of 209715200 (ulimit -v)" in message


def test_a_file_too_large_to_map(tenon, tmp_path):
    with open(tmp_path / "model", "wb") as file:
        file.truncate(2**30)
    assert "ulimit -v" in tenon("info", file.name, status=3, preexec_fn=confined(200)).stderr


def test_an_endless_stream(tenon):
    assert "past the limit of 1 GiB" in tenon("info", "/dev/zero", status=3).stderr


@pytest.mark.parametrize("engine", ENGINES)
def test_max_memory(attempt, engine):
    model, flags = hostile.unary([2**20]), ("--engine", engine, "--max-memory")
    attempt(model, *flags, "20M", status=0)
    assert "past the memory limit of 6291456" in attempt(model, *flags, "6MiB")
    assert "past the memory limit of 1024" in attempt(model, *flags, "1k")


@pytest.mark.parametrize("amount", ["0", "-1", "lots", "1X", "nan", "1e30", ""])
def test_an_amount_that_is_none(attempt, amount):
    assert "wanted a positive number" in attempt(hostile.unary([1]), "--max-memory", amount)


@pytest.mark.parametrize("engine", ENGINES)
def test_loop_limit(attempt, tenon, tmp_path, engine):
    flags = "--engine", engine, "--loop-limit"
    attempt(hostile.nested_branches(5, 1), *flags, 5, status=0)
    assert "loop limit of 4 " in attempt(hostile.nested_branches(5, 1), *flags, 4)
    assert "loop limit of 2000 " in attempt(hostile.endless_loop(), *flags, "2k")

    tenon("convert", tmp_path / "model", "-o", tmp_path / "m.tosa")
    np.save(tmp_path / "x.npy", np.int32([1]))
    desc = {"tosa_file": "m.tosa", "ifm_name": ["t0"], "ifm_file": ["x.npy"]}
    (tmp_path / "desc.json").write_text(json.dumps(desc))
    assert "loop limit of 9 " in tenon("refmodel", *flags, 9, status=3, cwd=tmp_path).stderr
    assert "memory limit" in tenon("refmodel", "--max-memory=2k", status=3, cwd=tmp_path).stderr


@pytest.mark.parametrize("line", ["emit-c --selftest", "convert -O --verify --to circle"])
def test_loop_limit_where_a_run_is_only_a_check(attempt, tmp_path, line):
    command, *flags = *line.split(), "-o", tmp_path / "out", "--loop-limit", 9
    assert "loop limit of 9 " in attempt(hostile.endless_loop(), *flags, command=command)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_run(tenon, tmp_path, number):
    (tmp_path / "model").write_bytes(hostile.endless_loop().pack())
    np.save(tmp_path / "x.npy", np.int64([1]))
    with subprocess.Popen(
        [tenon.path, "run", "model", "-i", "x.npy", "-o", "out"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert b"took int64" in process.stderr.readline()
        process.send_signal(number)
        assert process.wait(60) == -number
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("field", ["scales", "name", "signature"])
def test_tensors_that_are_one_table(attempt, field):
    assert "the same data many times over" in attempt(hostile.repeated_tensor(field))


def test_subgraphs_that_are_one_table(attempt):
    assert "the same data many times over" in attempt(hostile.repeated_subgraph())


def test_expansion(attempt):
    assert "expansion limit" in attempt(hostile.sparse_weights(40_000))
    assert "expansion limit" in attempt(hostile.long_sequence(10**9))
    assert "expansion limit" in attempt(hostile.sparse_weights(17_000), command="check")
    attempt(hostile.sparse_weights(17_000), "--max-memory", "2G", command="check", status=0)


@pytest.mark.parametrize("kind", ["pool", "conv"])
def test_constants_that_would_take_hours_to_fold_wait_for_a_run(tenon, tmp_path, kind):
    (tmp_path / "model").write_bytes(hostile.long_step(kind, [1000, 1000], constant=True).pack())
    done = tenon("info", tmp_path / "model", "--json", preexec_fn=confined(3000))
    assert json.loads(done.stdout)["cannot_run"] is None  # `info` itself succeeds either way


def test_many_tensors_live_at_once(tenon, tmp_path):
    (tmp_path / "model").write_bytes(hostile.live_tensors(1500, [4]).pack())
    np.save(tmp_path / "x.npy", np.float32(2))
    tenon("run", "model", "-i", "x.npy", "-o", ".", cwd=tmp_path)
    assert np.load(tmp_path / "output-0.npy") == 2 * sum(range(1500))


def package(model):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("metadata/MANIFEST", '{"models": ["m"]}')
        archive.writestr("m", model)
    return bytearray(stream.getvalue())


def test_unpacked_size(attempt):
    data = package(hostile.unary([1]).pack())
    attempt(bytes(data), status=0)
    struct.pack_into("<I", data, data.rindex(b"PK\1\2") + 24, 2**28 + 1)
    assert "past the limit of 256 MiB or 100 times" in attempt(bytes(data))


def test_archive_entries_that_overlap(attempt):
    data = package(np.random.default_rng(0).bytes(1000))
    start, end = data.rindex(b"PK\1\2"), data.rindex(b"PK\5\6")
    tail, size = data[end:], struct.unpack_from("<I", data, end + 12)[0]
    struct.pack_into("<HHI", tail, 8, 102, 102, size + 100 * (end - start))
    assert "zip archive" in attempt(bytes(data[:end] + data[start:end] * 100 + tail))


def test_pixels(attempt, tmp_path):
    Image.new("L", (1, 1)).save(tmp_path / "x.bmp")
    data = bytearray((tmp_path / "x.bmp").read_bytes())
    struct.pack_into("<ii", data, 18, 20_000, 20_000)
    (tmp_path / "x.bmp").write_bytes(data)
    message = attempt(hostile.unary([1, 2, 2, 3]), "-i", tmp_path / "x.bmp")
    assert "past the limit of 268435456" in message
