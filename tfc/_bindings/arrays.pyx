from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_FillInfo, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int64_t
from libc.string cimport memcpy
from libtfc cimport (TF_STRING, TF_AllocateTensor, TF_DataType, TF_DataTypeSize, TF_DeleteTensor, TF_StringCopy,
                     TF_StringGetDataPointer, TF_StringGetSize, TF_StringInit, TF_TensorData,
                     TF_TensorElementCount, TF_TensorType, TF_TString, TFC_CallDLManagedTensorVersionedDeleter,
                     TFC_DL_READ_ONLY, TFC_DLManagedTensorVersioned, TFC_HandleToDLPackVersioned, TFE_NewTensorHandle,
                     TFE_TensorHandleDataType, TFE_TensorHandleDim, TFE_TensorHandleNumDims,
                     TFE_TensorHandleNumElements, TFE_TensorHandleResolve)

from tfc._bindings.status cimport check_status, shared_status

import numpy as np

from tfc._dtypes import ConversionError, numpy_dtype, value_dtype


cdef enum:
    MAX_RANK = 16


cdef class Memory:
    """Owns a TF_Tensor. As a buffer it is the bytes of its numbers."""

    cdef TF_Tensor* tensor
    cdef bint is_read_only

    def __init__(self):
        raise TypeError("only a Tensor makes these")

    def __dealloc__(self):
        TF_DeleteTensor(self.tensor)

    def __getbuffer__(self, Py_buffer* view, int flags):
        cdef size_t size = TF_TensorElementCount(self.tensor) * TF_DataTypeSize(TF_TensorType(self.tensor))
        PyBuffer_Release(view)  # Cython has put a reference to None there.
        PyBuffer_FillInfo(view, self, TF_TensorData(self.tensor), size, self.is_read_only, flags)


cdef Memory allocate(TF_DataType dtype, tuple shape, size_t count):
    cdef int64_t[MAX_RANK] dims
    cdef size_t element_size = sizeof(TF_TString) if dtype == TF_STRING else TF_DataTypeSize(dtype)
    cdef Memory memory = Memory.__new__(Memory)
    if len(shape) > MAX_RANK:
        raise ValueError(f"a tensor has at most {<int>MAX_RANK} dimensions, got {len(shape)}")
    for axis, size in enumerate(shape):
        dims[axis] = size
    memory.tensor = TF_AllocateTensor(dtype, dims, len(shape), count * element_size)
    if memory.tensor == NULL:
        raise MemoryError(f"cannot allocate a tensor of shape {shape}")
    return memory


cdef Memory resolve(TFE_TensorHandle* handle):
    cdef Memory memory = Memory.__new__(Memory)
    memory.tensor = TFE_TensorHandleResolve(handle, shared_status)
    check_status(shared_status)
    return memory


cdef TFE_TensorHandle* share(TF_Tensor* tensor) except NULL:
    cdef TFE_TensorHandle* handle = TFE_NewTensorHandle(tensor, shared_status)
    check_status(shared_status)
    return handle


cdef write_numbers(TF_Tensor* tensor, source):
    cdef Py_buffer view
    PyObject_GetBuffer(source, &view, PyBUF_SIMPLE)
    with nogil:
        memcpy(TF_TensorData(tensor), view.buf, view.len)
    PyBuffer_Release(&view)


cdef write_strings(TF_Tensor* tensor, array):
    cdef TF_TString* strings = <TF_TString*>TF_TensorData(tensor)
    cdef size_t index
    cdef bytes text
    for index, element in enumerate(array.flat):
        if not isinstance(element, (bytes, str)):
            raise ConversionError(f"expected string, got {type(element).__name__}")
        text = element.encode() if isinstance(element, str) else bytes(element)
        TF_StringInit(&strings[index])
        TF_StringCopy(&strings[index], text, len(text))
        if TF_StringGetSize(&strings[index]) != <size_t>len(text):
            raise MemoryError(f"cannot allocate a string of {len(text)} bytes")


cdef list read_strings(const TF_Tensor* tensor):
    cdef const TF_TString* strings = <const TF_TString*>TF_TensorData(tensor)
    cdef int64_t index
    return [
        TF_StringGetDataPointer(&strings[index])[:TF_StringGetSize(&strings[index])]
        for index in range(TF_TensorElementCount(tensor))
    ]


cdef size_of(TFE_TensorHandle* handle, int axis):
    cdef int64_t size = TFE_TensorHandleDim(handle, axis, shared_status)
    return None if size < 0 else <object>size


cdef tuple shape_of(TFE_TensorHandle* handle):
    cdef int axis, rank = TFE_TensorHandleNumDims(handle, shared_status)
    return None if rank < 0 else tuple([size_of(handle, axis) for axis in range(rank)])


cdef TFE_TensorHandle* handle_of_tf_tensor(TF_Tensor* tensor) except NULL:
    try:
        return share(tensor)
    finally:
        TF_DeleteTensor(tensor)


cdef TFE_TensorHandle* handle_of_array(array, dtype) except NULL:
    cdef Memory memory = allocate(dtype, array.shape, array.size)
    if TF_TensorType(memory.tensor) == TF_STRING:
        write_strings(memory.tensor, array)
    else:  # As bytes, since the buffer protocol has no format for bfloat16 and its kin.
        write_numbers(memory.tensor, array.ravel().view(np.uint8))
    return share(memory.tensor)


cdef TFE_TensorHandle* copy_of_handle(TFE_TensorHandle* handle) except NULL:
    cdef Memory memory = allocate(TFE_TensorHandleDataType(handle), shape_of(handle),
                                  TFE_TensorHandleNumElements(handle, shared_status))
    write_numbers(memory.tensor, resolve(handle))
    return share(memory.tensor)


cdef bint is_read_only(TFE_TensorHandle* handle) noexcept:
    cdef void* exported = TFC_HandleToDLPackVersioned(handle, shared_status)
    cdef bint result = exported == NULL or (<TFC_DLManagedTensorVersioned*>exported).flags & TFC_DL_READ_ONLY
    TFC_CallDLManagedTensorVersionedDeleter(exported)
    return result


cdef array_of_handle(TFE_TensorHandle* handle):
    dtype = numpy_dtype(value_dtype(<int>TFE_TensorHandleDataType(handle)))
    cdef Memory memory = resolve(handle)
    if dtype.hasobject:
        return np.array(read_strings(memory.tensor), dtype).reshape(shape_of(handle))
    memory.is_read_only = is_read_only(handle)
    return np.ndarray(shape_of(handle), dtype, memory)
