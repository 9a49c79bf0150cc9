from libc.stdint cimport uintptr_t

from tfc._runtime.core.base cimport (
    Vector, copy_bytes, fingerprint_add, fingerprint_start, vector_push_pointer, vector_reserve,
)
from tfc._runtime.core.shape cimport Shape, shape_equal
from tfc._runtime.core.status cimport allocated
from tfc._runtime.core.tensor cimport Tensor, tensor_of_type
from tfc._runtime.ops.kernel cimport OP_VIEW, Kernel
from tfc._runtime.plan.ir cimport (
    Ir, Node, Value, ir_add_private_node, ir_add_value, ir_new, ir_prune, private_kernel, value_resolved,
)


cdef void scope_swap(Ir* ir, Scope* scope) noexcept nogil:
    ir.nodes, scope.nodes = scope.nodes, ir.nodes
    ir.arguments, scope.arguments = scope.arguments, ir.arguments
    ir.argument_count, scope.argument_count = scope.argument_count, ir.argument_count
    ir.results, scope.results = scope.results, ir.results
    ir.result_count, scope.result_count = scope.result_count, ir.result_count


cdef Port* loop_add_port(CountedLoop* loop, PortKind kind, Value* outer, const Tensor* like) noexcept nogil:
    cdef Port* port = <Port*>ir_new(loop.ir, 1, sizeof(Port))
    if outer == NULL or port == NULL or not vector_push_pointer(&loop.ports, port):
        return NULL
    port.kind, port.outer, port.inner = kind, outer, ir_add_value(loop.ir, like)
    return port if port.inner != NULL else NULL


cdef Port* loop_port_of(const CountedLoop* loop, const Value* inner) noexcept nogil:
    cdef size_t i
    for i in range(loop.ports.count if inner.producer == NULL else 0):
        if loop_port(loop, i).inner == inner:
            return loop_port(loop, i)
    return NULL


cdef bint spread_liveness(CountedLoop* loop, Node** nodes, size_t count) noexcept nogil:
    """Leaves the IR those of the nodes that the live ports need, and says whether they read any other port."""
    cdef Ir* ir = loop.ir
    cdef bint has_spread = False
    cdef Port* port
    cdef size_t i
    ir.nodes.count, ir.result_count = count, 0
    copy_bytes(ir.nodes.items, nodes, count * sizeof(Node*))
    for i in range(loop.ports.count):
        port = loop_port(loop, i)
        port.inner.uses = 0
        if port.is_live and port.result != NULL:
            ir.results[ir.result_count] = port.result
            ir.result_count += 1
    ir_prune(ir)
    for i in range(loop.ports.count):
        port = loop_port(loop, i)
        if port.inner.uses > 0 and not port.is_live:
            port.is_live = has_spread = True
    return has_spread


cdef bint loop_prune(CountedLoop* loop) noexcept nogil:
    cdef Ir* ir = loop.ir
    cdef size_t i, count = ir.nodes.count
    cdef Node** nodes = <Node**>ir_new(ir, count, sizeof(Node*))
    cdef Port* port
    cdef int kind
    if nodes == NULL or not vector_reserve(&loop.live, loop.ports.count, sizeof(Port*)):
        return False
    copy_bytes(nodes, ir.nodes.items, count * sizeof(Node*))
    for i in range(<size_t>ir.result_count):
        port = loop_port(loop, i)
        if port.kind != PORT_INVARIANT:
            port.result = value_resolved(ir.results[i])
            port.is_live = port.output.uses > 0 and not port.is_counter
    while spread_liveness(loop, nodes, count):
        pass
    for kind in range(<int>PORT_KINDS):
        for i in range(loop.ports.count):
            if loop_port(loop, i).is_live and <int>loop_port(loop, i).kind == kind:
                vector_push_pointer(&loop.live, loop_port(loop, i))
                loop.counts[kind] += 1
    return True


cdef Node* add_settled_node(Ir* ir, Vector* nodes, const char* name, const char* op_name, Kernel kernel,
                            Value** inputs, int input_count, int output_count) noexcept nogil:
    cdef Node* node = ir_add_private_node(ir, name, op_name, kernel, inputs, input_count, output_count)
    cdef int i
    if node == NULL:
        return NULL
    ir.nodes.count -= 1
    node.guard, node.needs_inference = NULL, False
    for i in range(output_count):
        node.outputs[i].fingerprint = fingerprint_start()
        fingerprint_add(&node.outputs[i].fingerprint, <uintptr_t>&node.outputs[i])
    return node if allocated(vector_push_pointer(nodes, node), ir.status) else NULL


cdef Value* add_view(Ir* ir, Vector* nodes, const char* name, Value* source, const Shape* shape) noexcept nogil:
    cdef Node* view
    if shape_equal(&source.tensor.shape, shape):
        return source
    view = add_settled_node(ir, nodes, name, "View", private_kernel(NULL, NULL, OP_VIEW, 0), &source, 1, 1)
    if view == NULL:
        return NULL
    view.output_tensors[0] = tensor_of_type(source.tensor.dtype, shape)
    return view.outputs
