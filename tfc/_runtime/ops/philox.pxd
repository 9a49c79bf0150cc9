# Philox 4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), keyed and counted as TensorFlow does it.

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memset

from tfc._runtime.core.status cimport Status


cdef enum:
    PHILOX_BLOCK_WORDS = 4

cdef struct Philox:
    uint64_t key
    uint64_t counter_low
    uint64_t counter_high

cdef struct PhiloxBlock:
    uint32_t words[PHILOX_BLOCK_WORDS]

# A generator read one word at a time.
cdef struct RandomWords:
    Philox generator
    PhiloxBlock block
    int used

# The generator of a stateful op. If both seeds are 0, the system supplies new ones on every call.
cdef extern bint philox_from_seeds(Philox* generator, int64_t seed, int64_t seed2, Status* status) noexcept nogil

# The generator of a stateless op, which scrambles its seeds.
cdef extern Philox philox_from_stateless_seeds(int64_t seed, int64_t seed2) noexcept nogil

cdef extern PhiloxBlock philox_next(Philox* generator) noexcept nogil


cdef inline void philox_skip(Philox* generator, uint64_t blocks) noexcept nogil:
    generator.counter_low += blocks
    generator.counter_high += generator.counter_low < blocks


cdef inline RandomWords random_words(Philox generator) noexcept nogil:
    cdef RandomWords words
    memset(&words, 0, sizeof(words))
    words.generator = generator
    words.used = PHILOX_BLOCK_WORDS
    return words


cdef inline uint32_t random_word(RandomWords* words) noexcept nogil:
    if words.used == PHILOX_BLOCK_WORDS:
        words.block = philox_next(&words.generator)
        words.used = 0
    words.used += 1
    return words.block.words[words.used - 1]


# Two words, the low one first.
cdef inline uint64_t random_long(RandomWords* words) noexcept nogil:
    cdef uint64_t low = random_word(words)
    return <uint64_t>random_word(words) << 32 | low


# In [0, 1), from as many of a word's low bits as a mantissa has.
cdef inline float random_fraction(RandomWords* words, int bits) noexcept nogil:
    return <float>(random_word(words) & ((1u << bits) - 1)) / <float>(1u << bits)


# In [0, 1), from two words, the high one first.
cdef inline double random_double(RandomWords* words) noexcept nogil:
    cdef uint64_t high = random_word(words) & 0xfffffu
    return <double>(high << 32 | random_word(words)) / <double>(<uint64_t>1 << 52)
