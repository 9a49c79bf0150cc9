"""Which ops the library can run, and on which dtypes."""

from __future__ import annotations

import functools
from collections.abc import Mapping

from tfc import capi
from tfc._dtypes import DType, value_dtype
from tfc._wire import Message

# Field numbers.
_LIST_KERNELS = 1
_KERNEL_OP, _KERNEL_DEVICE, _KERNEL_CONSTRAINTS = 1, 2, 3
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
def _constraints() -> dict[str, list[dict[str, list[DType]]]]:
    """Of each kernel that runs on the CPU, by op: tfc's own first, then those of the op libraries loaded so far."""
    found: dict[str, list[dict[str, list[DType]]]] = {}
    for kernel in Message(_serialized_kernel_list()).messages(_LIST_KERNELS):
        if kernel.string(_KERNEL_DEVICE) in ("CPU", "DEFAULT"):
            limits = {
                name: list(map(value_dtype, allowed.message(_ATTR_LIST).integers(_LIST_TYPES)))
                for name, allowed in kernel.map(_KERNEL_CONSTRAINTS).items()
            }
            found.setdefault(kernel.string(_KERNEL_OP), []).append(limits)
    return found


@functools.cache
def kernels() -> dict[str, dict[str, list[DType]]]:
    """For each op that has a kernel, the attributes that its first limits further than the op's signature does."""
    return {op: limits[0] for op, limits in _constraints().items()}


def has_kernel(op: str, attrs: Mapping[str, object]) -> bool:
    """Attributes that are left out count as suitable."""
    return any(
        all(attrs[name] in limits[name] for name in attrs.keys() & limits.keys())
        for limits in _constraints().get(op, [])
    )
