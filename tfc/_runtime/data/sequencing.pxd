from libc.stdint cimport int64_t

from tfc._runtime.ops.kernel cimport OpContext


# Makes the dataset in output 0 repeat, for ever if `count` is negative.
cdef extern bint repeat_output_dataset(OpContext* ctx, int64_t count) noexcept nogil
