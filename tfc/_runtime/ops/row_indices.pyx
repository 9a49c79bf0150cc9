from libc.stdint cimport int64_t

from tfc._runtime.core.public_types cimport TF_INT64, TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_merge, shape_of_rank, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_int
from tfc._runtime.ops.context cimport check_rank, input_value, scratch_array
from tfc._runtime.ops.conversion cimport convert_numbers
from tfc._runtime.ops.dimensions cimport dims_replace
from tfc._runtime.ops.index_tuples cimport NO_SLICE
from tfc._runtime.ops.kernel cimport OpContext


cdef bint read_rows(OpContext* ctx, const Tensor* indices, int64_t limit, bint skips_negative, const char* what,
                    int64_t* rows) noexcept nogil:
    cdef int64_t i
    convert_numbers(indices.dtype, indices.data, TF_INT64, rows, indices.size)
    for i in range(indices.size):
        if 0 <= rows[i] < limit:
            continue
        if rows[i] >= 0 or not skips_negative:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "index %ld, element %ld of %s, is not in [0, %ld)",
                               rows[i], i, what, limit)
        rows[i] = NO_SLICE
    return True

cdef int64_t* select_rows(OpContext* ctx, const Tensor* indices, int64_t limit, const char* what) noexcept nogil:
    cdef int64_t* rows = <int64_t*>scratch_array(ctx, indices.size, sizeof(int64_t))
    return rows if rows != NULL and read_rows(ctx, indices, limit, False, what, rows) else NULL

cdef bint indexed_rows_shape(OpContext* ctx, const Shape* data, const Shape* indices, int64_t count, const char* what,
                             Shape* result) noexcept nogil:
    cdef Shape leading = data[0]
    if data.rank == UNKNOWN or indices.rank == UNKNOWN:
        result[0] = shape_of_rank(UNKNOWN)
        return True
    leading.rank = min(data.rank, indices.rank)
    if not shape_merge(&leading, indices):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "data has shape %s, which must start with %s, that of %s",
                           shape_text(data).chars, shape_text(indices).chars, what)
    result[0] = data[0]
    return dims_replace(ctx, result, 0, indices.rank, &count, 1)

cdef bint input_as_count(OpContext* ctx, int index, const char* what, int64_t* count) noexcept nogil:
    count[0] = UNKNOWN
    if not check_rank(ctx, index, 0, 0, what):
        return False
    if input_value(ctx, index) == NULL:
        return True
    count[0] = tensor_int(ctx.inputs[index], 0)
    return count[0] >= 0 or status_fail(ctx.status, TF_INVALID_ARGUMENT, "%s cannot be negative, but is %ld", what,
                                        count[0])
