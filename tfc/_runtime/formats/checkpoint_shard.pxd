# A tensor as it lies in one of a checkpoint's data files.

from libc.stdint cimport uint32_t, uint64_t

from tfc._runtime.core.file cimport File
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor


cdef enum:
    SHARD_SUFFIX_BYTES = 40

cdef struct ShardSuffix:
    char chars[SHARD_SUFFIX_BYTES]

cdef struct ShardEntry:
    uint64_t offset
    uint64_t size
    uint32_t masked_crc

# What follows the prefix and a dot in a data file's name.
cdef extern ShardSuffix shard_suffix(int shard, int shard_count) noexcept nogil

# Gives data to a tensor that has its dtype and shape. TF_OUT_OF_RANGE if the file is too short, and TF_DATA_LOSS if
# the bytes are damaged.
cdef extern bint shard_read(const char* path, ShardEntry entry, int threads, Tensor* tensor,
                            Status* status) noexcept nogil

cdef extern bint shard_append(File* file, const Tensor* tensor, ShardEntry* entry, Status* status) noexcept nogil
