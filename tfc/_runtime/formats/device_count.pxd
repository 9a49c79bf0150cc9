from tfc._runtime.core.base cimport Slice


# How many CPUs a valid ConfigProto asks for: 1 unless it says.
cdef extern int config_cpu_count(Slice proto) noexcept nogil
