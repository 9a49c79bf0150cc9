"""Local response normalisation: each number over a power of its norm, a sum of squares over nearby channels."""

from libc.stdint cimport INT32_MAX, int64_t
from libc.string cimport memcpy

from tfc._runtime.core.base cimport parallel_for
from tfc._runtime.core.public_types cimport TF_FLOAT, TF_HALF, TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport Shape, shape_merge, shape_of_rank, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.bindings.elementwise cimport (
    FORMULA_ADD, FORMULA_DIV, FORMULA_MUL, FORMULA_POW, FORMULA_SQUARE, FORMULA_SUB, Source,
)
from tfc._runtime.ops.context cimport attr_float, attr_int, scratch_array
from tfc._runtime.ops.expression cimport (
    Expression, expression_apply, expression_array, expression_constant, expression_run, expression_start,
    expression_tensor,
)
from tfc._runtime.ops.kernel cimport OP_WIDEN_HALVES, OpContext
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.tiles cimport equal_inputs_shape


cdef struct NeighbourSums:
    size_t channels
    size_t radius
    const float* terms
    float* sums

cdef void sum_pixels(void* argument, size_t begin, size_t end, int _thread) noexcept nogil:
    cdef const NeighbourSums* job = <const NeighbourSums*>argument
    cdef size_t pixel, distance, i, channels = job.channels
    cdef const float* terms
    cdef float* sums
    for pixel in range(begin, end):
        terms, sums = job.terms + pixel * channels, job.sums + pixel * channels
        memcpy(sums, terms, channels * sizeof(float))
        for distance in range(1, job.radius + 1):
            for i in range(channels - distance):
                sums[i] += terms[i + distance]
            for i in range(channels - distance):
                sums[i + distance] += terms[i]

cdef void run_to_output(OpContext* ctx, const Expression* expression) noexcept nogil:
    expression_run(ctx.compute, expression, 4, ctx.outputs[0].shape.dims, ctx.outputs[0].data)

cdef void sum_neighbours(OpContext* ctx, const Expression* terms, float* sums) noexcept nogil:
    """The output holds the terms meanwhile."""
    cdef const Tensor* output = &ctx.outputs[0]
    cdef int64_t channels = output.shape.dims[3]
    cdef NeighbourSums job = NeighbourSums(channels=channels, radius=min(attr_int(ctx, "depth_radius"), channels - 1),
                                           terms=<const float*>output.data, sums=sums)
    run_to_output(ctx, terms)
    parallel_for(ctx.compute.threads, output.size // channels, channels * (job.radius + 1), sum_pixels, &job)

cdef void sum_squares(OpContext* ctx, const Tensor* images, float* sums) noexcept nogil:
    cdef Expression squares
    expression_start(&squares)
    cdef Source x = expression_tensor(&squares, images)
    expression_apply(&squares, FORMULA_SQUARE, x, x)
    sum_neighbours(ctx, &squares, sums)

cdef Source start_with_norms(OpContext* ctx, Expression* expression, const float* square_sums) noexcept nogil:
    expression_start(expression)
    cdef Source sums = expression_array(expression, square_sums, 4, ctx.outputs[0].shape.dims)
    sums = expression_apply(expression, FORMULA_MUL, sums, expression_constant(attr_float(ctx, "alpha")))
    return expression_apply(expression, FORMULA_ADD, sums, expression_constant(attr_float(ctx, "bias")))

cdef Source start_with_normalized(OpContext* ctx, Expression* expression, const float* square_sums) noexcept nogil:
    """Of input 0."""
    cdef Source factors = expression_apply(expression, FORMULA_POW, start_with_norms(ctx, expression, square_sums),
                                           expression_constant(-attr_float(ctx, "beta")))
    return expression_apply(expression, FORMULA_MUL, factors, expression_tensor(expression, ctx.inputs[0]))

cdef bint response_norm_shape(OpContext* ctx) noexcept nogil:
    cdef Shape images = shape_of_rank(4)
    cdef Shape* output = &ctx.outputs[0].shape
    cdef int64_t radius = attr_int(ctx, "depth_radius")
    if not equal_inputs_shape(ctx):
        return False
    if not shape_merge(output, &images):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the images must have rank 4, but have shape %s",
                           shape_text(output).chars)
    return 0 <= radius < INT32_MAX or status_fail(ctx.status, TF_INVALID_ARGUMENT,
                                                  "depth_radius must be in [0, %d), but is %ld", INT32_MAX, radius)

cdef bint response_norm_compute(OpContext* ctx) noexcept nogil:
    cdef float* square_sums = <float*>scratch_array(ctx, ctx.outputs[0].size, sizeof(float))
    cdef Expression expression
    if square_sums == NULL:
        return False
    sum_squares(ctx, ctx.inputs[0], square_sums)
    start_with_normalized(ctx, &expression, square_sums)
    run_to_output(ctx, &expression)
    return True

cdef bint response_norm_gradient_compute(OpContext* ctx) noexcept nogil:
    """Of the inputs dy, x and y: dy / norm^beta - 2 alpha beta x (the sum over neighbours of dy y / norm)."""
    cdef const Tensor* output = &ctx.outputs[0]
    cdef float* square_sums = <float*>scratch_array(ctx, output.size, 2 * sizeof(float))
    cdef float factor = 2 * attr_float(ctx, "alpha") * attr_float(ctx, "beta")
    cdef Expression expression
    cdef Source term, direct
    if square_sums == NULL:
        return False
    cdef float* influences = square_sums + output.size
    sum_squares(ctx, ctx.inputs[1], square_sums)

    term = start_with_norms(ctx, &expression, square_sums)
    term = expression_apply(&expression, FORMULA_DIV, expression_tensor(&expression, ctx.inputs[2]), term)
    expression_apply(&expression, FORMULA_MUL, term, expression_tensor(&expression, ctx.inputs[0]))
    sum_neighbours(ctx, &expression, influences)

    direct = start_with_normalized(ctx, &expression, square_sums)
    term = expression_array(&expression, influences, 4, output.shape.dims)
    term = expression_apply(&expression, FORMULA_MUL, term, expression_tensor(&expression, ctx.inputs[1]))
    term = expression_apply(&expression, FORMULA_MUL, term, expression_constant(factor))
    expression_apply(&expression, FORMULA_SUB, direct, term)
    run_to_output(ctx, &expression)
    return True

cdef public void define_response_norm_ops() noexcept nogil:
    cdef int64_t types = 1 << TF_HALF | 1 << TF_FLOAT
    define_op("LRN", response_norm_shape, response_norm_compute, types, OP_WIDEN_HALVES)
    define_op("LRNGrad", response_norm_shape, response_norm_gradient_compute, types, OP_WIDEN_HALVES)
