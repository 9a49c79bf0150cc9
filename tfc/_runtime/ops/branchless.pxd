from libc.stdint cimport uint32_t
from libc.string cimport memcpy

from tfc._runtime.ops.numbers cimport Floating


# The compiler does not vectorise a conditional expression with float arithmetic in a branch, but does vectorise this.
cdef inline Floating blend(bint condition, Floating if_true, Floating if_false) noexcept nogil:
    cdef uint32_t true_bits, false_bits, mask = -<uint32_t>condition
    if Floating is float:
        memcpy(&true_bits, &if_true, sizeof(float))
        memcpy(&false_bits, &if_false, sizeof(float))
        true_bits = true_bits & mask | false_bits & ~mask
        memcpy(&if_true, &true_bits, sizeof(float))
        return if_true
    else:
        return if_true if condition else if_false
