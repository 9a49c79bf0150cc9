# Repeating a tensor to fill a shape, which does not grow to meet it.

from libc.stdint cimport int64_t

from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.region cimport Region, region_start


# Passes for whatever is not known yet. The value may have more axes than the shape, if those have size 1.
cdef inline bint check_broadcasts_to(OpContext* ctx, const Shape* value, const Shape* shape,
                                     const char* what) noexcept nogil:
    cdef int64_t size, needed
    cdef int back
    for back in range(1, 0 if shape.rank == UNKNOWN else value.rank + 1):
        size, needed = value.dims[value.rank - back], shape.dims[shape.rank - back] if back <= shape.rank else 1
        if size not in (1, UNKNOWN) and needed not in (size, UNKNOWN):
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "%s has shape %s, which cannot be broadcast to %s",
                               what, shape_text(value).chars, shape_text(shape).chars)
    return True

# For shapes that passed the above.
cdef inline void region_broadcast(Region* region, const Tensor* value, const Shape* shape) noexcept nogil:
    cdef int64_t size, stride = 1
    cdef int back
    region_start(region, value)
    region.rank = shape.rank
    for back in range(1, shape.rank + 1):
        size = value.shape.dims[value.shape.rank - back] if back <= value.shape.rank else 1
        region.dims[shape.rank - back] = shape.dims[shape.rank - back]
        region.strides[shape.rank - back] = 0 if size == 1 else stride
        stride *= size
