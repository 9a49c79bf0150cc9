from tfc._runtime.plan.ir cimport Ir


# Makes constants of the variables that the plan only reads, and records their versions.
cdef extern bint freeze_variables(Ir* ir) noexcept nogil
