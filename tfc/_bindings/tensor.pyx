from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_FillInfo, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int64_t
from libc.string cimport memcpy
from libtfc cimport (TF_STRING, TF_AllocateTensor, TF_DataType, TF_DataTypeSize, TF_DeleteTensor, TF_Dim, TF_NumDims,
                     TF_StringCopy, TF_StringGetDataPointer, TF_StringGetSize, TF_StringInit,
                     TF_TensorData, TF_TensorElementCount, TF_TensorType, TF_TString)

import numpy as np

from tfc._dtypes import DType, convert, numpy_dtype


cdef enum:
    MAX_RANK = 16


cdef Tensor allocate(TF_DataType dtype, tuple shape, size_t count):
    cdef int64_t[MAX_RANK] dims
    cdef size_t element_size = sizeof(TF_TString) if dtype == TF_STRING else TF_DataTypeSize(dtype)
    cdef Tensor tensor = Tensor.__new__(Tensor)
    if len(shape) > MAX_RANK:
        raise ValueError(f"a tensor has at most {<int>MAX_RANK} dimensions, got {len(shape)}")
    for axis, size in enumerate(shape):
        dims[axis] = size
    tensor.pointer = TF_AllocateTensor(dtype, dims, len(shape), count * element_size)
    if tensor.pointer == NULL:
        raise MemoryError(f"cannot allocate a tensor of shape {shape}")
    return tensor


cdef write_numbers(TF_Tensor* tensor, array):
    cdef Py_buffer source
    # As bytes, since the buffer protocol has no format for bfloat16 and its kin.
    PyObject_GetBuffer(array.ravel().view(np.uint8), &source, PyBUF_SIMPLE)
    with nogil:
        memcpy(TF_TensorData(tensor), source.buf, source.len)
    PyBuffer_Release(&source)


cdef write_strings(TF_Tensor* tensor, array):
    cdef TF_TString* strings = <TF_TString*>TF_TensorData(tensor)
    cdef size_t index
    cdef bytes text
    for index, element in enumerate(array.flat):
        if not isinstance(element, (bytes, str)):
            raise ValueError(f"expected string, got {type(element).__name__}")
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


cdef class Tensor:
    """Owns a TF_Tensor. As a buffer it is the bytes of its numbers, read-only because a session may share them."""

    def __init__(self):
        raise TypeError("use Tensor.from_numpy")

    def __dealloc__(self):
        TF_DeleteTensor(self.pointer)

    @staticmethod
    def from_numpy(array, dtype):
        """Copy an array, encoding str as UTF-8. Raises ValueError if its values do not convert to dtype."""
        array = convert(array, dtype)
        cdef Tensor tensor = allocate(dtype, array.shape, array.size)
        if dtype is DType.string:
            write_strings(tensor.pointer, array)
        else:
            write_numbers(tensor.pointer, array)
        return tensor

    @property
    def dtype(self):
        return DType(<int>TF_TensorType(self.pointer))

    @property
    def shape(self):
        return tuple([TF_Dim(self.pointer, axis) for axis in range(TF_NumDims(self.pointer))])

    def numpy(self):
        """A read-only view of the numbers, or a new array of bytes objects for strings."""
        dtype = numpy_dtype(self.dtype)
        elements = np.array(read_strings(self.pointer), dtype) if dtype.hasobject else np.frombuffer(self, dtype)
        return elements.reshape(self.shape)

    def __getbuffer__(self, Py_buffer* view, int flags):
        cdef size_t element_size = TF_DataTypeSize(TF_TensorType(self.pointer))
        if element_size == 0:
            raise BufferError(f"a {self.dtype.name} tensor is not plain bytes")
        PyBuffer_FillInfo(view, self, TF_TensorData(self.pointer), TF_TensorElementCount(self.pointer) * element_size,
                          True, flags)
