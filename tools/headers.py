"""Split the public headers into statements, for the generators of bindings."""

from __future__ import annotations

import graphlib
import keyword
import re
from pathlib import Path

_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
_CPLUSPLUS_ONLY = re.compile(r"^#ifdef __cplusplus$.*?^#endif", re.DOTALL | re.MULTILINE)
_INLINE_FUNCTION = re.compile(r"^static inline [^{]*\{(?:[^\n]*\}$|.*?^\})", re.DOTALL | re.MULTILINE)
_DEFINED_BY_PLUG_INS = re.compile(r"^void TF_Init\w+\(.*?\);", re.DOTALL | re.MULTILINE)
# A line for the preprocessor, or else all up to a semicolon outside braces, which nest two deep at most.
_STATEMENT = re.compile(r"#(?:.*\\\n)*.*|[^\s#](?:[^;{]|\{(?:[^{}]|\{[^{}]*\})*\})*;")


def python_name(name: str) -> str:
    return name + "_" * keyword.iskeyword(name)


def split_statements(code: str) -> list[str]:
    """Each comes on one line, with single spaces."""
    for ignored in (_COMMENT, _CPLUSPLUS_ONLY, _INLINE_FUNCTION, _DEFINED_BY_PLUG_INS):
        code = ignored.sub("", code)
    return [" ".join(statement.replace("\\\n", "").split()) for statement in _STATEMENT.findall(code)]


def read_headers(include: Path) -> dict[str, list[str]]:
    """The statements of each header under `include`. A header comes after those that it includes."""
    headers = {str(path.relative_to(include)): path.read_text() for path in sorted(include.rglob("*.h"))}
    included = {name: re.findall(r'^#include "(.+)"', text, re.MULTILINE) for name, text in headers.items()}
    return {name: split_statements(headers[name]) for name in graphlib.TopologicalSorter(included).static_order()}
