cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libtfc cimport TFE_DeleteTensorHandle

from tfc._bindings.tensor cimport Tensor, tensor_of_handle


@cython.final
@cython.no_gc
cdef class Handles:
    def __dealloc__(self):
        cdef int index
        for index in range(self.count if self.lenders is None else 0):
            TFE_DeleteTensorHandle(self.items[index])
        PyMem_Free(self.items)

    cdef list take(self):
        cdef TFE_TensorHandle* handle
        cdef list tensors = []
        cdef int index
        for index in range(self.count):
            handle, self.items[index] = self.items[index], NULL
            tensors.append(None if handle == NULL else tensor_of_handle(handle))
        return tensors


cdef Handles empty_handles(int count):
    cdef Handles handles = Handles.__new__(Handles)
    handles.items = <TFE_TensorHandle**>PyMem_Calloc(count, sizeof(TFE_TensorHandle*))
    if handles.items == NULL:
        raise MemoryError
    handles.count = count
    return handles


cdef Handles borrowed_handles(list tensors):
    cdef Handles handles = empty_handles(len(tensors))
    cdef Tensor tensor
    cdef int index
    handles.lenders = tensors
    for index in range(handles.count):
        tensor = tensors[index]
        handles.items[index] = NULL if tensor is None else tensor.handle
    return handles
