from tfc._runtime.plan.ir cimport Ir
from tfc._runtime.plan.plan cimport Plan


# Turns a finished IR into a plan, which takes over the IR's kept arena and frozen variables.
cdef extern Plan* plan_emit(Ir* ir) noexcept nogil
