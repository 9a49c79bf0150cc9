"""Maximum and average pooling."""

from libc.float cimport DBL_MAX, FLT_MAX
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint64_t

from tfc._runtime.core.base cimport bfloat16_to_float, half_to_float, parallel_for
from tfc._runtime.core.dtype cimport FLOAT_TYPES, REAL_TYPES, SIGNED_TYPES, dtype_in, dtype_size
from tfc._runtime.core.public_types cimport (
    TF_BFLOAT16, TF_DOUBLE, TF_FLOAT, TF_HALF, TF_INT32, TF_INT64, TF_INVALID_ARGUMENT, TF_UNIMPLEMENTED, TF_DataType,
)
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_of_rank
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport tensor_int
from tfc._runtime.ops.bindings.conv cimport WindowAxis
from tfc._runtime.ops.bindings.pool cimport PoolGeometry, average_pool_f32, max_pool_f32
from tfc._runtime.ops.bindings.reduce cimport REDUCTION_MAX, reduce_f32
from tfc._runtime.ops.context cimport attr_dtype, input_shape, input_value, input_with_rank, set_output_shape
from tfc._runtime.ops.kernel cimport OP_WIDEN_HALVES, OP_WIDEN_INTEGERS, OpContext
from tfc._runtime.ops.pixel_window cimport PixelWindow, pixel_window, pixel_window_size, pixel_window_tap
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.window cimport (
    MAX_SPATIAL_RANK, PADDING_EXPLICIT, Window, window_attr_list, window_channel_axis, window_check_list,
    window_compute, window_from_strides, window_output_shape, window_slide, window_spatial_axis,
)


ctypedef fused Element:
    double
    int32_t
    int64_t
    uint64_t

cdef struct PlainPooling:
    PoolGeometry geometry
    TF_DataType dtype
    bint averages
    double start  # Of each maximum or sum.
    const void* input
    void* output


cdef bint check_channel_pooling(OpContext* ctx, Window* window, int64_t taps) noexcept nogil:
    cdef int i
    if not ctx.kernel.variant & POOLING_SPANS_CHANNELS:
        return status_fail(ctx.status, TF_UNIMPLEMENTED, "this op's window cannot span channels")
    for i in range(window.spatial_rank):
        if window.axes[i].taps != 1:
            return status_fail(ctx.status, TF_UNIMPLEMENTED, "a window cannot span both pixels and channels")
        window.axes[i].stride = 1  # TensorFlow ignores it.
    if window.padding == PADDING_EXPLICIT:
        return status_fail(ctx.status, TF_UNIMPLEMENTED, "a window that spans channels cannot have explicit padding")
    return taps == window.channel_stride or status_fail(
        ctx.status, TF_UNIMPLEMENTED, "a window of %ld channels needs that stride, not %ld", taps,
        window.channel_stride)


cdef bint pooling_lists_are_known(OpContext* ctx) noexcept nogil:
    return not ctx.kernel.variant & POOLING_LIST_INPUTS or (input_value(ctx, ctx.input_count - 2) != NULL
                                                            and input_value(ctx, ctx.input_count - 1) != NULL)

cdef const int64_t* read_list(OpContext* ctx, const char* name, int index, int64_t* buffer) noexcept nogil:
    """The attribute, or else the input by way of the buffer. NULL on failure."""
    cdef int i, spatial_rank = pooling_rank(ctx) - 2
    if not ctx.kernel.variant & POOLING_LIST_INPUTS:
        return window_attr_list(ctx, spatial_rank, name)
    for i in range(min(ctx.inputs[index].size, spatial_rank + 2)):
        buffer[i] = tensor_int(ctx.inputs[index], i)
    return buffer if window_check_list(ctx, spatial_rank, name, buffer, ctx.inputs[index].size) else NULL

cdef bint pooling_window(OpContext* ctx, const Shape* images, Window* window) noexcept nogil:
    cdef int64_t[MAX_SPATIAL_RANK + 2] buffer
    cdef const int64_t* strides = read_list(ctx, "strides", ctx.input_count - 1, buffer)
    cdef int i
    if strides == NULL or not window_from_strides(ctx, pooling_rank(ctx) - 2, strides, window):
        return False
    cdef const int64_t* sizes = read_list(ctx, "ksize", ctx.input_count - 2, buffer)
    if sizes == NULL:
        return False
    if sizes[0] != 1 or window.batch_stride != 1:
        return status_fail(ctx.status, TF_UNIMPLEMENTED, "ksize and strides must be 1 along the batch")
    for i in range(window.spatial_rank):
        window.axes[i].taps = sizes[window_spatial_axis(window, i)]
        if max(window.axes[i].before, window.axes[i].after) >= window.axes[i].taps:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the padding must be smaller than the window of %ld",
                               window.axes[i].taps)
    if sizes[window_channel_axis(window)] == 1 or ctx.kernel.variant & POOLING_IGNORES_CHANNELS:
        window.channel_stride = 1
    elif not check_channel_pooling(ctx, window, sizes[window_channel_axis(window)]):
        return False
    return window_slide(ctx, window, images)


cdef bint pooling_shape(OpContext* ctx) noexcept nogil:
    cdef Window window
    cdef Shape images
    if not input_with_rank(ctx, 0, pooling_rank(ctx), "the input", &images):
        return False
    if not pooling_lists_are_known(ctx):
        ctx.outputs[0].shape = shape_of_rank(images.rank)
        return True
    if not pooling_window(ctx, &images, &window):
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
            results[i] /= pixel_window_size(&window)


cdef void pool_pixels(void* argument, size_t begin, size_t end, int thread) noexcept nogil:
    cdef const PlainPooling* job = <const PlainPooling*>argument
    cdef size_t index
    for index in range(begin, end):
        if job.dtype == TF_DOUBLE:
            pool_pixel(job, index, <double*>job.output + index * job.geometry.channels)
        elif job.dtype == TF_INT32:
            pool_pixel(job, index, <int32_t*>job.output + index * job.geometry.channels)
        elif job.dtype == TF_INT64:
            pool_pixel(job, index, <int64_t*>job.output + index * job.geometry.channels)
        else:
            pool_pixel(job, index, <uint64_t*>job.output + index * job.geometry.channels)


cdef void pool_plainly(OpContext* ctx, const PoolGeometry* geometry, double start, const void* input,
                       void* output) noexcept nogil:
    cdef PlainPooling job = PlainPooling(geometry=geometry[0], dtype=ctx.inputs[0].dtype, start=start, input=input,
                                         averages=ctx.kernel.variant & POOLING_AVERAGE, output=output)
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


cdef void restore_infinities(const PoolGeometry* geometry, const float* input, float* output,
                             size_t count) noexcept nogil:
    """In three dimensions a maximum may be minus infinity, though padding counts as the lowest finite number."""
    cdef size_t i, z, y, x, channels = geometry.channels
    cdef PixelWindow window
    for i in range(count):
        if output[i] != -FLT_MAX:
            continue
        window = pixel_window(&geometry.depth, &geometry.height, &geometry.width, i // channels)
        if (window.depth.taps < geometry.depth.taps or window.height.taps < geometry.height.taps
                or window.width.taps < geometry.width.taps):
            continue
        output[i] = -INFINITY
        for z in range(window.depth.taps):
            for y in range(window.height.taps):
                for x in range(window.width.taps):
                    if input[pixel_window_tap(&window, z, y, x) * channels + i % channels] == -FLT_MAX:
                        output[i] = -FLT_MAX

cdef bint pool_space(OpContext* ctx, const Window* window, const void* input, void* output) noexcept nogil:
    cdef TF_DataType declared = attr_dtype(ctx, "T")
    cdef bint averages = ctx.kernel.variant & POOLING_AVERAGE
    cdef double start = 0 if averages else lowest_finite(declared)
    cdef PoolGeometry geometry = pooling_geometry(window)
    cdef int64_t i
    if ctx.inputs[0].dtype != TF_FLOAT:
        pool_plainly(ctx, &geometry, start, input, output)
    elif averages:
        average_pool_f32(ctx.compute, &geometry, <const float*>input, <float*>output)
    else:
        max_pool_f32(ctx.compute, &geometry, <const float*>input, <float*>output)
        if ctx.kernel.variant & POOLING_3D:
            restore_infinities(&geometry, <const float*>input, <float*>output, ctx.outputs[0].size)
        elif declared != TF_FLOAT:  # The lowest float32 would be narrowed to an infinity.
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
    if not pooling_window(ctx, input_shape(ctx, 0), &window):
        return False
    return window_compute(ctx, &window, 0, pool_space if window.channel_stride == 1 else pool_channels)


cdef void define_pooling(const char* name, int64_t types, int flags) noexcept nogil:
    define_op(name, pooling_shape, pooling_compute, types, OP_WIDEN_HALVES | OP_WIDEN_INTEGERS).variant = flags

cdef public void define_pooling_ops() noexcept nogil:
    define_pooling("AvgPool", FLOAT_TYPES, POOLING_AVERAGE)
    define_pooling("AvgPool3D", POOLING_3D_TYPES, POOLING_AVERAGE | POOLING_3D)
    define_pooling("MaxPool", REAL_TYPES, POOLING_SPANS_CHANNELS)
    define_pooling("MaxPoolV2", REAL_TYPES, POOLING_SPANS_CHANNELS | POOLING_LIST_INPUTS)
    define_pooling("MaxPool3D", POOLING_3D_TYPES, POOLING_3D)
