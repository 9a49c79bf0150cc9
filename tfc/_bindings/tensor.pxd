cimport cython
from libtfc cimport TF_Tensor, TFE_TensorHandle


cdef class Operand:
    cdef object __weakref__


@cython.final
cdef class Tensor(Operand):
    cdef TFE_TensorHandle* handle

    # A TF_Tensor that shares the data, for the caller to delete.
    cdef TF_Tensor* resolve(self) except NULL


# These take over their argument, even on failure.
cdef Tensor tensor_of_handle(TFE_TensorHandle* handle)
cdef Tensor tensor_of_tf_tensor(TF_Tensor* tensor)
