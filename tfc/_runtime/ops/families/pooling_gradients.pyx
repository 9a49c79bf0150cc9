"""Tracing a pooling's outputs back to its inputs: its gradient, and where its maxima lie.

Windows overlap, so threads divide the work by images and by blocks of channels.
"""

from libc.math cimport fabsf
from libc.stdint cimport UINT32_MAX, int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from tfc._runtime.core.base cimport divide_up, parallel_for
from tfc._runtime.core.dtype cimport FLOAT_TYPES, REAL_TYPES, dtype_size
from tfc._runtime.core.public_types cimport TF_FLOAT, TF_INVALID_ARGUMENT, TF_DataType
from tfc._runtime.core.shape cimport Shape, shape_merge, shape_of_rank, shape_size, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_release, tensor_set_int
from tfc._runtime.ops.bindings.pool cimport PoolGeometry, max_pool_gradient_f32
from tfc._runtime.ops.branchless cimport blend
from tfc._runtime.ops.context cimport attr_int, input_as_shape, input_shape, input_with_rank, set_output_shape
from tfc._runtime.ops.families.pooling cimport (
    POOLING_3D, POOLING_3D_TYPES, POOLING_AVERAGE, POOLING_IGNORES_CHANNELS, POOLING_LIST_INPUTS, pooling_geometry,
    pooling_lists_are_known, pooling_rank, pooling_shape, pooling_window,
)
from tfc._runtime.ops.kernel cimport OP_WIDEN_HALVES, OP_WIDEN_INTEGERS, OpContext
from tfc._runtime.ops.numbers cimport Floating, Real, dispatch_real
from tfc._runtime.ops.pixel_window cimport PixelWindow, pixel_window, pixel_window_size, pixel_window_tap
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.window cimport Window, window_compute, window_input, window_output_shape


cdef enum:
    BLOCK_CHANNELS = 128

cdef enum Tracing:
    SHARE_EQUALLY, GIVE_TO_FIRST_MAXIMUM, GIVE_TO_EVERY_MAXIMUM, RECORD_MAXIMUM

cdef struct Trace:
    Tracing tracing
    PoolGeometry geometry
    TF_DataType dtype
    size_t input_pixels  # Of one image.
    size_t output_pixels
    const void* input
    const float* maxima  # For GIVE_TO_EVERY_MAXIMUM.
    const void* gradient
    void* result
    Tensor* positions  # For RECORD_MAXIMUM.
    bint positions_count_batch

cdef struct Block:  # Some channels of one output pixel.
    const Trace* trace
    size_t image
    size_t first_channel
    size_t channels
    size_t pooled  # The index of their first element among the outputs.
    PixelWindow window

cdef inline size_t tap_offset(const Block* block, size_t z, size_t y, size_t x) noexcept nogil:
    return pixel_window_tap(&block.window, z, y, x) * block.trace.geometry.channels + block.first_channel

cdef void find_maxima(const Block* block, Real* maxima, uint32_t* distances) noexcept nogil:
    """The first of equals wins. Distances count pixels from the window's first."""
    cdef const Real* input = <const Real*>block.trace.input
    cdef const Real* terms
    cdef size_t z, y, x, i, channels = block.channels
    cdef uint32_t distance, is_larger
    cdef Real term, largest
    memcpy(maxima, input + tap_offset(block, 0, 0, 0), channels * sizeof(Real))
    memset(distances, 0, channels * sizeof(uint32_t))
    for z in range(block.window.depth.taps):
        for y in range(block.window.height.taps):
            for x in range(z == 0 and y == 0, block.window.width.taps):
                terms = input + tap_offset(block, z, y, x)
                distance = <uint32_t>(pixel_window_tap(&block.window, z, y, x) - block.window.first)
                for i in range(channels):
                    term, largest = terms[i], maxima[i]
                    is_larger = -<uint32_t>(term > largest)
                    distances[i] = distance & is_larger | distances[i] & ~is_larger
                    if Real in Floating:
                        maxima[i] = blend(term > largest, term, largest)
                    else:
                        maxima[i] = max(term, largest)

cdef void follow_maxima(void* task, Real* result) noexcept nogil:
    cdef const Block* block = <const Block*>task
    cdef const Trace* trace = block.trace
    cdef size_t i, step = trace.geometry.channels, first = tap_offset(block, 0, 0, 0)
    cdef Real[BLOCK_CHANNELS] maxima
    cdef uint32_t[BLOCK_CHANNELS] distances
    find_maxima(block, &maxima[0], distances)
    if trace.tracing == GIVE_TO_FIRST_MAXIMUM:
        for i in range(block.channels):
            result[first + distances[i] * step + i] += (<const Real*>trace.gradient)[block.pooled + i]
        return
    if not trace.positions_count_batch:
        first -= block.image * trace.input_pixels * step
    for i in range(block.channels):
        result[block.pooled + i] = maxima[i]
        tensor_set_int(trace.positions, block.pooled + i, first + distances[i] * step + i)

cdef void spread(const Block* block, Floating* result) noexcept nogil:
    cdef const Floating* gradient = <const Floating*>block.trace.gradient + block.pooled
    cdef Floating share = 1.0 / pixel_window_size(&block.window)
    cdef float nearness = 1e-5  # What is this close to the maximum counts as one.
    cdef const float* terms
    cdef const float* maxima
    cdef Floating* sums
    cdef size_t z, y, x, i, channels = block.channels
    for z in range(block.window.depth.taps):
        for y in range(block.window.height.taps):
            for x in range(block.window.width.taps):
                sums = result + tap_offset(block, z, y, x)
                if block.trace.tracing == SHARE_EQUALLY:
                    for i in range(channels):
                        sums[i] += gradient[i] * share
                elif Floating is float:
                    terms = <const float*>block.trace.input + tap_offset(block, z, y, x)
                    maxima = block.trace.maxima + block.pooled
                    for i in range(channels):
                        sums[i] += blend[float](fabsf(terms[i] - maxima[i]) < nearness, gradient[i], 0)

cdef void trace_block(Block* block) noexcept nogil:
    cdef const Trace* trace = block.trace
    if trace.tracing in (GIVE_TO_FIRST_MAXIMUM, RECORD_MAXIMUM):
        dispatch_real(trace.dtype, block, trace.result, follow_maxima[float], follow_maxima[double],
                      follow_maxima[int32_t], follow_maxima[int64_t], follow_maxima[uint64_t])
    elif trace.dtype == TF_FLOAT:
        spread(block, <float*>trace.result)
    else:
        spread(block, <double*>trace.result)

cdef void clear_channels(const Block* block) noexcept nogil:
    """In all of the block's image."""
    cdef size_t size = dtype_size(block.trace.dtype), pixel_bytes = block.trace.geometry.channels * size
    cdef size_t pixel, pixels = block.trace.input_pixels
    cdef char* first = <char*>block.trace.result + block.image * pixels * pixel_bytes + block.first_channel * size
    if block.channels == block.trace.geometry.channels:
        memset(first, 0, pixels * pixel_bytes)
    else:
        for pixel in range(pixels):
            memset(first + pixel * pixel_bytes, 0, block.channels * size)

cdef void trace_images(void* argument, size_t begin, size_t end, int _thread) noexcept nogil:
    cdef const Trace* trace = <const Trace*>argument
    cdef const PoolGeometry* geometry = &trace.geometry
    cdef size_t index, pixel, blocks = divide_up(geometry.channels, BLOCK_CHANNELS)
    cdef Block block
    block.trace = trace
    for index in range(begin, end):
        block.image = index // blocks
        block.first_channel = index % blocks * BLOCK_CHANNELS
        block.channels = min(geometry.channels - block.first_channel, <size_t>BLOCK_CHANNELS)
        if trace.tracing != RECORD_MAXIMUM:
            clear_channels(&block)
        for pixel in range(block.image * trace.output_pixels, (block.image + 1) * trace.output_pixels):
            block.pooled = pixel * geometry.channels + block.first_channel
            block.window = pixel_window(&geometry.depth, &geometry.height, &geometry.width, pixel)
            trace_block(&block)

cdef bint run_trace(OpContext* ctx, const Window* window, Trace* trace, Tracing tracing, void* result) noexcept nogil:
    cdef PoolGeometry geometry = pooling_geometry(window)
    trace.tracing, trace.geometry, trace.dtype, trace.result = tracing, geometry, ctx.outputs[0].dtype, result
    trace.input_pixels = geometry.depth.input * geometry.height.input * geometry.width.input
    trace.output_pixels = geometry.depth.output * geometry.height.output * geometry.width.output
    if tracing in (GIVE_TO_FIRST_MAXIMUM, RECORD_MAXIMUM) and trace.input_pixels > UINT32_MAX:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "an image may have at most %u pixels", UINT32_MAX)
    if tracing == GIVE_TO_FIRST_MAXIMUM and trace.dtype == TF_FLOAT:
        max_pool_gradient_f32(ctx.compute, &geometry, <const float*>trace.input, <const float*>trace.gradient,
                              <float*>result)
        return True
    parallel_for(ctx.compute.threads, geometry.batch * divide_up(geometry.channels, BLOCK_CHANNELS),
                 trace.input_pixels * (min(geometry.channels, <size_t>BLOCK_CHANNELS) + 16), trace_images, trace)
    return True

cdef bint check_pooled(OpContext* ctx, const Window* window, int index, const char* what) noexcept nogil:
    cdef Shape expected = window_output_shape(window, window.channels)
    return shape_merge(&expected, input_shape(ctx, index)) or status_fail(
        ctx.status, TF_INVALID_ARGUMENT, "%s has shape %s, but the pooling's output has %s", what,
        shape_text(input_shape(ctx, index)).chars, shape_text(&expected).chars)

cdef bint average_gradient_shape(OpContext* ctx) noexcept nogil:
    cdef Shape sizes, images = shape_of_rank(pooling_rank(ctx))
    cdef Window window
    if not input_as_shape(ctx, 0, "orig_input_shape", &sizes):
        return False
    if not shape_merge(&images, &sizes):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "orig_input_shape must have %d elements, but has %d",
                           images.rank, sizes.rank)
    return (pooling_window(ctx, &images, &window) and check_pooled(ctx, &window, 1, "grad")
            and set_output_shape(ctx, 0, &images))

cdef bint max_gradient_shape(OpContext* ctx) noexcept nogil:
    cdef Shape* images = &ctx.outputs[0].shape
    cdef Window window
    if not input_with_rank(ctx, 0, pooling_rank(ctx), "orig_input", images):
        return False
    if ctx.inputs[0].dtype != ctx.outputs[0].dtype:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "orig_input and grad must have the same dtype")
    return not pooling_lists_are_known(ctx) or (pooling_window(ctx, images, &window)
                                                and check_pooled(ctx, &window, 1, "orig_output")
                                                and check_pooled(ctx, &window, 2, "grad"))

cdef bint average_gradient(OpContext* ctx, const Window* window, const void* gradient, void* result) noexcept nogil:
    cdef Trace trace
    trace.gradient = gradient
    return run_trace(ctx, window, &trace, SHARE_EQUALLY, result)

cdef bint max_gradient(OpContext* ctx, const Window* window, const void* gradient, void* result) noexcept nogil:
    cdef Tracing tracing = GIVE_TO_EVERY_MAXIMUM if ctx.kernel.variant & POOLING_3D else GIVE_TO_FIRST_MAXIMUM
    cdef Tensor input, maxima
    cdef Trace trace
    cdef bint succeeded = False
    if window_input(ctx, window, 0, &input):
        if window_input(ctx, window, 1, &maxima):
            trace.input, trace.maxima, trace.gradient = input.data, <const float*>maxima.data, gradient
            succeeded = run_trace(ctx, window, &trace, tracing, result)
            tensor_release(&maxima)
        tensor_release(&input)
    return succeeded

cdef bint gradient_compute(OpContext* ctx) noexcept nogil:
    cdef Window window
    if not pooling_window(ctx, &ctx.outputs[0].shape, &window):
        return False
    if ctx.kernel.variant & POOLING_AVERAGE:
        return window_compute(ctx, &window, 1, average_gradient)
    return window_compute(ctx, &window, 2, max_gradient)

cdef bint argmax_shape(OpContext* ctx) noexcept nogil:
    if shape_size(input_shape(ctx, 0)) == 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the input is empty: its shape is %s",
                           shape_text(input_shape(ctx, 0)).chars)
    return pooling_shape(ctx) and set_output_shape(ctx, 1, &ctx.outputs[0].shape)

cdef bint argmax_compute(OpContext* ctx) noexcept nogil:
    cdef Window window
    cdef Trace trace
    trace.input, trace.positions = ctx.inputs[0].data, &ctx.outputs[1]
    trace.positions_count_batch = attr_int(ctx, "include_batch_in_index")
    return (pooling_window(ctx, input_shape(ctx, 0), &window)
            and run_trace(ctx, &window, &trace, RECORD_MAXIMUM, ctx.outputs[0].data))

cdef void define_gradient(const char* name, int64_t types, int flags) noexcept nogil:
    define_op(name, average_gradient_shape if flags & POOLING_AVERAGE else max_gradient_shape, gradient_compute, types,
              OP_WIDEN_HALVES | OP_WIDEN_INTEGERS).variant = flags

cdef public void define_pooling_gradient_ops() noexcept nogil:
    define_gradient("AvgPoolGrad", FLOAT_TYPES, POOLING_AVERAGE)
    define_gradient("AvgPool3DGrad", POOLING_3D_TYPES, POOLING_AVERAGE | POOLING_3D)
    define_gradient("MaxPoolGrad", REAL_TYPES, 0)
    define_gradient("MaxPoolGradV2", REAL_TYPES, POOLING_LIST_INPUTS)
    define_gradient("MaxPool3DGrad", POOLING_3D_TYPES, POOLING_3D)
    define_op("MaxPoolWithArgmax", argmax_shape, argmax_compute, REAL_TYPES,
              OP_WIDEN_HALVES | OP_WIDEN_INTEGERS).variant = POOLING_IGNORES_CHANNELS
