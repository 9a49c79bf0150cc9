"""From a caller's values to the tensors that a graph expects."""

from __future__ import annotations

import re

from tfc._attr_values import encode_attribute
from tfc._bindings.execution import execute
from tfc._bindings.graph import Output
from tfc._bindings.tensor import Operand, Tensor, as_tensor, copy_to_tensor
from tfc._creation import from_dlpack
from tfc._dtypes import DType
from tfc._specs import TensorSpec, format_shape, shape_admits
from tfc._values import as_array

# Those that NumPy can export through DLPack.
_SHAREABLE = {dtype for dtype in DType if re.fullmatch(r"bool|(u?int|float|complex)(8|16|32|64|128)", dtype.name)}
_FLOATS = {dtype for dtype in DType if re.fullmatch(r"b?float(16|32|64)", dtype.name)}


class ArgumentError(TypeError, ValueError):
    """An input has the wrong name, dtype or shape. TensorFlow raises either base for that, depending on the API."""


def describe(output: Output) -> TensorSpec:
    return TensorSpec(output.name, output.dtype, output.shape)


def _tensor(value: object, dtype: DType) -> Tensor:
    if isinstance(value, Operand) and value.dtype is dtype:
        return as_tensor(value)
    array, _ = as_array(value, dtype)
    if dtype in _SHAREABLE and array.flags.c_contiguous and array.flags.aligned:
        try:
            return from_dlpack(array)
        except BufferError:  # NumPy before 2.1 exports no read-only array.
            pass
    return copy_to_tensor(array, dtype)


def _recorded_tensor(value: object, dtype: DType) -> Tensor:
    """Ops convert what a tape may follow. The rest is copied, since gradients read it later."""
    if isinstance(value, Operand) and value.dtype is dtype:
        return as_tensor(value)
    if isinstance(value, Operand) and {value.dtype, dtype} <= _FLOATS:
        return execute("Cast", [as_tensor(value)], {"DstT": encode_attribute("type", dtype)}, ["y"])[0][0]
    return copy_to_tensor(value if isinstance(value, list | tuple) else as_array(value, dtype)[0], dtype)


def tensor_to_feed(name: str, spec: TensorSpec, value: object, is_recorded: bool = False) -> Tensor:
    """Unless it is for a tape or a trace, it shares the value's memory where the dtype and the layout allow."""
    try:
        tensor = _recorded_tensor(value, spec.dtype) if is_recorded else _tensor(value, spec.dtype)
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"input {name!r}: {error}") from None
    if not shape_admits(spec.shape, shape := tensor.shape):
        raise ArgumentError(f"input {name!r}: expected shape {format_shape(spec.shape)}, got {format_shape(shape)}")
    return tensor
