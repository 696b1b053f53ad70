"""What the headers and the shared library promise, as clang and the linker see it."""

import json
import re

from conftest import ROOT

from .interfaces import call, exported_symbols, headers

# One target, so that the layouts are the same wherever the test runs.
CLANG = "clang", "--target=x86_64-linux-gnu", "-ffreestanding", "-Iinclude", "-x", "c", "-"
SYSTEM_HEADERS = "stdbool.h", "stddef.h", "stdint.h"


def clang(files, *words):
    source = "".join(f'#include "{file}"\n' for file in files)
    return call(*CLANG, *words, input=source, cwd=ROOT)


def enum_values(declaration):
    value = -1
    for member in declaration["inner"]:
        stated = re.search(r'"value": "(-?\d+)"', json.dumps(member))
        value = int(stated[1]) if stated else value + 1
        yield f"enum {member['name']} = {value}"


def declarations(files):
    for declaration in json.loads(clang(files, "-fsyntax-only", "-Xclang", "-ast-dump=json"))[
        "inner"
    ]:
        kind, name = declaration["kind"], declaration.get("name", "")
        if kind == "EnumDecl":
            yield from enum_values(declaration)
        elif kind in ("FunctionDecl", "TypedefDecl"):
            yield f"{kind[:-4].lower()} {name}: {declaration['type']['qualType']}"


def layouts(files):
    """A whole struct is one promise, since a new member changes it too."""
    dump = clang(files, "-fsyntax-only", "-Xclang", "-fdump-record-layouts-complete")
    for record in dump.split("*** Dumping AST Record Layout")[1:]:
        rows = [[part.strip() for part in row.split("|")] for row in record.strip().splitlines()]
        members = "; ".join(f"{member} at {offset}" for offset, member in rows[1:-1])
        yield f"{rows[0][1]} {rows[-1][1]}: {members}"


def macros(files):
    for line in clang(files, "-E", "-dM").splitlines():
        if not re.match(r"#define TENON_\w*_H ", line):
            yield line.replace("#define", "macro")


def promises():
    yield from (f"header {header.relative_to(ROOT / 'include')}" for header in headers())
    for find in [declarations, layouts, macros]:
        yield from set(find(headers())) - set(find(SYSTEM_HEADERS))
    library = ROOT / "build/libtenon.so"
    yield from re.findall(r"soname: \[.*\]", call("readelf", "--dynamic", library))
    yield from (f"symbol {name}" for name in exported_symbols(library))
