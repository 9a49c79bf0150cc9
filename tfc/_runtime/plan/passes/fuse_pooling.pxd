# A float32 MaxPool takes in the Pad before it.

from tfc._runtime.plan.ir cimport Ir


cdef extern bint fuse_pooling(Ir* ir) noexcept nogil
