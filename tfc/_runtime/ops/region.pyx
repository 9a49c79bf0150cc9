from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from tfc._runtime.core.copy cimport COPY_MAX_RANK, copy_strided
from tfc._runtime.core.dtype cimport dtype_is_plain, dtype_size
from tfc._runtime.core.public_types cimport TF_DataType, TF_TString
from tfc._runtime.core.shape cimport shape_strides
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor, copy_elements, tensor_element
from tfc._runtime.ops.kernel cimport OpContext


cdef enum:
    SMALL_COPY_BYTES = 4096  # One run of up to this many is copied sooner than a strided copy is set up.


cdef TF_TString zero_element  # No dtype is larger.


cdef void region_of(Region* region, const Tensor* tensor) noexcept nogil:
    cdef int axis
    region_start(region, tensor)
    region.rank = tensor.shape.rank
    for axis in range(region.rank):
        region.dims[axis] = tensor.shape.dims[axis]
    shape_strides(&tensor.shape, region.strides)


cdef bint copy_each(TF_DataType dtype, int rank, const int64_t* dims, char* dst, const int64_t* dst_strides,
                    const char* src, const int64_t* src_strides, Status* status) noexcept nogil:
    cdef int64_t i, size = dtype_size(dtype)
    if rank == 0:
        return copy_elements(dtype, dst, src, 1, status)
    for i in range(dims[0]):
        if not copy_each(dtype, rank - 1, dims + 1, dst + i * dst_strides[0] * size, dst_strides + 1,
                         src + i * src_strides[0] * size, src_strides + 1, status):
            return False
    return True


cdef bint copy_into(OpContext* ctx, const Region* dst, const void* src, const int64_t* src_strides) noexcept nogil:
    cdef TF_DataType dtype = dst.tensor.dtype
    cdef size_t size = dtype_size(dtype)
    cdef char* first = <char*>dst.tensor.data + dst.offset * size
    cdef int64_t count = 1
    cdef bint is_one_run = True
    cdef int axis
    for axis in range(dst.rank - 1, -1, -1):
        is_one_run &= dst.dims[axis] == 1 or dst.strides[axis] == src_strides[axis] == count
        count *= dst.dims[axis]
    if count == 0:
        return True
    if not dtype_is_plain(dtype):
        return copy_each(dtype, dst.rank, dst.dims, first, dst.strides, <const char*>src, src_strides, ctx.status)
    if is_one_run and count * size <= SMALL_COPY_BYTES:
        memcpy(first, src, count * size)
    else:
        copy_strided(ctx.compute, size, dst.rank, dst.dims, src, src_strides, first, dst.strides)
    return True


cdef bint region_copy(OpContext* ctx, const Region* dst, const Region* src) noexcept nogil:
    return src.tensor.size == 0 or copy_into(ctx, dst, tensor_element(src.tensor, src.offset), src.strides)


cdef bint region_to_output(OpContext* ctx, const Region* src) noexcept nogil:
    cdef Region dst
    cdef int64_t stride = 1
    cdef int axis
    region_start(&dst, &ctx.outputs[0])
    dst.rank = src.rank
    for axis in range(src.rank - 1, -1, -1):
        dst.dims[axis] = src.dims[axis]
        dst.strides[axis] = stride
        stride *= src.dims[axis]
    return region_copy(ctx, &dst, src)


cdef bint region_fill(OpContext* ctx, const Region* dst, const void* element) noexcept nogil:
    cdef int64_t strides[COPY_MAX_RANK]
    memset(strides, 0, sizeof(strides))
    if element == NULL:
        element = &zero_element
    return copy_into(ctx, dst, element, strides)


cdef bint fill_tensor(OpContext* ctx, Tensor* tensor, const void* element) noexcept nogil:
    cdef Region whole
    region_start(&whole, tensor)
    region_add_axis(&whole, tensor.size, 1)
    return region_fill(ctx, &whole, element)


cdef bint copy_rows(OpContext* ctx, int64_t rows, int64_t length, Tensor* dst, int64_t dst_offset, int64_t dst_stride,
                    const Tensor* src, int64_t src_offset, int64_t src_stride) noexcept nogil:
    cdef int64_t src_strides[2]
    cdef Region target
    src_strides[:] = [src_stride, 1]
    region_start(&target, dst)
    target.offset = dst_offset
    region_add_axis(&target, rows, dst_stride)
    region_add_axis(&target, length, 1)
    return copy_into(ctx, &target, tensor_element(src, src_offset), src_strides)
