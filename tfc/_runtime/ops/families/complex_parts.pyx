"""Putting complex numbers together and taking them apart."""

from libc.math cimport atan2, hypot, isfinite, sqrt
from libc.stdint cimport int64_t

from tfc._runtime.core.dtype cimport COMPLEX_TYPES, dtype_name
from tfc._runtime.core.public_types cimport TF_COMPLEX64, TF_DOUBLE, TF_FLOAT, TF_INVALID_ARGUMENT, TF_DataType
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.ops.bindings.elementwise cimport FORMULA_NONE
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.numbers cimport Floating
from tfc._runtime.ops.tiles cimport (
    CHEAP_ELEMENT, COSTLY_ELEMENT, Tile, broadcast_inputs_shape, define_elementwise, map_tiles,
)


cdef enum:
    REAL_PART, IMAGINARY_PART, CONJUGATE, JOIN
    MAGNITUDE, ANGLE  # The costly ones come last.

cdef void rearrange(Tile* tile, Floating* parts) noexcept nogil:
    """A complex number is its two parts, side by side."""
    cdef Floating* imaginary = <Floating*>tile.inputs[1]
    cdef Floating* out = <Floating*>tile.output
    cdef size_t i, count = tile.count
    cdef int op = tile.variant
    if op == JOIN:
        for i in range(count):
            out[2 * i], out[2 * i + 1] = parts[i], imaginary[i]
    elif op == CONJUGATE:
        for i in range(count):
            out[2 * i], out[2 * i + 1] = parts[2 * i], -parts[2 * i + 1]
    elif op == MAGNITUDE:
        for i in range(count):
            if Floating is float and isfinite(parts[2 * i] + parts[2 * i + 1]):  # Their squares fit in doubles.
                out[i] = <float>sqrt(<double>parts[2 * i] * parts[2 * i] + <double>parts[2 * i + 1] * parts[2 * i + 1])
            else:
                out[i] = <Floating>hypot(parts[2 * i], parts[2 * i + 1])
    elif op == ANGLE:
        for i in range(count):
            out[i] = <Floating>atan2(parts[2 * i + 1], parts[2 * i])
    else:
        for i in range(count):
            out[i] = parts[2 * i + (op == IMAGINARY_PART)]

cdef inline bint has_float_parts(TF_DataType dtype) noexcept nogil:
    return dtype in (TF_FLOAT, TF_COMPLEX64)

cdef void parts_tile(Tile* tile) noexcept nogil:
    if has_float_parts(tile.dtype):
        rearrange[float](tile, <float*>tile.inputs[0])
    else:
        rearrange[double](tile, <double*>tile.inputs[0])

cdef bint parts_shape(OpContext* ctx) noexcept nogil:
    if has_float_parts(ctx.inputs[0].dtype) != has_float_parts(ctx.outputs[0].dtype):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "Tout must have the precision of T, but they are %s and %s",
                           dtype_name(ctx.outputs[0].dtype), dtype_name(ctx.inputs[0].dtype))
    return broadcast_inputs_shape(ctx)

cdef bint parts_compute(OpContext* ctx) noexcept nogil:
    cdef size_t cost = COSTLY_ELEMENT if ctx.kernel.variant >= MAGNITUDE else CHEAP_ELEMENT
    return map_tiles(ctx, ctx.inputs, ctx.input_count, parts_tile, cost)

cdef void define_parts(const char* name, int64_t types, int variant) noexcept nogil:
    define_elementwise(name, parts_shape, parts_compute, types, variant, FORMULA_NONE)

cdef public void define_complex_part_ops() noexcept nogil:
    define_parts("Real", COMPLEX_TYPES, REAL_PART)
    define_parts("Imag", COMPLEX_TYPES, IMAGINARY_PART)
    define_parts("Conj", COMPLEX_TYPES, CONJUGATE)
    define_parts("ComplexAbs", COMPLEX_TYPES, MAGNITUDE)
    define_parts("Angle", COMPLEX_TYPES, ANGLE)
    define_parts("Complex", 1 << TF_FLOAT | 1 << TF_DOUBLE, JOIN)
