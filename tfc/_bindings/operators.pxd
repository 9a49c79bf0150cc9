# The ops behind Python's operators, on a path short enough for tensors of a few elements.

cimport cython
from libtfc cimport TF_DataType, TFE_Op, TFE_TensorHandle


cdef enum:
    DTYPE_LIMIT = 64


@cython.final
cdef class Operator:
    cdef bytes name
    cdef dict name_by_dtype
    cdef TFE_Op* idle[DTYPE_LIMIT]  # By the dtype that each has inferred. The GIL guards them.

    cdef TFE_Op* new_op(self, TF_DataType dtype) except NULL

    # y is NULL for a unary operator. The caller deletes the result.
    cdef TFE_TensorHandle* apply(self, TFE_TensorHandle* x, TFE_TensorHandle* y) except NULL
