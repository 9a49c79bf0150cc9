"""C's types, and those among them that hold a number."""

from __future__ import annotations

import ctypes
import enum
import numbers
import operator
from typing import Any


class CType:
    """Converts values of one C type. `kept` collects the objects that must live while C uses a value.

    This base is void.
    """

    raw: Any = None  # The type in ctypes, or None if there are no values.
    name = "void"

    @property
    def size(self) -> int:
        if self.raw is None:
            raise TypeError(f"{self.name} has no size and no values")
        return ctypes.sizeof(self.raw)

    def to_c(self, value: Any, kept: list[Any]) -> Any:
        return None

    def from_c(self, raw: Any) -> Any:
        return None

    def load(self, address: int, block: Any) -> Any:
        """`block` is the memory that holds the address, if that is Python's."""
        return self.from_c(self.raw.from_address(address).value)

    def store(self, address: int, value: Any, kept: list[Any]) -> None:
        self.raw.from_address(address).value = self.to_c(value, kept)

    def refusal(self, value: object) -> TypeError:
        return TypeError(f"expected {self.name}, got {type(value).__name__}")


class Number(CType):
    def __init__(self, name: str, raw: Any) -> None:
        self.name, self.raw = name, raw

    def to_c(self, value: Any, kept: list[Any]) -> Any:
        if not isinstance(value, numbers.Real):
            raise self.refusal(value)
        return float(value)

    def from_c(self, raw: Any) -> Any:
        return raw


class Integer(Number):
    def to_c(self, value: Any, kept: list[Any]) -> int:
        if not hasattr(value, "__index__"):
            raise self.refusal(value)
        if self.raw(number := operator.index(value)).value != number:
            raise OverflowError(f"{number} does not fit in {self.name}")
        return number


class Enum(Integer):
    def __init__(self, members: type[enum.IntEnum]) -> None:
        super().__init__(members.__name__, ctypes.c_int)
        self._members = members

    def from_c(self, raw: int) -> int:
        try:
            return self._members(raw)
        except ValueError:  # The dtypes of references, for one, have no names.
            return raw


_INTEGERS = {
    "bool": ctypes.c_bool,
    "char": ctypes.c_ubyte,
    "unsigned char": ctypes.c_ubyte,
    "int": ctypes.c_int,
    "unsigned int": ctypes.c_uint,
    "size_t": ctypes.c_size_t,
    **{f"{sign}int{bits}_t": getattr(ctypes, f"c_{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)},
}
VOID = CType()
BUILT_IN: dict[str, CType] = {
    "void": VOID,
    "float": Number("float", ctypes.c_float),
    "double": Number("double", ctypes.c_double),
    **{name: Integer(name, raw) for name, raw in _INTEGERS.items()},
}
CHAR = BUILT_IN["char"]
