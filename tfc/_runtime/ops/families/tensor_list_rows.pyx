"""Ops that cut a tensor into the items of a list along its first axis, or join items into one tensor."""

from libc.stdint cimport int64_t

from tfc._runtime.core.dtype cimport ALL_TYPES
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport MAX_RANK, UNKNOWN, Shape, shape_of_rank, shape_of_vector, shape_size
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_int, tensor_release, tensor_set_int
from tfc._runtime.core.tensor_list cimport (
    TensorList, tensor_list_check_index, tensor_list_extend, tensor_list_item, tensor_list_new,
)
from tfc._runtime.ops.context cimport allocate_output, attr_int, attr_named, check_rank, merge_dim, scalar_shapes
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OpContext
from tfc._runtime.ops.list_items cimport (
    check_one_per_row, check_split_lengths, input_as_item_shape, input_list, item_of_part, item_shape_merge,
    item_shape_of_rows, item_shape_stacked, items_concatenate, items_stack, output_changed_list, output_list,
)
from tfc._runtime.ops.registry cimport define_op


cdef TensorList* output_list_for(OpContext* ctx, int shape_index, int64_t length) noexcept nogil:
    cdef Shape declared
    if not input_as_item_shape(ctx, shape_index, &declared):
        return NULL
    return output_list(ctx, tensor_list_new(ctx.inputs[0].dtype, &declared, length, ctx.status))


cdef bint store_rows(OpContext* ctx, TensorList* target, const Tensor* rows, const Tensor* indices,
                     bint may_grow) noexcept nogil:
    """Without indices, the rows go in order."""
    cdef int64_t i, index
    cdef Shape shape
    if not (target != NULL and item_shape_of_rows(ctx, &rows.shape, &shape)
            and item_shape_merge(ctx, &shape, &target.element_shape)):
        return False
    for i in range(rows.shape.dims[0]):
        index = i if indices == NULL else tensor_int(indices, i)
        if not ((not may_grow or tensor_list_extend(target, index + 1, ctx.status))
                and tensor_list_check_index(target, index, ctx.status)):
            return False
        tensor_release(tensor_list_item(target, index))
        if not item_of_part(ctx, &shape, rows, i * shape_size(&shape), tensor_list_item(target, index)):
            return False
    return True


cdef bint from_tensor_shape(OpContext* ctx) noexcept nogil:
    return (check_rank(ctx, 0, 1, MAX_RANK, "the tensor") and check_rank(ctx, 1, 0, 1, "element_shape")
            and scalar_shapes(ctx))


cdef bint from_tensor_compute(OpContext* ctx) noexcept nogil:
    return store_rows(ctx, output_list_for(ctx, 1, ctx.inputs[0].shape.dims[0]), ctx.inputs[0], NULL, False)


cdef bint scatter_shape(OpContext* ctx) noexcept nogil:
    return (check_one_per_row(ctx, 1, 0) and (ctx.input_count < 4 or check_rank(ctx, 3, 0, 0, "num_elements"))
            and scalar_shapes(ctx))


cdef bint scatter_compute(OpContext* ctx) noexcept nogil:
    cdef int64_t length = UNKNOWN if ctx.input_count < 4 else tensor_int(ctx.inputs[3], 0)
    if length < UNKNOWN:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "a list cannot have %ld items", length)
    return store_rows(ctx, output_list_for(ctx, 2, length), ctx.inputs[0], ctx.inputs[1], length == UNKNOWN)


cdef bint scatter_into_shape(OpContext* ctx) noexcept nogil:
    return check_one_per_row(ctx, 2, 1) and scalar_shapes(ctx)


cdef bint scatter_into_compute(OpContext* ctx) noexcept nogil:
    return store_rows(ctx, output_changed_list(ctx), ctx.inputs[1], ctx.inputs[2], True)


cdef bint split_shape(OpContext* ctx) noexcept nogil:
    return check_rank(ctx, 2, 1, 1, "lengths") and from_tensor_shape(ctx)


cdef bint split_compute(OpContext* ctx) noexcept nogil:
    cdef const Tensor* whole = ctx.inputs[0]
    cdef const Tensor* lengths = ctx.inputs[2]
    cdef TensorList* target = output_list_for(ctx, 1, lengths.size)
    cdef Shape row, declared_row, shape = whole.shape
    cdef int64_t i, start = 0
    if not (target != NULL and item_shape_of_rows(ctx, &whole.shape, &row)
            and item_shape_of_rows(ctx, &target.element_shape, &declared_row)
            and item_shape_merge(ctx, &row, &declared_row) and check_split_lengths(ctx, lengths, whole)):
        return False
    for i in range(lengths.size):
        shape.dims[0] = tensor_int(lengths, i)
        if not item_of_part(ctx, &shape, whole, start, tensor_list_item(target, i)):
            return False
        start += shape_size(&shape)
    return True


cdef bint stack_shape(OpContext* ctx) noexcept nogil:
    cdef int64_t length = attr_int(ctx, "num_elements")
    cdef Shape item
    if length < UNKNOWN:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "a list cannot have %ld items", length)
    return input_as_item_shape(ctx, 1, &item) and item_shape_stacked(ctx, length, &item, &ctx.outputs[0].shape)


cdef bint stack_compute(OpContext* ctx) noexcept nogil:
    cdef const TensorList* source = input_list(ctx)
    cdef int64_t length = attr_int(ctx, "num_elements")
    cdef Shape item
    return (source != NULL and merge_dim(ctx, &length, source.items.count, "num_elements and the list's length")
            and input_as_item_shape(ctx, 1, &item) and items_stack(ctx, source, NULL, &item))


cdef bint gather_shape(OpContext* ctx) noexcept nogil:
    cdef Shape item
    return (input_as_item_shape(ctx, 2, &item)
            and item_shape_stacked(ctx, ctx.inputs[1].size, &item, &ctx.outputs[0].shape))


cdef bint gather_compute(OpContext* ctx) noexcept nogil:
    cdef const TensorList* source = input_list(ctx)
    cdef Shape item
    cdef int64_t i
    for i in range(0 if source == NULL else ctx.inputs[1].size):
        if not tensor_list_check_index(source, tensor_int(ctx.inputs[1], i), ctx.status):
            return False
    return source != NULL and input_as_item_shape(ctx, 2, &item) and items_stack(ctx, source, ctx.inputs[1], &item)


cdef bint concat_item_shape(OpContext* ctx, Shape* item) noexcept nogil:
    if ctx.input_count > 1:
        return input_as_item_shape(ctx, 1, item)
    item[0] = attr_named(ctx, "element_shape").values.shapes[0]
    item.dims[0] = UNKNOWN
    return True


cdef bint concat_shape(OpContext* ctx) noexcept nogil:
    cdef Shape item, row
    ctx.outputs[1].shape = shape_of_rank(1)
    return (concat_item_shape(ctx, &item) and item_shape_of_rows(ctx, &item, &row)
            and item_shape_stacked(ctx, UNKNOWN, &row, &ctx.outputs[0].shape))


cdef int64_t common_length(const TensorList* source) noexcept nogil:
    """Of the first axes of the items that are set, or UNKNOWN."""
    cdef int64_t length = UNKNOWN
    cdef const Tensor* item
    cdef size_t i
    for i in range(source.items.count):
        item = tensor_list_item(source, i)
        if item.data != NULL and item.shape.rank > 0:
            if length != UNKNOWN and length != item.shape.dims[0]:
                return UNKNOWN
            length = item.shape.dims[0]
    return length


cdef bint output_lengths(OpContext* ctx, const TensorList* source, int64_t declared) noexcept nogil:
    """An item that is not set is as long as leading_dims says, or else as all the others."""
    cdef int64_t i, length, usual = common_length(source) if declared == UNKNOWN else declared
    cdef Shape shape = shape_of_vector(source.items.count)
    cdef const Tensor* item
    if not allocate_output(ctx, 1, &shape):
        return False
    for i in range(shape.dims[0]):
        item = tensor_list_item(source, i)
        length = usual
        if item.data != NULL:
            length = item.shape.dims[0] if item.shape.rank > 0 else 0
            if not merge_dim(ctx, &length, declared, "an item's length and that of element_shape"):
                return False
        elif ctx.input_count > 1 and i < ctx.inputs[2].size:
            length = tensor_int(ctx.inputs[2], i)
        if length < 0:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "item %ld is not set, and has no known length", i)
        tensor_set_int(&ctx.outputs[1], i, length)
    return True


cdef bint concat_compute(OpContext* ctx) noexcept nogil:
    cdef const TensorList* source = input_list(ctx)
    cdef Shape item, row
    return (source != NULL and concat_item_shape(ctx, &item) and item_shape_merge(ctx, &item, &source.element_shape)
            and item_shape_of_rows(ctx, &item, &row)
            and output_lengths(ctx, source, UNKNOWN if item.rank == UNKNOWN else item.dims[0])
            and items_concatenate(ctx, source, &row))


cdef public void define_tensor_list_row_ops() noexcept nogil:
    define_op("TensorListFromTensor", from_tensor_shape, from_tensor_compute, ALL_TYPES, 0)
    define_op("TensorListScatter", scatter_shape, scatter_compute, ALL_TYPES, 0)
    define_op("TensorListScatterV2", scatter_shape, scatter_compute, ALL_TYPES, 0)
    define_op("TensorListScatterIntoExistingList", scatter_into_shape, scatter_into_compute, ALL_TYPES, 0)
    define_op("TensorListSplit", split_shape, split_compute, ALL_TYPES, 0)
    define_op("TensorListStack", stack_shape, stack_compute, ALL_TYPES, OP_OWN_OUTPUTS)
    define_op("TensorListGather", gather_shape, gather_compute, ALL_TYPES, OP_OWN_OUTPUTS)
    define_op("TensorListConcat", concat_shape, concat_compute, ALL_TYPES, OP_OWN_OUTPUTS)
    define_op("TensorListConcatV2", concat_shape, concat_compute, ALL_TYPES, OP_OWN_OUTPUTS)
