"""Ops that read or write a regular part of a tensor."""

from libc.stdint cimport int64_t

from tfc._runtime.core.dtype cimport NUMBER_TYPES, OBJECT_TYPES
from tfc._runtime.core.public_types cimport TF_BOOL, TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport MAX_RANK, UNKNOWN, Shape, shape_is_known, shape_merge, shape_of_rank, shape_text
from tfc._runtime.core.status cimport either, status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_int
from tfc._runtime.ops.context cimport (
    check_rank, input_as_shape, input_shape, input_value, same_shape_as_input, set_output_shape,
)
from tfc._runtime.ops.dimensions cimport check_one_per_axis
from tfc._runtime.ops.families.scatter cimport start_output_from_input
from tfc._runtime.ops.float8 cimport FLOAT8_TYPES
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OpContext
from tfc._runtime.ops.region cimport (
    COMMON_QUANTIZED_TYPES, VALUE_TYPES, Region, copy_rows, fill_tensor, region_copy, region_of, region_slice,
    region_to_output,
)
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.slice_spec cimport SliceSpec, slice_spec_assign, slice_spec_parse, slice_spec_region


cdef bint slice_shape(OpContext* ctx) noexcept nogil:
    cdef const Tensor* begins = input_value(ctx, 1)
    cdef const Tensor* sizes = input_value(ctx, 2)
    cdef int64_t begin, size, dim
    cdef Shape shape = ctx.inputs[0].shape
    cdef int axis
    if not (check_one_per_axis(ctx, 1, "begin", &shape) and check_one_per_axis(ctx, 2, "size", &shape)):
        return False
    ctx.outputs[0].shape = shape_of_rank(shape.rank)
    for axis in range(0 if sizes == NULL else shape.rank):
        dim = shape.dims[axis]
        begin = 0 if begins == NULL else tensor_int(begins, axis)
        size = tensor_int(sizes, axis)
        if begin < 0 or size < -1 or (dim != UNKNOWN and max(size, 0) > dim - begin):
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "begin %ld and size %ld do not fit axis %d of shape %s",
                               begin, size, axis, shape_text(&shape).chars)
        if size >= 0:
            ctx.outputs[0].shape.dims[axis] = size
        elif begins != NULL and dim != UNKNOWN:
            ctx.outputs[0].shape.dims[axis] = dim - begin
    return True


cdef bint slice_compute(OpContext* ctx) noexcept nogil:
    cdef Region part
    cdef int axis
    region_of(&part, ctx.inputs[0])
    for axis in range(part.rank):
        region_slice(&part, axis, tensor_int(ctx.inputs[1], axis), ctx.outputs[0].shape.dims[axis], 1)
    return region_to_output(ctx, &part)


cdef bint strided_slice_shape(OpContext* ctx) noexcept nogil:
    cdef SliceSpec spec
    return slice_spec_parse(ctx, input_shape(ctx, 0), &spec) and set_output_shape(ctx, 0, &spec.result)


cdef bint strided_slice_compute(OpContext* ctx) noexcept nogil:
    cdef SliceSpec spec
    cdef Region part
    if not slice_spec_parse(ctx, input_shape(ctx, 0), &spec):
        return False
    slice_spec_region(&spec, ctx.inputs[0], &part)
    return region_to_output(ctx, &part)


cdef bint strided_slice_grad_shape(OpContext* ctx) noexcept nogil:
    cdef SliceSpec spec
    if not (input_as_shape(ctx, 0, "shape", &ctx.outputs[0].shape)
            and slice_spec_parse(ctx, &ctx.outputs[0].shape, &spec)):
        return False
    return shape_merge(&spec.result, input_shape(ctx, 4)) or status_fail(
        ctx.status, TF_INVALID_ARGUMENT, "dy must have the slice's shape %s, but has %s",
        shape_text(&spec.result).chars, shape_text(input_shape(ctx, 4)).chars)

cdef bint write_strided_slice(OpContext* ctx) noexcept nogil:
    cdef SliceSpec spec
    return (slice_spec_parse(ctx, &ctx.outputs[0].shape, &spec)
            and slice_spec_assign(ctx, &spec, &ctx.outputs[0], ctx.inputs[4]))

cdef bint strided_slice_grad_compute(OpContext* ctx) noexcept nogil:
    return fill_tensor(ctx, &ctx.outputs[0], NULL) and write_strided_slice(ctx)

cdef bint strided_slice_update_shape(OpContext* ctx) noexcept nogil:
    cdef SliceSpec spec
    return slice_spec_parse(ctx, input_shape(ctx, 0), &spec) and same_shape_as_input(ctx)

cdef bint strided_slice_update_compute(OpContext* ctx) noexcept nogil:
    return start_output_from_input(ctx) and write_strided_slice(ctx)

cdef bint dynamic_update_shape(OpContext* ctx) noexcept nogil:
    cdef const Shape* update = input_shape(ctx, 1)
    cdef Shape shape = ctx.inputs[0].shape
    cdef int axis
    if not (check_one_per_axis(ctx, 2, "indices", &shape)
            and (shape.rank == UNKNOWN or check_rank(ctx, 1, shape.rank, shape.rank, "update"))):
        return False
    for axis in range(min(shape.rank, update.rank)):
        if UNKNOWN != shape.dims[axis] < update.dims[axis]:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "an update of shape %s does not fit into %s",
                               shape_text(update).chars, shape_text(&shape).chars)
    return set_output_shape(ctx, 0, &shape)


cdef bint dynamic_update_compute(OpContext* ctx) noexcept nogil:
    """The update is moved as far as it takes to fit."""
    cdef Region part, update
    cdef int64_t room
    cdef int axis
    if not start_output_from_input(ctx):
        return False
    region_of(&part, &ctx.outputs[0])
    region_of(&update, ctx.inputs[1])
    for axis in range(part.rank):
        room = part.dims[axis] - update.dims[axis]
        region_slice(&part, axis, min(max(tensor_int(ctx.inputs[2], axis), 0), room), update.dims[axis], 1)
    return region_copy(ctx, &part, &update)


cdef bint band_part_shape(OpContext* ctx) noexcept nogil:
    cdef const Shape* shape = input_shape(ctx, 0)
    cdef const Tensor* diagonals
    cdef const char* name
    cdef int i
    if not check_rank(ctx, 0, 2, MAX_RANK, "input"):
        return False
    for i in range(1, 3):
        name = either(i == 1, "num_lower", "num_upper")
        diagonals = input_value(ctx, i)
        if not check_rank(ctx, i, 0, 0, name):
            return False
        if diagonals != NULL and shape_is_known(shape) and tensor_int(diagonals, 0) > shape.dims[shape.rank - 3 + i]:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "%s is %ld, too many diagonals for shape %s", name,
                               tensor_int(diagonals, 0), shape_text(shape).chars)
    return same_shape_as_input(ctx)


cdef bint band_part_compute(OpContext* ctx) noexcept nogil:
    cdef Tensor* band = &ctx.outputs[0]
    cdef int64_t rows = band.shape.dims[band.shape.rank - 2], cols = band.shape.dims[band.shape.rank - 1]
    cdef int64_t lower = tensor_int(ctx.inputs[1], 0), upper = tensor_int(ctx.inputs[2], 0)
    cdef int64_t row, begin, end, area = rows * cols
    if not fill_tensor(ctx, band, NULL):
        return False
    for row in range(rows):
        begin = 0 if lower < 0 else max(row - lower, 0)
        end = cols if upper < 0 else min(row + upper + 1, cols)
        if begin < end and not copy_rows(ctx, band.size // area, end - begin, band, row * cols + begin, area,
                                         ctx.inputs[0], row * cols + begin, area):
            return False
    return True


cdef public void define_slicing_ops() noexcept nogil:
    cdef int64_t types = VALUE_TYPES | FLOAT8_TYPES | COMMON_QUANTIZED_TYPES
    define_op("Slice", slice_shape, slice_compute, types, 0)
    define_op("StridedSlice", strided_slice_shape, strided_slice_compute, types | OBJECT_TYPES, 0)
    define_op("StridedSliceGrad", strided_slice_grad_shape, strided_slice_grad_compute, types | OBJECT_TYPES, 0)
    define_op("TensorStridedSliceUpdate", strided_slice_update_shape, strided_slice_update_compute,
              types | OBJECT_TYPES, OP_OWN_OUTPUTS)
    define_op("XlaDynamicUpdateSlice", dynamic_update_shape, dynamic_update_compute, NUMBER_TYPES | 1 << TF_BOOL,
              OP_OWN_OUTPUTS)
    define_op("MatrixBandPart", band_part_shape, band_part_compute, NUMBER_TYPES | 1 << TF_BOOL, 0)
