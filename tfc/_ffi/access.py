"""The functions of tfc.capi that reach the memory behind a pointer."""

from __future__ import annotations

import ctypes
from typing import Any

from tfc._ffi.memory import Pointer, point_to
from tfc._ffi.structs import Struct
from tfc._ffi.values import BUILT_IN, CHAR, CType


def _c_type(kind: str | type[Struct]) -> CType:
    if isinstance(kind, type) and issubclass(kind, Struct):
        return kind._type
    if kind not in BUILT_IN:
        raise ValueError(f"expected a struct's class or one of {', '.join(BUILT_IN)}; got {kind!r}")
    return BUILT_IN[kind]


def sizeof(kind: str | type[Struct]) -> int:
    """The bytes in a struct, given its class, or in a type such as "int64_t"."""
    return _c_type(kind).size


def cast(pointer: Pointer | int | None, kind: str | type[Struct]) -> Any:
    """The same address, as a pointer to a struct or to a type such as "float" or "void"."""
    block = pointer._block if isinstance(pointer, Pointer) else None
    return point_to(_c_type(kind), int(pointer), block) if pointer else None


def view(pointer: Pointer | None, size: int) -> memoryview:
    """`size` bytes at the pointer, writable and not copied. They last only as long as their owner in C."""
    if pointer is None and size == 0:
        return memoryview(bytearray())
    if not isinstance(pointer, Pointer):
        raise TypeError(f"expected a Pointer, got {type(pointer).__name__}")
    address = pointer._span(0, size)
    memory: Any = (ctypes.c_ubyte * size).from_address(address)
    memory.owner = pointer
    return memoryview(memory).cast("B")


def read(pointer: Pointer | None, size: int | None = None) -> bytes:
    """A copy of `size` bytes at the pointer. For a char*, the default is all before the first NUL."""
    if size is not None:
        return bytes(view(pointer, size))
    if not isinstance(pointer, Pointer) or pointer._target is not CHAR:
        raise TypeError("only a char* can be read without a size")
    return ctypes.string_at(int(pointer))
