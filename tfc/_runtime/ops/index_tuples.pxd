# Indices whose last axis holds coordinates along the leading axes of a tensor, as GatherNd and ScatterNd take them.
# Each tuple selects a slice: all that lies along the remaining axes.

from libc.stdint cimport int64_t

from tfc._runtime.core.shape cimport Shape
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.kernel cimport OpContext


cdef enum:
    NO_SLICE = -1

cdef struct SelectedSlices:
    const int64_t* positions  # Among the tensor's slices, or NO_SLICE where bad_indices_policy excuses a tuple.
    int64_t count
    int64_t slice_size

# The shape that holds all the selected slices, as far as it is known. Also checks bad_indices_policy.
cdef extern bint selected_slices_shape(OpContext* ctx, const Shape* indices, const Shape* indexed,
                                       Shape* result) noexcept nogil

# For shapes that passed the above. The positions lie in the scratch memory.
cdef extern bint select_slices(OpContext* ctx, const Tensor* indices, const Shape* indexed,
                               SelectedSlices* selected) noexcept nogil
