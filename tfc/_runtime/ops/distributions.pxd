# Filling tensors with the very samples that TensorFlow draws from a generator, on any number of threads.

from libc.stdint cimport uint64_t

from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.philox cimport Philox


cdef enum Distribution:
    DISTRIBUTION_UNIFORM  # Floats in [0, 1), or integers in a range.
    DISTRIBUTION_NORMAL
    DISTRIBUTION_TRUNCATED_NORMAL  # Within two standard deviations.

cdef enum:
    RESERVED_PER_SAMPLE = 256  # Blocks by which a stateful op advances; also words between truncated samples.

cdef struct Sampling:
    Distribution distribution
    Philox generator
    Tensor* samples  # Of a float type, or of 32-bit or 64-bit integers.
    uint64_t least  # For integers, as is the next.
    uint64_t span  # 0 for all of them.

cdef extern void sampling_run(const Sampling* sampling, int threads) noexcept nogil
