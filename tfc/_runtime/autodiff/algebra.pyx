from libc.limits cimport INT_MAX
from libc.stdint cimport int64_t

from tfc._runtime.autodiff.builder cimport (
    Builder, Term, apply, builder_is_ok, builder_refuse, draft, draft_finish, nth, term_constant, term_of_handle,
    with_int,
)
from tfc._runtime.core.dtype cimport NUMBER_TYPES, dtype_in
from tfc._runtime.core.public_types cimport (
    TF_BOOL, TF_DOUBLE, TF_INT32, TF_INT64, TF_INVALID_ARGUMENT, TF_RESOURCE, TF_STRING, TF_VARIANT, TF_DataType,
)
from tfc._runtime.core.shape cimport (
    MAX_RANK, UNKNOWN, Shape, shape_equal, shape_is_known, shape_of_rank, shape_of_vector,
)
from tfc._runtime.core.status cimport either
from tfc._runtime.core.tensor cimport tensor_int, tensor_set_int
from tfc._runtime.ops.conversion cimport convert_numbers


cdef Term* scalar(Builder* builder, TF_DataType dtype, TF_DataType source, const void* value) noexcept nogil:
    cdef Shape shape = shape_of_rank(0)
    cdef double converted[2]
    if not dtype_in(dtype, NUMBER_TYPES | 1 << TF_BOOL):
        return builder_refuse(builder, TF_INVALID_ARGUMENT, "a tensor that holds no numbers cannot be differentiated")
    convert_numbers(source, value, dtype, converted, 1)
    return term_constant(builder, dtype, &shape, converted)


cdef Term* number_like(Term* like, double value) noexcept nogil:
    return scalar(like.builder, like.tensor.dtype, TF_DOUBLE, &value)


cdef Term* int32_scalar(Builder* builder, int64_t value) noexcept nogil:
    return scalar(builder, TF_INT32, TF_INT64, &value)


cdef Term* int_vector(Builder* builder, TF_DataType dtype, const int64_t* values, int count) noexcept nogil:
    cdef Shape shape = shape_of_vector(count)
    cdef Term* term = term_constant(builder, dtype, &shape, NULL)
    cdef int i
    for i in range(count if builder_is_ok(builder) else 0):
        tensor_set_int(&term.handle.value, i, values[i])
        if tensor_int(term.tensor, i) != values[i]:
            return builder_refuse(builder, TF_INVALID_ARGUMENT, "a size is too large for the int32 that it must fit")
    return term


cdef Term* shape_of_term_as(Term* x, TF_DataType dtype) noexcept nogil:
    cdef const Shape* shape = &x.tensor.shape
    cdef bint is_variable = x.tensor.dtype == TF_RESOURCE
    if not is_variable and shape_is_known(shape):
        return int_vector(x.builder, dtype, &shape.dims[0], shape.rank)
    return draft_finish(with_int(draft(either(is_variable, "VariableShape", "Shape"), x), "out_type", dtype))


cdef Term* shape_of_term(Term* x) noexcept nogil:
    return shape_of_term_as(x, TF_INT32)


cdef Term* rank_of_term(Term* x) noexcept nogil:
    return apply("Rank", x) if x.tensor.shape.rank == UNKNOWN else int32_scalar(x.builder, x.tensor.shape.rank)


cdef Term* size_of_term(Term* x) noexcept nogil:
    return int32_scalar(x.builder, x.tensor.size) if 0 <= x.tensor.size <= INT_MAX else apply("Size", x)


cdef Term* dim_of_term(Term* x, int axis) noexcept nogil:
    cdef const Shape* shape = &x.tensor.shape
    cdef int index = axis if axis >= 0 else axis + shape.rank
    cdef Term* position
    if 0 <= index < shape.rank and 0 <= shape.dims[index] <= INT_MAX:
        return int32_scalar(x.builder, shape.dims[index])
    position = int32_scalar(x.builder, axis if shape.rank == UNKNOWN else index)
    if axis < 0 and shape.rank == UNKNOWN:
        position = add(position, rank_of_term(x))
    return apply("GatherV2", shape_of_term(x), position, int32_scalar(x.builder, 0))


cdef Term* filled_like(Term* x, TF_DataType dtype, double value) noexcept nogil:
    cdef Term* element = scalar(x.builder, dtype, TF_DOUBLE, &value)
    if x.tensor.shape.rank == 0 and x.tensor.dtype != TF_RESOURCE:
        return element
    return apply("Fill", shape_of_term_as(x, TF_INT64), element)


cdef Term* zero_gradient(Term* x, TF_DataType dtype) noexcept nogil:
    return apply("ZerosLike", x) if x.tensor.dtype in (TF_VARIANT, TF_STRING) else filled_like(x, dtype, 0)


cdef Term* zeros_like(Term* x) noexcept nogil:
    return zero_gradient(x, x.tensor.dtype)


cdef Term* ones_like(Term* x) noexcept nogil:
    return filled_like(x, x.tensor.dtype, 1)


cdef Term* reshape_like(Term* value, Term* x) noexcept nogil:
    if x.tensor.size != UNKNOWN and x.tensor.dtype != TF_RESOURCE and shape_equal(&value.tensor.shape, &x.tensor.shape):
        return value
    return apply("Reshape", value, shape_of_term(x))


cdef int find_repeated_axes(const Shape* whole, const Shape* part, int64_t* axes) noexcept nogil:
    """How many there are, or UNKNOWN."""
    cdef int axis, count = 0, added = whole.rank - part.rank
    if not shape_is_known(part) or whole.rank == UNKNOWN:
        return UNKNOWN
    for axis in range(whole.rank):
        if whole.dims[axis] != 1 and (axis < added or part.dims[axis - added] == 1):
            axes[count] = axis
            count += 1
    return count


cdef Term* sum_to_shape_of(Term* gradient, Term* x) noexcept nogil:
    cdef int64_t axes[MAX_RANK]
    cdef int count = find_repeated_axes(&gradient.tensor.shape, &x.tensor.shape, axes)
    if count == UNKNOWN:
        gradient = apply("Sum", gradient,
                         nth(apply("BroadcastGradientArgs", shape_of_term(gradient), shape_of_term(x)), 1))
    elif count > 0:
        gradient = apply("Sum", gradient, int_vector(x.builder, TF_INT32, axes, count))
    return reshape_like(gradient, x)


cdef Term* sparse_term(Term* values, Term* rows, Term* whole_shape) noexcept nogil:
    cdef Term* term = term_of_handle(values.builder, values.handle)
    if builder_is_ok(values.builder):
        term.rows, term.whole_shape = rows, whole_shape
    return term


cdef Term* sparse_gradient(Term* values, Term* rows, Term* x) noexcept nogil:
    cdef Term* whole_shape = shape_of_term_as(x, TF_INT64)
    cdef int64_t one = 1, rest = -1
    cdef Term* row_shape
    if rows.tensor.shape.rank != 1:
        rows = apply("Reshape", rows, int_vector(x.builder, TF_INT32, &rest, 1))
        row_shape = apply("Slice", whole_shape, int_vector(x.builder, TF_INT32, &one, 1),
                          int_vector(x.builder, TF_INT32, &rest, 1))
        values = apply("Reshape", values, concat(shape_of_term_as(rows, TF_INT64), row_shape))
    return sparse_term(values, cast(rows, TF_INT64), whole_shape)


cdef Term* values_of(Term* gradient) noexcept nogil:
    return term_of_handle(gradient.builder, gradient.handle)


cdef Term* dense_gradient(Term* gradient) noexcept nogil:
    cdef Term* zero
    if gradient == NULL or gradient.rows == NULL:
        return gradient
    zero = int32_scalar(gradient.builder, 0)
    return apply("UnsortedSegmentSum", values_of(gradient), gradient.rows,
                 apply("GatherV2", gradient.whole_shape, zero, zero))


cdef Term* add_gradients(Term* a, Term* b) noexcept nogil:
    if a == NULL or b == NULL:
        return b if a == NULL else a
    if a.rows != NULL and b.rows != NULL:
        return sparse_term(concat(values_of(a), values_of(b)), concat(a.rows, b.rows), a.whole_shape)
    return apply(either(a.tensor.dtype == TF_VARIANT, "AddN", "AddV2"), dense_gradient(a), dense_gradient(b))
