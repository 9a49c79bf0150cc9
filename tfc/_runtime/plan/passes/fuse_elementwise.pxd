from tfc._runtime.plan.ir cimport Ir


# Gathers float32 elementwise nodes into programs, which make one pass over memory.
cdef extern bint fuse_elementwise(Ir* ir) noexcept nogil

# Moves each program that reads only a fused contraction's output into that contraction's epilogue.
cdef extern bint fuse_activations(Ir* ir) noexcept nogil
