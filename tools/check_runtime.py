"""Refuse Cython that builds into libtfc.so without a word, but needs a module initialisation that never runs there.

Usage: ``python -m tools.check_runtime [FILE...]``; by default, all of the runtime.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from Cython.Compiler import Nodes
from Cython.Compiler.TreeFragment import parse_from_strings

RUNTIME = Path(__file__).resolve().parent.parent / "tfc" / "_runtime"

_NEVER_RUNS = "module-level code never runs, so variables stay zero; use `cdef enum` or a `const` table in verbatim C"
_NULL_POINTER = "other modules would reach this through a null pointer; declare it `cdef extern` or `cdef inline`"
_DECLARATIONS = (
    Nodes.CDefExternNode,
    Nodes.CEnumDefNode,
    Nodes.CFuncDefNode,
    Nodes.CImportStatNode,
    Nodes.CStructOrUnionDefNode,
    Nodes.CTypeDefNode,
    Nodes.FromCImportStatNode,
    Nodes.FusedTypeNode,
    Nodes.PassStatNode,
)


def _statements(node: Any) -> Iterator[Any]:
    if isinstance(node, Nodes.StatListNode):
        for child in node.stats:
            yield from _statements(child)
    else:
        yield node


def _has_initialiser(declarator: Any) -> bool:
    """A pointer or an array wraps the declarator that holds the name and the initial value."""
    if isinstance(declarator, Nodes.CNameDeclaratorNode):
        return declarator.default is not None
    return _has_initialiser(declarator.base)


def _fault(statement: Any, in_pxd: bool) -> str | None:
    if not isinstance(statement, Nodes.CVarDefNode):
        return None if isinstance(statement, _DECLARATIONS) else _NEVER_RUNS
    if any(map(_has_initialiser, statement.declarators)):
        return _NEVER_RUNS
    return _NULL_POINTER if in_pxd and statement.visibility != "extern" else None


def find_traps(path: Path) -> Iterator[str]:
    """Yield a message for each trap in a .pyx or .pxd file."""
    in_pxd = path.suffix == ".pxd"
    module = parse_from_strings(path.stem, path.read_text(), level="module_pxd" if in_pxd else None)
    for statement in _statements(module.body):
        if fault := _fault(statement, in_pxd):
            yield f"{path}:{statement.pos[1]}: {fault}"


def main() -> int:
    paths = list(map(Path, sys.argv[1:])) or sorted([*RUNTIME.rglob("*.pyx"), *RUNTIME.rglob("*.pxd")])
    traps = [trap for path in paths for trap in find_traps(path)]
    print(*traps, f"{len(traps)} traps in {len(paths)} files", sep="\n")
    return 1 if traps else 0


if __name__ == "__main__":
    sys.exit(main())
