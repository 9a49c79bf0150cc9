"""Turn the public headers into a .pxd file, so that Cython's view of the C API cannot drift from C's.

This reads the plain C that the headers keep to, and refuses any declaration that it does not understand.
"""

from __future__ import annotations

import re
from pathlib import Path

from tools.headers import python_name, read_headers
from tools.jobs import BuildError

_PREAMBLE = """\
# Generated from the public headers by tools/declarations.py.

from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

cdef extern from "<stdbool.h>":
    ctypedef bint bool
"""


def _as_cython(declaration: str) -> str:
    declaration = re.sub(r"\bstruct ", "", declaration).replace("(void)", "()").replace("( ", "(")
    return re.sub(r"\w+", lambda word: python_name(word[0]), declaration)


def _block(opening: str, members: list[str]) -> list[str]:
    return [f"{opening}:", *(f"    {member}" for member in members or ["pass"])]


def _translate_macro(name: str, value: str) -> list[str]:
    """Declare the macros that rename a constant or a type. The others mean nothing to Cython."""
    if re.fullmatch(r"TSL_[A-Z_]+", value):
        return [f"const TSL_Code {name}"]
    if re.fullmatch(r"TSL_\w+|unsigned char", value):
        return [f"ctypedef {value} {name}"]
    return []


def _translate(statement: str) -> list[str]:
    if match := re.fullmatch(r"#define (\w+) (.+)", statement):
        return _translate_macro(*match.groups())
    if re.fullmatch(r"#.*|struct \w+;", statement):
        return []
    if match := re.fullmatch(r"TF_CAPI_EXPORT extern (.+);", statement):
        return [_as_cython(match[1])]
    if match := re.fullmatch(r"(typedef )?enum (?:\w+ )?\{(.+)\} ?(\w*);", statement):
        return _block(f"ctypedef enum {match[3]}" if match[1] else "enum", re.findall(r"(?:^|,) (\w+)", match[2]))
    if match := re.fullmatch(r"typedef (struct|union) (?:\w+ )?\{(.+)\} (\w+);", statement):
        # Cython has no spelling for a member whose type is anonymous, so such a struct shows none.
        members = [] if "{" in match[2] else match[2].split(";")[:-1]
        return _block(f"ctypedef {match[1]} {match[3]}", [_as_cython(member.strip()) for member in members])
    if match := re.fullmatch(r"typedef struct (\w+) \1;", statement):
        return [f"ctypedef struct {match[1]}"]
    if match := re.fullmatch(r"typedef ([^{]+);", statement):
        return [f"ctypedef {_as_cython(match[1])}"]
    raise BuildError(f"no rule turns this declaration into Cython: {statement}")


def render_pxd(include: Path) -> str:
    """Return declarations of the types, constants and exported functions of every header under `include`."""
    lines = [_PREAMBLE]
    for name, statements in read_headers(include).items():
        declarations = [line for statement in statements for line in _translate(statement)]
        lines += [*_block(f'cdef extern from "{name}" nogil', declarations), ""]
    return "\n".join(lines)
