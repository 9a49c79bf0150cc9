from tfc._runtime.core.status cimport Status


# After a SavedModel failed to load, puts a common mistake that would explain it before the message. The code stays.
cdef extern void model_diagnose(const char* directory, Status* status) noexcept nogil
