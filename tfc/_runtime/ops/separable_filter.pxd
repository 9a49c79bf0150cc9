# Resampling images by weighted sums of their rows, and then of their columns.

from libc.stdint cimport int32_t, int64_t

from tfc._runtime.ops.kernel cimport OpContext


cdef struct Tap:
    int32_t index
    float weight

# How one axis is resampled.
cdef struct AxisFilter:
    # Writes the taps of an output position and returns their number, which is at most `most_taps`.
    int64_t (*find_taps)(const AxisFilter* axis, int64_t position, Tap* taps) noexcept nogil
    int64_t most_taps
    int64_t source_size
    # For find_taps:
    float scale  # Source pixels per output pixel.
    float shift
    float stretch
    int kind

# From input 0, images of any real type with sides that fit an int32, to output 0, of float32.
# `axes` holds the filter of the height and that of the width.
cdef extern bint separable_filter_apply(OpContext* ctx, const AxisFilter* axes) noexcept nogil
