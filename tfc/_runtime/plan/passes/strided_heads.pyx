from libc.stdint cimport int64_t, uint8_t

from tfc._runtime.core.public_types cimport TF_INT32, TF_INT64
from tfc._runtime.core.shape cimport MAX_RANK, Shape, shape_strides
from tfc._runtime.core.tensor cimport Tensor, tensor_int
from tfc._runtime.ops.context cimport attr_int, input_shape
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.region cimport Region, region_add_axis, region_of, region_slice, region_start
from tfc._runtime.ops.slice_spec cimport SliceSpec, slice_spec_parse, slice_spec_region
from tfc._runtime.plan.ir cimport Ir, Node, Value, node_context, node_is
from tfc._runtime.plan.passes.matching cimport (
    after_views, before_views, known_input, node_is_settled, scaled_operand, sole_reader, uniform_element,
)


cdef bint heads_have_layout(const Heads* heads, HeadLayout layout) noexcept nogil:
    return (layout == LAYOUT_ANY or heads.matrices.col_stride == 1
            or (layout == LAYOUT_DENSE_ROWS_OR_COLUMNS and heads.matrices.row_stride == 1)
            or (layout == LAYOUT_DENSE_OR_UNIFORM_ROWS and heads.matrices.col_stride == 0))


cdef size_t region_distance(const Region* region, size_t index) noexcept nogil:
    """From the region's first element to the one with this index."""
    cdef size_t distance = 0
    cdef int axis
    for axis in range(region.rank - 1, -1, -1):
        distance += index % region.dims[axis] * region.strides[axis]
        index //= region.dims[axis]
    return distance


cdef bint never_carries(const Heads* heads, const Region* region, size_t index) noexcept nogil:
    """Whether no coordinate wraps around within the matrix that begins at this index, so that distances add up."""
    cdef size_t size, row_step = heads.matrices.row_stride, col_step = heads.matrices.col_stride
    cdef int axis
    for axis in range(region.rank - 1, -1, -1):
        size = region.dims[axis]
        if index % size + (heads.rows - 1) * (row_step % size) + (heads.cols - 1) * (col_step % size) >= size:
            return False
        index, row_step, col_step = index // size, row_step // size, col_step // size
    return True


cdef bint heads_move(Heads* heads, const Region* region, HeadLayout layout) noexcept nogil:
    cdef size_t* offsets = heads.matrices.offsets
    cdef Heads moved = heads[0]
    cdef size_t head
    moved.matrices.row_stride = region_distance(region, heads.matrices.row_stride)
    moved.matrices.col_stride = region_distance(region, heads.matrices.col_stride)
    if not heads_have_layout(&moved, layout):
        return False
    for head in range(heads.count):
        if not never_carries(heads, region, offsets[head]):
            return False
    for head in range(heads.count):
        offsets[head] = region.offset + region_distance(region, offsets[head])
    heads[0] = moved
    return True


cdef bint broadcast_region(const Tensor* tensor, const Shape* shape, Region* region) noexcept nogil:
    """False if an axis is repeated that has more than one element."""
    cdef int64_t strides[MAX_RANK]
    cdef int axis, skipped = shape.rank - tensor.shape.rank
    cdef int64_t size
    shape_strides(&tensor.shape, strides)
    region_start(region, tensor)
    for axis in range(shape.rank):
        size = 1 if axis < skipped else tensor.shape.dims[axis - skipped]
        if size not in (1, shape.dims[axis]):
            return False
        region_add_axis(region, shape.dims[axis], 0 if size == 1 else strides[axis - skipped])
    return True


cdef bint heads_move_to_operand(Heads* heads, Value* operand, const Shape* shape) noexcept nogil:
    cdef Region region
    if not (broadcast_region(operand.tensor, shape, &region) and heads_move(heads, &region, LAYOUT_ANY)):
        return False
    heads.value = operand
    return True


cdef int axis_among(int64_t axis, int rank) noexcept nogil:
    return axis + rank if axis < 0 else axis


cdef void transposed_region(const Node* transpose, bint is_inverse, Region* region) noexcept nogil:
    """The output as a region of the input, or the input as one of the output."""
    cdef Region whole
    cdef int axis, source
    region_of(&whole, transpose.output_tensors if is_inverse else transpose.inputs[0].tensor)
    region[0] = whole
    for axis in range(whole.rank):
        source = axis_among(tensor_int(transpose.inputs[1].tensor, axis), whole.rank)
        if is_inverse:
            region.dims[source], region.strides[source] = whole.dims[axis], whole.strides[axis]
        else:
            region.dims[axis], region.strides[axis] = whole.dims[source], whole.strides[source]


cdef void piece_region(const Value* piece, const Tensor* whole, int64_t split_axis, Region* region) noexcept nogil:
    """Of a node whose outputs divide an axis among them."""
    cdef int i, axis = axis_among(split_axis, whole.shape.rank)
    cdef int64_t before = 0, unit = whole.size // whole.shape.dims[axis]
    for i in range(piece - piece.producer.outputs):
        before += piece.producer.output_tensors[i].size
    region_of(region, whole)
    region_slice(region, axis, before // unit, piece.tensor.size // unit, 1)


cdef bint sliced_region(OpContext* ctx, Region* region) noexcept nogil:
    cdef SliceSpec spec
    cdef int axis
    if not slice_spec_parse(ctx, input_shape(ctx, 0), &spec):
        return False
    slice_spec_region(&spec, ctx.inputs[0], region)
    for axis in range(region.rank):
        if region.strides[axis] < 0:
            return False
    return True


cdef Value* selected_from(Ir* ir, const Value* value, Region* region) noexcept nogil:
    """The value that this one is a region of, or NULL."""
    cdef Node* node = value.producer
    cdef OpContext ctx = node_context(ir, node)
    cdef const uint8_t* truth
    cdef int i
    if node_is(node, "Transpose"):
        transposed_region(node, False, region)
    elif node_is(node, "Split"):
        piece_region(value, ctx.inputs[1], tensor_int(ctx.inputs[0], 0), region)
        return node.inputs[1]
    elif node_is(node, "SplitV"):
        piece_region(value, ctx.inputs[0], tensor_int(ctx.inputs[2], 0), region)
    elif node_is(node, "Unpack"):
        piece_region(value, ctx.inputs[0], attr_int(&ctx, "axis"), region)
    elif node_is(node, "Slice"):
        region_of(region, ctx.inputs[0])
        for i in range(region.rank):
            region_slice(region, i, tensor_int(ctx.inputs[1], i), value.tensor.shape.dims[i], 1)
    elif node_is(node, "StridedSlice"):
        return node.inputs[0] if sliced_region(&ctx, region) else NULL
    elif node_is(node, "Tile") or node_is(node, "BroadcastTo"):
        return node.inputs[0] if broadcast_region(ctx.inputs[0], &value.tensor.shape, region) else NULL
    else:
        for i in range(2 if node_is(node, "LogicalAnd") else 0):
            truth = <const uint8_t*>uniform_element(ir, node.inputs[1 - i])
            if truth != NULL and truth[0] and broadcast_region(ctx.inputs[i], &value.tensor.shape, region):
                return node.inputs[i]
        return NULL
    return node.inputs[0]


cdef bint has_known_selection(const Node* node) noexcept nogil:
    """Whether the node is settled, and has the integers that say what it selects."""
    cdef int i
    for i in range(node.input_count if node_is_settled(node) else 0):
        if node.inputs[i].tensor.dtype in (TF_INT32, TF_INT64) and known_input(node, i) == NULL:
            return False
    return node_is_settled(node)


cdef void heads_trace_back(Ir* ir, Heads* heads, HeadLayout layout, float* scale) noexcept nogil:
    cdef Value* source
    cdef HeadLayout needed
    cdef Region region
    while True:
        heads.value = before_views(heads.value)
        if heads.value.is_constant or not has_known_selection(heads.value.producer):
            return
        source = NULL if scale == NULL else scaled_operand(ir, heads.value.producer, scale)
        if source == NULL:
            source = selected_from(ir, heads.value, &region)
            needed = layout if heads_have_layout(heads, layout) else LAYOUT_ANY
            if source == NULL or not heads_move(heads, &region, needed):
                return
        heads.value = source


cdef void heads_trace_forward(Heads* heads) noexcept nogil:
    cdef Node* reader
    cdef Region region
    while True:
        reader = sole_reader(after_views(heads.value))
        if not (node_is(reader, "Transpose") and has_known_selection(reader)):
            return
        transposed_region(reader, True, &region)
        if not heads_move(heads, &region, LAYOUT_DENSE_ROWS):
            return
        heads.value = reader.outputs
