from tfc._runtime.plan.ir cimport Ir


# Makes constants of the variables that the plan only reads, and records their versions.
cdef extern bint freeze_variables(Ir* ir) noexcept nogil

# The same for nodes that were lowered after that pass, and that read the handles which it has seen.
cdef extern bint freeze_reads(Ir* ir) noexcept nogil
