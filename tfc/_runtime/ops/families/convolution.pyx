"""Convolutions in two and three dimensions."""

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from tfc._runtime.core.base cimport memory_alloc_aligned, memory_free, parallel_for
from tfc._runtime.core.dtype cimport FLOAT_TYPES
from tfc._runtime.core.public_types cimport (
    TF_DOUBLE, TF_FLOAT, TF_INT32, TF_INVALID_ARGUMENT, TF_UNIMPLEMENTED, TF_DataType,
)
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_product, shape_size, shape_text
from tfc._runtime.core.status cimport allocated, status_fail, status_out_of_memory
from tfc._runtime.core.tensor cimport tensor_bytes
from tfc._runtime.ops.bindings.conv cimport ConvGeometry, conv_f32, conv_pack, conv_packed_size
from tfc._runtime.ops.bindings.gemm cimport Epilogue, epilogue_none
from tfc._runtime.ops.context cimport input_shape, input_with_rank, merge_dim, set_output_shape
from tfc._runtime.ops.kernel cimport OP_WIDEN_HALVES, OpContext
from tfc._runtime.ops.pixel_window cimport PixelWindow, pixel_window, pixel_window_tap
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.window cimport (
    Window, window_compute, window_from_attrs, window_kernel_axes, window_output_shape, window_slide,
)


cdef enum ConvolutionKind:
    CONVOLUTION_2D
    CONVOLUTION_3D
    CONVOLUTION_DEPTHWISE

ctypedef fused Element:
    double
    int32_t

cdef struct PlainConvolution:
    ConvGeometry geometry
    TF_DataType dtype
    const void* input
    const void* filter
    void* output


cdef bint convolution_window(OpContext* ctx, Window* window, Shape* filter) noexcept nogil:
    cdef int i, spatial_rank = 3 if ctx.kernel.variant == CONVOLUTION_3D else 2
    cdef Shape images
    if not (window_from_attrs(ctx, spatial_rank, window)
            and input_with_rank(ctx, 0, spatial_rank + 2, "the input", &images)
            and input_with_rank(ctx, 1, spatial_rank + 2, "the filter", filter)):
        return False
    if window.batch_stride != 1 or window.channel_stride != 1:
        return status_fail(ctx.status,
                           TF_UNIMPLEMENTED if ctx.kernel.variant == CONVOLUTION_2D else TF_INVALID_ARGUMENT,
                           "strides must be 1 along the batch and the channels")
    for i in range(spatial_rank):
        window.axes[i].taps = filter.dims[i]
    return window_slide(ctx, window, &images)


cdef bint check_groups(OpContext* ctx, int64_t in_channels, int64_t group_channels,
                       int64_t out_channels) noexcept nogil:
    if in_channels <= 0 or group_channels == UNKNOWN:
        return True
    if in_channels % group_channels != 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT,
                           "the input's %ld channels are not a multiple of the filter's %ld", in_channels,
                           group_channels)
    if out_channels != UNKNOWN and out_channels % (in_channels // group_channels) != 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "%ld output channels cannot be divided among %ld groups",
                           out_channels, in_channels // group_channels)
    return True


cdef bint check_filter_sizes(OpContext* ctx, const Shape* filter, int axis_count) noexcept nogil:
    cdef int axis
    for axis in range(axis_count):
        if filter.dims[axis] == 0:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the filter is empty: its shape is %s",
                               shape_text(filter).chars)
    return True


cdef bint convolution_shape(OpContext* ctx) noexcept nogil:
    cdef Window window
    cdef Shape filter, output
    if not convolution_window(ctx, &window, &filter):
        return False
    cdef int64_t in_channels = filter.dims[filter.rank - 2], out_channels = filter.dims[filter.rank - 1]
    if ctx.kernel.variant == CONVOLUTION_2D:
        if not (check_filter_sizes(ctx, &filter, 3) and check_groups(ctx, window.channels, in_channels, out_channels)):
            return False
    elif not merge_dim(ctx, &in_channels, window.channels, "the channels of the filter and of the input"):
        return False
    elif ctx.kernel.variant == CONVOLUTION_DEPTHWISE:
        out_channels = shape_product(&filter, 2, 4)
    elif not check_filter_sizes(ctx, &filter, 5):
        return False
    output = window_output_shape(&window, out_channels)
    return set_output_shape(ctx, 0, &output)


cdef ConvGeometry kernel_geometry(const OpContext* ctx, const Window* window) noexcept nogil:
    """Only for inputs that are not empty."""
    cdef const int64_t* filter_channels = &input_shape(ctx, 1).dims[window.spatial_rank]
    cdef ConvGeometry geometry
    geometry.batch = window.batch
    geometry.in_channels = window.channels
    geometry.groups = window.channels // filter_channels[0]
    geometry.out_channels = filter_channels[1]
    if ctx.kernel.variant == CONVOLUTION_DEPTHWISE:
        geometry.groups = window.channels
        geometry.out_channels *= window.channels
    geometry.reused_filter = False
    window_kernel_axes(window, &geometry.depth, &geometry.height, &geometry.width)
    return geometry


cdef bint has_empty_input(const OpContext* ctx) noexcept nogil:
    return shape_size(input_shape(ctx, 0)) == 0 or shape_size(input_shape(ctx, 1)) == 0


cdef bint conv_geometry_of(OpContext* ctx, ConvGeometry* geometry) noexcept nogil:
    cdef Window window
    cdef Shape filter
    if has_empty_input(ctx) or not convolution_window(ctx, &window, &filter) or window.channels_first:
        return False
    geometry[0] = kernel_geometry(ctx, &window)
    return geometry.depth.output > 0 and geometry.height.output > 0 and geometry.width.output > 0


cdef void add_tap(const PlainConvolution* job, size_t pixel, size_t tap, Element* sums) noexcept nogil:
    cdef size_t inputs = job.geometry.in_channels // job.geometry.groups, out_channels = job.geometry.out_channels
    cdef size_t outputs = out_channels // job.geometry.groups, group, i, j
    cdef const Element* input = <const Element*>job.input + pixel * job.geometry.in_channels
    cdef const Element* weights = <const Element*>job.filter + tap * inputs * out_channels
    cdef Element value
    for group in range(job.geometry.groups):
        for i in range(inputs):
            value = input[group * inputs + i]
            for j in range(group * outputs, (group + 1) * outputs):
                sums[j] += value * weights[i * out_channels + j]


cdef void convolve_pixel(const PlainConvolution* job, size_t index, Element* sums) noexcept nogil:
    cdef const ConvGeometry* geometry = &job.geometry
    cdef PixelWindow window = pixel_window(&geometry.depth, &geometry.height, &geometry.width, index)
    cdef size_t z, y, x, tap
    memset(sums, 0, geometry.out_channels * sizeof(Element))
    for z in range(window.depth.taps):
        for y in range(window.height.taps):
            tap = (window.depth.skipped + z) * geometry.height.taps + window.height.skipped + y
            tap = tap * geometry.width.taps + window.width.skipped
            for x in range(window.width.taps):
                add_tap(job, pixel_window_tap(&window, z, y, x), tap + x, sums)


cdef void convolve_pixels(void* argument, size_t begin, size_t end, int thread) noexcept nogil:
    cdef const PlainConvolution* job = <const PlainConvolution*>argument
    cdef size_t index
    for index in range(begin, end):
        if job.dtype == TF_DOUBLE:
            convolve_pixel(job, index, <double*>job.output + index * job.geometry.out_channels)
        else:
            convolve_pixel(job, index, <int32_t*>job.output + index * job.geometry.out_channels)


cdef bint convolve_f32(OpContext* ctx, const ConvGeometry* geometry, const float* input, float* output) noexcept nogil:
    cdef float* packed = <float*>memory_alloc_aligned(conv_packed_size(geometry))
    cdef Epilogue epilogue = epilogue_none()
    if packed == NULL:
        return status_out_of_memory(ctx.status)
    conv_pack(ctx.compute, geometry, <const float*>ctx.inputs[1].data, NULL, NULL, packed)
    cdef bint succeeded = conv_f32(ctx.compute, geometry, input, packed, &epilogue, output)
    memory_free(packed)
    return allocated(succeeded, ctx.status)


cdef bint convolve(OpContext* ctx, const Window* window, const void* input, void* output) noexcept nogil:
    cdef PlainConvolution job = PlainConvolution(geometry=kernel_geometry(ctx, window), dtype=ctx.inputs[0].dtype,
                                                 input=input, filter=ctx.inputs[1].data, output=output)
    if job.dtype == TF_FLOAT:
        return convolve_f32(ctx, &job.geometry, <const float*>input, <float*>output)
    parallel_for(ctx.compute.threads, ctx.outputs[0].size // job.geometry.out_channels, ctx.inputs[1].size,
                 convolve_pixels, &job)
    return True


cdef bint convolution_compute(OpContext* ctx) noexcept nogil:
    cdef Window window
    cdef Shape filter
    if has_empty_input(ctx):
        memset(ctx.outputs[0].data, 0, tensor_bytes(&ctx.outputs[0]))
        return True
    return convolution_window(ctx, &window, &filter) and window_compute(ctx, &window, 0, convolve)


cdef void define_convolution(const char* name, ConvolutionKind kind, int64_t types) noexcept nogil:
    define_op(name, convolution_shape, convolution_compute, types, OP_WIDEN_HALVES).variant = kind


cdef public void define_convolution_ops() noexcept nogil:
    define_convolution("Conv2D", CONVOLUTION_2D, FLOAT_TYPES | 1 << TF_INT32)
    define_convolution("Conv3D", CONVOLUTION_3D, FLOAT_TYPES)
    define_convolution("DepthwiseConv2dNative", CONVOLUTION_DEPTHWISE, FLOAT_TYPES)
