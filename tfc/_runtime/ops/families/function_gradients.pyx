"""Gradients of functions whose slope follows from their result y. They take y, then its gradient dy."""

from libc.stdint cimport int64_t

from tfc._runtime.core.dtype cimport COMPLEX_TYPES, FLOAT_TYPES
from tfc._runtime.core.public_types cimport TF_DOUBLE, TF_FLOAT
from tfc._runtime.core.shape cimport shape_size
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.bindings.elementwise cimport FORMULA_NONE
from tfc._runtime.ops.branchless cimport blend
from tfc._runtime.ops.context cimport input_shape, merge_dim, same_shape_as_input
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.numbers cimport Complex128, Floating, complex_of
from tfc._runtime.ops.tiles cimport CHEAP_ELEMENT, Tile, define_elementwise, map_complex_pairs, map_tiles


cdef enum:
    SIGMOID, TANH
    RECIPROCAL, SQRT, RSQRT  # These give zero where dy is zero, even if the slope is infinite.

cdef void real_gradient(Tile* tile, Floating* y) noexcept nogil:
    cdef Floating* dy = <Floating*>tile.inputs[1]
    cdef Floating* out = <Floating*>tile.output
    cdef Floating zero = 0, half = 0.5, one = 1
    cdef size_t i, count = tile.count
    cdef int op = tile.variant
    if op == SIGMOID:
        for i in range(count):
            out[i] = dy[i] * y[i] * (one - y[i])
    elif op == TANH:
        for i in range(count):
            out[i] = dy[i] * (one - y[i] * y[i])
    elif op == RECIPROCAL:
        for i in range(count):
            out[i] = blend(dy[i] == 0, zero, -dy[i] * y[i] * y[i])
    elif op == SQRT:
        for i in range(count):
            out[i] = blend(dy[i] == 0, zero, half * dy[i] / y[i])
    else:
        for i in range(count):
            out[i] = blend(dy[i] == 0, zero, -half * (dy[i] * y[i]) * (y[i] * y[i]))

cdef Complex128 complex_gradient(int op, Complex128 y, Complex128 dy) noexcept nogil:
    """As in TensorFlow, y is conjugated for all but the first two."""
    if op == SIGMOID:
        return dy * y * (1 - y)
    if op == TANH:
        return dy * (1 - y * y)
    if dy == 0:
        return complex_of(0, 0)
    y = y.conjugate()
    if op == RECIPROCAL:
        return -dy * y * y
    return 0.5 * dy / y if op == SQRT else -0.5 * dy * y * y * y

cdef void gradient_tile(Tile* tile) noexcept nogil:
    if tile.dtype == TF_FLOAT:
        real_gradient[float](tile, <float*>tile.inputs[0])
    elif tile.dtype == TF_DOUBLE:
        real_gradient[double](tile, <double*>tile.inputs[0])
    else:
        map_complex_pairs(tile, complex_gradient)

cdef bint gradient_shape(OpContext* ctx) noexcept nogil:
    cdef int64_t size = shape_size(input_shape(ctx, 0))
    return (merge_dim(ctx, &size, shape_size(input_shape(ctx, 1)), "the numbers of elements of y and of dy")
            and same_shape_as_input(ctx))

cdef bint gradient_compute(OpContext* ctx) noexcept nogil:
    cdef Tensor dy = ctx.inputs[1][0]
    cdef (Tensor*)[2] pair = [ctx.inputs[0], &dy]
    dy.shape = ctx.inputs[0].shape
    return map_tiles(ctx, pair, 2, gradient_tile, CHEAP_ELEMENT)

cdef void define_gradient(const char* name, int variant) noexcept nogil:
    define_elementwise(name, gradient_shape, gradient_compute, FLOAT_TYPES | COMPLEX_TYPES, variant, FORMULA_NONE)

cdef public void define_function_gradient_ops() noexcept nogil:
    define_gradient("SigmoidGrad", SIGMOID)
    define_gradient("TanhGrad", TANH)
    define_gradient("ReciprocalGrad", RECIPROCAL)
    define_gradient("InvGrad", RECIPROCAL)
    define_gradient("SqrtGrad", SQRT)
    define_gradient("RsqrtGrad", RSQRT)
