# The attribute data_format, of ops on images. Without it the channels come last.

from tfc._runtime.core.base cimport Slice, slice_is
from tfc._runtime.ops.context cimport attr_string, input_shape
from tfc._runtime.ops.kernel cimport OpContext


cdef inline bint has_channels_first(const OpContext* ctx) noexcept nogil:
    cdef Slice format = attr_string(ctx, "data_format")
    return slice_is(format, "NCHW") or slice_is(format, "NCDHW") or slice_is(format, "CHANNELS_FIRST")

# Of input 0, whose rank is known.
cdef inline int input_channel_axis(const OpContext* ctx) noexcept nogil:
    return 1 if has_channels_first(ctx) else input_shape(ctx, 0).rank - 1
