from tfc._runtime.plan.ir cimport Ir, Node, ir_node, node_is, value_resolved


cdef bint is_identity(const Node* node) noexcept nogil:
    return (node_is(node, "Identity") or node_is(node, "IdentityN") or node_is(node, "StopGradient")
            or node_is(node, "Snapshot") or node_is(node, "PlaceholderWithDefault"))


cdef bint forward_identities(Ir* ir) noexcept nogil:
    cdef Node* node
    cdef size_t position
    cdef int i
    for position in range(ir.nodes.count):
        node = ir_node(ir, position)
        if is_identity(node) or node_is(node, "NoOp"):
            for i in range(node.input_count):
                node.outputs[i].replacement = value_resolved(node.inputs[i])
                if node.is_required and node.outputs[i].replacement.producer != NULL:
                    node.outputs[i].replacement.producer.is_required = True
            node.is_required = False
    return True
