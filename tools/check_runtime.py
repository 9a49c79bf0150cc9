"""Refuse Cython that builds into libtfc.so without a word, and then reads or writes the wrong memory.

Usage: ``python -m tools.check_runtime [FILE...]``; by default, all of the runtime.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from Cython.Compiler import ExprNodes, Nodes
from Cython.Compiler.TreeFragment import parse_from_strings

from tools.cython_types import ARRAY, POINTER, Scope, walk

RUNTIME = Path(__file__).resolve().parent.parent / "tfc" / "_runtime"

_NEVER_RUNS = "module-level code never runs, so variables stay zero; use `cdef enum` or a `const` table in verbatim C"
_NULL_POINTER = "other modules would reach this through a null pointer; declare it `cdef extern` or `cdef inline`"
_COPIED_ARRAY = "Cython would copy this array through the unset pointer `{}`; give `&array[0]` instead"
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


def _members_given(call: Any, members: list[str]) -> Iterator[tuple[str, Any]]:
    if isinstance(call, ExprNodes.SimpleCallNode):
        yield from zip(members, call.args, strict=False)
    else:
        yield from zip(members, call.positional_args.args, strict=False)
        yield from ((str(pair.key.value), pair.value) for pair in call.keyword_args.key_value_pairs)


def _copied_arrays(function: Any, module_scope: Scope) -> Iterator[tuple[int, str]]:
    """The line and the member, wherever a struct literal has an array for a pointer."""
    scope = module_scope.inside(function)
    for call in walk(function.body):
        if isinstance(call, ExprNodes.CallNode) and call.function.is_name and call.function.name in scope.structs:
            members = scope.structs[call.function.name]
            for name, value in _members_given(call, list(members)):
                if name in members and (scope.resolve(members[name]).kind, scope.type_of(value).kind) == (
                    POINTER,
                    ARRAY,
                ):
                    yield value.pos[1], name


def _parse(path: Path) -> Any:
    return parse_from_strings(path.stem, path.read_text(), level="module_pxd" if path.suffix == ".pxd" else None).body


@functools.cache
def _shared_declarations() -> Scope:
    scope = Scope()
    for path in sorted(RUNTIME.rglob("*.pxd")):
        scope.declare(_parse(path))
    return scope


def find_traps(path: Path) -> Iterator[str]:
    """Yield a message for each trap in a .pyx or .pxd file."""
    module, scope = _parse(path), _shared_declarations().inner()
    scope.declare(module)
    for statement in _statements(module):
        if fault := _fault(statement, in_pxd=path.suffix == ".pxd"):
            yield f"{path}:{statement.pos[1]}: {fault}"
        if isinstance(statement, Nodes.CFuncDefNode):
            for line, member in _copied_arrays(statement, scope):
                yield f"{path}:{line}: {_COPIED_ARRAY.format(member)}"


def main() -> int:
    paths = list(map(Path, sys.argv[1:])) or sorted([*RUNTIME.rglob("*.pyx"), *RUNTIME.rglob("*.pxd")])
    traps = [trap for path in paths for trap in find_traps(path)]
    print(*traps, f"{len(traps)} traps in {len(paths)} files", sep="\n")
    return 1 if traps else 0


if __name__ == "__main__":
    sys.exit(main())
