# Tracing into a client's graph: everything, or after a failure nothing.

from tfc._runtime.core.attribute cimport AttrMap
from tfc._runtime.core.status cimport Status
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.graph.graph cimport Graph, Operation
from tfc._runtime.ops.registry cimport OpType
from tfc._runtime.tracing.tracer cimport Tracer


# Locks the graph. New nodes get this scope, which must be unused; for NULL, the first unused one of "gradients",
# "gradients_1" and so on.
cdef extern Tracer* graph_borrow(Graph* graph, const char* scope, Status* status) noexcept nogil

# Keeps or undoes all that the tracer did, unlocks the graph and releases the tracer.
cdef extern void graph_give_back(Tracer* tracer, bint keeps_changes) noexcept nogil

# Gives a node that calls functions another type, other attributes and more inputs, such that it has the same outputs as
# before and then more. The attributes are copied. For a graph of any tracer.
cdef extern bint tracer_widen(Tracer* self, Operation* node, const OpType* type, AttrMap attrs, Handle** more_inputs,
                              int more_count, Status* status) noexcept nogil
