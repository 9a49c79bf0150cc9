"""Tensor lists. The gradient of a list is a list of gradients, in which an unset item is zero."""

from tfc._runtime.autodiff.algebra cimport shape_of_term
from tfc._runtime.autodiff.builder cimport Term, apply, draft, draft_finish, nth, with_int
from tfc._runtime.autodiff.rule cimport USES_Y, Backward, define_rule, dy_or_zeros
from tfc._runtime.core.public_types cimport TF_DataType


cdef Term* pop_back(Term* items, Term* element_shape, TF_DataType dtype) noexcept nogil:
    return draft_finish(with_int(draft("TensorListPopBack", items, element_shape), "element_dtype", dtype))


cdef void push_back_rule(Backward* op) noexcept nogil:
    op.dx[0] = pop_back(op.dy[0], shape_of_term(op.x[1]), op.x[1].tensor.dtype)
    op.dx[1] = nth(op.dx[0], 1)


cdef void pop_back_rule(Backward* op) noexcept nogil:
    op.dx[0] = apply("TensorListPushBack", dy_or_zeros(op, 0), dy_or_zeros(op, 1))


cdef public void define_list_rules() noexcept nogil:
    define_rule("TensorListPushBack", push_back_rule, 0)
    define_rule("TensorListPopBack", pop_back_rule, USES_Y)
