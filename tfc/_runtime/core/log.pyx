from libc.stdio cimport fprintf, stderr
from libc.stdlib cimport getenv

from tfc._runtime.core.base cimport Slice, memory_alloc_zeroed, pointer_load, pointer_publish, slice_is, slice_of


cdef struct Subscription:
    LogListener listener
    void* next

cdef void* subscriptions  # Only ever appended to, so it is read without a lock.


cdef bint log_is_on() noexcept nogil:
    cdef Slice setting = slice_of(getenv("TFC_LOG"))
    return setting.size > 0 and not slice_is(setting, "0")


cdef void log_add_listener(LogListener listener) noexcept nogil:
    cdef Subscription* added = <Subscription*>memory_alloc_zeroed(1, sizeof(Subscription))
    cdef Subscription* last
    if added == NULL:
        return
    added.listener = listener
    last = <Subscription*>pointer_publish(&subscriptions, added)
    while last != added:
        last = <Subscription*>pointer_publish(&last.next, added)


cdef void log_write(const char* message) noexcept nogil:
    fprintf(stderr, "tfc: %s\n", message)
    log_tell_listeners(message)


cdef bint log_tell_listeners(const char* message) noexcept nogil:
    cdef Subscription* subscription = <Subscription*>pointer_load(&subscriptions)
    cdef bint has_any = subscription != NULL
    while subscription != NULL:
        subscription.listener(message)
        subscription = <Subscription*>pointer_load(&subscription.next)
    return has_any
