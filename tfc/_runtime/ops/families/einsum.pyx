"""Einstein summation."""

from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memchr, memset

from tfc._runtime.core.base cimport vector_empty
from tfc._runtime.core.public_types cimport TF_INT32
from tfc._runtime.core.shape cimport MAX_RANK, Shape, shape_of_rank, shape_strides
from tfc._runtime.core.tensor cimport Tensor, tensor_bytes
from tfc._runtime.ops.context cimport attr_string, input_shape, set_output_shape
from tfc._runtime.ops.contraction cimport (
    Contraction, LabelList, LabelledArray, contraction_free, labelled_allocate, labelled_contract, labelled_copy,
    labels_in_order,
)
from tfc._runtime.ops.conversion cimport convert_numbers
from tfc._runtime.ops.families.einsum_equation cimport (
    MAX_EINSUM_INPUTS, EinsumEquation, Subscripts, einsum_equation_parse,
)
from tfc._runtime.ops.kernel cimport OP_WIDEN_HALVES, OpContext
from tfc._runtime.ops.matrix_products cimport PRODUCT_TYPES
from tfc._runtime.ops.numbers cimport Complex128
from tfc._runtime.ops.registry cimport define_op


cdef bint read_equation(OpContext* ctx, EinsumEquation* equation) noexcept nogil:
    cdef const Shape* shapes[MAX_EINSUM_INPUTS]
    cdef int i
    for i in range(min(ctx.input_count, <int>MAX_EINSUM_INPUTS)):
        shapes[i] = input_shape(ctx, i)
    return einsum_equation_parse(attr_string(ctx, "equation"), shapes, ctx.input_count, equation, ctx.status)


cdef bint einsum_shape(OpContext* ctx) noexcept nogil:
    cdef EinsumEquation equation
    cdef int axis
    if not read_equation(ctx, &equation):
        return False
    cdef Shape output = shape_of_rank(equation.output.rank)
    for axis in range(output.rank):
        output.dims[axis] = equation.sizes[equation.output.labels[axis]]
    return set_output_shape(ctx, 0, &output)


cdef LabelledArray labelled_tensor(const Tensor* tensor, const Subscripts* subscripts) noexcept nogil:
    """A repeated label gets the sum of its axes' strides, and so walks their diagonal."""
    cdef LabelledArray array
    cdef int64_t[MAX_RANK] strides
    cdef int axis
    memset(&array, 0, sizeof(LabelledArray))
    array.data = tensor.data
    shape_strides(&tensor.shape, strides)
    for axis in range(subscripts.rank):
        if tensor.shape.dims[axis] != 1:
            array.labels |= <uint32_t>1 << subscripts.labels[axis]
            array.strides[subscripts.labels[axis]] += strides[axis]
    return array


cdef bint sum_into(Contraction* contraction, const LabelledArray* operand, const LabelledArray* result) noexcept nogil:
    """A sum is a product with ones."""
    cdef LabelList summed = labels_in_order(operand, operand.labels & ~result.labels)
    cdef LabelledArray one, ones
    cdef int32_t integer = 1
    cdef Complex128 element  # Room for any dtype.
    if summed.count == 0:
        labelled_copy(contraction, operand, result)
        return True
    convert_numbers(TF_INT32, &integer, contraction.dtype, &element, 1)
    memset(&one, 0, sizeof(LabelledArray))
    one.data = &element
    if not labelled_allocate(contraction, &summed, &ones):
        return False
    labelled_copy(contraction, &one, &ones)
    return labelled_contract(contraction, operand, &ones, result)


cdef bint keep_only(Contraction* contraction, LabelledArray* operand, uint32_t labels) noexcept nogil:
    """Replaces an operand with its sums over any other labels."""
    if operand.labels & ~labels == 0:
        return True
    cdef LabelledArray terms = operand[0]
    cdef LabelList kept = labels_in_order(operand, operand.labels & labels)
    return labelled_allocate(contraction, &kept, operand) and sum_into(contraction, &terms, operand)


cdef bint evaluate(Contraction* contraction, const EinsumEquation* equation) noexcept nogil:
    cdef OpContext* ctx = contraction.ctx
    cdef LabelledArray result = labelled_tensor(&ctx.outputs[0], &equation.output)
    cdef LabelledArray a = labelled_tensor(ctx.inputs[0], &equation.inputs[0])
    if equation.input_count == 1:
        return sum_into(contraction, &a, &result)
    cdef LabelledArray b = labelled_tensor(ctx.inputs[1], &equation.inputs[1])
    return (keep_only(contraction, &a, b.labels | result.labels)
            and keep_only(contraction, &b, a.labels | result.labels)
            and labelled_contract(contraction, &a, &b, &result))


cdef bint repeats_a_label(const Subscripts* subscripts) noexcept nogil:
    cdef int axis
    for axis in range(subscripts.rank):
        if memchr(subscripts.labels, subscripts.labels[axis], axis) != NULL:
            return True
    return False


cdef bint einsum_compute(OpContext* ctx) noexcept nogil:
    cdef EinsumEquation equation
    cdef bint has_no_terms = ctx.inputs[0].size == 0 or ctx.inputs[ctx.input_count - 1].size == 0
    if not read_equation(ctx, &equation):
        return False
    if has_no_terms or repeats_a_label(&equation.output):
        memset(ctx.outputs[0].data, 0, tensor_bytes(&ctx.outputs[0]))
    cdef Contraction contraction = Contraction(ctx=ctx, dtype=ctx.outputs[0].dtype, sizes=&equation.sizes[0],
                                               temporaries=vector_empty())
    cdef bint succeeded = has_no_terms or evaluate(&contraction, &equation)
    contraction_free(&contraction)
    return succeeded


cdef public void define_einsum_ops() noexcept nogil:
    define_op("Einsum", einsum_shape, einsum_compute, PRODUCT_TYPES, OP_WIDEN_HALVES)
