"""Collecting what lies under each position of a window."""

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport divide_up
from tfc._runtime.core.dtype cimport NUMBER_TYPES
from tfc._runtime.core.public_types cimport TF_UNIMPLEMENTED
from tfc._runtime.core.shape cimport Shape
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.ops.context cimport input_with_rank
from tfc._runtime.ops.dimensions cimport dim_multiply
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.region cimport Region, fill_tensor, region_copy, region_of, region_slice
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.window cimport (
    PADDING_VALID, SpatialAxis, Window, window_attr_list, window_from_attrs, window_output_shape, window_slide,
)


cdef bint patch_window(OpContext* ctx, Window* window) noexcept nogil:
    cdef const int64_t* sizes
    cdef const int64_t* rates
    cdef Shape images
    cdef int i
    if not window_from_attrs(ctx, 2, window):
        return False
    sizes = window_attr_list(ctx, 2, "ksizes")
    if sizes == NULL:
        return False
    rates = window_attr_list(ctx, 2, "rates")
    if rates == NULL:
        return False
    if max(sizes[0], sizes[3], rates[0], rates[3], window.batch_stride, window.channel_stride) > 1:
        return status_fail(ctx.status, TF_UNIMPLEMENTED,
                           "ksizes, strides and rates must be 1 along the batch and the channels")
    for i in range(2):
        window.axes[i].taps, window.axes[i].dilation = sizes[i + 1], rates[i + 1]
    return input_with_rank(ctx, 0, 4, "images", &images) and window_slide(ctx, window, &images)

cdef bint patches_shape(OpContext* ctx) noexcept nogil:
    cdef Window window
    if not (patch_window(ctx, &window)
            and dim_multiply(ctx, &window.channels, window.axes[0].taps * window.axes[1].taps)):
        return False
    ctx.outputs[0].shape = window_output_shape(&window, window.channels)
    return True

cdef bint narrow_to_tap(const SpatialAxis* axis, int index, int64_t tap, Region* patches,
                        Region* images) noexcept nogil:
    """Keeps the outputs at which the tap lies within the images, and what it reads there. False if there are none."""
    cdef int64_t offset = tap * axis.dilation - axis.before
    cdef int64_t first = divide_up(max(-offset, 0), axis.stride)
    cdef int64_t end = min(axis.output, <int64_t>divide_up(max(axis.input - offset, 0), axis.stride))
    region_slice(patches, index, first, end - first, 1)
    region_slice(images, index, first * axis.stride + offset, end - first, axis.stride)
    return first < end

cdef bint patches_compute(OpContext* ctx) noexcept nogil:
    cdef Region patches, images
    cdef Window window
    cdef int64_t tap, row_taps
    if not (patch_window(ctx, &window) and (window.padding == PADDING_VALID or fill_tensor(ctx, ctx.outputs, NULL))):
        return False
    row_taps = window.axes[1].taps
    for tap in range(window.axes[0].taps * row_taps):
        region_of(&images, ctx.inputs[0])
        region_of(&patches, &ctx.outputs[0])
        region_slice(&patches, 3, tap * window.channels, window.channels, 1)
        if (narrow_to_tap(&window.axes[0], 1, tap // row_taps, &patches, &images)
                and narrow_to_tap(&window.axes[1], 2, tap % row_taps, &patches, &images)
                and not region_copy(ctx, &patches, &images)):
            return False
    return True

cdef public void define_patch_ops() noexcept nogil:
    define_op("ExtractImagePatches", patches_shape, patches_compute, NUMBER_TYPES, 0)
