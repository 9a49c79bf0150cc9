from libc.stdint cimport int64_t
from libc.stdio cimport snprintf

from tfc._runtime.core.base cimport checked_mul, copy_bytes
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport Status, status_fail


cdef ShapeText shape_text(const Shape* shape) noexcept nogil:
    cdef ShapeText text
    cdef int axis, used = 0
    if shape.rank == UNKNOWN:
        snprintf(text.chars, sizeof(text.chars), "<unknown>")
        return text
    for axis in range(shape.rank):
        if shape.dims[axis] == UNKNOWN:
            used += snprintf(&text.chars[used], sizeof(text.chars) - used, ",?")
        else:
            used += snprintf(&text.chars[used], sizeof(text.chars) - used, ",%ld", shape.dims[axis])
    text.chars[0] = c"["
    snprintf(&text.chars[max(used, 1)], 2, "]")
    return text


cdef bint shape_check_rank(int64_t rank, Status* status) noexcept nogil:
    if UNKNOWN <= rank <= MAX_RANK:
        return True
    return status_fail(status, TF_INVALID_ARGUMENT, "a shape can have 0 to %d dimensions, not %ld", MAX_RANK, rank)


cdef bint shape_check(const Shape* shape, Status* status) noexcept nogil:
    cdef int64_t product = 1
    cdef int axis
    for axis in range(shape.rank):
        if shape.dims[axis] < UNKNOWN:
            return status_fail(status, TF_INVALID_ARGUMENT, "shape %s has a negative size", shape_text(shape).chars)
        if not checked_mul(product, max(shape.dims[axis], 1), &product):
            return status_fail(status, TF_INVALID_ARGUMENT, "shape %s has too many elements", shape_text(shape).chars)
    return True


cdef bint shape_from_dims(Shape* shape, const int64_t* dims, int64_t rank, Status* status) noexcept nogil:
    if not shape_check_rank(rank, status):
        return False
    if rank > 0 and dims == NULL:
        return status_fail(status, TF_INVALID_ARGUMENT, "the dimensions of a shape of rank %ld are NULL", rank)
    shape.rank = <int>rank
    copy_bytes(shape.dims, dims, max(rank, 0) * sizeof(int64_t))
    return shape_check(shape, status)


cdef bint shape_is_known(const Shape* shape) noexcept nogil:
    return shape_size(shape) != UNKNOWN


cdef bint shape_merge(Shape* shape, const Shape* other) noexcept nogil:
    cdef int axis
    if other.rank == UNKNOWN:
        return True
    if shape.rank == UNKNOWN:
        shape[0] = other[0]
    if shape.rank != other.rank:
        return False
    for axis in range(shape.rank):
        if shape.dims[axis] != other.dims[axis] and min(shape.dims[axis], other.dims[axis]) != UNKNOWN:
            return False
    for axis in range(shape.rank):
        shape.dims[axis] = max(shape.dims[axis], other.dims[axis])
    return True


cdef void shape_strides(const Shape* shape, int64_t* strides) noexcept nogil:
    cdef int64_t stride = 1
    cdef int axis
    for axis in range(shape.rank - 1, -1, -1):
        strides[axis] = stride
        stride *= shape.dims[axis]
