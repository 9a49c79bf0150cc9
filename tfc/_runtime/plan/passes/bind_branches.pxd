from tfc._runtime.plan.ir cimport Ir


# Tells each control flow node its functions, and which of their arguments are constants.
cdef extern bint bind_branches(Ir* ir) noexcept nogil
