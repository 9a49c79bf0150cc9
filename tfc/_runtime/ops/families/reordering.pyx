"""Ops that reorder a tensor's axes, or the elements along them."""

from libc.stdint cimport int64_t
from libc.string cimport memset

from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport MAX_RANK, UNKNOWN, Shape, shape_merge, shape_of_rank, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_int
from tfc._runtime.ops.conjugation cimport conjugate_tensor
from tfc._runtime.ops.context cimport (
    attr_int, check_rank, input_shape, input_value, merge_dim, resolve_axis, same_shape_as_input, set_output_shape,
)
from tfc._runtime.ops.dimensions cimport check_one_per_axis
from tfc._runtime.ops.float8 cimport FLOAT8_TYPES
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.region cimport (
    STORED_TYPES, VALUE_TYPES, Region, copy_tensor, region_add_axis, region_copy, region_of, region_slice, region_start,
    region_to_output,
)
from tfc._runtime.ops.registry cimport define_op


cdef bint read_axes(OpContext* ctx, const Tensor* listed, int rank, int* axes) noexcept nogil:
    """Refuses repeats, so writes at most `rank` axes."""
    cdef int axis, seen = 0
    cdef int64_t i
    for i in range(listed.size):
        if not resolve_axis(ctx, tensor_int(listed, i), rank, &axis):
            return False
        if seen >> axis & 1:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "axis %d is listed twice", axis)
        seen |= 1 << axis
        axes[i] = axis
    return True


cdef bint transpose_shape(OpContext* ctx) noexcept nogil:
    cdef const Tensor* permutation = input_value(ctx, 1)
    cdef int axes[MAX_RANK]
    cdef Shape shape = ctx.inputs[0].shape
    cdef int i
    if not check_one_per_axis(ctx, 1, "perm", &shape):
        return False
    ctx.outputs[0].shape = shape_of_rank(shape.rank)
    if permutation == NULL:
        return True
    if not read_axes(ctx, permutation, shape.rank, axes):
        return False
    for i in range(shape.rank):
        ctx.outputs[0].shape.dims[i] = shape.dims[axes[i]]
    return True


cdef bint transpose_compute(OpContext* ctx) noexcept nogil:
    cdef int axes[MAX_RANK]
    cdef Region source, permuted
    cdef int i
    region_of(&source, ctx.inputs[0])
    region_start(&permuted, ctx.inputs[0])
    if not read_axes(ctx, ctx.inputs[1], source.rank, axes):
        return False
    for i in range(source.rank):
        region_add_axis(&permuted, source.dims[axes[i]], source.strides[axes[i]])
    return region_to_output(ctx, &permuted)


cdef bint conjugate_transpose_compute(OpContext* ctx) noexcept nogil:
    if not transpose_compute(ctx):
        return False
    conjugate_tensor(&ctx.outputs[0])
    return True

cdef bint reverse_shape(OpContext* ctx) noexcept nogil:
    cdef const Tensor* listed = input_value(ctx, 1)
    cdef int rank = input_shape(ctx, 0).rank
    cdef int axes[MAX_RANK]
    return (check_rank(ctx, 1, 1, 1, "axis") and same_shape_as_input(ctx)
            and (listed == NULL or rank == UNKNOWN or read_axes(ctx, listed, rank, axes)))


cdef bint reverse_compute(OpContext* ctx) noexcept nogil:
    cdef int axes[MAX_RANK]
    cdef Region source
    cdef int64_t i
    region_of(&source, ctx.inputs[0])
    if not read_axes(ctx, ctx.inputs[1], source.rank, axes):
        return False
    for i in range(ctx.inputs[1].size):
        region_slice(&source, axes[i], source.dims[axes[i]] - 1, source.dims[axes[i]], -1)
    return region_to_output(ctx, &source)


cdef bint reverse_sequence_shape(OpContext* ctx) noexcept nogil:
    cdef int64_t i, time_axis = attr_int(ctx, "seq_dim"), batch_axis = attr_int(ctx, "batch_dim")
    cdef const Tensor* lengths = input_value(ctx, 1)
    cdef Shape shape = ctx.inputs[0].shape
    if not check_rank(ctx, 1, 1, 1, "seq_lengths"):
        return False
    if shape.rank == UNKNOWN:
        return True
    if time_axis == batch_axis or not (0 <= time_axis < shape.rank and 0 <= batch_axis < shape.rank):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "seq_dim %ld and batch_dim %ld must be two axes of %s",
                           time_axis, batch_axis, shape_text(&shape).chars)
    for i in range(0 if lengths == NULL or shape.dims[time_axis] == UNKNOWN else lengths.size):
        if not 0 <= tensor_int(lengths, i) <= shape.dims[time_axis]:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "seq_lengths[%ld] = %ld is not in [0, %ld]", i,
                               tensor_int(lengths, i), shape.dims[time_axis])
    return (merge_dim(ctx, &shape.dims[batch_axis], ctx.inputs[1].size, "the batch size and the number of seq_lengths")
            and set_output_shape(ctx, 0, &shape))


cdef bint reverse_sequence_compute(OpContext* ctx) noexcept nogil:
    cdef int time_axis = <int>attr_int(ctx, "seq_dim"), batch_axis = <int>attr_int(ctx, "batch_dim")
    cdef Region source, target
    cdef int64_t i, length
    if not copy_tensor(ctx, &ctx.outputs[0], ctx.inputs[0]):
        return False
    for i in range(ctx.inputs[1].size):
        length = tensor_int(ctx.inputs[1], i)
        region_of(&source, ctx.inputs[0])
        region_slice(&source, batch_axis, i, 1, 1)
        region_slice(&source, time_axis, 0, length, 1)
        target = source
        target.tensor = &ctx.outputs[0]
        region_slice(&source, time_axis, length - 1, length, -1)
        if not region_copy(ctx, &target, &source):
            return False
    return True


cdef bint roll_shape(OpContext* ctx) noexcept nogil:
    cdef const Tensor* axes = input_value(ctx, 2)
    cdef Shape shifts = ctx.inputs[1].shape
    cdef int axis, rank = input_shape(ctx, 0).rank
    cdef int64_t i
    if not (check_rank(ctx, 0, 1, MAX_RANK, "input") and check_rank(ctx, 1, 0, 1, "shift")
            and check_rank(ctx, 2, 0, 1, "axis")):
        return False
    if not shape_merge(&shifts, input_shape(ctx, 2)):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "shift and axis must have one shape, but have %s and %s",
                           shape_text(&shifts).chars, shape_text(input_shape(ctx, 2)).chars)
    for i in range(0 if axes == NULL or rank == UNKNOWN else axes.size):
        if not resolve_axis(ctx, tensor_int(axes, i), rank, &axis):
            return False
    return same_shape_as_input(ctx)


cdef bint roll_from(OpContext* ctx, int axis, const int64_t* shifts, const Region* target,
                    const Region* source) noexcept nogil:
    """Swaps the two ends of each shifted axis, from this one on."""
    cdef Region target_end, source_end
    cdef int64_t wrapped, kept
    while axis < source.rank and shifts[axis] == 0:
        axis += 1
    if axis == source.rank:
        return region_copy(ctx, target, source)
    wrapped = shifts[axis]
    kept = source.dims[axis] - wrapped
    target_end = target[0]
    source_end = source[0]
    region_slice(&target_end, axis, 0, wrapped, 1)
    region_slice(&source_end, axis, kept, wrapped, 1)
    if not roll_from(ctx, axis + 1, shifts, &target_end, &source_end):
        return False
    region_slice(&target_end, axis, wrapped, kept, 1)
    region_slice(&source_end, axis, -kept, kept, 1)
    return roll_from(ctx, axis + 1, shifts, &target_end, &source_end)


cdef bint roll_compute(OpContext* ctx) noexcept nogil:
    cdef int64_t shifts[MAX_RANK]
    cdef Region source, target
    cdef int64_t i, size
    cdef int axis
    region_of(&source, ctx.inputs[0])
    region_of(&target, &ctx.outputs[0])
    memset(shifts, 0, sizeof(shifts))
    for i in range(ctx.inputs[1].size):
        if not resolve_axis(ctx, tensor_int(ctx.inputs[2], i), source.rank, &axis):
            return False
        size = source.dims[axis]
        shifts[axis] = (shifts[axis] + tensor_int(ctx.inputs[1], i) % size + size) % size
    return roll_from(ctx, 0, shifts, &target, &source)


cdef public void define_reordering_ops() noexcept nogil:
    define_op("Transpose", transpose_shape, transpose_compute, STORED_TYPES | FLOAT8_TYPES, 0)
    define_op("ConjugateTranspose", transpose_shape, conjugate_transpose_compute, STORED_TYPES | FLOAT8_TYPES, 0)
    define_op("ReverseV2", reverse_shape, reverse_compute, VALUE_TYPES, 0)
    define_op("ReverseSequence", reverse_sequence_shape, reverse_sequence_compute, VALUE_TYPES, 0)
    define_op("Roll", roll_shape, roll_compute, STORED_TYPES, 0)
