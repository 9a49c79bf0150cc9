from libc.string cimport strlen, strncmp, strstr

from tfc._runtime.core.base cimport saturating_mul
from tfc._runtime.core.dtype cimport dtype_is_plain
from tfc._runtime.core.shape cimport MAX_RANK, Shape, shape_of_rank
from tfc._runtime.core.tensor cimport Tensor, tensor_bytes, tensor_of_type
from tfc._runtime.ops.context cimport attr_int, input_shape
from tfc._runtime.ops.kernel cimport OP_VIEW, OpContext
from tfc._runtime.ops.registry cimport op_type_is_pure
from tfc._runtime.plan.ir cimport Ir, Node, Value, ir_new, ir_node, node_context, node_has_flag, node_is, node_redirect
from tfc._runtime.plan.loops.counted_loop cimport (
    PORT_INVARIANT, PORT_SEQUENCE, CountedLoop, Port, PortKind, add_settled_node, add_view, loop_add_port, loop_port_of,
)
from tfc._runtime.plan.passes.matching cimport Arithmetic, match_arithmetic, node_is_settled


cdef enum:
    LARGEST_HOISTED_BYTES = 64 << 20  # A loop may be there to save memory.


cdef bint is_of_kind(const CountedLoop* loop, const Value* value, PortKind kind) noexcept nogil:
    cdef const Port* port = loop_port_of(loop, value)
    return port.kind == kind if port != NULL else value.is_constant and kind == PORT_INVARIANT


cdef bint maps_first_axis(CountedLoop* loop, Node* node) noexcept nogil:
    """Whether it is a product that treats each index of a sequence's first axis alike and apart."""
    cdef OpContext ctx = node_context(loop.ir, node)
    if not (node.input_count == 2 and is_of_kind(loop, node.inputs[1], PORT_INVARIANT)):
        return False
    if node_is(node, "MatMul") or strncmp(node.op_name, "BatchMatMul", strlen("BatchMatMul")) == 0:
        return not attr_int(&ctx, "transpose_a") and not attr_int(&ctx, "adj_x") and input_shape(&ctx, 1).rank == 2
    return node_is(node, "Conv2D") or node_is(node, "Conv3D") or node_is(node, "DepthwiseConv2dNative")


cdef bint broadcasts_over_passes(CountedLoop* loop, Node* node) noexcept nogil:
    cdef Arithmetic arithmetic
    return (match_arithmetic(loop.ir, node, &arithmetic) and node.output_tensors[0].shape.rank < MAX_RANK
            and not (strstr(node.op_name, "BiasAdd") != NULL and is_of_kind(loop, node.inputs[1], PORT_SEQUENCE)))


cdef Shape shape_of_all_passes(const CountedLoop* loop, const Shape* one, int rank) noexcept nogil:
    """The passes go in the first axis, which is a new one if the rank is higher."""
    cdef Shape shape = shape_of_rank(rank)
    cdef int axis, added = rank - one.rank
    for axis in range(rank):
        shape.dims[axis] = 1 if axis < added else one.dims[axis - added]
    shape.dims[0] *= loop.passes
    return shape


cdef Value* copy_outside(CountedLoop* loop, Node* node, PortKind kind, int rank) noexcept nogil:
    cdef Ir* ir = loop.ir
    cdef Node* copy
    cdef Value** inputs = <Value**>ir_new(ir, node.input_count, sizeof(Value*))
    cdef const Port* port
    cdef Shape shape
    cdef int i
    if inputs == NULL:
        return NULL
    for i in range(node.input_count):
        port = loop_port_of(loop, node.inputs[i])
        inputs[i] = node.inputs[i] if port == NULL else port.outer
        if port != NULL and port.kind == PORT_SEQUENCE:
            shape = shape_of_all_passes(loop, &port.inner.tensor.shape, rank)
            inputs[i] = add_view(ir, &loop.before, node.name, port.outer, &shape)
        if inputs[i] == NULL:
            return NULL
    copy = add_settled_node(ir, &loop.before, node.name, node.op_name, node.kernel[0], inputs, node.input_count, 1)
    if copy == NULL:
        return NULL
    copy.type, copy.attrs, copy.state, shape = node.type, node.attrs, node.state, node.output_tensors[0].shape
    if kind == PORT_SEQUENCE:
        shape = shape_of_all_passes(loop, &shape, rank)
    copy.output_tensors[0] = tensor_of_type(node.output_tensors[0].dtype, &shape)
    return copy.outputs


cdef bint cannot_fail(CountedLoop* loop, Node* node) noexcept nogil:
    """Whatever the elements of its inputs. The node is settled."""
    return node_has_flag(node, OP_VIEW) or maps_first_axis(loop, node) or broadcasts_over_passes(loop, node)


cdef bint hoist(CountedLoop* loop, Node* node) noexcept nogil:
    cdef const Tensor* output = node.output_tensors
    cdef PortKind kind = PORT_INVARIANT
    cdef Value* outer
    cdef Port* port
    cdef int i
    for i in range(node.input_count):
        if is_of_kind(loop, node.inputs[i], PORT_SEQUENCE):
            kind = PORT_SEQUENCE
        elif not is_of_kind(loop, node.inputs[i], PORT_INVARIANT):
            return True
    if kind == PORT_INVARIANT:
        outer = copy_outside(loop, node, kind, output.shape.rank)
    elif (node_has_flag(node, OP_VIEW) and is_of_kind(loop, node.inputs[0], PORT_SEQUENCE)
          and node.inputs[0].tensor.dtype == output.dtype):
        outer = loop_port_of(loop, node.inputs[0]).outer
    elif saturating_mul(tensor_bytes(output), loop.passes) > <size_t>LARGEST_HOISTED_BYTES:
        return True
    elif maps_first_axis(loop, node):
        outer = copy_outside(loop, node, kind, output.shape.rank)
    elif broadcasts_over_passes(loop, node):
        outer = copy_outside(loop, node, kind, output.shape.rank + 1)
    else:
        return True
    port = loop_add_port(loop, kind, outer, output)
    if port != NULL:
        node.outputs[0].replacement = port.inner
    return port != NULL


cdef bint hoist_nodes(CountedLoop* loop) noexcept nogil:
    """A failure must not overtake an effect, such as the assertion that was to explain it."""
    cdef bint follows_effect = False
    cdef Node* node
    cdef size_t position
    for position in range(loop.ir.nodes.count):
        node = ir_node(loop.ir, position)
        node_redirect(node)
        follows_effect |= node.is_required
        if (node_is_settled(node) and op_type_is_pure(&node.type) and node.guard == NULL and not node.is_required
                and node.output_count == 1 and node.output_tensors[0].size > 0
                and dtype_is_plain(node.output_tensors[0].dtype) and (not follows_effect or cannot_fail(loop, node))
                and not hoist(loop, node)):
            return False
    return True
