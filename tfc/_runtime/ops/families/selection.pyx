"""Choosing each element from one of two tensors."""

from libc.stdint cimport int64_t, uint16_t, uint32_t, uint64_t, uint8_t

from tfc._runtime.core.dtype cimport COMPLEX_TYPES, NUMBER_TYPES, OBJECT_TYPES, dtype_in, dtype_is_plain, dtype_size
from tfc._runtime.core.public_types cimport TF_BOOL, TF_INVALID_ARGUMENT, TF_STRING
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_merge, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, copy_elements
from tfc._runtime.ops.context cimport input_shape, merge_dim
from tfc._runtime.ops.kernel cimport OP_IN_PLACE, OpContext
from tfc._runtime.ops.numbers cimport Word
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.tiles cimport CHEAP_ELEMENT, Tile, broadcast_inputs_shape, map_tiles


cdef void select_words(Tile* tile, Word* out, size_t words) noexcept nogil:
    """By masks, since a branch on data is often mispredicted. An element is `words` words."""
    cdef const uint8_t* condition = <const uint8_t*>tile.inputs[0]
    cdef Word* a = <Word*>tile.inputs[1]
    cdef Word* b = <Word*>tile.inputs[2]
    cdef size_t i, j, count = tile.count
    if words == 1:
        for i in range(count):
            out[i] = b[i] ^ ((a[i] ^ b[i]) & -<Word>(condition[i] != 0))
    else:
        for i in range(count):
            for j in range(i * words, (i + 1) * words):
                out[j] = a[j] if condition[i] else b[j]


cdef void select_tile(Tile* tile) noexcept nogil:
    cdef size_t size = dtype_size(tile.dtype)
    if not dtype_is_plain(tile.dtype):
        copy_elements(tile.dtype, tile.output, tile.inputs[1 if (<uint8_t*>tile.inputs[0])[0] else 2], 1,
                      tile.ctx.status)
    elif size == 1:
        select_words[uint8_t](tile, <uint8_t*>tile.output, 1)
    elif size == 2:
        select_words[uint16_t](tile, <uint16_t*>tile.output, 1)
    elif size == 4 or dtype_in(tile.dtype, COMPLEX_TYPES):
        select_words[uint32_t](tile, <uint32_t*>tile.output, size // 4)
    else:
        select_words[uint64_t](tile, <uint64_t*>tile.output, 1)


cdef bint select_shape(OpContext* ctx) noexcept nogil:
    cdef const Shape* condition = input_shape(ctx, 0)
    cdef Shape* output = &ctx.outputs[0].shape
    output[0] = ctx.inputs[1].shape
    if not shape_merge(output, input_shape(ctx, 2)):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the two choices must have one shape, but have %s and %s",
                           shape_text(output).chars, shape_text(input_shape(ctx, 2)).chars)
    if condition.rank == 1 and output.rank > 0:
        return merge_dim(ctx, &output.dims[0], condition.dims[0], "the numbers of rows and of conditions")
    if condition.rank <= 0 or (condition.rank == 1 and output.rank == UNKNOWN) or shape_merge(output, condition):
        return True
    return status_fail(ctx.status, TF_INVALID_ARGUMENT,
                       "the condition must be a scalar, a vector of rows or of shape %s, but has shape %s",
                       shape_text(output).chars, shape_text(condition).chars)


cdef bint select_compute(OpContext* ctx) noexcept nogil:
    """The condition lines up with the first axes, not with the last."""
    cdef Tensor condition = ctx.inputs[0][0]
    cdef (Tensor*)[3] inputs = [&condition, ctx.inputs[1], ctx.inputs[2]]
    while condition.shape.rank < ctx.outputs[0].shape.rank:
        condition.shape.dims[condition.shape.rank] = 1
        condition.shape.rank += 1
    return map_tiles(ctx, inputs, 3, select_tile, CHEAP_ELEMENT)


cdef bint select_v2_compute(OpContext* ctx) noexcept nogil:
    return map_tiles(ctx, ctx.inputs, 3, select_tile, CHEAP_ELEMENT)


cdef public void define_selection_ops() noexcept nogil:
    cdef int64_t types = NUMBER_TYPES | OBJECT_TYPES | 1 << TF_BOOL | 1 << TF_STRING
    define_op("Select", select_shape, select_compute, types, OP_IN_PLACE)
    define_op("SelectV2", broadcast_inputs_shape, select_v2_compute, types, OP_IN_PLACE)
