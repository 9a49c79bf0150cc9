from libc.limits cimport INT_MAX
from libc.stdint cimport int64_t

from tfc._runtime.autodiff.algebra cimport (
    add, cast, int32_scalar, int_vector, mul, number_like, ones_like, rank_of_term, shape_of_term_as, size_of_term,
    sum_to_shape_of, zeros_like,
)
from tfc._runtime.autodiff.builder cimport (
    Builder, Draft, Term, apply, builder_array, draft, draft_finish, draft_give, draft_give_several, draft_new,
    term_constant,
)
from tfc._runtime.autodiff.rule cimport Backward, finish_like
from tfc._runtime.core.dtype cimport INEXACT_TYPES, dtype_in
from tfc._runtime.core.public_types cimport TF_INT32, TF_INT64, TF_RESOURCE
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_of_rank, shape_product
from tfc._runtime.core.tensor cimport tensor_int


cdef Term* int64_scalar(Builder* builder, int64_t value) noexcept nogil:
    cdef Shape shape = shape_of_rank(0)
    return term_constant(builder, TF_INT64, &shape, &value)


cdef int64_t known_int(const Term* scalar) noexcept nogil:
    return UNKNOWN if scalar.tensor.data == NULL else tensor_int(scalar.tensor, 0)


cdef int static_rank(const Term* x) noexcept nogil:
    return UNKNOWN if x.tensor.dtype == TF_RESOURCE else x.tensor.shape.rank


cdef Term* axis_within(Term* axis, Term* x) noexcept nogil:
    if axis.tensor.data != NULL and known_int(axis) >= 0:
        return int32_scalar(x.builder, known_int(axis))
    if axis.tensor.data != NULL and static_rank(x) != UNKNOWN:
        return int32_scalar(x.builder, known_int(axis) + static_rank(x))
    return apply("FloorMod", apply("Reshape", cast(axis, TF_INT32), int_vector(x.builder, TF_INT32, NULL, 0)),
                 rank_of_term(x))


cdef Term* axis_after(Term* axis) noexcept nogil:
    if axis.tensor.data != NULL:
        return int32_scalar(axis.builder, known_int(axis) + 1)
    return add(axis, number_like(axis, 1))


cdef Term* size_of_axes(Term* x, Term* begin, Term* end) noexcept nogil:
    cdef int64_t first = known_int(begin), last = static_rank(x) if end == NULL else known_int(end), size = UNKNOWN
    cdef Term* shape
    if 0 <= first == last:
        size = 1
    elif 0 <= first < last <= static_rank(x):
        size = shape_product(&x.tensor.shape, first, last)
    if size != UNKNOWN:
        return int64_scalar(x.builder, size)
    shape = shape_of_term_as(x, TF_INT64)
    shape = apply("GatherV2", shape, apply("Range", begin, size_of_term(shape) if end == NULL else end,
                                           number_like(begin, 1)), number_like(begin, 0))
    return apply("Prod", shape, number_like(begin, 0))


cdef Term* size_product(Term* a, Term* b) noexcept nogil:
    if known_int(a) == 1 or known_int(b) == 1:
        return b if known_int(a) == 1 else a
    if 0 <= known_int(a) <= INT_MAX and 0 <= known_int(b) <= INT_MAX:
        return int64_scalar(a.builder, known_int(a) * known_int(b))
    return mul(a, b)


cdef Term* vector_of_sizes(Term** sizes, int count) noexcept nogil:
    cdef Builder* builder = sizes[0].builder
    cdef int64_t* values = <int64_t*>builder_array(builder, count, sizeof(int64_t))
    cdef int i
    for i in range(0 if values == NULL else count):
        if sizes[i].tensor.data == NULL:
            return draft_finish(draft_give_several(draft_new(builder, "Pack"), sizes, count))
        values[i] = known_int(sizes[i])
    return int_vector(builder, TF_INT64, values, count)


cdef Term* count_up_to(Term* count) noexcept nogil:
    return apply("Range", number_like(count, 0), count, number_like(count, 1))


cdef Term* as_indices(Term* integers) noexcept nogil:
    return integers if integers.tensor.dtype == TF_INT64 else cast(integers, TF_INT32)


cdef Term* apply_to_dy(const Backward* op, const char* name) noexcept nogil:
    return finish_like(op, draft_give_several(draft(name, op.dy[0]), op.x + 1, op.input_count - 1))


cdef void differentiate_filler(Backward* op, int index) noexcept nogil:
    cdef Draft* marking
    cdef Term* x
    cdef int i
    if not (op.wanted[index] and dtype_in(op.x[index].tensor.dtype, INEXACT_TYPES)):
        return
    marking = draft_new(op.builder, op.rule.op_name)
    for i in range(op.input_count):
        x = op.x[i]
        draft_give(marking, ones_like(x) if i == index else zeros_like(x) if dtype_in(x.tensor.dtype, INEXACT_TYPES)
                   else x)
    op.dx[index] = sum_to_shape_of(mul(op.dy[0], finish_like(op, marking)), op.x[index])
