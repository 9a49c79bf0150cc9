"""Read protocol buffers by field number, without a schema and without copying."""

from __future__ import annotations

from collections import defaultdict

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


class Message:
    """One level of a serialized message. Malformed bytes raise ValueError; absent fields read as their defaults."""

    def __init__(self, serialized: bytes | memoryview) -> None:
        self._integers: dict[int, int] = {}
        self._payloads: defaultdict[int, list[memoryview]] = defaultdict(list)
        rest = memoryview(serialized)
        while rest:
            tag, rest = _read_varint(rest)
            field, wire_type = divmod(tag, 8)
            if field == 0:
                raise ValueError("a field has the number 0")
            if wire_type == _VARINT:
                self._integers[field], rest = _read_varint(rest)
            elif wire_type == _DELIMITED:
                size, rest = _read_varint(rest)
                payload, rest = _split(rest, size)
                self._payloads[field].append(payload)
            elif wire_type in _FIXED_SIZES:
                _, rest = _split(rest, _FIXED_SIZES[wire_type])
            else:
                raise ValueError(f"a field has the unknown wire type {wire_type}")

    def integer(self, field: int) -> int:
        """A signed integer, an enum or a bool."""
        return (self._integers.get(field, 0) + 2**63) % 2**64 - 2**63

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
