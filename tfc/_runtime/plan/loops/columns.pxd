# Values seen as matrices: the last axis gives the columns, and all the others the rows. Sizes are known and not zero.

from libc.stdint cimport int64_t

from tfc._runtime.plan.ir cimport Ir, Node, Value


cdef inline int64_t columns_of(const Value* value) noexcept nogil:
    return value.tensor.shape.dims[value.tensor.shape.rank - 1] if value.tensor.shape.rank > 0 else 1


cdef inline int64_t rows_of(const Value* value) noexcept nogil:
    return value.tensor.size // columns_of(value)


# The matrix that a settled view, split or slice takes whole adjacent columns of, from `first` on; else NULL.
cdef extern Value* column_source(Ir* ir, const Value* part, int64_t* first) noexcept nogil

# The bools, one for each row or one for all, by which a settled Select or SelectV2 chooses whole rows; else NULL.
cdef extern Value* row_condition(const Node* node) noexcept nogil
