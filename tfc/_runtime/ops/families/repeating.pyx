"""Ops that repeat a value, or a whole tensor."""

from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from tfc._runtime.core.base cimport bfloat16_from_float, float_to_bits, half_from_float
from tfc._runtime.core.dtype cimport ALL_TYPES, HALF_TYPES, NUMBER_TYPES, QUANTIZED_TYPES, dtype_in
from tfc._runtime.core.public_types cimport (
    TF_BOOL, TF_COMPLEX128, TF_COMPLEX64, TF_DOUBLE, TF_FLOAT, TF_HALF, TF_INVALID_ARGUMENT, TF_VARIANT, TF_DataType,
)
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_merge, shape_of_rank, shape_of_vector, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_int
from tfc._runtime.ops.broadcast_region cimport region_broadcast
from tfc._runtime.ops.context cimport input_as_shape, input_shape, input_value, same_shape_as_input
from tfc._runtime.ops.dimensions cimport check_one_element, check_one_per_axis, dim_multiply
from tfc._runtime.ops.float8 cimport FLOAT8_TYPES
from tfc._runtime.ops.kernel cimport OP_READS_SHAPES, OpContext
from tfc._runtime.ops.list_items cimport zero_input_list
from tfc._runtime.ops.region cimport (
    NIBBLE_TYPES, STORED_TYPES, VALUE_TYPES, Region, fill_tensor, region_add_axis, region_of, region_start,
    region_to_output,
)
from tfc._runtime.ops.registry cimport define_op


cdef bint fill_shape(OpContext* ctx) noexcept nogil:
    cdef const Tensor* length = input_value(ctx, 0)
    if not check_one_element(ctx, 1, 1, "value"):
        return False
    if input_shape(ctx, 0).rank != 0:
        return input_as_shape(ctx, 0, "dims", &ctx.outputs[0].shape)
    if length != NULL and tensor_int(length, 0) < 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "dims is the negative size %ld", tensor_int(length, 0))
    ctx.outputs[0].shape = shape_of_vector(UNKNOWN if length == NULL else tensor_int(length, 0))
    return True


cdef bint fill_compute(OpContext* ctx) noexcept nogil:
    return fill_tensor(ctx, &ctx.outputs[0], ctx.inputs[1].data)


cdef bint zeros_like_compute(OpContext* ctx) noexcept nogil:
    if ctx.outputs[0].dtype == TF_VARIANT:
        return zero_input_list(ctx)
    return fill_tensor(ctx, &ctx.outputs[0], NULL)


cdef bint ones_like_compute(OpContext* ctx) noexcept nogil:
    cdef TF_DataType dtype = ctx.outputs[0].dtype
    cdef uint64_t one[2]  # Little-endian, so every narrower element starts it.
    cdef double wide = 1
    one[:] = [1, 0]
    if dtype in (TF_DOUBLE, TF_COMPLEX128):
        memcpy(one, &wide, sizeof(wide))
    elif dtype in (TF_FLOAT, TF_COMPLEX64):
        one[0] = float_to_bits(1)
    elif dtype_in(dtype, HALF_TYPES):
        one[0] = half_from_float(1) if dtype == TF_HALF else bfloat16_from_float(1)
    return fill_tensor(ctx, &ctx.outputs[0], one)


cdef bint tile_shape(OpContext* ctx) noexcept nogil:
    cdef const Tensor* multiples = input_value(ctx, 1)
    cdef Shape* shape = &ctx.outputs[0].shape
    cdef int axis
    if not (same_shape_as_input(ctx) and check_one_per_axis(ctx, 1, "multiples", shape)):
        return False
    for axis in range(shape.rank):
        if multiples != NULL and tensor_int(multiples, axis) < 0:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "multiples[%d] is negative: %ld", axis,
                               tensor_int(multiples, axis))
        if not dim_multiply(ctx, &shape.dims[axis], UNKNOWN if multiples == NULL else tensor_int(multiples, axis)):
            return False
    return True


cdef bint tile_compute(OpContext* ctx) noexcept nogil:
    cdef Region once, tiled
    cdef int axis
    region_of(&once, ctx.inputs[0])
    region_start(&tiled, ctx.inputs[0])
    for axis in range(once.rank):
        region_add_axis(&tiled, tensor_int(ctx.inputs[1], axis), 0)
        region_add_axis(&tiled, once.dims[axis], once.strides[axis])
    return region_to_output(ctx, &tiled)


cdef bint broadcast_to_shape(OpContext* ctx) noexcept nogil:
    cdef const Shape* source = input_shape(ctx, 0)
    cdef Shape* shape = &ctx.outputs[0].shape
    cdef Shape needed
    cdef int back
    if not input_as_shape(ctx, 1, "shape", shape):
        return False
    if shape.rank == UNKNOWN:
        return True
    needed = shape_of_rank(max(shape.rank, source.rank))
    for back in range(1, source.rank + 1):
        if source.dims[source.rank - back] != 1:
            needed.dims[needed.rank - back] = source.dims[source.rank - back]
    return shape_merge(shape, &needed) or status_fail(
        ctx.status, TF_INVALID_ARGUMENT, "shape %s cannot be broadcast to %s", shape_text(source).chars,
        shape_text(shape).chars)


cdef bint broadcast_to_compute(OpContext* ctx) noexcept nogil:
    cdef Region repeated
    region_broadcast(&repeated, ctx.inputs[0], &ctx.outputs[0].shape)
    return region_to_output(ctx, &repeated)


cdef public void define_repeating_ops() noexcept nogil:
    define_op("Fill", fill_shape, fill_compute, STORED_TYPES | QUANTIZED_TYPES | NIBBLE_TYPES, 0)
    define_op("ZerosLike", same_shape_as_input, zeros_like_compute, VALUE_TYPES | 1 << TF_VARIANT, OP_READS_SHAPES)
    define_op("OnesLike", same_shape_as_input, ones_like_compute, NUMBER_TYPES | 1 << TF_BOOL, OP_READS_SHAPES)
    define_op("Tile", tile_shape, tile_compute, ALL_TYPES, 0)
    define_op("BroadcastTo", broadcast_to_shape, broadcast_to_compute, STORED_TYPES | FLOAT8_TYPES, 0)
