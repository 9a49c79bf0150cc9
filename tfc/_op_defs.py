"""The signature of every op, as the library declares it."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

import numpy as np

from tfc._attr_values import decode_attribute
from tfc._bindings.execution import serialized_op_list
from tfc._dtypes import DType, value_dtype
from tfc._wire import Message

_LIST_OP = 1
_NAME = 1  # Of an op, an argument and an attribute alike.
_OP_INPUT, _OP_OUTPUT, _OP_ATTR, _OP_IS_STATEFUL = 2, 3, 4, 17
_ARG_TYPE, _ARG_TYPE_ATTR, _ARG_NUMBER_ATTR, _ARG_TYPE_LIST_ATTR, _ARG_IS_REFERENCE = 3, 4, 5, 6, 16
_ATTR_KIND, _ATTR_DEFAULT, _ATTR_ALLOWED = 2, 3, 7


class Argument(NamedTuple):
    """An input or output. It has a fixed dtype, or else names the attribute that gives its dtype or dtypes."""

    name: str
    dtype: DType | None
    is_reference: bool
    type_attr: str
    number_attr: str
    type_list_attr: str

    @property
    def is_list(self) -> bool:
        return bool(self.number_attr or self.type_list_attr)


class Attribute(NamedTuple):
    kind: str
    has_default: bool
    default: Any
    allowed: list[Any]  # Empty if any value is.


class OpDef(NamedTuple):
    name: str
    inputs: list[Argument]
    outputs: list[Argument]
    attributes: dict[str, Attribute]
    is_stateful: bool

    @property
    def main_type_attr(self) -> str | None:
        """The attribute that a kernel is chosen by: "T", or else the first that is a type."""
        names = [name for name, attribute in self.attributes.items() if attribute.kind == "type"]
        return "T" if "T" in names else next(iter(names), None)


def _argument(message: Message) -> Argument:
    number = message.integer(_ARG_TYPE)
    attribute_names = map(message.string, (_ARG_TYPE_ATTR, _ARG_NUMBER_ATTR, _ARG_TYPE_LIST_ATTR))
    dtype = value_dtype(number) if number else None
    return Argument(message.string(_NAME), dtype, bool(message.integer(_ARG_IS_REFERENCE)), *attribute_names)


def _readable(value: object) -> Any:
    """As one would write it: strings as text, shapes as lists, and floats in their shortest digits."""
    if isinstance(value, list | tuple):
        return list(map(_readable, value))
    if isinstance(value, float):
        return float(str(np.float32(value)))
    return value.decode() if isinstance(value, bytes) else value


def _attribute(message: Message) -> Attribute:
    kind, defaults = message.string(_ATTR_KIND), message.byte_strings(_ATTR_DEFAULT)
    default = decode_attribute(defaults[0]) if defaults and kind not in ("tensor", "func") else None
    allowed = decode_attribute(b"".join(message.byte_strings(_ATTR_ALLOWED)))
    return Attribute(kind, bool(defaults), _readable(default), _readable(allowed))


@functools.lru_cache(maxsize=2)
def _messages_in(op_list: bytes) -> dict[str, Message]:
    return {op.string(_NAME): op for op in Message(op_list).messages(_LIST_OP)}


_known: dict[str, Message] = {}


def public_names_in(op_list: bytes) -> list[str]:
    """Without the ops that only TensorFlow's own graph rewrites make."""
    return [name for name in _messages_in(op_list) if not name.startswith("_")]


def op_names() -> list[str]:
    return public_names_in(serialized_op_list())


def is_op(name: str) -> bool:
    if name not in _known:  # A plug-in may have added it since.
        _known.update(_messages_in(serialized_op_list()))
    return name in _known


@functools.cache
def op_def(name: str) -> OpDef:
    if not is_op(name):
        raise KeyError(name)
    op = _known[name]
    return OpDef(
        name,
        inputs=list(map(_argument, op.messages(_OP_INPUT))),
        outputs=list(map(_argument, op.messages(_OP_OUTPUT))),
        attributes={attribute.string(_NAME): _attribute(attribute) for attribute in op.messages(_OP_ATTR)},
        is_stateful=bool(op.integer(_OP_IS_STATEFUL)),
    )
