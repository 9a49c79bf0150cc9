"""Maximum and average pooling."""

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint64_t

from tfc._runtime.core.base cimport bfloat16_to_float, half_to_float, parallel_for
from tfc._runtime.core.dtype cimport FLOAT_TYPES, REAL_TYPES, SIGNED_TYPES, dtype_in, dtype_size
from tfc._runtime.core.public_types cimport (
    TF_BFLOAT16, TF_DOUBLE, TF_FLOAT, TF_HALF, TF_INT32, TF_INVALID_ARGUMENT, TF_UNIMPLEMENTED, TF_DataType,
)
from tfc._runtime.core.shape cimport UNKNOWN, Shape
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.ops.bindings.conv cimport WindowAxis
from tfc._runtime.ops.bindings.pool cimport PoolGeometry, average_pool_f32, max_pool_f32
from tfc._runtime.ops.bindings.reduce cimport REDUCTION_MAX, reduce_f32
from tfc._runtime.ops.context cimport attr_dtype, input_with_rank, set_output_shape
from tfc._runtime.ops.kernel cimport OP_WIDEN_HALVES, OP_WIDEN_INTEGERS, OpContext
from tfc._runtime.ops.pixel_window cimport PixelWindow, pixel_window, pixel_window_tap
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.window cimport (
    PADDING_EXPLICIT, Window, window_attr_list, window_channel_axis, window_compute, window_from_attrs,
    window_kernel_axes, window_output_shape, window_slide, window_spatial_axis,
)


cdef enum PoolingKind:
    POOLING_MAX
    POOLING_AVERAGE

ctypedef fused Element:
    double
    int32_t
    int64_t

cdef struct PlainPooling:
    PoolGeometry geometry
    TF_DataType dtype
    bint averages
    double start  # Of each maximum or sum.
    const void* input
    void* output


cdef bint check_channel_pooling(OpContext* ctx, Window* window, int64_t taps) noexcept nogil:
    cdef int i
    if ctx.kernel.variant == POOLING_AVERAGE:
        return status_fail(ctx.status, TF_UNIMPLEMENTED, "average pooling cannot span channels")
    for i in range(window.spatial_rank):
        if window.axes[i].taps != 1:
            return status_fail(ctx.status, TF_UNIMPLEMENTED, "a window cannot span both pixels and channels")
        window.axes[i].stride = 1  # TensorFlow ignores it.
    if window.padding == PADDING_EXPLICIT:
        return status_fail(ctx.status, TF_UNIMPLEMENTED, "a window that spans channels cannot have explicit padding")
    return taps == window.channel_stride or status_fail(
        ctx.status, TF_UNIMPLEMENTED, "a window of %ld channels needs that stride, not %ld", taps,
        window.channel_stride)


cdef bint pooling_window(OpContext* ctx, Window* window) noexcept nogil:
    """Leaves in channel_stride the number of channels that a window spans."""
    cdef Shape images
    cdef int i
    if not (window_from_attrs(ctx, 2, window) and input_with_rank(ctx, 0, 4, "the input", &images)):
        return False
    cdef const int64_t* sizes = window_attr_list(ctx, window, "ksize")
    if sizes == NULL:
        return False
    if sizes[0] != 1 or window.batch_stride != 1:
        return status_fail(ctx.status, TF_UNIMPLEMENTED, "ksize and strides must be 1 along the batch")
    for i in range(window.spatial_rank):
        window.axes[i].taps = sizes[window_spatial_axis(window, i)]
        if max(window.axes[i].before, window.axes[i].after) >= window.axes[i].taps:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the padding must be smaller than the window of %ld",
                               window.axes[i].taps)
    if sizes[window_channel_axis(window)] == 1:
        window.channel_stride = 1
    elif not check_channel_pooling(ctx, window, sizes[window_channel_axis(window)]):
        return False
    return window_slide(ctx, window, &images)


cdef bint pooling_shape(OpContext* ctx) noexcept nogil:
    cdef Window window
    if not pooling_window(ctx, &window):
        return False
    cdef int64_t channels = window.channels
    if channels != UNKNOWN:
        if channels % window.channel_stride != 0:
            return status_fail(ctx.status, TF_UNIMPLEMENTED, "%ld channels cannot be divided into windows of %ld",
                               channels, window.channel_stride)
        channels //= window.channel_stride
    cdef Shape output = window_output_shape(&window, channels)
    return set_output_shape(ctx, 0, &output)


cdef void pool_pixel(const PlainPooling* job, size_t index, Element* results) noexcept nogil:
    cdef const PoolGeometry* geometry = &job.geometry
    cdef PixelWindow window = pixel_window(&geometry.depth, &geometry.height, &geometry.width, index)
    cdef size_t z, y, x, i, channels = geometry.channels
    cdef const Element* terms
    for i in range(channels):
        results[i] = <Element>job.start
    for z in range(window.depth.taps):
        for y in range(window.height.taps):
            for x in range(window.width.taps):
                terms = <const Element*>job.input + pixel_window_tap(&window, z, y, x) * channels
                for i in range(channels):
                    if Element is double and job.averages:
                        results[i] += terms[i]
                    elif terms[i] > results[i]:
                        results[i] = terms[i]
    if Element is double and job.averages:
        for i in range(channels):
            results[i] /= window.depth.taps * window.height.taps * window.width.taps


cdef void pool_pixels(void* argument, size_t begin, size_t end, int thread) noexcept nogil:
    cdef const PlainPooling* job = <const PlainPooling*>argument
    cdef size_t index
    for index in range(begin, end):
        if job.dtype == TF_DOUBLE:
            pool_pixel(job, index, <double*>job.output + index * job.geometry.channels)
        elif job.dtype == TF_INT32:
            pool_pixel(job, index, <int32_t*>job.output + index * job.geometry.channels)
        else:
            pool_pixel(job, index, <int64_t*>job.output + index * job.geometry.channels)


cdef void pool_plainly(OpContext* ctx, const PoolGeometry* geometry, double start, const void* input,
                       void* output) noexcept nogil:
    cdef PlainPooling job = PlainPooling(geometry=geometry[0], dtype=ctx.inputs[0].dtype, start=start, input=input,
                                         averages=ctx.kernel.variant == POOLING_AVERAGE, output=output)
    cdef size_t taps = min(geometry.height.taps, geometry.height.input) * min(geometry.width.taps, geometry.width.input)
    parallel_for(ctx.compute.threads, ctx.outputs[0].size // geometry.channels, (taps + 1) * geometry.channels,
                 pool_pixels, &job)


cdef double lowest_finite(TF_DataType dtype) noexcept nogil:
    if dtype == TF_HALF:
        return half_to_float(0xFBFF)
    if dtype == TF_BFLOAT16:
        return bfloat16_to_float(0xFF7F)
    if dtype_in(dtype, SIGNED_TYPES):
        return -<double>(<uint64_t>1 << (8 * dtype_size(dtype) - 1))
    return -DBL_MAX if dtype == TF_DOUBLE else 0


cdef bint pool_space(OpContext* ctx, const Window* window, const void* input, void* output) noexcept nogil:
    cdef TF_DataType declared = attr_dtype(ctx, "T")
    cdef bint averages = ctx.kernel.variant == POOLING_AVERAGE
    cdef double start = 0 if averages else lowest_finite(declared)
    cdef PoolGeometry geometry
    cdef int64_t i
    geometry.batch = window.batch
    geometry.channels = window.channels
    window_kernel_axes(window, &geometry.depth, &geometry.height, &geometry.width)
    if ctx.inputs[0].dtype != TF_FLOAT:
        pool_plainly(ctx, &geometry, start, input, output)
    elif averages:
        average_pool_f32(ctx.compute, &geometry, <const float*>input, <float*>output)
    else:
        max_pool_f32(ctx.compute, &geometry, <const float*>input, <float*>output)
        if declared != TF_FLOAT:  # The lowest float32 would be narrowed to an infinity.
            for i in range(ctx.outputs[0].size):
                (<float*>output)[i] = max((<float*>output)[i], <float>start)
    return True


cdef bint pool_channels(OpContext* ctx, const Window* window, const void* input, void* output) noexcept nogil:
    cdef TF_DataType dtype = ctx.inputs[0].dtype
    cdef size_t count = ctx.outputs[0].size, taps = window.channel_stride
    cdef WindowAxis single = WindowAxis(input=1, output=1, taps=1, stride=1, dilation=1, padding=0)
    cdef PoolGeometry geometry = PoolGeometry(batch=count, channels=1, depth=single, height=single, width=single)
    geometry.width.input = geometry.width.taps = taps
    if dtype == TF_FLOAT:
        reduce_f32(ctx.compute, REDUCTION_MAX, count, taps, 1, 1, <const float*>input, <float*>output)
    else:
        pool_plainly(ctx, &geometry, -INFINITY if dtype == TF_DOUBLE else lowest_finite(dtype), input, output)
    return True


cdef bint pooling_compute(OpContext* ctx) noexcept nogil:
    cdef Window window
    if not pooling_window(ctx, &window):
        return False
    return window_compute(ctx, &window, 0, pool_space if window.channel_stride == 1 else pool_channels)


cdef public void define_pooling_ops() noexcept nogil:
    define_op("AvgPool", pooling_shape, pooling_compute, FLOAT_TYPES, OP_WIDEN_HALVES).variant = POOLING_AVERAGE
    define_op("MaxPool", pooling_shape, pooling_compute, REAL_TYPES,
              OP_WIDEN_HALVES | OP_WIDEN_INTEGERS).variant = POOLING_MAX
