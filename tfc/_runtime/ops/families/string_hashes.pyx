"""Ops that put strings into buckets by their hashes."""

from libc.stdint cimport int64_t, uint64_t

from tfc._runtime.core.base cimport Slice
from tfc._runtime.core.dtype cimport ALL_TYPES
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport tensor_string
from tfc._runtime.ops.bindings.stable_hashes cimport farm_hash, murmur_hash, sip_hash
from tfc._runtime.ops.context cimport attr_int, attr_named, same_shape_as_input
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.registry cimport define_op


cdef enum BucketHash:
    BUCKET_BY_MURMUR, BUCKET_BY_FARM, BUCKET_BY_SIP


cdef bint strong_bucket_shape(OpContext* ctx) noexcept nogil:
    cdef int count = attr_named(ctx, "key").count
    if count != 2:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the key must have 2 elements, but has %d", count)
    return same_shape_as_input(ctx)


cdef bint bucket_compute(OpContext* ctx) noexcept nogil:
    cdef const int64_t* key = attr_named(ctx, "key").values.ints
    cdef uint64_t hashed, bucket_count = attr_int(ctx, "num_buckets")
    cdef Slice text
    cdef int64_t i
    for i in range(ctx.inputs[0].size):
        text = tensor_string(ctx.inputs[0], i)
        if ctx.kernel.variant == BUCKET_BY_SIP:
            hashed = sip_hash(key[0], key[1], text)
        else:
            hashed = farm_hash(text) if ctx.kernel.variant == BUCKET_BY_FARM else murmur_hash(text)
        (<int64_t*>ctx.outputs[0].data)[i] = hashed % bucket_count
    return True


cdef public void define_string_hash_ops() noexcept nogil:
    define_op("StringToHashBucket", same_shape_as_input, bucket_compute, ALL_TYPES, 0).variant = BUCKET_BY_MURMUR
    define_op("StringToHashBucketFast", same_shape_as_input, bucket_compute, ALL_TYPES, 0).variant = BUCKET_BY_FARM
    define_op("StringToHashBucketStrong", strong_bucket_shape, bucket_compute, ALL_TYPES, 0).variant = BUCKET_BY_SIP
