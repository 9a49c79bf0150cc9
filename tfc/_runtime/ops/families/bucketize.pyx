"""Finding which interval of a fixed list each number lies in."""

from libc.stdint cimport int32_t, int64_t

from tfc._runtime.core.attribute cimport Attr
from tfc._runtime.core.dtype cimport INDEX_TYPES
from tfc._runtime.core.public_types cimport TF_DOUBLE, TF_FLOAT, TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.ops.context cimport attr_named, same_shape_as_input
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.numbers cimport Real, dispatch_real
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.tiles cimport COSTLY_ELEMENT, Tile, map_tiles


cdef void find_buckets(void* task, Real* x) noexcept nogil:
    """Integers are compared as float32. NaN falls in the last bucket."""
    cdef Tile* tile = <Tile*>task
    cdef const Attr* boundaries = attr_named(tile.ctx, "boundaries")
    cdef int low, middle, high
    cdef double value
    cdef size_t i
    for i in range(tile.count):
        if Real is double:
            value = x[i]
        else:
            value = <float>x[i]
        low, high = 0, boundaries.count
        while low < high:
            middle = low + (high - low) // 2
            if value < boundaries.values.floats[middle]:
                high = middle
            else:
                low = middle + 1
        (<int32_t*>tile.output)[i] = low

cdef void bucket_tile(Tile* tile) noexcept nogil:
    dispatch_real(tile.dtype, tile, tile.inputs[0], find_buckets[float], find_buckets[double], find_buckets[int32_t],
                  find_buckets[int64_t], NULL)

cdef bint bucketize_shape(OpContext* ctx) noexcept nogil:
    cdef const Attr* boundaries = attr_named(ctx, "boundaries")
    cdef int i
    for i in range(1, boundaries.count):
        if boundaries.values.floats[i] < boundaries.values.floats[i - 1]:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "boundaries must be sorted, but %g follows %g",
                               boundaries.values.floats[i], boundaries.values.floats[i - 1])
    return same_shape_as_input(ctx)

cdef bint bucketize_compute(OpContext* ctx) noexcept nogil:
    return map_tiles(ctx, ctx.inputs, 1, bucket_tile, COSTLY_ELEMENT)

cdef public void define_bucketize_ops() noexcept nogil:
    define_op("Bucketize", bucketize_shape, bucketize_compute, INDEX_TYPES | 1 << TF_FLOAT | 1 << TF_DOUBLE, 0)
