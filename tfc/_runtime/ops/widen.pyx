from libc.stdint cimport int16_t, int32_t, int64_t, int8_t, uint16_t, uint32_t, uint8_t

from tfc._runtime.core.base cimport bfloat16_from_float, bfloat16_to_float, half_from_float, half_to_float
from tfc._runtime.core.dtype cimport dtype_size
from tfc._runtime.core.public_types cimport TF_BFLOAT16, TF_HALF, TF_INT16, TF_INT8, TF_UINT16, TF_UINT8
from tfc._runtime.core.tensor cimport Tensor


ctypedef fused Source:
    int8_t
    uint8_t
    int16_t
    uint16_t
    uint32_t
    int32_t
    int64_t

ctypedef fused Target:
    uint8_t
    uint16_t
    uint32_t
    int32_t
    int64_t


cdef void convert(Source* src, Target* dst, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        dst[i] = <Target>src[i]


cdef void widen_elements(const Tensor* narrow, Tensor* wide) noexcept nogil:
    cdef int64_t i, count = narrow.size
    if narrow.dtype == TF_HALF:
        for i in range(count):
            (<float*>wide.data)[i] = half_to_float((<uint16_t*>narrow.data)[i])
    elif narrow.dtype == TF_BFLOAT16:
        for i in range(count):
            (<float*>wide.data)[i] = bfloat16_to_float((<uint16_t*>narrow.data)[i])
    elif narrow.dtype == TF_INT8:
        convert[int8_t, int32_t](<int8_t*>narrow.data, <int32_t*>wide.data, count)
    elif narrow.dtype == TF_UINT8:
        convert[uint8_t, int32_t](<uint8_t*>narrow.data, <int32_t*>wide.data, count)
    elif narrow.dtype == TF_INT16:
        convert[int16_t, int32_t](<int16_t*>narrow.data, <int32_t*>wide.data, count)
    elif narrow.dtype == TF_UINT16:
        convert[uint16_t, int32_t](<uint16_t*>narrow.data, <int32_t*>wide.data, count)
    else:
        convert[uint32_t, int64_t](<uint32_t*>narrow.data, <int64_t*>wide.data, count)


cdef void narrow_elements(const Tensor* wide, Tensor* narrow) noexcept nogil:
    cdef int64_t i, count = narrow.size
    if narrow.dtype == TF_HALF:
        for i in range(count):
            (<uint16_t*>narrow.data)[i] = half_from_float((<float*>wide.data)[i])
    elif narrow.dtype == TF_BFLOAT16:
        for i in range(count):
            (<uint16_t*>narrow.data)[i] = bfloat16_from_float((<float*>wide.data)[i])
    elif dtype_size(narrow.dtype) == 1:
        convert[int32_t, uint8_t](<int32_t*>wide.data, <uint8_t*>narrow.data, count)
    elif dtype_size(narrow.dtype) == 2:
        convert[int32_t, uint16_t](<int32_t*>wide.data, <uint16_t*>narrow.data, count)
    else:
        convert[int64_t, uint32_t](<int64_t*>wide.data, <uint32_t*>narrow.data, count)
