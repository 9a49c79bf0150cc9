"""The gradient of a convolution with respect to its filter.

It is the product of the transposed patches of the images with the gradient, summed over bands of pixels so that the
patches stay in the cache. A depthwise filter has no such product, and is summed directly. Small float32 filters have a
kernel that needs no patches.
"""

from libc.string cimport memcpy, memset

from tfc._runtime.core.base cimport divide_up, memory_alloc_aligned, memory_free, parallel_for, saturating_mul
from tfc._runtime.core.dtype cimport FLOAT_TYPES, dtype_size
from tfc._runtime.core.public_types cimport TF_FLOAT, TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport Shape, shape_merge, shape_of_rank, shape_of_vector, shape_product
from tfc._runtime.core.status cimport allocated, status_fail, status_out_of_memory
from tfc._runtime.core.tensor cimport Tensor, tensor_bytes, tensor_element, tensor_release
from tfc._runtime.ops.bindings.conv cimport ConvGeometry, WindowAxis
from tfc._runtime.ops.bindings.filter_gradient cimport filter_gradient_f32, filter_gradient_suits
from tfc._runtime.ops.context cimport input_as_shape, input_with_rank
from tfc._runtime.ops.convolving cimport (
    CONVOLUTION_2D, CONVOLUTION_3D, CONVOLUTION_DEPTHWISE, ConvolutionKind, convolution_attrs, convolution_geometry,
    convolution_output_pixels, convolution_slide_back,
)
from tfc._runtime.ops.folding cimport FOLD_SUM, Lanes, fold_lanes
from tfc._runtime.ops.kernel cimport OP_WIDEN_HALVES, OpContext
from tfc._runtime.ops.matrix_products cimport MatrixProducts, factor_of_matrix, matrix_products_compute
from tfc._runtime.ops.numbers cimport Floating
from tfc._runtime.ops.pixel_window cimport (
    PixelWindow, pixel_window, pixel_window_filter_tap, pixel_window_size, pixel_window_tap,
)
from tfc._runtime.ops.region cimport fill_tensor
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.window cimport Window, window_input


cdef enum:
    BAND_BYTES = 1024 * 1024
    LEAST_BAND_PIXELS = 1024  # Each band's product is added to the total.
    # A small filter's product is hard to divide among threads, so they take parts of the band.
    LARGEST_SMALL_FILTER = 64 * 1024
    BAND_PARTS = 4
    LEAST_SHARE_PIXELS = 128  # Threads take shares of a depthwise gradient's pixels.
    MOST_SHARES = 32

cdef struct FilterGradient:
    ConvGeometry geometry
    Tensor images
    Tensor gradient
    const Tensor* output
    size_t pixels  # Of the gradient.
    size_t patch_size
    size_t band_begin
    char* patches  # [pixel of the band][tap][channel]
    size_t shares
    char* partials  # Terms of the output, each of its size.

cdef bint filter_window(OpContext* ctx, Window* window, Shape* filter) noexcept nogil:
    cdef Shape images, sizes
    if not (convolution_attrs(ctx, TF_INVALID_ARGUMENT, window)
            and input_with_rank(ctx, 0, window.spatial_rank + 2, "the input", &images)
            and input_as_shape(ctx, 1, "filter_sizes", &sizes)):
        return False
    filter[0] = shape_of_rank(images.rank)
    if not shape_merge(filter, &sizes):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "filter_sizes must have %d elements, but has %d",
                           filter.rank, sizes.rank)
    return convolution_slide_back(ctx, window, &images, filter)

cdef bint filter_gradient_shape(OpContext* ctx) noexcept nogil:
    cdef Window window
    return filter_window(ctx, &window, &ctx.outputs[0].shape)

cdef void gather_patches(void* argument, size_t begin, size_t end, int _thread) noexcept nogil:
    cdef const FilterGradient* job = <const FilterGradient*>argument
    cdef const ConvGeometry* geometry = &job.geometry
    cdef size_t size = dtype_size(job.images.dtype), tap_bytes = geometry.in_channels * size
    cdef size_t index, z, y, x, runs, run_bytes
    cdef PixelWindow window
    cdef char* patch
    cdef char* row
    for index in range(begin, end):
        window = pixel_window(&geometry.depth, &geometry.height, &geometry.width, job.band_begin + index)
        patch = job.patches + index * job.patch_size * size
        if pixel_window_size(&window) * geometry.in_channels < job.patch_size:
            memset(patch, 0, job.patch_size * size)
        runs, run_bytes = window.width.taps, tap_bytes
        if window.width_step == 1 and runs > 0:
            runs, run_bytes = 1, runs * tap_bytes
        for z in range(window.depth.taps):
            for y in range(window.height.taps):
                row = patch + pixel_window_filter_tap(&window, geometry, z, y) * tap_bytes
                for x in range(runs):
                    memcpy(row + x * tap_bytes,
                           <const char*>job.images.data + pixel_window_tap(&window, z, y, x) * tap_bytes, run_bytes)

cdef inline bint is_pointwise(const WindowAxis* axis) noexcept nogil:
    return axis.taps == 1 and axis.stride == 1 and axis.input == axis.output

cdef bint patches_are_pixels(const ConvGeometry* geometry) noexcept nogil:
    return is_pointwise(&geometry.depth) and is_pointwise(&geometry.height) and is_pointwise(&geometry.width)

cdef void sum_partials(OpContext* ctx, const FilterGradient* job, size_t count) noexcept nogil:
    fold_lanes(ctx.compute, FOLD_SUM, job.output.dtype, Lanes(outer=1, count=count, inner=job.output.size),
               job.partials, job.output.data)

cdef bint add_band(OpContext* ctx, const FilterGradient* job, const void* patches, size_t pixels,
                   size_t parts) noexcept nogil:
    cdef size_t cols = job.geometry.out_channels, filter_bytes = tensor_bytes(job.output)
    cdef MatrixProducts products = MatrixProducts(
        dtype=job.output.dtype, batch=shape_of_vector(parts), rows=job.patch_size, depth=pixels // parts, cols=cols,
        a=factor_of_matrix(patches, job.patch_size, True),
        b=factor_of_matrix(tensor_element(&job.gradient, job.band_begin * cols), cols, False))
    products.a.batch_strides[0] = products.depth * job.patch_size
    products.b.batch_strides[0] = products.depth * cols
    if job.band_begin == 0 and parts == 1:
        return matrix_products_compute(ctx, &products, job.output.data)
    if not matrix_products_compute(ctx, &products, job.partials):
        return False
    if job.band_begin > 0:
        memcpy(job.partials + parts * filter_bytes, job.output.data, filter_bytes)
    sum_partials(ctx, job, parts + (job.band_begin > 0))
    return True

cdef bint multiply_bands(OpContext* ctx, FilterGradient* job) noexcept nogil:
    cdef size_t patch_bytes = job.patch_size * dtype_size(job.output.dtype), pixels
    cdef size_t parts = BAND_PARTS if job.output.size <= LARGEST_SMALL_FILTER else 1
    cdef size_t band = min(max(BAND_BYTES // patch_bytes // parts * parts, <size_t>LEAST_BAND_PIXELS), job.pixels)
    cdef bint gathers = not patches_are_pixels(&job.geometry)
    cdef const void* patches
    job.patches = <char*>memory_alloc_aligned(saturating_mul(band if gathers else 1, patch_bytes))
    job.partials = <char*>memory_alloc_aligned(saturating_mul(parts + 1, tensor_bytes(job.output)))
    if job.patches == NULL or job.partials == NULL:
        return status_out_of_memory(ctx.status)
    while job.band_begin < job.pixels:
        pixels = min(band, job.pixels - job.band_begin)
        if gathers:
            parallel_for(ctx.compute.threads, pixels, patch_bytes // 16 + 50, gather_patches, job)
        patches = job.patches if gathers else <char*>job.images.data + job.band_begin * patch_bytes
        if not add_band(ctx, job, patches, pixels, parts if pixels % parts == 0 else 1):
            return False
        job.band_begin += pixels
    return True

cdef void add_depthwise_pixel(const FilterGradient* job, size_t index, Floating* filter) noexcept nogil:
    cdef const ConvGeometry* geometry = &job.geometry
    cdef PixelWindow window = pixel_window(&geometry.depth, &geometry.height, &geometry.width, index)
    cdef size_t y, x, i, j, channels = geometry.in_channels, multiplier = geometry.out_channels // channels
    cdef const Floating* gradient = <const Floating*>job.gradient.data + index * geometry.out_channels
    cdef const Floating* input
    cdef Floating* sums
    for y in range(window.height.taps):
        for x in range(window.width.taps):
            input = <const Floating*>job.images.data + pixel_window_tap(&window, 0, y, x) * channels
            sums = filter + (pixel_window_filter_tap(&window, geometry, 0, y) + x) * geometry.out_channels
            if multiplier == 1:
                for i in range(channels):
                    sums[i] += input[i] * gradient[i]
                continue
            for i in range(channels):
                for j in range(i * multiplier, (i + 1) * multiplier):
                    sums[j] += input[i] * gradient[j]

cdef void sum_depthwise_shares(void* argument, size_t begin, size_t end, int _thread) noexcept nogil:
    cdef const FilterGradient* job = <const FilterGradient*>argument
    cdef size_t share, index, share_pixels = divide_up(job.pixels, job.shares), filter_bytes = tensor_bytes(job.output)
    cdef char* partial
    for share in range(begin, end):
        partial = job.partials + share * filter_bytes
        memset(partial, 0, filter_bytes)
        for index in range(share * share_pixels, min((share + 1) * share_pixels, job.pixels)):
            if job.output.dtype == TF_FLOAT:
                add_depthwise_pixel(job, index, <float*>partial)
            else:
                add_depthwise_pixel(job, index, <double*>partial)

cdef bint sum_depthwise(OpContext* ctx, FilterGradient* job) noexcept nogil:
    job.shares = min(divide_up(job.pixels, LEAST_SHARE_PIXELS), <size_t>MOST_SHARES)
    job.partials = <char*>memory_alloc_aligned(saturating_mul(job.shares, tensor_bytes(job.output)))
    if job.partials == NULL:
        return status_out_of_memory(ctx.status)
    parallel_for(ctx.compute.threads, job.shares, job.pixels // job.shares * (job.output.size // 4 + 50),
                 sum_depthwise_shares, job)
    sum_partials(ctx, job, job.shares)
    return True

cdef bint filter_gradient_compute(OpContext* ctx) noexcept nogil:
    cdef FilterGradient job
    cdef Window window
    cdef Shape filter
    if ctx.inputs[0].size == 0 or ctx.inputs[2].size == 0:
        return fill_tensor(ctx, &ctx.outputs[0], NULL)
    memset(&job, 0, sizeof(FilterGradient))
    try:
        if not (filter_window(ctx, &window, &filter) and window_input(ctx, &window, 0, &job.images)
                and window_input(ctx, &window, 2, &job.gradient)):
            return False
        job.geometry = convolution_geometry(ctx, &window, &filter)
        job.output = &ctx.outputs[0]
        job.pixels = convolution_output_pixels(&job.geometry)
        job.patch_size = shape_product(&filter, 0, filter.rank - 1)
        if ctx.kernel.variant == CONVOLUTION_DEPTHWISE:
            return sum_depthwise(ctx, &job)
        if job.output.dtype != TF_FLOAT or not filter_gradient_suits(&job.geometry):
            return multiply_bands(ctx, &job)
        return allocated(filter_gradient_f32(ctx.compute, &job.geometry, <const float*>job.images.data,
                                             <const float*>job.gradient.data, <float*>job.output.data), ctx.status)
    finally:
        tensor_release(&job.images)
        tensor_release(&job.gradient)
        memory_free(job.patches)
        memory_free(job.partials)

cdef void define_filter_gradient(const char* name, ConvolutionKind kind) noexcept nogil:
    define_op(name, filter_gradient_shape, filter_gradient_compute, FLOAT_TYPES, OP_WIDEN_HALVES).variant = kind

cdef public void define_filter_gradient_ops() noexcept nogil:
    define_filter_gradient("Conv2DBackpropFilter", CONVOLUTION_2D)
    define_filter_gradient("Conv3DBackpropFilterV2", CONVOLUTION_3D)
    define_filter_gradient("DepthwiseConv2dNativeBackpropFilter", CONVOLUTION_DEPTHWISE)
