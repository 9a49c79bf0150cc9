"""Batch normalisation, in training and in inference."""

from libc.math cimport NAN, sqrtf
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from tfc._runtime.core.dtype cimport HALF_TYPES
from tfc._runtime.core.public_types cimport TF_FLOAT
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_of_rank, shape_of_vector
from tfc._runtime.core.status cimport status_prefix
from tfc._runtime.core.tensor cimport tensor_bytes
from tfc._runtime.ops.bindings.elementwise cimport (
    FORMULA_ADD, FORMULA_MUL, FORMULA_SQUARED_DIFFERENCE, FORMULA_SUB, Formula, Source,
)
from tfc._runtime.ops.bindings.reduce cimport REDUCTION_SUM, reduce_f32
from tfc._runtime.ops.context cimport (
    attr_float, attr_int, check_rank, input_with_rank, merge_dim, scratch_array, set_output_shape,
)
from tfc._runtime.ops.data_format cimport input_channel_axis
from tfc._runtime.ops.expression cimport (
    Expression, expression_apply, expression_array, expression_run, expression_start,
)
from tfc._runtime.ops.kernel cimport OP_IN_PLACE, OP_WIDEN_HALVES, OpContext
from tfc._runtime.ops.registry cimport define_op


cdef enum:  # Inputs.
    INPUT_X, INPUT_SCALE, INPUT_OFFSET, INPUT_MEAN, INPUT_VARIANCE

cdef enum:  # Outputs. The saved ones are for the gradient, and the last is only used on GPUs.
    OUTPUT_Y, OUTPUT_MEAN, OUTPUT_VARIANCE, OUTPUT_SAVED_MEAN, OUTPUT_SAVED_VARIANCE, OUTPUT_RESERVE

cdef bint batch_norm_vector(OpContext* ctx, int index, const char* what, bint is_used,
                            int64_t* channels) noexcept nogil:
    cdef Shape shape
    if not input_with_rank(ctx, index, 1, what, &shape):
        return False
    return (not is_used or merge_dim(ctx, channels, shape.dims[0], "its length and the number of channels")
            or status_prefix(ctx.status, "%s", what))


cdef bint batch_norm_shape(OpContext* ctx) noexcept nogil:
    cdef Shape y = ctx.inputs[INPUT_X].shape
    cdef bint reads_moments = not attr_int(ctx, "is_training") or attr_float(ctx, "exponential_avg_factor") != 1
    cdef int i
    if not check_rank(ctx, INPUT_X, 4, 5, "x"):
        return False
    cdef int64_t channels = UNKNOWN if y.rank == UNKNOWN else y.dims[input_channel_axis(ctx)]
    if not (batch_norm_vector(ctx, INPUT_SCALE, "scale", True, &channels)
            and batch_norm_vector(ctx, INPUT_OFFSET, "offset", True, &channels)
            and batch_norm_vector(ctx, INPUT_MEAN, "mean", reads_moments, &channels)
            and batch_norm_vector(ctx, INPUT_VARIANCE, "variance", reads_moments, &channels)):
        return False
    if y.rank != UNKNOWN:
        y.dims[input_channel_axis(ctx)] = channels
    for i in range(OUTPUT_MEAN, ctx.output_count):
        ctx.outputs[i].shape = shape_of_rank(0) if i == OUTPUT_RESERVE else shape_of_vector(channels)
    return set_output_shape(ctx, OUTPUT_Y, &y)


cdef void apply_per_channel(OpContext* ctx, const int64_t* dims, int count, const Formula* formulas,
                            const float** vectors, float* output) noexcept nogil:
    """Combines x with each vector in turn."""
    cdef int64_t[2] vector_dims = [dims[AXIS_CHANNELS], 1]
    cdef Expression expression
    cdef int i
    expression_start(&expression)
    cdef Source result = expression_array(&expression, input_floats(ctx, INPUT_X), AXIS_COUNT, dims)
    for i in range(count):
        result = expression_apply(&expression, formulas[i], result,
                                  expression_array(&expression, vectors[i], 2, vector_dims))
    expression_run(ctx.compute, &expression, AXIS_COUNT, dims, output)

cdef void batch_norm_sums(OpContext* ctx, const int64_t* dims, const float* terms, float divisor, float* plane_sums,
                          float* sums) noexcept nogil:
    if dims[AXIS_INNER] > 1:
        reduce_f32(ctx.compute, REDUCTION_SUM, batch_norm_planes(dims), dims[AXIS_INNER], 1, 1, terms, plane_sums)
        terms = plane_sums
    reduce_f32(ctx.compute, REDUCTION_SUM, 1, dims[AXIS_OUTER], dims[AXIS_CHANNELS], divisor, terms, sums)

cdef bint save_moments(OpContext* ctx, const int64_t* dims) noexcept nogil:
    cdef int64_t size = ctx.inputs[INPUT_X].size, count = size // dims[AXIS_CHANNELS]
    cdef float* squares = <float*>scratch_array(ctx, size + batch_norm_planes(dims), sizeof(float))
    cdef const float* mean = output_floats(ctx, OUTPUT_SAVED_MEAN)
    cdef Formula formula = FORMULA_SQUARED_DIFFERENCE
    if squares == NULL:
        return False
    batch_norm_sums(ctx, dims, input_floats(ctx, INPUT_X), count, squares + size, output_floats(ctx, OUTPUT_SAVED_MEAN))
    apply_per_channel(ctx, dims, 1, &formula, &mean, squares)
    batch_norm_sums(ctx, dims, squares, count, squares + size, output_floats(ctx, OUTPUT_SAVED_VARIANCE))
    return True


cdef void update_average(OpContext* ctx, int previous, int saved, float correction, int result) noexcept nogil:
    cdef float factor = attr_float(ctx, "exponential_avg_factor")
    cdef float* averages = output_floats(ctx, result)
    cdef int64_t i
    for i in range(ctx.outputs[result].size):
        averages[i] = output_floats(ctx, saved)[i] * correction
        if factor != 1:
            averages[i] = (1 - factor) * input_floats(ctx, previous)[i] + factor * averages[i]


cdef bint normalize(OpContext* ctx, const int64_t* dims, const float* mean, const float* variance) noexcept nogil:
    cdef float* factors = <float*>scratch_array(ctx, dims[AXIS_CHANNELS], sizeof(float))
    cdef float epsilon = attr_float(ctx, "epsilon")
    cdef Formula[3] formulas = [FORMULA_SUB, FORMULA_MUL, FORMULA_ADD]
    cdef (const float*)[3] vectors = [mean, factors, input_floats(ctx, INPUT_OFFSET)]
    cdef int64_t i
    if factors == NULL:
        return False
    for i in range(dims[AXIS_CHANNELS]):
        factors[i] = input_floats(ctx, INPUT_SCALE)[i] / sqrtf(variance[i] + epsilon)
    apply_per_channel(ctx, dims, 3, formulas, vectors, output_floats(ctx, OUTPUT_Y))
    return True


cdef void fill_outputs(OpContext* ctx, int begin, int end, float value) noexcept nogil:
    cdef int64_t i
    cdef int index
    for index in range(begin, end):
        for i in range(ctx.outputs[index].size):
            output_floats(ctx, index)[i] = value


cdef bint batch_norm_compute(OpContext* ctx) noexcept nogil:
    """Writes y last, since it may be the memory of any input."""
    cdef int64_t[AXIS_COUNT] dims
    batch_norm_dims(ctx, dims)
    cdef int64_t count = dims[AXIS_OUTER] * dims[AXIS_INNER]
    fill_outputs(ctx, OUTPUT_SAVED_MEAN, ctx.output_count, 0)
    if ctx.inputs[INPUT_X].size == 0:
        fill_outputs(ctx, OUTPUT_MEAN, OUTPUT_SAVED_MEAN, NAN)
        return True
    if not attr_int(ctx, "is_training"):
        memcpy(ctx.outputs[OUTPUT_MEAN].data, ctx.inputs[INPUT_MEAN].data, tensor_bytes(ctx.inputs[INPUT_MEAN]))
        memcpy(ctx.outputs[OUTPUT_VARIANCE].data, ctx.inputs[INPUT_VARIANCE].data,
               tensor_bytes(ctx.inputs[INPUT_VARIANCE]))
        return normalize(ctx, dims, input_floats(ctx, INPUT_MEAN), input_floats(ctx, INPUT_VARIANCE))
    if not save_moments(ctx, dims):
        return False
    update_average(ctx, INPUT_MEAN, OUTPUT_SAVED_MEAN, 1, OUTPUT_MEAN)
    # The average is of unbiased variances.
    update_average(ctx, INPUT_VARIANCE, OUTPUT_SAVED_VARIANCE, <float>count / max(count - 1, 1), OUTPUT_VARIANCE)
    return normalize(ctx, dims, output_floats(ctx, OUTPUT_SAVED_MEAN), output_floats(ctx, OUTPUT_SAVED_VARIANCE))


cdef public void define_batch_norm_ops() noexcept nogil:
    cdef int64_t types = HALF_TYPES | 1 << TF_FLOAT
    define_op("FusedBatchNorm", batch_norm_shape, batch_norm_compute, types, OP_WIDEN_HALVES | OP_IN_PLACE)
    define_op("FusedBatchNormV2", batch_norm_shape, batch_norm_compute, types, OP_WIDEN_HALVES | OP_IN_PLACE)
    define_op("FusedBatchNormV3", batch_norm_shape, batch_norm_compute, types, OP_WIDEN_HALVES | OP_IN_PLACE)
