# Which device an op runs on, by TensorFlow's rules.

from tfc._runtime.core.status cimport Status
from tfc._runtime.eager.devices cimport Device
from tfc._runtime.eager.op cimport EagerOp


# If that is a CPU, it also replaces the inputs that could not be read there.
cdef extern bint op_choose_device(EagerOp* op, Device** device, Status* status) noexcept nogil
