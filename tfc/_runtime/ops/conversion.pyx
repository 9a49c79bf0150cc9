from libc.math cimport fabs
from libc.stdint cimport INT32_MIN, INT64_MIN, int16_t, int32_t, int64_t, int8_t, uint16_t, uint32_t, uint64_t, uint8_t

from tfc._runtime.core.base cimport bfloat16_from_float, bfloat16_to_float, copy_bytes, half_from_float, half_to_float
from tfc._runtime.core.dtype cimport COMPLEX_TYPES, HALF_TYPES, SIGNED_TYPES, dtype_in, dtype_size
from tfc._runtime.core.public_types cimport (
    TF_BFLOAT16, TF_BOOL, TF_COMPLEX128, TF_COMPLEX64, TF_DOUBLE, TF_FLOAT, TF_HALF, TF_INT16, TF_INT32, TF_INT4,
    TF_INT64, TF_INT8, TF_UINT16, TF_UINT32, TF_UINT4, TF_UINT64, TF_DataType,
)
from tfc._runtime.ops.float8 cimport FLOAT8_TYPES, float8_format, float8_from_double, float8_to_double
from tfc._runtime.ops.numbers cimport Floating, Word


cdef enum:
    STAGED_ELEMENTS = 256

ctypedef fused Native:
    int8_t
    uint8_t
    int16_t
    uint16_t
    int32_t
    uint32_t
    int64_t
    uint64_t
    float
    double


cdef inline int32_t truncated_to_int32(Floating x) noexcept nogil:
    """By a mask, so that loops of it are vectorised."""
    cdef int32_t fits = -<int32_t>(fabs(x) < 2.0 ** 31)
    return <int32_t>(x if fits else 0) | (~fits & INT32_MIN)


cdef inline uint64_t truncated_to_64_bits(double x, bint is_signed) noexcept nogil:
    if fabs(x) < 2.0 ** 63:
        return <uint64_t><int64_t>x
    return <uint64_t>x if not is_signed and 0 < x < 2.0 ** 64 else <uint64_t>INT64_MIN


cdef void convert_to_integers(Native* src, Word* dst, size_t count, bint is_signed) noexcept nogil:
    cdef int32_t least, most
    cdef size_t i
    if Native not in Floating:
        for i in range(count):
            dst[i] = <Word>src[i]
    elif Word is uint64_t:
        for i in range(count):
            dst[i] = truncated_to_64_bits(src[i], is_signed)
    elif Word is uint32_t:
        if is_signed:
            for i in range(count):
                dst[i] = <Word>truncated_to_int32(src[i])
        else:
            for i in range(count):
                dst[i] = <Word>truncated_to_64_bits(src[i], True)
    else:
        most = <Word>-1 >> is_signed
        least = -most - 1 if is_signed else 0
        for i in range(count):
            dst[i] = <Word>min(max(truncated_to_int32(src[i]), least), most)


cdef void convert_from(Native* src, TF_DataType target, void* dst, size_t count) noexcept nogil:
    cdef size_t i, size = dtype_size(target)
    cdef bint is_signed = dtype_in(target, SIGNED_TYPES)
    if target == TF_FLOAT:
        for i in range(count):
            (<float*>dst)[i] = <float>src[i]
    elif target == TF_DOUBLE:
        for i in range(count):
            (<double*>dst)[i] = <double>src[i]
    elif target == TF_BOOL:
        for i in range(count):
            (<uint8_t*>dst)[i] = src[i] != 0
    elif size == 1:
        convert_to_integers(src, <uint8_t*>dst, count, is_signed)
    elif size == 2:
        convert_to_integers(src, <uint16_t*>dst, count, is_signed)
    elif size == 4:
        convert_to_integers(src, <uint32_t*>dst, count, is_signed)
    else:
        convert_to_integers(src, <uint64_t*>dst, count, is_signed)


cdef void convert_native(TF_DataType source, const void* src, TF_DataType target, void* dst,
                         size_t count) noexcept nogil:
    if source == TF_FLOAT:
        convert_from[float](<float*>src, target, dst, count)
    elif source == TF_DOUBLE:
        convert_from[double](<double*>src, target, dst, count)
    elif source == TF_INT8:
        convert_from[int8_t](<int8_t*>src, target, dst, count)
    elif source == TF_INT16:
        convert_from[int16_t](<int16_t*>src, target, dst, count)
    elif source == TF_INT32:
        convert_from[int32_t](<int32_t*>src, target, dst, count)
    elif source == TF_INT64:
        convert_from[int64_t](<int64_t*>src, target, dst, count)
    elif source == TF_UINT16:
        convert_from[uint16_t](<uint16_t*>src, target, dst, count)
    elif source == TF_UINT32:
        convert_from[uint32_t](<uint32_t*>src, target, dst, count)
    elif source == TF_UINT64:
        convert_from[uint64_t](<uint64_t*>src, target, dst, count)
    else:
        convert_from[uint8_t](<uint8_t*>src, target, dst, count)


cdef inline TF_DataType native_dtype(TF_DataType dtype) noexcept nogil:
    """The type through which this one is converted."""
    if dtype_in(dtype, HALF_TYPES) or dtype == TF_COMPLEX64:
        return TF_FLOAT
    if dtype_in(dtype, FLOAT8_TYPES) or dtype == TF_COMPLEX128:
        return TF_DOUBLE
    return TF_INT8 if dtype in (TF_INT4, TF_UINT4) else dtype


cdef void decode(TF_DataType source, const void* src, void* native, size_t count) noexcept nogil:
    cdef size_t i
    if source == TF_HALF:
        for i in range(count):
            (<float*>native)[i] = half_to_float((<uint16_t*>src)[i])
    elif source == TF_BFLOAT16:
        for i in range(count):
            (<float*>native)[i] = bfloat16_to_float((<uint16_t*>src)[i])
    elif source == TF_COMPLEX64:
        for i in range(count):
            (<float*>native)[i] = (<float*>src)[2 * i]
    elif source == TF_COMPLEX128:
        for i in range(count):
            (<double*>native)[i] = (<double*>src)[2 * i]
    elif dtype_in(source, FLOAT8_TYPES):
        for i in range(count):
            (<double*>native)[i] = float8_to_double(float8_format(source), (<uint8_t*>src)[i])
    else:
        for i in range(count):
            (<int8_t*>native)[i] = ((<int8_t*>src)[i] & 0xf) - ((<int8_t*>src)[i] & 8) * 2 * (source == TF_INT4)


cdef void encode(const void* native, TF_DataType target, void* dst, size_t count) noexcept nogil:
    cdef size_t i
    if target == TF_HALF:
        for i in range(count):
            (<uint16_t*>dst)[i] = half_from_float((<float*>native)[i])
    elif target == TF_BFLOAT16:
        for i in range(count):
            (<uint16_t*>dst)[i] = bfloat16_from_float((<float*>native)[i])
    elif target == TF_COMPLEX64:
        for i in range(count):
            (<float*>dst)[2 * i], (<float*>dst)[2 * i + 1] = (<float*>native)[i], 0
    elif target == TF_COMPLEX128:
        for i in range(count):
            (<double*>dst)[2 * i], (<double*>dst)[2 * i + 1] = (<double*>native)[i], 0
    elif dtype_in(target, FLOAT8_TYPES):
        for i in range(count):
            (<uint8_t*>dst)[i] = float8_from_double(float8_format(target), (<double*>native)[i])
    else:
        for i in range(count):
            (<uint8_t*>dst)[i] = (<uint8_t*>native)[i] & 0xf


cdef void convert_in_stages(TF_DataType source, const char* src, TF_DataType target, char* dst,
                            size_t count) noexcept nogil:
    cdef double stage[STAGED_ELEMENTS]
    cdef size_t part
    while count > 0:
        part = min(count, <size_t>STAGED_ELEMENTS)
        if native_dtype(source) != source:
            decode(source, src, stage, part)
            convert_numbers(native_dtype(source), stage, target, dst, part)
        else:
            convert_native(source, src, native_dtype(target), stage, part)
            encode(stage, target, dst, part)
        src += part * dtype_size(source)
        dst += part * dtype_size(target)
        count -= part


cdef void convert_numbers(TF_DataType source, const void* src, TF_DataType target, void* dst,
                          size_t count) noexcept nogil:
    if source == target:
        copy_bytes(dst, src, count * dtype_size(source))
    elif dtype_in(source, COMPLEX_TYPES) and dtype_in(target, COMPLEX_TYPES):
        convert_native(native_dtype(source), src, native_dtype(target), dst, 2 * count)
    elif native_dtype(source) == target:
        decode(source, src, dst, count)
    elif native_dtype(target) == source:
        encode(src, target, dst, count)
    elif native_dtype(source) == source and native_dtype(target) == target:
        convert_native(source, src, target, dst, count)
    else:
        convert_in_stages(source, <const char*>src, target, <char*>dst, count)
