"""Giving a sparse tensor another dense shape."""

from libc.stdint cimport int64_t
from libc.string cimport memcmp

from tfc._runtime.core.dtype cimport ALL_TYPES
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_allocate_data, tensor_clone, tensor_int
from tfc._runtime.ops.context cimport input_shape, input_with_rank
from tfc._runtime.ops.dimensions cimport dim_multiply, dims_replace
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OpContext
from tfc._runtime.ops.region cimport copy_tensor
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.sparse_layout cimport NO_VALUES, SparseLayout, sparse_layout_of


cdef bint sparse_reshape_shape(OpContext* ctx) noexcept nogil:
    cdef SparseLayout layout
    if not (sparse_layout_of(ctx, 0, NO_VALUES, 1, &layout)
            and input_with_rank(ctx, 2, 1, "new_shape", &ctx.outputs[1].shape)):
        return False
    ctx.outputs[0].shape = ctx.outputs[1].shape
    return dims_replace(ctx, &ctx.outputs[0].shape, 0, 0, &layout.count, 1)

cdef bint multiply_sizes(OpContext* ctx, const Tensor* sizes, int64_t skipped, int64_t* product) noexcept nogil:
    cdef int64_t axis, size
    product[0] = 1
    for axis in range(sizes.size):
        size = 1 if axis == skipped else tensor_int(sizes, axis)
        if size < 0:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT,
                               "axis %ld has size %ld, but only new_shape may hold a negative size, and only one -1",
                               axis, size)
        if not dim_multiply(ctx, product, size):
            return False
    return True

cdef bint resolve_new_shape(OpContext* ctx, Tensor* new_shape) noexcept nogil:
    cdef int64_t* dims = <int64_t*>new_shape.data
    cdef int64_t old_size, new_size, open_axis = 0
    while open_axis < new_shape.size and dims[open_axis] != -1:
        open_axis += 1
    if not (multiply_sizes(ctx, ctx.inputs[1], -1, &old_size) and multiply_sizes(ctx, new_shape, open_axis, &new_size)):
        return False
    if open_axis < new_shape.size:
        if new_size == 0:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "new_shape cannot hold both 0 and -1")
        dims[open_axis] = old_size // new_size
        new_size *= dims[open_axis]
    if new_size != old_size:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the %ld elements of the dense shape do not fit new_shape",
                           old_size)
    return old_size > 0 or input_shape(ctx, 0).dims[0] == 0 or status_fail(
        ctx.status, TF_INVALID_ARGUMENT, "a sparse tensor of an empty shape cannot have entries")

cdef bint sparse_reshape_compute(OpContext* ctx) noexcept nogil:
    cdef const int64_t* old_dims = <const int64_t*>ctx.inputs[1].data
    cdef const int64_t* old_indices = <const int64_t*>ctx.inputs[0].data
    cdef int64_t i, axis, position, old_rank = ctx.inputs[1].size, new_rank = ctx.inputs[2].size
    if not (tensor_allocate_data(&ctx.outputs[0], ctx.status)
            and tensor_clone(&ctx.outputs[1], ctx.inputs[2], ctx.status) and resolve_new_shape(ctx, &ctx.outputs[1])):
        return False
    cdef const int64_t* new_dims = <const int64_t*>ctx.outputs[1].data
    cdef int64_t* new_indices = <int64_t*>ctx.outputs[0].data
    if old_rank == new_rank and memcmp(old_dims, new_dims, old_rank * sizeof(int64_t)) == 0:
        return copy_tensor(ctx, &ctx.outputs[0], ctx.inputs[0])
    for i in range(input_shape(ctx, 0).dims[0] if new_rank else 0):
        position = 0
        for axis in range(old_rank):
            position = position * old_dims[axis] + old_indices[i * old_rank + axis]
        for axis in range(new_rank - 1, 0, -1):
            new_indices[i * new_rank + axis] = position % new_dims[axis]
            position //= new_dims[axis]
        new_indices[i * new_rank] = position
    return True

cdef public void define_sparse_reshape_ops() noexcept nogil:
    define_op("SparseReshape", sparse_reshape_shape, sparse_reshape_compute, ALL_TYPES, OP_OWN_OUTPUTS)
