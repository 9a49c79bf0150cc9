# Bringing tensors to devices. Each function gives a new reference.

from tfc._runtime.core.status cimport Status
from tfc._runtime.eager.devices cimport Device
from tfc._runtime.eager.handle cimport Handle


# For an op to read on this CPU: the handle itself, the part of it that lies there, or what its custom device copies.
cdef extern Handle* handle_readable_on(Handle* handle, const Device* cpu, Status* status) noexcept nogil

# As TFE_TensorHandleCopyToDevice. CPUs share the data, and a resource stays on its own.
cdef extern Handle* handle_copy_to(Handle* handle, Device* device, Status* status) noexcept nogil

# With a value, for choosing one branch for all replicas. TF_UNIMPLEMENTED if they disagree.
cdef extern Handle* handle_as_condition(Handle* handle, Status* status) noexcept nogil
