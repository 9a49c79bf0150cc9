"""Ops that compute indices from other indices, or from shapes."""

from libc.stdint cimport INT32_MAX, int64_t

from tfc._runtime.core.base cimport checked_mul
from tfc._runtime.core.dtype cimport INDEX_TYPES, dtype_name
from tfc._runtime.core.public_types cimport TF_INT64, TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport UNKNOWN, shape_of_vector
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_int, tensor_set_int
from tfc._runtime.ops.context cimport (
    check_rank, input_shape, input_with_rank, merge_dim, resolve_axis, same_shape_as_input,
)
from tfc._runtime.ops.dimensions cimport dims_replace
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.region cimport fill_tensor
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.row_indices cimport select_rows


cdef bint invert_permutation_shape(OpContext* ctx) noexcept nogil:
    return input_with_rank(ctx, 0, 1, "x", &ctx.outputs[0].shape)

cdef bint invert_permutation_compute(OpContext* ctx) noexcept nogil:
    cdef Tensor* inverse = &ctx.outputs[0]
    cdef int64_t i, unset = -1
    cdef const int64_t* places = select_rows(ctx, ctx.inputs[0], inverse.size, "x")
    if places == NULL or not fill_tensor(ctx, inverse, &unset):
        return False
    for i in range(inverse.size):
        if tensor_int(inverse, places[i]) != unset:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "x is no permutation: it holds %ld twice", places[i])
        tensor_set_int(inverse, places[i], i)
    return True

cdef bint unravel_shape(OpContext* ctx) noexcept nogil:
    if not (check_rank(ctx, 0, 0, 1, "indices") and check_rank(ctx, 1, 1, 1, "dims")):
        return False
    if ctx.inputs[0].size == 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "indices cannot be empty")
    return input_shape(ctx, 0).rank == UNKNOWN or (
        same_shape_as_input(ctx) and dims_replace(ctx, &ctx.outputs[0].shape, 0, 0, &ctx.inputs[1].size, 1))

cdef bint unravel_compute(OpContext* ctx) noexcept nogil:
    cdef const Tensor* dims = ctx.inputs[1]
    cdef int64_t i, axis, index, total = 1, count = ctx.inputs[0].size
    for axis in range(dims.size):
        if not (tensor_int(dims, axis) > 0 and checked_mul(total, tensor_int(dims, axis), &total)
                and (dims.dtype == TF_INT64 or total <= INT32_MAX)):
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "dims must be positive, with a product that fits %s",
                               dtype_name(dims.dtype))
    for i in range(count):
        index = tensor_int(ctx.inputs[0], i)
        if not 0 <= index < total:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "index %ld is out of range for %ld elements", index,
                               total)
        for axis in range(dims.size - 1, -1, -1):
            tensor_set_int(&ctx.outputs[0], axis * count + i, index % tensor_int(dims, axis))
            index //= tensor_int(dims, axis)
    return True

cdef bint concat_offset_shape(OpContext* ctx) noexcept nogil:
    cdef int64_t rank = UNKNOWN
    cdef int i
    for i in range(ctx.output_count):
        if not (check_rank(ctx, i + 1, 1, 1, "each shape")
                and merge_dim(ctx, &rank, ctx.inputs[i + 1].size, "the lengths of the shapes")):
            return False
    for i in range(ctx.output_count):
        ctx.outputs[i].shape = shape_of_vector(rank)
    return check_rank(ctx, 0, 0, 0, "concat_dim") and (
        rank != 0 or status_fail(ctx.status, TF_INVALID_ARGUMENT, "scalars cannot be concatenated"))

cdef bint concat_offset_compute(OpContext* ctx) noexcept nogil:
    cdef int64_t size, offset = 0
    cdef int i, axis, joined, rank = <int>min(ctx.inputs[1].size, INT32_MAX)
    if not resolve_axis(ctx, tensor_int(ctx.inputs[0], 0), rank, &joined):
        return False
    for i in range(ctx.output_count):
        for axis in range(rank):
            size = tensor_int(ctx.inputs[i + 1], axis)
            tensor_set_int(&ctx.outputs[i], axis, offset if axis == joined else 0)
            if axis == joined:
                offset += size
            elif size != tensor_int(ctx.inputs[1], axis):
                return status_fail(ctx.status, TF_INVALID_ARGUMENT, "shape %d has size %ld on axis %d, but the first "
                                   "has %ld", i, size, axis, tensor_int(ctx.inputs[1], axis))
    return True

cdef public void define_index_arithmetic_ops() noexcept nogil:
    define_op("InvertPermutation", invert_permutation_shape, invert_permutation_compute, INDEX_TYPES, 0)
    define_op("UnravelIndex", unravel_shape, unravel_compute, INDEX_TYPES, 0)
    define_op("ConcatOffset", concat_offset_shape, concat_offset_compute, INDEX_TYPES, 0)
