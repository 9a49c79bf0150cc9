from libc.stdint cimport int64_t, uint64_t

from tfc._runtime.core.base cimport Slice, counter_add
from tfc._runtime.core.objects cimport OBJECT_RANDOM_STREAM, Object, object_new
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport tensor_int
from tfc._runtime.ops.context cimport attr_int, check_rank, merge_dim
from tfc._runtime.ops.handles cimport node_resource
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.philox cimport Philox, philox_from_seeds, philox_from_stateless_seeds, philox_skip


cdef struct RandomStream:
    Object header
    int64_t position


cdef void* stream_new(Slice name, Status* status) noexcept nogil:
    return object_new(sizeof(RandomStream), OBJECT_RANDOM_STREAM, NULL, status)


cdef bint random_stream_reserve(OpContext* ctx, uint64_t blocks, Philox* generator) noexcept nogil:
    cdef int64_t seed = attr_int(ctx, "seed"), seed2 = attr_int(ctx, "seed2")
    cdef RandomStream* stream
    if seed == 0 and seed2 == 0:
        return philox_from_seeds(generator, 0, 0, ctx.status)
    stream = <RandomStream*>node_resource(ctx, OBJECT_RANDOM_STREAM, stream_new)
    if stream == NULL or not philox_from_seeds(generator, seed, seed2, ctx.status):
        return False
    philox_skip(generator, counter_add(&stream.position, blocks) - blocks)
    return True


cdef bint check_seed_input(OpContext* ctx, int index) noexcept nogil:
    cdef int64_t length = 2
    return check_rank(ctx, index, 1, 1, "seed") and merge_dim(ctx, &length, ctx.inputs[index].size,
                                                              "the needed and the given number of seeds")


cdef Philox input_as_generator(const OpContext* ctx, int index) noexcept nogil:
    return philox_from_stateless_seeds(tensor_int(ctx.inputs[index], 0), tensor_int(ctx.inputs[index], 1))
