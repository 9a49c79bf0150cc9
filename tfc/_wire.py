"""Read and write protocol buffers by field number, without a schema. Reading copies nothing."""

from __future__ import annotations

import struct
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

_VARINT, _FIXED64, _DELIMITED, _FIXED32 = 0, 1, 2, 5
_FIXED_SIZES = {_FIXED64: 8, _FIXED32: 4}
_MAX_VARINT_SIZE = 10


def _read_varint(data: memoryview) -> tuple[int, memoryview]:
    """Return an unsigned 64-bit number and the bytes after it."""
    value = 0
    for index, byte in enumerate(data[:_MAX_VARINT_SIZE]):
        value |= (byte & 0x7F) << (7 * index)
        if byte < 0x80:
            return value % 2**64, data[index + 1 :]
    raise ValueError("a number is malformed or cut short")


def _split(data: memoryview, size: int) -> tuple[memoryview, memoryview]:
    if size > len(data):
        raise ValueError("a field is cut short")
    return data[:size], data[size:]


def _signed(value: int) -> int:
    return (value + 2**63) % 2**64 - 2**63


def _varint(value: int) -> bytes:
    *leading, last = ((value >> shift) & 0x7F for shift in range(0, value.bit_length() or 1, 7))
    return bytes([*(group | 0x80 for group in leading), last])


def integer_field(field: int, value: int) -> bytes:
    if _signed(value) != value:
        raise OverflowError(f"{value} does not fit in int64")
    return _varint(field * 8 + _VARINT) + _varint(value % 2**64)


def float_field(field: int, value: float) -> bytes:
    return _varint(field * 8 + _FIXED32) + struct.pack("<f", value)


def bytes_field(field: int, value: bytes) -> bytes:
    return _varint(field * 8 + _DELIMITED) + _varint(len(value)) + value


def _fields(rest: memoryview) -> Iterator[tuple[int, int, int | memoryview]]:
    """The number, the wire type and the value of each field."""
    while rest:
        tag, rest = _read_varint(rest)
        field, wire_type = divmod(tag, 8)
        value: int | memoryview
        if field == 0:
            raise ValueError("a field has the number 0")
        if wire_type == _VARINT:
            value, rest = _read_varint(rest)
        elif wire_type == _DELIMITED:
            size, rest = _read_varint(rest)
            value, rest = _split(rest, size)
        elif wire_type in _FIXED_SIZES:
            value, rest = _split(rest, _FIXED_SIZES[wire_type])
        else:
            raise ValueError(f"a field has the unknown wire type {wire_type}")
        yield field, wire_type, value


def rewrite(serialized: bytes, changes: Mapping[int, Callable[[bytes], bytes]]) -> bytes:
    """Pass the strings or messages in some fields through functions, and keep everything else."""
    parts = []
    for field, wire_type, value in _fields(memoryview(serialized)):
        data = _varint(value) if isinstance(value, int) else bytes(value)
        if wire_type == _DELIMITED:
            parts.append(bytes_field(field, changes[field](data) if field in changes else data))
        else:
            parts.append(_varint(field * 8 + wire_type) + data)
    return b"".join(parts)


class Message:
    """One level of a serialized message. Malformed bytes raise ValueError; absent fields read as their defaults."""

    def __init__(self, serialized: bytes | memoryview) -> None:
        self._integers: defaultdict[int, list[int]] = defaultdict(list)
        self._fixed: defaultdict[int, list[memoryview]] = defaultdict(list)
        self._payloads: defaultdict[int, list[memoryview]] = defaultdict(list)
        for field, wire_type, value in _fields(memoryview(serialized)):
            if isinstance(value, int):
                self._integers[field].append(value)
            else:
                (self._payloads if wire_type == _DELIMITED else self._fixed)[field].append(value)

    def has(self, field: int) -> bool:
        """For a string or a message."""
        return bool(self._payloads[field])

    def integer(self, field: int) -> int:
        """A signed integer, an enum or a bool."""
        return _signed([0, *self._integers[field]][-1])

    def integers(self, field: int) -> list[int]:
        """Packed or not."""
        values = list(self._integers[field])
        for rest in self._payloads[field]:
            while rest:
                value, rest = _read_varint(rest)
                values.append(value)
        return list(map(_signed, values))

    def floats(self, field: int) -> list[float]:
        """Packed or not."""
        return [value for (value,) in struct.iter_unpack("<f", b"".join(self._fixed[field] + self._payloads[field]))]

    def byte_strings(self, field: int) -> list[bytes]:
        return list(map(bytes, self._payloads[field]))

    def strings(self, field: int) -> list[str]:
        return [str(payload, "utf-8") for payload in self._payloads[field]]

    def string(self, field: int) -> str:
        return ["", *self.strings(field)][-1]

    def messages(self, field: int) -> list[Message]:
        return [Message(payload) for payload in self._payloads[field]]

    def message(self, field: int) -> Message:
        """The occurrences of a field that is not repeated merge, as if they were one."""
        payloads = self._payloads[field]
        return Message(payloads[0] if len(payloads) == 1 else b"".join(payloads))

    def map(self, field: int) -> dict[str, Message]:
        """A map from strings to messages, sorted by key."""
        entries = {entry.string(1): entry.message(2) for entry in self.messages(field)}
        return {key: entries[key] for key in sorted(entries)}
