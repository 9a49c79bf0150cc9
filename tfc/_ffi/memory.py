"""Pointers, and the Python values that can stand for one."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np

from tfc._ffi.values import CHAR, VOID, CType, Number

# What is stored in C's own memory lives until it is overwritten or that memory is deleted.
_kept_by_c: dict[int, list[Any]] = {}


class Block:
    """Memory that Python owns, so that its bounds are known."""

    def __init__(self, storage: np.ndarray[Any, Any], size: int) -> None:
        self.storage = storage
        self.start: int = storage.ctypes.data
        self.end = self.start + size
        self.kept: dict[int, list[Any]] = {}  # By the address of the value that needs them.

    @classmethod
    def zeroed(cls, element_size: int, count: int = 1) -> Self:
        """There is a spare element, for C to write a result to even if the count is 0."""
        return cls(np.zeros(element_size * (count + 1), np.uint8), element_size * count)


class Pointer:
    """An address that is not NULL, with a type. `p[i]` and `p[:n]` read elements, and `int(p)` is the address."""

    __slots__ = ("_address", "_block", "_deleted", "_target")
    _address: int
    _block: Block | None
    _deleted: bool
    _target: CType

    def __init__(self) -> None:
        raise TypeError("a Pointer comes from a C function or from cast")

    def __int__(self) -> int:
        if self._deleted:
            raise ValueError(f"this {self._target.name} has been deleted")
        return self._address

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pointer) and self._address == other._address

    def __hash__(self) -> int:
        return hash(self._address)

    def __repr__(self) -> str:
        return f"<{'deleted ' * self._deleted}{self._target.name}* {self._address:#x}>"

    def __reduce__(self) -> str:
        raise TypeError("a pointer cannot be pickled or copied")

    def __iter__(self) -> Iterator[Any]:
        raise TypeError("a pointer has no length; slice it, as in pointer[:count]")

    def __getitem__(self, index: int | slice) -> Any:
        if not isinstance(index, slice):
            return self._target.load(self._element(index), self._block)
        if index.stop is None:
            raise TypeError("a slice of a pointer needs an end")
        return [self[each] for each in range(index.start or 0, index.stop, index.step or 1)]

    def __setitem__(self, index: int, value: Any) -> None:
        self._store(self._target, self._element(index), value)

    def _span(self, offset: int, size: int) -> int:
        """The address of that many bytes, which are checked if the bounds are known."""
        start = int(self) + offset
        if offset < 0 or size < 0 or (self._block and start + size > self._block.end):
            raise IndexError(f"bytes {offset} to {offset + size} are outside the memory of {self!r}")
        return start

    def _element(self, index: int) -> int:
        return self._span(index * self._target.size, self._target.size)

    def _store(self, kind: CType, address: int, value: Any) -> None:
        kept: list[Any] = []
        kind.store(address, value, kept)
        keeper = self._block.kept if self._block else _kept_by_c
        if kept:
            keeper[address] = kept
        else:
            keeper.pop(address, None)

    def _mark_deleted(self) -> list[Any]:
        """Returns what the struct's fields kept alive, which C may use while it deletes them."""
        self._deleted = True
        size = self._target.size if self._target.raw else 0
        return [_kept_by_c.pop(address, None) for address in range(self._address, self._address + size)]


def point_to(target: CType, address: int, block: Block | None = None) -> Pointer:
    pointer: Pointer = object.__new__(getattr(target, "pointer_class", Pointer))
    pointer._target, pointer._address, pointer._block, pointer._deleted = target, address, block, False
    return pointer


class PointerType(CType):
    raw = ctypes.c_void_p

    def __init__(self, target: CType, const: bool) -> None:
        self.target, self.const = target, const

    @property
    def name(self) -> str:  # type: ignore[override]
        return f"{self.target.name}*"

    def to_c(self, value: Any, kept: list[Any]) -> int | None:
        if (pointer := self.pointer_for(value)) is None:
            return None
        if pointer._block:
            kept.append(pointer._block)
        return int(pointer)

    def from_c(self, raw: int | None) -> Any:
        return point_to(self.target, raw) if raw else None

    def pointer_for(self, value: Any) -> Pointer | None:
        if value is None:
            return None
        if isinstance(value, Pointer):
            if self.target is not VOID and value._target.name != self.target.name:
                raise TypeError(f"expected {self.name}, got {value._target.name}*")
            return value
        if isinstance(value, list | tuple) and self.target.raw and self.target is not CHAR:
            return self._copy_elements(value)
        if self.target is VOID or isinstance(self.target, Number):
            return point_to(self.target, (block := self._block_of(value)).start, block)
        raise self.refusal(value)

    def _copy_elements(self, values: Sequence[Any]) -> Pointer:
        block = Block.zeroed(self.target.size, len(values))
        pointer = point_to(self.target, block.start, block)
        for index, value in enumerate(values):
            if value is not None or self.const:  # None leaves room for a result.
                pointer[index] = value
        return pointer

    def _block_of(self, value: Any) -> Block:
        if isinstance(value, str) and self.target in (VOID, CHAR):
            value = value.encode("utf-8", "surrogateescape")
        try:
            array = value if isinstance(value, np.ndarray) else np.asarray(memoryview(value))
        except TypeError:
            raise self.refusal(value) from None
        if array.dtype.hasobject or (self.target is not VOID and array.dtype != np.dtype(self.target.raw)):
            raise TypeError(f"expected {self.name}, got an array of {array.dtype}")
        if not array.flags.c_contiguous:
            raise ValueError("the array is not contiguous")
        if self.const and self.target is CHAR:
            return Block(np.append(array, np.uint8(0)), array.nbytes)
        if self.const or array.flags.writeable:
            return Block(array, array.nbytes)
        if self.target is VOID:  # C also says void* for data that it only reads.
            return Block(array.copy(), array.nbytes)
        raise TypeError(f"expected writable memory for {self.name}, got read-only {type(value).__name__}")


class _Text(PointerType):
    """A const char* that C gives, and that ends in a NUL."""

    def from_c(self, raw: int | None) -> str | None:
        return ctypes.string_at(raw).decode("utf-8", "surrogateescape") if raw else None


TEXT = _Text(CHAR, const=True)
