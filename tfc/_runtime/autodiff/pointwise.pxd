# Element-wise formulas that the rules for mathematical ops share.

from libc.stdint cimport int64_t

from tfc._runtime.autodiff.algebra cimport add, cast, int32_scalar, int_vector, mul, number_like, shape_of_term
from tfc._runtime.autodiff.builder cimport Builder, Term, apply, draft, draft_finish, with_int
from tfc._runtime.core.dtype cimport COMPLEX_TYPES, HALF_TYPES, dtype_in
from tfc._runtime.core.public_types cimport TF_COMPLEX128, TF_COMPLEX64, TF_DOUBLE, TF_FLOAT, TF_INT32, TF_DataType
from tfc._runtime.core.shape cimport UNKNOWN, shape_equal


cdef inline bint is_complex_term(const Term* x) noexcept nogil:
    return dtype_in(x.tensor.dtype, COMPLEX_TYPES)

cdef inline Term* times_number(Term* x, double factor) noexcept nogil:
    return mul(x, number_like(x, factor))

cdef inline Term* plus_number(Term* x, double addend) noexcept nogil:
    return add(x, number_like(x, addend))

cdef inline Term* at_least_one(Term* x) noexcept nogil:
    return apply("Maximum", x, number_like(x, 1))

cdef inline Term* compare_with_zero(const char* comparison, Term* x) noexcept nogil:
    return apply(comparison, x, number_like(x, 0))

# Unlike a product with a mask, these two drop infinities and NaNs.
cdef inline Term* only_where(Term* condition, Term* x) noexcept nogil:
    return apply("SelectV2", condition, x, number_like(x, 0))

cdef inline Term* except_where(Term* condition, Term* x) noexcept nogil:
    return apply("SelectV2", condition, number_like(x, 0), x)

# The name is "Real" or "Imag".
cdef inline Term* complex_part(const char* name, Term* z) noexcept nogil:
    return draft_finish(with_int(draft(name, z), "Tout", TF_FLOAT if z.tensor.dtype == TF_COMPLEX64 else TF_DOUBLE))

cdef inline Term* complex_of_parts(Term* real, Term* imaginary) noexcept nogil:
    return draft_finish(with_int(draft("Complex", real, imaginary), "Tout",
                                 TF_COMPLEX64 if real.tensor.dtype == TF_FLOAT else TF_COMPLEX128))

# Keeps the dtype.
cdef inline Term* without_imaginary_part(Term* x) noexcept nogil:
    return cast(complex_part("Real", x), x.tensor.dtype) if is_complex_term(x) else x

cdef inline Term* sum_keeping_axes(Term* x, Term* axes) noexcept nogil:
    return draft_finish(with_int(draft("Sum", x, axes), "keep_dims", True))

# The dtype in which to count x's elements, since 16 bits hold only small counts.
cdef inline TF_DataType counting_dtype(const Term* x) noexcept nogil:
    return TF_FLOAT if dtype_in(x.tensor.dtype, HALF_TYPES) else x.tensor.dtype

# The count may have any dtype.
cdef inline Term* divide_by_count(Term* x, Term* count) noexcept nogil:
    return cast(apply("Div", cast(x, counting_dtype(x)), cast(count, counting_dtype(x))), x.tensor.dtype)

cdef inline Term* broadcast_like(Term* value, Term* x) noexcept nogil:
    if x.tensor.size != UNKNOWN and shape_equal(&value.tensor.shape, &x.tensor.shape):
        return value
    return apply("BroadcastTo", value, shape_of_term(x))

# A vector of one int32.
cdef inline Term* int32_single(Builder* builder, int64_t value) noexcept nogil:
    return int_vector(builder, TF_INT32, &value, 1)

cdef inline Term* flatten_term(Term* x) noexcept nogil:
    return x if x.tensor.shape.rank == 1 else apply("Reshape", x, int32_single(x.builder, -1))

# From zero up to an int32 scalar.
cdef inline Term* range_below(Term* limit) noexcept nogil:
    return apply("Range", int32_scalar(limit.builder, 0), limit, int32_scalar(limit.builder, 1))
