# Matrices with a row for each axis: how much comes before it, and how much after.

from libc.stdint cimport int64_t

from tfc._runtime.core.tensor cimport Tensor, tensor_int
from tfc._runtime.ops.dimensions cimport dim_add
from tfc._runtime.ops.kernel cimport OpContext


# Checks such an input, as far as it is known. rows[0] is how many it needs; if that is UNKNOWN, it may be learnt.
cdef extern bint check_paddings(OpContext* ctx, int index, const char* what, int64_t* rows) noexcept nogil

cdef inline int64_t padding_before(const Tensor* paddings, int row) noexcept nogil:
    return tensor_int(paddings, 2 * row)

cdef inline int64_t padding_after(const Tensor* paddings, int row) noexcept nogil:
    return tensor_int(paddings, 2 * row + 1)

# Adds a row to dim[0], which may be UNKNOWN.
cdef inline bint dim_pad(OpContext* ctx, int64_t* dim, const Tensor* paddings, int row) noexcept nogil:
    return dim_add(ctx, dim, padding_before(paddings, row)) and dim_add(ctx, dim, padding_after(paddings, row))
