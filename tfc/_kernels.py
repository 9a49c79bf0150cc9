"""Which ops the library can run, and on which dtypes."""

from __future__ import annotations

import functools

from tfc import capi
from tfc._dtypes import DType, value_dtype
from tfc._wire import Message

# Field numbers.
_LIST_KERNELS = 1
_KERNEL_OP, _KERNEL_CONSTRAINTS = 1, 3
_ATTR_LIST, _LIST_TYPES = 1, 6


def _serialized_kernel_list() -> bytes:
    status = capi.TF_NewStatus()
    buffer = capi.TF_GetAllRegisteredKernels(status)
    capi.TF_DeleteStatus(status)
    if buffer is None:
        raise MemoryError
    try:
        return capi.read(buffer.data, buffer.length)
    finally:
        capi.TF_DeleteBuffer(buffer)


@functools.cache
def kernels() -> dict[str, dict[str, list[DType]]]:
    """For each op that has a kernel, the attributes that it limits further than the op's signature does."""
    return {
        kernel.string(_KERNEL_OP): {
            name: list(map(value_dtype, allowed.message(_ATTR_LIST).integers(_LIST_TYPES)))
            for name, allowed in kernel.map(_KERNEL_CONSTRAINTS).items()
        }
        for kernel in Message(_serialized_kernel_list()).messages(_LIST_KERNELS)
    }
