# Convolutions and products that only a concatenation of channels reads write straight into its output.

from tfc._runtime.plan.ir cimport Ir


cdef extern bint fuse_concatenations(Ir* ir) noexcept nogil
