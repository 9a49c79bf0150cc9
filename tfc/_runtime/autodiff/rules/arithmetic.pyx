"""Sums, differences and products, which broadcast."""

from tfc._runtime.autodiff.algebra cimport conjugate, mul, neg, sum_to_shape_of
from tfc._runtime.autodiff.rule cimport BILINEAR, LINEAR, TAKES_SPARSE, Backward, define_rule


cdef void add_rule(Backward* op) noexcept nogil:
    cdef int i
    for i in range(2):
        if op.wanted[i]:
            op.dx[i] = sum_to_shape_of(op.dy[0], op.x[i])


cdef void sub_rule(Backward* op) noexcept nogil:
    add_rule(op)
    if op.wanted[1]:
        op.dx[1] = neg(op.dx[1])


cdef void mul_rule(Backward* op) noexcept nogil:
    cdef int i
    for i in range(2):
        if op.wanted[i]:
            op.dx[i] = sum_to_shape_of(mul(op.dy[0], conjugate(op.x[1 - i])), op.x[i])


cdef void add_n_rule(Backward* op) noexcept nogil:
    cdef int i
    for i in range(op.input_count):
        op.dx[i] = op.dy[0]


cdef void neg_rule(Backward* op) noexcept nogil:
    op.dx[0] = neg(op.dy[0])


cdef void conj_rule(Backward* op) noexcept nogil:
    op.dx[0] = conjugate(op.dy[0])


cdef public void define_arithmetic_rules() noexcept nogil:
    define_rule("Add", add_rule, LINEAR)
    define_rule("AddV2", add_rule, LINEAR)
    define_rule("Sub", sub_rule, LINEAR)
    define_rule("Mul", mul_rule, BILINEAR)
    define_rule("AddN", add_n_rule, TAKES_SPARSE | LINEAR)
    define_rule("Neg", neg_rule, LINEAR)
    define_rule("Conj", conj_rule, LINEAR)
