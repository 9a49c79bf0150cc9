"""Elementwise ops on the bits of integers."""

from libc.stdint cimport int32_t, int64_t, uint64_t, uint8_t

from tfc._runtime.core.dtype cimport INTEGER_TYPES, dtype_size
from tfc._runtime.core.public_types cimport TF_INT32, TF_INT64
from tfc._runtime.ops.bindings.elementwise cimport FORMULA_NONE
from tfc._runtime.ops.context cimport attr_dtype
from tfc._runtime.ops.kernel cimport OP_IN_PLACE, OpContext
from tfc._runtime.ops.numbers cimport Integer, is_negative
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.tiles cimport CHEAP_ELEMENT, Tile, broadcast_inputs_shape, define_elementwise, map_tiles


cdef enum:
    AND, OR, XOR, INVERT, SHIFT_LEFT, SHIFT_RIGHT

cdef void logic_tile(Tile* tile) noexcept nogil:
    cdef const uint8_t* a = <const uint8_t*>tile.inputs[0]
    cdef const uint8_t* b = <const uint8_t*>tile.inputs[1]
    cdef uint8_t* out = <uint8_t*>tile.output
    cdef size_t i, count = tile.count * dtype_size(tile.dtype)
    if tile.variant == AND:
        for i in range(count):
            out[i] = a[i] & b[i]
    elif tile.variant == OR:
        for i in range(count):
            out[i] = a[i] | b[i]
    elif tile.variant == XOR:
        for i in range(count):
            out[i] = a[i] ^ b[i]
    else:
        for i in range(count):
            out[i] = ~a[i]

cdef bint logic_compute(OpContext* ctx) noexcept nogil:
    return map_tiles(ctx, ctx.inputs, ctx.input_count, logic_tile, CHEAP_ELEMENT)

cdef void shift(Tile* tile, Integer* x) noexcept nogil:
    """Distances are clamped to the bits that the type had before it was widened."""
    cdef Integer* distances = <Integer*>tile.inputs[1]
    cdef Integer* out = <Integer*>tile.output
    cdef Integer distance, farthest = 8 * dtype_size(attr_dtype(tile.ctx, "T")) - 1
    cdef size_t i
    for i in range(tile.count):
        distance = 0 if is_negative(distances[i]) else min(distances[i], farthest)
        out[i] = <Integer>(<uint64_t>x[i] << distance) if tile.variant == SHIFT_LEFT else x[i] >> distance

cdef void shift_tile(Tile* tile) noexcept nogil:
    if tile.dtype == TF_INT32:
        shift[int32_t](tile, <int32_t*>tile.inputs[0])
    elif tile.dtype == TF_INT64:
        shift[int64_t](tile, <int64_t*>tile.inputs[0])
    else:
        shift[uint64_t](tile, <uint64_t*>tile.inputs[0])

cdef bint shift_compute(OpContext* ctx) noexcept nogil:
    return map_tiles(ctx, ctx.inputs, 2, shift_tile, CHEAP_ELEMENT)

cdef void define_logic(const char* name, int variant) noexcept nogil:
    define_op(name, broadcast_inputs_shape, logic_compute, INTEGER_TYPES, OP_IN_PLACE).variant = variant

cdef public void define_bitwise_ops() noexcept nogil:
    define_logic("BitwiseAnd", AND)
    define_logic("BitwiseOr", OR)
    define_logic("BitwiseXor", XOR)
    define_logic("Invert", INVERT)
    define_elementwise("LeftShift", broadcast_inputs_shape, shift_compute, INTEGER_TYPES, SHIFT_LEFT, FORMULA_NONE)
    define_elementwise("RightShift", broadcast_inputs_shape, shift_compute, INTEGER_TYPES, SHIFT_RIGHT, FORMULA_NONE)
