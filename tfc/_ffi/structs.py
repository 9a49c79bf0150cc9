"""Structs and unions, and the arrays inside them."""

from __future__ import annotations

import ctypes
from typing import Any, ClassVar

from tfc._ffi.memory import Block, Pointer, point_to
from tfc._ffi.values import CType


class ArrayType(CType):
    def __init__(self, element: CType, length: int) -> None:
        self.name, self.raw = f"{element.name}[{length}]", element.raw * length
        self._element, self._length = element, length

    def load(self, address: int, block: Block | None) -> Pointer:
        return point_to(self._element, address, block)

    def store(self, address: int, value: Any, kept: list[Any]) -> None:
        if len(value) > self._length:
            raise ValueError(f"{len(value)} elements do not fit in {self.name}")
        for index, element in enumerate(value):
            self._element.store(address + index * self._element.size, element, kept)


class StructType(CType):
    def __init__(self, pointer_class: type[Struct]) -> None:
        self.pointer_class = pointer_class
        self.fields: dict[str, CType] = {}

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.pointer_class.__name__

    def to_c(self, value: Any, kept: list[Any]) -> Any:
        if not isinstance(value, self.pointer_class):
            raise self.refusal(value)
        kept.append(value)
        return self.raw.from_address(int(value))

    def from_c(self, raw: Any) -> Struct:
        struct = self.pointer_class()
        ctypes.memmove(int(struct), ctypes.addressof(raw), self.size)
        return struct

    def load(self, address: int, block: Block | None) -> Pointer:
        return point_to(self, address, block)

    def store(self, address: int, value: Any, kept: list[Any]) -> None:
        ctypes.memmove(address, ctypes.addressof(self.to_c(value, kept)), self.size)
        if value._block:  # The copy needs these even after the original's fields change.
            kept += value._block.kept.values()


def _field(kind: CType, offset: int) -> property:
    return property(
        lambda struct: kind.load(int(struct) + offset, struct._block),
        lambda struct, value: struct._store(kind, int(struct) + offset, value),
        doc=kind.name,
    )


class Struct(Pointer):
    """A struct, which serves both as its value and as a pointer to it.

    Calling the class makes one that Python owns, from fields by position or name. The other fields are zero.
    """

    __slots__ = ()
    _type: ClassVar[StructType]

    def __init_subclass__(cls) -> None:
        cls._type = StructType(cls)

    def __init__(self, /, *values: Any, **named: Any) -> None:
        kind = self._type
        if kind.raw is None:
            raise TypeError(f"a {kind.name} comes only from a C function")
        given = dict(zip(kind.fields, values, strict=False))
        if len(given) < len(values) or not named.keys() <= kind.fields.keys() - given.keys():
            raise TypeError(f"{kind.name} takes each of these at most once: {', '.join(kind.fields)}")
        self._block = Block.zeroed(kind.size)
        self._target, self._address, self._deleted = kind, self._block.start, False
        for name, value in (given | named).items():
            setattr(self, name, value)

    def __repr__(self) -> str:
        if self._deleted or not self._type.fields:
            return super().__repr__()
        return f"{self._type.name}({', '.join(f'{name}={self._summary(name)}' for name in self._type.fields)})"

    def _summary(self, field: str) -> str:
        """Follows no pointer, since it may be stale."""
        value = getattr(self, field)
        return Pointer.__repr__(value) if isinstance(value, Pointer) else repr(value)

    @classmethod
    def _define(cls, fields: dict[str, CType], is_union: bool) -> None:
        layout = {"_fields_": [(name, kind.raw) for name, kind in fields.items()]}
        cls._type.raw = type(cls.__name__, (ctypes.Union if is_union else ctypes.Structure,), layout)
        cls._type.fields = fields
        for name, kind in fields.items():
            setattr(cls, name, _field(kind, getattr(cls._type.raw, name).offset))

    @classmethod
    def _end_of(cls, field: str) -> int:
        return int(getattr(cls._type.raw, field).offset + cls._type.fields[field].size)
