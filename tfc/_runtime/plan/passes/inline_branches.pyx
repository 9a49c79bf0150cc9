from tfc._runtime.core.base cimport Vector, vector_empty, vector_free, vector_pointer, vector_push_pointer
from tfc._runtime.core.status cimport status_out_of_memory
from tfc._runtime.ops.invoke cimport blame_node
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.plan.branches cimport branch_reference, choose_branch, node_is_choice
from tfc._runtime.plan.constants cimport constant_compute
from tfc._runtime.plan.inlining cimport Callee, Values, callee_find, lower_call, values_check
from tfc._runtime.plan.ir cimport Ir, Node, node_context


cdef bint inline_chosen(Ir* ir, Node* node) noexcept nogil:
    cdef OpContext ctx = node_context(ir, node)
    cdef Values results, arguments = Values(items=node.inputs + 1, count=node.input_count - 1)
    cdef Callee callee
    cdef int i, chosen
    if not (constant_compute(ir, node.inputs[0]) and choose_branch(&ctx, &chosen)
            and callee_find(ir, branch_reference(node.attrs, chosen), &callee)
            and lower_call(ir, &callee, arguments, 0, &results)
            and values_check(ir, results, node.type.signature.outputs, node.attrs)):
        return blame_node(ir.status, node.name, node.op_name)
    for i in range(node.output_count):
        node.outputs[i].replacement = results.items[i]
    return True


cdef bint inline_branches(Ir* ir, bint* changed) noexcept nogil:
    cdef Vector old = ir.nodes
    cdef Node* node
    cdef size_t position
    ir.nodes = vector_empty()
    try:
        for position in range(old.count):
            node = <Node*>vector_pointer(&old, position)
            if node_is_choice(node) and node.inputs[0].is_constant:
                changed[0] = True
                ir.guard = node.guard
                if not inline_chosen(ir, node):
                    return False
            elif not vector_push_pointer(&ir.nodes, node):
                return status_out_of_memory(ir.status)
        return True
    finally:
        vector_free(&old)
