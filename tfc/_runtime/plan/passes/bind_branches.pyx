from tfc._runtime.core.attribute cimport attrs_fingerprint
from tfc._runtime.core.base cimport (
    Fingerprint, fingerprint_add, fingerprint_add_bytes, fingerprint_combine, fingerprint_start, slice_make,
)
from tfc._runtime.core.status cimport arena_new
from tfc._runtime.ops.invoke cimport blame_node
from tfc._runtime.ops.kernel cimport OP_CALLS_FUNCTIONS
from tfc._runtime.plan.branches cimport (
    CONTROL_DATAFLOW_LOOP, CONTROL_DATASET, branch_count, branch_reference, node_is_choice,
)
from tfc._runtime.plan.inlining cimport Callee, Values, callee_find, values_check
from tfc._runtime.plan.ir cimport (
    Ir, Node, Value, ir_empty, ir_free, ir_new, ir_node, node_context, node_has_flag, value_resolved,
)
from tfc._runtime.plan.lowering cimport Branch, lower, origin_of_branch
from tfc._runtime.plan.passes.forward_identities cimport forward_identities
from tfc._runtime.plan.schedule cimport DataflowLoop


cdef bint find_invariants(Ir* ir, Node* node, const Callee* body, bint* is_invariant) noexcept nogil:
    """Marks the loop variables that the body returns as it got them."""
    cdef Branch branch = Branch(callee=body[0], loop=NULL, argument_count=node.input_count, constants=NULL,
                                identity=fingerprint_start())
    cdef Ir inner = ir_empty(ir.run)
    cdef int i
    try:
        if not (lower(&inner, origin_of_branch(&branch), node_context(ir, node).inputs, node.input_count,
                      True)
                and values_check(&inner, Values(items=inner.results, count=inner.result_count),
                                 node.type.signature.outputs, node.attrs) and forward_identities(&inner)):
            return False
        for i in range(node.input_count):
            is_invariant[i] = value_resolved(inner.results[i]) == inner.arguments[i]
        return True
    finally:
        ir_free(&inner)


cdef bint bind_constants(Ir* ir, Value** arguments, const bint* is_invariant, Branch* branch) noexcept nogil:
    cdef Fingerprint* fingerprints = <Fingerprint*>arena_new(&ir.kept, branch.argument_count, sizeof(Fingerprint),
                                                             ir.status)
    cdef int i
    branch.constants = <const Fingerprint**>arena_new(&ir.kept, branch.argument_count, sizeof(void*), ir.status)
    if fingerprints == NULL or branch.constants == NULL:
        return False
    branch.identity = fingerprint_start()
    attrs_fingerprint(branch.callee.attrs, &branch.identity)
    for i in range(branch.argument_count):
        if arguments[i].is_constant and (is_invariant == NULL or is_invariant[i]):
            fingerprints[i] = arguments[i].fingerprint
            branch.constants[i] = &fingerprints[i]
            fingerprint_add(&branch.identity, i)
            fingerprint_combine(&branch.identity, fingerprints[i])
    return True


cdef bint bind_dataflow_loop(Ir* ir, Node* node) noexcept nogil:
    cdef Branch* branch = <Branch*>arena_new(&ir.kept, 1, sizeof(Branch), ir.status)
    cdef bint* is_invariant = <bint*>ir_new(ir, node.input_count, sizeof(bint))
    cdef int i
    if branch == NULL or is_invariant == NULL:
        return False
    branch.loop, branch.argument_count = <const DataflowLoop*>node.state, node.input_count
    for i in range(node.input_count):
        is_invariant[i] = branch.loop.nexts[i] == NULL
    if not bind_constants(ir, node.inputs, is_invariant, branch):
        return False
    fingerprint_add_bytes(&branch.identity,
                          slice_make(branch.loop.operations.items, branch.loop.operations.count * sizeof(void*)))
    node.state = branch
    return True


cdef bint bind_functions(Ir* ir, Node* node) noexcept nogil:
    cdef int i, count = branch_count(node.attrs), first_argument = 1 if node_is_choice(node) else 0
    cdef Branch* branches = <Branch*>arena_new(&ir.kept, count, sizeof(Branch), ir.status)
    cdef bint* is_invariant = NULL
    if branches == NULL:
        return False
    for i in range(count):
        branches[i].argument_count = node.input_count - first_argument
        if not callee_find(ir, branch_reference(node.attrs, i), &branches[i].callee):
            return False
    if not node_is_choice(node):
        is_invariant = <bint*>ir_new(ir, node.input_count, sizeof(bint))
        if is_invariant == NULL or not find_invariants(ir, node, &branches[1].callee, is_invariant):
            return False
    for i in range(count):
        if not bind_constants(ir, node.inputs + first_argument, is_invariant, &branches[i]):
            return False
    node.state = branches
    return True


cdef bint bind_branches(Ir* ir) noexcept nogil:
    cdef Node* node
    cdef size_t position
    for position in range(ir.nodes.count):
        node = ir_node(ir, position)
        if not node_has_flag(node, OP_CALLS_FUNCTIONS) or node.kernel.variant == CONTROL_DATASET:
            continue
        if not (bind_dataflow_loop(ir, node) if node.kernel.variant == CONTROL_DATAFLOW_LOOP
                else bind_functions(ir, node)):
            return blame_node(ir.status, node.name, node.op_name)
    return True
