from libc.stdint cimport uint64_t

from tfc._runtime.core.base cimport Slice


cdef extern from "base/stable_hashes.h" nogil:
    uint64_t farm_hash(Slice bytes)
    uint64_t hash_concatenate(uint64_t first, uint64_t second)
    uint64_t murmur_hash(Slice bytes)
    uint64_t sip_hash(uint64_t key_low, uint64_t key_high, Slice bytes)
