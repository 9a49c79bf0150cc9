# Recognising a float32 convolution or matrix product with constant weights, with what precedes it folded in.

from tfc._runtime.plan.fused cimport FusedContraction
from tfc._runtime.plan.ir cimport Ir, Node, Value


cdef struct Head:
    FusedContraction contraction
    Value* input
    Value* weights
    bint weights_are_transposed  # Those of a product, which then lie as columns x depth.
    Value* output  # Laid out as rows of out_channels floats.

# The second is only for constant weights.
cdef extern bint match_any_head(Ir* ir, Node* node, Head* head) noexcept nogil
cdef extern bint match_head(Ir* ir, Node* node, Head* head) noexcept nogil
