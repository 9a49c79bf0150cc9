# Shapes, which before a run may be known only in part.

from libc.stdint cimport int64_t

from tfc._runtime.core.status cimport Status


cdef enum:
    MAX_RANK = 16
    UNKNOWN = -1  # As a rank or as a dimension.

cdef struct Shape:
    int rank
    int64_t dims[MAX_RANK]

cdef struct ShapeText:
    char chars[21 * MAX_RANK + 8]

# As "[2,?,3]", for messages: status_fail(..., "got %s", shape_text(shape).chars).
cdef extern ShapeText shape_text(const Shape* shape) noexcept nogil

# Takes a shape from outside, where -1 means unknown. Fails for other negative numbers, and as shape_check does.
cdef extern bint shape_from_dims(Shape* shape, const int64_t* dims, int64_t rank, Status* status) noexcept nogil

# Fails unless the positive dimensions have a product that fits an int64. Every tensor and every op's input has
# passed this, even if empty, so any partial product of its dimensions is safe.
cdef extern bint shape_check(const Shape* shape, Status* status) noexcept nogil

cdef extern bint shape_check_rank(int64_t rank, Status* status) noexcept nogil
cdef extern bint shape_is_known(const Shape* shape) noexcept nogil

# The product of dims[begin:end], or UNKNOWN.
cdef inline int64_t shape_product(const Shape* shape, int begin, int end) noexcept nogil:
    cdef int64_t product = 1
    cdef int axis
    for axis in range(begin, end):
        if shape.dims[axis] == UNKNOWN:
            return UNKNOWN
        product *= shape.dims[axis]
    return product

# Adds what `other` knows. False, leaving the shape as it was, if they conflict.
cdef extern bint shape_merge(Shape* shape, const Shape* other) noexcept nogil

# The distance between neighbours along each axis of a dense tensor, in elements.
cdef extern void shape_strides(const Shape* shape, int64_t* strides) noexcept nogil

# Unknown parts equal only unknown parts.
cdef inline bint shape_equal(const Shape* a, const Shape* b) noexcept nogil:
    cdef int axis
    if a.rank != b.rank:
        return False
    for axis in range(a.rank):
        if a.dims[axis] != b.dims[axis]:
            return False
    return True

# The number of elements, or UNKNOWN.
cdef inline int64_t shape_size(const Shape* shape) noexcept nogil:
    return UNKNOWN if shape.rank == UNKNOWN else shape_product(shape, 0, shape.rank)

# With every dimension unknown. The rank may be UNKNOWN too.
cdef inline Shape shape_of_rank(int rank) noexcept nogil:
    cdef Shape shape
    cdef int axis
    shape.rank = rank
    for axis in range(MAX_RANK):
        shape.dims[axis] = UNKNOWN
    return shape

cdef inline Shape shape_of_vector(int64_t length) noexcept nogil:
    cdef Shape shape = shape_of_rank(1)
    shape.dims[0] = length
    return shape
