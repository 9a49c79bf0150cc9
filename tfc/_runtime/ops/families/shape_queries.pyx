"""Ops that report shapes, or compute with them."""

from libc.stdint cimport int32_t, int64_t

from tfc._runtime.core.base cimport slice_equal, slice_make
from tfc._runtime.core.dtype cimport ALL_TYPES, INDEX_TYPES
from tfc._runtime.core.public_types cimport TF_INT32, TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport UNKNOWN, shape_of_vector
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_bytes, tensor_int, tensor_set_int
from tfc._runtime.ops.context cimport check_rank, input_shape, input_value, scalar_shapes
from tfc._runtime.ops.kernel cimport OP_READS_SHAPES, OpContext
from tfc._runtime.ops.registry cimport define_op


cdef bint store_size(OpContext* ctx, Tensor* output, int64_t index, int64_t size) noexcept nogil:
    if output.dtype == TF_INT32 and size != <int32_t>size:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the size %ld needs out_type int64", size)
    tensor_set_int(output, index, size)
    return True


cdef bint shape_n_shape(OpContext* ctx) noexcept nogil:
    cdef int i
    for i in range(ctx.input_count):
        ctx.outputs[i].shape = shape_of_vector(input_shape(ctx, i).rank)
    return True


cdef bint shape_n_compute(OpContext* ctx) noexcept nogil:
    cdef int i, axis
    for i in range(ctx.input_count):
        for axis in range(input_shape(ctx, i).rank):
            if not store_size(ctx, &ctx.outputs[i], axis, input_shape(ctx, i).dims[axis]):
                return False
    return True


cdef bint size_compute(OpContext* ctx) noexcept nogil:
    return store_size(ctx, &ctx.outputs[0], 0, ctx.inputs[0].size)


cdef bint rank_compute(OpContext* ctx) noexcept nogil:
    return store_size(ctx, &ctx.outputs[0], 0, input_shape(ctx, 0).rank)


cdef bint broadcast_args_shape(OpContext* ctx) noexcept nogil:
    cdef int64_t left = ctx.inputs[0].size, right = ctx.inputs[1].size
    ctx.outputs[0].shape = shape_of_vector(UNKNOWN if min(left, right) == UNKNOWN else max(left, right))
    return check_rank(ctx, 0, 1, 1, "s0") and check_rank(ctx, 1, 1, 1, "s1")


cdef int64_t dim_from_end(const Tensor* dims, int64_t back) noexcept nogil:
    return tensor_int(dims, dims.size - back) if back <= dims.size else 1


cdef bint broadcast_dim(OpContext* ctx, int64_t back, int64_t* size) noexcept nogil:
    cdef int64_t left = dim_from_end(ctx.inputs[0], back), right = dim_from_end(ctx.inputs[1], back)
    size[0] = right if left == 1 else left
    return right in (1, size[0]) or status_fail(
        ctx.status, TF_INVALID_ARGUMENT, "the sizes %ld and %ld of axis -%ld cannot be broadcast together", left, right,
        back)

cdef bint broadcast_args_compute(OpContext* ctx) noexcept nogil:
    cdef Tensor* output = &ctx.outputs[0]
    cdef int64_t back, size
    for back in range(1, output.size + 1):
        if not broadcast_dim(ctx, back, &size):
            return False
        tensor_set_int(output, output.size - back, size)
    return True

cdef int64_t list_summed_axes(const OpContext* ctx, int side, Tensor* axes) noexcept nogil:
    """Counts the axes where this side has size 1, and writes them if asked to. Equal shapes need no sums at all."""
    cdef const Tensor* dims = ctx.inputs[side]
    cdef const Tensor* others = ctx.inputs[1 - side]
    cdef int64_t axis, count = 0, rank = max(dims.size, others.size)
    if slice_equal(slice_make(dims.data, tensor_bytes(dims)), slice_make(others.data, tensor_bytes(others))):
        return 0
    for axis in range(rank):
        if dim_from_end(dims, rank - axis) == 1:
            if axes != NULL:
                tensor_set_int(axes, count, axis)
            count += 1
    return count

cdef bint broadcast_gradient_args_shape(OpContext* ctx) noexcept nogil:
    cdef int64_t back, size
    cdef int side
    if not (check_rank(ctx, 0, 1, 1, "s0") and check_rank(ctx, 1, 1, 1, "s1")):
        return False
    cdef bint is_known = input_value(ctx, 0) != NULL and input_value(ctx, 1) != NULL
    for back in range(1, min(ctx.inputs[0].size, ctx.inputs[1].size) + 1 if is_known else 0):
        if not broadcast_dim(ctx, back, &size):
            return False
    for side in range(2):
        ctx.outputs[side].shape = shape_of_vector(list_summed_axes(ctx, side, NULL) if is_known else UNKNOWN)
    return True

cdef bint broadcast_gradient_args_compute(OpContext* ctx) noexcept nogil:
    list_summed_axes(ctx, 0, &ctx.outputs[0])
    list_summed_axes(ctx, 1, &ctx.outputs[1])
    return True


cdef public void define_shape_query_ops() noexcept nogil:
    define_op("Shape", shape_n_shape, shape_n_compute, ALL_TYPES, OP_READS_SHAPES)
    define_op("ShapeN", shape_n_shape, shape_n_compute, ALL_TYPES, OP_READS_SHAPES)
    define_op("Size", scalar_shapes, size_compute, ALL_TYPES, OP_READS_SHAPES)
    define_op("Rank", scalar_shapes, rank_compute, ALL_TYPES, OP_READS_SHAPES)
    define_op("BroadcastArgs", broadcast_args_shape, broadcast_args_compute, INDEX_TYPES, 0)
    define_op("BroadcastGradientArgs", broadcast_gradient_args_shape, broadcast_gradient_args_compute, INDEX_TYPES, 0)
