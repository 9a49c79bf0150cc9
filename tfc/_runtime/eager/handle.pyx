from tfc._runtime.core.base cimport counter_load, monitor_enter, monitor_epoch, monitor_leave, monitor_wait
from tfc._runtime.core.objects cimport OBJECT_INTERNAL, object_new, object_release
from tfc._runtime.core.public_types cimport TF_ABORTED, TF_DataType
from tfc._runtime.core.status cimport Status, not_null, status_clear, status_fail, status_pass_on
from tfc._runtime.core.tensor cimport Tensor, tensor_move, tensor_release


cdef void finalize(void* instance) noexcept nogil:
    tensor_release(&(<Handle*>instance).value)
    status_clear(&(<Handle*>instance).failure)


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


cdef Tensor* handle_value(Handle* handle, Status* status) noexcept nogil:
    if (not_null(handle, "the tensor handle", status)
            and (counter_load(&handle.pending_epoch) == 0 or await_value(handle, status))
            and status_pass_on(&handle.failure, status)):
        return &handle.value
    return NULL


cdef void handles_release(Handle** handles, int count) noexcept nogil:
    cdef int i
    for i in range(count):
        object_release(handles[i])
