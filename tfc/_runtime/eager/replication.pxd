# Running one op on several CPUs at once.

from tfc._runtime.core.status cimport Status
from tfc._runtime.eager.device_threads cimport DeviceThread
from tfc._runtime.eager.devices cimport Device
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.eager.op cimport EagerOp


cdef struct Component:
    Device* cpu
    DeviceThread* thread

# Each replica gets its own part of an input that lies on `device`, and any other input whole. The outputs lie there
# too. The op has been checked, and has `count` outputs.
cdef extern bint op_replicate(const EagerOp* op, Device* device, const Component* components, int component_count,
                              Handle** outputs, int count, Status* status) noexcept nogil
