# Narrow number types are computed in wider ones, so that each op needs code for only a few.

from tfc._runtime.core.dtype cimport HALF_TYPES, dtype_in
from tfc._runtime.core.public_types cimport (
    TF_FLOAT, TF_INT16, TF_INT32, TF_INT64, TF_INT8, TF_UINT16, TF_UINT32, TF_UINT8, TF_DataType,
)
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.kernel cimport OP_WIDEN_HALVES, OP_WIDEN_INTEGERS


# The type that a kernel with these flags computes in.
cdef inline TF_DataType widened_dtype(TF_DataType dtype, int flags) noexcept nogil:
    if flags & OP_WIDEN_HALVES and dtype_in(dtype, HALF_TYPES):
        return TF_FLOAT
    if flags & OP_WIDEN_INTEGERS and dtype in (TF_INT8, TF_UINT8, TF_INT16, TF_UINT16):
        return TF_INT32
    return TF_INT64 if flags & OP_WIDEN_INTEGERS and dtype == TF_UINT32 else dtype

# Between tensors of one size, whose types widened_dtype pairs.
cdef extern void widen_elements(const Tensor* narrow, Tensor* wide) noexcept nogil
cdef extern void narrow_elements(const Tensor* wide, Tensor* narrow) noexcept nogil
