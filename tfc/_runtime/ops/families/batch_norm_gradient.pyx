"""The gradient of batch normalisation."""

from libc.math cimport sqrtf
from libc.stdint cimport int64_t

from tfc._runtime.core.dtype cimport HALF_TYPES
from tfc._runtime.core.public_types cimport TF_FLOAT, TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_merge, shape_of_vector, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.ops.bindings.elementwise cimport FORMULA_MUL, FORMULA_SUB, Source
from tfc._runtime.ops.context cimport attr_float, attr_int, check_rank, input_shape, scratch_array, set_output_shape
from tfc._runtime.ops.data_format cimport input_channel_axis
from tfc._runtime.ops.expression cimport (
    Expression, expression_apply, expression_array, expression_run, expression_start,
)
from tfc._runtime.ops.families.batch_norm cimport (
    AXIS_CHANNELS, AXIS_COUNT, AXIS_INNER, AXIS_OUTER, batch_norm_dims, batch_norm_planes, batch_norm_sums,
    batch_norm_vector, input_floats, output_floats,
)
from tfc._runtime.ops.kernel cimport OP_WIDEN_HALVES, OpContext
from tfc._runtime.ops.region cimport fill_tensor
from tfc._runtime.ops.registry cimport define_op


cdef enum:  # Inputs.
    INPUT_DY, INPUT_X, INPUT_SCALE, INPUT_MEAN, INPUT_VARIANCE

cdef enum:  # Outputs. The rest are empty.
    OUTPUT_DX, OUTPUT_DSCALE, OUTPUT_DOFFSET

cdef struct Coefficients:  # For each channel, dx = (dy - shift - (x - mean) * slope) * factor.
    float* shift
    float* slope
    float* factor

cdef bint gradient_shape(OpContext* ctx) noexcept nogil:
    cdef Shape dx = ctx.inputs[INPUT_DY].shape
    cdef int i
    if not (check_rank(ctx, INPUT_DY, 4, 5, "y_backprop") and check_rank(ctx, INPUT_X, 4, 5, "x")):
        return False
    if not shape_merge(&dx, input_shape(ctx, INPUT_X)):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "y_backprop has shape %s, but x has %s",
                           shape_text(&dx).chars, shape_text(input_shape(ctx, INPUT_X)).chars)
    cdef int64_t channels = UNKNOWN if input_shape(ctx, INPUT_DY).rank == UNKNOWN else dx.dims[input_channel_axis(ctx)]
    if not (batch_norm_vector(ctx, INPUT_SCALE, "scale", True, &channels)
            and batch_norm_vector(ctx, INPUT_MEAN, "reserve_space_1", True, &channels)
            and batch_norm_vector(ctx, INPUT_VARIANCE, "reserve_space_2", True, &channels)):
        return False
    for i in range(OUTPUT_DSCALE, ctx.output_count):
        ctx.outputs[i].shape = shape_of_vector(channels if i <= OUTPUT_DOFFSET else 0)
    return set_output_shape(ctx, OUTPUT_DX, &dx)

cdef Source centered(OpContext* ctx, Expression* expression, const int64_t* dims,
                     const int64_t* vector_dims) noexcept nogil:
    return expression_apply(expression, FORMULA_SUB,
                            expression_array(expression, input_floats(ctx, INPUT_X), AXIS_COUNT, dims),
                            expression_array(expression, input_floats(ctx, INPUT_MEAN), 2, vector_dims))

cdef void sum_gradients(OpContext* ctx, const int64_t* dims, float* plane_sums) noexcept nogil:
    """Sums dy into doffset, and dy (x - mean) into dscale by way of dx."""
    cdef int64_t[2] vector_dims = [dims[AXIS_CHANNELS], 1]
    cdef Expression products
    expression_start(&products)
    cdef Source dy = expression_array(&products, input_floats(ctx, INPUT_DY), AXIS_COUNT, dims)
    expression_apply(&products, FORMULA_MUL, centered(ctx, &products, dims, vector_dims), dy)
    expression_run(ctx.compute, &products, AXIS_COUNT, dims, output_floats(ctx, OUTPUT_DX))
    batch_norm_sums(ctx, dims, output_floats(ctx, OUTPUT_DX), 1, plane_sums, output_floats(ctx, OUTPUT_DSCALE))
    batch_norm_sums(ctx, dims, input_floats(ctx, INPUT_DY), 1, plane_sums, output_floats(ctx, OUTPUT_DOFFSET))

cdef void find_coefficients(OpContext* ctx, const int64_t* dims, const Coefficients* found) noexcept nogil:
    """Also divides dscale by the deviations."""
    cdef float inverse, epsilon = attr_float(ctx, "epsilon"), count = dims[AXIS_OUTER] * dims[AXIS_INNER]
    cdef float* dscale = output_floats(ctx, OUTPUT_DSCALE)
    cdef int64_t i
    for i in range(dims[AXIS_CHANNELS]):
        inverse = 1 / sqrtf(input_floats(ctx, INPUT_VARIANCE)[i] + epsilon)
        dscale[i] *= inverse
        found.shift[i] = output_floats(ctx, OUTPUT_DOFFSET)[i] / count
        found.slope[i] = dscale[i] * inverse / count
        found.factor[i] = input_floats(ctx, INPUT_SCALE)[i] * inverse

cdef void write_dx(OpContext* ctx, const int64_t* dims, const Coefficients* coefficients) noexcept nogil:
    """Outside training the moments are constants, so there is neither a shift nor a slope."""
    cdef int64_t[2] vector_dims = [dims[AXIS_CHANNELS], 1]
    cdef Expression dx
    cdef Source trend
    expression_start(&dx)
    cdef Source dy = expression_array(&dx, input_floats(ctx, INPUT_DY), AXIS_COUNT, dims)
    if attr_int(ctx, "is_training"):
        trend = centered(ctx, &dx, dims, vector_dims)
        trend = expression_apply(&dx, FORMULA_MUL, trend, expression_array(&dx, coefficients.slope, 2, vector_dims))
        dy = expression_apply(&dx, FORMULA_SUB, dy, expression_array(&dx, coefficients.shift, 2, vector_dims))
        dy = expression_apply(&dx, FORMULA_SUB, dy, trend)
    expression_apply(&dx, FORMULA_MUL, dy, expression_array(&dx, coefficients.factor, 2, vector_dims))
    expression_run(ctx.compute, &dx, AXIS_COUNT, dims, output_floats(ctx, OUTPUT_DX))

cdef bint gradient_compute(OpContext* ctx) noexcept nogil:
    cdef int64_t[AXIS_COUNT] dims
    if ctx.inputs[INPUT_X].size == 0:
        return (fill_tensor(ctx, &ctx.outputs[OUTPUT_DSCALE], NULL)
                and fill_tensor(ctx, &ctx.outputs[OUTPUT_DOFFSET], NULL))
    batch_norm_dims(ctx, dims)
    cdef int64_t channels = dims[AXIS_CHANNELS]
    cdef float* room = <float*>scratch_array(ctx, max(3 * channels, batch_norm_planes(dims)), sizeof(float))
    if room == NULL:
        return False
    cdef Coefficients coefficients = Coefficients(shift=room, slope=room + channels, factor=room + 2 * channels)
    sum_gradients(ctx, dims, room)
    find_coefficients(ctx, dims, &coefficients)
    write_dx(ctx, dims, &coefficients)
    return True

cdef public void define_batch_norm_gradient_ops() noexcept nogil:
    cdef int64_t types = HALF_TYPES | 1 << TF_FLOAT
    define_op("FusedBatchNormGrad", gradient_shape, gradient_compute, 1 << TF_FLOAT, 0)
    define_op("FusedBatchNormGradV2", gradient_shape, gradient_compute, types, OP_WIDEN_HALVES)
    define_op("FusedBatchNormGradV3", gradient_shape, gradient_compute, types, OP_WIDEN_HALVES)
