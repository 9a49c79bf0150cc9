# The ops of TF1's TensorArrays, and their flows: the floats that put those ops in order.

from tfc._runtime.autodiff.dataflow cimport NodeSet
from tfc._runtime.core.status cimport Status
from tfc._runtime.graph.graph cimport Operation, TF_Output


cdef enum ArrayOp:
    NO_ARRAY_OP
    ARRAY_NEW
    ARRAY_WRITE
    ARRAY_SCATTER
    ARRAY_SPLIT
    ARRAY_READ
    ARRAY_GATHER
    ARRAY_CONCAT
    ARRAY_SIZE

cdef extern ArrayOp array_op(const Operation* node) noexcept nogil

# Whether the node's output is its input.
cdef extern bint is_alias(const Operation* node) noexcept nogil

cdef extern bint is_tensor_array_flow(TF_Output output) noexcept nogil

# Whether the node is one of a TensorArray's ops, or passes a flow on.
cdef extern bint handles_tensor_array(Operation* node) noexcept nogil

# A write whose flow no later op takes, so that only a control edge leads from it; or NULL.
cdef extern const Operation* find_untaken_write(const NodeSet* relevant, Status* status) noexcept nogil
