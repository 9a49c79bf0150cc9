"""Grayscale dilation, the largest sum of a pixel and a filter's tap under each window, and its gradients."""

from libc.float cimport DBL_MAX, FLT_MAX
from libc.stdint cimport int16_t, int32_t, int64_t, int8_t, uint64_t
from libc.string cimport memcpy, memset

from tfc._runtime.core.base cimport (
    bfloat16_from_float, bfloat16_to_float, divide_up, half_from_float, half_to_float, parallel_for,
)
from tfc._runtime.core.dtype cimport HALF_TYPES, INTEGER_TYPES, REAL_TYPES, UNSIGNED_TYPES, dtype_in, dtype_size
from tfc._runtime.core.public_types cimport (
    TF_FLOAT, TF_HALF, TF_INT16, TF_INT32, TF_INT64, TF_INVALID_ARGUMENT, TF_UINT16, TF_UINT8, TF_UNIMPLEMENTED,
    TF_DataType,
)
from tfc._runtime.core.shape cimport Shape, shape_merge, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport tensor_bytes
from tfc._runtime.ops.bindings.conv cimport WindowAxis
from tfc._runtime.ops.context cimport attr_dtype, input_shape, input_with_rank, merge_dim, set_output_shape
from tfc._runtime.ops.kernel cimport OP_WIDEN_HALVES, OP_WIDEN_INTEGERS, OpContext
from tfc._runtime.ops.numbers cimport Real, dispatch_real
from tfc._runtime.ops.pixel_window cimport PixelWindow, pixel_window, pixel_window_tap
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.window cimport (
    Window, window_attr_list, window_from_attrs, window_kernel_axes, window_output_shape, window_slide,
)


# An op's variant.
cdef enum:
    DILATED_IMAGES, IMAGES_GRADIENT, FILTER_GRADIENT

cdef enum:
    CHANNEL_BLOCK = 64


cdef struct Dilation:
    OpContext* ctx
    TF_DataType stored  # The dtype before widening, in which sums are compared.
    int64_t channels
    WindowAxis depth
    WindowAxis height
    WindowAxis width
    size_t begin  # The output pixels to visit.
    size_t end


cdef bint dilation_window(OpContext* ctx, Window* window, Shape* images, Shape* filter) noexcept nogil:
    cdef const int64_t* rates = window_attr_list(ctx, 2, "rates") if window_from_attrs(ctx, 2, window) else NULL
    cdef int i
    if rates == NULL:
        return False
    if max(rates[0], rates[3], window.batch_stride, window.channel_stride) > 1:
        return status_fail(ctx.status, TF_UNIMPLEMENTED, "strides and rates must be 1 along the batch and the channels")
    if not (input_with_rank(ctx, 0, 4, "input", images) and input_with_rank(ctx, 1, 3, "filter", filter)
            and merge_dim(ctx, &images.dims[3], filter.dims[2], "the channels of input and filter")):
        return False
    for i in range(2):
        window.axes[i].taps, window.axes[i].dilation = filter.dims[i], rates[i + 1]
    return window_slide(ctx, window, images)


cdef bint dilation_shape(OpContext* ctx) noexcept nogil:
    cdef Shape images, filter, dilated
    cdef Window window
    if not dilation_window(ctx, &window, &images, &filter):
        return False
    dilated = window_output_shape(&window, window.channels)
    if ctx.kernel.variant == DILATED_IMAGES:
        return set_output_shape(ctx, 0, &dilated)
    if not shape_merge(&dilated, input_shape(ctx, 2)):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "out_backprop must have shape %s, but has %s",
                           shape_text(&dilated).chars, shape_text(input_shape(ctx, 2)).chars)
    return set_output_shape(ctx, 0, &images if ctx.kernel.variant == IMAGES_GRADIENT else &filter)


cdef inline Real as_stored(Real x, TF_DataType dtype) noexcept nogil:
    if Real is float:
        if dtype == TF_FLOAT:
            return x
        return half_to_float(half_from_float(x)) if dtype == TF_HALF else bfloat16_to_float(bfloat16_from_float(x))
    elif Real is int32_t:
        if dtype in (TF_UINT8, TF_UINT16):
            return x & (0xFF if dtype == TF_UINT8 else 0xFFFF)
        return x if dtype == TF_INT32 else <int16_t>x if dtype == TF_INT16 else <int8_t>x
    elif Real is int64_t:
        return x if dtype == TF_INT64 else x & 0xFFFFFFFFLL
    else:
        return x


cdef double lowest_finite(TF_DataType dtype) noexcept nogil:
    if dtype_in(dtype, INTEGER_TYPES):
        return 0 if dtype_in(dtype, UNSIGNED_TYPES) else -<double>(<uint64_t>1 << (8 * dtype_size(dtype) - 1))
    if dtype_in(dtype, HALF_TYPES):
        return half_to_float(0xFBFF) if dtype == TF_HALF else bfloat16_to_float(0xFF7F)
    return -FLT_MAX if dtype == TF_FLOAT else -DBL_MAX


cdef void find_largest(const Dilation* task, const PixelWindow* window, int64_t first_channel, int64_t count,
                       Real* largest, int64_t* winners) noexcept nogil:
    """Where a sum beats `largest`, `winners` gets its pixel, or its tap if the filter's gradient is wanted."""
    cdef const Real* images = <const Real*>task.ctx.inputs[0].data + first_channel
    cdef const Real* filter = <const Real*>task.ctx.inputs[1].data + first_channel
    cdef int64_t pixel, tap, candidate, i
    cdef size_t y, x
    cdef Real total
    for y in range(window.height.taps):
        for x in range(window.width.taps):
            pixel = pixel_window_tap(window, 0, y, x)
            tap = (window.height.skipped + y) * task.width.taps + window.width.skipped + x
            candidate = tap if task.ctx.kernel.variant == FILTER_GRADIENT else pixel
            for i in range(count):
                total = images[pixel * task.channels + i] + filter[tap * task.channels + i]
                total = as_stored(total, task.stored)
                if total > largest[i]:
                    largest[i], winners[i] = total, candidate


cdef int64_t window_start(const WindowAxis* axis, size_t output) noexcept nogil:
    return max(<int64_t>(output * axis.stride - axis.padding), 0)


cdef int64_t default_winner(const Dilation* task, size_t pixel) noexcept nogil:
    """Where no sum exceeds the lowest number, TensorFlow credits the first tap, or the pixel nearest to that."""
    cdef size_t row = pixel // task.width.output
    if task.ctx.kernel.variant == FILTER_GRADIENT:
        return 0
    cdef int64_t y = window_start(&task.height, row % task.height.output)
    cdef int64_t x = window_start(&task.width, pixel % task.width.output)
    if y >= <int64_t>task.height.input or x >= <int64_t>task.width.input:
        return -1
    return (row // task.height.output * task.height.input + y) * task.width.input + x


cdef void dilate(void* argument, Real* output) noexcept nogil:
    cdef const Dilation* task = <const Dilation*>argument
    cdef Real lowest = <Real>lowest_finite(task.stored)
    cdef Real largest[CHANNEL_BLOCK]
    cdef int64_t winners[CHANNEL_BLOCK]
    cdef int64_t block, first, count, unbeaten, i
    cdef const Real* gradients
    cdef PixelWindow window
    cdef size_t pixel
    for pixel in range(task.begin, task.end):
        window = pixel_window(&task.depth, &task.height, &task.width, pixel)
        unbeaten = default_winner(task, pixel)
        for block in range(<int64_t>divide_up(task.channels, CHANNEL_BLOCK)):
            first = block * CHANNEL_BLOCK
            count = min(task.channels - first, <int64_t>CHANNEL_BLOCK)
            for i in range(count):
                largest[i], winners[i] = lowest, unbeaten
            find_largest(task, &window, first, count, &largest[0], &winners[0])
            if task.ctx.kernel.variant == DILATED_IMAGES:
                memcpy(output + pixel * task.channels + first, largest, count * sizeof(Real))
                continue
            gradients = <const Real*>task.ctx.inputs[2].data + pixel * task.channels + first
            for i in range(count):
                if winners[i] >= 0:
                    output[winners[i] * task.channels + first + i] += gradients[i]


cdef void dilate_pixels(void* argument, size_t begin, size_t end, int worker) noexcept nogil:
    cdef Dilation task = (<Dilation*>argument)[0]
    task.begin, task.end = begin, end
    dispatch_real(task.ctx.outputs[0].dtype, &task, task.ctx.outputs[0].data, dilate[float], dilate[double],
                  dilate[int32_t], dilate[int64_t], dilate[uint64_t])


cdef bint dilation_compute(OpContext* ctx) noexcept nogil:
    cdef Shape images, filter
    cdef Window window
    cdef Dilation task
    if not dilation_window(ctx, &window, &images, &filter):
        return False
    task.ctx, task.stored, task.channels = ctx, attr_dtype(ctx, "T"), window.channels
    window_kernel_axes(&window, &task.depth, &task.height, &task.width)
    if ctx.kernel.variant == DILATED_IMAGES:
        parallel_for(ctx.compute.threads, ctx.outputs[0].size // task.channels, ctx.inputs[1].size + task.channels,
                     dilate_pixels, &task)
    else:  # Windows overlap, so one thread adds up their gradients.
        memset(ctx.outputs[0].data, 0, tensor_bytes(&ctx.outputs[0]))
        dilate_pixels(&task, 0, ctx.inputs[2].size // task.channels, 0)
    return True


cdef void define_dilation(const char* name, int variant) noexcept nogil:
    define_op(name, dilation_shape, dilation_compute, REAL_TYPES, OP_WIDEN_HALVES | OP_WIDEN_INTEGERS).variant = variant


cdef public void define_morphology_ops() noexcept nogil:
    define_dilation("Dilation2D", DILATED_IMAGES)
    define_dilation("Dilation2DBackpropInput", IMAGES_GRADIENT)
    define_dilation("Dilation2DBackpropFilter", FILTER_GRADIENT)
