"""Lists of tensors, in which loops keep their sequences. An item that was never set reads as zeros."""

from libc.stdint cimport int64_t
from libc.string cimport memset

from tfc._runtime.core.base cimport copy_bytes
from tfc._runtime.core.dtype cimport ALL_TYPES, dtype_is_plain, dtype_size
from tfc._runtime.core.objects cimport object_is_unshared, object_retain
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport (
    MAX_RANK, UNKNOWN, Shape, shape_check_rank, shape_from_dims, shape_is_known, shape_merge, shape_of_rank, shape_size,
    shape_text,
)
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport (
    Tensor, copy_elements, tensor_allocate, tensor_element, tensor_int, tensor_keep, tensor_release,
)
from tfc._runtime.core.tensor_list cimport (
    TensorList, tensor_list_copy, tensor_list_extend, tensor_list_item, tensor_list_new, tensor_list_of,
)
from tfc._runtime.ops.context cimport (
    allocate_output, attr_dtype, attr_int, check_rank, input_is_spare, input_value, merge_dim, scalar_shapes,
    share_output,
)
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OpContext
from tfc._runtime.ops.registry cimport define_op


cdef bint declared_shape(OpContext* ctx, int index, Shape* shape) noexcept nogil:
    """What an element_shape input says: -1 is an unknown size, or as a scalar an unknown rank."""
    cdef const Tensor* value = input_value(ctx, index)
    cdef int64_t dims[MAX_RANK]
    cdef int axis
    shape[0] = shape_of_rank(UNKNOWN)
    if not check_rank(ctx, index, 0, 1, "element_shape"):
        return False
    if value == NULL:
        return True
    if value.shape.rank == 0:
        return tensor_int(value, 0) == UNKNOWN or status_fail(ctx.status, TF_INVALID_ARGUMENT,
                                                              "a scalar element_shape must be -1")
    if not shape_check_rank(value.size, ctx.status):
        return False
    for axis in range(value.size):
        dims[axis] = tensor_int(value, axis)
    return shape_from_dims(shape, dims, value.size, ctx.status)


cdef bint merge_item_shape(OpContext* ctx, Shape* shape, const Shape* other) noexcept nogil:
    return shape_merge(shape, other) or status_fail(
        ctx.status, TF_INVALID_ARGUMENT, "the list's items cannot have both shape %s and shape %s",
        shape_text(shape).chars, shape_text(other).chars)


cdef bint settle_item_shape(OpContext* ctx, const TensorList* source, bint asks_items, Shape* shape) noexcept nogil:
    """Completes a shape from the list's own, and from its items if they must agree or nothing else tells."""
    cdef size_t i
    if not merge_item_shape(ctx, shape, &source.element_shape):
        return False
    for i in range(source.items.count if asks_items or not shape_is_known(shape) else 0):
        if tensor_list_item(source, i).data != NULL and not merge_item_shape(ctx, shape,
                                                                             &tensor_list_item(source, i).shape):
            return False
    return shape_is_known(shape) or status_fail(
        ctx.status, TF_INVALID_ARGUMENT, "no item is set, and their shape is known only as %s", shape_text(shape).chars)


cdef TensorList* input_list(OpContext* ctx) noexcept nogil:
    return tensor_list_of(ctx.inputs[0], attr_dtype(ctx, "element_dtype"), ctx.status)


cdef bint output_list(OpContext* ctx, TensorList* result) noexcept nogil:
    """Takes over the reference, unless it is NULL."""
    (<TensorList**>ctx.outputs[0].data)[0] = result
    return result != NULL


cdef bint check_index(OpContext* ctx, const TensorList* source, int64_t index) noexcept nogil:
    return 0 <= index < <int64_t>source.items.count or status_fail(
        ctx.status, TF_INVALID_ARGUMENT, "index %ld is outside a list of %zu items", index, source.items.count)


cdef void fill_with_zeros(Tensor* tensor, int64_t start, int64_t count) noexcept nogil:
    if dtype_is_plain(tensor.dtype):  # The others start out empty.
        memset(tensor_element(tensor, start), 0, count * dtype_size(tensor.dtype))


cdef bint reserve_shape(OpContext* ctx) noexcept nogil:
    return (check_rank(ctx, 0, 0, 1, "element_shape") and check_rank(ctx, 1, 0, 0, "num_elements")
            and scalar_shapes(ctx))


cdef bint reserve_compute(OpContext* ctx) noexcept nogil:
    cdef int64_t length = tensor_int(ctx.inputs[1], 0)
    cdef Shape shape
    if length < 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "a list cannot have %ld items", length)
    return (declared_shape(ctx, 0, &shape)
            and output_list(ctx, tensor_list_new(attr_dtype(ctx, "element_dtype"), &shape, length, ctx.status)))


cdef bint from_tensor_shape(OpContext* ctx) noexcept nogil:
    return (check_rank(ctx, 0, 1, MAX_RANK, "the tensor") and check_rank(ctx, 1, 0, 1, "element_shape")
            and scalar_shapes(ctx))


cdef bint from_tensor_compute(OpContext* ctx) noexcept nogil:
    cdef const Tensor* rows = ctx.inputs[0]
    cdef Shape declared, row_shape = shape_of_rank(rows.shape.rank - 1)
    cdef TensorList* result
    cdef Tensor* item
    cdef int64_t i
    copy_bytes(row_shape.dims, &rows.shape.dims[1], row_shape.rank * sizeof(int64_t))
    if not (declared_shape(ctx, 1, &declared) and merge_item_shape(ctx, &row_shape, &declared)):
        return False
    result = tensor_list_new(rows.dtype, &declared, rows.shape.dims[0], ctx.status)
    if not output_list(ctx, result):
        return False
    for i in range(rows.shape.dims[0]):
        item = tensor_list_item(result, i)
        if not (tensor_allocate(item, rows.dtype, &row_shape, ctx.status)
                and copy_elements(rows.dtype, item.data, tensor_element(rows, i * item.size), item.size, ctx.status)):
            return False
    return True


cdef bint get_item_shape(OpContext* ctx) noexcept nogil:
    return check_rank(ctx, 1, 0, 0, "the index") and declared_shape(ctx, 2, &ctx.outputs[0].shape)


cdef bint get_item_compute(OpContext* ctx) noexcept nogil:
    cdef const TensorList* source = input_list(ctx)
    cdef int64_t index = tensor_int(ctx.inputs[1], 0)
    cdef const Tensor* item
    cdef Shape shape
    if source == NULL or not (check_index(ctx, source, index) and declared_shape(ctx, 2, &shape)):
        return False
    item = tensor_list_item(source, index)
    if item.data != NULL:
        return merge_item_shape(ctx, &shape, &item.shape) and share_output(ctx, 0, item)
    if not (settle_item_shape(ctx, source, False, &shape) and allocate_output(ctx, 0, &shape)):
        return False
    fill_with_zeros(ctx.outputs, 0, ctx.outputs[0].size)
    return True


cdef bint set_item_shape(OpContext* ctx) noexcept nogil:
    return check_rank(ctx, 1, 0, 0, "the index") and scalar_shapes(ctx)


cdef bint set_item_compute(OpContext* ctx) noexcept nogil:
    cdef TensorList* target = input_list(ctx)
    cdef int64_t index = tensor_int(ctx.inputs[1], 0)
    cdef bint may_grow = attr_int(ctx, "resize_if_index_out_of_bounds")
    cdef Shape shape = ctx.inputs[2].shape
    if target == NULL or not merge_item_shape(ctx, &shape, &target.element_shape):
        return False
    if input_is_spare(ctx, 0) and object_is_unshared(target):  # Otherwise filling a list would take quadratic time.
        object_retain(target)
    else:
        target = tensor_list_copy(target, ctx.status)
    if not (output_list(ctx, target) and (not may_grow or tensor_list_extend(target, index + 1, ctx.status))
            and check_index(ctx, target, index)):
        return False
    tensor_release(tensor_list_item(target, index))
    return tensor_keep(tensor_list_item(target, index), ctx.inputs[2], ctx.status)


cdef bint stacked_shape(OpContext* ctx, int64_t length, const Shape* item, Shape* shape) noexcept nogil:
    if item.rank == UNKNOWN:
        return True
    if not shape_check_rank(item.rank + 1, ctx.status):
        return False
    shape[0] = shape_of_rank(item.rank + 1)
    shape.dims[0] = length
    copy_bytes(&shape.dims[1], item.dims, item.rank * sizeof(int64_t))
    return True


cdef bint stack_shape(OpContext* ctx) noexcept nogil:
    cdef int64_t length = attr_int(ctx, "num_elements")
    cdef Shape item
    if length < UNKNOWN:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "a list cannot have %ld items", length)
    return declared_shape(ctx, 1, &item) and stacked_shape(ctx, length, &item, &ctx.outputs[0].shape)


cdef bint stack_compute(OpContext* ctx) noexcept nogil:
    cdef const TensorList* source = input_list(ctx)
    cdef int64_t i, size, length = attr_int(ctx, "num_elements")
    cdef Tensor* stacked = ctx.outputs
    cdef Shape item, shape
    if not (source != NULL and merge_dim(ctx, &length, source.items.count, "num_elements and the list's length")
            and declared_shape(ctx, 1, &item) and settle_item_shape(ctx, source, True, &item)
            and stacked_shape(ctx, length, &item, &shape) and allocate_output(ctx, 0, &shape)):
        return False
    size = shape_size(&item)
    for i in range(length):
        if tensor_list_item(source, i).data == NULL:
            fill_with_zeros(stacked, i * size, size)
        elif not copy_elements(stacked.dtype, tensor_element(stacked, i * size), tensor_list_item(source, i).data, size,
                               ctx.status):
            return False
    return True


cdef public void define_tensor_list_ops() noexcept nogil:
    define_op("TensorListReserve", reserve_shape, reserve_compute, ALL_TYPES, 0)
    define_op("TensorListFromTensor", from_tensor_shape, from_tensor_compute, ALL_TYPES, 0)
    define_op("TensorListGetItem", get_item_shape, get_item_compute, ALL_TYPES, OP_OWN_OUTPUTS)
    define_op("TensorListSetItem", set_item_shape, set_item_compute, ALL_TYPES, 0)
    define_op("TensorListStack", stack_shape, stack_compute, ALL_TYPES, OP_OWN_OUTPUTS)
