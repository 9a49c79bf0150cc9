# Integer tensors whose elements each select a row. Failures are TF_INVALID_ARGUMENT, and `what` names the tensor.

from libc.stdint cimport int64_t

from tfc._runtime.core.shape cimport Shape, shape_product
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.kernel cimport OpContext


# Copies the indices, each of which must be below the limit. A negative one fails, or else becomes NO_SLICE.
cdef extern bint read_rows(OpContext* ctx, const Tensor* indices, int64_t limit, bint skips_negative, const char* what,
                           int64_t* rows) noexcept nogil

# The same into the scratch memory, refusing negative ones. NULL on failure.
cdef extern int64_t* select_rows(OpContext* ctx, const Tensor* indices, int64_t limit, const char* what) noexcept nogil

# For data that has one row for each index, and whose shape therefore starts with that of the indices: the shape of
# `count` such rows, as far as it is known.
cdef extern bint indexed_rows_shape(OpContext* ctx, const Shape* data, const Shape* indices, int64_t count,
                                    const char* what, Shape* result) noexcept nogil

# The value of a scalar input that counts something, or UNKNOWN.
cdef extern bint input_as_count(OpContext* ctx, int index, const char* what, int64_t* count) noexcept nogil

cdef inline int64_t row_width(const Tensor* tensor) noexcept nogil:
    return shape_product(&tensor.shape, 1, tensor.shape.rank)
