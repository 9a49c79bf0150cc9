"""Turn the public headers into a .pxd file, so that Cython's view of the C API cannot drift from C's.

This reads the plain C that the headers keep to, and refuses any declaration that it does not understand.
"""

from __future__ import annotations

import graphlib
import keyword
import re
from collections.abc import Iterator
from pathlib import Path

from tools.jobs import BuildError

_PREAMBLE = """\
# Generated from the public headers by tools/declarations.py.

from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

cdef extern from "<stdbool.h>":
    ctypedef bint bool
"""
_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
_CPLUSPLUS_ONLY = re.compile(r"^#ifdef __cplusplus$.*?^#endif", re.DOTALL | re.MULTILINE)
_INLINE_FUNCTION = re.compile(r"^static inline [^{]*\{(?:[^\n]*\}$|.*?^\})", re.DOTALL | re.MULTILINE)
# A line for the preprocessor, or else all up to a semicolon outside braces, which nest two deep at most.
_STATEMENT = re.compile(r"#(?:.*\\\n)*.*|[^\s#](?:[^;{]|\{(?:[^{}]|\{[^{}]*\})*\})*;")


def _as_cython(declaration: str) -> str:
    declaration = re.sub(r"\bstruct ", "", declaration).replace("(void)", "()").replace("( ", "(")
    return re.sub(r"\w+", lambda word: word[0] + "_" * keyword.iskeyword(word[0]), declaration)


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


def _declarations(header: str) -> Iterator[str]:
    for ignored in (_COMMENT, _CPLUSPLUS_ONLY, _INLINE_FUNCTION):
        header = ignored.sub("", header)
    for statement in _STATEMENT.findall(header):
        yield from _translate(" ".join(statement.split()))


def render_pxd(include: Path) -> str:
    """Return declarations of the types, constants and exported functions of every header under `include`."""
    headers = {str(path.relative_to(include)): path.read_text() for path in sorted(include.rglob("*.h"))}
    included = {name: re.findall(r'^#include "(.+)"', text, re.MULTILINE) for name, text in headers.items()}
    lines = [_PREAMBLE]
    for name in graphlib.TopologicalSorter(included).static_order():
        lines += [*_block(f'cdef extern from "{name}" nogil', list(_declarations(headers[name]))), ""]
    return "\n".join(lines)
