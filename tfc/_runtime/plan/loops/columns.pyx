from libc.stdint cimport int64_t

from tfc._runtime.core.tensor cimport tensor_int
from tfc._runtime.ops.context cimport input_shape
from tfc._runtime.ops.kernel cimport OP_VIEW, OpContext
from tfc._runtime.ops.slice_spec cimport SliceSpec, slice_spec_parse
from tfc._runtime.plan.ir cimport Ir, Node, Value, node_context, node_has_flag, node_is
from tfc._runtime.plan.passes.matching cimport is_float_array, known_input, node_is_settled


cdef bint slices_columns(Ir* ir, Node* node, int64_t* first) noexcept nogil:
    cdef OpContext ctx = node_context(ir, node)
    cdef int axis, last = input_shape(&ctx, 0).rank - 1
    cdef SliceSpec spec
    if last < 0 or not slice_spec_parse(&ctx, input_shape(&ctx, 0), &spec):
        return False
    for axis in range(last + 1):
        if spec.steps[axis] != 1:
            return False
    first[0] = spec.begins[last]
    return spec.sizes[last] == columns_of(node.outputs)


cdef Value* column_source(Ir* ir, const Value* part, int64_t* first) noexcept nogil:
    """A part that has as many rows as the whole can have been cut only along the last axis."""
    cdef Node* node = part.producer
    cdef Value* whole = node.inputs[1 if node_is(node, "Split") else 0] if node.input_count > 0 else NULL
    cdef const Value* earlier = node.outputs
    first[0] = 0
    if whole == NULL or not is_float_array(whole) or rows_of(whole) != rows_of(part):
        return NULL
    if node_has_flag(node, OP_VIEW) or node_is(node, "Split") or node_is(node, "SplitV"):
        while earlier != part and columns_of(part) != columns_of(whole):
            first[0] += columns_of(earlier)
            earlier += 1
        return whole
    if node_is(node, "Slice") and known_input(node, 1) != NULL and known_input(node, 1).size > 0:
        first[0] = tensor_int(known_input(node, 1), known_input(node, 1).size - 1)
        return whole
    return whole if node_is(node, "StridedSlice") and slices_columns(ir, node, first) else NULL


cdef Value* row_condition(const Node* node) noexcept nogil:
    cdef Value* condition
    cdef const Node* spread
    if not (node_is(node, "Select") or node_is(node, "SelectV2")):
        return NULL
    condition, spread = node.inputs[0], node.inputs[0].producer
    if node_is(node, "Select") and condition.tensor.shape.rank == 1 and node.output_tensors[0].shape.rank == 2:
        return condition
    if (not condition.is_constant and node_is_settled(spread)
            and (node_is(spread, "Tile") or node_is(spread, "BroadcastTo"))
            and rows_of(spread.inputs[0]) == rows_of(condition)):
        condition = spread.inputs[0]
    return condition if columns_of(condition) == 1 and condition.tensor.size in (1, rows_of(node.outputs)) else NULL
