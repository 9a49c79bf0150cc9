# How If, Case and While name their functions. Branch 0 and 1 are then and else, or a loop's condition and body.

from tfc._runtime.core.attribute cimport AttrMap, FunctionRef
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.kernel cimport OP_CALLS_FUNCTIONS, OpContext
from tfc._runtime.plan.ir cimport Node, node_has_flag


cdef enum ControlFlow:  # The kernels' variants.
    CONTROL_IF
    CONTROL_CASE
    CONTROL_WHILE
    CONTROL_DATAFLOW_LOOP  # TF1's, which names no functions.
    CONTROL_DATASET  # No control flow: it finds its functions as it runs, and enforces the shapes that it declares.

cdef extern int branch_count(AttrMap attrs) noexcept nogil
cdef extern const FunctionRef* branch_reference(AttrMap attrs, int index) noexcept nogil

# The branch that an If's or a Case's first input selects.
cdef extern bint choose_branch(OpContext* ctx, int* chosen) noexcept nogil

# A scalar is true unless it is zero or an empty string, and any other tensor unless it has no elements.
cdef extern bint tensor_truth(const Tensor* tensor, bint* truth, Status* status) noexcept nogil

cdef inline bint node_is_choice(const Node* node) noexcept nogil:
    return node_has_flag(node, OP_CALLS_FUNCTIONS) and node.kernel.variant in (CONTROL_IF, CONTROL_CASE)


cdef inline bint node_is_while(const Node* node) noexcept nogil:
    return node_has_flag(node, OP_CALLS_FUNCTIONS) and node.kernel.variant == CONTROL_WHILE
