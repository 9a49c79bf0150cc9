"""Tensors of random numbers. An op's variant is its Distribution, and its compute function tells the generator."""

from libc.stdint cimport int64_t, uint64_t

from tfc._runtime.core.dtype cimport ALL_TYPES, FLOAT_TYPES, INDEX_TYPES, dtype_in, dtype_name
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_UINT32, TF_UINT64, TF_UNIMPLEMENTED
from tfc._runtime.core.shape cimport shape_of_vector
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_int, tensor_set_int
from tfc._runtime.ops.context cimport check_rank, input_as_shape, scalar_shapes
from tfc._runtime.ops.dimensions cimport check_one_element
from tfc._runtime.ops.distributions cimport (
    DISTRIBUTION_NORMAL, DISTRIBUTION_TRUNCATED_NORMAL, DISTRIBUTION_UNIFORM, RESERVED_PER_SAMPLE, Distribution,
    Sampling, sampling_run,
)
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.philox cimport Philox
from tfc._runtime.ops.random_source cimport check_seed_input, input_as_generator, random_stream_reserve
from tfc._runtime.ops.registry cimport define_op


cdef enum Algorithm:
    ALGORITHM_PHILOX = 1
    ALGORITHM_THREEFRY = 2
    ALGORITHM_AUTOMATIC = 3

cdef enum:
    FULL_INTEGER_TYPES = INDEX_TYPES | 1 << TF_UINT32 | 1 << TF_UINT64


cdef bint samples_shape(OpContext* ctx, int bounds) noexcept nogil:
    """Integers may have a range, in the two inputs from `bounds` on."""
    if not dtype_in(ctx.outputs[0].dtype, FULL_INTEGER_TYPES | FLOAT_TYPES):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "there are no random %s", dtype_name(ctx.outputs[0].dtype))
    return input_as_shape(ctx, 0, "shape", &ctx.outputs[0].shape) and (
        ctx.input_count == bounds
        or (check_rank(ctx, bounds, 0, 0, "minval") and check_rank(ctx, bounds + 1, 0, 0, "maxval")))


cdef bint draw_samples(OpContext* ctx, Philox generator, int bounds) noexcept nogil:
    cdef Sampling sampling = Sampling(distribution=<Distribution>ctx.kernel.variant, generator=generator,
                                      samples=ctx.outputs, least=0, span=0)
    cdef int64_t least, limit
    if ctx.input_count > bounds:
        least = tensor_int(ctx.inputs[bounds], 0)
        limit = tensor_int(ctx.inputs[bounds + 1], 0)
        if least >= limit:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "minval must be below maxval, but they are %ld and %ld",
                               least, limit)
        sampling.least = least
        sampling.span = <uint64_t>limit - <uint64_t>least
    sampling_run(&sampling, ctx.compute.threads)
    return True


cdef bint stateful_shape(OpContext* ctx) noexcept nogil:
    return samples_shape(ctx, 1)


cdef bint stateful_compute(OpContext* ctx) noexcept nogil:
    cdef Philox generator
    return (random_stream_reserve(ctx, <uint64_t>ctx.outputs[0].size * RESERVED_PER_SAMPLE, &generator)
            and draw_samples(ctx, generator, 1))


cdef bint seeded_shape(OpContext* ctx) noexcept nogil:
    return check_seed_input(ctx, 1) and samples_shape(ctx, 2)


cdef bint seeded_compute(OpContext* ctx) noexcept nogil:
    return draw_samples(ctx, input_as_generator(ctx, 1), 2)


cdef bint keyed_shape(OpContext* ctx) noexcept nogil:
    return (check_rank(ctx, 1, 1, 1, "key") and check_one_element(ctx, 1, 1, "key")
            and check_rank(ctx, 2, 1, 1, "counter") and check_rank(ctx, 3, 0, 0, "alg") and samples_shape(ctx, 4))


cdef bint keyed_compute(OpContext* ctx) noexcept nogil:
    cdef int64_t algorithm = tensor_int(ctx.inputs[3], 0)
    cdef const Tensor* counter = ctx.inputs[2]
    if algorithm != ALGORITHM_PHILOX and algorithm != ALGORITHM_AUTOMATIC:
        return status_fail(ctx.status, TF_UNIMPLEMENTED if algorithm == ALGORITHM_THREEFRY else TF_INVALID_ARGUMENT,
                           "alg must be 1 (Philox) or 3 (automatic), but is %ld", algorithm)
    if counter.size < 2:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "counter needs 2 elements, but has %ld", counter.size)
    return draw_samples(ctx, Philox(key=tensor_int(ctx.inputs[1], 0), counter_low=tensor_int(counter, 0),
                                    counter_high=tensor_int(counter, 1)), 4)


cdef bint algorithm_compute(OpContext* ctx) noexcept nogil:
    tensor_set_int(&ctx.outputs[ctx.output_count - 1], 0, ALGORITHM_PHILOX)
    return True


cdef bint key_counter_shape(OpContext* ctx) noexcept nogil:
    scalar_shapes(ctx)
    ctx.outputs[0].shape = shape_of_vector(1)
    ctx.outputs[1].shape = shape_of_vector(2)
    return check_seed_input(ctx, 0)


cdef bint key_counter_compute(OpContext* ctx) noexcept nogil:
    cdef Philox generator = input_as_generator(ctx, 0)
    (<uint64_t*>ctx.outputs[0].data)[0] = generator.key
    (<uint64_t*>ctx.outputs[1].data)[0] = generator.counter_low
    (<uint64_t*>ctx.outputs[1].data)[1] = generator.counter_high
    return ctx.output_count == 2 or algorithm_compute(ctx)


cdef void define_distribution(const char* stateful, const char* seeded, const char* keyed, Distribution distribution,
                              int64_t types) noexcept nogil:
    """The attribute T of the first two is the type of their shape."""
    if stateful != NULL:
        define_op(stateful, stateful_shape, stateful_compute, INDEX_TYPES, 0).variant = distribution
    define_op(seeded, seeded_shape, seeded_compute, INDEX_TYPES, 0).variant = distribution
    define_op(keyed, keyed_shape, keyed_compute, types, 0).variant = distribution


cdef public void define_random_ops() noexcept nogil:
    define_distribution("RandomUniform", "StatelessRandomUniform", "StatelessRandomUniformV2", DISTRIBUTION_UNIFORM,
                        FLOAT_TYPES)
    define_distribution("RandomUniformInt", "StatelessRandomUniformInt", "StatelessRandomUniformIntV2",
                        DISTRIBUTION_UNIFORM, INDEX_TYPES)
    define_distribution(NULL, "StatelessRandomUniformFullInt", "StatelessRandomUniformFullIntV2", DISTRIBUTION_UNIFORM,
                        FULL_INTEGER_TYPES)
    define_distribution("RandomStandardNormal", "StatelessRandomNormal", "StatelessRandomNormalV2", DISTRIBUTION_NORMAL,
                        FLOAT_TYPES)
    define_distribution("TruncatedNormal", "StatelessTruncatedNormal", "StatelessTruncatedNormalV2",
                        DISTRIBUTION_TRUNCATED_NORMAL, FLOAT_TYPES)
    define_op("StatelessRandomGetAlg", scalar_shapes, algorithm_compute, ALL_TYPES, 0)
    define_op("StatelessRandomGetKeyCounter", key_counter_shape, key_counter_compute, ALL_TYPES, 0)
    define_op("StatelessRandomGetKeyCounterAlg", key_counter_shape, key_counter_compute, ALL_TYPES, 0)
