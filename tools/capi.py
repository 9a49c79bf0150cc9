"""Generate the package tfc.capi from the public headers: a module over tfc/_ffi/, its stubs and its .pxd file."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from tools.c_conventions import TEXT, conventions, returns_text
from tools.c_interface import ArrayOf, Enumeration, Interface, Named, PointerTo, Prototype, Record, Type, read_interface
from tools.capi_stubs import render_stubs
from tools.declarations import render_pxd
from tools.jobs import ROOT, write_if_changed
from tools.library import BUILD

CAPI_FILES = [Path("tfc/capi/__init__").with_suffix(suffix) for suffix in (".py", ".pyi", ".pxd")]

_PREAMBLE = '''\
"""Every function, constant and struct of tfc's C API, under its C name.

None is NULL. Text is str or bytes, an array is a list, memory is any buffer, and a callback is any callable. What C
writes to a list or a buffer shows in it afterwards. `read`, `view` and `cast` reach the memory behind a Pointer.
Objects are deleted by hand, as in C.
"""

# Generated from the public headers by tools/capi.py.

import ctypes as _ctypes
import enum as _enum

import tfc as _tfc
from tfc._ffi import functions as _functions, memory as _memory, structs as _structs, values as _values
from tfc._ffi.access import cast, read, sizeof, view
from tfc._ffi.memory import Pointer

_library = _ctypes.CDLL(_tfc.get_library())
'''


def _type(kind: Type, interface: Interface) -> str:
    """An expression for the CType."""
    match kind:
        case Named(name) if name in interface.structs:
            return f"{name}._type"
        case Named(name) if name in interface.definitions:
            return f"_values.Enum({name})"
        case Named(name):
            return f"_values.BUILT_IN[{name!r}]"
        case PointerTo(target, const):
            return f"_memory.PointerType({_type(target, interface)}, {const})"
        case ArrayOf(element, length):
            return f"_structs.ArrayType({_type(element, interface)}, {length})"
        case Prototype(result, parameters):
            types = ["_memory.TEXT" if each == TEXT else _type(each, interface) for each in parameters.values()]
            return f"_functions.CallbackType({_type(result, interface)}, [{', '.join(types)}])"


def _types_by_name(members: dict[str, Type], interface: Interface) -> str:
    return "{" + ", ".join(f"{name!r}: {_type(kind, interface)}" for name, kind in members.items()) + "}"


def _module_lines(interface: Interface) -> Iterator[str]:
    yield _PREAMBLE
    for name in sorted(interface.structs):
        yield f"class {name}(_structs.Struct): __slots__ = ()"
    for name, definition in interface.definitions.items():
        match definition:
            case Record(fields, is_union):
                yield f"{name}._define({_types_by_name(fields, interface)}, {is_union})"
            case Enumeration(members):
                yield f"class {name}(_enum.IntEnum):"
                yield from (f"    {member} = {value}" for member, value in members.items())
            case value:
                yield f"{name} = {value}"
    for name, kind in interface.typedefs.items():
        if isinstance(kind, Named) and (kind.name in interface.structs or kind.name in interface.definitions):
            yield f"{name} = {kind.name}"
            yield f"{name}.__name__ = {name}.__qualname__ = {name!r}"  # Messages say TF_Status, as the functions do.
    for name, function in interface.functions.items():
        result = "_memory.TEXT" if returns_text(name, function) else _type(function.result, interface)
        arguments = [repr(name), repr(interface.declarations[name]), result]
        arguments.append(_types_by_name(function.parameters, interface))
        arguments += [f"{option}={value}" for option, value in conventions(name, function, interface).items()]
        yield f"{name} = _functions.Function(_library, {', '.join(arguments)})"


def render_module(interface: Interface) -> str:
    return "\n".join(_module_lines(interface)) + "\n"


def build_capi() -> list[Path]:
    """Bring the files up to date, and return them in the order of CAPI_FILES."""
    interface = read_interface(ROOT / "include")
    texts = [render_module(interface), render_stubs(interface), render_pxd(ROOT / "include")]
    return [write_if_changed(ROOT / BUILD / file, text) for file, text in zip(CAPI_FILES, texts, strict=True)]
