from libc.stdint cimport uint32_t

from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.kernel cimport OpContext


# The shape function of ops that take an input, the axes to reduce, and the attribute keep_dims.
cdef extern bint reduction_shape(OpContext* ctx) noexcept nogil

# A bit for each axis in input 1, once reduction_shape has passed.
cdef extern uint32_t reduction_axes(OpContext* ctx) noexcept nogil

# Fills output 0, which has the input's dtype, by the Fold that is the kernel's variant. Uses the context's scratch.
cdef extern bint reduce_to_output(OpContext* ctx, const Tensor* input, uint32_t axes) noexcept nogil
