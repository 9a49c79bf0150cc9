"""Reductions of squared magnitudes."""

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from tfc._runtime.core.dtype cimport FLOAT_TYPES, INTEGER_TYPES, NUMBER_TYPES, dtype_in
from tfc._runtime.core.public_types cimport TF_DOUBLE, TF_FLOAT, TF_DataType
from tfc._runtime.core.tensor cimport Tensor, tensor_allocate, tensor_release
from tfc._runtime.ops.context cimport attr_dtype, input_shape, scalar_shapes
from tfc._runtime.ops.conversion cimport convert_numbers
from tfc._runtime.ops.families.reductions cimport reduce_to_output, reduction_axes, reduction_shape
from tfc._runtime.ops.folding cimport FOLD_SUM
from tfc._runtime.ops.kernel cimport OP_WIDEN_HALVES, OP_WIDEN_INTEGERS, OpContext
from tfc._runtime.ops.numbers cimport Complex, Complex128, Complex64, Number, dispatch_number
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.tiles cimport CHEAP_ELEMENT, COSTLY_ELEMENT, TILE_ELEMENTS, Tile, map_tiles


cdef void square_magnitudes(void* task, Number* x) noexcept nogil:
    cdef Tile* tile = <Tile*>task
    cdef Number* out = <Number*>tile.output
    cdef size_t i, count = tile.count
    for i in range(count):
        if Number in Complex:
            out[i] = x[i].real * x[i].real + x[i].imag * x[i].imag
        else:
            out[i] = x[i] * x[i]

cdef void square_tile(Tile* tile) noexcept nogil:
    dispatch_number(tile.dtype, tile, tile.inputs[0], square_magnitudes[float], square_magnitudes[double],
                    square_magnitudes[int32_t], square_magnitudes[int64_t], square_magnitudes[uint64_t],
                    square_magnitudes[Complex64], square_magnitudes[Complex128])

cdef bint sum_squares(OpContext* ctx, uint32_t axes) noexcept nogil:
    cdef Tensor squares
    cdef OpContext squaring = ctx[0]
    if not tensor_allocate(&squares, ctx.inputs[0].dtype, input_shape(ctx, 0), ctx.status):
        return False
    squaring.outputs = &squares
    cdef bint succeeded = (map_tiles(&squaring, ctx.inputs, 1, square_tile, CHEAP_ELEMENT)
                           and reduce_to_output(ctx, &squares, axes))
    tensor_release(&squares)
    return succeeded

cdef void root_tile(Tile* tile) noexcept nogil:
    """A sum of integers first wraps around as it would have in the type before it was widened."""
    cdef TF_DataType dtype = attr_dtype(tile.ctx, "T") if dtype_in(tile.dtype, INTEGER_TYPES) else TF_DOUBLE
    cdef double[TILE_ELEMENTS] sums, roots
    cdef size_t i
    convert_numbers(tile.dtype, tile.inputs[0], dtype, sums, tile.count)
    convert_numbers(dtype, sums, TF_DOUBLE, roots, tile.count)
    for i in range(tile.count):
        roots[i] = sqrt(roots[i])
    convert_numbers(TF_DOUBLE, roots, tile.dtype, tile.output, tile.count)

cdef bint euclidean_norm_compute(OpContext* ctx) noexcept nogil:
    cdef Tensor* sums = &ctx.outputs[0]
    return sum_squares(ctx, reduction_axes(ctx)) and map_tiles(ctx, &sums, 1, root_tile, COSTLY_ELEMENT)

cdef bint l2_loss_compute(OpContext* ctx) noexcept nogil:
    if not sum_squares(ctx, ~<uint32_t>0):
        return False
    if ctx.outputs[0].dtype == TF_FLOAT:
        (<float*>ctx.outputs[0].data)[0] /= 2
    else:
        (<double*>ctx.outputs[0].data)[0] /= 2
    return True

cdef public void define_norm_ops() noexcept nogil:
    define_op("EuclideanNorm", reduction_shape, euclidean_norm_compute, NUMBER_TYPES,
              OP_WIDEN_HALVES | OP_WIDEN_INTEGERS).variant = FOLD_SUM
    define_op("L2Loss", scalar_shapes, l2_loss_compute, FLOAT_TYPES, OP_WIDEN_HALVES).variant = FOLD_SUM
