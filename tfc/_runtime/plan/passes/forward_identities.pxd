from tfc._runtime.plan.ir cimport Ir


# Readers of Identity and its kin read the input instead.
cdef extern bint forward_identities(Ir* ir) noexcept nogil
