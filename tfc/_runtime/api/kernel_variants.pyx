"""Arithmetic on lists of tensors, which a plug-in's kernel does item by item."""

from tfc._runtime.api.support cimport client_tensors_delete
from tfc._runtime.core.dtype cimport ALL_TYPES, dtype_name
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_OK, TF_VARIANT, TF_DataType
from tfc._runtime.core.shape cimport shape_equal, shape_text
from tfc._runtime.core.status cimport Status, not_null, status_fail, status_pass_on
from tfc._runtime.core.tensor cimport Tensor, tensor_allocate, tensor_clone, tensor_release
from tfc._runtime.core.tensor_list cimport (
    TensorList, tensor_list_check_depth, tensor_list_item, tensor_list_new, tensor_list_of,
)
from tfc._runtime.ops.context cimport input_shape, same_shape_as_input
from tfc._runtime.ops.kernel cimport Kernel, OpContext
from tfc._runtime.ops.list_sum cimport add_input_lists
from tfc._runtime.plan.ir cimport private_kernel
from tfc._runtime.plugins.kernel_call cimport (
    KernelCall, call_check_output, call_input, call_set_output, kernel_call_check, tensor_to_read, tensor_to_write,
)


ctypedef public void (*ItemAdder)(KernelCall* call, Tensor* a, Tensor* b, Tensor* total) noexcept nogil
ctypedef public void (*ItemZeroer)(KernelCall* call, Tensor* item, Tensor* zeros) noexcept nogil

cdef struct AddingKernel:
    Kernel kernel
    KernelCall* call
    ItemAdder adder


cdef bint check_lists(const KernelCall* call, int count, const void* function, Status* status) noexcept nogil:
    cdef const Tensor* given
    cdef int i
    if not (call_check_output(call, 0, TF_VARIANT, False, status) and not_null(function, "the function", status)):
        return False
    for i in range(max(count, 1)):
        given = call_input(call, i, status)
        if given == NULL:
            return False
        if given.dtype != TF_VARIANT or given.shape.rank != 0:
            return status_fail(status, TF_INVALID_ARGUMENT, "input %d must be a scalar variant, but is %s%s", i,
                               dtype_name(given.dtype), shape_text(&given.shape).chars)
    return True


cdef bint items_shape(OpContext* ctx) noexcept nogil:
    if not shape_equal(input_shape(ctx, 0), input_shape(ctx, 1)):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "items of shapes %s and %s cannot be added",
                           shape_text(input_shape(ctx, 0)).chars, shape_text(input_shape(ctx, 1)).chars)
    return same_shape_as_input(ctx)


cdef bint add_items(OpContext* ctx) noexcept nogil:
    cdef const AddingKernel* self = <const AddingKernel*>ctx.kernel
    cdef (Tensor*)[3] lent = [tensor_to_read(ctx.inputs[0], ctx.status), tensor_to_read(ctx.inputs[1], ctx.status),
                              tensor_to_write(ctx.outputs, ctx.status)]
    if ctx.status.code != TF_OK:
        client_tensors_delete(lent, 3)
        return False
    self.adder(self.call, lent[0], lent[1], lent[2])
    return status_pass_on(&self.call.failure, ctx.status)


cdef public void TF_AddNVariant(KernelCall* call, ItemAdder adder, Status* status) noexcept nogil:
    cdef AddingKernel adding = AddingKernel(kernel=private_kernel(items_shape, add_items, 0, 0), call=call, adder=adder)
    cdef OpContext summing
    cdef Tensor total
    if not (kernel_call_check(call, status) and check_lists(call, call.op.input_count, <void*>adder, status)
            and tensor_clone(&total, call.op.inputs[0], status)):
        return
    adding.kernel.types = ALL_TYPES
    summing = call.op[0]
    summing.kernel, summing.outputs, summing.status = &adding.kernel, &total, status
    if add_input_lists(&summing):
        call_set_output(call, 0, &total, status)
    tensor_release(&total)


cdef bint zero_item(KernelCall* call, const Tensor* item, Tensor* zeros, ItemZeroer zeroer,
                    Status* status) noexcept nogil:
    cdef (Tensor*)[2] lent = [tensor_to_read(item, status), tensor_to_write(zeros, status)]
    if status.code != TF_OK:
        client_tensors_delete(lent, 2)
        return False
    zeroer(call, lent[0], lent[1])
    return status_pass_on(&call.failure, status)


cdef bint make_zeros(KernelCall* call, const Tensor* like, Tensor* zeros, ItemZeroer zeroer, int depth,
                     Status* status) noexcept nogil:
    """Whatever happens, `zeros` is then for the caller to release."""
    cdef const TensorList* source
    cdef TensorList* result
    cdef size_t i
    if not tensor_allocate(zeros, like.dtype, &like.shape, status):
        return False
    if like.dtype != TF_VARIANT:
        return zero_item(call, like, zeros, zeroer, status)
    source = tensor_list_of(like, <TF_DataType>0, status)
    if source == NULL or not tensor_list_check_depth(depth, status):
        return False
    result = tensor_list_new(source.dtype, &source.element_shape, source.items.count, status)
    (<TensorList**>zeros.data)[0] = result
    for i in range(0 if result == NULL else source.items.count):
        if tensor_list_item(source, i).data != NULL and not make_zeros(
                call, tensor_list_item(source, i), tensor_list_item(result, i), zeroer, depth + 1, status):
            return False
    return result != NULL


cdef public void TF_ZerosLikeVariant(KernelCall* call, ItemZeroer zeroer, Status* status) noexcept nogil:
    cdef Tensor zeros
    if check_lists(call, 1, <void*>zeroer, status):
        if make_zeros(call, call.op.inputs[0], &zeros, zeroer, 1, status):
            call_set_output(call, 0, &zeros, status)
        tensor_release(&zeros)
