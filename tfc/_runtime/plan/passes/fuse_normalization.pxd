from tfc._runtime.plan.ir cimport Ir


# Turns float32 layer, RMS and L2 normalisations over the last axes into one step each.
cdef extern bint fuse_normalization(Ir* ir) noexcept nogil
