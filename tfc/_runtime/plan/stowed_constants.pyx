from tfc._runtime.core.base cimport Fingerprint
from tfc._runtime.core.stowage cimport Stowage, stowage_read
from tfc._runtime.core.tensor cimport Tensor, tensor_of_type
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OP_VIEW, Kernel, OpContext
from tfc._runtime.plan.ir cimport Ir, Node, Value, ir_add_private_node, node_has_flag, node_is, private_kernel


cdef bint read_stowed(OpContext* ctx) noexcept nogil:
    return stowage_read(<Stowage*>ctx.state, ctx.outputs, ctx.status)


cdef Value* ir_add_stowed(Ir* ir, Stowage* stowage, const Tensor* like, Fingerprint fingerprint) noexcept nogil:
    cdef Kernel kernel = private_kernel(NULL, read_stowed, OP_OWN_OUTPUTS, 0)
    cdef Node* node = ir_add_private_node(ir, "", "ReadVariableOp", kernel, NULL, 0, 1)
    if node == NULL:
        return NULL
    ir.nodes.count -= 1  # Like any folded node, it is no step.
    node.state, node.needs_inference = stowage, False
    node.output_tensors[0] = tensor_of_type(like.dtype, &like.shape)
    node.outputs[0].is_constant, node.outputs[0].fingerprint = True, fingerprint
    return node.outputs


cdef Stowage* stowage_behind(const Value* value) noexcept nogil:
    cdef const Node* node = value.producer
    while node_has_flag(node, OP_VIEW) or (node_is(node, "Cast") and node.inputs[0].tensor.dtype == value.tensor.dtype):
        node = node.inputs[0].producer
    return <Stowage*>node.state if node != NULL and node.kernel.compute == read_stowed else NULL
