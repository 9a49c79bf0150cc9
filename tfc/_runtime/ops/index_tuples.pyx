from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Slice, slice_is, slice_width
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_of_rank, shape_product, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_int
from tfc._runtime.ops.context cimport attr_string, scratch_array
from tfc._runtime.ops.dimensions cimport dims_replace
from tfc._runtime.ops.kernel cimport OpContext


cdef bint selected_slices_shape(OpContext* ctx, const Shape* indices, const Shape* indexed,
                                Shape* result) noexcept nogil:
    cdef Slice policy = attr_string(ctx, "bad_indices_policy")
    cdef int64_t depth = indices.dims[indices.rank - 1] if indices.rank > 0 else UNKNOWN
    if not (policy.size == 0 or slice_is(policy, "DEFAULT") or slice_is(policy, "ERROR") or slice_is(policy, "IGNORE")):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT,
                           "bad_indices_policy must be DEFAULT, ERROR or IGNORE, not '%.*s'", slice_width(policy),
                           policy.data)
    if indices.rank == 0 or indexed.rank == 0 or (indexed.rank != UNKNOWN and depth > indexed.rank):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "indices of shape %s cannot index into shape %s",
                           shape_text(indices).chars, shape_text(indexed).chars)
    if depth == UNKNOWN or indexed.rank == UNKNOWN:
        result[0] = shape_of_rank(UNKNOWN)
        return True
    result[0] = indexed[0]
    return dims_replace(ctx, result, 0, <int>depth, indices.dims, indices.rank - 1)


cdef bint select_slices(OpContext* ctx, const Tensor* indices, const Shape* indexed,
                        SelectedSlices* selected) noexcept nogil:
    cdef int axis, depth = <int>indices.shape.dims[indices.shape.rank - 1]
    cdef int64_t i, index, count = shape_product(&indices.shape, 0, indices.shape.rank - 1)
    cdef int64_t* positions = <int64_t*>scratch_array(ctx, count, sizeof(int64_t))
    cdef bint ignores = slice_is(attr_string(ctx, "bad_indices_policy"), "IGNORE")
    if positions == NULL:
        return False
    for i in range(count):
        positions[i] = 0
        for axis in range(depth):
            index = tensor_int(indices, i * depth + axis)
            if 0 <= index < indexed.dims[axis]:
                positions[i] = positions[i] * indexed.dims[axis] + index
            elif ignores:
                positions[i] = NO_SLICE
                break
            else:
                return status_fail(ctx.status, TF_INVALID_ARGUMENT,
                                   "index tuple %ld has %ld for axis %d, which is out of range for shape %s", i, index,
                                   axis, shape_text(indexed).chars)
    selected[0] = SelectedSlices(positions=positions, count=count,
                                 slice_size=shape_product(indexed, depth, indexed.rank))
    return True
