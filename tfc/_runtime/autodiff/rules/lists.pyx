"""Tensor lists. The gradient of a list is a list of gradients, as long as itself, in which an unset item is zero."""

from libc.stdint cimport int64_t

from tfc._runtime.autodiff.algebra cimport concat, int32_scalar, int_vector, shape_of_term, size_of_term, zeros_like
from tfc._runtime.autodiff.builder cimport Builder, Draft, Term, apply, draft, draft_finish, nth, with_int
from tfc._runtime.autodiff.indexing cimport count_up_to
from tfc._runtime.autodiff.list_lengths cimport described_list_length
from tfc._runtime.autodiff.rule cimport LINEAR, Backward, define_rule, dy_or_zeros, forward_int
from tfc._runtime.core.public_types cimport TF_INT32, TF_VARIANT
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_is_known


cdef Term* any_shape(Builder* builder) noexcept nogil:
    return int32_scalar(builder, UNKNOWN)


cdef Term* length_of_list(Term* items) noexcept nogil:
    if items.handle == NULL:
        return int32_scalar(items.builder, described_list_length(items.tensor))
    return apply("TensorListLength", items)


cdef Term* shape_of_row(Term* rows) noexcept nogil:
    cdef Shape shape = rows.tensor.shape
    cdef int64_t one = 1, rest = -1
    shape.dims[0] = 1
    if shape.rank > 0 and shape_is_known(&shape):
        return int_vector(rows.builder, TF_INT32, &shape.dims[1], shape.rank - 1)
    return apply("Slice", shape_of_term(rows), int_vector(rows.builder, TF_INT32, &one, 1),
                 int_vector(rows.builder, TF_INT32, &rest, 1))


cdef Term* finish_as(Draft* reading, const Term* like) noexcept nogil:
    return draft_finish(with_int(reading, "element_dtype", like.tensor.dtype))


cdef void push_back_rule(Backward* op) noexcept nogil:
    op.dx[0] = finish_as(draft("TensorListPopBack", op.dy[0], shape_of_term(op.x[1])), op.x[1])
    op.dx[1] = nth(op.dx[0], 1)


cdef Term* unset_list(Term* items, const Term* item) noexcept nogil:
    return finish_as(draft("TensorListReserve", any_shape(items.builder), length_of_list(items)), item)


cdef void pop_back_rule(Backward* op) noexcept nogil:
    cdef Term* rest = op.dy[0]
    if rest == NULL:  # An unset item cannot stand for a list of zeros.
        rest = zeros_like(op.y[0]) if op.y[0].handle != NULL else unset_list(op.y[0], op.y[1])
    op.dx[0] = apply("TensorListPushBack", rest, dy_or_zeros(op, 1))


cdef void get_item_rule(Backward* op) noexcept nogil:
    op.dx[0] = apply("TensorListSetItem", unset_list(op.x[0], op.y[0]), op.x[1], op.dy[0])


cdef Term* with_former_length(Backward* op, Term* gradient) noexcept nogil:
    return apply("TensorListResize", gradient, length_of_list(op.x[0]))


cdef void set_item_rule(Backward* op) noexcept nogil:
    cdef bint is_nested = op.x[2].tensor.dtype == TF_VARIANT
    if op.wanted[2] or is_nested:
        op.dx[2] = finish_as(draft("TensorListGetItem", op.dy[0], op.x[1], shape_of_term(op.x[2])), op.x[2])
    if op.wanted[0]:
        op.dx[0] = apply("TensorListSetItem", op.dy[0], op.x[1], zeros_like(op.dx[2] if is_nested else op.x[2]))
        if forward_int(op, "resize_if_index_out_of_bounds"):
            op.dx[0] = with_former_length(op, op.dx[0])


cdef void resize_rule(Backward* op) noexcept nogil:
    op.dx[0] = with_former_length(op, op.dy[0])


cdef void from_tensor_rule(Backward* op) noexcept nogil:
    cdef const Shape* shape = &op.x[0].tensor.shape
    op.dx[0] = finish_as(with_int(draft("TensorListStack", op.dy[0], shape_of_row(op.x[0])), "num_elements",
                                  shape.dims[0] if shape.rank > 0 else UNKNOWN), op.x[0])


cdef void stack_rule(Backward* op) noexcept nogil:
    op.dx[0] = apply("TensorListFromTensor", op.dy[0], any_shape(op.builder))


cdef Term* distinct_indices(Term* indices) noexcept nogil:
    """The kernels take indices of any rank."""
    cdef int64_t whole = -1
    return apply("Unique", apply("Reshape", indices, int_vector(indices.builder, TF_INT32, &whole, 1)))


cdef void gather_items_rule(Backward* op) noexcept nogil:
    cdef Term* distinct = distinct_indices(op.x[1])
    cdef Term* sums = apply("UnsortedSegmentSum", op.dy[0], nth(distinct, 1), size_of_term(distinct))
    op.dx[0] = apply("TensorListScatterV2", sums, distinct, any_shape(op.builder), length_of_list(op.x[0]))


cdef Term* unscatter(Term* dy, Term* rows, Term* indices) noexcept nogil:
    """A row that a later one overwrites gets no gradient."""
    cdef Term* count = size_of_term(indices)
    cdef Term* distinct = distinct_indices(indices)
    cdef Term* lasts = apply("UnsortedSegmentMax", count_up_to(count), nth(distinct, 1), size_of_term(distinct))
    return apply("UnsortedSegmentSum", finish_as(draft("TensorListGather", dy, distinct, shape_of_row(rows)), rows),
                 lasts, count)


cdef void scatter_items_rule(Backward* op) noexcept nogil:
    op.dx[0] = unscatter(op.dy[0], op.x[0], op.x[1])


cdef void scatter_into_rule(Backward* op) noexcept nogil:
    if op.wanted[1]:
        op.dx[1] = unscatter(op.dy[0], op.x[1], op.x[2])
    if op.wanted[0]:
        op.dx[0] = with_former_length(
            op, apply("TensorListScatterIntoExistingList", op.dy[0], zeros_like(op.x[1]), op.x[2]))


cdef Term* with_any_length(Term* rows) noexcept nogil:
    cdef int64_t unknown = UNKNOWN
    return concat(int_vector(rows.builder, TF_INT32, &unknown, 1), shape_of_row(rows))


cdef void concat_items_rule(Backward* op) noexcept nogil:
    if op.dy[0] != NULL:
        op.dx[0] = apply("TensorListSplit", op.dy[0], with_any_length(op.y[0]), op.y[1])


cdef void split_items_rule(Backward* op) noexcept nogil:
    op.dx[0] = finish_as(draft("TensorListConcatV2", op.dy[0], with_any_length(op.x[0]), op.x[2]), op.x[0])


cdef public void define_list_rules() noexcept nogil:
    define_rule("TensorListPushBack", push_back_rule, LINEAR)
    define_rule("TensorListPopBack", pop_back_rule, LINEAR)
    define_rule("TensorListGetItem", get_item_rule, LINEAR)
    define_rule("TensorListSetItem", set_item_rule, LINEAR)
    define_rule("TensorListResize", resize_rule, LINEAR)
    define_rule("TensorListFromTensor", from_tensor_rule, LINEAR)
    define_rule("TensorListStack", stack_rule, LINEAR)
    define_rule("TensorListGather", gather_items_rule, LINEAR)
    define_rule("TensorListScatter", scatter_items_rule, LINEAR)
    define_rule("TensorListScatterV2", scatter_items_rule, LINEAR)
    define_rule("TensorListScatterIntoExistingList", scatter_into_rule, LINEAR)
    define_rule("TensorListConcat", concat_items_rule, LINEAR)
    define_rule("TensorListConcatV2", concat_items_rule, LINEAR)
    define_rule("TensorListSplit", split_items_rule, LINEAR)
