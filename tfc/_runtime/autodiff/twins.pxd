# TF1's loops are differentiated through twins: new nodes that compute the same by ops that have rules. A loop's twin is
# a While, and that of a choice in it an If. The twin of a TensorArray's flow is a list.

from tfc._runtime.autodiff.builder cimport Builder, Term
from tfc._runtime.autodiff.dataflow cimport Construct, Dataflow
from tfc._runtime.core.base cimport HashMap, hash_map_get
from tfc._runtime.graph.graph cimport Operation, TF_Output
from tfc._runtime.graph.request cimport operation_key


# The twins in one graph or function.
cdef struct Twins:
    Builder* builder
    Dataflow* dataflow
    bint is_outermost  # The builder adds to the nodes' own graph, where a value without a twin stands for itself.
    HashMap outputs  # From an operation_key to a Term* for each output, which may be NULL.

cdef extern Term* twin_of(Twins* self, TF_Output output) noexcept nogil

# For an exit, those of its whole construct. What it reads must have been added before.
cdef extern bint twins_add(Twins* self, Operation* node) noexcept nogil

# NULL if the node has none.
cdef inline Term** twins_of_node(const Twins* self, const Operation* node) noexcept nogil:
    return <Term**>hash_map_get(&self.outputs, operation_key(node))

# A node that a twin could not run a second time with the same outcome, or NULL.
cdef extern Operation* find_unrepeatable(const Construct* loop) noexcept nogil
