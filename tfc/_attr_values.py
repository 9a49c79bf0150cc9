"""Between Python's values and the attributes of operations, as serialized AttrValues."""

from __future__ import annotations

import operator
import struct
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from tfc._bindings.tensor import as_tensor
from tfc._dtypes import as_dtype, value_dtype
from tfc._specs import decode_shape, encode_shape
from tfc._wire import Message, bytes_field, float_field, integer_field
from tfc.errors import InvalidArgumentError

_OP_DEF_ATTRS = 4
_ATTR_DEF_NAME, _ATTR_DEF_TYPE = 1, 2
_LIST, _PLACEHOLDER = 1, 9
_FUNCTION_NAME = 1


class _Kind(NamedTuple):
    field: int  # In an AttrValue.
    list_field: int  # In its ListValue.
    encode: Callable[[int, Any], bytes]
    decode: Callable[[Message, int], list[Any]]


def _text(value: object) -> bytes:
    if not isinstance(value, str | bytes):
        raise TypeError(f"expected a string, got {type(value).__name__}")
    return value.encode() if isinstance(value, str) else value


def _flag(value: object) -> int:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"expected a bool, got {type(value).__name__}")
    return int(value)


_KINDS = {
    "string": _Kind(2, 2, lambda field, value: bytes_field(field, _text(value)), Message.byte_strings),
    "int": _Kind(3, 3, lambda field, value: integer_field(field, operator.index(value)), Message.integers),
    "float": _Kind(4, 4, float_field, Message.floats),
    "bool": _Kind(
        *(5, 5),
        lambda field, value: integer_field(field, _flag(value)),
        lambda message, field: list(map(bool, message.integers(field))),
    ),
    "type": _Kind(
        *(6, 6),
        lambda field, value: integer_field(field, int(as_dtype(value))),
        lambda message, field: list(map(value_dtype, message.integers(field))),
    ),
    "shape": _Kind(
        *(7, 7),
        lambda field, value: bytes_field(field, encode_shape(value)),
        lambda message, field: list(map(decode_shape, message.messages(field))),
    ),
    "func": _Kind(
        *(10, 9),
        lambda field, value: bytes_field(field, bytes_field(_FUNCTION_NAME, _text(value))),
        lambda message, field: [function.string(_FUNCTION_NAME) for function in message.messages(field)],
    ),
}


def encode_attribute(declared: str, value: Any) -> Any:
    """For a type as an OpDef spells it, such as "list(int)"."""
    element = declared.removeprefix("list(").removesuffix(")")
    if element == declared:
        return as_tensor(value) if element == "tensor" else _KINDS[element].encode(_KINDS[element].field, value)
    if isinstance(value, str | bytes):
        raise TypeError(f"expected a list, got {type(value).__name__}")
    if element == "tensor":
        return list(map(as_tensor, value))
    kind = _KINDS[element]
    return bytes_field(_LIST, b"".join(kind.encode(kind.list_field, each) for each in value))


def encode_attributes(op_type: str, op_def: bytes, attrs: Mapping[str, object]) -> dict[str, object]:
    """Each value as the serialized OpDef declares it: an AttrValue, or else a tensor or a list of tensors."""
    definitions = Message(op_def).messages(_OP_DEF_ATTRS)
    declared = {each.string(_ATTR_DEF_NAME): each.string(_ATTR_DEF_TYPE) for each in definitions}
    encoded = {}
    for name, value in attrs.items():
        if name not in declared:
            raise InvalidArgumentError(f"{op_type} has no attribute {name!r}; it has: {', '.join(declared) or 'none'}")
        try:
            encoded[name] = encode_attribute(declared[name], value)
        except (TypeError, ValueError, OverflowError, struct.error) as error:
            raise InvalidArgumentError(f"attribute {name!r} of {op_type} is a {declared[name]}: {error}") from None
    return encoded


def decode_attribute(serialized: bytes) -> object:
    """Any value but tensors. A function is its name."""
    attribute = Message(serialized)
    for kind in _KINDS.values():
        if values := kind.decode(attribute, kind.field):
            return values[-1]
    elements = attribute.message(_LIST)
    listed = [value for kind in _KINDS.values() for value in kind.decode(elements, kind.list_field)]
    return attribute.string(_PLACEHOLDER) or listed
