"""Generate the type stubs of tfc.capi."""

from __future__ import annotations

from collections.abc import Iterator

from tools.c_conventions import TEXT, returns_text
from tools.c_interface import ArrayOf, Enumeration, Interface, Named, PointerTo, Prototype, Record, Type

_PREAMBLE = """\
# Generated from the public headers by tools/capi_stubs.py.

import enum
from collections.abc import Callable, Sequence
from typing import Any

from typing_extensions import Buffer

from tfc._ffi.access import cast as cast, read as read, sizeof as sizeof, view as view
from tfc._ffi.memory import Pointer as Pointer
from tfc._ffi.structs import Struct
"""
_NOT_INTEGERS = {"void": "None", "bool": "bool", "float": "float", "double": "float"}


def _given(kind: Type, interface: Interface) -> str:
    """What C hands to Python. "| Any" stands for None, without making callers check for it."""
    match kind:
        case Named(name):
            return (
                name if name in interface.structs or name in interface.definitions else _NOT_INTEGERS.get(name, "int")
            )
        case PointerTo(Named(name)) if name in interface.structs:
            return f"{name} | Any"
        case PointerTo() | ArrayOf():
            return "Pointer | Any"
        case Prototype(result):
            return f"Callable[..., {_given(result, interface)}] | Any"


def _taken(kind: Type, interface: Interface) -> str:
    match kind:
        case Named(name):
            return name if name in interface.structs else _NOT_INTEGERS.get(name, "int")
        case PointerTo(Named(name)) if name in interface.structs:
            return f"{name} | Sequence[{name} | None] | None" if name in interface.definitions else f"{name} | None"
        case PointerTo(Named("void" | "char")):
            return "str | Buffer | Pointer | None"
        case PointerTo() | ArrayOf():
            return "Sequence[Any] | Buffer | Pointer | None"
        case Prototype(_, parameters):
            given = ", ".join("str" if each == TEXT else _given(each, interface) for each in parameters.values())
            return f"Callable[[{given}], object] | None"


def _struct_lines(name: str, interface: Interface) -> Iterator[str]:
    yield f"class {name}(Struct):"
    if not isinstance(record := interface.definitions.get(name), Record):
        yield "    ..."
        return
    for field, kind in record.fields.items():
        yield f"    {field}: {_given(kind, interface) if isinstance(kind, Named) else 'Any'}"
    parameters = ", ".join(f"{field}: {_taken(kind, interface)} = ..." for field, kind in record.fields.items())
    yield f"    def __init__(self, {parameters}) -> None: ..."


def _lines(interface: Interface) -> Iterator[str]:
    yield _PREAMBLE
    for name in sorted(interface.structs):
        yield from _struct_lines(name, interface)
    for name, definition in interface.definitions.items():
        if isinstance(definition, Enumeration):
            yield f"class {name}(enum.IntEnum):"
            yield from (f"    {member} = ..." for member in definition.members)
        elif isinstance(definition, str):
            yield f"{name}: int"
    for name, kind in interface.typedefs.items():
        if isinstance(kind, Named) and (kind.name in interface.structs or kind.name in interface.definitions):
            yield f"{name} = {kind.name}"
    for name, function in interface.functions.items():
        parameters = [f"{parameter}: {_taken(kind, interface)}" for parameter, kind in function.parameters.items()]
        parameters += ["/"] * bool(parameters) + ["*values: float | str | bytes"] * function.variadic
        result = "str | Any" if returns_text(name, function) else _given(function.result, interface)
        yield f"def {name}({', '.join(parameters)}) -> {result}: ..."


def render_stubs(interface: Interface) -> str:
    return "\n".join(_lines(interface)) + "\n"
