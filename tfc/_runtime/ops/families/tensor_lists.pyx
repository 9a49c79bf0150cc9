"""Lists of tensors, in which loops keep their sequences, item by item. An item that was never set reads as zeros."""

from libc.stdint cimport int64_t

from tfc._runtime.core.dtype cimport ALL_TYPES
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_is_known, shape_of_rank, shape_of_vector
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_int, tensor_keep, tensor_release, tensor_set_int
from tfc._runtime.core.tensor_list cimport (
    TensorList, tensor_list_check_index, tensor_list_extend, tensor_list_item, tensor_list_new, tensor_list_push,
    tensor_list_truncate,
)
from tfc._runtime.ops.context cimport (
    allocate_output, attr_dtype, attr_int, check_rank, scalar_shapes, share_output, unknown_shapes,
)
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OpContext
from tfc._runtime.ops.list_items cimport (
    input_as_item_shape, input_list, item_of_zeros, item_shape_merge, output_changed_list, output_list,
)
from tfc._runtime.ops.registry cimport define_op


cdef bint check_length(OpContext* ctx, int64_t length) noexcept nogil:
    return length >= 0 or status_fail(ctx.status, TF_INVALID_ARGUMENT, "a list cannot have %ld items", length)


cdef bint new_list_shape(OpContext* ctx) noexcept nogil:
    return (check_rank(ctx, 0, 0, 1, "element_shape") and check_rank(ctx, 1, 0, 0, "the number of items")
            and scalar_shapes(ctx))


cdef TensorList* output_new_list(OpContext* ctx, int64_t length) noexcept nogil:
    cdef Shape shape
    if not (check_length(ctx, length) and input_as_item_shape(ctx, 0, &shape)):
        return NULL
    return output_list(ctx, tensor_list_new(attr_dtype(ctx, "element_dtype"), &shape, length, ctx.status))


cdef bint reserve_compute(OpContext* ctx) noexcept nogil:
    return output_new_list(ctx, tensor_int(ctx.inputs[1], 0)) != NULL


cdef bint empty_compute(OpContext* ctx) noexcept nogil:
    cdef TensorList* result = output_new_list(ctx, 0)
    if result != NULL:
        result.push_limit = tensor_int(ctx.inputs[1], 0)
    return result != NULL


cdef bint length_compute(OpContext* ctx) noexcept nogil:
    cdef const TensorList* source = input_list(ctx)
    if source != NULL:
        tensor_set_int(ctx.outputs, 0, source.items.count)
    return source != NULL


cdef bint element_shape_compute(OpContext* ctx) noexcept nogil:
    cdef const TensorList* source = input_list(ctx)
    cdef const Shape* declared
    cdef Shape shape
    cdef int axis
    if source == NULL:
        return False
    declared = &source.element_shape
    shape = shape_of_rank(0) if declared.rank == UNKNOWN else shape_of_vector(declared.rank)
    if not allocate_output(ctx, 0, &shape):
        return False
    for axis in range(ctx.outputs[0].size):
        tensor_set_int(ctx.outputs, axis, UNKNOWN if declared.rank == UNKNOWN else declared.dims[axis])
    return True


cdef bint output_item(OpContext* ctx, int output, const TensorList* source, size_t index, Shape* shape) noexcept nogil:
    """Zeros for an item that is not set take their shape from the other items if nothing else tells it."""
    cdef const Tensor* item = tensor_list_item(source, index)
    cdef size_t i
    if item.data != NULL:
        return item_shape_merge(ctx, shape, &item.shape) and share_output(ctx, output, item)
    if not item_shape_merge(ctx, shape, &source.element_shape):
        return False
    for i in range(0 if shape_is_known(shape) else source.items.count):
        item = tensor_list_item(source, i)
        if item.data != NULL and not item_shape_merge(ctx, shape, &item.shape):
            return False
    return item_of_zeros(ctx, shape, source.dtype, &ctx.outputs[output])


cdef bint get_item_shape(OpContext* ctx) noexcept nogil:
    return check_rank(ctx, 1, 0, 0, "the index") and input_as_item_shape(ctx, 2, &ctx.outputs[0].shape)


cdef bint get_item_compute(OpContext* ctx) noexcept nogil:
    cdef const TensorList* source = input_list(ctx)
    cdef int64_t index = tensor_int(ctx.inputs[1], 0)
    cdef Shape shape
    return (source != NULL and tensor_list_check_index(source, index, ctx.status)
            and input_as_item_shape(ctx, 2, &shape) and output_item(ctx, 0, source, index, &shape))


cdef bint store_item(OpContext* ctx, TensorList* target, int64_t index, const Tensor* value) noexcept nogil:
    cdef Shape shape = value.shape
    if not (item_shape_merge(ctx, &shape, &target.element_shape)
            and tensor_list_check_index(target, index, ctx.status)):
        return False
    tensor_release(tensor_list_item(target, index))
    return tensor_keep(tensor_list_item(target, index), value, ctx.status)


cdef bint set_item_shape(OpContext* ctx) noexcept nogil:
    return check_rank(ctx, 1, 0, 0, "the index") and scalar_shapes(ctx)


cdef bint set_item_compute(OpContext* ctx) noexcept nogil:
    cdef TensorList* target = output_changed_list(ctx)
    cdef int64_t index = tensor_int(ctx.inputs[1], 0)
    cdef bint may_grow = attr_int(ctx, "resize_if_index_out_of_bounds")
    return (target != NULL and (not may_grow or tensor_list_extend(target, index + 1, ctx.status))
            and store_item(ctx, target, index, ctx.inputs[2]))


cdef bint push_compute(OpContext* ctx) noexcept nogil:
    cdef TensorList* target = output_changed_list(ctx)
    return (target != NULL and tensor_list_push(target, ctx.status)
            and store_item(ctx, target, target.items.count - 1, ctx.inputs[1]))


cdef bint pop_shape(OpContext* ctx) noexcept nogil:
    return scalar_shapes(ctx) and input_as_item_shape(ctx, 1, &ctx.outputs[1].shape)


cdef bint pop_compute(OpContext* ctx) noexcept nogil:
    cdef TensorList* target = output_changed_list(ctx)
    cdef Shape shape
    if target == NULL:
        return False
    if target.items.count == 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the list is empty")
    if not (input_as_item_shape(ctx, 1, &shape) and output_item(ctx, 1, target, target.items.count - 1, &shape)):
        return False
    tensor_list_truncate(target, target.items.count - 1)
    return True


cdef bint resize_shape(OpContext* ctx) noexcept nogil:
    return check_rank(ctx, 1, 0, 0, "the size") and scalar_shapes(ctx)


cdef bint resize_compute(OpContext* ctx) noexcept nogil:
    cdef TensorList* target = output_changed_list(ctx)
    cdef int64_t length = tensor_int(ctx.inputs[1], 0)
    if target == NULL or not check_length(ctx, length):
        return False
    tensor_list_truncate(target, length)
    return tensor_list_extend(target, length, ctx.status)


cdef public void define_tensor_list_ops() noexcept nogil:
    define_op("EmptyTensorList", new_list_shape, empty_compute, ALL_TYPES, 0)
    define_op("TensorListReserve", new_list_shape, reserve_compute, ALL_TYPES, 0)
    define_op("TensorListLength", scalar_shapes, length_compute, ALL_TYPES, 0)
    define_op("TensorListElementShape", unknown_shapes, element_shape_compute, ALL_TYPES, OP_OWN_OUTPUTS)
    define_op("TensorListGetItem", get_item_shape, get_item_compute, ALL_TYPES, OP_OWN_OUTPUTS)
    define_op("TensorListSetItem", set_item_shape, set_item_compute, ALL_TYPES, 0)
    define_op("TensorListPushBack", scalar_shapes, push_compute, ALL_TYPES, 0)
    define_op("TensorListPopBack", pop_shape, pop_compute, ALL_TYPES, OP_OWN_OUTPUTS)
    define_op("TensorListResize", resize_shape, resize_compute, ALL_TYPES, 0)
