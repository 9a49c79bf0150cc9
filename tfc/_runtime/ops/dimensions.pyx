from libc.stdint cimport int64_t
from libc.string cimport memmove

from tfc._runtime.core.base cimport checked_add, checked_mul, copy_bytes
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_check_rank, shape_of_rank, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.ops.context cimport check_rank, input_shape
from tfc._runtime.ops.kernel cimport OpContext


cdef bint dim_add(OpContext* ctx, int64_t* dim, int64_t other) noexcept nogil:
    if dim[0] == UNKNOWN or other == UNKNOWN:
        dim[0] = UNKNOWN
        return True
    return checked_add(dim[0], other, dim) or fail_too_large(ctx)


cdef bint dim_multiply(OpContext* ctx, int64_t* dim, int64_t other) noexcept nogil:
    if dim[0] == UNKNOWN or other == UNKNOWN:
        dim[0] = 0 if dim[0] == 0 or other == 0 else UNKNOWN
        return True
    return checked_mul(dim[0], other, dim) or fail_too_large(ctx)


cdef bint fail_too_large(OpContext* ctx) noexcept nogil:
    return status_fail(ctx.status, TF_INVALID_ARGUMENT, "a dimension of the result is too large for an int64")


cdef bint dim_divide(OpContext* ctx, int64_t* dim, int64_t divisor, const char* what) noexcept nogil:
    if dim[0] == UNKNOWN:
        return True
    if dim[0] % divisor != 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "%s is %ld, which is not divisible by %ld", what, dim[0],
                           divisor)
    dim[0] //= divisor
    return True


cdef bint dims_replace(OpContext* ctx, Shape* shape, int begin, int end, const int64_t* dims, int count) noexcept nogil:
    cdef int rank = shape.rank - (end - begin) + count
    if not shape_check_rank(rank, ctx.status):
        return False
    memmove(&shape.dims[begin + count], &shape.dims[end], (shape.rank - end) * sizeof(int64_t))
    copy_bytes(&shape.dims[begin], dims, count * sizeof(int64_t))
    shape.rank = rank
    return True


cdef bint check_one_element(OpContext* ctx, int index, int most_rank, const char* what) noexcept nogil:
    if ctx.inputs[index].size in (1, UNKNOWN):
        return check_rank(ctx, index, 0, most_rank, what)
    return status_fail(ctx.status, TF_INVALID_ARGUMENT, "%s must be a scalar, but has shape %s", what,
                       shape_text(input_shape(ctx, index)).chars)


cdef bint check_one_per_axis(OpContext* ctx, int index, const char* what, Shape* shape) noexcept nogil:
    cdef int64_t length = ctx.inputs[index].size
    if not check_rank(ctx, index, 1, 1, what):
        return False
    if length == UNKNOWN or length == shape.rank:
        return True
    if shape.rank != UNKNOWN:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "%s needs one element per axis of shape %s, but has %ld",
                           what, shape_text(shape).chars, length)
    shape[0] = shape_of_rank(<int>length)
    return shape_check_rank(length, ctx.status)
