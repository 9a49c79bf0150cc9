from tfc._runtime.autodiff.dataflow cimport (
    NodeSet, input_of, node_at, node_set_add, node_set_free, node_set_has, role_of,
)
from tfc._runtime.core.base cimport hash_map_empty, vector_empty
from tfc._runtime.core.public_types cimport TF_FLOAT
from tfc._runtime.core.status cimport Status
from tfc._runtime.graph.graph cimport Operation, TF_Output, output_tensor
from tfc._runtime.ops.dataflow_roles cimport DATAFLOW_FORWARD, DATAFLOW_NEXT_ITERATION, DATAFLOW_NONE
from tfc._runtime.ops.registry cimport op_type_is


cdef ArrayOp array_op(const Operation* node) noexcept nogil:
    cdef (const char*)[8] names = ["TensorArrayV3", "TensorArrayWriteV3", "TensorArrayScatterV3", "TensorArraySplitV3",
                                   "TensorArrayReadV3", "TensorArrayGatherV3", "TensorArrayConcatV3",
                                   "TensorArraySizeV3"]
    cdef int i
    for i in range(8 if node.type.signature.name[0] == c"T" else 0):
        if op_type_is(&node.type, names[i]):
            return <ArrayOp>(ARRAY_NEW + i)
    return NO_ARRAY_OP


cdef bint is_alias(const Operation* node) noexcept nogil:
    return role_of(node) == DATAFLOW_FORWARD or op_type_is(&node.type, "Identity")


cdef bint is_tensor_array_flow(TF_Output output) noexcept nogil:
    cdef Operation* node
    cdef size_t _step
    if output_tensor(output).dtype != TF_FLOAT or output_tensor(output).shape.rank > 0:
        return False
    for _step in range(output.oper.graph.operations.count):
        node = output.oper
        if node.input_count == 0 or (role_of(node) == DATAFLOW_NONE and not is_alias(node)):
            return ARRAY_NEW <= array_op(node) <= ARRAY_SPLIT
        output = input_of(node, role_of(input_of(node, 0).oper) == DATAFLOW_NEXT_ITERATION and node.input_count > 1)
    return False


cdef bint handles_tensor_array(Operation* node) noexcept nogil:
    return array_op(node) != NO_ARRAY_OP or is_tensor_array_flow(TF_Output(node, 0))


cdef void find_taken_flows(const NodeSet* relevant, NodeSet* taken, Status* status) noexcept nogil:
    """The nodes from which a flow leads to an op of its array."""
    cdef const Operation* node
    cdef size_t i
    cdef int input
    for i in range(relevant.nodes.count):
        node = node_at(&relevant.nodes, i)
        if array_op(node) > ARRAY_NEW:
            node_set_add(taken, input_of(node, node.input_count - 1).oper, status)
    i = 0
    while i < taken.nodes.count:
        node = node_at(&taken.nodes, i)
        for input in range(node.input_count if role_of(node) != DATAFLOW_NONE or is_alias(node) else 0):
            node_set_add(taken, input_of(node, input).oper, status)
        i += 1


cdef const Operation* find_untaken_write(const NodeSet* relevant, Status* status) noexcept nogil:
    cdef const Operation* found = NULL
    cdef NodeSet taken = NodeSet(vector_empty(), hash_map_empty())
    cdef const Operation* node
    cdef size_t i
    find_taken_flows(relevant, &taken, status)
    for i in range(relevant.nodes.count):
        node = node_at(&relevant.nodes, i)
        if ARRAY_WRITE <= array_op(node) <= ARRAY_SPLIT and not node_set_has(&taken, node):
            found = node
            break
    node_set_free(&taken)
    return found
