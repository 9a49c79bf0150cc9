from libc.stdint cimport int64_t
from libc.string cimport memset

from tfc._runtime.api.support cimport begin_call, check_handles
from tfc._runtime.core.attribute cimport Attr, AttrMap
from tfc._runtime.core.base cimport slice_of
from tfc._runtime.core.device cimport host_name
from tfc._runtime.core.dtype cimport dtype_size
from tfc._runtime.core.objects cimport object_release
from tfc._runtime.core.public_types cimport TF_ATTR_TYPE, TF_INVALID_ARGUMENT, CBool, TF_DataType
from tfc._runtime.core.status cimport Status, either, not_null, status_clear, status_fail
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.custom_device cimport CustomMethods, custom_pack, custom_register
from tfc._runtime.eager.devices cimport (
    CUSTOM_DEVICE, Device, context_add_cpus, context_device_named, context_find_device, device_is, device_of,
)
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.eager.parts cimport handles_pack
from tfc._runtime.eager.transfer cimport handle_copy_to
from tfc._runtime.eager.wrapped cimport TFE_CUSTOM_DEVICE_VERSION, WrappedMethods, handle_wrapping
from tfc._runtime.ops.registry cimport registry_find
from tfc._runtime.tracing.observers cimport observers_follow, observers_notify
from tfc._runtime.tracing.op_call cimport OpCall, single_attr


cdef public void TFE_SetLogicalCpuDevices(EagerContext* context, int count, const char* prefix,
                                          Status* status) noexcept nogil:
    if begin_call(context, "the context", status):
        context_add_cpus(context, count, either(slice_of(prefix).size == 0, host_name(), prefix), status)


cdef public void TFE_RegisterCustomDevice(EagerContext* context, CustomMethods methods, const char* device_name,
                                          void* info, Status* status) noexcept nogil:
    status_clear(status)
    custom_register(context, &methods, device_name, info, status)


cdef public CBool TFE_IsCustomDevice(EagerContext* context, const char* device_name) noexcept nogil:
    return context != NULL and device_is(context_device_named(context, device_name), CUSTOM_DEVICE)


cdef bint check_custom_handle(EagerContext* context, const char* device_name, TF_DataType dtype,
                              const WrappedMethods* methods, Status* status) noexcept nogil:
    if not TFE_IsCustomDevice(context, device_name):
        return status_fail(status, TF_INVALID_ARGUMENT, "there is no custom device '%s'", slice_of(device_name).data)
    if methods.version != TFE_CUSTOM_DEVICE_VERSION:
        return status_fail(status, TF_INVALID_ARGUMENT, "the handle's methods have version %d, and not %d",
                           methods.version, TFE_CUSTOM_DEVICE_VERSION)
    if dtype_size(dtype) == 0:
        return status_fail(status, TF_INVALID_ARGUMENT, "%d is not a dtype", <int>dtype)
    return (not_null(<void*>methods.num_dims, "the handle's num_dims", status)
            and not_null(<void*>methods.dim, "the handle's dim", status)
            and not_null(<void*>methods.deallocator, "the handle's deallocator", status))


cdef public Handle* TFE_NewCustomDeviceTensorHandle(EagerContext* context, const char* device_name, TF_DataType dtype,
                                                    void* data, WrappedMethods methods, Status* status) noexcept nogil:
    if begin_call(context, "the context", status) and check_custom_handle(context, device_name, dtype, &methods,
                                                                          status):
        return handle_wrapping(context_device_named(context, device_name), dtype, data, &methods, status)
    if methods.deallocator != NULL:
        methods.deallocator(data)
    return NULL


cdef public Handle* TFE_CreatePackedTensorHandle(EagerContext* context, Handle** handles, int* count,
                                                 Status* status) noexcept nogil:
    cdef int i
    if not (begin_call(context, "the context", status) and not_null(count, "num_handles", status)
            and check_handles(handles, count[0], "handles", status)):
        return NULL
    if count[0] == 0:
        status_fail(status, TF_INVALID_ARGUMENT, "there are no handles to pack")
        return NULL
    for i in range(count[0]):
        if device_is(device_of(handles[i]), CUSTOM_DEVICE):
            return custom_pack(device_of(handles[i]), handles, count[0], status)
    return handles_pack(context, handles, count[0], status)


cdef bint notify_of_copy(EagerContext* context, Handle* source, Handle* copy, Status* status) noexcept nogil:
    """To tapes and accumulators a copy is an Identity."""
    cdef int64_t dtype = source.value.dtype
    cdef Attr attr = single_attr("T", TF_ATTR_TYPE, &dtype)
    cdef OpCall call
    if copy == source or not observers_follow(context, &source, 1):
        return True
    memset(&call, 0, sizeof(call))
    call.attrs, call.inputs, call.outputs = AttrMap(&attr, 1), &source, &copy
    call.input_count = call.output_count = 1
    return registry_find(slice_of("Identity"), &call.type, status) and observers_notify(context, &call, status)


cdef public Handle* TFE_TensorHandleCopyToDevice(Handle* handle, EagerContext* context, const char* device_name,
                                                 Status* status) noexcept nogil:
    cdef Device* device = NULL
    cdef Handle* copy = NULL
    if begin_call(handle, "the tensor handle", status) and context_find_device(context, device_name, &device, status):
        copy = handle_copy_to(handle, device, status)
    if copy == NULL or notify_of_copy(context, handle, copy, status):
        return copy
    object_release(copy)
    return NULL
