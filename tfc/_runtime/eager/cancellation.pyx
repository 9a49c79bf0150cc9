from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport (
    counter_store, monitor_enter, monitor_epoch, monitor_leave, monitor_notify, monitor_wait, vector_free, vector_push,
)
from tfc._runtime.core.objects cimport OBJECT_INTERNAL, object_new, object_release, object_retain
from tfc._runtime.core.status cimport Status, status_ok
from tfc._runtime.eager.public_types cimport TFE_CancelCallback


cdef struct Registration:
    int64_t token
    TFE_CancelCallback callback


cdef void finalize(void* instance) noexcept nogil:
    vector_free(&(<Cancellation*>instance).callbacks)


cdef Cancellation* cancellation_new() noexcept nogil:
    cdef Status ignored = status_ok()
    return <Cancellation*>object_new(sizeof(Cancellation), OBJECT_INTERNAL, finalize, &ignored)


cdef void cancellation_start(Cancellation* self) noexcept nogil:
    cdef const TFE_CancelCallback* callback
    cdef bint is_first
    cdef size_t i
    monitor_enter()
    is_first = not self.has_begun
    if is_first:
        counter_store(&self.has_begun, 1 + monitor_epoch())
    monitor_leave()
    if not is_first:
        return
    object_retain(self)  # Whoever sees the end may delete it.
    for i in range(self.callbacks.count):
        callback = &(<const Registration*>self.callbacks.items)[i].callback
        callback.callback(callback.context)
    monitor_enter()
    counter_store(&self.has_ended, True)
    monitor_notify()
    monitor_leave()
    object_release(self)


cdef void remove(Cancellation* self, int64_t token) noexcept nogil:
    cdef Registration* registrations = <Registration*>self.callbacks.items
    cdef size_t i
    for i in range(self.callbacks.count, 0, -1):
        if registrations[i - 1].token == token:
            self.callbacks.count -= 1
            registrations[i - 1] = registrations[self.callbacks.count]
            return


cdef bint cancellation_register(Cancellation* self, int64_t token, TFE_CancelCallback callback) noexcept nogil:
    cdef Registration* added = NULL
    monitor_enter()
    if not self.has_begun:
        remove(self, token)
        added = <Registration*>vector_push(&self.callbacks, sizeof(Registration))
    if added != NULL:
        added[0] = Registration(token, callback)
    monitor_leave()
    return added != NULL


cdef bint cancellation_deregister(Cancellation* self, int64_t token, bint awaits_callbacks) noexcept nogil:
    cdef bint is_in_time
    monitor_enter()
    is_in_time = not self.has_begun
    if is_in_time:
        remove(self, token)
    while awaits_callbacks and self.has_begun == 1 + monitor_epoch() and not self.has_ended:
        monitor_wait()
    monitor_leave()
    return is_in_time
