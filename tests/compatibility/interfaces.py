"""Reads Tenon's interfaces as they are today, from the headers, the libraries and the help."""

import re
import subprocess

from conftest import ROOT


def call(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def headers():
    return sorted((ROOT / "include").rglob("*.h"))


def declared_functions():
    text = "\n".join(header.read_text() for header in headers())
    return set(re.findall(r"^TN_API [^(;]*?(\w+)\(", text, re.MULTILINE))


def exported_symbols(library):
    table = "--dynamic" if library.suffix == ".so" else "--extern-only"
    lines = call("nm", "--defined-only", table, library).splitlines()
    return {words[2] for words in map(str.split, lines) if len(words) == 3}


def commands(tenon):
    listing = tenon("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return [line.split()[0] for line in listing.splitlines()]


def flags(tenon, command):
    """Each flag's letter, name and what the help calls its value; "" where there is none."""
    text = tenon(command, "--help", status=None).stdout.split("Options:\n")[1].split("\n\n")[0]
    found = re.findall(r"^(?:  (-\w), |      )(--[\w-]+) (\S*)", text, re.MULTILINE)
    return [flag for flag in found if flag[1] != "--help"]
