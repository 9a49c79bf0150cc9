from libc.stdint cimport int64_t
from libc.string cimport memset

from tfc._runtime.core.dtype cimport dtype_is_plain, dtype_size
from tfc._runtime.core.objects cimport object_is_unshared, object_release, object_retain
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_VARIANT, TF_DataType
from tfc._runtime.core.shape cimport (
    MAX_RANK, UNKNOWN, Shape, shape_check_rank, shape_from_dims, shape_is_known, shape_merge, shape_of_rank, shape_size,
    shape_text,
)
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport (
    Tensor, copy_elements, tensor_allocate, tensor_allocate_data, tensor_element, tensor_int, tensor_keep,
    tensor_of_type,
)
from tfc._runtime.core.tensor_list cimport (
    TensorList, tensor_list_check_depth, tensor_list_copy, tensor_list_item, tensor_list_new, tensor_list_of,
)
from tfc._runtime.core.tensor_tuple cimport tuple_new
from tfc._runtime.ops.context cimport (
    allocate_output, attr_dtype, check_rank, input_is_spare, input_shape, input_value, merge_dim,
)
from tfc._runtime.ops.dimensions cimport dim_add, dims_replace
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.optionals cimport Optional, optional_in, optional_new


cdef bint input_as_item_shape(OpContext* ctx, int index, Shape* shape) noexcept nogil:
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


cdef bint item_shape_merge(OpContext* ctx, Shape* shape, const Shape* other) noexcept nogil:
    return shape_merge(shape, other) or status_fail(
        ctx.status, TF_INVALID_ARGUMENT, "the items cannot have both shape %s and shape %s",
        shape_text(shape).chars, shape_text(other).chars)


cdef bint item_shape_check_known(OpContext* ctx, const Shape* shape) noexcept nogil:
    return shape_is_known(shape) or status_fail(
        ctx.status, TF_INVALID_ARGUMENT, "an item that is not set needs a shape, but that is known only as %s",
        shape_text(shape).chars)


cdef bint item_shape_of_rows(OpContext* ctx, const Shape* whole, Shape* row) noexcept nogil:
    if whole.rank == 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "a scalar has no first axis to split or join along")
    row[0] = whole[0]
    return whole.rank == UNKNOWN or dims_replace(ctx, row, 0, 1, NULL, 0)


cdef bint item_shape_stacked(OpContext* ctx, int64_t length, const Shape* item, Shape* shape) noexcept nogil:
    shape[0] = item[0]
    return item.rank == UNKNOWN or dims_replace(ctx, shape, 0, 0, &length, 1)


cdef void fill_with_zeros(Tensor* tensor, int64_t start, int64_t count) noexcept nogil:
    if dtype_is_plain(tensor.dtype):  # The others start out empty.
        memset(tensor_element(tensor, start), 0, count * dtype_size(tensor.dtype))


cdef bint item_of_zeros(OpContext* ctx, const Shape* shape, TF_DataType dtype, Tensor* item) noexcept nogil:
    if not (item_shape_check_known(ctx, shape) and tensor_allocate(item, dtype, shape, ctx.status)):
        return False
    fill_with_zeros(item, 0, item.size)
    return True


cdef bint item_of_part(OpContext* ctx, const Shape* shape, const Tensor* whole, int64_t start,
                       Tensor* item) noexcept nogil:
    cdef Tensor part = tensor_of_type(whole.dtype, shape)
    part.data = tensor_element(whole, start)
    return tensor_keep(item, &part, ctx.status)


cdef bint check_one_per_row(OpContext* ctx, int index, int rows_index) noexcept nogil:
    cdef const Shape* rows = input_shape(ctx, rows_index)
    cdef int64_t count = ctx.inputs[index].size
    return (check_rank(ctx, rows_index, 1, MAX_RANK, "the tensor") and check_rank(ctx, index, 1, 1, "indices")
            and (rows.rank == UNKNOWN or merge_dim(ctx, &count, rows.dims[0], "the numbers of indices and of rows")))


cdef bint check_split_lengths(OpContext* ctx, const Tensor* lengths, const Tensor* whole) noexcept nogil:
    cdef int64_t i, left = whole.shape.dims[0]
    for i in range(lengths.size):
        if not 0 <= tensor_int(lengths, i) <= left:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "length %ld is %ld, but %ld rows are left", i,
                               tensor_int(lengths, i), left)
        left -= tensor_int(lengths, i)
    return left == 0 or status_fail(ctx.status, TF_INVALID_ARGUMENT, "the lengths leave %ld rows over", left)


cdef bint place_item(OpContext* ctx, const Tensor* item, int64_t start, int64_t count) noexcept nogil:
    if item.data != NULL:
        return copy_elements(item.dtype, tensor_element(ctx.outputs, start), item.data, count, ctx.status)
    fill_with_zeros(ctx.outputs, start, count)
    return True


cdef const Tensor* chosen_item(const TensorList* source, const Tensor* indices, int64_t position) noexcept nogil:
    return tensor_list_item(source, position if indices == NULL else tensor_int(indices, position))


cdef bint items_stack(OpContext* ctx, const TensorList* source, const Tensor* indices, Shape* shape) noexcept nogil:
    cdef int64_t i, size, length = <int64_t>source.items.count if indices == NULL else indices.size
    cdef const Tensor* item
    cdef Shape stacked
    if not item_shape_merge(ctx, shape, &source.element_shape):
        return False
    for i in range(length):
        item = chosen_item(source, indices, i)
        if item.data != NULL and not item_shape_merge(ctx, shape, &item.shape):
            return False
    if not (item_shape_check_known(ctx, shape) and item_shape_stacked(ctx, length, shape, &stacked)
            and allocate_output(ctx, 0, &stacked)):
        return False
    size = shape_size(shape)
    for i in range(length):
        if not place_item(ctx, chosen_item(source, indices, i), i * size, size):
            return False
    return True


cdef bint items_concatenate(OpContext* ctx, const TensorList* source, Shape* row) noexcept nogil:
    cdef const int64_t* lengths = <const int64_t*>ctx.outputs[1].data
    cdef int64_t size, total = 0, start = 0
    cdef const Tensor* item
    cdef Shape shape
    cdef size_t i
    for i in range(source.items.count):
        item = tensor_list_item(source, i)
        if item.data != NULL and not (item_shape_of_rows(ctx, &item.shape, &shape)
                                      and item_shape_merge(ctx, row, &shape)):
            return False
        if not dim_add(ctx, &total, lengths[i]):
            return False
    if not (item_shape_check_known(ctx, row) and item_shape_stacked(ctx, total, row, &shape)
            and allocate_output(ctx, 0, &shape)):
        return False
    for i in range(source.items.count):
        size = lengths[i] * shape_size(row)
        if not place_item(ctx, tensor_list_item(source, i), start, size):
            return False
        start += size
    return True


cdef TensorList* input_list(OpContext* ctx) noexcept nogil:
    return tensor_list_of(ctx.inputs[0], attr_dtype(ctx, "element_dtype"), ctx.status)


cdef TensorList* output_list(OpContext* ctx, TensorList* result) noexcept nogil:
    if result == NULL or (ctx.outputs[0].data == NULL and not tensor_allocate_data(ctx.outputs, ctx.status)):
        object_release(result)
        return NULL
    (<TensorList**>ctx.outputs[0].data)[0] = result
    return result


cdef TensorList* output_changed_list(OpContext* ctx) noexcept nogil:
    cdef TensorList* source = input_list(ctx)
    if source == NULL:
        return NULL
    if input_is_spare(ctx, 0) and object_is_unshared(source):
        return output_list(ctx, <TensorList*>object_retain(source))
    return output_list(ctx, tensor_list_copy(source, ctx.status))


cdef bint zero_item(OpContext* ctx, const Tensor* item, Tensor* zeros, int depth) noexcept nogil:
    return item_of_zeros(ctx, &item.shape, item.dtype, zeros) and (
        item.dtype != TF_VARIANT or zero_variant(ctx, item, zeros, depth + 1))


cdef bint zero_variant(OpContext* ctx, const Tensor* handle, Tensor* zeros, int depth) noexcept nogil:
    cdef const Optional* source = optional_in(handle)
    cdef Optional* result
    cdef int i
    if source == NULL:
        return zero_list(ctx, handle, zeros, depth)
    result = optional_new(NULL, ctx.status) if tensor_list_check_depth(depth, ctx.status) else NULL
    (<Optional**>zeros.data)[0] = result
    if result == NULL or source.value == NULL:
        return result != NULL
    result.value = tuple_new(source.value.count, ctx.status)
    for i in range(0 if result.value == NULL else source.value.count):
        if not zero_item(ctx, &source.value.items[i], &result.value.items[i], depth):
            return False
    return result.value != NULL


cdef bint zero_list(OpContext* ctx, const Tensor* handle, Tensor* zeros, int depth) noexcept nogil:
    cdef const TensorList* source = tensor_list_of(handle, <TF_DataType>0, ctx.status)
    cdef TensorList* result
    cdef const Tensor* item
    cdef size_t i
    if source == NULL or not tensor_list_check_depth(depth, ctx.status):
        return False
    result = tensor_list_new(source.dtype, &source.element_shape, source.items.count, ctx.status)
    (<TensorList**>zeros.data)[0] = result
    for i in range(0 if result == NULL else source.items.count):
        item = tensor_list_item(source, i)
        if item.data != NULL and not zero_item(ctx, item, tensor_list_item(result, i), depth):
            return False
    return result != NULL


cdef bint zero_input_list(OpContext* ctx) noexcept nogil:
    return zero_variant(ctx, ctx.inputs[0], ctx.outputs, 1)
