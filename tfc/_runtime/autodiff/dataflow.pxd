# Finds the loops and choices that TF1's Enter, Merge, Switch and Exit nodes make up, and orders nodes around them.

from tfc._runtime.core.base cimport HashMap, Vector, hash_map_get, vector_pointer
from tfc._runtime.core.status cimport Status
from tfc._runtime.graph.graph cimport Operation, TF_Output
from tfc._runtime.graph.request cimport operation_key
from tfc._runtime.ops.dataflow_roles cimport DATAFLOW_SWITCH, DataflowRole, dataflow_role
from tfc._runtime.ops.registry cimport op_type_is


# A set that remembers its order.
cdef struct NodeSet:
    Vector nodes
    HashMap members

# A loop, or the two branches that meet in one Merge.
cdef struct Construct:
    bint is_loop
    TF_Output predicate
    NodeSet inside  # With the gates and the exits, and with what is nested in it.
    Vector gates  # The Enters or the Switches by which values come in.
    Vector exits  # A loop's relevant Exits, or the Merge.
    Construct* previous

cdef struct Dataflow:
    Status* status
    NodeSet relevant  # All that the targets read or wait for.
    HashMap constructs  # By each of their exits.
    Construct* last_construct

# Says whether the node that makes a value is to be listed.
ctypedef bint (*OutputFilter)(void* data, TF_Output output) noexcept nogil

# Nodes, each after those that it reads. An exit stands for its whole construct. The containers start zeroed.
cdef struct Sequence:
    OutputFilter takes
    void* data
    bint spans_choices  # Else their nodes are listed like any others.
    NodeSet listed
    HashMap begun
    Vector pending

cdef extern bint node_set_add(NodeSet* self, Operation* node, Status* status) noexcept nogil

# Adds what the members read, even indirectly, and perhaps what they wait for.
cdef extern bint node_set_add_ancestors(NodeSet* self, bint with_control_inputs, Status* status) noexcept nogil

cdef extern void node_set_free(NodeSet* self) noexcept nogil

cdef inline bint node_set_has(const NodeSet* self, const Operation* node) noexcept nogil:
    return hash_map_get(&self.members, operation_key(node)) != NULL

cdef inline Operation* node_at(const Vector* nodes, size_t index) noexcept nogil:
    return <Operation*>vector_pointer(nodes, index)

cdef inline DataflowRole role_of(const Operation* node) noexcept nogil:
    return dataflow_role(&node.type)

cdef inline TF_Output input_of(const Operation* node, int index) noexcept nogil:
    return node.inputs[index].source

# The first input that comes from a node with this role, which a loop's Merge has of Enter and NextIteration. Or NULL.
cdef extern Operation* input_with_role(const Operation* node, DataflowRole role) noexcept nogil

cdef inline bint is_loop_switch(const Operation* node) noexcept nogil:
    return role_of(node) == DATAFLOW_SWITCH and op_type_is(&input_of(node, 1).oper.type, "LoopCond")

# The innermost Switch on whose branch a value is, with the output for that branch. The operation is NULL if none is.
cdef extern TF_Output branch_of(TF_Output value) noexcept nogil

# The construct that an Exit or a Merge ends. NULL on failure.
cdef extern Construct* dataflow_construct(Dataflow* self, Operation* exit) noexcept nogil

cdef extern void dataflow_free(Dataflow* self) noexcept nogil

# Fails rather than list part of a loop or of any other cycle.
cdef extern bint sequence_add(Sequence* self, Dataflow* dataflow, TF_Output target) noexcept nogil

cdef extern void sequence_free(Sequence* self) noexcept nogil

# With TF_UNIMPLEMENTED.
cdef extern bint refuse_node(const Operation* node, const char* reason, Status* status) noexcept nogil
