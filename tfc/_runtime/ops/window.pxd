# The geometry of windows that slide over images, for convolutions, poolings and their gradients.

from libc.stdint cimport int64_t

from tfc._runtime.core.shape cimport Shape
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.bindings.conv cimport WindowAxis
from tfc._runtime.ops.kernel cimport OpContext


cdef enum:
    MAX_SPATIAL_RANK = 3

cdef enum WindowPadding:
    PADDING_VALID
    PADDING_SAME
    PADDING_EXPLICIT

cdef struct SpatialAxis:
    int64_t input
    int64_t output
    int64_t taps
    int64_t stride
    int64_t dilation
    int64_t before  # Padding.
    int64_t after

cdef struct Window:
    int spatial_rank
    bint channels_first
    WindowPadding padding
    int64_t batch
    int64_t channels  # Of the input.
    int64_t batch_stride
    int64_t channel_stride
    bint dilates_batch_or_channels
    SpatialAxis axes[MAX_SPATIAL_RANK]  # The first spatial_rank are used.

# Computes an output from an input, both with channels last.
ctypedef bint (*WindowFunction)(OpContext* ctx, const Window* window, const void* input, void* output) noexcept nogil

# Reads and checks the attributes data_format, strides, dilations, padding and explicit_paddings, of which the op
# need not have all. The caller then sets each axis's taps, which may be UNKNOWN, and calls window_slide.
cdef extern bint window_from_attrs(OpContext* ctx, int spatial_rank, Window* window) noexcept nogil

# The same, with strides that passed window_check_list in place of the attribute.
cdef extern bint window_from_strides(OpContext* ctx, int spatial_rank, const int64_t* strides,
                                     Window* window) noexcept nogil

# Requires a positive int32 for each axis of the images.
cdef extern bint window_check_list(OpContext* ctx, int spatial_rank, const char* name, const int64_t* values,
                                   int64_t count) noexcept nogil

# An attribute that is such a list. NULL on failure.
cdef extern const int64_t* window_attr_list(OpContext* ctx, int spatial_rank, const char* name) noexcept nogil

# Finds the outputs and the padding, as far as they are known, for input images of rank spatial_rank + 2.
cdef extern bint window_slide(OpContext* ctx, Window* window, const Shape* images) noexcept nogil

cdef extern Shape window_output_shape(const Window* window, int64_t channels) noexcept nogil

# A fully known window as C kernels take it, with axes of size 1 in front where it has fewer than three.
cdef extern void window_kernel_axes(const Window* window, WindowAxis* depth, WindowAxis* height,
                                    WindowAxis* width) noexcept nogil

# An input's images with their channels last: shared, or else a transposed copy. The shape stays as it was.
cdef extern bint window_input(OpContext* ctx, const Window* window, int index, Tensor* images) noexcept nogil

# Fills output 0 from the given input. With channels first, the function sees transposed copies.
cdef extern bint window_compute(OpContext* ctx, const Window* window, int input_index,
                                WindowFunction function) noexcept nogil

cdef inline int window_channel_axis(const Window* window) noexcept nogil:
    return 1 if window.channels_first else window.spatial_rank + 1

cdef inline int window_spatial_axis(const Window* window, int index) noexcept nogil:
    return index + (2 if window.channels_first else 1)
