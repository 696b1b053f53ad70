"""What `make install` gives a C programmer: libraries, packages, a man page and completion."""

import json
import os
import pty
import select
import shlex
import subprocess

import pytest
from compatibility import interfaces
from compatibility.interfaces import call
from conftest import ROOT

CONSUMER = ROOT / "tests/consumer"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Staged under DESTDIR and then moved, so nothing in it can depend on where it was put."""
    folder = tmp_path_factory.mktemp("install")
    # Not through make, which would rebuild the command under the other tests.
    staged = {**os.environ, "DESTDIR": str(folder)}
    call("cmake", "--install", ROOT / "build", "--prefix", "/opt/tenon", env=staged)
    return (folder / "opt/tenon").rename(folder / "moved")


@pytest.fixture(scope="module")
def lib(prefix):
    return next(prefix.glob("lib*/**/libtenon.a")).parent


def needs_shared_library(program):
    return "[libtenon.so.0]" in call("readelf", "--dynamic", program)


@pytest.mark.parametrize("name", ["libtenon.a", "libtenon.so"])
def test_a_library_exports_what_the_headers_declare_and_no_more(lib, name):
    assert "tn_model_load" in interfaces.declared_functions()
    assert interfaces.exported_symbols(lib / name) == interfaces.declared_functions()


@pytest.mark.parametrize("is_static", [False, True])
def test_pkg_config(prefix, lib, tmp_path, is_static):
    env = {**os.environ, "PKG_CONFIG_PATH": str(lib / "pkgconfig"), "LD_LIBRARY_PATH": str(lib)}
    flags = call("pkg-config", "--cflags", "--libs", *["--static"] * is_static, "tenon", env=env)
    program = tmp_path / "program"
    call("cc", CONSUMER / "main.c", *["-static"] * is_static, *shlex.split(flags), "-o", program)
    version = call("pkg-config", "--modversion", "tenon", env=env).strip()
    assert call(program, env=env) == f"tenon {version}: 11 22 33\n"
    assert call(prefix / "bin/tenon", "--version") == f"tenon {version}\n"
    assert needs_shared_library(program) != is_static


def test_find_package(prefix, tmp_path):
    for shared in ["OFF", "ON"]:
        options = f"-DCMAKE_PREFIX_PATH={prefix}", f"-DBUILD_SHARED_LIBS={shared}"
        call("cmake", "-S", CONSUMER, "-B", tmp_path, *options)
        call("cmake", "--build", tmp_path)
        for kind, is_shared in {"tenon": shared == "ON", "static": False, "shared": True}.items():
            assert call(tmp_path / f"with_{kind}").endswith(": 11 22 33\n")
            assert needs_shared_library(tmp_path / f"with_{kind}") == is_shared


def test_a_subproject_keeps_to_itself(tmp_path):
    """`make check WHAT=subproject` builds and runs it too, which takes a whole compilation."""
    options = f"-DTENON_SOURCE={ROOT}", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", "-DCMAKE_C_FLAGS="
    call(
        "cmake",
        "-S",
        CONSUMER,
        "-B",
        tmp_path,
        *options,
        "-DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=1",
    )
    compiled = json.loads((tmp_path / "compile_commands.json").read_text())
    files = [os.path.relpath(entry["file"], ROOT) for entry in compiled]
    assert "src/api/model.c" in files
    assert not [file for file in files if file.startswith(("cli/", "src/tools/", "examples/"))]
    own = shlex.split(compiled[files.index("tests/consumer/main.c")]["command"])
    assert {word for word in own if word.startswith("-")} - {"-pthread"} == {
        f"-I{ROOT}/include",
        "-o",
        "-c",
    }
    call("cmake", "--install", tmp_path, "--prefix", tmp_path / "installed")
    assert not (tmp_path / "installed").exists()


def test_the_man_page_has_every_flag_under_its_command(tenon, prefix):
    page = prefix / "share/man/man1/tenon.1"
    complaints = subprocess.run(["mandoc", "-Tlint", "-Wwarning", page], capture_output=True)
    assert [line for line in complaints.stdout.splitlines() if b"missing date" not in line] == []
    shown = call("mandoc", "-Tascii", "-Owidth=200", page)
    plain = "".join(part[:-1] for part in (shown + " ").split("\b"))
    sections = {text.split()[0]: text for text in plain.split("\n   tenon ")[1:]}
    assert list(sections) == interfaces.commands(tenon)
    assert ("-i", "--input", "[NAME=]FILE") in interfaces.flags(tenon, "run")
    for command, text in sections.items():
        for letter, name, value in interfaces.flags(tenon, command):
            assert f"{letter}, {name} {value}".strip(", ") in text


def bash_offers(prefix, line):
    words = shlex.join(line.split(" "))
    script = f"""source {prefix}/share/bash-completion/completions/tenon
        COMP_WORDS=({words}); COMP_CWORD={line.count(" ")}
        $(complete -p tenon | cut -d' ' -f3); printf '%s\\n' "${{COMPREPLY[@]}}" """
    return call("bash", "-c", script).splitlines()


def fish_offers(prefix, line):
    script = f"source {prefix}/share/fish/vendor_completions.d/tenon.fish; complete -C '{line}'"
    return [row.split("\t")[0] for row in call("fish", "--no-config", "-c", script).splitlines()]


def zsh_offers(prefix, line):
    """zsh completes only at a terminal. Here Tab inserts every match, and `tenon` prints them."""
    script = (
        f"fpath=({prefix}/share/zsh/site-functions $fpath)\n"
        "autoload compinit; compinit -u -C -d ~/dump\n"
        "zstyle ':completion:*' completer _all_matches _complete\n"
        "zstyle ':completion:*' insert true\n"
        "tenon() { shift $SKIP; print -rl -- $@ > ~/offers; exit }\n"
        f"SKIP={line.count(' ') - 1}\n"
    )
    home = prefix.parent
    (home / ".zshrc").write_text(script)
    terminal, its_end = pty.openpty()
    env = {"HOME": str(home), "TERM": "xterm", "PATH": os.environ["PATH"]}
    ends = dict.fromkeys(["stdin", "stdout", "stderr"], its_end)
    with subprocess.Popen(["zsh", "-d", "-i"], env=env, start_new_session=True, **ends) as shell:
        seen = b""
        while b"\x1b[?2004h" not in seen and select.select([terminal], [], [], 60)[0]:
            seen += os.read(terminal, 4096)  # until the line editor has started
        os.write(terminal, f"{line}\t\n".encode())
        try:
            shell.wait(60)
        finally:
            shell.kill()
    os.close(terminal)
    os.close(its_end)
    return (home / "offers").read_text().splitlines()


@pytest.mark.parametrize("offers", [bash_offers, fish_offers, zsh_offers])
def test_completion(tenon, prefix, tmp_path, monkeypatch, offers):
    def offered(line):
        return {word.rstrip("/=") for word in offers(prefix, line)}

    monkeypatch.chdir(tmp_path)
    (tmp_path / "my model.tflite").touch()
    (tmp_path / "more").mkdir()
    assert offered("tenon ") >= set(interfaces.commands(tenon))
    assert offered("tenon em") == {"emit-c"}
    for command in ["run", "refmodel"]:
        names = {name for _, name, _ in interfaces.flags(tenon, command)}
        assert offered(f"tenon {command} --") == names | {"--help"}
    assert offered("tenon run --engine ") == {"fast", "reference"}
    assert offered("tenon run m") == {"my model.tflite", "more"}
    assert offered("tenon run -i m") == {"my model.tflite", "more"}
    assert offered("tenon run -o m") == {"more"}
    assert offered("tenon completion ") == {"bash", "zsh", "fish"}


def test_an_unknown_shell_is_refused(tenon):
    assert "wanted bash|zsh|fish" in tenon.refusal("completion", "csh")
