# Where all that read a convolution are 1x1 convolutions with one stride, it takes that stride itself.

from tfc._runtime.plan.ir cimport Ir


cdef extern bint skip_unread_pixels(Ir* ir) noexcept nogil
