# Sparse outputs whose rows are each filled from the left, as splitting, crossing and parsing give them. Their indices,
# values and dense shape are the outputs `first`, `first + step` and `first + 2 * step`.

from libc.stdint cimport int64_t

from tfc._runtime.ops.kernel cimport OpContext


# For the shape function. The rank is 2, or 1 for a single row without a batch axis, or UNKNOWN.
cdef extern bint packed_rows_shapes(OpContext* ctx, int first, int step, int rank) noexcept nogil

# Allocates all three, and fills all but the values.
cdef extern bint packed_rows_allocate(OpContext* ctx, int first, int step, int rank, const int64_t* row_lengths,
                                      int64_t row_count) noexcept nogil
