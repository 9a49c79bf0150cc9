from tfc._runtime.plan.ir cimport Ir


# Turns each float32 attention, with its scales and masks and the moving of its heads, into one step.
cdef extern bint fuse_attention(Ir* ir) noexcept nogil
