# The constants that fused contractions read.

from tfc._runtime.plan.fused cimport FusedContraction
from tfc._runtime.plan.ir cimport Ir, Value


# A contraction's weights, and for each column what its sums are multiplied by and then increased by.
cdef struct Weights:
    Value* value
    bint are_transposed  # Those of a product, which then lie as columns x depth.
    const float* scale
    const float* bias

# Shared with other plans that pack the same. Where the weights are a variable's, this becomes their only copy.
cdef extern Value* packed_weights(Ir* ir, const FusedContraction* contraction, Weights weights) noexcept nogil
