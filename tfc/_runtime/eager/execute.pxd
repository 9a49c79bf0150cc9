from tfc._runtime.core.status cimport Status
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.eager.op cimport EagerOp


# Checks the op, and runs or queues it. `count` is the room for results before, and their number after a success.
cdef extern bint op_execute(EagerOp* op, Handle** results, int* count, Status* status) noexcept nogil
