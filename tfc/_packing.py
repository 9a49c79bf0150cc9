"""Conversions made of ops, for values that a copy would hide from a tape or a trace."""

from __future__ import annotations

import numpy as np

from tfc._attr_values import encode_attribute
from tfc._bindings.execution import execute
from tfc._bindings.tensor import Operand, Tensor, as_tensor, copy_to_tensor
from tfc._dtypes import DType, convert, numpy_dtype
from tfc.errors import InvalidArgumentError


def pack(value: object, dtype: DType) -> Tensor:
    """One tensor of an operand, or of nested lists that hold some."""
    if isinstance(value, Operand):
        if value.dtype is dtype:
            return execute("Identity", [as_tensor(value)], {}, ["output"])[0][0]
        convert(np.empty(0, numpy_dtype(value.dtype)), dtype)  # Refuses the same dtypes as a copy does.
        return execute("Cast", [as_tensor(value)], {"DstT": encode_attribute("type", dtype)}, ["y"])[0][0]
    if not isinstance(value, (list, tuple)) or not value:
        return copy_to_tensor(value, dtype)
    items = [
        as_tensor(item) if isinstance(item, Operand) and item.dtype is dtype else pack(item, dtype) for item in value
    ]
    try:
        return execute("Pack", [items], {}, ["output"])[0][0]
    except InvalidArgumentError:
        raise ValueError(f"the items of a list differ in shape: {[item.shape for item in items]}") from None
