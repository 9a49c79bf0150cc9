from tfc._runtime.plan.ir cimport Ir


# Fails if a placeholder is left, or with a list of all the ops that have no kernel.
cdef extern bint check_kernels(Ir* ir) noexcept nogil
