from libc.stdint cimport int64_t

from tfc._runtime.core.shape cimport shape_equal
from tfc._runtime.core.tensor cimport Tensor, tensor_int
from tfc._runtime.ops.bindings.elementwise cimport FORMULA_ADD, FORMULA_DIV, FORMULA_MUL, FORMULA_SUB
from tfc._runtime.ops.kernel cimport OP_VIEW
from tfc._runtime.plan.fused cimport become_view
from tfc._runtime.plan.ir cimport Ir, Node, Value, ir_node, node_has_flag, node_is, node_redirect
from tfc._runtime.plan.passes.matching cimport (
    Arithmetic, Term, before_views, known_input, match_arithmetic, node_is_settled,
)


cdef bint keeps_order(const Node* transpose) noexcept nogil:
    """Whether it moves only axes of size one."""
    cdef const Tensor* permutation = known_input(transpose, 1)
    cdef int64_t i, axis, previous = -1
    if permutation == NULL:
        return False
    for i in range(permutation.size):
        if transpose.output_tensors[0].shape.dims[i] != 1:
            axis = tensor_int(permutation, i)
            if axis <= previous:
                return False
            previous = axis
    return True


cdef bint are_positive(const Tensor* numbers) noexcept nogil:
    cdef int64_t i
    for i in range(0 if numbers == NULL else numbers.size):
        if tensor_int(numbers, i) <= 0:
            return False
    return numbers != NULL


cdef bint is_number(Term term, float number) noexcept nogil:
    return term.value == NULL and term.number == number


cdef Value* unchanged_operand(Ir* ir, Node* node) noexcept nogil:
    cdef Arithmetic op
    cdef float neutral
    if not (match_arithmetic(ir, node, &op) and op.formula in (FORMULA_ADD, FORMULA_SUB, FORMULA_MUL, FORMULA_DIV)):
        return NULL
    neutral = 0 if op.formula in (FORMULA_ADD, FORMULA_SUB) else 1
    if is_number(op.b, neutral):
        return op.a.value
    return op.b.value if op.formula in (FORMULA_ADD, FORMULA_MUL) and is_number(op.a, neutral) else NULL


cdef bint only_reshapes(const Node* node) noexcept nogil:
    """Given that the output has as many elements as the first input."""
    if node_is(node, "Transpose"):
        return keeps_order(node)
    if node_is(node, "StridedSlice"):
        return are_positive(known_input(node, 3))
    return (node_has_flag(node, OP_VIEW) or node_is(node, "Cast") or node_is(node, "Pad") or node_is(node, "Slice")
            or node_is(node, "Tile") or node_is(node, "BroadcastTo") or node_is(node, "Pack")
            or node_is(node, "Unpack") or node_is(node, "Sum") or node_is(node, "Mean"))


cdef Value* same_data(Ir* ir, Node* node) noexcept nogil:
    """The input whose elements the node's output repeats, if there is one."""
    cdef const Tensor* output = node.output_tensors
    if not (node_is_settled(node) and node.output_count == 1 and node.input_count > 0 and output.size > 0):
        return NULL
    if node.inputs[0].tensor.dtype == output.dtype and node.inputs[0].tensor.size == output.size:
        if only_reshapes(node):
            return node.inputs[0]
    return unchanged_operand(ir, node)


cdef bint simplify_nodes(Ir* ir) noexcept nogil:
    cdef Node* node
    cdef Value* source
    cdef size_t position
    for position in range(ir.nodes.count):
        node = ir_node(ir, position)
        node_redirect(node)
        source = same_data(ir, node)
        if source == NULL:
            continue
        source = before_views(source)
        if shape_equal(&source.tensor.shape, &node.output_tensors[0].shape):
            node.outputs[0].replacement = source
        if not become_view(ir, node, source):
            return False
    return True
