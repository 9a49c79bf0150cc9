from libc.stdint cimport int64_t

from tfc._runtime.core.attribute cimport Attr, attrs_find
from tfc._runtime.core.base cimport Slice, compute_scratch, saturating_mul, slice_of
from tfc._runtime.core.dtype cimport dtype_name
from tfc._runtime.core.objects cimport object_is_unshared
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_check, shape_check_rank, shape_of_rank, shape_text
from tfc._runtime.core.status cimport allocated, status_fail
from tfc._runtime.core.tensor cimport (
    Storage, Tensor, storage_is_clients, tensor_allocate_data, tensor_clone, tensor_int, tensor_share,
)
from tfc._runtime.ops.kernel cimport MAX_EXPIRING_INPUTS, OpContext


cdef Attr absent_attr


cdef const Attr* attr_named(const OpContext* ctx, const char* name) noexcept nogil:
    cdef const Attr* attr = attrs_find(ctx.attrs, slice_of(name))
    if attr == NULL:
        return &absent_attr
    return attr


cdef float attr_float(const OpContext* ctx, const char* name) noexcept nogil:
    cdef const Attr* attr = attr_named(ctx, name)
    return attr.values.floats[0] if attr.count else 0


cdef Slice attr_string(const OpContext* ctx, const char* name) noexcept nogil:
    cdef const Attr* attr = attr_named(ctx, name)
    return attr.values.strings[0] if attr.count else slice_of("")


cdef bint check_rank(OpContext* ctx, int index, int least, int most, const char* what) noexcept nogil:
    cdef const Shape* shape = input_shape(ctx, index)
    cdef const char* bound = "at least " if shape.rank < least else "at most "
    if shape.rank == UNKNOWN or least <= shape.rank <= most:
        return True
    if least == most:
        bound = ""
    return status_fail(ctx.status, TF_INVALID_ARGUMENT, "%s must have rank %s%d, but has shape %s", what, bound,
                       least if shape.rank < least else most, shape_text(shape).chars)


cdef bint input_with_rank(OpContext* ctx, int index, int rank, const char* what, Shape* shape) noexcept nogil:
    if not (shape_check_rank(rank, ctx.status) and check_rank(ctx, index, rank, rank, what)):
        return False
    shape[0] = shape_of_rank(rank) if input_shape(ctx, index).rank == UNKNOWN else ctx.inputs[index].shape
    return True


cdef bint input_as_shape(OpContext* ctx, int index, const char* what, Shape* shape) noexcept nogil:
    cdef const Tensor* dims = input_value(ctx, index)
    cdef int axis
    if not (check_rank(ctx, index, 1, 1, what) and shape_check_rank(ctx.inputs[index].size, ctx.status)):
        return False
    shape[0] = shape_of_rank(<int>ctx.inputs[index].size)
    if dims == NULL:
        return True
    for axis in range(shape.rank):
        shape.dims[axis] = tensor_int(dims, axis)
        if shape.dims[axis] < 0:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "%s cannot hold the negative size %ld", what,
                               shape.dims[axis])
    return shape_check(shape, ctx.status)


cdef bint merge_dim(OpContext* ctx, int64_t* dim, int64_t other, const char* what) noexcept nogil:
    if dim[0] == UNKNOWN:
        dim[0] = other
    if other == UNKNOWN or other == dim[0]:
        return True
    return status_fail(ctx.status, TF_INVALID_ARGUMENT, "%s must be equal, but are %ld and %ld", what, dim[0], other)


cdef bint broadcast_shapes(OpContext* ctx, const Shape* a, const Shape* b, Shape* result) noexcept nogil:
    cdef Shape both = shape_of_rank(UNKNOWN if min(a.rank, b.rank) == UNKNOWN else max(a.rank, b.rank))
    cdef int64_t left, right
    cdef int back
    for back in range(1, both.rank + 1):
        left = a.dims[a.rank - back] if back <= a.rank else 1
        right = b.dims[b.rank - back] if back <= b.rank else 1
        if left == right or right == 1 or (right == UNKNOWN and left != 1):
            both.dims[both.rank - back] = left
        elif left == 1 or left == UNKNOWN:
            both.dims[both.rank - back] = right
        else:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "shapes %s and %s cannot be broadcast together",
                               shape_text(a).chars, shape_text(b).chars)
    result[0] = both
    return True


cdef bint resolve_axis(OpContext* ctx, int64_t axis, int rank, int* resolved) noexcept nogil:
    if not -rank <= axis < rank:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "axis %ld is out of range for rank %d", axis, rank)
    resolved[0] = <int>(axis + rank if axis < 0 else axis)
    return True


cdef bint same_shape_as_input(OpContext* ctx) noexcept nogil:
    return set_output_shape(ctx, 0, input_shape(ctx, 0))


cdef bint scalar_shapes(OpContext* ctx) noexcept nogil:
    cdef int i
    for i in range(ctx.output_count):
        ctx.outputs[i].shape.rank = 0
    return True


cdef bint unknown_shapes(OpContext* ctx) noexcept nogil:
    return True


cdef bint allocate_output(OpContext* ctx, int index, const Shape* shape) noexcept nogil:
    ctx.outputs[index].shape = shape[0]
    return tensor_allocate_data(&ctx.outputs[index], ctx.status)


cdef bint share_output(OpContext* ctx, int index, const Tensor* value) noexcept nogil:
    if value.dtype != ctx.outputs[index].dtype:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "output %d should be %s, but is %s", index,
                           dtype_name(ctx.outputs[index].dtype), dtype_name(value.dtype))
    if value.storage == NULL:
        return tensor_clone(&ctx.outputs[index], value, ctx.status)
    tensor_share(&ctx.outputs[index], value)
    return True


cdef bint input_is_spare(const OpContext* ctx, int index) noexcept nogil:
    cdef const Storage* storage = ctx.inputs[index].storage
    return (index < MAX_EXPIRING_INPUTS and ctx.expiring_inputs >> index & 1 and storage != NULL
            and object_is_unshared(storage) and not storage_is_clients(storage))


cdef void* scratch_array(OpContext* ctx, size_t count, size_t item_size) noexcept nogil:
    cdef void* items = compute_scratch(ctx.compute, saturating_mul(count, item_size))
    allocated(items != NULL, ctx.status)
    return items
