from libc.stdint cimport uintptr_t

from tfc._runtime.core.base cimport vector_empty, vector_free, vector_pointer, vector_push_pointer, vector_reserve
from tfc._runtime.core.dtype cimport dtype_name
from tfc._runtime.core.objects cimport object_is_unshared
from tfc._runtime.core.public_types cimport TF_FAILED_PRECONDITION, TF_INVALID_ARGUMENT, TF_NOT_FOUND, TF_DataType
from tfc._runtime.core.status cimport Status, allocated, status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_of_type, tensor_share
from tfc._runtime.core.variable cimport (
    Variable, variable_assign, variable_begin_edit, variable_describe, variable_end_edit, variable_read,
)
from tfc._runtime.ops.kernel cimport OpContext


cdef bint check_thread(const HeldVariables* self, Status* status) noexcept nogil:
    return self.thread == current_thread() or status_fail(
        status, TF_FAILED_PRECONDITION, "a kernel can reach variables only on the thread that it was called on")


cdef Variable* checked_variable(const HeldVariables* self, const Tensor* handle, Status* status) noexcept nogil:
    cdef Variable* variable = variable_behind_handle(handle)
    if variable == NULL:
        status_fail(status, TF_INVALID_ARGUMENT, "the input is not a variable")
    return variable if variable != NULL and check_thread(self, status) else NULL


cdef Variable* held_at(const HeldVariables* self, size_t index) noexcept nogil:
    return <Variable*>vector_pointer(&self.variables, index)


cdef bint is_held(const HeldVariables* self, const Variable* variable) noexcept nogil:
    cdef size_t i
    for i in range(self.variables.count):
        if held_at(self, i) == variable:
            return True
    return False


cdef Variable* next_by_address(const OpContext* ctx, const Variable* previous) noexcept nogil:
    """The order in which tfc's own ops lock too."""
    cdef Variable* following = NULL
    cdef Variable* variable
    cdef int i
    for i in range(ctx.input_count):
        variable = variable_behind_handle(ctx.inputs[i])
        if <uintptr_t>variable > <uintptr_t>previous and (following == NULL
                                                          or <uintptr_t>variable < <uintptr_t>following):
            following = variable
    return following


cdef bint held_variables_lock(HeldVariables* self, const OpContext* ctx, Status* status) noexcept nogil:
    cdef Variable* variable = next_by_address(ctx, NULL)
    cdef Tensor value
    if not check_thread(self, status):
        return False
    if self.variables.count > 0:
        return True
    if not allocated(vector_reserve(&self.variables, ctx.input_count, sizeof(void*)), status):
        return False
    while variable != NULL:
        if variable_describe(variable, &value) != 0:
            if not variable_begin_edit(variable, value.dtype, status):
                held_variables_unlock(self)
                return False
            vector_push_pointer(&self.variables, variable)
        variable = next_by_address(ctx, variable)
    return True


cdef void held_variables_unlock(HeldVariables* self) noexcept nogil:
    cdef size_t i
    for i in range(self.variables.count):
        variable_end_edit(held_at(self, i))
    vector_free(&self.variables)
    self.variables = vector_empty()


cdef void held_variables_try_unlock(HeldVariables* self) noexcept nogil:
    cdef size_t i
    if self.thread != current_thread():
        return
    for i in range(self.variables.count):
        if not object_is_unshared(held_at(self, i).value.storage):
            return
    held_variables_unlock(self)


cdef Tensor* held_variables_edit(HeldVariables* self, const OpContext* ctx, const Tensor* handle,
                                 Status* status) noexcept nogil:
    cdef Variable* variable = checked_variable(self, handle, status)
    if variable == NULL or not held_variables_lock(self, ctx, status):
        return NULL
    if is_held(self, variable):
        return &variable.value
    status_fail(status, TF_NOT_FOUND, "variable '%s' has not been initialised", variable.name)
    return NULL


cdef bint held_variables_describe(HeldVariables* self, const Tensor* handle, Tensor* value,
                                  Status* status) noexcept nogil:
    cdef Variable* variable = checked_variable(self, handle, status)
    if variable == NULL:
        return False
    if self.variables.count == 0:
        variable_describe(variable, value)
    elif is_held(self, variable):
        value[0] = tensor_of_type(variable.value.dtype, &variable.value.shape)
    else:
        value[0] = tensor_of_type(<TF_DataType>0, NULL)
    return True


cdef bint held_variables_read(HeldVariables* self, const Tensor* handle, TF_DataType dtype, Tensor* value,
                              Status* status) noexcept nogil:
    cdef Variable* variable = checked_variable(self, handle, status)
    if variable == NULL:
        return False
    if self.variables.count == 0:
        return variable_read(variable, dtype, value, status)
    if not is_held(self, variable) or variable.value.dtype != dtype:
        return status_fail(status, TF_FAILED_PRECONDITION, "variable '%s' holds no %s", variable.name,
                           dtype_name(dtype))
    tensor_share(value, &variable.value)
    return True


cdef bint held_variables_assign(HeldVariables* self, const Tensor* handle, const Tensor* value, bint keep_shape,
                                Status* status) noexcept nogil:
    cdef Variable* variable = checked_variable(self, handle, status)
    if variable == NULL:
        return False
    held_variables_unlock(self)
    return variable_assign(variable, value, keep_shape, status)
