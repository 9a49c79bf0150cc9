"""Variables and references, for a plug-in's kernel."""

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from tfc._runtime.api.support cimport begin_call, check_array, client_bytes, client_tensors_delete
from tfc._runtime.core.base cimport Slice, slice_is, slice_of, slice_width
from tfc._runtime.core.dtype cimport dtype_is_plain, dtype_name
from tfc._runtime.core.objects cimport object_release, object_retain
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_NOT_FOUND, TF_OK, TF_RESOURCE, CBool, TF_DataType
from tfc._runtime.core.shape cimport Shape, shape_equal, shape_of_rank, shape_text
from tfc._runtime.core.status cimport Status, not_null, status_clear, status_fail, status_ok
from tfc._runtime.core.tensor cimport (
    Tensor, tensor_allocate, tensor_allocate_data, tensor_bytes, tensor_describe, tensor_release,
)
from tfc._runtime.core.variable cimport Variable, variable_assign, variable_clear, variable_new
from tfc._runtime.plugins.held_variables cimport (
    held_variables_assign, held_variables_edit, held_variables_lock, held_variables_try_unlock, held_variables_unlock,
    variable_behind_handle,
)
from tfc._runtime.plugins.kernel_call cimport (
    KernelCall, call_argument, call_check_output, call_input, call_read_input, call_set_output, kernel_call_check,
    kernel_call_fail, tensor_to_read, tensor_to_write,
)
from tfc._runtime.plugins.public_types cimport TF_StringView, TF_VariableInputLockHolder


ctypedef public void (*TensorCopier)(KernelCall* call, Tensor* source, Tensor* target) noexcept nogil
ctypedef public void (*TensorUpdater)(KernelCall* call, Tensor* tensor, Tensor* value, int operation) noexcept nogil
ctypedef public void (*TensorAllocator)(KernelCall* call, Tensor* tensor, TF_DataType dtype, const int64_t* dims,
                                        int rank, Status* status) noexcept nogil


cdef bint assign(KernelCall* call, int variable_index, int value_index, bint keep_shape, Status* status) noexcept nogil:
    cdef const Tensor* handle = call_input(call, variable_index, status)
    cdef Tensor value
    if handle == NULL or not call_read_input(call, value_index, &value, status):
        return False
    try:
        return held_variables_assign(&call.variables, handle, &value, keep_shape, status)
    finally:
        tensor_release(&value)


cdef public void TF_AssignVariable(KernelCall* call, int variable_index, int value_index, CBool keep_shape,
                                   TensorCopier copier, Status* status) noexcept nogil:
    assign(call, variable_index, value_index, keep_shape, status)


cdef Tensor* editable(KernelCall* call, int index, Status* status) noexcept nogil:
    cdef const Tensor* handle = call_input(call, index, status)
    return NULL if handle == NULL else held_variables_edit(&call.variables, call.op, handle, status)


cdef void update(KernelCall* call, const Tensor* current, const Tensor* value, TensorUpdater updater, int operation,
                 Status* status) noexcept nogil:
    cdef (Tensor*)[2] lent
    if current.dtype != value.dtype or not shape_equal(&current.shape, &value.shape):
        status_fail(status, TF_INVALID_ARGUMENT, "the variable holds %s%s, but the update is %s%s",
                    dtype_name(current.dtype), shape_text(&current.shape).chars, dtype_name(value.dtype),
                    shape_text(&value.shape).chars)
        return
    lent[0], lent[1] = tensor_to_write(current, status), tensor_to_read(value, status)
    if status.code == TF_OK:
        updater(call, lent[0], lent[1], operation)
    else:
        client_tensors_delete(lent, 2)


cdef public void TF_AssignUpdateVariable(KernelCall* call, int variable_index, int value_index, int operation,
                                         int is_variant, TensorCopier copier, TensorUpdater updater,
                                         Status* status) noexcept nogil:
    cdef const Tensor* current
    cdef Tensor value
    if begin_call(<void*>updater, "updateFunc", status) and call_read_input(call, value_index, &value, status):
        current = editable(call, variable_index, status)
        if current != NULL:
            update(call, current, &value, updater, operation, status)
        tensor_release(&value)


cdef public void TF_MaybeLockVariableInputMutexesInOrder(KernelCall* call, CBool locks, CBool is_sparse,
                                                         const int* inputs, size_t count, TensorCopier copier,
                                                         TF_VariableInputLockHolder** holder,
                                                         Status* status) noexcept nogil:
    cdef size_t i
    if not begin_call(holder, "the place for the holder", status):
        return
    holder[0] = NULL
    if not (kernel_call_check(call, status) and (count == 0 or not_null(inputs, "the array of inputs", status))):
        return
    for i in range(count):
        if call_input(call, inputs[i], status) == NULL:
            return
    if held_variables_lock(&call.variables, call.op, status):
        holder[0] = <TF_VariableInputLockHolder*>object_retain(call)


cdef public void TF_ReleaseVariableInputLockHolder(TF_VariableInputLockHolder* holder) noexcept nogil:
    if holder != NULL:
        held_variables_try_unlock(&(<KernelCall*>holder).variables)
        object_release(holder)


cdef public void TF_GetInputTensorFromVariable(KernelCall* call, int index, CBool is_locked, CBool is_variant,
                                               CBool is_sparse, TensorCopier copier, Tensor** tensor,
                                               Status* status) noexcept nogil:
    cdef const Tensor* value
    if begin_call(tensor, "the place for the tensor", status):
        value = editable(call, index, status)
        tensor[0] = NULL if value == NULL else tensor_to_write(value, status)


cdef bint check_reference(const KernelCall* call, int index, TF_DataType* dtype, Status* status) noexcept nogil:
    return call_input(call, index, status) != NULL and (
        (call_argument(call, False, index, dtype).is_ref and call.op.inputs[index].dtype == TF_RESOURCE)
        or status_fail(status, TF_INVALID_ARGUMENT, "input %d is not a reference", index))


cdef bint forward_reference(KernelCall* call, int source, int target, Status* status) noexcept nogil:
    cdef TF_DataType dtype = <TF_DataType>0
    return (check_reference(call, source, &dtype, status) and call_check_output(call, target, dtype, True, status)
            and call_set_output(call, target, call.op.inputs[source], status))


cdef public void TF_OpKernelContext_ForwardRefInputToRefOutput(KernelCall* call, int32_t source,
                                                               int32_t target) noexcept nogil:
    cdef Status status = status_ok()
    forward_reference(call, source, target, &status)
    kernel_call_fail(call, &status)
    status_clear(&status)


cdef public void TF_AssignRefVariable(KernelCall* call, int source, int target, int value_index, CBool locks,
                                      CBool keep_shape, TensorCopier copier, Status* status) noexcept nogil:
    if forward_reference(call, source, target, status):
        assign(call, source, value_index, keep_shape, status)


cdef Slice temporary_name(const KernelCall* call, const TF_StringView* name) noexcept nogil:
    return slice_of(call.instance.name) if name == NULL or name.len == 0 else client_bytes(name.data, name.len)


cdef void output_new_variable(KernelCall* call, Slice name, const Tensor* value, Status* status) noexcept nogil:
    cdef Shape scalar = shape_of_rank(0)
    cdef Variable* variable
    cdef Tensor handle
    if not tensor_allocate(&handle, TF_RESOURCE, &scalar, status):
        return
    variable = <Variable*>variable_new(name, status)
    (<Variable**>handle.data)[0] = variable
    if variable != NULL and variable_assign(variable, value, False, status):
        variable.is_anonymous = True
        call_set_output(call, 0, &handle, status)
    tensor_release(&handle)


cdef public void TF_TemporaryVariable(KernelCall* call, TF_DataType dtype, const int64_t* dims, int rank,
                                      TF_StringView* name, TensorAllocator allocator, Status* status) noexcept nogil:
    cdef Tensor value
    if not (call_check_output(call, 0, dtype, True, status) and check_array(dims, rank, "sizes", status)
            and tensor_describe(&value, dtype, dims, rank, status) and tensor_allocate_data(&value, status)):
        return
    if dtype_is_plain(dtype):
        memset(value.data, 0, tensor_bytes(&value))
    if allocator != NULL:
        allocator(call, &value, dtype, dims, rank, status)
    if status.code == TF_OK and call_check_output(call, 0, value.dtype, True, status):
        output_new_variable(call, temporary_name(call, name), &value, status)
    tensor_release(&value)


cdef public void TF_DestroyTemporaryVariable(KernelCall* call, int index, TF_StringView* name,
                                             Status* status) noexcept nogil:
    cdef TF_DataType dtype = <TF_DataType>0
    cdef Variable* variable
    cdef Slice wanted
    cdef Tensor value
    if not (check_reference(call, index, &dtype, status) and call_check_output(call, 0, dtype, False, status)):
        return
    variable, wanted = variable_behind_handle(call.op.inputs[index]), temporary_name(call, name)
    if variable == NULL or not (variable.is_anonymous and slice_is(wanted, variable.name)):
        status_fail(status, TF_NOT_FOUND, "input %d is not the temporary variable '%.*s'", index, slice_width(wanted),
                    wanted.data)
    elif call_read_input(call, index, &value, status):
        held_variables_unlock(&call.variables)
        if call_set_output(call, 0, &value, status):
            variable_clear(variable)
        tensor_release(&value)
