# The one device, and the names that mean it.

from tfc._runtime.core.status cimport Status


cdef enum Placement:
    PLACED_HERE  # Also by a name that leaves the device open.
    PLACED_ELSEWHERE
    PLACEMENT_MALFORMED

cdef extern Placement placement_of(const char* device_name) noexcept nogil

cdef inline const char* host_name() noexcept nogil:
    return "/job:localhost/replica:0/task:0"

cdef inline const char* cpu_name() noexcept nogil:
    return "/job:localhost/replica:0/task:0/device:CPU:0"

# TF_INVALID_ARGUMENT unless the name means this device.
cdef extern bint device_check(const char* device_name, Status* status) noexcept nogil
