from tfc._runtime.core.status cimport Status
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.devices cimport Device


# As TFC_RegisterParallelDevice.
cdef extern bint parallel_register(EagerContext* context, const char* name, const char* const* components, int count,
                                   Status* status) noexcept nogil

# TF_INVALID_ARGUMENT unless the name means a parallel device.
cdef extern Device* parallel_find(EagerContext* context, const char* name, Status* status) noexcept nogil
