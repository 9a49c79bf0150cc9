# Python's slicing notation, as StridedSlice and its relatives encode it: begin, end and strides in inputs 1 to 3, and
# five masks in attributes.

from libc.stdint cimport int64_t

from tfc._runtime.core.shape cimport MAX_RANK, Shape
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.region cimport Region


cdef struct SliceSpec:
    Shape result  # With the new axes, and without those that an index removes.
    # For each axis of the sliced tensor:
    int64_t begins[MAX_RANK]
    int64_t sizes[MAX_RANK]
    int64_t steps[MAX_RANK]

# Validates the notation against a shape. Either may be known only in part, and then only `result` has a meaning.
cdef extern bint slice_spec_parse(OpContext* ctx, const Shape* sliced, SliceSpec* spec) noexcept nogil

# The selected elements of a tensor of that shape, in the order of the result.
cdef extern void slice_spec_region(const SliceSpec* spec, const Tensor* tensor, Region* region) noexcept nogil

# Overwrites them with a value that is broadcast to the result's shape. Fails, changing nothing, if it cannot be.
cdef extern bint slice_spec_assign(OpContext* ctx, const SliceSpec* spec, Tensor* tensor,
                                   const Tensor* value) noexcept nogil
