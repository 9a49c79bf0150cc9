# Combining numbers along the middle axis of a dense [outer][count][inner] array. No size may be 0.

from tfc._runtime.core.base cimport Compute
from tfc._runtime.core.public_types cimport TF_DataType
from tfc._runtime.core.shape cimport Shape, shape_product


cdef enum Fold:
    FOLD_SUM, FOLD_PRODUCT, FOLD_MAXIMUM, FOLD_MINIMUM

cdef struct Lanes:
    size_t outer
    size_t count
    size_t inner

# Fills [outer][inner], apart from the input. The dtype is one of Number, or bool for a maximum or minimum.
cdef extern void fold_lanes(Compute* compute, Fold fold, TF_DataType dtype, Lanes lanes, void* input,
                            void* output) noexcept nogil

# Fills [outer][count][inner] with the running sums or products. The output may be the input.
cdef extern void scan_lanes(Compute* compute, Fold fold, TF_DataType dtype, Lanes lanes, bint exclusive, bint reverse,
                            void* input, void* output) noexcept nogil

cdef inline Lanes lanes_along(const Shape* shape, int axis) noexcept nogil:
    return Lanes(outer=shape_product(shape, 0, axis), count=shape.dims[axis],
                 inner=shape_product(shape, axis + 1, shape.rank))
