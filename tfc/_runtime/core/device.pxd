# The names of devices. Every process has the CPU that cpu_name gives.

from tfc._runtime.core.base cimport Arena, Slice
from tfc._runtime.core.status cimport Status


cdef inline const char* host_name() noexcept nogil:
    return "/job:localhost/replica:0/task:0"

cdef inline const char* cpu_name() noexcept nogil:
    return "/job:localhost/replica:0/task:0/device:CPU:0"

# Whether a name may mean the device with this full name, if only by leaving it open.
cdef extern bint device_matches(const char* device_name, const char* full_name) noexcept nogil

# Whether a name is well formed, and may mean some CPU of some task.
cdef extern bint device_may_be_cpu(const char* device_name) noexcept nogil

# TF_INVALID_ARGUMENT unless the name gives a job, a replica, a task, a type and a number.
cdef extern bint device_read_full_name(const char* device_name, Slice* type, int* number, Status* status) noexcept nogil

# TF_INVALID_ARGUMENT unless the name means one CPU of this process, by its number.
cdef extern bint device_read_cpu_number(const char* device_name, int* number, Status* status) noexcept nogil

# TF_INVALID_ARGUMENT unless the name may mean the first CPU.
cdef extern bint device_check(const char* device_name, Status* status) noexcept nogil

# Static, or in the arena. NULL with TF_INVALID_ARGUMENT unless the name is empty, or well formed with a slash in front.
cdef extern const char* device_canonical_name(const char* device_name, Arena* arena, Status* status) noexcept nogil
