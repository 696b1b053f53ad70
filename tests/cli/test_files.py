"""No failure loses a file, and nothing in a model chooses a path or drives a terminal."""

import json
import os
import resource
import signal
import stat
import subprocess
import zipfile
from pathlib import Path

import hostile
import numpy as np
import pytest
import tenon as package
from tflite_builder import Model

WRITERS = {
    "convert model -o out/m.circle": "m.circle",
    "convert model -o out/m.tosa": "m.tosa",
    "convert model -o out --to nnpackage": "model.circle",
    "run model -i x.npy -o out": "output-0.npy",
    "emit-c model -o out --name m": "m_weights.c",
}


def adding(count, x="x", y="y"):
    model = Model()
    source = model.input("float32", [count], name=x)
    result = model.tensor("float32", [count], name=y)
    model.output(model.op("ADD", [source, np.arange(count, dtype="float32")], result))
    return model


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model").write_bytes(adding(30_000).pack())
    np.save(tmp_path / "x.npy", np.ones(30_000, "float32"))
    (tmp_path / "out").mkdir()
    return tmp_path


def disk_of(size):
    """Options for a command. The limit would also cut a coverage profile short."""
    return {
        "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        "env": {"LLVM_PROFILE_FILE": os.devnull},
    }


@pytest.mark.parametrize(("line", "name"), WRITERS.items())
def test_a_full_disk_leaves_the_old_file(tenon, folder, line, name):
    (folder / "out" / name).write_text("old")
    message = tenon(*line.split(), status=3, **disk_of(100_000)).stderr
    assert f"out/{name}: cannot write: " in message
    assert (folder / "out" / name).read_text() == "old"
    assert not list(folder.rglob(".*"))


def test_a_full_disk_leaves_no_mixture_of_two_models_sources(tenon, folder):
    (folder / "small").write_bytes(adding(3).pack())
    tenon("emit-c", "small", "-o", "out", "--main")
    old = {path: path.read_bytes() for path in (folder / "out").iterdir()}
    tenon("emit-c", "model", "-o", "out", status=3, **disk_of(100_000))
    assert {path: path.read_bytes() for path in (folder / "out").iterdir()} == old


def test_a_link_to_a_file_that_is_yet_to_be_written(tenon, folder):
    (folder / "link").symlink_to("out/next")
    (folder / "out" / "next").symlink_to("../made")
    tenon("convert", "model", "-o", "link", "--to", "mlir")
    assert (folder / "made").read_text().startswith("module")
    assert (folder / "link").is_symlink()
    (folder / "ring").symlink_to("ring")
    assert "ring: cannot" in tenon("convert", "model", "-o", "ring", "--to=mlir", status=3).stderr


def test_converting_a_file_onto_itself(tenon, folder):
    model, link = folder / "model", folder / "link"
    original = model.read_bytes()
    model.chmod(0o640)
    link.symlink_to("model")
    tenon("convert", model, "-o", model, "--to", "tosa", status=3, **disk_of(1000))
    assert model.read_bytes() == original
    for to, path in [("circle", model), ("tosa", link), ("mlir", model)]:
        tenon("convert", model, "-o", path, "--to", to)
        tenon("run", model, "-i", "x.npy", "-o", "out")
        assert np.array_equal(np.load("out/output-0.npy"), np.arange(30_000) + 1)
    assert model.read_text().startswith("module")
    assert link.is_symlink()
    assert stat.S_IMODE(model.stat().st_mode) == 0o640


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_during_a_write(tenon, folder, number):
    """A preloaded `write` stops halfway and raises the signal."""
    source = """#include <signal.h>
        #include <sys/syscall.h>
        #include <unistd.h>
        ssize_t write(int file, const void *data, size_t size) {
            ssize_t wrote = syscall(SYS_write, file, data, size / 2);
            raise(NUMBER);
            return wrote;
        }"""
    words = ["cc", "-shared", "-fPIC", f"-DNUMBER={int(number)}", "-xc", "-", "-o", "halt.so"]
    subprocess.run(words, input=source, text=True, check=True)
    original = (folder / "model").read_bytes()
    tenon(
        *("convert", "model", "-o", "model", "--to", "circle"),
        status=-number,
        env={"LD_PRELOAD": str(folder / "halt.so")},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert (folder / "model").read_bytes() == original
    assert len(list(folder.glob(".tenon-*"))) == (number == signal.SIGKILL)


@pytest.mark.parametrize("to", ["circle", "tosa", "mlir", "json", "nnpackage"])
def test_pipes_and_standard_output(tenon, folder, to):
    tenon("convert", "model", "-o", "plain.zip", "--to", to)
    wanted = (folder / "plain.zip").read_bytes()
    words = [tenon.path, "convert", "model", "--to", to, "-o"]
    assert subprocess.check_output([*words, "/dev/stdout"]) == wanted
    with open("redirected", "wb") as file:
        subprocess.run([*words, "/dev/stdout"], stdout=file, check=True)
    assert (folder / "redirected").read_bytes() == wanted
    os.mkfifo("pipe")
    with subprocess.Popen([*words, "pipe"]) as process:
        assert (folder / "pipe").read_bytes() == wanted
    assert process.returncode == 0
    assert (folder / "pipe").is_fifo()


NAMES = ["../../up", "{folder}/root", "a\x1b]0;title\x07\r\n\x9b2J\u202eb"]
LINES = [
    "info MODEL",
    "info MODEL --json",
    "info MODEL --graph",
    "info MODEL --memory",
    "check MODEL",
    "run MODEL",
    "run MODEL -i x.npy -o out/deep --dump out/deep/dump",
    "run MODEL -i none=x.npy",
    "bench MODEL --layers --runs 1",
    "emit-c MODEL -o out/deep --main --selftest",
    "convert MODEL -o out/deep/package --to nnpackage",
    "convert MODEL -o /dev/stdout --to mlir",
    "convert MODEL -o /dev/stdout --to json",
]


@pytest.mark.parametrize("name", NAMES, ids=["up", "root", "controls"])
def test_names_choose_no_path_and_drive_no_terminal(tenon, folder, name):
    name = name.format(folder=folder)
    model = adding(2, name, name + "y")
    model.table.name = model.root.description = name
    (folder / "model").write_bytes(model.pack())
    model.op(name, [model.inputs[0]], model.like(model.inputs[0]), b"")
    (folder / "custom").write_bytes(model.pack())
    np.save("x.npy", np.float32([1, 2]))
    tenon("convert", "model", "-o", "m.tosa")
    desc = {"tosa_file": "m.tosa", "ifm_name": [name], "ifm_file": ["x.npy"]}
    (folder / "desc.json").write_text(json.dumps(desc))
    (folder / "out/deep").mkdir()
    before = set(folder.rglob("*"))
    lines = [
        line.replace("MODEL", file) for line in LINES for file in ("model", "custom", "m.tosa")
    ]
    lines.append("refmodel --output_dir out/deep --dump_intermediates 1 -d ALL -l HIGH")
    for line in lines:
        done = subprocess.run([tenon.path, *line.split()], capture_output=True)
        text = (done.stdout + done.stderr).decode()
        assert done.returncode in (0, 3), line
        assert "has no option" not in text
        assert text.replace("\n", "").isprintable(), line
    assert all(folder / "out/deep" in path.parents for path in set(folder.rglob("*")) - before)


def test_archive_entries_outside_the_package_are_never_written(tenon, folder):
    with zipfile.ZipFile("p.zip", "w") as archive:
        archive.writestr("../up/metadata/MANIFEST", '\ufeff{"models": ["m"]}\r\n')
        archive.writestr("../up/m", hostile.unary([1]).pack())
        archive.writestr(f"{folder}/root", "")
    before = set(folder.rglob("*"))
    tenon("convert", "p.zip", "-o", "out/p", "--to", "nnpackage")
    made = {str(path.relative_to(folder)) for path in set(folder.rglob("*")) - before}
    assert made == {"out/p", "out/p/metadata", "out/p/metadata/MANIFEST", "out/p/model.circle"}


@pytest.mark.parametrize("name", ["M.TFLITE", "no extension", "modèle été.Tosa", "m.onnx"])
def test_a_models_name_does_not_matter(tenon, folder, name):
    (folder / "model").rename(name)
    tenon("convert", name, "-o", "out/Copié.CIRCLE")
    assert json.loads(tenon("info", "out/Copié.CIRCLE", "--json").stdout)["format"] == "circle"
    tenon("emit-c", name, "-o", "dossier à part")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_desc_json_as_editors_save_it(tenon, folder, encoding):
    tenon("convert", "model", "-o", "modèle à.tosa")
    desc = {"tosa_file": "modèle à.tosa", "ifm_name": ["x"], "ifm_file": ["x.npy"]}
    desc |= {"ofm_name": ["y"], "ofm_file": ["y.npy"]}
    text = "\n" + json.dumps(desc, indent=1, ensure_ascii=False).replace(",\n", ",\n\n") + "\n\n"
    (folder / "desc.json").write_text(text, encoding, newline="\r\n")
    np.save("x.npy", np.ones(30_000, ">f4"))
    tenon("refmodel")
    assert np.array_equal(np.load("y.npy"), np.arange(30_000) + 1)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("<!DOCTYPE html>", "is a web page"),
        ("", "is empty"),
        ('{\n"a": 1,\n}', "line 3"),
    ],
)
def test_a_desc_json_that_is_none(tenon, folder, text, words):
    (folder / "desc.json").write_text(text)
    assert words in tenon.refusal("refmodel")


def test_an_input_that_was_never_fetched(tenon, folder):
    tenon("convert", "model", "-o", "m.tosa")
    (folder / "x.npy").write_text("version https://git-lfs.github.com/spec/v1\n")
    flags = "--tosa_file", "m.tosa", "--ifm_name", "x", "--ifm_file", "x.npy"
    assert "git lfs pull" in tenon.refusal("refmodel", *flags)


def copies(count, size=3):
    """Writes a model with `count` outputs, and gives the words that run it."""
    model = Model()
    x = model.input("float32", [1])
    for k in range(count):
        more = np.full(size if k else 3, count, "float32")
        model.output(model.op("ADD", [x, more], model.tensor("float32", more.shape)))
    Path(f"copies{count}").write_bytes(model.pack())
    np.save("one.npy", np.float32([1]))
    return "run", f"copies{count}", "-i", "one.npy"


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


def preloading(source):
    words = ["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", "-xc", "-", "-o", "preload.so"]
    subprocess.run(words, input=source, text=True, check=True)
    return {"LD_PRELOAD": str(Path("preload.so").resolve())}


@pytest.mark.parametrize("name", ["model.h", "model.c", "model_weights.c", "model_main.c"])
def test_emitting_spares_a_hand_written_source(tenon, folder, name):
    (folder / "out" / name).write_text("int mine;\n")
    assert f"out/{name}: would be overwritten" in tenon.refusal(
        "emit-c", "model", "-o", "out", "--main"
    )
    if "main" not in name:
        with pytest.raises(OSError, match="would be overwritten"):
            package.emit("model", "out")
    assert contents("out") == {name: b"int mine;\n"}


def test_a_package_spares_a_model_in_a_plain_folder(tenon, folder):
    (folder / "out/model.circle").write_text("mine")
    assert "would be overwritten" in tenon.refusal(
        "convert", "model", "-o", "out", "--to", "nnpackage"
    )
    with pytest.raises(OSError, match="would be overwritten"):
        package.convert("model", "out", to="nnpackage")
    assert contents("out") == {"model.circle": b"mine"}


def test_emitting_replaces_its_own_sources(tenon, folder):
    tenon("emit-c", "model", "-o", "out", "--selftest")
    header = folder / "out/model.h"
    header.write_text("/* A licence. */\n" + header.read_text())
    (folder / "out/model_main.c").write_text("int mine;\n")
    tenon("emit-c", "model", "-o", "out")
    tenon("emit-c", "model", "-o", "fresh")
    assert contents("out") == contents("fresh") | {"model_main.c": b"int mine;\n"}


@pytest.mark.parametrize(("flag", "stem"), [("-o", "output"), ("--dump", "tensor")])
def test_results_replace_an_earlier_runs_and_no_others(tenon, folder, flag, stem):
    tenon(*copies(4), flag, "out")
    first = min((folder / "out").glob("*.npy"))
    own = {"notes.txt": b"mine", f"{stem}-0 good.npy": first.read_bytes()}
    own[f"{stem}-40.npy"] = (folder / "one.npy").read_bytes()
    for name, data in own.items():
        (folder / "out" / name).write_bytes(data)
    assert f"{stem}-40.npy: is not from this run" in tenon(*copies(1), flag, "out/").stderr
    tenon(*copies(1), flag, "fresh")
    assert contents("out") == contents("fresh") | own


@pytest.mark.parametrize("flags", ["-o out", "--dump out", "-o out --dump out"])
def test_a_full_disk_leaves_no_mixture_of_two_runs(tenon, flags):
    tenon(*copies(3), *flags.split())
    old = contents("out")
    tenon(*copies(2, 30_000), *flags.split(), status=3, **disk_of(100_000))
    assert contents("out") == old


@pytest.mark.parametrize("doomed", range(1, 6))
def test_a_failed_rename_puts_the_old_results_back(tenon, doomed):
    tenon(*copies(3), "-o", "out")
    old = contents("out")
    source = f"""#include <errno.h>
        #include <fcntl.h>
        #include <stdio.h>
        int rename(const char *from, const char *to) {{
            static int calls;
            errno = ENOSPC;
            return ++calls == {doomed} ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
        }}"""
    tenon(*copies(2), "-o", "out", status=3, env=preloading(source))
    assert contents("out") == old


@pytest.mark.parametrize("name", ["index.json", "tensor-0.npy"])
def test_a_dump_spares_other_files_of_its_names(tenon, folder, name):
    words = copies(1)
    own = {name: b'{"tensors": []}' if "json" in name else (folder / "one.npy").read_bytes()}
    (folder / "out" / name).write_bytes(own[name])
    assert f"out/{name}: would be overwritten" in tenon.refusal(*words, "--dump", "out")
    assert contents("out") == own


def test_a_dump_of_the_first_release_opens_and_is_replaced(tenon, folder):
    """Its files are byte for byte NumPy's."""
    tenon(*copies(3), "--dump", "out")
    for path in (folder / "out").glob("*.npy"):
        np.save(path, np.load(path))
    assert "4 identical" in tenon("diff", "copies3", "out").stdout
    tenon(*copies(1), "--dump", "out")
    tenon(*copies(1), "--dump", "fresh")
    assert contents("out") == contents("fresh")


def test_refmodel_replaces_its_own_files_only(tenon, folder):
    for count in 3, 1:
        tenon("convert", copies(count)[1], "-o", "m.mlir")
        name = json.loads(tenon("info", "m.mlir", "--json").stdout)["inputs"][0]["name"]
        desc = {"tosa_file": "m.mlir", "ifm_name": [name], "ifm_file": ["one.npy"]}
        (folder / "desc.json").write_text(json.dumps(desc))
        tenon("refmodel", "--output_dir", "out", "--dump_intermediates", 1)
    tenon("refmodel", "--output_dir", "fresh", "--dump_intermediates", 1)
    assert contents("out/intermediates") == contents("fresh/intermediates") != {}
    (folder / "junit.xml").write_text("<testsuites/>")
    assert "junit.xml: would be overwritten" in tenon.refusal("refmodel", "--batch", ".")


@pytest.mark.parametrize("line", [*WRITERS, "run model -i x.npy --dump out"])
def test_what_replaces_a_file_is_synced_before_the_rename(tenon, folder, line):
    tenon(*line.split())
    source = """#include <fcntl.h>
        #include <stdio.h>
        #include <sys/stat.h>
        int fsync(int file) {
            struct stat about;
            fstat(file, &about);
            return dprintf(2, "synced %lu\\n", about.st_ino) < 0;
        }
        int rename(const char *from, const char *to) {
            dprintf(2, "renamed\\n");
            return renameat(AT_FDCWD, from, AT_FDCWD, to);
        }"""
    log = tenon(*line.split(), env=preloading(source)).stderr
    for path in filter(Path.is_file, (folder / "out").iterdir()):
        assert log.index(f"synced {path.stat().st_ino}\n") < log.index("renamed")
