"""The gradient of a convolution with respect to its input, also known as transposed convolution."""

from libc.stdint cimport int64_t
from libc.string cimport memset

from tfc._runtime.core.dtype cimport FLOAT_TYPES
from tfc._runtime.core.public_types cimport TF_FLOAT, TF_INT32, TF_INVALID_ARGUMENT, TF_UNIMPLEMENTED
from tfc._runtime.core.shape cimport Shape, shape_merge, shape_of_rank, shape_size
from tfc._runtime.core.status cimport either, status_fail
from tfc._runtime.core.tensor cimport tensor_bytes
from tfc._runtime.ops.bindings.conv cimport ConvGeometry, WindowAxis
from tfc._runtime.ops.context cimport input_as_shape, input_shape, input_with_rank, set_output_shape
from tfc._runtime.ops.convolving cimport (
    CONVOLUTION_2D, CONVOLUTION_3D, CONVOLUTION_DEPTHWISE, ConvolutionKind, convolution_attrs, convolution_geometry,
    convolution_run, convolution_slide_back,
)
from tfc._runtime.ops.families.transposed_patches cimport transpose_by_patches
from tfc._runtime.ops.families.transposed_plain cimport transpose_plainly
from tfc._runtime.ops.kernel cimport OP_WIDEN_HALVES, OpContext
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.window cimport Window, WindowFunction, window_compute, window_spatial_axis


cdef bint images_shape(OpContext* ctx, const Window* window, Shape* images) noexcept nogil:
    """The sizes are those of the whole shape, or for Conv2DBackpropInput only the height and the width."""
    cdef bint takes_pair = ctx.kernel.variant == CONVOLUTION_2D
    cdef Shape sizes
    cdef int i
    if not input_as_shape(ctx, 0, "input_sizes", &sizes):
        return False
    images[0] = shape_of_rank(window.spatial_rank + 2)
    if takes_pair and sizes.rank == 2:
        for i in range(2):
            images.dims[window_spatial_axis(window, i)] = sizes.dims[i]
        return True
    return shape_merge(images, &sizes) or status_fail(
        ctx.status, TF_INVALID_ARGUMENT, "input_sizes must have %s%d elements, but has %d",
        either(takes_pair, "2 or ", ""), images.rank, sizes.rank)

cdef bint transposed_window(OpContext* ctx, Window* window, Shape* images) noexcept nogil:
    """The window of the convolution whose gradient this is."""
    cdef bint is_2d = ctx.kernel.variant == CONVOLUTION_2D
    cdef Shape filter
    if not (convolution_attrs(ctx, TF_UNIMPLEMENTED if is_2d else TF_INVALID_ARGUMENT, window)
            and input_with_rank(ctx, 1, window.spatial_rank + 2, "the filter", &filter)):
        return False
    if is_2d and filter.dims[2] == 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the filter must have input channels")
    return images_shape(ctx, window, images) and convolution_slide_back(ctx, window, images, &filter)

cdef bint transposed_convolution_shape(OpContext* ctx) noexcept nogil:
    cdef Window window
    cdef Shape images
    return transposed_window(ctx, &window, &images) and set_output_shape(ctx, 0, &images)


cdef void swap_ends(WindowAxis* axis) noexcept nogil:
    axis.input, axis.output = axis.output, axis.input


cdef ConvGeometry transposed_geometry(const OpContext* ctx, const Window* window) noexcept nogil:
    cdef ConvGeometry geometry = convolution_geometry(ctx, window, input_shape(ctx, 1))
    geometry.is_transposed = True
    geometry.in_channels, geometry.out_channels = geometry.out_channels, geometry.in_channels
    swap_ends(&geometry.depth)
    swap_ends(&geometry.height)
    swap_ends(&geometry.width)
    return geometry


cdef bint transposed_geometry_of(OpContext* ctx, ConvGeometry* geometry) noexcept nogil:
    cdef Window window
    cdef Shape images
    if (shape_size(input_shape(ctx, 1)) == 0 or shape_size(input_shape(ctx, 2)) == 0
            or not transposed_window(ctx, &window, &images) or window.channels_first or shape_size(&images) <= 0):
        return False
    geometry[0] = transposed_geometry(ctx, &window)
    return True


cdef bint transpose_by_phases(OpContext* ctx, const Window* window, const void* gradient, void* images) noexcept nogil:
    cdef ConvGeometry geometry = transposed_geometry(ctx, window)
    return convolution_run(ctx, &geometry, gradient, ctx.inputs[1].data, images)


cdef WindowFunction choose_method(const OpContext* ctx, const Window* window) noexcept nogil:
    cdef bint has_phases = ctx.outputs[0].dtype == TF_FLOAT
    if ctx.kernel.variant == CONVOLUTION_2D and (not has_phases or window.channels < LEAST_PHASE_CHANNELS
                                                 or window.axes[0].stride > 1 or window.axes[1].stride > 1):
        return transpose_by_patches
    return transpose_by_phases if has_phases else transpose_plainly

cdef bint transposed_convolution_compute(OpContext* ctx) noexcept nogil:
    cdef Window window
    cdef Shape images
    if ctx.inputs[1].size == 0 or ctx.inputs[2].size == 0:
        memset(ctx.outputs[0].data, 0, tensor_bytes(&ctx.outputs[0]))
        return True
    if not transposed_window(ctx, &window, &images):
        return False
    return window_compute(ctx, &window, 2, choose_method(ctx, &window))

cdef void define_transposed(const char* name, ConvolutionKind kind, int64_t types) noexcept nogil:
    define_op(name, transposed_convolution_shape, transposed_convolution_compute, types, OP_WIDEN_HALVES).variant = kind

cdef public void define_transposed_convolution_ops() noexcept nogil:
    define_transposed("Conv2DBackpropInput", CONVOLUTION_2D, FLOAT_TYPES | 1 << TF_INT32)
    define_transposed("Conv3DBackpropInputV2", CONVOLUTION_3D, FLOAT_TYPES)
    define_transposed("DepthwiseConv2dNativeBackpropInput", CONVOLUTION_DEPTHWISE, FLOAT_TYPES)
