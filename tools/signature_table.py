"""Turn the table of op signatures into C source that holds a serialized OpList.

This runs during the build, so it uses the standard library alone.

The table has one JSON object per line. Every key but ``name`` is left out when empty:

``inputs``, ``outputs``
    Strings ``"name: type"``. The type is a dtype or an attribute of kind ``type`` or ``list(type)``; ``N * type`` is a
    list whose length is the attribute ``N``, and ``Ref(...)`` marks a reference.
``full_types``
    By output name, what a handle or variant holds: ``[constructor, *arguments]``, where a string names an attribute.
``control_outputs``
    Names.
``attrs``
    By name, in the op's order: ``type`` and optionally ``default``, ``allowed`` and ``minimum``. Dtypes go by name, an
    infinite float is ``"inf"`` or ``"-inf"``, a shape is a list of sizes or null for an unknown rank, and a tensor is
    ``{"dtype", "shape", "values"}`` with integer values.
``flags``
    Keys of ``FLAG_FIELDS``.
``deprecated``
    The GraphDef version from which the op is refused.
"""

import json
import re
import struct
from collections.abc import Callable
from pathlib import Path
from typing import Any

TABLE = Path(__file__).parent.parent / "tfc" / "_runtime" / "ops" / "signatures.jsonl"

DTYPE_NAMES = (
    "invalid float double int32 uint8 int16 int8 string complex64 int64 bool qint8 quint8 qint32 bfloat16 qint16 "
    "quint16 uint16 complex128 half resource variant uint32 uint64 float8_e5m2 float8_e4m3fn float8_e4m3fnuz "
    "float8_e4m3b11fnuz float8_e5m2fnuz int4 uint4 int2 uint2 float4_e2m1fn"
)
DTYPES = {name: number for number, name in enumerate(DTYPE_NAMES.split())}

FULL_TYPE_IDS = {
    "var": 1,
    "any": 2,
    "product": 3,
    "for_each": 20,
    "string": 214,
    "tensor": 1000,
    "array": 1001,
    "optional": 1002,
    "shape_tensor": 1005,
    "dataset": 10102,
    "ragged": 10103,
    "mutex_lock": 10202,
}

# The name of each boolean field of OpDef, less "is_", and its number.
FLAG_FIELDS = {
    "aggregate": 16,
    "stateful": 17,
    "commutative": 18,
    "allows_uninitialized_input": 19,
    "distributed_communication": 21,
}

_VARINT, _DELIMITED, _FIXED32 = 0, 2, 5
_ARGUMENT = re.compile(r"(?P<name>\w+): (?P<ref>Ref\()?(?:(?P<count>\w+) \* )?(?P<type>\w+)(?(ref)\))")


def _varint(value: int) -> bytes:
    value %= 1 << 64
    encoded = bytearray()
    while value > 0x7F:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    encoded.append(value)
    return bytes(encoded)


def _tag(field: int, wire_type: int) -> bytes:
    return _varint(field << 3 | wire_type)


def _integer(field: int, value: int) -> bytes:
    """Encode a field that protobuf leaves out when it is zero."""
    return _tag(field, _VARINT) + _varint(value) if value else b""


def _delimited(field: int, payload: bytes) -> bytes:
    return _tag(field, _DELIMITED) + _varint(len(payload)) + payload


def _text(field: int, value: str) -> bytes:
    return _delimited(field, value.encode())


def _packed(field: int, elements: list[bytes]) -> bytes:
    return _delimited(field, b"".join(elements)) if elements else b""


def _shape(sizes: list[int] | None) -> bytes:
    if sizes is None:
        return _integer(3, True)
    return b"".join(_delimited(2, _integer(1, size)) for size in sizes)


def _tensor(tensor: dict[str, Any]) -> bytes:
    values = [_varint(value) for value in tensor["values"]]
    return _integer(1, DTYPES[tensor["dtype"]]) + _delimited(2, _shape(tensor["shape"])) + _packed(7, values)


# For each kind of attribute: its field in AttrValue and in ListValue, its wire type, and its encoder.
_KINDS: dict[str, tuple[int, int, int, Callable[[Any], bytes]]] = {
    "string": (2, 2, _DELIMITED, str.encode),
    "int": (3, 3, _VARINT, _varint),
    "float": (4, 4, _FIXED32, lambda value: struct.pack("<f", float(value))),
    "bool": (5, 5, _VARINT, _varint),
    "type": (6, 6, _VARINT, lambda name: _varint(DTYPES[name])),
    "shape": (7, 7, _DELIMITED, _shape),
    "tensor": (8, 8, _DELIMITED, _tensor),
    "func": (10, 9, _DELIMITED, lambda name: _text(1, name)),
}


def element_kind(attr_type: str) -> str:
    """Return ``"int"`` for both ``"int"`` and ``"list(int)"``."""
    return attr_type.removeprefix("list(").removesuffix(")")


def _attr_value(kind: str, value: Any) -> bytes:
    field, _, wire_type, encode = _KINDS[kind]
    return _delimited(field, encode(value)) if wire_type == _DELIMITED else _tag(field, wire_type) + encode(value)


def _attr_list(kind: str, values: list[Any]) -> bytes:
    _, field, wire_type, encode = _KINDS[kind]
    elements = [encode(value) for value in values]
    if wire_type == _DELIMITED:
        return _delimited(1, b"".join(_delimited(field, element) for element in elements))
    return _delimited(1, _packed(field, elements))


def _attr_def(name: str, attr: dict[str, Any]) -> bytes:
    kind = element_kind(attr["type"])
    encoded = _text(1, name) + _text(2, attr["type"])
    if "default" in attr:
        encode = _attr_value if kind == attr["type"] else _attr_list
        encoded += _delimited(3, encode(kind, attr["default"]))
    if "minimum" in attr:
        encoded += _integer(5, True) + _integer(6, attr["minimum"])
    if "allowed" in attr:
        encoded += _delimited(7, _attr_list(kind, attr["allowed"]))
    return encoded


def _full_type(term: list[Any]) -> bytes:
    constructor, *arguments = term
    return _integer(1, FULL_TYPE_IDS[constructor]) + b"".join(
        _text(3, argument) if isinstance(argument, str) else _delimited(2, _full_type(argument))
        for argument in arguments
    )


def _arg_def(spelling: str, attrs: dict[str, Any], full_types: dict[str, Any]) -> bytes:
    argument = _ARGUMENT.fullmatch(spelling)
    if not argument:
        raise ValueError(f"malformed argument {spelling!r}")
    name, type_name = argument["name"], argument["type"]
    encoded = _text(1, name)
    if type_name not in attrs:
        encoded += _integer(3, DTYPES[type_name])
    else:
        encoded += _text(4 if attrs[type_name]["type"] == "type" else 6, type_name)
    if argument["count"]:
        encoded += _text(5, argument["count"])
    encoded += _integer(16, bool(argument["ref"]))
    if name in full_types:
        encoded += _delimited(17, _full_type(full_types[name]))
    return encoded


def encode_op_def(op: dict[str, Any]) -> bytes:
    """Serialize one line of the table as an OpDef, with the name as its first field."""
    attrs = op.get("attrs", {})
    fields = [_text(1, op["name"])]
    fields += [_delimited(2, _arg_def(arg, attrs, {})) for arg in op.get("inputs", [])]
    fields += [_delimited(3, _arg_def(arg, attrs, op.get("full_types", {}))) for arg in op.get("outputs", [])]
    fields += [_delimited(4, _attr_def(name, attr)) for name, attr in attrs.items()]
    if "deprecated" in op:
        fields.append(_delimited(8, _integer(1, op["deprecated"])))
    fields += [_integer(FLAG_FIELDS[flag], True) for flag in op.get("flags", [])]
    fields += [_text(20, name) for name in op.get("control_outputs", [])]
    return b"".join(fields)


def _encode_table(table: Path) -> dict[bytes, bytes]:
    """Return each op's OpDef by its name."""
    op_defs = {}
    for number, line in enumerate(table.read_text(encoding="utf-8").splitlines(), start=1):
        try:
            op = json.loads(line)
            name, op_def = op["name"].encode(), encode_op_def(op)
        except (KeyError, ValueError) as error:
            raise ValueError(f"{table}:{number}: invalid signature: {error!r}") from error
        if name in op_defs:
            raise ValueError(f"{table}:{number}: {op['name']} is defined twice")
        op_defs[name] = op_def
    return op_defs


# Three octal digits cannot absorb a digit that follows, and escaping "?" rules out trigraphs.
_C_SPELLINGS = [chr(byte) if 32 <= byte < 127 and byte not in b'"\\?' else f"\\{byte:03o}" for byte in range(256)]

_C_SOURCE = """\
#include "ops/signature_table.h"

/* Generated by tools/signature_table.py. */
#pragma GCC diagnostic ignored "-Woverlength-strings"

const unsigned char tfc_op_list[] =
{literals};
const size_t tfc_op_list_size = sizeof tfc_op_list - 1;

const tfc_signature tfc_signatures[] = {{
{spans}
}};
const size_t tfc_signature_count = sizeof tfc_signatures / sizeof *tfc_signatures;
"""


def render_c(table: Path) -> str:
    """Return C source that defines what ``ops/signature_table.h`` declares.

    Raises ``ValueError``, naming the line, if the table is malformed.
    """
    literals, spans = [], []
    end = 0
    for name, op_def in sorted(_encode_table(table).items()):
        entry = _delimited(1, op_def)
        end += len(entry)
        offset = end - len(op_def)
        name_offset = offset + len(_delimited(1, name)) - len(name)
        literals.append('    "' + entry.decode("latin-1").translate(_C_SPELLINGS) + '"')
        spans.append(f"    {{{name_offset}, {len(name)}, {offset}, {len(op_def)}}},")
    return _C_SOURCE.format(literals="\n".join(literals), spans="\n".join(spans))
