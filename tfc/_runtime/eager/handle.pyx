from tfc._runtime.core.base cimport (
    counter_load, counter_store, monitor_enter, monitor_epoch, monitor_leave, monitor_wait, pointer_publish,
)
from tfc._runtime.core.objects cimport OBJECT_INTERNAL, object_new, object_release
from tfc._runtime.core.public_types cimport TF_ABORTED, TF_FAILED_PRECONDITION, TF_INVALID_ARGUMENT, TF_DataType
from tfc._runtime.core.status cimport Status, not_null, status_clear, status_fail, status_pass_on
from tfc._runtime.core.tensor cimport Tensor, tensor_move, tensor_release
from tfc._runtime.eager.devices cimport device_of
from tfc._runtime.eager.wrapped cimport Wrapped, wrapped_delete, wrapped_describe


cdef void finalize(void* instance) noexcept nogil:
    cdef Handle* handle = <Handle*>instance
    tensor_release(&handle.value)
    status_clear(&handle.failure)
    if handle.identity != NULL:
        counter_store(&(<Identity*>handle.identity).has_handle, False)
        object_release(handle.identity)
    object_release(handle.graph)
    if handle.device != NULL:
        if handle.wrapped != NULL:
            wrapped_delete(<Wrapped*>handle.wrapped)
        object_release(handle.device)


cdef Handle* handle_new(TF_DataType dtype, Status* status) noexcept nogil:
    cdef Handle* handle = <Handle*>object_new(sizeof(Handle), OBJECT_INTERNAL, finalize, status)
    if handle != NULL:
        handle.value.dtype = dtype
    return handle


cdef Handle* handle_of(Tensor* value, Status* status) noexcept nogil:
    cdef Handle* handle = handle_new(value.dtype, status)
    if handle != NULL:
        tensor_move(&handle.value, value)
    tensor_release(value)
    return handle


cdef bint await_value(const Handle* handle, Status* status) noexcept nogil:
    monitor_enter()
    while counter_load(&handle.pending_epoch) == 1 + monitor_epoch():
        monitor_wait()
    monitor_leave()
    return counter_load(&handle.pending_epoch) == 0 or status_fail(
        status, TF_ABORTED, "the op that was to compute this tensor was still queued when the process forked")


cdef Tensor* handle_description(Handle* handle, Status* status) noexcept nogil:
    if (not_null(handle, "the tensor handle", status)
            and (counter_load(&handle.pending_epoch) == 0 or await_value(handle, status))
            and status_pass_on(&handle.failure, status)
            and (handle.wrapped == NULL or wrapped_describe(handle, status))):
        return &handle.value
    return NULL


cdef Tensor* handle_value(Handle* handle, Status* status) noexcept nogil:
    if handle == NULL or (handle.graph == NULL and handle.wrapped == NULL):
        return handle_description(handle, status)
    if handle.wrapped != NULL:
        status_fail(status, TF_INVALID_ARGUMENT, "the tensor lies on %s, and not in a CPU's memory",
                    device_of(handle).name)
    else:
        status_fail(status, TF_FAILED_PRECONDITION, "the tensor '%s:%d' was made while tracing a function, so it has "
                    "no value", handle.symbol.oper.name, handle.symbol.index)
    return NULL


cdef Identity* handle_identify(Handle* handle, Status* status) noexcept nogil:
    cdef Identity* identity = identity_of(handle)
    if identity != NULL:
        return identity
    identity = <Identity*>object_new(sizeof(Identity), OBJECT_INTERNAL, NULL, status)
    if identity != NULL:
        identity.address, identity.has_handle = identity, True
        if pointer_publish(&handle.identity, identity) != <void*>identity:
            object_release(identity)
    return identity_of(handle)


cdef void handles_release(Handle** handles, int count) noexcept nogil:
    cdef int i
    for i in range(count):
        object_release(handles[i])
