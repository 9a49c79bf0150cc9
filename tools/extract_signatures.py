"""Rewrite the table of op signatures from the installed TensorFlow: ``python -m tools.extract_signatures``.

``tools.signature_table`` describes the format.
"""

import json
import math
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow
from tensorflow.core.framework import full_type_pb2, op_def_pb2, types_pb2

from tools.signature_table import FLAG_FIELDS, TABLE, element_kind, encode_op_def

# Importing TensorFlow's Python package registers about a hundred more ops, nearly all for its own tests, which C
# programs never see. So the registry is read in a process that loads only the C library.
_PRINT_OP_LIST = """
import ctypes, sys

class Buffer(ctypes.Structure):
    _fields_ = [("data", ctypes.c_void_p), ("length", ctypes.c_size_t)]

get_all_op_list = ctypes.CDLL(sys.argv[1]).TF_GetAllOpList
get_all_op_list.restype = ctypes.POINTER(Buffer)
op_list = get_all_op_list().contents
sys.stdout.buffer.write(ctypes.string_at(op_list.data, op_list.length))
"""


def registered_ops() -> list[Any]:
    """Return the OpDefs of TensorFlow's C library, sorted by name and without their prose."""
    library = Path(tensorflow.__file__).with_name("libtensorflow_cc.so.2")
    serialized = subprocess.check_output([sys.executable, "-c", _PRINT_OP_LIST, library])
    ops = sorted(op_def_pb2.OpList.FromString(serialized).op, key=lambda op: op.name)
    for op in ops:
        op.ClearField("summary")
        for part in [op, *op.input_arg, *op.output_arg, *op.attr]:
            part.ClearField("description")
        if op.HasField("deprecation"):
            op.deprecation.ClearField("explanation")
    return ops


def _dtype(number: int) -> str:
    return str(types_pb2.DataType.Name(number)).removeprefix("DT_").lower()


def _float(value: float) -> float | str:
    """Spell a float32 with the fewest digits that identify it, or as a string where JSON has no number for it."""
    return float(str(np.float32(value))) if math.isfinite(value) else str(value)


def _shape(shape: Any) -> list[int] | None:
    return None if shape.unknown_rank else [dim.size for dim in shape.dim]


def _tensor(tensor: Any) -> dict[str, Any]:
    return {"dtype": _dtype(tensor.dtype), "shape": _shape(tensor.tensor_shape), "values": list(tensor.int_val)}


# For each kind of attribute: the name of its field in AttrValue and ListValue, and how the table spells it.
_KINDS: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "string": ("s", bytes.decode),
    "int": ("i", int),
    "float": ("f", _float),
    "bool": ("b", bool),
    "type": ("type", _dtype),
    "shape": ("shape", _shape),
    "tensor": ("tensor", _tensor),
    "func": ("func", lambda function: function.name),
}


def _attr_value(kind: str, value: Any) -> Any:
    field, spell = _KINDS[kind]
    if value.HasField("list"):
        return [spell(element) for element in getattr(value.list, field)]
    return spell(getattr(value, field))


def _attr(attr: Any) -> dict[str, Any]:
    kind = element_kind(attr.type)
    described = {"type": attr.type}
    if attr.HasField("default_value"):
        described["default"] = _attr_value(kind, attr.default_value)
    if attr.HasField("allowed_values"):
        described["allowed"] = _attr_value(kind, attr.allowed_values)
    if attr.has_minimum:
        described["minimum"] = attr.minimum
    return described


def _argument(arg: Any) -> str:
    spelling = arg.type_attr or arg.type_list_attr or _dtype(arg.type)
    if arg.number_attr:
        spelling = f"{arg.number_attr} * {spelling}"
    return f"{arg.name}: Ref({spelling})" if arg.is_ref else f"{arg.name}: {spelling}"


def _full_type(term: Any) -> list[Any]:
    constructor = full_type_pb2.FullTypeId.Name(term.type_id).removeprefix("TFT_").lower()
    return [constructor, *map(_full_type, term.args), *([term.s] if term.HasField("s") else [])]


def table_line(op: Any) -> str:
    """Spell an OpDef as a line of the table. Raises ``ValueError`` if that would lose any of it."""
    set_fields = {field.number for field, _ in op.ListFields()}
    described = {
        "name": op.name,
        "inputs": [_argument(arg) for arg in op.input_arg],
        "outputs": [_argument(arg) for arg in op.output_arg],
        "full_types": {
            arg.name: _full_type(arg.experimental_full_type)
            for arg in op.output_arg
            if arg.HasField("experimental_full_type")
        },
        "control_outputs": list(op.control_output),
        "attrs": {attr.name: _attr(attr) for attr in op.attr},
        "flags": [flag for flag, field in FLAG_FIELDS.items() if field in set_fields],
        "deprecated": op.deprecation.version,
    }
    line = json.dumps({key: value for key, value in described.items() if value}, separators=(",", ":"))
    if op_def_pb2.OpDef.FromString(encode_op_def(json.loads(line))) != op:
        raise ValueError(f"the table's format cannot express all of this op:\n{op}")
    return line + "\n"


if __name__ == "__main__":
    TABLE.write_text("".join(map(table_line, registered_ops())), encoding="utf-8")
