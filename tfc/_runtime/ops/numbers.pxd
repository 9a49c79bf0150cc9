# The types that arithmetic is written for. The OP_WIDEN_* flags bring every other number type to one of them.

from libc.math cimport isnan
from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t, uint64_t, uint8_t

from tfc._runtime.core.public_types cimport (
    TF_COMPLEX128, TF_COMPLEX64, TF_DOUBLE, TF_FLOAT, TF_INT32, TF_INT64, TF_DataType,
)


ctypedef float complex Complex64
ctypedef double complex Complex128

ctypedef fused Floating:
    float
    double

ctypedef fused Integer:
    int32_t
    int64_t
    uint64_t

ctypedef fused Complex:
    Complex64
    Complex128

ctypedef fused Real:
    float
    double
    int32_t
    int64_t
    uint64_t

ctypedef fused Number:
    float
    double
    int32_t
    int64_t
    uint64_t
    Complex64
    Complex128

# For work that depends only on the size of an element.
ctypedef fused Word:
    uint8_t
    uint16_t
    uint32_t
    uint64_t

cdef extern from "<complex.h>" nogil:
    # Unlike x + y * I, it keeps infinities and the signs of zeros.
    Complex128 complex_of "__builtin_complex"(double real, double imag)

# Calls the specialisation for `dtype` of a function fused over Real.
cdef inline void dispatch_real(TF_DataType dtype, void* task, void* data,
                               void (*for_float)(void*, float*) noexcept nogil,
                               void (*for_double)(void*, double*) noexcept nogil,
                               void (*for_int32)(void*, int32_t*) noexcept nogil,
                               void (*for_int64)(void*, int64_t*) noexcept nogil,
                               void (*for_uint64)(void*, uint64_t*) noexcept nogil) noexcept nogil:
    if dtype == TF_FLOAT:
        for_float(task, <float*>data)
    elif dtype == TF_DOUBLE:
        for_double(task, <double*>data)
    elif dtype == TF_INT32:
        for_int32(task, <int32_t*>data)
    elif dtype == TF_INT64:
        for_int64(task, <int64_t*>data)
    else:
        for_uint64(task, <uint64_t*>data)

# Likewise for Number.
cdef inline void dispatch_number(TF_DataType dtype, void* task, void* data,
                                 void (*for_float)(void*, float*) noexcept nogil,
                                 void (*for_double)(void*, double*) noexcept nogil,
                                 void (*for_int32)(void*, int32_t*) noexcept nogil,
                                 void (*for_int64)(void*, int64_t*) noexcept nogil,
                                 void (*for_uint64)(void*, uint64_t*) noexcept nogil,
                                 void (*for_complex64)(void*, Complex64*) noexcept nogil,
                                 void (*for_complex128)(void*, Complex128*) noexcept nogil) noexcept nogil:
    if dtype == TF_COMPLEX64:
        for_complex64(task, <Complex64*>data)
    elif dtype == TF_COMPLEX128:
        for_complex128(task, <Complex128*>data)
    else:
        dispatch_real(dtype, task, data, for_float, for_double, for_int32, for_int64, for_uint64)

cdef inline bint is_negative(Real x) noexcept nogil:
    if Real is uint64_t:
        return False
    else:
        return x < 0

# NaN if either is.
cdef inline Real larger_of(Real a, Real b) noexcept nogil:
    if Real in Floating:
        return b if (a < b) | (isnan(b) != 0) else a
    else:
        return b if a < b else a

cdef inline Real smaller_of(Real a, Real b) noexcept nogil:
    if Real in Floating:
        return b if (b < a) | (isnan(b) != 0) else a
    else:
        return b if b < a else a
