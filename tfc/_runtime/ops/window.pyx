from libc.stdint cimport INT32_MAX, int64_t

from tfc._runtime.core.attribute cimport Attr, attrs_find
from tfc._runtime.core.base cimport (
    Slice, checked_add, checked_mul, memory_alloc_aligned, memory_free, slice_is, slice_of,
)
from tfc._runtime.core.copy cimport copy_strided
from tfc._runtime.core.dtype cimport dtype_size
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_of_rank, shape_product
from tfc._runtime.core.status cimport allocated, status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_allocate, tensor_bytes, tensor_release, tensor_share
from tfc._runtime.ops.bindings.conv cimport WindowAxis
from tfc._runtime.ops.context cimport attr_named, attr_string
from tfc._runtime.ops.data_format cimport has_channels_first
from tfc._runtime.ops.kernel cimport OpContext


cdef bint window_check_list(OpContext* ctx, int spatial_rank, const char* name, const int64_t* values,
                            int64_t count) noexcept nogil:
    cdef int axis
    if count != spatial_rank + 2:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "%s must have %d elements, but has %ld", name,
                           spatial_rank + 2, count)
    for axis in range(count):
        if not 1 <= values[axis] <= INT32_MAX:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "%s must hold positive int32 numbers, but holds %ld",
                               name, values[axis])
    return True

cdef const int64_t* window_attr_list(OpContext* ctx, int spatial_rank, const char* name) noexcept nogil:
    cdef const Attr* attr = attr_named(ctx, name)
    return attr.values.ints if window_check_list(ctx, spatial_rank, name, attr.values.ints, attr.count) else NULL

cdef bint read_dilations(OpContext* ctx, Window* window) noexcept nogil:
    """Only Conv, the op with batch_dims, may leave the list empty."""
    cdef const Attr* attr = attrs_find(ctx.attrs, slice_of("dilations"))
    cdef const int64_t* dilations
    cdef int i
    window.dilates_batch_or_channels = False
    if attr == NULL or (attr.count == 0 and attrs_find(ctx.attrs, slice_of("batch_dims")) != NULL):
        return True
    dilations = window_attr_list(ctx, window.spatial_rank, "dilations")
    if dilations == NULL:
        return False
    window.dilates_batch_or_channels = dilations[0] != 1 or dilations[window_channel_axis(window)] != 1
    for i in range(window.spatial_rank):
        window.axes[i].dilation = dilations[window_spatial_axis(window, i)]
    return True


cdef bint read_padding(OpContext* ctx, Window* window) noexcept nogil:
    cdef Slice name = attr_string(ctx, "padding")
    cdef const Attr* amounts = attr_named(ctx, "explicit_paddings")
    cdef int i, count = 2 * (window.spatial_rank + 2)
    if not slice_is(name, "EXPLICIT"):
        window.padding = PADDING_SAME if slice_is(name, "SAME") else PADDING_VALID
        return amounts.count == 0 or status_fail(ctx.status, TF_INVALID_ARGUMENT,
                                                 "explicit_paddings must be empty unless the padding is EXPLICIT")
    window.padding = PADDING_EXPLICIT
    if amounts.count != count:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "explicit_paddings must have %d elements, but has %d",
                           count, amounts.count)
    for i in range(count):
        if amounts.values.ints[i] < 0:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "explicit_paddings holds the negative number %ld",
                               amounts.values.ints[i])
        if amounts.values.ints[i] > 0 and (i // 2 == 0 or i // 2 == window_channel_axis(window)):
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the batch and the channels cannot be padded")
    for i in range(window.spatial_rank):
        window.axes[i].before = amounts.values.ints[2 * window_spatial_axis(window, i)]
        window.axes[i].after = amounts.values.ints[2 * window_spatial_axis(window, i) + 1]
    return True


cdef bint window_from_attrs(OpContext* ctx, int spatial_rank, Window* window) noexcept nogil:
    cdef const int64_t* strides = window_attr_list(ctx, spatial_rank, "strides")
    return strides != NULL and window_from_strides(ctx, spatial_rank, strides, window)

cdef bint window_from_strides(OpContext* ctx, int spatial_rank, const int64_t* strides, Window* window) noexcept nogil:
    cdef int i
    if slice_is(attr_string(ctx, "data_format"), "NCHW_VECT_C"):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the data format NCHW_VECT_C is only for GPUs")
    window.spatial_rank = spatial_rank
    window.channels_first = has_channels_first(ctx)
    window.batch_stride = strides[0]
    window.channel_stride = strides[window_channel_axis(window)]
    for i in range(spatial_rank):
        window.axes[i] = SpatialAxis(input=UNKNOWN, output=UNKNOWN, taps=UNKNOWN,
                                     stride=strides[window_spatial_axis(window, i)], dilation=1, before=0, after=0)
    return read_dilations(ctx, window) and read_padding(ctx, window)


cdef bint slide_along(OpContext* ctx, WindowPadding padding, SpatialAxis* axis) noexcept nogil:
    cdef int64_t reach = 0, bound, total
    if axis.input == UNKNOWN:
        return True
    # Every position that a kernel computes is below this bound.
    if not (checked_mul(axis.taps - 1, axis.dilation, &reach) and checked_add(max(reach, 0), axis.stride, &bound)
            and checked_add(bound, axis.input, &bound) and checked_add(bound, axis.before, &bound)
            and checked_add(bound, axis.after, &bound)):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the window or the padding is too large")
    if padding == PADDING_SAME:
        axis.output = (axis.input + axis.stride - 1) // axis.stride
        total = max((axis.output - 1) * axis.stride + reach + 1 - axis.input, 0)
        axis.before = total // 2
        axis.after = total - axis.before
    elif axis.taps != UNKNOWN:
        # The division truncates, so a window that is a little too large gives no outputs and no error.
        total = axis.input + axis.before + axis.after
        axis.output = (total - reach - 1 + axis.stride) // axis.stride
        if axis.output < 0:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "a window of size %ld does not fit an input of %ld",
                               reach + 1, total)
    return True


cdef bint window_slide(OpContext* ctx, Window* window, const Shape* images) noexcept nogil:
    cdef int i
    window.batch = images.dims[0]
    window.channels = images.dims[window_channel_axis(window)]
    for i in range(window.spatial_rank):
        window.axes[i].input = images.dims[window_spatial_axis(window, i)]
        if not slide_along(ctx, window.padding, &window.axes[i]):
            return False
    return True


cdef Shape window_output_shape(const Window* window, int64_t channels) noexcept nogil:
    cdef Shape shape = shape_of_rank(window.spatial_rank + 2)
    cdef int i
    shape.dims[0] = window.batch
    shape.dims[window_channel_axis(window)] = channels
    for i in range(window.spatial_rank):
        shape.dims[window_spatial_axis(window, i)] = window.axes[i].output
    return shape


cdef WindowAxis kernel_axis(const Window* window, int index) noexcept nogil:
    if index < 0:
        return WindowAxis(input=1, output=1, taps=1, stride=1, dilation=1, padding=0)
    cdef const SpatialAxis* axis = &window.axes[index]
    return WindowAxis(input=axis.input, output=axis.output, taps=axis.taps, stride=axis.stride, dilation=axis.dilation,
                      padding=axis.before)


cdef void window_kernel_axes(const Window* window, WindowAxis* depth, WindowAxis* height,
                             WindowAxis* width) noexcept nogil:
    depth[0] = kernel_axis(window, window.spatial_rank - 3)
    height[0] = kernel_axis(window, window.spatial_rank - 2)
    width[0] = kernel_axis(window, window.spatial_rank - 1)


cdef void transpose_images(OpContext* ctx, const Tensor* images, void* channels_last, bint into_images) noexcept nogil:
    cdef int64_t channels = images.shape.dims[1], pixels = shape_product(&images.shape, 2, images.shape.rank)
    cdef int64_t[3] dims = [images.shape.dims[0], channels, pixels]
    cdef int64_t[3] first_strides = [channels * pixels, pixels, 1]
    cdef int64_t[3] last_strides = [channels * pixels, 1, channels]
    if into_images:
        copy_strided(ctx.compute, dtype_size(images.dtype), 3, dims, channels_last, last_strides, images.data,
                     first_strides)
    else:
        copy_strided(ctx.compute, dtype_size(images.dtype), 3, dims, images.data, first_strides, channels_last,
                     last_strides)


cdef bint window_input(OpContext* ctx, const Window* window, int index, Tensor* images) noexcept nogil:
    cdef const Tensor* input = ctx.inputs[index]
    if not window.channels_first:
        tensor_share(images, input)
        return True
    if not tensor_allocate(images, input.dtype, &input.shape, ctx.status):
        return False
    transpose_images(ctx, input, images.data, False)
    return True

cdef bint window_compute(OpContext* ctx, const Window* window, int input_index,
                         WindowFunction function) noexcept nogil:
    cdef Tensor input
    if not window.channels_first:
        return function(ctx, window, ctx.inputs[input_index].data, ctx.outputs[0].data)
    if not window_input(ctx, window, input_index, &input):
        return False
    cdef void* output = memory_alloc_aligned(tensor_bytes(&ctx.outputs[0]))
    cdef bint succeeded = allocated(output != NULL, ctx.status) and function(ctx, window, input.data, output)
    if succeeded:
        transpose_images(ctx, &ctx.outputs[0], output, True)
    tensor_release(&input)
    memory_free(output)
    return succeeded
