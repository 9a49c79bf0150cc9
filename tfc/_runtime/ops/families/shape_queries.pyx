"""Ops that report shapes, or compute with them."""

from libc.stdint cimport int32_t, int64_t

from tfc._runtime.core.dtype cimport ALL_TYPES, INDEX_TYPES
from tfc._runtime.core.public_types cimport TF_INT32, TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport UNKNOWN, shape_of_vector
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_int, tensor_set_int
from tfc._runtime.ops.context cimport check_rank, input_shape, scalar_shapes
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


cdef bint broadcast_args_compute(OpContext* ctx) noexcept nogil:
    cdef Tensor* output = &ctx.outputs[0]
    cdef int64_t back, left, right
    for back in range(1, output.size + 1):
        left = dim_from_end(ctx.inputs[0], back)
        right = dim_from_end(ctx.inputs[1], back)
        if left != right and left != 1 and right != 1:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT,
                               "the sizes %ld and %ld of axis -%ld cannot be broadcast together", left, right, back)
        tensor_set_int(output, output.size - back, right if left == 1 else left)
    return True


cdef public void define_shape_query_ops() noexcept nogil:
    define_op("Shape", shape_n_shape, shape_n_compute, ALL_TYPES, OP_READS_SHAPES)
    define_op("ShapeN", shape_n_shape, shape_n_compute, ALL_TYPES, OP_READS_SHAPES)
    define_op("Size", scalar_shapes, size_compute, ALL_TYPES, OP_READS_SHAPES)
    define_op("Rank", scalar_shapes, rank_compute, ALL_TYPES, OP_READS_SHAPES)
    define_op("BroadcastArgs", broadcast_args_shape, broadcast_args_compute, INDEX_TYPES, 0)
