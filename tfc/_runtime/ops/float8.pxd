# The two 8-bit float formats that Cast converts, held as their bits.

from libc.math cimport INFINITY, NAN, fabs, ilogb, isnan, ldexp, nearbyint, signbit
from libc.stdint cimport uint8_t

from tfc._runtime.core.public_types cimport TF_FLOAT8_E4M3FN, TF_FLOAT8_E5M2, TF_DataType


cdef enum:
    FLOAT8_TYPES = 1 << TF_FLOAT8_E5M2 | 1 << TF_FLOAT8_E4M3FN

cdef struct Float8Format:
    int mantissa_bits
    int least_exponent  # Of a normal number.
    int overflow  # The code after the largest number: infinity, or NaN in a format that has none.
    int nan

cdef inline Float8Format float8_format(TF_DataType dtype) noexcept nogil:
    if dtype == TF_FLOAT8_E5M2:
        return Float8Format(mantissa_bits=2, least_exponent=-14, overflow=0x7c, nan=0x7e)
    return Float8Format(mantissa_bits=3, least_exponent=-6, overflow=0x7f, nan=0x7f)

cdef inline double float8_to_double(Float8Format format, uint8_t bits) noexcept nogil:
    cdef int code = bits & 0x7f
    cdef int binade = max((code >> format.mantissa_bits) - 1, 0)
    cdef double size = ldexp(code - (binade << format.mantissa_bits),
                             binade + format.least_exponent - format.mantissa_bits)
    if code >= format.overflow:
        size = INFINITY if code == format.overflow and code != format.nan else NAN
    return -size if bits & 0x80 else size

# Rounds to nearest, ties to even.
cdef inline uint8_t float8_from_double(Float8Format format, double value) noexcept nogil:
    cdef double size = fabs(value)
    cdef int exponent, code = format.nan if isnan(value) else format.overflow
    if size < INFINITY:
        exponent = max(ilogb(size), format.least_exponent)
        code = min(code, ((exponent - format.least_exponent) << format.mantissa_bits)
                   + <int>nearbyint(ldexp(size, format.mantissa_bits - exponent)))
    return <uint8_t>(code | (0x80 if signbit(value) else 0))
