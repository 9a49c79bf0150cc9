from libc.string cimport memset

from tfc._runtime.core.base cimport Vector, vector_empty, vector_free, vector_pointer, vector_push_pointer
from tfc._runtime.core.dtype cimport dtype_is_plain
from tfc._runtime.core.public_types cimport TF_OK, TF_VARIANT
from tfc._runtime.core.shape cimport Shape, shape_equal
from tfc._runtime.core.status cimport allocated, status_clear
from tfc._runtime.core.tensor cimport Tensor, tensor_of_type
from tfc._runtime.plan.branches cimport branch_reference, node_is_while
from tfc._runtime.plan.inlining cimport Callee, Values, callee_find, lower_call, values_check
from tfc._runtime.plan.ir cimport (
    Ir, Node, Value, ir_add_scalar, ir_new, ir_node, ir_prune, node_redirect, private_kernel, value_resolved,
)
from tfc._runtime.plan.loops.body_step cimport make_body_step
from tfc._runtime.plan.loops.cell_step cimport make_cell_step
from tfc._runtime.plan.loops.counted_loop cimport (
    PORT_CARRIED, PORT_COLLECTED, PORT_INVARIANT, CountedLoop, LoopStep, Port, Scope, add_settled_node, live_port,
    loop_add_port, loop_output_count, loop_port, loop_prune, scope_swap,
)
from tfc._runtime.plan.loops.counters cimport count_passes, find_counters, progression_at
from tfc._runtime.plan.loops.dense_lists cimport collect_list, find_sequences, replace_list_readers, stacked_shape
from tfc._runtime.plan.loops.hoisting cimport hoist_nodes
from tfc._runtime.plan.passes.forward_identities cimport forward_identities
from tfc._runtime.plan.passes.specialize cimport specialize_node
from tfc._runtime.plan.planner cimport specialize_body


cdef enum:
    MAX_NESTING = 4


cdef bint lower_function(CountedLoop* loop, int branch) noexcept nogil:
    """Into the IR's scope, which has the loop's arguments and no nodes."""
    cdef Ir* ir = loop.ir
    cdef Values results
    cdef Callee callee
    ir.guard = NULL
    if not (callee_find(ir, branch_reference(loop.node.attrs, branch), &callee)
            and lower_call(ir, &callee, Values(items=ir.arguments, count=ir.argument_count), 0, &results)):
        return False
    ir.results, ir.result_count = results.items, results.count
    return forward_identities(ir)


cdef bint lower_loop_body(CountedLoop* loop) noexcept nogil:
    cdef Ir* ir = loop.ir
    cdef Node* node = loop.node
    cdef Port* port
    cdef int i
    ir.arguments = <Value**>ir_new(ir, node.input_count, sizeof(Value*))
    for i in range(node.input_count):
        port = loop_add_port(loop, PORT_CARRIED, node.inputs[i], node.inputs[i].tensor)
        if port == NULL or ir.arguments == NULL:
            return False
        ir.arguments[i], ir.argument_count, port.output = port.inner, i + 1, &node.outputs[i]
    if not (lower_function(loop, 1) and values_check(ir, Values(items=ir.results, count=ir.result_count),
                                                     node.type.signature.outputs, node.attrs)):
        return False
    for i in range(node.input_count):
        if value_resolved(ir.results[i]) == ir.arguments[i]:
            loop_port(loop, i).kind = PORT_INVARIANT
    for i in range(node.input_count):
        if loop_port(loop, i).kind == PORT_INVARIANT and node.inputs[i].is_constant:
            ir.arguments[i].replacement = node.inputs[i]
    return specialize_body(ir)


cdef bint has_effects(const Ir* ir) noexcept nogil:
    cdef size_t position
    for position in range(ir.nodes.count):
        if ir_node(ir, position).is_required:
            return True
    return False


cdef bint read_condition(CountedLoop* loop) noexcept nogil:
    cdef Ir* ir = loop.ir
    cdef Scope other = Scope(nodes=vector_empty(), arguments=ir.arguments, argument_count=ir.argument_count,
                             results=NULL, result_count=0)
    cdef bint is_counted
    find_counters(loop)
    scope_swap(ir, &other)
    is_counted = (lower_function(loop, 0) and specialize_body(ir) and ir.result_count == 1 and not has_effects(ir)
                  and count_passes(loop, ir.results[0]))
    scope_swap(ir, &other)
    vector_free(&other.nodes)
    return is_counted


cdef bint settle_variables(CountedLoop* loop, Node** later, size_t later_count) noexcept nogil:
    """The body was specialized for the shapes of the first pass, so each pass must hand on the same."""
    cdef const Tensor* carried
    cdef int i
    for i in range(loop.ir.result_count):
        carried = loop_port(loop, i).inner.tensor
        if loop_port(loop, i).kind != PORT_CARRIED:
            continue
        if not (collect_list(loop, i, later, later_count) if carried.dtype == TF_VARIANT else (
                dtype_is_plain(carried.dtype) and carried.size > 0
                and shape_equal(&carried.shape, &loop.ir.results[i].tensor.shape))):
            return False
    return True


cdef bint make_step(CountedLoop* loop, Node** later, size_t later_count, int depth, LoopStep* step) noexcept nogil:
    cdef Ir* ir = loop.ir
    if not (lower_loop_body(loop) and read_condition(loop) and find_sequences(loop) and specialize_body(ir)
            and fuse_nested(ir, depth + 1)):
        return False
    ir_prune(ir)
    loop.has_effects = has_effects(ir)
    return (settle_variables(loop, later, later_count) and hoist_nodes(loop) and loop_prune(loop)
            and (make_cell_step(loop, step) or (ir.status.code == TF_OK and make_body_step(loop, step))))


cdef bint replace_passed_values(CountedLoop* loop) noexcept nogil:
    """Invariants and counters are known without the loop."""
    cdef Port* port
    cdef int i
    for i in range(loop.node.output_count):
        port = loop_port(loop, i)
        if port.kind == PORT_INVARIANT:
            port.output.replacement = port.outer
        elif port.is_counter:
            port.output.replacement = ir_add_scalar(loop.ir, port.outer.tensor.dtype,
                                                    progression_at(port.progression, loop.passes))
            if port.output.replacement == NULL:
                return False
    return True


cdef bint replace_loop(CountedLoop* loop, const LoopStep* step) noexcept nogil:
    cdef Ir* ir = loop.ir
    cdef int i, count = loop_output_count(loop), spares = loop.counts[<int>PORT_CARRIED] if step.needs_spares else 0
    cdef Port* port
    cdef Shape shape
    cdef Node* node
    cdef size_t position
    for position in range(loop.before.count):
        if not allocated(vector_push_pointer(&ir.nodes, vector_pointer(&loop.before, position)), ir.status):
            return False
    node = add_settled_node(ir, &ir.nodes, loop.node.name, step.op_name, private_kernel(NULL, step.compute, 0, 0),
                            step.inputs, step.input_count, count + spares)
    if node == NULL:
        return False
    node.state, node.flops, node.is_required = step.state, step.flops, loop.has_effects
    for i in range(count):
        port = live_port(loop, i)
        shape = port.result.tensor.shape
        if port.kind == PORT_COLLECTED:
            stacked_shape(port.result.tensor, port.kept_rows, &shape)
        node.output_tensors[i] = tensor_of_type(port.result.tensor.dtype, &shape)
        if i < spares:
            node.output_tensors[count + i] = node.output_tensors[i]
        if port.kind == PORT_CARRIED:
            port.output.replacement = &node.outputs[i]
        elif not replace_list_readers(loop, port, &node.outputs[i]):
            return False
    return replace_passed_values(loop)


cdef bint fuse_loop(Ir* ir, Node** nodes, size_t count, int depth, bint* is_fused) noexcept nogil:
    """The loop is the first of the nodes. Whatever is wrong with one that does not suit is for its run to report."""
    cdef CountedLoop loop
    cdef LoopStep step
    cdef Scope other
    memset(&loop, 0, sizeof(loop))
    memset(&other, 0, sizeof(other))
    loop.ir, loop.node = ir, nodes[0]
    scope_swap(ir, &other)
    is_fused[0] = make_step(&loop, nodes + 1, count - 1, depth, &step)
    scope_swap(ir, &other)
    status_clear(ir.status)
    try:
        return not is_fused[0] or replace_loop(&loop, &step)
    finally:
        vector_free(&other.nodes)
        vector_free(&loop.ports)
        vector_free(&loop.before)
        vector_free(&loop.live)


cdef bint fuse_nested(Ir* ir, int depth) noexcept nogil:
    cdef Vector old = ir.nodes
    cdef Node** nodes = <Node**>old.items
    cdef bint is_fused, follows_fused = False
    cdef size_t position
    ir.nodes = vector_empty()
    try:
        for position in range(old.count):
            is_fused = False
            if follows_fused:
                node_redirect(nodes[position])
                if not specialize_node(ir, nodes[position], True):
                    return False
            if node_is_while(nodes[position]) and nodes[position].guard == NULL and depth < MAX_NESTING:
                if not fuse_loop(ir, nodes + position, old.count - position, depth, &is_fused):
                    return False
            follows_fused |= is_fused
            if not (is_fused or allocated(vector_push_pointer(&ir.nodes, nodes[position]), ir.status)):
                return False
        return True
    finally:
        vector_free(&old)


cdef bint fuse_loops(Ir* ir) noexcept nogil:
    return fuse_nested(ir, 0)
