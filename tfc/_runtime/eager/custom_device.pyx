from tfc._runtime.core.base cimport counter_load, counter_store
from tfc._runtime.core.dtype cimport dtype_name
from tfc._runtime.core.objects cimport object_release
from tfc._runtime.core.public_types cimport (
    TF_FAILED_PRECONDITION, TF_INTERNAL, TF_INVALID_ARGUMENT, TF_OK, TF_UNIMPLEMENTED, TF_DataType,
)
from tfc._runtime.core.shape cimport UNKNOWN
from tfc._runtime.core.status cimport Status, not_null, status_fail
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.devices cimport (
    CUSTOM_DEVICE, Device, context_add_device, device_new, device_of, first_device, name_of_device, next_device,
)
from tfc._runtime.eager.handle cimport Handle, handles_release
from tfc._runtime.eager.op cimport EagerOp
from tfc._runtime.eager.thread_settings cimport thread_device, thread_set_device
from tfc._runtime.eager.wrapped cimport TFE_CUSTOM_DEVICE_VERSION


cdef bint check_methods(const CustomMethods* methods, Status* status) noexcept nogil:
    if methods.version != TFE_CUSTOM_DEVICE_VERSION:
        return status_fail(status, TF_INVALID_ARGUMENT, "the custom device has version %d, and not %d",
                           methods.version, TFE_CUSTOM_DEVICE_VERSION)
    return (not_null(<void*>methods.copy_tensor_to_device, "the device's copy_tensor_to_device", status)
            and not_null(<void*>methods.copy_tensor_from_device, "the device's copy_tensor_from_device", status)
            and not_null(<void*>methods.execute, "the device's execute", status)
            and not_null(<void*>methods.delete_device, "the device's delete_device", status))


cdef bint custom_register(EagerContext* context, const CustomMethods* methods, const char* name, void* info,
                          Status* status) noexcept nogil:
    cdef CustomDevice* self = NULL
    cdef bint is_added = False
    if not_null(context, "the context", status) and check_methods(methods, status):
        self = <CustomDevice*>device_new(sizeof(CustomDevice), CUSTOM_DEVICE, name, status)
    if self != NULL:
        self.methods, self.info, self.context = methods[0], info, context
        is_added = context_add_device(context, &self.device, status)
    object_release(self)
    if not is_added and methods.delete_device != NULL:
        methods.delete_device(info)
    return is_added


cdef void context_delete_custom_devices(EagerContext* context) noexcept nogil:
    """The newest first, since it may rely on older ones."""
    cdef CustomDevice* newest
    cdef Device* device
    while True:
        newest, device = NULL, first_device(context)
        while device != NULL:
            if device.kind == CUSTOM_DEVICE and not counter_load(&(<CustomDevice*>device).is_deleted):
                newest = <CustomDevice*>device
            device = next_device(device)
        if newest == NULL:
            return
        counter_store(&newest.is_deleted, True)
        newest.methods.delete_device(newest.info)


cdef CustomDevice* enter(Device* device, const char** scope, Status* status) noexcept nogil:
    """Sets the thread's own device aside, lest the ops that this one executes come back to it."""
    cdef CustomDevice* self = <CustomDevice*>device
    if counter_load(&self.is_deleted):
        status_fail(status, TF_FAILED_PRECONDITION, "%s has been deleted with its context", device.name)
        return NULL
    scope[0] = thread_device(self.context)
    thread_set_device(self.context, NULL)
    return self


cdef bint leave(CustomDevice* self, const char* scope, Status* status) noexcept nogil:
    thread_set_device(self.context, scope)
    return status.code == TF_OK


cdef bint custom_wants_op(Device* device, const EagerOp* op, int* choice, Status* status) noexcept nogil:
    cdef const char* scope = NULL
    cdef CustomDevice* self
    choice[0] = UNKNOWN
    if (<CustomDevice*>device).methods.shall_pin_to_this_device == NULL:
        return True
    self = enter(device, &scope, status)
    if self != NULL:
        choice[0] = self.methods.shall_pin_to_this_device(op, status)
    return self != NULL and leave(self, scope, status)


cdef bint check_result(const Device* device, const Handle* result, TF_DataType dtype, Status* status) noexcept nogil:
    if result == NULL:
        return status_fail(status, TF_INTERNAL, "%s gave NULL for a tensor, but no error", device.name)
    return result.value.dtype == dtype or status_fail(status, TF_INTERNAL, "%s gave %s in place of %s", device.name,
                                                      dtype_name(result.value.dtype), dtype_name(dtype))


cdef bint custom_execute(Device* device, const EagerOp* op, const Tensor* expected, int count, Handle** outputs,
                         Status* status) noexcept nogil:
    cdef const char* scope = NULL
    cdef CustomDevice* self = enter(device, &scope, status)
    cdef int i, given = count
    if self == NULL:
        return False
    self.methods.execute(op, &given, outputs, status, self.info)
    if not leave(self, scope, status):
        return False
    if given != count:
        status_fail(status, TF_INTERNAL, "%s gave %d outputs in place of %d", device.name, given, count)
    for i in range(count):
        if status.code == TF_OK:
            check_result(device, outputs[i], expected[i].dtype, status)
    if status.code != TF_OK:
        handles_release(outputs, min(given, count))
    return status.code == TF_OK


cdef Handle* accept(CustomDevice* self, const char* scope, Handle* result, TF_DataType dtype,
                    Status* status) noexcept nogil:
    if leave(self, scope, status) and check_result(&self.device, result, dtype, status):
        return result
    object_release(result)
    return NULL


cdef Handle* custom_copy_in(Device* device, Handle* handle, Status* status) noexcept nogil:
    cdef const char* scope = NULL
    cdef CustomDevice* self = enter(device, &scope, status)
    if self == NULL:
        return NULL
    return accept(self, scope, self.methods.copy_tensor_to_device(self.context, handle, status, self.info),
                  handle.value.dtype, status)


cdef Handle* custom_copy_out(Handle* handle, const Device* cpu, Status* status) noexcept nogil:
    cdef const char* scope = NULL
    cdef CustomDevice* self = enter(device_of(handle), &scope, status)
    cdef Handle* copy
    if self == NULL:
        return NULL
    copy = self.methods.copy_tensor_from_device(self.context, handle, name_of_device(cpu), status, self.info)
    copy = accept(self, scope, copy, handle.value.dtype, status)
    if copy == NULL or copy.wrapped == NULL:
        return copy
    status_fail(status, TF_INTERNAL, "%s copied a tensor to %s in place of %s", self.device.name, device_of(copy).name,
                name_of_device(cpu))
    object_release(copy)
    return NULL


cdef Handle* custom_pack(Device* device, Handle** handles, int count, Status* status) noexcept nogil:
    cdef const char* scope = NULL
    cdef CustomDevice* self = NULL
    if (<CustomDevice*>device).methods.pack == NULL:
        status_fail(status, TF_UNIMPLEMENTED, "%s does not pack tensors", device.name)
    else:
        self = enter(device, &scope, status)
    if self == NULL:
        return NULL
    return accept(self, scope, self.methods.pack(self.context, handles, count, status, self.info),
                  handles[0].value.dtype, status)
