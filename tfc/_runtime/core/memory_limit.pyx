from tfc._runtime.core.public_types cimport TF_RESOURCE_EXHAUSTED
from tfc._runtime.core.status cimport Status, status_fail


cdef bint status_no_room_for(Status* status, const char* what, size_t size) noexcept nogil:
    cdef size_t limit = memory_limit()
    if size <= limit:
        return status_fail(status, TF_RESOURCE_EXHAUSTED, "out of memory for %s of %zu bytes", what, size)
    return status_fail(status, TF_RESOURCE_EXHAUSTED,
                       "out of memory for %s of %zu bytes: the limit is the %zu bytes that this process can hold", what,
                       size, limit)
