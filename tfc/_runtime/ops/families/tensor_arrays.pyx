"""TF1's TensorArray ops. Their scalar "flow" tensors carry no information, and only put the ops in order."""

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport mutex_lock, mutex_unlock
from tfc._runtime.core.dtype cimport ALL_TYPES, dtype_name
from tfc._runtime.core.objects cimport OBJECT_TENSOR_ARRAY, object_release, object_retain
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_UNIMPLEMENTED, TF_DataType
from tfc._runtime.core.shape cimport (
    MAX_RANK, UNKNOWN, Shape, shape_is_known, shape_of_rank, shape_of_vector, shape_size, shape_text,
)
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_element, tensor_int, tensor_of_type, tensor_set_int
from tfc._runtime.core.tensor_list cimport TensorList, tensor_list_item, tensor_list_new
from tfc._runtime.ops.context cimport (
    allocate_output, attr_dtype, attr_int, attr_named, attr_string, check_rank, input_shape, merge_dim, scalar_shapes,
    unknown_shapes,
)
from tfc._runtime.ops.handles cimport input_resource, output_resource
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OP_READS_RESOURCE, OpContext
from tfc._runtime.ops.list_items cimport (
    check_one_per_row, check_split_lengths, item_shape_merge, item_shape_of_rows, item_shape_stacked, items_concatenate,
    items_stack,
)
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.tensor_array cimport (
    TensorArray, tensor_array_close, tensor_array_gradient, tensor_array_new, tensor_array_read, tensor_array_write,
)


ctypedef bint (*ArrayAction)(OpContext* ctx, TensorArray* array) noexcept nogil


cdef bint with_array(OpContext* ctx, ArrayAction action) noexcept nogil:
    cdef TensorArray* array = <TensorArray*>input_resource(ctx, OBJECT_TENSOR_ARRAY, "a TensorArray")
    cdef TF_DataType dtype = attr_dtype(ctx, "T") or attr_dtype(ctx, "dtype")
    if array == NULL:
        return False
    if dtype and dtype != array.dtype:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the array holds %s, not %s", dtype_name(array.dtype),
                           dtype_name(dtype))
    mutex_lock(&array.lock)
    try:
        if array.is_closed:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the array has been closed")
        return action(ctx, array)
    finally:
        mutex_unlock(&array.lock)


cdef const Shape* attr_shape(const OpContext* ctx, const char* name) noexcept nogil:
    return attr_named(ctx, name).values.shapes


cdef bint output_flow(OpContext* ctx) noexcept nogil:
    (<float*>ctx.outputs[ctx.output_count - 1].data)[0] = 0
    return True


cdef bint handle_and_flow_shapes(OpContext* ctx) noexcept nogil:
    """Graphs declare these handles to have two elements. The second is empty."""
    scalar_shapes(ctx)
    ctx.outputs[0].shape = shape_of_vector(2)
    return True


cdef bint new_shape(OpContext* ctx) noexcept nogil:
    return check_rank(ctx, 0, 0, 0, "the size") and handle_and_flow_shapes(ctx)


cdef bint new_compute(OpContext* ctx) noexcept nogil:
    cdef int64_t length = tensor_int(ctx.inputs[0], 0)
    cdef TensorArray* array
    if length < 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "an array cannot have %ld items", length)
    array = tensor_array_new(attr_dtype(ctx, "dtype"), attr_shape(ctx, "element_shape"), length, ctx.status)
    if not output_resource(ctx, array):
        return False
    array.may_grow = attr_int(ctx, "dynamic_size")
    array.clears_after_read = attr_int(ctx, "clear_after_read")
    array.has_identical_shapes = attr_int(ctx, "identical_element_shapes")
    return output_flow(ctx)


cdef bint find_gradient(OpContext* ctx, TensorArray* array) noexcept nogil:
    return output_resource(ctx, object_retain(tensor_array_gradient(array, attr_string(ctx, "source"), ctx.status)))


cdef bint gradient_compute(OpContext* ctx) noexcept nogil:
    return with_array(ctx, find_gradient) and output_flow(ctx)


cdef bint count_items(OpContext* ctx, TensorArray* array) noexcept nogil:
    tensor_set_int(ctx.outputs, 0, array.slots.count)
    return True


cdef bint size_compute(OpContext* ctx) noexcept nogil:
    return with_array(ctx, count_items)


cdef bint close_compute(OpContext* ctx) noexcept nogil:
    cdef TensorArray* array = <TensorArray*>input_resource(ctx, OBJECT_TENSOR_ARRAY, "a TensorArray")
    if array != NULL:
        mutex_lock(&array.lock)
        tensor_array_close(array)
        mutex_unlock(&array.lock)
    return array != NULL


cdef bint read_shape(OpContext* ctx) noexcept nogil:
    return check_rank(ctx, 1, 0, 0, "the index")


cdef bint read_item(OpContext* ctx, TensorArray* array) noexcept nogil:
    return tensor_array_read(ctx, array, tensor_int(ctx.inputs[1], 0), ctx.outputs)


cdef bint read_compute(OpContext* ctx) noexcept nogil:
    return with_array(ctx, read_item)


cdef bint write_shape(OpContext* ctx) noexcept nogil:
    return read_shape(ctx) and scalar_shapes(ctx)


cdef bint write_item(OpContext* ctx, TensorArray* array) noexcept nogil:
    return tensor_array_write(ctx, array, tensor_int(ctx.inputs[1], 0), ctx.inputs[2])


cdef bint write_compute(OpContext* ctx) noexcept nogil:
    return with_array(ctx, write_item) and output_flow(ctx)


cdef bint write_part(OpContext* ctx, TensorArray* array, int64_t index, const Tensor* whole, int64_t start,
                     const Shape* shape) noexcept nogil:
    cdef Tensor part = tensor_of_type(whole.dtype, shape)
    part.data = tensor_element(whole, start)
    return tensor_array_write(ctx, array, index, &part)


cdef bint scatter_shape(OpContext* ctx) noexcept nogil:
    return check_one_per_row(ctx, 1, 2) and scalar_shapes(ctx)


cdef bint write_rows(OpContext* ctx, TensorArray* array) noexcept nogil:
    cdef Shape row
    cdef int64_t i
    if not item_shape_of_rows(ctx, input_shape(ctx, 2), &row):
        return False
    for i in range(ctx.inputs[1].size):
        if not write_part(ctx, array, tensor_int(ctx.inputs[1], i), ctx.inputs[2], i * shape_size(&row), &row):
            return False
    return True


cdef bint scatter_compute(OpContext* ctx) noexcept nogil:
    return with_array(ctx, write_rows) and output_flow(ctx)


cdef bint split_shape(OpContext* ctx) noexcept nogil:
    return check_rank(ctx, 1, 1, MAX_RANK, "the value") and check_rank(ctx, 2, 1, 1, "lengths") and scalar_shapes(ctx)


cdef bint write_pieces(OpContext* ctx, TensorArray* array) noexcept nogil:
    cdef const Tensor* lengths = ctx.inputs[2]
    cdef int64_t i, start = 0, count = array.slots.count
    cdef Shape shape = ctx.inputs[1].shape
    if array.may_grow:
        count = max(count, lengths.size)
    if not (merge_dim(ctx, &count, lengths.size, "the numbers of items and of lengths")
            and check_split_lengths(ctx, lengths, ctx.inputs[1])):
        return False
    for i in range(count):
        shape.dims[0] = tensor_int(lengths, i)
        if not write_part(ctx, array, i, ctx.inputs[1], start, &shape):
            return False
        start += shape_size(&shape)
    return True


cdef bint split_compute(OpContext* ctx) noexcept nogil:
    return with_array(ctx, write_pieces) and output_flow(ctx)


cdef TensorList* read_items(OpContext* ctx, TensorArray* array, const Tensor* indices,
                            const Shape* declared) noexcept nogil:
    """A new list of those that the indices name, or of all. Only the declared shape can describe none."""
    cdef int64_t i, count = <int64_t>array.slots.count if indices == NULL else indices.size
    cdef TensorList* items
    if count == 0 and not shape_is_known(declared):
        status_fail(ctx.status, TF_UNIMPLEMENTED, "there are no items, and their shape is known only as %s",
                    shape_text(declared).chars)
        return NULL
    items = tensor_list_new(array.dtype, &array.element_shape, count, ctx.status)
    for i in range(0 if items == NULL else count):
        if not tensor_array_read(ctx, array, i if indices == NULL else tensor_int(indices, i),
                                 tensor_list_item(items, i)):
            object_release(items)
            return NULL
    return items


cdef bint gather_shape(OpContext* ctx) noexcept nogil:
    return (check_rank(ctx, 1, 1, 1, "indices")
            and item_shape_stacked(ctx, ctx.inputs[1].size, attr_shape(ctx, "element_shape"), &ctx.outputs[0].shape))


cdef bint stack_items(OpContext* ctx, TensorArray* array) noexcept nogil:
    cdef Shape shape = attr_shape(ctx, "element_shape")[0]
    cdef TensorList* items
    if not item_shape_merge(ctx, &array.element_shape, &shape):
        return False
    items = read_items(ctx, array, ctx.inputs[1], &array.element_shape)
    try:
        return items != NULL and items_stack(ctx, items, NULL, &shape)
    finally:
        object_release(items)


cdef bint gather_compute(OpContext* ctx) noexcept nogil:
    return with_array(ctx, stack_items)


cdef bint concat_shape(OpContext* ctx) noexcept nogil:
    ctx.outputs[1].shape = shape_of_rank(1)
    return item_shape_stacked(ctx, UNKNOWN, attr_shape(ctx, "element_shape_except0"), &ctx.outputs[0].shape)


cdef bint join_items(OpContext* ctx, TensorArray* array) noexcept nogil:
    cdef Shape row = attr_shape(ctx, "element_shape_except0")[0], lengths = shape_of_vector(array.slots.count)
    cdef TensorList* items = read_items(ctx, array, NULL, &row)
    cdef const Shape* shape
    cdef size_t i
    try:
        if items == NULL or not allocate_output(ctx, 1, &lengths):
            return False
        for i in range(items.items.count):
            shape = &tensor_list_item(items, i).shape
            tensor_set_int(&ctx.outputs[1], i, shape.dims[0] if shape.rank > 0 else 0)
        return items_concatenate(ctx, items, &row)
    finally:
        object_release(items)


cdef bint concat_compute(OpContext* ctx) noexcept nogil:
    return with_array(ctx, join_items)


cdef public void define_tensor_array_ops() noexcept nogil:
    define_op("TensorArrayV3", new_shape, new_compute, ALL_TYPES, 0)
    define_op("TensorArrayGradV3", handle_and_flow_shapes, gradient_compute, ALL_TYPES, 0)
    define_op("TensorArraySizeV3", scalar_shapes, size_compute, ALL_TYPES, OP_READS_RESOURCE)
    define_op("TensorArrayCloseV3", unknown_shapes, close_compute, ALL_TYPES, 0)
    define_op("TensorArrayReadV3", read_shape, read_compute, ALL_TYPES, OP_OWN_OUTPUTS)
    define_op("TensorArrayWriteV3", write_shape, write_compute, ALL_TYPES, 0)
    define_op("TensorArrayScatterV3", scatter_shape, scatter_compute, ALL_TYPES, 0)
    define_op("TensorArraySplitV3", split_shape, split_compute, ALL_TYPES, 0)
    define_op("TensorArrayGatherV3", gather_shape, gather_compute, ALL_TYPES, OP_OWN_OUTPUTS)
    define_op("TensorArrayConcatV3", concat_shape, concat_compute, ALL_TYPES, OP_OWN_OUTPUTS)
