"""Products and quotients that are zero wherever one operand is, even if the other is infinite or NaN."""

from libc.math cimport log, log1p

from tfc._runtime.core.dtype cimport COMPLEX_TYPES, FLOAT_TYPES
from tfc._runtime.core.public_types cimport TF_DOUBLE, TF_FLOAT
from tfc._runtime.ops.bindings.elementwise cimport FORMULA_NONE
from tfc._runtime.ops.branchless cimport blend
from tfc._runtime.ops.families.math_functions cimport complex_log1p
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.numbers cimport Complex128, Floating, complex_of
from tfc._runtime.ops.tiles cimport (
    CHEAP_ELEMENT, COSTLY_ELEMENT, Tile, broadcast_inputs_shape, define_elementwise, map_complex_pairs, map_tiles,
)


cdef extern from "<complex.h>" nogil:
    Complex128 clog(Complex128 x)

cdef enum:
    MULTIPLY  # Guarded by y, and the others by x.
    DIVIDE, TIMES_LOG, TIMES_LOG1P

cdef void real_product(Tile* tile, Floating* x) noexcept nogil:
    cdef Floating* y = <Floating*>tile.inputs[1]
    cdef Floating* out = <Floating*>tile.output
    cdef Floating zero = 0
    cdef size_t i, count = tile.count
    cdef int op = tile.variant
    if op == MULTIPLY:
        for i in range(count):
            out[i] = blend(y[i] == 0, zero, x[i] * y[i])
    elif op == DIVIDE:
        for i in range(count):
            out[i] = blend(x[i] == 0, zero, x[i] / y[i])
    else:
        for i in range(count):
            out[i] = zero if x[i] == 0 else x[i] * <Floating>(log(y[i]) if op == TIMES_LOG else log1p(y[i]))

cdef Complex128 complex_product(int op, Complex128 x, Complex128 y) noexcept nogil:
    if (y if op == MULTIPLY else x) == 0:
        return complex_of(0, 0)
    if op == DIVIDE:
        return x / y
    return x * (y if op == MULTIPLY else clog(y) if op == TIMES_LOG else complex_log1p(y))

cdef void product_tile(Tile* tile) noexcept nogil:
    if tile.dtype == TF_FLOAT:
        real_product[float](tile, <float*>tile.inputs[0])
    elif tile.dtype == TF_DOUBLE:
        real_product[double](tile, <double*>tile.inputs[0])
    else:
        map_complex_pairs(tile, complex_product)

cdef bint product_compute(OpContext* ctx) noexcept nogil:
    cdef size_t cost = COSTLY_ELEMENT if ctx.kernel.variant >= TIMES_LOG else CHEAP_ELEMENT
    return map_tiles(ctx, ctx.inputs, 2, product_tile, cost)

cdef void define_product(const char* name, int variant) noexcept nogil:
    define_elementwise(name, broadcast_inputs_shape, product_compute, FLOAT_TYPES | COMPLEX_TYPES, variant,
                       FORMULA_NONE)

cdef public void define_guarded_product_ops() noexcept nogil:
    define_product("MulNoNan", MULTIPLY)
    define_product("Xdivy", DIVIDE)
    define_product("Xlogy", TIMES_LOG)
    define_product("Xlog1py", TIMES_LOG1P)
