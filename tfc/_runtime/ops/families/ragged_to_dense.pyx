"""Padding or cropping a ragged tensor into a dense one."""

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport copy_bytes, saturating_add, slice_is
from tfc._runtime.core.dtype cimport QUANTIZED_TYPES
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport (
    MAX_RANK, UNKNOWN, Shape, shape_check, shape_check_rank, shape_merge, shape_of_rank, shape_text,
)
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_allocate_data, tensor_int
from tfc._runtime.ops.broadcast_region cimport check_broadcasts_to, region_broadcast
from tfc._runtime.ops.context cimport attr_named, check_rank, input_shape, input_value, scratch_array
from tfc._runtime.ops.dimensions cimport dims_replace
from tfc._runtime.ops.index_tuples cimport NO_SLICE
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OpContext
from tfc._runtime.ops.region cimport VALUE_TYPES, Region, region_copy, region_of
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.row_indices cimport input_as_count, row_width
from tfc._runtime.ops.row_splits cimport check_row_splits, row_splits_rows
from tfc._runtime.ops.updates cimport UPDATE_ASSIGN, row_pairs, update_rows


cdef enum:
    FIRST_PARTITION = 3  # Among the inputs.

cdef bint partition_is(const OpContext* ctx, int index, const char* name) noexcept nogil:
    return slice_is(attr_named(ctx, "row_partition_types").values.strings[index - FIRST_PARTITION], name)

cdef int first_level(const OpContext* ctx) noexcept nogil:
    """The first input that divides items among rows. Each from there on makes one ragged axis."""
    return FIRST_PARTITION + partition_is(ctx, FIRST_PARTITION, "FIRST_DIM_SIZE")

cdef bint check_partitions(OpContext* ctx) noexcept nogil:
    cdef int i
    if attr_named(ctx, "row_partition_types").count != ctx.input_count - FIRST_PARTITION:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "row_partition_types must name each partition tensor")
    if partition_is(ctx, FIRST_PARTITION, "VALUE_ROWIDS") or first_level(ctx) == ctx.input_count:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "row_partition_types must start with ROW_SPLITS, or with "
                           "FIRST_DIM_SIZE and one more")
    for i in range(first_level(ctx), ctx.input_count):
        if not (partition_is(ctx, i, "ROW_SPLITS") or partition_is(ctx, i, "VALUE_ROWIDS")):
            return status_fail(ctx.status, TF_INVALID_ARGUMENT,
                               "row_partition_types[%d] must be ROW_SPLITS or VALUE_ROWIDS", i - FIRST_PARTITION)
        if not check_rank(ctx, i, 1, 1, "a row partition"):
            return False
    return first_level(ctx) == FIRST_PARTITION or check_rank(ctx, FIRST_PARTITION, 0, 0, "FIRST_DIM_SIZE")

cdef bint read_wanted_shape(OpContext* ctx, Shape* wanted) noexcept nogil:
    """A size of -1 leaves its axis open, and a scalar -1 all of them."""
    cdef const Tensor* sizes = input_value(ctx, 0)
    cdef int axis
    wanted[0] = shape_of_rank(UNKNOWN)
    if not check_rank(ctx, 0, 0, 1, "shape"):
        return False
    if sizes == NULL:
        return True
    if sizes.shape.rank == 0:
        return tensor_int(sizes, 0) == -1 or status_fail(ctx.status, TF_INVALID_ARGUMENT, "a scalar shape must be -1")
    if not shape_check_rank(sizes.size, ctx.status):
        return False
    wanted.rank = <int>sizes.size
    for axis in range(wanted.rank):
        wanted.dims[axis] = tensor_int(sizes, axis)
    return shape_check(wanted, ctx.status)

cdef Shape item_shape(const Shape* values) noexcept nogil:
    cdef Shape item = shape_of_rank(values.rank - 1)
    copy_bytes(item.dims, &values.dims[1], item.rank * sizeof(int64_t))
    return item

cdef bint dense_shape(OpContext* ctx, Shape* dense) noexcept nogil:
    """Leaves UNKNOWN the sizes that depend on the partitions."""
    cdef const Shape* values = input_shape(ctx, 1)
    cdef Shape item, needed, open_axes = shape_of_rank(MAX_RANK)
    if not (check_partitions(ctx) and check_rank(ctx, 1, 1, MAX_RANK, "values") and read_wanted_shape(ctx, dense)):
        return False
    if values.rank == UNKNOWN:
        return True
    needed = item = item_shape(values)
    if not (check_rank(ctx, 2, 0, item.rank, "default_value")
            and check_broadcasts_to(ctx, input_shape(ctx, 2), &item, "default_value")
            and dims_replace(ctx, &needed, 0, 0, open_axes.dims, ctx.input_count - first_level(ctx) + 1)):
        return False
    return shape_merge(dense, &needed) or status_fail(
        ctx.status, TF_INVALID_ARGUMENT, "shape %s does not fit a ragged tensor of shape %s", shape_text(dense).chars,
        shape_text(&needed).chars)

cdef bint ragged_to_dense_shape(OpContext* ctx) noexcept nogil:
    return dense_shape(ctx, &ctx.outputs[0].shape)

cdef bint measure_level(OpContext* ctx, int index, int64_t* count, int64_t* widest) noexcept nogil:
    """Validates a partition into count[0] rows, and makes that the number of its items."""
    cdef const Tensor* partition = ctx.inputs[index]
    cdef int64_t i, row, previous = 0, run = 0, rows = count[0]
    widest[0] = 0
    if partition_is(ctx, index, "ROW_SPLITS"):
        if partition.size - 1 > rows:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "%ld row splits are too many for %ld rows",
                               partition.size, rows)
        for i in range(1, partition.size):
            widest[0] = max(widest[0], tensor_int(partition, i) - tensor_int(partition, i - 1))
        count[0] = tensor_int(partition, partition.size - 1) if partition.size else 0
        return check_row_splits(ctx, partition)
    for i in range(partition.size):
        row = tensor_int(partition, i)
        if not previous <= row < rows:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "row ids must be sorted and in [0, %ld), but element "
                               "%ld is %ld", rows, i, row)
        run, previous = run + 1 if row == previous else 1, row
        widest[0] = max(widest[0], run)
    count[0] = partition.size
    return True

cdef bint measure_levels(OpContext* ctx, Shape* dense, int64_t* counts) noexcept nogil:
    """Completes the shape, and counts the items along each axis up to the last ragged one."""
    cdef int level, first = first_level(ctx), levels = ctx.input_count - first
    cdef int64_t widest
    if not (row_splits_rows(ctx, first, counts) if first == FIRST_PARTITION
            else input_as_count(ctx, FIRST_PARTITION, "FIRST_DIM_SIZE", counts)):
        return False
    if dense.dims[0] == UNKNOWN:
        dense.dims[0] = counts[0]
    for level in range(1, levels + 1):
        counts[level] = counts[level - 1]
        if not measure_level(ctx, first + level - 1, &counts[level], &widest):
            return False
        if dense.dims[level] == UNKNOWN:
            dense.dims[level] = widest
    return counts[levels] <= input_shape(ctx, 1).dims[0] or status_fail(
        ctx.status, TF_INVALID_ARGUMENT, "the row partitions call for %ld values, but there are %ld", counts[levels],
        input_shape(ctx, 1).dims[0])

cdef void place_level(const OpContext* ctx, int index, int64_t count, int64_t width, const int64_t* row_places,
                      int64_t* places) noexcept nogil:
    """Where each item of a partition lands, given where its row does. NULL stands for the first axis of the result."""
    cdef const Tensor* partition = ctx.inputs[index]
    cdef bint has_splits = partition_is(ctx, index, "ROW_SPLITS")
    cdef int64_t i, row_place, row = 0, start = 0
    for i in range(count):
        if has_splits:
            while tensor_int(partition, row + 1) <= i:
                row, start = row + 1, i
        elif tensor_int(partition, i) != row:
            row, start = tensor_int(partition, i), i
        if row_places == NULL:
            row_place = row if row < ctx.outputs[0].shape.dims[0] else NO_SLICE
        else:
            row_place = row_places[row]
        places[i] = NO_SLICE if row_place == NO_SLICE or i - start >= width else row_place * width + i - start

cdef bint ragged_to_dense_compute(OpContext* ctx) noexcept nogil:
    cdef Tensor* dense = &ctx.outputs[0]
    cdef int level, first = first_level(ctx), levels = ctx.input_count - first
    cdef int64_t counts[MAX_RANK]
    cdef int64_t* row_places = NULL
    cdef Region whole, padding
    cdef size_t total = 0
    if not (dense_shape(ctx, &dense.shape) and measure_levels(ctx, &dense.shape, counts)
            and tensor_allocate_data(dense, ctx.status)):
        return False
    for level in range(1, levels + 1):
        total = saturating_add(total, counts[level])
    cdef int64_t* places = <int64_t*>scratch_array(ctx, total, sizeof(int64_t))
    if places == NULL:
        return False
    for level in range(1, levels + 1):
        place_level(ctx, first + level - 1, counts[level], dense.shape.dims[level], row_places, places)
        row_places, places = places, places + counts[level]
    region_of(&whole, dense)
    region_broadcast(&padding, ctx.inputs[2], &dense.shape)
    return region_copy(ctx, &whole, &padding) and update_rows(
        ctx, UPDATE_ASSIGN, dense, ctx.inputs[1], row_pairs(counts[levels], row_width(ctx.inputs[1]), row_places, NULL))

cdef public void define_ragged_to_dense_ops() noexcept nogil:
    define_op("RaggedTensorToTensor", ragged_to_dense_shape, ragged_to_dense_compute, VALUE_TYPES | QUANTIZED_TYPES,
              OP_OWN_OUTPUTS)
