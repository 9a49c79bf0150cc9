from libc.math cimport M_PI, cos, cosf, fabs, log, logf, sin, sinf, sqrt, sqrtf
from libc.stdint cimport uint16_t, uint32_t, uint64_t

from tfc._runtime.core.base cimport bfloat16_from_float, divide_up, half_from_float, parallel_for
from tfc._runtime.core.dtype cimport HALF_TYPES, dtype_in, dtype_size
from tfc._runtime.core.public_types cimport TF_DOUBLE, TF_FLOAT, TF_HALF, TF_INT32, TF_UINT32, TF_DataType
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.philox cimport (
    PHILOX_BLOCK_WORDS, RandomWords, philox_skip, random_double, random_fraction, random_long, random_word,
    random_words,
)


cdef enum:
    UNIFORM_BLOCK_COST = 50
    NORMAL_BLOCK_COST = 150


cdef void normal_pair(RandomWords* words, bint is_wide, double* pair) noexcept nogil:
    """Box and Muller's method."""
    cdef double radius, angle
    cdef float narrow_radius, narrow_angle
    if is_wide:
        radius = sqrt(-2 * log(max(random_double(words), 1e-7)))
        angle = 2 * M_PI * random_double(words)
        pair[0] = sin(angle) * radius
        pair[1] = cos(angle) * radius
    else:
        narrow_radius = sqrtf(-2 * logf(max(random_fraction(words, 23), <float>1e-7)))
        narrow_angle = <float>(2 * M_PI * random_fraction(words, 23))
        pair[0] = sinf(narrow_angle) * narrow_radius
        pair[1] = cosf(narrow_angle) * narrow_radius


cdef inline void store_float(Tensor* samples, size_t index, double value) noexcept nogil:
    if samples.dtype == TF_FLOAT:
        (<float*>samples.data)[index] = <float>value
    elif samples.dtype == TF_DOUBLE:
        (<double*>samples.data)[index] = value
    elif samples.dtype == TF_HALF:
        (<uint16_t*>samples.data)[index] = half_from_float(<float>value)
    else:
        (<uint16_t*>samples.data)[index] = bfloat16_from_float(<float>value)


cdef void draw_normal(const Sampling* sampling, RandomWords* words, size_t index, size_t end) noexcept nogil:
    cdef double pair[2]
    cdef int i
    while index < end:
        normal_pair(words, sampling.samples.dtype == TF_DOUBLE, pair)
        for i in range(2):
            if index < end and (sampling.distribution == DISTRIBUTION_NORMAL or fabs(pair[i]) < 2):
                store_float(sampling.samples, index, pair[i])
                index += 1


cdef inline uint64_t into_range(const Sampling* sampling, uint64_t bits) noexcept nogil:
    return sampling.least + bits % sampling.span if sampling.span else bits


cdef void draw_uniform(const Sampling* sampling, RandomWords* words, size_t begin, size_t end) noexcept nogil:
    cdef Tensor* samples = sampling.samples
    cdef TF_DataType dtype = samples.dtype
    cdef size_t i
    for i in range(begin, end):
        if dtype == TF_FLOAT:
            (<float*>samples.data)[i] = random_fraction(words, 23)
        elif dtype == TF_DOUBLE:
            (<double*>samples.data)[i] = random_double(words)
        elif dtype_in(dtype, HALF_TYPES):
            store_float(samples, i, random_fraction(words, 10 if dtype == TF_HALF else 7))
        elif dtype in (TF_INT32, TF_UINT32):
            (<uint32_t*>samples.data)[i] = <uint32_t>into_range(sampling, random_word(words))
        else:
            (<uint64_t*>samples.data)[i] = into_range(sampling, random_long(words))


cdef size_t group_size(const Sampling* sampling) noexcept nogil:
    """The samples that one block gives."""
    return PHILOX_BLOCK_WORDS // 2 if dtype_size(sampling.samples.dtype) == 8 else PHILOX_BLOCK_WORDS


cdef void draw_groups(void* argument, size_t begin, size_t end, int thread) noexcept nogil:
    cdef const Sampling* sampling = <const Sampling*>argument
    cdef size_t group, size = group_size(sampling), count = sampling.samples.size
    cdef RandomWords words = random_words(sampling.generator)
    philox_skip(&words.generator, begin)
    if sampling.distribution == DISTRIBUTION_UNIFORM:
        draw_uniform(sampling, &words, begin * size, min(end * size, count))
    elif sampling.distribution == DISTRIBUTION_NORMAL:
        draw_normal(sampling, &words, begin * size, min(end * size, count))
    else:
        for group in range(begin, end):  # Rejections make each use a number of words that is not known beforehand.
            words = random_words(sampling.generator)
            philox_skip(&words.generator, group * size * RESERVED_PER_SAMPLE // PHILOX_BLOCK_WORDS)
            draw_normal(sampling, &words, group * size, min((group + 1) * size, count))


cdef void sampling_run(const Sampling* sampling, int threads) noexcept nogil:
    parallel_for(threads, divide_up(sampling.samples.size, group_size(sampling)),
                 UNIFORM_BLOCK_COST if sampling.distribution == DISTRIBUTION_UNIFORM else NORMAL_BLOCK_COST,
                 draw_groups, <void*>sampling)
