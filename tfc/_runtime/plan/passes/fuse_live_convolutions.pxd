# A convolution whose filter changes between runs, as in training, packs it on each run and then takes the same forms as
# a constant one. It takes in padding, a bias and a ReLU.

from tfc._runtime.plan.ir cimport Ir


cdef extern bint fuse_live_convolutions(Ir* ir) noexcept nogil
