from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from tfc._runtime.core.base cimport memory_alloc_aligned, memory_free, parallel_for
from tfc._runtime.core.public_types cimport TF_DOUBLE, TF_FLOAT, TF_INVALID_ARGUMENT, TF_Code, TF_DataType
from tfc._runtime.core.shape cimport Shape, shape_check, shape_merge, shape_product, shape_text
from tfc._runtime.core.status cimport allocated, status_fail, status_out_of_memory
from tfc._runtime.ops.bindings.conv cimport ConvGeometry, conv_f32, conv_pack, conv_packed_size
from tfc._runtime.ops.bindings.gemm cimport Epilogue, epilogue_none
from tfc._runtime.ops.context cimport attr_named, input_with_rank, merge_dim
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.pixel_window cimport PixelWindow, pixel_window, pixel_window_filter_tap, pixel_window_tap
from tfc._runtime.ops.window cimport (
    Window, window_channel_axis, window_from_attrs, window_kernel_axes, window_output_shape, window_slide,
)


ctypedef fused Element:
    double
    int32_t

cdef struct PlainConvolution:
    ConvGeometry geometry
    TF_DataType dtype
    const void* input
    const void* filter
    void* output


cdef bint convolution_attrs(OpContext* ctx, TF_Code refusal, Window* window) noexcept nogil:
    cdef bint is_3d = ctx.kernel.variant == CONVOLUTION_3D or (
        ctx.kernel.variant == CONVOLUTION_GENERAL and attr_named(ctx, "strides").count > 4)
    if not window_from_attrs(ctx, 3 if is_3d else 2, window):
        return False
    if window.batch_stride != 1 or window.channel_stride != 1:
        return status_fail(ctx.status, refusal, "strides must be 1 along the batch and the channels")
    if window.dilates_batch_or_channels:
        return status_fail(ctx.status, refusal, "dilations must be 1 along the batch and the channels")
    return True

cdef bint convolution_slide(OpContext* ctx, Window* window, const Shape* images, const Shape* filter) noexcept nogil:
    cdef int i
    for i in range(window.spatial_rank):
        window.axes[i].taps = filter.dims[i]
    return window_slide(ctx, window, images)

cdef bint convolution_slide_back(OpContext* ctx, Window* window, Shape* images, Shape* filter) noexcept nogil:
    cdef int rank = window.spatial_rank + 2, channel_axis = window_channel_axis(window)
    cdef Shape gradient, expected
    if not (input_with_rank(ctx, 2, rank, "out_backprop", &gradient)
            and merge_dim(ctx, &images.dims[0], gradient.dims[0], "the batches of the input and of out_backprop")
            and merge_dim(ctx, &images.dims[channel_axis], filter.dims[rank - 2],
                          "the channels of the input and of the filter")):
        return False
    filter.dims[rank - 2] = images.dims[channel_axis]
    if not (shape_check(filter, ctx.status) and convolution_slide(ctx, window, images, filter)):
        return False
    expected = window_output_shape(
        window, shape_product(filter, 2, 4) if ctx.kernel.variant == CONVOLUTION_DEPTHWISE else filter.dims[rank - 1])
    return shape_merge(&expected, &gradient) or status_fail(
        ctx.status, TF_INVALID_ARGUMENT, "out_backprop has shape %s, but the convolution's output has %s",
        shape_text(&gradient).chars, shape_text(&expected).chars)

cdef ConvGeometry convolution_geometry(const OpContext* ctx, const Window* window, const Shape* filter) noexcept nogil:
    cdef const int64_t* filter_channels = &filter.dims[window.spatial_rank]
    cdef ConvGeometry geometry
    memset(&geometry, 0, sizeof(geometry))
    geometry.batch = window.batch
    geometry.in_channels = window.channels
    geometry.groups = window.channels // filter_channels[0]
    geometry.out_channels = filter_channels[1]
    if ctx.kernel.variant == CONVOLUTION_DEPTHWISE:
        geometry.groups = window.channels
        geometry.out_channels *= window.channels
    window_kernel_axes(window, &geometry.depth, &geometry.height, &geometry.width)
    return geometry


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
            tap = pixel_window_filter_tap(&window, geometry, z, y)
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


cdef bint convolve_f32(OpContext* ctx, const ConvGeometry* geometry, const float* input, const float* filter,
                       float* output) noexcept nogil:
    cdef float* packed = <float*>memory_alloc_aligned(conv_packed_size(geometry))
    cdef Epilogue epilogue = epilogue_none()
    if packed == NULL:
        return status_out_of_memory(ctx.status)
    cdef bint succeeded = (conv_pack(ctx.compute, geometry, filter, NULL, NULL, packed)
                           and conv_f32(ctx.compute, geometry, input, packed, &epilogue, output))
    memory_free(packed)
    return allocated(succeeded, ctx.status)


cdef bint convolution_run(OpContext* ctx, const ConvGeometry* geometry, const void* input, const void* filter,
                          void* output) noexcept nogil:
    cdef PlainConvolution job = PlainConvolution(geometry=geometry[0], dtype=ctx.outputs[0].dtype, input=input,
                                                 filter=filter, output=output)
    cdef size_t taps = geometry.depth.taps * geometry.height.taps * geometry.width.taps
    if job.dtype == TF_FLOAT:
        return convolve_f32(ctx, geometry, <const float*>input, <const float*>filter, <float*>output)
    parallel_for(ctx.compute.threads, convolution_output_pixels(geometry),
                 taps * (geometry.in_channels // geometry.groups) * geometry.out_channels, convolve_pixels, &job)
    return True
