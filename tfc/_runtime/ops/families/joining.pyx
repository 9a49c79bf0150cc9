"""Ops that join tensors along an axis, and ops that cut one up."""

from libc.stdint cimport int64_t

from tfc._runtime.core.dtype cimport QUANTIZED_TYPES
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_QUINT8
from tfc._runtime.core.shape cimport MAX_RANK, UNKNOWN, Shape, shape_merge, shape_of_rank, shape_product, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_int
from tfc._runtime.ops.context cimport (
    attr_int, check_rank, input_shape, input_value, input_with_rank, merge_dim, resolve_axis, set_output_shape,
)
from tfc._runtime.ops.dimensions cimport check_one_element, dim_add, dim_divide, dims_replace
from tfc._runtime.ops.float8 cimport FLOAT8_TYPES
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.region cimport NIBBLE_TYPES, STORED_TYPES, VALUE_TYPES, copy_rows
from tfc._runtime.ops.registry cimport define_op


cdef int64_t rows_before(const Tensor* whole, int64_t axis) noexcept nogil:
    """Seen as this many rows, the whole has a run of each part in every row."""
    return shape_product(&whole.shape, 0, <int>(axis + whole.shape.rank if axis < 0 else axis))


cdef bint join(OpContext* ctx, int first, int count, int64_t axis) noexcept nogil:
    cdef Tensor* whole = &ctx.outputs[0]
    cdef int64_t rows = rows_before(whole, axis), stride = whole.size // rows, offset = 0, length
    cdef int i
    for i in range(first, first + count):
        length = ctx.inputs[i].size // rows
        if not copy_rows(ctx, rows, length, whole, offset, stride, ctx.inputs[i], 0, length):
            return False
        offset += length
    return True


cdef bint cut(OpContext* ctx, const Tensor* whole, int64_t axis) noexcept nogil:
    cdef int64_t rows = max(rows_before(whole, axis), 1), stride = whole.size // rows, offset = 0, length
    cdef int i
    for i in range(ctx.output_count):
        length = ctx.outputs[i].size // rows
        if not copy_rows(ctx, rows, length, &ctx.outputs[i], 0, length, whole, offset, stride):
            return False
        offset += length
    return True


cdef bint fail_to_join(OpContext* ctx, int index, const Shape* others) noexcept nogil:
    return status_fail(ctx.status, TF_INVALID_ARGUMENT, "input %d has shape %s, but the others call for %s", index,
                       shape_text(input_shape(ctx, index)).chars, shape_text(others).chars)


cdef int concat_axis_input(const OpContext* ctx) noexcept nogil:
    """The variant is the index of the first value, and the axis comes before or after the values."""
    return 0 if ctx.kernel.variant else ctx.input_count - 1

cdef bint concat_shape(OpContext* ctx) noexcept nogil:
    cdef int i, axis, rank = UNKNOWN, first = ctx.kernel.variant, end = first + ctx.input_count - 1
    cdef const Tensor* position = input_value(ctx, concat_axis_input(ctx))
    cdef Shape* shape = &ctx.outputs[0].shape
    cdef int64_t total = 0
    cdef Shape part
    if not check_one_element(ctx, concat_axis_input(ctx), 1, "axis"):
        return False
    for i in range(first, end):
        rank = max(rank, input_shape(ctx, i).rank)
    if rank == 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "scalars cannot be concatenated, only stacked")
    shape[0] = shape_of_rank(rank)
    if rank == UNKNOWN or position == NULL:
        return True
    if not resolve_axis(ctx, tensor_int(position, 0), rank, &axis):
        return False
    for i in range(first, end):
        if not (input_with_rank(ctx, i, rank, "each input", &part) and dim_add(ctx, &total, part.dims[axis])):
            return False
        part.dims[axis] = UNKNOWN
        if not shape_merge(shape, &part):
            return fail_to_join(ctx, i, shape)
    shape.dims[axis] = total
    return True


cdef bint concat_compute(OpContext* ctx) noexcept nogil:
    return join(ctx, ctx.kernel.variant, ctx.input_count - 1, tensor_int(ctx.inputs[concat_axis_input(ctx)], 0))


cdef bint pack_shape(OpContext* ctx) noexcept nogil:
    cdef Shape* shape = &ctx.outputs[0].shape
    cdef int64_t count = ctx.input_count
    cdef int i, axis
    for i in range(ctx.input_count):
        if not shape_merge(shape, input_shape(ctx, i)):
            return fail_to_join(ctx, i, shape)
    return shape.rank == UNKNOWN or (resolve_axis(ctx, attr_int(ctx, "axis"), shape.rank + 1, &axis)
                                     and dims_replace(ctx, shape, axis, axis, &count, 1))


cdef bint pack_compute(OpContext* ctx) noexcept nogil:
    return join(ctx, 0, ctx.input_count, attr_int(ctx, "axis"))


cdef bint set_output_shapes(OpContext* ctx, const Shape* shape) noexcept nogil:
    cdef int i
    for i in range(ctx.output_count):
        set_output_shape(ctx, i, shape)
    return True


cdef bint unpack_shape(OpContext* ctx) noexcept nogil:
    cdef Shape shape = ctx.inputs[0].shape
    cdef int axis
    return shape.rank == UNKNOWN or (
        resolve_axis(ctx, attr_int(ctx, "axis"), shape.rank, &axis)
        and merge_dim(ctx, &shape.dims[axis], ctx.output_count, "the size of the axis and num")
        and dims_replace(ctx, &shape, axis, axis + 1, NULL, 0) and set_output_shapes(ctx, &shape))


cdef bint unpack_compute(OpContext* ctx) noexcept nogil:
    return cut(ctx, ctx.inputs[0], attr_int(ctx, "axis"))


cdef bint split_shape(OpContext* ctx) noexcept nogil:
    cdef const Tensor* position = input_value(ctx, 0)
    cdef Shape shape = ctx.inputs[1].shape
    cdef int axis
    if not check_rank(ctx, 0, 0, 0, "split_dim"):
        return False
    if position == NULL or shape.rank == UNKNOWN:
        shape = shape_of_rank(shape.rank)
    elif not (resolve_axis(ctx, tensor_int(position, 0), shape.rank, &axis)
              and dim_divide(ctx, &shape.dims[axis], ctx.output_count, "the size of the split axis")):
        return False
    return set_output_shapes(ctx, &shape)


cdef bint split_compute(OpContext* ctx) noexcept nogil:
    return cut(ctx, ctx.inputs[1], tensor_int(ctx.inputs[0], 0))


cdef bint set_split_sizes(OpContext* ctx, const Tensor* sizes, int axis) noexcept nogil:
    cdef int64_t size, total = 0, dim = input_shape(ctx, 0).dims[axis]
    cdef int i, open_part = -1
    for i in range(ctx.output_count):
        size = ctx.outputs[i].shape.dims[axis] = tensor_int(sizes, i)
        if size == -1 and open_part < 0:
            open_part = i
        elif size < 0:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT,
                               "size_splits[%d] is %ld, but the only negative size allowed is a single -1", i, size)
        elif not dim_add(ctx, &total, size):
            return False
    if dim == UNKNOWN:
        return True
    if total > dim or (total < dim and open_part < 0):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "size_splits add up to %ld, but axis %d has size %ld",
                           total, axis, dim)
    if open_part >= 0:
        ctx.outputs[open_part].shape.dims[axis] = dim - total
    return True


cdef bint split_v_shape(OpContext* ctx) noexcept nogil:
    cdef const Tensor* sizes = input_value(ctx, 1)
    cdef const Tensor* position = input_value(ctx, 2)
    cdef int64_t count = ctx.inputs[1].size
    cdef Shape shape = ctx.inputs[0].shape
    cdef int axis
    if not (check_rank(ctx, 1, 1, 1, "size_splits") and check_one_element(ctx, 2, MAX_RANK, "split_dim")
            and merge_dim(ctx, &count, ctx.output_count, "the length of size_splits and num_split")):
        return False
    if position == NULL or shape.rank == UNKNOWN:
        shape = shape_of_rank(shape.rank)
        return set_output_shapes(ctx, &shape)
    if not resolve_axis(ctx, tensor_int(position, 0), shape.rank, &axis):
        return False
    shape.dims[axis] = UNKNOWN
    return set_output_shapes(ctx, &shape) and (sizes == NULL or set_split_sizes(ctx, sizes, axis))


cdef bint split_v_compute(OpContext* ctx) noexcept nogil:
    return cut(ctx, ctx.inputs[0], tensor_int(ctx.inputs[2], 0))


cdef public void define_joining_ops() noexcept nogil:
    cdef int64_t types = STORED_TYPES | FLOAT8_TYPES, split_types = types | NIBBLE_TYPES | 1 << TF_QUINT8
    define_op("ConcatV2", concat_shape, concat_compute, VALUE_TYPES | FLOAT8_TYPES | QUANTIZED_TYPES, 0)
    define_op("Concat", concat_shape, concat_compute, VALUE_TYPES | FLOAT8_TYPES | QUANTIZED_TYPES, 0).variant = 1
    define_op("Pack", pack_shape, pack_compute, types | QUANTIZED_TYPES, 0)
    define_op("Unpack", unpack_shape, unpack_compute, types, 0)
    define_op("Split", split_shape, split_compute, split_types, 0)
    define_op("SplitV", split_v_shape, split_v_compute, split_types, 0)
