cimport cython
from libtfc cimport (TF_COMPLEX128, TF_DOUBLE, TF_FLOAT, TF_INT8, TF_INT16, TF_OK, TF_STRING, TF_UINT8, TF_UINT16,
                     TF_GetCode, TF_Status, TFE_DeleteOp, TFE_Execute, TFE_NewOp, TFE_OpAddInput, TFE_OpSetAttrBool,
                     TFE_OpSetAttrType, TFE_TensorHandleDataType, TFE_TensorHandleNumElements)

from tfc._bindings.context cimport context
from tfc._bindings.status cimport Status, check_status, shared_status


cdef enum:
    MOST_QUICK_ELEMENTS = 256


cdef inline bint is_quick(TFE_TensorHandle* operand) noexcept:
    """Whether handing over the GIL would cost more than the work. An empty matrix can have a large product."""
    return operand == NULL or 0 < TFE_TensorHandleNumElements(operand, shared_status) <= MOST_QUICK_ELEMENTS


cdef inline TFE_TensorHandle* run(TFE_Op* op, TFE_TensorHandle* x, TFE_TensorHandle* y,
                                  TF_Status* status) noexcept nogil:
    cdef TFE_TensorHandle* result = NULL
    cdef int count = 1
    TFE_OpAddInput(op, x, status)
    if y != NULL and TF_GetCode(status) == TF_OK:
        TFE_OpAddInput(op, y, status)
    if TF_GetCode(status) == TF_OK:
        TFE_Execute(op, &result, &count, status)
    return result


cdef TFE_TensorHandle* run_without_gil(TFE_Op* op, TFE_TensorHandle* x, TFE_TensorHandle* y) except NULL:
    cdef Status status = Status()
    cdef TFE_TensorHandle* result
    with nogil:
        result = run(op, x, y, status.pointer)
    check_status(status.pointer)
    return result


@cython.final
cdef class Operator:
    """An op with one result. `name_by_dtype` has the dtypes for which another op does the job."""

    def __cinit__(self, bytes name not None, dict name_by_dtype=None):
        self.name, self.name_by_dtype = name, name_by_dtype or {}

    def __dealloc__(self):
        cdef int dtype
        for dtype in range(DTYPE_LIMIT):
            TFE_DeleteOp(self.idle[dtype])

    cdef TFE_Op* new_op(self, TF_DataType dtype) except NULL:
        cdef bytes name = self.name_by_dtype.get(<int>dtype, self.name)
        cdef TFE_Op* op = TFE_NewOp(context, name, shared_status)
        check_status(shared_status)
        if self.name in (b"Equal", b"NotEqual"):
            TFE_OpSetAttrBool(op, "incompatible_shape_error", False)
        elif name == b"ComplexAbs":
            TFE_OpSetAttrType(op, "Tout", TF_DOUBLE if dtype == TF_COMPLEX128 else TF_FLOAT)
        elif name == b"Cast":  # To the floats in which TensorFlow divides these integers.
            TFE_OpSetAttrType(op, "DstT", TF_FLOAT if dtype in (TF_INT8, TF_UINT8, TF_INT16, TF_UINT16) else TF_DOUBLE)
        return op

    cdef TFE_TensorHandle* apply(self, TFE_TensorHandle* x, TFE_TensorHandle* y) except NULL:
        cdef TF_DataType dtype = TFE_TensorHandleDataType(x)
        cdef TFE_Op* op = self.idle[<int>dtype]
        cdef TFE_TensorHandle* result
        self.idle[<int>dtype] = NULL
        if op == NULL:
            op = self.new_op(dtype)
        cdef bint is_reusable = False
        try:
            if dtype != TF_STRING and is_quick(x) and is_quick(y):
                result = run(op, x, y, shared_status)
                if result == NULL:
                    check_status(shared_status)
            else:
                result = run_without_gil(op, x, y)
            is_reusable = self.idle[<int>dtype] == NULL  # Another thread may have left its own meanwhile.
        finally:
            if is_reusable:
                self.idle[<int>dtype] = op
            else:
                TFE_DeleteOp(op)
        return result
