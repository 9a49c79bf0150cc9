# Element types, and sets of them as bit masks.

from libc.stdint cimport int64_t, uint32_t

from tfc._runtime.core.public_types cimport (
    TF_BFLOAT16, TF_COMPLEX128, TF_COMPLEX64, TF_DOUBLE, TF_FLOAT, TF_HALF, TF_INT16, TF_INT32, TF_INT64, TF_INT8,
    TF_QINT16, TF_QINT32, TF_QINT8, TF_QUINT16, TF_QUINT8, TF_RESOURCE, TF_STRING, TF_UINT16, TF_UINT32, TF_UINT64,
    TF_UINT8, TF_VARIANT, TF_DataType,
)


cdef enum:
    REF_TYPE_OFFSET = 100  # Graphs give a reference variable's type as its dtype plus this.

cdef enum:
    HALF_TYPES = 1 << TF_HALF | 1 << TF_BFLOAT16
    FLOAT_TYPES = HALF_TYPES | 1 << TF_FLOAT | 1 << TF_DOUBLE
    COMPLEX_TYPES = 1 << TF_COMPLEX64 | 1 << TF_COMPLEX128
    INEXACT_TYPES = FLOAT_TYPES | COMPLEX_TYPES
    INDEX_TYPES = 1 << TF_INT32 | 1 << TF_INT64
    SIGNED_TYPES = INDEX_TYPES | 1 << TF_INT8 | 1 << TF_INT16
    UNSIGNED_TYPES = 1 << TF_UINT8 | 1 << TF_UINT16 | 1 << TF_UINT32 | 1 << TF_UINT64
    INTEGER_TYPES = SIGNED_TYPES | UNSIGNED_TYPES
    REAL_TYPES = FLOAT_TYPES | INTEGER_TYPES
    NUMBER_TYPES = REAL_TYPES | COMPLEX_TYPES
    QUANTIZED_TYPES = 1 << TF_QINT8 | 1 << TF_QINT16 | 1 << TF_QINT32 | 1 << TF_QUINT8 | 1 << TF_QUINT16
    OBJECT_TYPES = 1 << TF_RESOURCE | 1 << TF_VARIANT  # Each element is an Object*, or NULL.
    ALL_TYPES = -1

cdef extern const char* dtype_name(TF_DataType dtype) noexcept nogil

# Bytes per element in memory, strings and objects included. 0 for a number that names no dtype.
cdef extern size_t dtype_size(TF_DataType dtype) noexcept nogil

cdef inline bint dtype_in(TF_DataType dtype, int64_t types) noexcept nogil:
    return <uint32_t>dtype < 64 and types >> <int>dtype & 1

# Whether elements can be copied as bytes and need no cleaning up.
cdef inline bint dtype_is_plain(TF_DataType dtype) noexcept nogil:
    return dtype != TF_STRING and not dtype_in(dtype, OBJECT_TYPES)
