# Handles that stand for several others, which lie on CPUs: packed handles, and those of a parallel device.

from tfc._runtime.core.public_types cimport TF_DataType
from tfc._runtime.core.status cimport Status
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.devices cimport Device
from tfc._runtime.eager.handle cimport Handle


cdef struct HandleParts:
    int count
    Handle** items

# With `count` NULL items, for the caller to fill in with references before anybody else sees the handle.
cdef extern Handle* handle_with_parts(Device* device, TF_DataType dtype, int count, Status* status) noexcept nogil

# NULL for any other handle.
cdef extern HandleParts* parts_of(const Handle* handle) noexcept nogil

# As TFE_CreatePackedTensorHandle, for handles on CPUs.
cdef extern Handle* handles_pack(EagerContext* context, Handle** handles, int count, Status* status) noexcept nogil

# The first part of a packed handle that lies on this CPU, borrowed. TF_INVALID_ARGUMENT if none does.
cdef extern Handle* packed_part_on(const Handle* packed, const Device* cpu, Status* status) noexcept nogil
