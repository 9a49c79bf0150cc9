from tfc._runtime.plan.ir cimport Ir


# Packs the constant weights of float32 convolutions and matrix products, and folds into each the padding before it
# and the biases, scales, batch norms, residual sum and clamp after it.
cdef extern bint fuse_contractions(Ir* ir) noexcept nogil
