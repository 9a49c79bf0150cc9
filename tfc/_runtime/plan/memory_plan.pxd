from tfc._runtime.core.base cimport Arena
from tfc._runtime.core.status cimport Status
from tfc._runtime.plan.plan cimport Plan


# Gives arena offsets to the slots whose size is known and whose data does not leave the run, reusing the space of
# those that are no longer needed. Takes a plan whose steps and results are filled in, and each slot's last reader.
cdef extern bint plan_memory(Plan* plan, const int* last_reader, Arena* scratch, Status* status) noexcept nogil
