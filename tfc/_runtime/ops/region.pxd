# Strided selections of a tensor's elements, and copying between them. Every op that only moves data is built on these.
# They take any dtype, and fail only when a string finds no memory.

from libc.stdint cimport int64_t

from tfc._runtime.core.copy cimport COPY_MAX_RANK
from tfc._runtime.core.dtype cimport NUMBER_TYPES, OBJECT_TYPES
from tfc._runtime.core.public_types cimport (
    TF_BOOL, TF_FLOAT8_E4M3FN, TF_FLOAT8_E5M2, TF_INT4, TF_QINT32, TF_QINT8, TF_QUINT8, TF_STRING, TF_UINT4,
)
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.kernel cimport OpContext


cdef enum:  # What TensorFlow's data-moving kernels take is some union of these and the sets in dtype.pxd.
    VALUE_TYPES = NUMBER_TYPES | 1 << TF_BOOL | 1 << TF_STRING
    STORED_TYPES = VALUE_TYPES | OBJECT_TYPES
    FLOAT8_TYPES = 1 << TF_FLOAT8_E5M2 | 1 << TF_FLOAT8_E4M3FN
    NIBBLE_TYPES = 1 << TF_INT4 | 1 << TF_UINT4
    COMMON_QUANTIZED_TYPES = 1 << TF_QINT8 | 1 << TF_QUINT8 | 1 << TF_QINT32

cdef struct Region:
    const Tensor* tensor
    int64_t offset  # Of the first element. Like the strides, it counts elements.
    int rank
    int64_t dims[COPY_MAX_RANK]
    int64_t strides[COPY_MAX_RANK]

# All of a tensor, in its own shape.
cdef extern void region_of(Region* region, const Tensor* tensor) noexcept nogil

# The two have the same dims, and no element in common.
cdef extern bint region_copy(OpContext* ctx, const Region* dst, const Region* src) noexcept nogil

# Into output 0, which has as many elements, in order.
cdef extern bint region_to_output(OpContext* ctx, const Region* src) noexcept nogil

# A NULL element stands for zero, or for the empty string.
cdef extern bint region_fill(OpContext* ctx, const Region* dst, const void* element) noexcept nogil
cdef extern bint fill_tensor(OpContext* ctx, Tensor* tensor, const void* element) noexcept nogil

# Copies `rows` runs of `length` adjacent elements. On each side they start at the offset and lie a stride apart.
cdef extern bint copy_rows(OpContext* ctx, int64_t rows, int64_t length, Tensor* dst, int64_t dst_offset,
                           int64_t dst_stride, const Tensor* src, int64_t src_offset, int64_t src_stride) noexcept nogil

cdef inline bint copy_tensor(OpContext* ctx, Tensor* dst, const Tensor* src) noexcept nogil:
    return copy_rows(ctx, 1, src.size, dst, 0, 0, src, 0, 0)

# The tensor's first element, as a region to add axes to.
cdef inline void region_start(Region* region, const Tensor* tensor) noexcept nogil:
    region.tensor = tensor
    region.offset = region.rank = 0

# As the innermost one.
cdef inline void region_add_axis(Region* region, int64_t size, int64_t stride) noexcept nogil:
    region.dims[region.rank] = size
    region.strides[region.rank] = stride
    region.rank += 1

cdef inline void region_slice(Region* region, int axis, int64_t begin, int64_t size, int64_t step) noexcept nogil:
    region.offset += begin * region.strides[axis]
    region.dims[axis] = size
    region.strides[axis] *= step
