# Runs consecutive convolutions of large images band by band, with the elementwise work before the first and the mean
# of each channel after the last.

from tfc._runtime.plan.ir cimport Ir


cdef extern bint chain_convolutions(Ir* ir) noexcept nogil
