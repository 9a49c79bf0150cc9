from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libtfc cimport (TFC_ContextGetDeviceForThread, TFC_ContextSetDeviceForThread, TFC_ParallelDevicePack,
                     TFC_ParallelDeviceUnpack, TFC_RegisterParallelDevice, TFE_TensorHandle)

from tfc._bindings.context cimport context
from tfc._bindings.handles cimport Handles, borrowed_handles, empty_handles
from tfc._bindings.status cimport Status
from tfc._bindings.tensor cimport Tensor, tensor_of_handle


def register_parallel_device(bytes name not None, list components not None):
    cdef Status status = Status()
    cdef const char** names = <const char**>PyMem_Calloc(len(components), sizeof(char*))
    cdef bytes component
    if names == NULL:
        raise MemoryError
    try:
        for index, component in enumerate(components):
            names[index] = component
        TFC_RegisterParallelDevice(context, name, names, len(components), status.pointer)
    finally:
        PyMem_Free(names)
    status.raise_if_failed()


def pack(bytes device not None, list parts not None):
    cdef Handles handles = borrowed_handles(parts)
    cdef Status status = Status()
    cdef TFE_TensorHandle* packed = TFC_ParallelDevicePack(context, device, handles.items, handles.count,
                                                           status.pointer)
    status.raise_if_failed()
    return tensor_of_handle(packed)


def unpack(bytes device not None, Tensor tensor not None, int count):
    cdef Handles parts = empty_handles(count)
    cdef Status status = Status()
    TFC_ParallelDeviceUnpack(context, device, tensor.handle, parts.items, count, status.pointer)
    status.raise_if_failed()
    return parts.take()


def swap_thread_device(bytes device not None):
    """Set the device of this thread's ops, and return the one before. An empty name stands for none."""
    cdef Status status = Status()
    cdef bytes before = TFC_ContextGetDeviceForThread(context, status.pointer)
    TFC_ContextSetDeviceForThread(context, device, status.pointer)
    status.raise_if_failed()
    return before
