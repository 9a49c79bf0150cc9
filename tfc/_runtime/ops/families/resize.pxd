# What the ops that sample images share.

from libc.math cimport ceilf, floorf
from libc.stdint cimport int64_t

from tfc._runtime.core.public_types cimport TF_FLOAT
from tfc._runtime.core.shape cimport Shape
from tfc._runtime.core.tensor cimport Tensor, tensor_element
from tfc._runtime.ops.context cimport attr_int
from tfc._runtime.ops.conversion cimport convert_numbers
from tfc._runtime.ops.kernel cimport OpContext


# The variant of an op's kernel.
cdef enum Sampling:
    SAMPLING_BILINEAR
    SAMPLING_NEAREST

# Where one output row or column comes from: `low`, moved by `weight` of the way to `high`.
cdef struct Sample:
    int64_t low
    int64_t high
    float weight

# The shape function of an op whose first inputs are images and their new size.
cdef extern bint resize_shape(OpContext* ctx) noexcept nogil
cdef extern bint resize_check_alignment(OpContext* ctx) noexcept nogil

# Gives output 0 the shape of `images`, with the positive height and width that an input holds.
cdef extern bint resize_set_output(OpContext* ctx, Shape images, int size_index) noexcept nogil

# For one axis, by the op's attributes. With SAMPLING_NEAREST, only `low` is set.
cdef extern void resize_samples(const OpContext* ctx, int64_t source_size, int64_t size, Sample* samples) noexcept nogil

# Source pixels per output pixel.
cdef inline float resize_scale(const OpContext* ctx, int64_t source_size, int64_t size) noexcept nogil:
    cdef int64_t ends = attr_int(ctx, "align_corners") != 0 and size > 1
    return <float>(source_size - ends) / <float>(size - ends)

# No compiler fuses this product's rounding away.
cdef inline float rounded_product(float a, float b) noexcept nogil:
    cdef volatile float product = a * b
    return product

cdef inline int64_t nearest_inside(float position, int64_t size) noexcept nogil:
    return min(max(<int64_t>position, 0), size - 1)

cdef inline Sample sample_between(float position, int64_t size) noexcept nogil:
    return Sample(low=nearest_inside(floorf(position), size), high=nearest_inside(ceilf(position), size),
                  weight=position - floorf(position))

# `count` elements as float32: where they are, or else converted into `room`.
cdef inline const float* elements_as_floats(const Tensor* tensor, int64_t first, int64_t count,
                                            float* room) noexcept nogil:
    if tensor.dtype == TF_FLOAT:
        return <const float*>tensor.data + first
    convert_numbers(tensor.dtype, tensor_element(tensor, first), TF_FLOAT, room, count)
    return room
