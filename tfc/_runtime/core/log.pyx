from libc.stdio cimport fprintf, sprintf, stderr
from libc.stdlib cimport getenv
from libc.string cimport strlen

from tfc._runtime.core.base cimport (
    Slice, memory_alloc_zeroed, memory_free, pointer_load, pointer_publish, slice_is, slice_of,
)
from tfc._runtime.core.status cimport either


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
    """Messages hold names from models, so every byte but printable ASCII is spelt out."""
    cdef size_t i, used = 0, size = strlen(message)
    cdef char* escaped = <char*>memory_alloc_zeroed(size + 1, strlen("\\xff"))
    if escaped == NULL:
        return
    for i in range(size):
        used += sprintf(escaped + used, either(c" " <= message[i] <= c"~", "%c", "\\x%02x"), <unsigned char>message[i])
    fprintf(stderr, "tfc: %s\n", escaped)
    log_tell_listeners(escaped)
    memory_free(escaped)


cdef bint log_tell_listeners(const char* message) noexcept nogil:
    cdef Subscription* subscription = <Subscription*>pointer_load(&subscriptions)
    cdef bint has_any = subscription != NULL
    while subscription != NULL:
        subscription.listener(message)
        subscription = <Subscription*>pointer_load(&subscription.next)
    return has_any
