from tfc._runtime.core.status cimport Status
from tfc._runtime.eager.cancellation cimport Cancellation
from tfc._runtime.eager.devices cimport Device
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.eager.op cimport EagerOp


# Checks the op, and runs or queues it. `count` is the room for results before, and their number after a success.
cdef extern bint op_execute(EagerOp* op, Handle** results, int* count, Status* status) noexcept nogil

# Runs the op on this CPU and in this thread, with these inputs in place of its own, and leaves it as it is. Another
# thread holds the context's plans meanwhile.
cdef extern bint op_execute_as_replica(const EagerOp* op, Handle** inputs, Device* cpu, Cancellation* cancellation,
                                       Handle** results, int count, Status* status) noexcept nogil
