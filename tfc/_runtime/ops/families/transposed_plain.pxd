from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.window cimport Window


# A WindowFunction from the float64 gradient of any convolution to that of its images. The filter is input 1. Nothing
# is empty.
cdef extern bint transpose_plainly(OpContext* ctx, const Window* window, const void* gradient,
                                   void* images) noexcept nogil
