# MatMul, BatchMatMul and Einsum in one form.

from libc.stdint cimport int64_t

from tfc._runtime.ops.region cimport Region
from tfc._runtime.plan.ir cimport Ir, Node


# Each element of the output sums `depth` products. The operands' regions have the output's dims, and hold the factors
# of the first of those products.
cdef struct StridedProduct:
    Node* node
    Region operands[2]
    int64_t depth
    int64_t depth_strides[2]

# False unless the node is a float32 product that sums over one axis of at least two elements.
cdef extern bint match_strided_product(Ir* ir, Node* node, StridedProduct* product) noexcept nogil
