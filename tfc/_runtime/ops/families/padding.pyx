"""Ops that put a border around a tensor."""

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Slice, slice_is
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_of_rank, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.context cimport attr_string, check_rank, input_shape, input_value, same_shape_as_input
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.paddings cimport check_paddings, dim_pad, padding_after, padding_before
from tfc._runtime.ops.region cimport (
    COMMON_QUANTIZED_TYPES, VALUE_TYPES, Region, region_copy, region_fill, region_of, region_slice,
)
from tfc._runtime.ops.registry cimport define_op


cdef enum Border:
    BORDER_CONSTANT
    BORDER_REFLECT  # Mirrors the elements next to the edge.
    BORDER_SYMMETRIC  # Mirrors the edge too.


cdef Border border_of(const OpContext* ctx) noexcept nogil:
    cdef Slice mode = attr_string(ctx, "mode")
    if mode.size == 0:
        return BORDER_CONSTANT
    return BORDER_REFLECT if slice_is(mode, "REFLECT") else BORDER_SYMMETRIC


cdef bint pad_shape(OpContext* ctx) noexcept nogil:
    cdef const Tensor* paddings = input_value(ctx, 1)
    cdef Shape* shape = &ctx.outputs[0].shape
    cdef int64_t widest, rank = input_shape(ctx, 0).rank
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
        widest = max(padding_before(paddings, axis), padding_after(paddings, axis))
        if (border != BORDER_CONSTANT and shape.dims[axis] != UNKNOWN
                and widest > shape.dims[axis] - (border == BORDER_REFLECT)):
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "axis %d of %s is too short to mirror %ld elements",
                               axis, shape_text(input_shape(ctx, 0)).chars, widest)
        if not dim_pad(ctx, &shape.dims[axis], paddings, axis):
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


cdef public void define_padding_ops() noexcept nogil:
    cdef int64_t types = VALUE_TYPES | COMMON_QUANTIZED_TYPES
    define_op("Pad", pad_shape, pad_compute, types, 0)
    define_op("PadV2", pad_shape, pad_compute, types, 0)
    define_op("MirrorPad", pad_shape, pad_compute, types, 0)
