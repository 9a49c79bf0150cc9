"""Elementwise ops of one number that integers have too."""

from libc.math cimport fabs, hypot, nearbyint
from libc.stdint cimport int32_t, int64_t, uint64_t

from tfc._runtime.core.dtype cimport FLOAT_TYPES, INDEX_TYPES, NUMBER_TYPES, REAL_TYPES, SIGNED_TYPES, UNSIGNED_TYPES
from tfc._runtime.core.public_types cimport TF_DOUBLE, TF_FLOAT
from tfc._runtime.ops.bindings.elementwise cimport (
    FORMULA_ABS, FORMULA_NEG, FORMULA_NONE, FORMULA_RELU, FORMULA_RELU6, FORMULA_ROUND, FORMULA_SQUARE, Formula,
)
from tfc._runtime.ops.context cimport same_shape_as_input
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.numbers cimport (
    Complex, Complex128, Complex64, Floating, Number, Real, complex_of, dispatch_number, is_negative,
)
from tfc._runtime.ops.tiles cimport CHEAP_ELEMENT, Tile, define_elementwise, map_elements


cdef enum:
    NEGATE, SQUARE, ABSOLUTE, SIGN, ROUND, RELU, RELU6


cdef void real_unary(Tile* tile, Real* x, Real* out) noexcept nogil:
    cdef size_t i, count = tile.count
    cdef int op = tile.variant
    if op == ABSOLUTE:
        for i in range(count):
            if Real in Floating:
                out[i] = <Real>fabs(x[i])
            else:
                out[i] = -x[i] if is_negative(x[i]) else x[i]
    elif op == SIGN:
        for i in range(count):
            out[i] = <Real>((x[i] > 0) - is_negative(x[i])) if x[i] > 0 or is_negative(x[i]) else x[i]
    elif op == ROUND:
        for i in range(count):
            if Real in Floating:
                out[i] = <Real>nearbyint(x[i])
            else:
                out[i] = x[i]
    elif op == RELU:
        for i in range(count):
            out[i] = 0 if is_negative(x[i]) else x[i]
    elif op == RELU6:
        for i in range(count):
            out[i] = 0 if is_negative(x[i]) else 6 if x[i] > 6 else x[i]


cdef Complex128 complex_sign(Complex128 x) noexcept nogil:
    cdef double size = hypot(x.real, x.imag)
    return complex_of(0, 0) if size == 0 else complex_of(x.real / size, x.imag / size)


cdef void unary(void* task, Number* x) noexcept nogil:
    cdef Tile* tile = <Tile*>task
    cdef Number* out = <Number*>tile.output
    cdef size_t i, count = tile.count
    if tile.variant == NEGATE:
        for i in range(count):
            out[i] = -x[i]
    elif tile.variant == SQUARE:
        for i in range(count):
            out[i] = x[i] * x[i]
    elif Number in Complex:
        for i in range(count):
            out[i] = <Number>complex_sign(x[i])
    else:
        real_unary(tile, x, out)


cdef void unary_tile(Tile* tile) noexcept nogil:
    dispatch_number(tile.dtype, tile, tile.inputs[0], unary[float], unary[double], unary[int32_t], unary[int64_t],
                    unary[uint64_t], unary[Complex64], unary[Complex128])


cdef bint unary_compute(OpContext* ctx) noexcept nogil:
    return map_elements(ctx, ctx.inputs, 1, unary_tile, CHEAP_ELEMENT)


cdef void define_unary(const char* name, int64_t types, int variant, Formula formula) noexcept nogil:
    define_elementwise(name, same_shape_as_input, unary_compute, types, variant, formula)


cdef public void define_unary_arithmetic_ops() noexcept nogil:
    define_unary("Neg", NUMBER_TYPES & ~UNSIGNED_TYPES, NEGATE, FORMULA_NEG)
    define_unary("Square", NUMBER_TYPES, SQUARE, FORMULA_SQUARE)
    define_unary("Abs", FLOAT_TYPES | SIGNED_TYPES, ABSOLUTE, FORMULA_ABS)
    define_unary("Sign", NUMBER_TYPES & ~UNSIGNED_TYPES, SIGN, FORMULA_NONE)
    define_unary("Round", FLOAT_TYPES | INDEX_TYPES, ROUND, FORMULA_ROUND)
    define_unary("Rint", 1 << TF_FLOAT | 1 << TF_DOUBLE, ROUND, FORMULA_ROUND)
    define_unary("Relu", REAL_TYPES, RELU, FORMULA_RELU)
    define_unary("Relu6", REAL_TYPES, RELU6, FORMULA_RELU6)
