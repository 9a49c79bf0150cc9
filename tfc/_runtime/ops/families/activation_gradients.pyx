"""Gradients of the rectifiers and their smooth relatives. They take the gradient, then the features or outputs."""

from libc.math cimport exp, fabs
from libc.stdint cimport int32_t, int64_t, uint64_t

from tfc._runtime.core.dtype cimport FLOAT_TYPES, REAL_TYPES
from tfc._runtime.core.public_types cimport TF_FLOAT
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.bindings.elementwise cimport FORMULA_MUL, FORMULA_NONE, FORMULA_SIGMOID, Source
from tfc._runtime.ops.branchless cimport blend
from tfc._runtime.ops.context cimport attr_float
from tfc._runtime.ops.expression cimport (
    Expression, expression_apply, expression_run, expression_start, expression_tensor,
)
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.numbers cimport Floating, Real, dispatch_real
from tfc._runtime.ops.tiles cimport CHEAP_ELEMENT, Tile, define_elementwise, equal_inputs_shape, map_tiles


cdef enum:
    RELU, RELU6, LEAKY_RELU, ELU, SELU, SOFTPLUS, SOFTSIGN

cdef void floating_gradient(Tile* tile, Floating* gradient, Floating* x, Floating* out) noexcept nogil:
    cdef Floating alpha, size, one = 1, zero = 0, selu_scale = 1.0507009873554805, selu_offset = 1.7580993408473768
    cdef size_t i, count = tile.count
    cdef int op = tile.variant
    if op == RELU or op == LEAKY_RELU:
        alpha = 0 if op == RELU else attr_float(tile.ctx, "alpha")
        for i in range(count):
            out[i] = gradient[i] * blend(x[i] > 0, one, alpha)
    elif op == RELU6:
        for i in range(count):
            out[i] = gradient[i] * blend((x[i] > 0) & (x[i] < 6), one, zero)
    elif op == ELU:
        for i in range(count):
            out[i] = gradient[i] * blend(x[i] < 0, x[i] + one, one)
    elif op == SELU:
        for i in range(count):
            out[i] = gradient[i] * blend(x[i] >= 0, selu_scale, x[i] + selu_offset)
    elif op == SOFTPLUS:
        for i in range(count):
            out[i] = gradient[i] / <Floating>(1 + exp(-x[i]))
    else:
        for i in range(count):
            size = one + <Floating>fabs(x[i])
            out[i] = gradient[i] / (size * size)

cdef void activation_gradient(void* task, Real* gradient) noexcept nogil:
    cdef Tile* tile = <Tile*>task
    cdef Real* x = <Real*>tile.inputs[1]
    cdef Real* out = <Real*>tile.output
    cdef size_t i
    if Real in Floating:
        floating_gradient(tile, gradient, x, out)
    else:
        for i in range(tile.count):
            out[i] = gradient[i] if x[i] > 0 and (tile.variant == RELU or x[i] < 6) else 0

cdef void gradient_tile(Tile* tile) noexcept nogil:
    dispatch_real(tile.dtype, tile, tile.inputs[0], activation_gradient[float], activation_gradient[double],
                  activation_gradient[int32_t], activation_gradient[int64_t], activation_gradient[uint64_t])

cdef bint gradient_compute(OpContext* ctx) noexcept nogil:
    cdef const Tensor* output = &ctx.outputs[0]
    cdef Expression product
    cdef Source slope
    if ctx.kernel.variant != SOFTPLUS or output.dtype != TF_FLOAT:
        return map_tiles(ctx, ctx.inputs, 2, gradient_tile, CHEAP_ELEMENT)
    expression_start(&product)
    slope = expression_tensor(&product, ctx.inputs[1])
    slope = expression_apply(&product, FORMULA_SIGMOID, slope, slope)
    expression_apply(&product, FORMULA_MUL, slope, expression_tensor(&product, ctx.inputs[0]))
    expression_run(ctx.compute, &product, output.shape.rank, output.shape.dims, output.data)
    return True

cdef void define_gradient(const char* name, int64_t types, int variant) noexcept nogil:
    define_elementwise(name, equal_inputs_shape, gradient_compute, types, variant, FORMULA_NONE)

cdef public void define_activation_gradient_ops() noexcept nogil:
    define_gradient("ReluGrad", REAL_TYPES, RELU)
    define_gradient("Relu6Grad", REAL_TYPES, RELU6)
    define_gradient("LeakyReluGrad", FLOAT_TYPES, LEAKY_RELU)
    define_gradient("EluGrad", FLOAT_TYPES, ELU)
    define_gradient("SeluGrad", FLOAT_TYPES, SELU)
    define_gradient("SoftplusGrad", FLOAT_TYPES, SOFTPLUS)
    define_gradient("SoftsignGrad", FLOAT_TYPES, SOFTSIGN)
