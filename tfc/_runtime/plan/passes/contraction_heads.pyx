from libc.stdint cimport int64_t
from libc.string cimport memcmp, memset, strlen, strncmp

from tfc._runtime.core.shape cimport Shape, shape_product
from tfc._runtime.core.tensor cimport tensor_int
from tfc._runtime.ops.bindings.conv cimport ConvGeometry, WindowAxis
from tfc._runtime.ops.bindings.gemm cimport epilogue_none
from tfc._runtime.ops.context cimport attr_int, attr_string, input_shape
from tfc._runtime.ops.families.convolution cimport conv_geometry_of
from tfc._runtime.ops.families.einsum_equation cimport EinsumEquation, Subscripts, einsum_equation_parse
from tfc._runtime.ops.families.transposed_convolution cimport transposed_geometry_of
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.plan.ir cimport Ir, Node, Value, node_context, node_is
from tfc._runtime.plan.passes.matching cimport (
    before_views, is_float_array, known_input, node_is_settled, node_is_settled_view, sole_reader,
)


cdef int find_spatial_axes(ConvGeometry* geometry, const Shape* image, WindowAxis** axes) noexcept nogil:
    """Pairs the axes of an image [batch, ..., channels] with those of a convolution that reads a view of it.

    Returns their number, or 0 if the view mixes them.
    """
    cdef WindowAxis* all_axes[3]
    cdef int i, count = image.rank - 2
    all_axes[:] = [&geometry.depth, &geometry.height, &geometry.width]
    if not 1 <= count <= 3 or image.dims[0] != <int64_t>geometry.batch:
        return 0
    for i in range(count):
        axes[i] = all_axes[3 - count + i]
        if image.dims[1 + i] != <int64_t>axes[i].input:
            return 0
    return count if image.dims[count + 1] == <int64_t>geometry.in_channels else 0


cdef void absorb_padding(Head* head) noexcept nogil:
    cdef const Value* padded = before_views(head.input)
    cdef const Node* pad = padded.producer
    cdef const Shape* source
    cdef WindowAxis* axes[3]
    cdef int i, count = find_spatial_axes(&head.contraction.geometry, &padded.tensor.shape, axes)
    if count == 0 or padded.is_constant or not (node_is(pad, "Pad") and node_is_settled(pad) and known_input(pad, 1)):
        return
    source = &pad.inputs[0].tensor.shape
    if (not is_float_array(pad.inputs[0]) or source.dims[0] != padded.tensor.shape.dims[0]
            or source.dims[count + 1] != padded.tensor.shape.dims[count + 1]):
        return
    for i in range(count):
        axes[i].input = source.dims[1 + i]
        axes[i].padding += tensor_int(known_input(pad, 1), 2 * (1 + i))
    head.input = pad.inputs[0]


cdef bint regroups_blocks(const Node* node, const char* op_name, int spatial_rank) noexcept nogil:
    return (node_is(node, op_name) and node_is_settled(node) and is_float_array(node.inputs[0])
            and is_float_array(node.outputs) and known_input(node, 1) != NULL and known_input(node, 2) != NULL
            and known_input(node, 1).size == spatial_rank)


cdef bint dilate_axis(WindowAxis* axis, const Node* split, const Node* join, int index) noexcept nogil:
    cdef int64_t block = tensor_int(known_input(split, 1), index)
    cdef int64_t padding = tensor_int(known_input(split, 2), 2 * index) - tensor_int(known_input(join, 2), 2 * index)
    if (axis.stride != 1 or axis.dilation != 1 or axis.padding != 0 or axis.output + axis.taps - 1 != axis.input
            or <int64_t>axis.output != join.inputs[0].tensor.shape.dims[1 + index] or padding < 0
            or block != tensor_int(known_input(join, 1), index)):
        return False
    axis[0] = WindowAxis(input=split.inputs[0].tensor.shape.dims[1 + index], taps=axis.taps, stride=1, dilation=block,
                         output=join.output_tensors[0].shape.dims[1 + index], padding=padding)
    return True


cdef void absorb_dilation(Head* head) noexcept nogil:
    """TensorFlow spells a dilated convolution as a plain one between SpaceToBatchND and BatchToSpaceND."""
    cdef ConvGeometry geometry = head.contraction.geometry
    cdef const Value* blocks = before_views(head.input)
    cdef const Node* split = blocks.producer
    cdef Node* join = sole_reader(head.output)
    cdef WindowAxis* axes[3]
    cdef int i, count = find_spatial_axes(&geometry, &blocks.tensor.shape, axes)
    while node_is_settled_view(join):
        join = sole_reader(join.outputs)
    if count == 0 or blocks.is_constant or not (regroups_blocks(split, "SpaceToBatchND", count)
                                                and regroups_blocks(join, "BatchToSpaceND", count)):
        return
    if join.inputs[0].tensor.shape.dims[0] != <int64_t>geometry.batch:
        return
    for i in range(count):
        if not dilate_axis(axes[i], split, join, i):
            return
    geometry.batch = split.inputs[0].tensor.shape.dims[0]
    head.contraction.geometry = geometry
    head.input = split.inputs[0]
    head.output = join.outputs


cdef bint match_convolution(OpContext* ctx, Head* head) noexcept nogil:
    if not conv_geometry_of(ctx, &head.contraction.geometry):
        return False
    head.contraction.is_convolution = head.contraction.geometry.allows_winograd = True
    absorb_dilation(head)
    absorb_padding(head)
    return True


cdef bint is_transposed_convolution(const Node* node) noexcept nogil:
    return (node_is(node, "Conv2DBackpropInput") or node_is(node, "Conv3DBackpropInputV2")
            or node_is(node, "DepthwiseConv2dNativeBackpropInput"))


cdef bint match_transposed_convolution(OpContext* ctx, Head* head) noexcept nogil:
    if not transposed_geometry_of(ctx, &head.contraction.geometry):
        return False
    head.contraction.is_convolution = head.contraction.geometry.allows_winograd = True
    return True


cdef bint set_product(Head* head, int64_t depth, bint weights_are_transposed) noexcept nogil:
    head.weights_are_transposed = weights_are_transposed
    head.contraction.geometry.batch = head.input.tensor.size // depth
    head.contraction.geometry.in_channels = depth
    head.contraction.geometry.out_channels = head.weights.tensor.size // depth
    return True


cdef bint match_matmul(OpContext* ctx, Head* head) noexcept nogil:
    cdef const Shape* input = input_shape(ctx, 0)
    cdef const Shape* weights = input_shape(ctx, 1)
    if attr_int(ctx, "transpose_a") or attr_int(ctx, "adj_x") or shape_product(weights, 0, weights.rank - 2) != 1:
        return False
    return set_product(head, input.dims[input.rank - 1], attr_int(ctx, "transpose_b") or attr_int(ctx, "adj_y"))


cdef bint labels_match(const Subscripts* a, int a_start, const Subscripts* b, int b_start, int count) noexcept nogil:
    return memcmp(a.labels + a_start, b.labels + b_start, count) == 0


cdef bint match_einsum(OpContext* ctx, Head* head) noexcept nogil:
    """The input's last axes must meet the weights' first or last, and the others keep their order."""
    cdef const Shape* shapes[2]
    cdef EinsumEquation equation
    cdef const Subscripts* input = &equation.inputs[0]
    cdef const Subscripts* weights = &equation.inputs[1]
    cdef int summed, row_axes, column_axes, transposed
    shapes[:] = [input_shape(ctx, 0), input_shape(ctx, 1)]
    if not einsum_equation_parse(attr_string(ctx, "equation"), shapes, 2, &equation, ctx.status):
        return False
    summed = input.rank + weights.rank - equation.label_count
    row_axes, column_axes = input.rank - summed, weights.rank - summed
    if (min(row_axes, column_axes) < 0 or equation.output.rank != row_axes + column_axes
            or not labels_match(input, 0, &equation.output, 0, row_axes)):
        return False
    for transposed in range(2):
        if (labels_match(input, row_axes, weights, column_axes if transposed else 0, summed)
                and labels_match(weights, 0 if transposed else summed, &equation.output, row_axes, column_axes)
                and memcmp(shapes[0].dims + row_axes, shapes[1].dims + (column_axes if transposed else 0),
                           summed * sizeof(int64_t)) == 0):
            return set_product(head, shape_product(shapes[0], row_axes, input.rank), transposed)
    return False


cdef bint match_head(Ir* ir, Node* node, Head* head) noexcept nogil:
    return node != NULL and node.input_count > 1 and node.inputs[1].is_constant and match_any_head(ir, node, head)


cdef bint match_any_head(Ir* ir, Node* node, Head* head) noexcept nogil:
    cdef OpContext ctx
    cdef bint is_transposed = is_transposed_convolution(node)
    cdef int data = 2 if is_transposed else 0
    if not (node_is_settled(node) and node.input_count == 2 + is_transposed and node.output_count == 1
            and is_float_array(node.inputs[data]) and is_float_array(node.inputs[1]) and is_float_array(node.outputs)):
        return False
    ctx = node_context(ir, node)
    memset(head, 0, sizeof(Head))
    head.contraction.epilogue = epilogue_none()
    head.input, head.weights, head.output = node.inputs[data], node.inputs[1], node.outputs
    if is_transposed:
        return known_input(node, 0) != NULL and match_transposed_convolution(&ctx, head)
    if node_is(node, "Conv2D") or node_is(node, "Conv3D") or node_is(node, "DepthwiseConv2dNative"):
        return match_convolution(&ctx, head)
    if node_is(node, "MatMul") or strncmp(node.op_name, "BatchMatMul", strlen("BatchMatMul")) == 0:
        return match_matmul(&ctx, head)
    return node_is(node, "Einsum") and match_einsum(&ctx, head)
