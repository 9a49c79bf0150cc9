"""Making tensors from Python's values and from other libraries' arrays."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any, SupportsIndex

import numpy as np

from tfc._bindings.execution import execute
from tfc._bindings.tensor import Tensor, copy_to_tensor, is_recording, is_symbolic, tensor_of_capsule
from tfc._dtypes import DType, DTypeLike, as_dtype

_DLPACK_VERSION = (1, 1)
_DLPACK_CPU = (1, 0)


def constant(
    value: object, dtype: DTypeLike = None, shape: SupportsIndex | Sequence[SupportsIndex] | None = None
) -> Tensor:
    """Copy a number, a string, nested lists or an array into a new tensor.

    Without a dtype, an array keeps its own, and Python's floats and ints become float32 and int32, or int64 if they
    must. A conversion may round floats; any other loss raises an error that is both a TypeError and a ValueError.
    With a shape, the elements are rearranged into it, or a single one fills it. Gradients and traces pass through.

    >>> tfc.constant([1, 2], tfc.float32)
    tfc.Tensor([1., 2.], shape=(2,), dtype=float32)
    """
    wanted = None if dtype is None else as_dtype(dtype)
    tensor = copy_to_tensor(value, wanted)
    if shape is None:
        return tensor
    sizes: Any = shape
    dims = tuple(map(operator.index, sizes if np.ndim(sizes) else [sizes]))
    if is_symbolic(tensor) or is_recording([tensor]) or tensor.device != "cpu":
        op_name = "BroadcastTo" if tensor.shape == () else "Reshape"
        return execute(op_name, [tensor, copy_to_tensor(dims, DType.int64)], {}, ["output"])[0][0]
    array, wanted = tensor.numpy(), tensor.dtype
    if min(dims, default=0) < 0 or array.size not in (1, math.prod(dims)):
        raise ValueError(f"{array.size} elements cannot have the shape {dims}")
    return copy_to_tensor(np.broadcast_to(array.reshape(()), dims) if array.size == 1 else array.reshape(dims), wanted)


constant.__module__ = "tfc"  # Pickles of tensors name this function.


def _capsule_of(producer: Any, wants_cpu: bool, copy: bool | None) -> object:
    # A copy is made on this side, since not every producer can make one.
    requests = {"dl_device": _DLPACK_CPU if wants_cpu else None, "copy": None if copy else copy}
    try:
        return producer.__dlpack__(
            max_version=_DLPACK_VERSION, **{name: value for name, value in requests.items() if value is not None}
        )
    except TypeError:  # A producer from before DLPack 1.0 takes none of these.
        return producer.__dlpack__()


def from_dlpack(x: object, /, *, device: str | None = None, copy: bool | None = None) -> Tensor:
    """Make a tensor that shares the memory of an object with `__dlpack__`, or of a DLPack capsule.

    Data that is not contiguous is copied. `copy=True` always copies, and `copy=False` never does. `device="cpu"` asks
    a producer on another device to bring its data over. Raises BufferError if the exchange is refused.

    >>> tfc.from_dlpack(np.arange(3))
    tfc.Tensor([0, 1, 2], shape=(3,), dtype=int64)
    """
    if device not in (None, "cpu"):
        raise BufferError(f"tensors are on the device 'cpu', not {device!r}")
    return tensor_of_capsule(_capsule_of(x, device is not None, copy) if hasattr(x, "__dlpack__") else x, copy)
