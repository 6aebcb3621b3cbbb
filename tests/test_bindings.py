"""The layers of the Cython files."""

import re
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "pyacl"
FILES = re.findall(r'^include "(.*)"', (PACKAGE / "_core.pyx").read_text(), re.MULTILINE)
FUNCTION = re.compile(r"^(?:cdef|cpdef|def) [^=\n]*?(\w+)\(", re.MULTILINE)
TYPE_OR_CONSTANT = re.compile(r"^cdef (?:(?:class|struct) (\w+)|\w+ ([A-Z_]+) =)|^    ([A-Z_]+) = ", re.MULTILINE)


def code_of(file):
    return re.sub(r'""".*?"""|"[^"\n]*"|#[^\n]*', "", (PACKAGE / file).read_text(), flags=re.DOTALL)


def defined_by(code):
    return {*FUNCTION.findall(code), *map("".join, TYPE_OR_CONSTANT.findall(code))}


def used_by(code):
    """Return what is called, and the names of types and constants, leaving out methods and attributes."""
    return set(
        re.findall(r"(?<![.\w])(?:\w+(?=\()|_?[A-Z]\w*)", re.sub(r"^ +c?p?def .*?\(self", "", code, flags=re.MULTILINE))
    )


def test_every_file_is_included_once():
    assert sorted(FILES) == sorted(f"_bindings/{path.name}" for path in PACKAGE.glob("_bindings/*.pxi"))


def test_each_file_uses_only_those_before_it():
    used = set()
    for file in FILES:
        code = code_of(file)
        assert defined_by(code), file
        assert not defined_by(code) & used, f"an earlier file uses {file}"
        used |= used_by(code)
