# What batch normalisation shares with its gradient.

from libc.stdint cimport int64_t

from tfc._runtime.core.shape cimport Shape, shape_product
from tfc._runtime.ops.context cimport input_shape
from tfc._runtime.ops.data_format cimport input_channel_axis
from tfc._runtime.ops.kernel cimport OpContext


cdef enum:  # The axes of the images, once those on either side of the channels are joined.
    AXIS_OUTER, AXIS_CHANNELS, AXIS_INNER, AXIS_COUNT

# Requires a vector, and if it is used, that it has an element for each channel.
cdef extern bint batch_norm_vector(OpContext* ctx, int index, const char* what, bint is_used,
                                   int64_t* channels) noexcept nogil

# For each channel, the sum of its terms over the divisor. plane_sums is room for batch_norm_planes numbers.
cdef extern void batch_norm_sums(OpContext* ctx, const int64_t* dims, const float* terms, float divisor,
                                 float* plane_sums, float* sums) noexcept nogil

# Of input 0.
cdef inline void batch_norm_dims(const OpContext* ctx, int64_t* dims) noexcept nogil:
    cdef const Shape* images = input_shape(ctx, 0)
    cdef int axis = input_channel_axis(ctx)
    dims[AXIS_OUTER] = shape_product(images, 0, axis)
    dims[AXIS_CHANNELS] = images.dims[axis]
    dims[AXIS_INNER] = shape_product(images, axis + 1, images.rank)

cdef inline int64_t batch_norm_planes(const int64_t* dims) noexcept nogil:
    return dims[AXIS_OUTER] * dims[AXIS_CHANNELS] if dims[AXIS_INNER] > 1 else 0

cdef inline const float* input_floats(const OpContext* ctx, int index) noexcept nogil:
    return <const float*>ctx.inputs[index].data

cdef inline float* output_floats(const OpContext* ctx, int index) noexcept nogil:
    return <float*>ctx.outputs[index].data
