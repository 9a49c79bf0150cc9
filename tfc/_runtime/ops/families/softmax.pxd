from tfc._runtime.core.base cimport Compute
from tfc._runtime.core.tensor cimport Tensor


# Along the last axis of a float32 or float64 tensor that is not empty. The output may be its data.
cdef extern void softmax_of(Compute* compute, const Tensor* logits, bint logarithm, void* output) noexcept nogil
