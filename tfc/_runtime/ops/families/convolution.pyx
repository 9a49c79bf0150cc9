"""Convolutions in two and three dimensions."""

from libc.stdint cimport int64_t
from libc.string cimport memset

from tfc._runtime.core.dtype cimport FLOAT_TYPES
from tfc._runtime.core.public_types cimport TF_INT32, TF_INVALID_ARGUMENT, TF_UNIMPLEMENTED, TF_Code
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_of_vector, shape_product, shape_size, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_bytes
from tfc._runtime.ops.bindings.conv cimport ConvGeometry
from tfc._runtime.ops.context cimport attr_int, input_shape, input_with_rank, merge_dim, set_output_shape
from tfc._runtime.ops.convolving cimport (
    CONVOLUTION_2D, CONVOLUTION_3D, CONVOLUTION_DEPTHWISE, CONVOLUTION_GENERAL, ConvolutionKind, convolution_attrs,
    convolution_geometry, convolution_run, convolution_slide,
)
from tfc._runtime.ops.kernel cimport OP_WIDEN_HALVES, OpContext, OpFunction
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.window cimport Window, window_compute, window_output_shape


cdef bint convolution_window(OpContext* ctx, Window* window, Shape* filter) noexcept nogil:
    cdef TF_Code refusal = TF_UNIMPLEMENTED if ctx.kernel.variant == CONVOLUTION_2D else TF_INVALID_ARGUMENT
    cdef Shape images
    return (convolution_attrs(ctx, refusal, window)
            and input_with_rank(ctx, 0, window.spatial_rank + 2, "the input", &images)
            and input_with_rank(ctx, 1, window.spatial_rank + 2, "the filter", filter)
            and convolution_slide(ctx, window, &images, filter))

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
    elif not check_filter_sizes(ctx, &filter, filter.rank):
        return False
    output = window_output_shape(&window, out_channels)
    return set_output_shape(ctx, 0, &output)


cdef bint has_empty_input(const OpContext* ctx) noexcept nogil:
    return shape_size(input_shape(ctx, 0)) == 0 or shape_size(input_shape(ctx, 1)) == 0


cdef bint conv_geometry_of(OpContext* ctx, ConvGeometry* geometry) noexcept nogil:
    cdef Window window
    cdef Shape filter
    if has_empty_input(ctx) or not convolution_window(ctx, &window, &filter) or window.channels_first:
        return False
    geometry[0] = convolution_geometry(ctx, &window, &filter)
    return geometry.depth.output > 0 and geometry.height.output > 0 and geometry.width.output > 0


cdef bint convolve(OpContext* ctx, const Window* window, const void* input, void* output) noexcept nogil:
    cdef ConvGeometry geometry = convolution_geometry(ctx, window, input_shape(ctx, 1))
    return convolution_run(ctx, &geometry, input, ctx.inputs[1].data, output)

cdef bint convolution_compute(OpContext* ctx) noexcept nogil:
    cdef Window window
    cdef Shape filter
    if has_empty_input(ctx):
        memset(ctx.outputs[0].data, 0, tensor_bytes(&ctx.outputs[0]))
        return True
    return convolution_window(ctx, &window, &filter) and window_compute(ctx, &window, 0, convolve)


cdef Shape with_leading_axes(const Shape* leading, int count, const Shape* shape, int replaced) noexcept nogil:
    """The first `count` axes of `leading` take the place of the shape's first `replaced`."""
    cdef Shape result = leading[0]
    cdef int axis
    result.rank = count + shape.rank - replaced
    for axis in range(replaced, shape.rank):
        result.dims[count + axis - replaced] = shape.dims[axis]
    return result

cdef bint run_on_one_batch_axis(OpContext* ctx, OpFunction function, Tensor* output) noexcept nogil:
    """Lets a shape or compute function see the input's batch axes as one."""
    cdef int batch_rank = <int>attr_int(ctx, "batch_dims")
    cdef Tensor input = ctx.inputs[0][0]
    cdef Shape batch = shape_of_vector(shape_product(&input.shape, 0, batch_rank))
    cdef (Tensor*)[2] inputs = [&input, ctx.inputs[1]]
    cdef OpContext joined = ctx[0]
    input.shape = with_leading_axes(&batch, 1, &input.shape, batch_rank)
    if output.shape.rank != UNKNOWN:
        output.shape = with_leading_axes(&batch, 1, &output.shape, batch_rank)
    joined.inputs, joined.outputs = inputs, output
    return function(&joined)

cdef bint general_convolution_shape(OpContext* ctx) noexcept nogil:
    cdef const Shape* input = input_shape(ctx, 0)
    cdef int64_t batch_rank = attr_int(ctx, "batch_dims"), groups = attr_int(ctx, "groups")
    cdef Tensor output = ctx.outputs[0]
    if groups != 1:
        return status_fail(ctx.status, TF_UNIMPLEMENTED, "groups must be 1, not %ld; Conv2D takes groups", groups)
    if input.rank == UNKNOWN:
        return True
    if batch_rank < 0 or input.rank - batch_rank not in (3, 4):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT,
                           "the input must have %ld batch axes, 2 or 3 spatial ones and channels, but has shape %s",
                           batch_rank, shape_text(input).chars)
    if not run_on_one_batch_axis(ctx, convolution_shape, &output):
        return False
    ctx.outputs[0].shape = with_leading_axes(input, <int>batch_rank, &output.shape, 1)
    return True

cdef bint general_convolution_compute(OpContext* ctx) noexcept nogil:
    cdef Tensor output = ctx.outputs[0]
    return run_on_one_batch_axis(ctx, convolution_compute, &output)

cdef void define_convolution(const char* name, ConvolutionKind kind, int64_t types) noexcept nogil:
    define_op(name, convolution_shape, convolution_compute, types, OP_WIDEN_HALVES).variant = kind


cdef public void define_convolution_ops() noexcept nogil:
    define_convolution("Conv2D", CONVOLUTION_2D, FLOAT_TYPES | 1 << TF_INT32)
    define_convolution("Conv3D", CONVOLUTION_3D, FLOAT_TYPES)
    define_convolution("DepthwiseConv2dNative", CONVOLUTION_DEPTHWISE, FLOAT_TYPES)
    define_op("Conv", general_convolution_shape, general_convolution_compute, FLOAT_TYPES | 1 << TF_INT32,
              OP_WIDEN_HALVES).variant = CONVOLUTION_GENERAL
