from tfc._runtime.core.dtype cimport dtype_in, dtype_name
from tfc._runtime.core.objects cimport OBJECT_TENSOR_LIST, object_release
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_VARIANT
from tfc._runtime.core.shape cimport shape_merge, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_allocate_data, tensor_of_type, tensor_share
from tfc._runtime.core.tensor_list cimport (
    TensorList, tensor_list_check_depth, tensor_list_item, tensor_list_new, tensor_list_of,
)
from tfc._runtime.core.tensor_tuple cimport tuple_check, tuple_new
from tfc._runtime.ops.invoke cimport op_compute, op_context, op_infer
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.optionals cimport Optional, optional_in, optional_new


cdef bint add_items(OpContext* ctx, Tensor* a, Tensor* b, Tensor* total, int depth) noexcept nogil:
    cdef (Tensor*)[2] terms = [a, b]
    cdef OpContext inner = op_context(ctx.kernel, ctx.node_name, ctx.attrs, terms, 2, total, 1, ctx.status)
    if a.data == NULL or b.data == NULL:
        tensor_share(total, b if a.data == NULL else a)
        return True
    if not dtype_in(a.dtype, ctx.kernel.types):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "lists of %s cannot be added", dtype_name(a.dtype))
    inner.compute = ctx.compute
    total[0] = tensor_of_type(a.dtype, NULL)
    if not op_infer(&inner):
        return False
    if a.dtype == TF_VARIANT:
        return tensor_allocate_data(total, ctx.status) and add_lists(ctx, a, b, total, depth + 1)
    return op_compute(&inner)


cdef bint fill_with_sums(OpContext* ctx, TensorList* total, const TensorList* a, const TensorList* b,
                         int depth) noexcept nogil:
    cdef size_t i
    if a.items.count != b.items.count or not shape_merge(&total.element_shape, &b.element_shape):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "a list of %zu items %s cannot be added to one of %zu %s",
                           a.items.count, shape_text(&a.element_shape).chars, b.items.count,
                           shape_text(&b.element_shape).chars)
    if not tensor_list_check_depth(depth, ctx.status):
        return False
    for i in range(a.items.count):
        if not add_items(ctx, tensor_list_item(a, i), tensor_list_item(b, i), tensor_list_item(total, i), depth):
            return False
    return True


cdef bint add_optionals(OpContext* ctx, const Optional* a, const Optional* b, Tensor* total, int depth) noexcept nogil:
    cdef Optional* result
    cdef bint succeeded
    cdef int i
    if b == NULL or (a.value == NULL) != (b.value == NULL):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "optionals can be added only if all or none have a value")
    result = optional_new(NULL, ctx.status)
    succeeded = result != NULL and tensor_list_check_depth(depth, ctx.status)
    if succeeded and a.value != NULL:
        result.value = tuple_new(a.value.count, ctx.status)
        succeeded = result.value != NULL and tuple_check(b.value, a.value.items, a.value.count, ctx.status)
        for i in range(a.value.count):
            succeeded = succeeded and add_items(ctx, &a.value.items[i], &b.value.items[i], &result.value.items[i],
                                                depth)
    object_release((<void**>total.data)[0])
    (<void**>total.data)[0] = result
    return succeeded


cdef bint add_lists(OpContext* ctx, const Tensor* a, const Tensor* b, Tensor* total, int depth) noexcept nogil:
    """Replaces the list in `total`, which may be `a`."""
    cdef const TensorList* first = (<TensorList**>a.data)[0] if a.size == 1 else NULL
    cdef const TensorList* second
    cdef TensorList* result
    if optional_in(a) != NULL:
        return add_optionals(ctx, optional_in(a), optional_in(b), total, depth)
    if first == NULL or first.header.kind != OBJECT_TENSOR_LIST:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the only variants that can be added are single lists and "
                           "optionals")
    second = tensor_list_of(b, first.dtype, ctx.status)
    if second == NULL:
        return False
    result = tensor_list_new(first.dtype, &first.element_shape, first.items.count, ctx.status)
    if result == NULL or not fill_with_sums(ctx, result, first, second, depth):
        object_release(result)
        return False
    object_release((<TensorList**>total.data)[0])
    (<TensorList**>total.data)[0] = result
    return True


cdef bint add_input_lists(OpContext* ctx) noexcept nogil:
    cdef Tensor* total = &ctx.outputs[0]
    cdef int i
    for i in range(1, ctx.input_count):
        if not add_lists(ctx, ctx.inputs[0] if i == 1 else total, ctx.inputs[i], total, 1):
            return False
    return True
