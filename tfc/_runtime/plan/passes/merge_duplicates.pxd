from tfc._runtime.plan.ir cimport Ir


# Keeps one of any nodes that compute the same.
cdef extern bint merge_duplicates(Ir* ir) noexcept nogil
