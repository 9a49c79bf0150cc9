"""Ops that put a border around a tensor, or fold one back into it."""

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Slice, slice_is
from tfc._runtime.core.dtype cimport NUMBER_TYPES
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_of_rank, shape_product, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.context cimport (
    attr_string, check_rank, input_shape, input_value, same_shape_as_input, scratch_array,
)
from tfc._runtime.ops.kernel cimport OP_WIDEN_HALVES, OpContext
from tfc._runtime.ops.paddings cimport check_paddings, dim_pad, padding_after, padding_before
from tfc._runtime.ops.region cimport (
    COMMON_QUANTIZED_TYPES, VALUE_TYPES, Region, fill_tensor, region_copy, region_fill, region_of, region_slice,
)
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.updates cimport UPDATE_ADD, row_pairs, update_rows


cdef enum:
    ADDS_BORDER, REMOVES_BORDER

cdef enum Border:
    BORDER_CONSTANT
    BORDER_REFLECT  # Mirrors the elements next to the edge.
    BORDER_SYMMETRIC  # Mirrors the edge too.


cdef Border border_of(const OpContext* ctx) noexcept nogil:
    cdef Slice mode = attr_string(ctx, "mode")
    if mode.size == 0:
        return BORDER_CONSTANT
    return BORDER_REFLECT if slice_is(mode, "REFLECT") else BORDER_SYMMETRIC


cdef bint check_mirrorable(OpContext* ctx, int axis, int64_t size) noexcept nogil:
    cdef int64_t widest = max(padding_before(ctx.inputs[1], axis), padding_after(ctx.inputs[1], axis))
    return widest <= size - (border_of(ctx) == BORDER_REFLECT) or status_fail(
        ctx.status, TF_INVALID_ARGUMENT, "axis %d of %s is too short to mirror %ld elements", axis,
        shape_text(input_shape(ctx, 0)).chars, widest)

cdef bint pad_shape(OpContext* ctx) noexcept nogil:
    cdef const Tensor* paddings = input_value(ctx, 1)
    cdef Shape* shape = &ctx.outputs[0].shape
    cdef int64_t rank = input_shape(ctx, 0).rank
    cdef Border border = border_of(ctx)
    cdef int axis
    if not (check_paddings(ctx, 1, "paddings", &rank)
            and (ctx.input_count == 2 or check_rank(ctx, 2, 0, 0, "constant_values"))):
        return False
    if paddings == NULL or input_shape(ctx, 0).rank == UNKNOWN:
        shape[0] = shape_of_rank(<int>rank)
        return True
    same_shape_as_input(ctx)
    for axis in range(shape.rank):
        if shape.dims[axis] == UNKNOWN:
            continue
        if ctx.kernel.variant == REMOVES_BORDER:
            shape.dims[axis] = max(shape.dims[axis] - padding_before(paddings, axis), 0) - padding_after(paddings, axis)
            if shape.dims[axis] <= 0:
                return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the paddings leave nothing of axis %d of %s", axis,
                                   shape_text(input_shape(ctx, 0)).chars)
        if border != BORDER_CONSTANT and not check_mirrorable(ctx, axis, shape.dims[axis]):
            return False
        if ctx.kernel.variant == ADDS_BORDER and not dim_pad(ctx, &shape.dims[axis], paddings, axis):
            return False
    return True


cdef bint write_border(OpContext* ctx, const Region* inside, int axis, int64_t begin, int64_t size) noexcept nogil:
    """Writes indices [begin, begin + size) along one axis of the region, which lie just outside it."""
    cdef Region strip, mirrored
    cdef Border border
    cdef int skipped
    if size == 0:
        return True
    border = border_of(ctx)
    strip = mirrored = inside[0]
    region_slice(&strip, axis, begin, size, 1)
    if border == BORDER_CONSTANT:
        return region_fill(ctx, &strip, ctx.inputs[2].data if ctx.input_count == 3 else NULL)
    skipped = border == BORDER_REFLECT
    region_slice(&mirrored, axis, size - 1 + skipped if begin < 0 else begin - 1 - skipped, size, -1)
    return region_copy(ctx, &strip, &mirrored)


cdef bint pad_compute(OpContext* ctx) noexcept nogil:
    cdef const Tensor* paddings = ctx.inputs[1]
    cdef Region source, written
    cdef int64_t before
    cdef int axis
    region_of(&source, ctx.inputs[0])
    region_of(&written, &ctx.outputs[0])
    for axis in range(source.rank):
        region_slice(&written, axis, padding_before(paddings, axis), source.dims[axis], 1)
    if not region_copy(ctx, &written, &source):
        return False
    for axis in range(source.rank - 1, -1, -1):
        before = padding_before(paddings, axis)
        if not (write_border(ctx, &written, axis, -before, before)
                and write_border(ctx, &written, axis, source.dims[axis], padding_after(paddings, axis))):
            return False
        region_slice(&written, axis, -before, ctx.outputs[0].shape.dims[axis], 1)
    return True


cdef inline int64_t mirrored_index(int64_t index, int64_t size, int skipped) noexcept nogil:
    return skipped - 1 - index if index < 0 else 2 * size - 1 - skipped - index if index >= size else index

cdef bint mirror_pad_grad_compute(OpContext* ctx) noexcept nogil:
    cdef const Shape* padded = input_shape(ctx, 0)
    cdef Tensor* output = &ctx.outputs[0]
    cdef int axis, rank = padded.rank, skipped = border_of(ctx) == BORDER_REFLECT
    cdef int64_t row, i, start, before, size, count = 1
    while rank > 0 and padded.dims[rank - 1] == output.shape.dims[rank - 1]:
        rank -= 1
    cdef int64_t* rows = <int64_t*>scratch_array(ctx, shape_product(padded, 0, rank), sizeof(int64_t))
    if rows == NULL:
        return False
    rows[0] = 0
    for axis in range(rank):  # Splits each row so far along one more axis; backwards, so as to do it in place.
        before, size = padding_before(ctx.inputs[1], axis), output.shape.dims[axis]
        for row in range(count - 1, -1, -1):
            start = rows[row] * size
            for i in range(padded.dims[axis]):
                rows[row * padded.dims[axis] + i] = start + mirrored_index(i - before, size, skipped)
        count *= padded.dims[axis]
    return fill_tensor(ctx, output, NULL) and update_rows(
        ctx, UPDATE_ADD, output, ctx.inputs[0], row_pairs(count, shape_product(padded, rank, padded.rank), rows, NULL))

cdef public void define_padding_ops() noexcept nogil:
    cdef int64_t types = VALUE_TYPES | COMMON_QUANTIZED_TYPES
    define_op("Pad", pad_shape, pad_compute, types, 0)
    define_op("PadV2", pad_shape, pad_compute, types, 0)
    define_op("MirrorPad", pad_shape, pad_compute, types, 0)
    define_op("MirrorPadGrad", pad_shape, mirror_pad_grad_compute, NUMBER_TYPES,
              OP_WIDEN_HALVES).variant = REMOVES_BORDER
