"""The gradients of resizing, which add each pixel back to those that it was sampled from."""

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from tfc._runtime.core.dtype cimport FLOAT_TYPES, REAL_TYPES
from tfc._runtime.core.public_types cimport TF_DOUBLE, TF_FLOAT, TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport Shape, shape_product, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_bytes, tensor_element
from tfc._runtime.ops.context cimport input_shape, input_with_rank, scratch_array, set_output_shape
from tfc._runtime.ops.families.resize cimport (
    SAMPLING_BILINEAR, SAMPLING_NEAREST, Sample, resize_check_alignment, resize_samples, resize_set_output,
)
from tfc._runtime.ops.kernel cimport OP_WIDEN_HALVES, OP_WIDEN_INTEGERS, OpContext
from tfc._runtime.ops.numbers cimport Floating
from tfc._runtime.ops.registry cimport define_op


ctypedef fused Total:
    float
    double
    int32_t


cdef bint bilinear_gradient_shape(OpContext* ctx) noexcept nogil:
    cdef Shape grads, original
    if not (resize_check_alignment(ctx) and input_with_rank(ctx, 0, 4, "grads", &grads)
            and input_with_rank(ctx, 1, 4, "original_image", &original)):
        return False
    if grads.dims[1] == 0 or grads.dims[2] == 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "grads of shape %s have no pixels",
                           shape_text(&grads).chars)
    grads.dims[1] = original.dims[1]
    grads.dims[2] = original.dims[2]
    return set_output_shape(ctx, 0, &grads)


cdef bint nearest_gradient_shape(OpContext* ctx) noexcept nogil:
    cdef Shape grads
    return input_with_rank(ctx, 0, 4, "grads", &grads) and resize_set_output(ctx, grads, 1)


cdef void spread_line(const float* line, const Sample* cols, const Shape* grads, float share,
                      Floating* totals) noexcept nogil:
    cdef int64_t x, i, channels = grads.dims[3]
    cdef float value
    for x in range(grads.dims[2]):
        for i in range(channels):
            value = line[x * channels + i] * share
            totals[cols[x].low * channels + i] += value * (1 - cols[x].weight)
            totals[cols[x].high * channels + i] += value * cols[x].weight


cdef void add_line(Total* line, const Sample* cols, const Shape* grads, void* totals) noexcept nogil:
    cdef int64_t x, i, channels = grads.dims[3]
    for x in range(grads.dims[2]):
        for i in range(channels):
            (<Total*>totals)[cols[x].low * channels + i] += line[x * channels + i]


cdef void return_line(OpContext* ctx, void* line, const Sample* cols, int64_t row, float share) noexcept nogil:
    """Adds a share of a line of the gradients to a row of the output. Rows are numbered across the whole batch."""
    cdef const Tensor* output = &ctx.outputs[0]
    cdef const Shape* grads = input_shape(ctx, 0)
    cdef void* totals = tensor_element(output, row * shape_product(&output.shape, 2, 4))
    if ctx.kernel.variant == SAMPLING_BILINEAR:
        if output.dtype == TF_FLOAT:
            spread_line(<float*>line, cols, grads, share, <float*>totals)
        else:
            spread_line(<float*>line, cols, grads, share, <double*>totals)
    elif output.dtype == TF_FLOAT:
        add_line(<float*>line, cols, grads, totals)
    elif output.dtype == TF_DOUBLE:
        add_line(<double*>line, cols, grads, totals)
    else:
        add_line(<int32_t*>line, cols, grads, totals)


cdef bint resize_gradient_compute(OpContext* ctx) noexcept nogil:
    cdef const int64_t* dims = &input_shape(ctx, 0).dims[0]
    cdef const int64_t* original = &ctx.outputs[0].shape.dims[0]
    cdef Sample* rows = <Sample*>scratch_array(ctx, dims[1] + dims[2], sizeof(Sample))
    cdef int64_t row, top
    cdef void* line
    cdef Sample sample
    if rows == NULL:
        return False
    resize_samples(ctx, original[1], dims[1], rows)
    resize_samples(ctx, original[2], dims[2], rows + dims[1])
    memset(ctx.outputs[0].data, 0, tensor_bytes(&ctx.outputs[0]))
    for row in range(dims[0] * dims[1]):
        line = tensor_element(ctx.inputs[0], row * dims[2] * dims[3])
        top = row // dims[1] * original[1]
        sample = rows[row % dims[1]]
        if ctx.kernel.variant == SAMPLING_NEAREST:
            return_line(ctx, line, rows + dims[1], top + sample.low, 1)
        else:
            return_line(ctx, line, rows + dims[1], top + sample.low, 1 - sample.weight)
            return_line(ctx, line, rows + dims[1], top + sample.high, sample.weight)
    return True


cdef public void define_resize_gradient_ops() noexcept nogil:
    define_op("ResizeBilinearGrad", bilinear_gradient_shape, resize_gradient_compute, FLOAT_TYPES,
              OP_WIDEN_HALVES).variant = SAMPLING_BILINEAR
    define_op("ResizeNearestNeighborGrad", nearest_gradient_shape, resize_gradient_compute, REAL_TYPES,
              OP_WIDEN_HALVES | OP_WIDEN_INTEGERS).variant = SAMPLING_NEAREST
