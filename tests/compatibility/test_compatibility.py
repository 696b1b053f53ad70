"""Each line of tests/compatibility/*.txt is a promise that the user docs have made."""

import os

from conftest import ROOT

from compatibility import c_promises, command_promises, python_promises, user_docs


def compare(name, promises):
    path = ROOT / "tests/compatibility" / name
    recorded, current = set(path.read_text().splitlines()), set(promises)
    broken, new = sorted(recorded - current), sorted(filter(user_docs.shows, current - recorded))
    assert not broken, "\n  ".join(
        [
            f"These promises of {name} no longer hold. CONTRIBUTING.md has the rule for breaks:",
            *broken,
        ]
    )
    if new and os.environ.get("TENON_RECORD_PROMISES"):
        path.write_text("".join(f"{line}\n" for line in sorted(recorded.union(new))))
        return
    assert not new, "\n  ".join(
        [f"The docs now show these. Run `make promises` and commit {name}:", *new]
    )


def test_the_c_interface():
    compare("c.txt", c_promises.promises())


def test_the_command(tenon, tmp_path):
    compare("command.txt", command_promises.promises(tenon, tmp_path))


def test_the_python_package():
    compare("python.txt", python_promises.promises())
