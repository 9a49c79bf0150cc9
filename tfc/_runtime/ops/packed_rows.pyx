from libc.stdint cimport int64_t

from tfc._runtime.core.shape cimport UNKNOWN, shape_of_rank, shape_of_vector
from tfc._runtime.core.tensor cimport tensor_allocate_data
from tfc._runtime.ops.dimensions cimport dim_add
from tfc._runtime.ops.kernel cimport OpContext


cdef void set_shapes(OpContext* ctx, int first, int step, int rank, int64_t value_count) noexcept nogil:
    ctx.outputs[first].shape = shape_of_rank(2)
    ctx.outputs[first].shape.dims[0] = value_count
    ctx.outputs[first].shape.dims[1] = rank
    ctx.outputs[first + step].shape = shape_of_vector(value_count)
    ctx.outputs[first + 2 * step].shape = shape_of_vector(rank)


cdef bint packed_rows_shapes(OpContext* ctx, int first, int step, int rank) noexcept nogil:
    set_shapes(ctx, first, step, rank, UNKNOWN)
    return True


cdef bint packed_rows_allocate(OpContext* ctx, int first, int step, int rank, const int64_t* row_lengths,
                               int64_t row_count) noexcept nogil:
    cdef int64_t row, column, total = 0, longest = 0
    cdef int64_t* coordinates
    cdef int part
    for row in range(row_count):
        longest = max(longest, row_lengths[row])
        if not dim_add(ctx, &total, row_lengths[row]):
            return False
    set_shapes(ctx, first, step, rank, total)
    for part in range(3):
        if not tensor_allocate_data(&ctx.outputs[first + part * step], ctx.status):
            return False
    coordinates = <int64_t*>ctx.outputs[first].data
    for row in range(row_count):
        for column in range(row_lengths[row]):
            coordinates[0] = row
            coordinates[rank - 1] = column
            coordinates += rank
    coordinates = <int64_t*>ctx.outputs[first + 2 * step].data
    coordinates[0] = row_count
    coordinates[rank - 1] = longest
    return True
