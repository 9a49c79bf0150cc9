"""Ops that move blocks of spatial positions into the batch or the depth, and back."""

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Slice, slice_is
from tfc._runtime.core.dtype cimport REAL_TYPES
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_QINT8
from tfc._runtime.core.shape cimport MAX_RANK, UNKNOWN, Shape, shape_of_rank
from tfc._runtime.core.status cimport either, status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_int
from tfc._runtime.ops.context cimport (
    attr_int, attr_string, check_rank, input_shape, input_value, input_with_rank, same_shape_as_input,
)
from tfc._runtime.ops.dimensions cimport dim_divide, dim_multiply
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.paddings cimport check_paddings, dim_pad, padding_before
from tfc._runtime.ops.region cimport (
    STORED_TYPES, Region, fill_tensor, region_add_axis, region_copy, region_of, region_slice, region_start,
)
from tfc._runtime.ops.registry cimport define_op


cdef enum:  # Variants.
    FROM_SPACE
    TO_SPACE


cdef bint depth_shape(OpContext* ctx) noexcept nogil:
    cdef Slice layout = attr_string(ctx, "data_format")
    cdef int64_t block = attr_int(ctx, "block_size"), area = block
    cdef Shape* shape = &ctx.outputs[0].shape
    cdef bint depth_is_last = slice_is(layout, "NHWC")
    cdef int64_t* depth = &shape.dims[3 if depth_is_last else 1]
    cdef int64_t* space = &shape.dims[1 if depth_is_last else 2]
    if slice_is(layout, "NCHW_VECT_C"):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the data_format NCHW_VECT_C is only for GPUs")
    if not (input_with_rank(ctx, 0, 4, "input", shape) and dim_multiply(ctx, &area, block)):
        return False
    if ctx.kernel.variant == TO_SPACE:
        return (dim_divide(ctx, depth, area, "the depth") and dim_multiply(ctx, &space[0], block)
                and dim_multiply(ctx, &space[1], block))
    return (dim_divide(ctx, &space[0], block, "the height") and dim_divide(ctx, &space[1], block, "the width")
            and dim_multiply(ctx, depth, area))


cdef void image_region(Region* region, const Tensor* image, bint depth_is_last) noexcept nogil:
    """With its axes in the order NHWC."""
    cdef Region stored
    cdef int i, axis
    region_of(&stored, image)
    region_start(region, image)
    for i in range(4):
        axis = i if depth_is_last or i == 0 else i % 3 + 1
        region_add_axis(region, stored.dims[axis], stored.strides[axis])


cdef bint depth_compute(OpContext* ctx) noexcept nogil:
    cdef bint to_space = ctx.kernel.variant == TO_SPACE
    cdef bint depth_is_last = slice_is(attr_string(ctx, "data_format"), "NHWC")
    cdef int64_t depth, block = attr_int(ctx, "block_size")
    cdef Region wide, deep
    cdef int axis
    image_region(&wide, &ctx.outputs[0] if to_space else ctx.inputs[0], depth_is_last)
    image_region(&deep, ctx.inputs[0] if to_space else &ctx.outputs[0], depth_is_last)
    depth = deep.dims[3] = wide.dims[3]
    for axis in range(1, 3):  # Both gain axes for the row and the column within a block.
        region_add_axis(&wide, block, wide.strides[axis])
        region_slice(&wide, axis, 0, deep.dims[axis], block)
        region_add_axis(&deep, block, deep.strides[3] * depth * (block if axis == 1 else 1))
    return region_copy(ctx, &wide, &deep) if to_space else region_copy(ctx, &deep, &wide)


cdef bint dim_crop(OpContext* ctx, int64_t* dim, const Tensor* crops, int row) noexcept nogil:
    cdef int64_t cropped = 0
    if dim[0] == UNKNOWN:
        return True
    if not dim_pad(ctx, &cropped, crops, row):
        return False
    if cropped > dim[0]:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "cannot crop %ld elements from axis %d, of size %ld",
                           cropped, row + 1, dim[0])
    dim[0] -= cropped
    return True


cdef bint resize_spatial_axis(OpContext* ctx, int64_t* dim, int64_t block, int row) noexcept nogil:
    cdef const Tensor* margins = input_value(ctx, 2)
    if margins == NULL:
        dim[0] = UNKNOWN
        return True
    if ctx.kernel.variant == TO_SPACE:
        return dim_multiply(ctx, dim, block) and dim_crop(ctx, dim, margins, row)
    return dim_pad(ctx, dim, margins, row) and dim_divide(ctx, dim, block, "a padded size")


cdef bint batch_shape(OpContext* ctx) noexcept nogil:
    cdef bint to_space = ctx.kernel.variant == TO_SPACE
    cdef const Tensor* blocks = input_value(ctx, 1)
    cdef int64_t block, volume = 1, spatial_rank = ctx.inputs[1].size
    cdef Shape* shape = &ctx.outputs[0].shape
    cdef int row
    if not (check_rank(ctx, 1, 1, 1, "block_shape")
            and check_paddings(ctx, 2, either(to_space, "crops", "paddings"), &spatial_rank)
            and check_rank(ctx, 0, <int>spatial_rank + 1, MAX_RANK, "input")):
        return False
    if spatial_rank == UNKNOWN or input_shape(ctx, 0).rank == UNKNOWN:
        shape[0] = shape_of_rank(input_shape(ctx, 0).rank)
        return True
    same_shape_as_input(ctx)
    if blocks == NULL:
        for row in range(spatial_rank + 1):
            shape.dims[row] = UNKNOWN
        return True
    for row in range(spatial_rank):
        block = tensor_int(blocks, row)
        if block < 1:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "block_shape[%d] must be positive, not %ld", row, block)
        if not (dim_multiply(ctx, &volume, block) and resize_spatial_axis(ctx, &shape.dims[row + 1], block, row)):
            return False
    return dim_divide(ctx, shape.dims, volume, "the batch size") if to_space else dim_multiply(ctx, shape.dims, volume)


cdef void select_block_position(OpContext* ctx, int64_t position, Region* space, Region* batched) noexcept nogil:
    """Narrows both tensors to the elements at one position within the blocks, but for those in the margins."""
    cdef int64_t block, start, skipped, count
    cdef int axis
    region_slice(batched, 0, position * space.dims[0], space.dims[0], 1)
    for axis in range(<int>ctx.inputs[1].size, 0, -1):
        block = tensor_int(ctx.inputs[1], axis - 1)
        start = position % block - padding_before(ctx.inputs[2], axis - 1)
        position //= block
        skipped = (-start - 1) // block + 1 if start < 0 else 0
        start += skipped * block
        count = (space.dims[axis] - start - 1) // block + 1 if start < space.dims[axis] else 0
        region_slice(space, axis, start, count, block)
        region_slice(batched, axis, skipped, count, 1)


cdef bint batch_compute(OpContext* ctx) noexcept nogil:
    cdef bint to_space = ctx.kernel.variant == TO_SPACE
    cdef const Tensor* spatial = &ctx.outputs[0] if to_space else ctx.inputs[0]
    cdef const Tensor* stacked = ctx.inputs[0] if to_space else &ctx.outputs[0]
    cdef Region space, batched
    cdef int64_t position
    if ctx.outputs[0].size > ctx.inputs[0].size and not fill_tensor(ctx, &ctx.outputs[0], NULL):
        return False
    for position in range(stacked.shape.dims[0] // spatial.shape.dims[0]):
        region_of(&space, spatial)
        region_of(&batched, stacked)
        select_block_position(ctx, position, &space, &batched)
        if not (region_copy(ctx, &space, &batched) if to_space else region_copy(ctx, &batched, &space)):
            return False
    return True


cdef public void define_space_block_ops() noexcept nogil:
    define_op("SpaceToDepth", depth_shape, depth_compute, STORED_TYPES | 1 << TF_QINT8, 0).variant = FROM_SPACE
    define_op("DepthToSpace", depth_shape, depth_compute, STORED_TYPES, 0).variant = TO_SPACE
    define_op("SpaceToBatchND", batch_shape, batch_compute, REAL_TYPES, 0).variant = FROM_SPACE
    define_op("BatchToSpaceND", batch_shape, batch_compute, REAL_TYPES, 0).variant = TO_SPACE
