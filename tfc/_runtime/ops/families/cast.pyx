"""Changing the type of elements."""

from libc.math cimport isnan
from libc.stdint cimport int64_t, uint64_t

from tfc._runtime.core.dtype cimport (
    ALL_TYPES, COMPLEX_TYPES, FLOAT_TYPES, INTEGER_TYPES, NUMBER_TYPES, QUANTIZED_TYPES, dtype_in, dtype_name,
    dtype_size,
)
from tfc._runtime.core.public_types cimport (
    TF_BFLOAT16, TF_BOOL, TF_COMPLEX128, TF_COMPLEX64, TF_DOUBLE, TF_FLOAT, TF_HALF, TF_INT16, TF_INT32, TF_INT4,
    TF_INT8, TF_QINT16, TF_QINT32, TF_QINT8, TF_QUINT16, TF_QUINT8, TF_UINT16, TF_UINT4, TF_UINT8, TF_UNIMPLEMENTED,
    TF_DataType,
)
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, copy_elements
from tfc._runtime.ops.context cimport attr_int, input_value, same_shape_as_input
from tfc._runtime.ops.conversion cimport convert_numbers
from tfc._runtime.ops.float8 cimport FLOAT8_TYPES, float8_format
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.numbers cimport Complex128
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.tiles cimport CHEAP_ELEMENT, TILE_ELEMENTS, Tile, map_tiles


cdef TF_DataType unquantized(TF_DataType dtype) noexcept nogil:
    if dtype == TF_QINT8:
        return TF_INT8
    if dtype == TF_QUINT8:
        return TF_UINT8
    if dtype == TF_QINT16:
        return TF_INT16
    if dtype == TF_QUINT16:
        return TF_UINT16
    return TF_INT32 if dtype == TF_QINT32 else dtype


cdef int mantissa_bits(TF_DataType dtype) noexcept nogil:
    """0 for a type that is not made of floats."""
    if dtype in (TF_DOUBLE, TF_COMPLEX128):
        return 52
    if dtype in (TF_FLOAT, TF_COMPLEX64):
        return 23
    if dtype_in(dtype, FLOAT8_TYPES):
        return float8_format(dtype).mantissa_bits
    return 10 if dtype == TF_HALF else 7 if dtype == TF_BFLOAT16 else 0


cdef void cast_tile(Tile* tile) noexcept nogil:
    convert_numbers(unquantized(tile.dtype), tile.inputs[0], unquantized(tile.ctx.outputs[0].dtype), tile.output,
                    tile.count)


cdef void truncating_cast_tile(Tile* tile) noexcept nogil:
    """Clears the bits that the target lacks, so that the conversion has nothing to round."""
    cdef Complex128 buffer[TILE_ELEMENTS]
    cdef double* parts = <double*>buffer
    cdef TF_DataType target = tile.ctx.outputs[0].dtype
    cdef TF_DataType wide = TF_COMPLEX128 if dtype_in(tile.dtype, COMPLEX_TYPES) else TF_DOUBLE
    cdef uint64_t kept = ~<uint64_t>0 << (mantissa_bits(TF_DOUBLE) - mantissa_bits(target))
    cdef size_t i
    convert_numbers(tile.dtype, tile.inputs[0], wide, parts, tile.count)
    for i in range(tile.count * dtype_size(wide) // sizeof(double)):
        if not isnan(parts[i]):
            (<uint64_t*>parts)[i] &= kept
    convert_numbers(wide, parts, target, tile.output, tile.count)


cdef bint can_cast(TF_DataType source, TF_DataType target) noexcept nogil:
    cdef int64_t ordinary = NUMBER_TYPES | QUANTIZED_TYPES | 1 << TF_BOOL
    cdef int64_t integers = INTEGER_TYPES | QUANTIZED_TYPES | 1 << TF_INT4 | 1 << TF_UINT4
    if source == target or (dtype_in(source, integers) and dtype_in(target, integers)):
        return True
    if dtype_in(target, FLOAT8_TYPES):
        return dtype_in(source, FLOAT_TYPES | FLOAT8_TYPES)
    return dtype_in(source, ordinary | FLOAT8_TYPES) and dtype_in(target, ordinary)


cdef bint truncates(const OpContext* ctx) noexcept nogil:
    """TensorFlow rounds to bfloat16 from anything but float32, whatever the attribute says."""
    cdef TF_DataType source = ctx.inputs[0].dtype, target = ctx.outputs[0].dtype
    return (0 < mantissa_bits(target) < mantissa_bits(source) and (target != TF_BFLOAT16 or source == TF_FLOAT)
            and attr_int(ctx, "Truncate") != 0)


cdef bint refuse_cast(OpContext* ctx) noexcept nogil:
    return status_fail(ctx.status, TF_UNIMPLEMENTED, "%s cannot be cast to %s", dtype_name(ctx.inputs[0].dtype),
                       dtype_name(ctx.outputs[0].dtype))


cdef bint cast_shape(OpContext* ctx) noexcept nogil:
    """An impossible cast may be built, and is refused by compute, except that an empty input never gets there."""
    if ctx.inputs[0].size == 0 and not can_cast(ctx.inputs[0].dtype, ctx.outputs[0].dtype) and input_value(ctx, 0):
        return refuse_cast(ctx)
    return same_shape_as_input(ctx)


cdef bint cast_compute(OpContext* ctx) noexcept nogil:
    cdef const Tensor* input = ctx.inputs[0]
    cdef const Tensor* output = &ctx.outputs[0]
    if input.dtype == output.dtype:
        return copy_elements(output.dtype, output.data, input.data, output.size, ctx.status)
    if not can_cast(input.dtype, output.dtype):
        return refuse_cast(ctx)
    if truncates(ctx):
        return map_tiles(ctx, ctx.inputs, 1, truncating_cast_tile, CHEAP_ELEMENT)
    return map_tiles(ctx, ctx.inputs, 1, cast_tile, CHEAP_ELEMENT)


cdef public void define_cast_ops() noexcept nogil:
    define_op("Cast", cast_shape, cast_compute, ALL_TYPES, 0)
