# The limit on the bytes of a tensor, which is what the process could ever hold.

from tfc._runtime.core.status cimport Status


cdef extern from "base/memory_limit.h" nogil:
    size_t memory_limit()

# Sets TF_RESOURCE_EXHAUSTED, naming the limit if the size is past it, and returns false.
cdef extern bint status_no_room_for(Status* status, const char* what, size_t size) noexcept nogil
