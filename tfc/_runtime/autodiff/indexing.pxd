# What the rules of ops that move elements share. Arithmetic on sizes gives constants where its operands are known.

from libc.stdint cimport int64_t

from tfc._runtime.autodiff.builder cimport Builder, Term
from tfc._runtime.autodiff.rule cimport Backward


cdef extern Term* int64_scalar(Builder* builder, int64_t value) noexcept nogil

# An integer scalar's value, or UNKNOWN.
cdef extern int64_t known_int(const Term* scalar) noexcept nogil

# As an int32 scalar that is not negative.
cdef extern Term* axis_within(Term* axis, Term* x) noexcept nogil

# The int64 product of the sizes of x's axes from `begin` up to `end`, or to the last for NULL. x may be a resource.
cdef extern Term* size_of_axes(Term* x, Term* begin, Term* end) noexcept nogil

cdef extern Term* axis_after(Term* axis) noexcept nogil

# Of two int64 scalars.
cdef extern Term* size_product(Term* a, Term* b) noexcept nogil

# Of int64 scalars.
cdef extern Term* vector_of_sizes(Term** sizes, int count) noexcept nogil

# 0, 1, ... in the dtype of the count.
cdef extern Term* count_up_to(Term* count) noexcept nogil

# Narrower integers as int32.
cdef extern Term* as_indices(Term* integers) noexcept nogil

# The op itself, or another with the same attributes, on dy in place of the first input.
cdef extern Term* apply_to_dy(const Backward* op, const char* name) noexcept nogil

# Sets dx, if it is wanted, for a scalar input that the op copies into parts of its output.
cdef extern void differentiate_filler(Backward* op, int index) noexcept nogil
