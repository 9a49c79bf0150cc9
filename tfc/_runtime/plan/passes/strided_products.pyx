from libc.stdint cimport int64_t, uint64_t
from libc.string cimport strlen, strncmp

from tfc._runtime.core.shape cimport Shape, shape_product
from tfc._runtime.ops.context cimport attr_int, attr_string, input_shape
from tfc._runtime.ops.families.einsum_equation cimport EinsumEquation, Subscripts, einsum_equation_parse
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.region cimport region_add_axis, region_start
from tfc._runtime.plan.ir cimport Ir, Node, node_context, node_is
from tfc._runtime.plan.passes.matching cimport is_float_array, node_is_settled


cdef void label_matmul(const OpContext* ctx, EinsumEquation* equation) noexcept nogil:
    """The output's axes are their own labels, and the next is summed."""
    cdef const Shape* output = &ctx.outputs[0].shape
    cdef Subscripts* input
    cdef bint has_depth_last
    cdef int i, axis, rank = output.rank
    equation.output.rank, equation.label_count = rank, rank + 1
    for axis in range(rank):
        equation.output.labels[axis], equation.sizes[axis] = axis, output.dims[axis]
    for i in range(2):
        input = &equation.inputs[i]
        input.rank = input_shape(ctx, i).rank
        for axis in range(input.rank - 2):
            input.labels[axis] = axis + rank - input.rank
        if i == 0:
            has_depth_last = not (attr_int(ctx, "transpose_a") or attr_int(ctx, "adj_x"))
        else:
            has_depth_last = attr_int(ctx, "transpose_b") or attr_int(ctx, "adj_y")
        input.labels[input.rank - 2 + has_depth_last] = rank
        input.labels[input.rank - 1 - has_depth_last] = rank - 2 + i
        equation.sizes[rank] = input_shape(ctx, i).dims[input.rank - 2 + has_depth_last]


cdef bint label_product(OpContext* ctx, const Node* node, EinsumEquation* equation) noexcept nogil:
    cdef const Shape* shapes[2]
    if node_is(node, "MatMul") or strncmp(node.op_name, "BatchMatMul", strlen("BatchMatMul")) == 0:
        label_matmul(ctx, equation)
        return True
    shapes[:] = [input_shape(ctx, 0), input_shape(ctx, 1)]
    return (node_is(node, "Einsum")
            and einsum_equation_parse(attr_string(ctx, "equation"), shapes, 2, equation, ctx.status))


cdef int64_t label_stride(const Subscripts* subscripts, const Shape* shape, int label) noexcept nogil:
    cdef int64_t stride = 0
    cdef int axis
    for axis in range(shape.rank):
        if subscripts.labels[axis] == label and shape.dims[axis] > 1:
            stride += shape_product(shape, axis + 1, shape.rank)
    return stride


cdef int summed_label(const EinsumEquation* equation) noexcept nogil:
    """-1 unless there is just one that has several elements, and no label repeats in the output."""
    cdef uint64_t kept = 0
    cdef int axis, label, summed = -1
    for axis in range(equation.output.rank):
        if kept >> equation.output.labels[axis] & 1:
            return -1
        kept |= <uint64_t>1 << equation.output.labels[axis]
    for label in range(equation.label_count):
        if not kept >> label & 1 and equation.sizes[label] > 1:
            if summed >= 0:
                return -1
            summed = label
    return summed


cdef bint match_strided_product(Ir* ir, Node* node, StridedProduct* product) noexcept nogil:
    cdef EinsumEquation equation
    cdef OpContext ctx
    cdef int i, axis, label, summed
    if not (node_is_settled(node) and node.input_count == 2 and node.output_count == 1
            and is_float_array(node.inputs[0]) and is_float_array(node.inputs[1]) and is_float_array(node.outputs)):
        return False
    ctx = node_context(ir, node)
    summed = summed_label(&equation) if label_product(&ctx, node, &equation) else -1
    if summed < 0:
        return False
    product.node, product.depth = node, equation.sizes[summed]
    for i in range(2):
        product.depth_strides[i] = label_stride(&equation.inputs[i], input_shape(&ctx, i), summed)
        region_start(&product.operands[i], ctx.inputs[i])
        for axis in range(equation.output.rank):
            label = equation.output.labels[axis]
            region_add_axis(&product.operands[i], equation.sizes[label],
                            label_stride(&equation.inputs[i], input_shape(&ctx, i), label))
    return product.depth_strides[0] != 0 and product.depth_strides[1] != 0
