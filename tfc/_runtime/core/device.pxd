# The one device, and the names that mean it.

from tfc._runtime.core.base cimport Arena
from tfc._runtime.core.status cimport Status


cdef inline const char* host_name() noexcept nogil:
    return "/job:localhost/replica:0/task:0"

cdef inline const char* cpu_name() noexcept nogil:
    return "/job:localhost/replica:0/task:0/device:CPU:0"

# TF_INVALID_ARGUMENT unless the name means this device, if only by leaving it open.
cdef extern bint device_check(const char* device_name, Status* status) noexcept nogil

# Static, or in the arena. NULL with TF_INVALID_ARGUMENT unless the name is empty, or well formed with a slash in front.
cdef extern const char* device_canonical_name(const char* device_name, Arena* arena, Status* status) noexcept nogil
