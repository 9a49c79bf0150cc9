from tfc._runtime.plan.ir cimport Ir


# Replaces each If or Case whose choice is constant by the chosen function's body, and says whether there was one.
cdef extern bint inline_branches(Ir* ir, bint* changed) noexcept nogil
