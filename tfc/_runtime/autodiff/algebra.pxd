# The formulas that many gradient rules share. Each gives a constant where the shapes that it needs are known.

from libc.stdint cimport int64_t

from tfc._runtime.autodiff.builder cimport Builder, Term, apply, draft, draft_finish, with_int
from tfc._runtime.core.dtype cimport COMPLEX_TYPES, dtype_in
from tfc._runtime.core.public_types cimport TF_DataType


cdef inline Term* add(Term* a, Term* b) noexcept nogil:
    return apply("AddV2", a, b)

cdef inline Term* sub(Term* a, Term* b) noexcept nogil:
    return apply("Sub", a, b)

cdef inline Term* mul(Term* a, Term* b) noexcept nogil:
    return apply("Mul", a, b)

# Of floats or complex numbers.
cdef inline Term* divide(Term* a, Term* b) noexcept nogil:
    return apply("RealDiv", a, b)

cdef inline Term* neg(Term* x) noexcept nogil:
    return apply("Neg", x)

cdef inline Term* conjugate(Term* x) noexcept nogil:
    return apply("Conj", x) if dtype_in(x.tensor.dtype, COMPLEX_TYPES) else x

cdef inline Term* cast(Term* x, TF_DataType dtype) noexcept nogil:
    return x if x.tensor.dtype == dtype else draft_finish(with_int(draft("Cast", x), "DstT", dtype))

cdef inline Term* concat(Term* a, Term* b) noexcept nogil:
    return apply("ConcatV2", a, b, int32_scalar(a.builder, 0))

# A scalar of the term's dtype.
cdef extern Term* number_like(Term* like, double value) noexcept nogil

cdef extern Term* int32_scalar(Builder* builder, int64_t value) noexcept nogil
cdef extern Term* int_vector(Builder* builder, TF_DataType dtype, const int64_t* values, int count) noexcept nogil

# These are int32, and do not need the value to have been kept. For a resource, the first gives the variable's shape.
cdef extern Term* shape_of_term(Term* x) noexcept nogil
cdef extern Term* rank_of_term(Term* x) noexcept nogil
cdef extern Term* size_of_term(Term* x) noexcept nogil
cdef extern Term* dim_of_term(Term* x, int axis) noexcept nogil  # A negative axis counts from the end.

# The shape in int32 or int64.
cdef extern Term* shape_of_term_as(Term* x, TF_DataType dtype) noexcept nogil

# These need x's value only if it is a variant.
cdef extern Term* zeros_like(Term* x) noexcept nogil
cdef extern Term* ones_like(Term* x) noexcept nogil

# A zero gradient for any x, since a resource does not tell the dtype.
cdef extern Term* zero_gradient(Term* x, TF_DataType dtype) noexcept nogil

cdef extern Term* reshape_like(Term* value, Term* x) noexcept nogil

# Undoes broadcasting: sums a gradient over the axes along which x was repeated, and gives it x's shape.
cdef extern Term* sum_to_shape_of(Term* gradient, Term* x) noexcept nogil

# A sparse gradient for x, which may be a resource. The rows are integers of any rank, and the values have that shape
# followed by the shape of a row.
cdef extern Term* sparse_gradient(Term* values, Term* rows, Term* x) noexcept nogil

# The same from the parts that a Term has.
cdef extern Term* sparse_term(Term* values, Term* rows, Term* whole_shape) noexcept nogil

# Any gradient as a dense one. NULL stays NULL.
cdef extern Term* dense_gradient(Term* gradient) noexcept nogil

# Either may be sparse, or NULL for zero.
cdef extern Term* add_gradients(Term* a, Term* b) noexcept nogil
