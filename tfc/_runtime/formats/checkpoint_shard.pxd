# A tensor as it lies in one of a checkpoint's data files.

from libc.stdint cimport uint32_t, uint64_t

from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor


cdef struct ShardEntry:
    uint64_t offset
    uint64_t size
    uint32_t masked_crc

# Gives data to a tensor that has its dtype and shape. TF_OUT_OF_RANGE if the file is too short, and TF_DATA_LOSS if
# the bytes are damaged.
cdef extern bint shard_read(const char* path, ShardEntry entry, int threads, Tensor* tensor,
                            Status* status) noexcept nogil
