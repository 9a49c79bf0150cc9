from libc.errno cimport errno
from libc.stdint cimport int64_t, uint32_t, uint64_t

from tfc._runtime.core.status cimport Status, status_from_errno


# The wheel's glibc, 2.17, has neither getentropy nor getrandom.
cdef extern from "<unistd.h>" nogil:
    long syscall(long number, ...)

cdef extern from "<sys/syscall.h>":
    long SYS_getrandom

cdef enum:
    ROUNDS = 10


cdef PhiloxBlock philox_next(Philox* generator) noexcept nogil:
    cdef uint32_t a = <uint32_t>generator.counter_low, b = generator.counter_low >> 32
    cdef uint32_t c = <uint32_t>generator.counter_high, d = generator.counter_high >> 32
    cdef uint32_t key_low = <uint32_t>generator.key, key_high = generator.key >> 32
    cdef uint64_t first, second
    cdef PhiloxBlock block
    cdef int _
    for _ in range(ROUNDS):
        first = <uint64_t>a * 0xD2511F53u
        second = <uint64_t>c * 0xCD9E8D57u
        a = <uint32_t>(second >> 32) ^ b ^ key_low
        c = <uint32_t>(first >> 32) ^ d ^ key_high
        b = <uint32_t>second
        d = <uint32_t>first
        key_low += 0x9E3779B9u
        key_high += 0xBB67AE85u
    philox_skip(generator, 1)
    block.words[:] = [a, b, c, d]
    return block


cdef bint philox_from_seeds(Philox* generator, int64_t seed, int64_t seed2, Status* status) noexcept nogil:
    generator[0] = Philox(key=seed, counter_low=0, counter_high=seed2)
    return (seed != 0 or seed2 != 0 or syscall(SYS_getrandom, generator, sizeof(Philox), 0) >= 0
            or status_from_errno(status, errno, "seeding a random op"))


cdef Philox philox_from_stateless_seeds(int64_t seed, int64_t seed2) noexcept nogil:
    cdef RandomWords words = random_words(Philox(key=0x02461e293ec8f720ULL, counter_low=seed, counter_high=seed2))
    cdef uint64_t key = random_long(&words)
    return Philox(key=key, counter_low=0, counter_high=random_long(&words))
