# Arithmetic on dimensions that may be UNKNOWN, for shape functions. Failures are TF_INVALID_ARGUMENT.

from libc.stdint cimport int64_t

from tfc._runtime.core.shape cimport Shape
from tfc._runtime.ops.kernel cimport OpContext


# These change dim[0].
cdef extern bint dim_add(OpContext* ctx, int64_t* dim, int64_t other) noexcept nogil
cdef extern bint dim_multiply(OpContext* ctx, int64_t* dim, int64_t other) noexcept nogil

# Fails if there is a remainder. The divisor is positive and known.
cdef extern bint dim_divide(OpContext* ctx, int64_t* dim, int64_t divisor, const char* what) noexcept nogil

# Puts `count` dimensions in the place of shape.dims[begin:end].
cdef extern bint dims_replace(OpContext* ctx, Shape* shape, int begin, int end, const int64_t* dims,
                              int count) noexcept nogil

# Checks that an input holds one element, and has at most this rank.
cdef extern bint check_one_element(OpContext* ctx, int index, int most_rank, const char* what) noexcept nogil

# Checks that an input is a vector with an element for each axis of the shape, which may learn its rank from that.
cdef extern bint check_one_per_axis(OpContext* ctx, int index, const char* what, Shape* shape) noexcept nogil
