"""Dealing the rows of a tensor out to several, and merging them again."""

from libc.stdint cimport int64_t
from libc.string cimport memset

from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_VARIANT
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_merge, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_allocate_data, tensor_int
from tfc._runtime.ops.context cimport input_shape, input_value, scratch_array
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OpContext
from tfc._runtime.ops.region cimport COMMON_QUANTIZED_TYPES, STORED_TYPES, VALUE_TYPES, fill_tensor
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.row_indices cimport indexed_rows_shape, read_rows, row_width, select_rows
from tfc._runtime.ops.updates cimport UPDATE_ASSIGN, row_pairs, update_rows


cdef bint partition_shape(OpContext* ctx) noexcept nogil:
    cdef int i
    for i in range(ctx.output_count):
        if not indexed_rows_shape(ctx, input_shape(ctx, 0), input_shape(ctx, 1), UNKNOWN, "partitions",
                                  &ctx.outputs[i].shape):
            return False
    return True

cdef bint partition_compute(OpContext* ctx) noexcept nogil:
    cdef int64_t i, count = ctx.inputs[1].size, start = 0
    cdef int64_t* parts = <int64_t*>scratch_array(ctx, 2 * count + ctx.output_count, sizeof(int64_t))
    cdef Tensor* output
    if parts == NULL or not read_rows(ctx, ctx.inputs[1], ctx.output_count, False, "partitions", parts):
        return False
    cdef int64_t* rows_by_part = parts + count
    cdef int64_t* ends = rows_by_part + count
    memset(ends, 0, ctx.output_count * sizeof(int64_t))
    for i in range(count):
        ends[parts[i]] += 1
    for i in range(ctx.output_count):
        ctx.outputs[i].shape.dims[0] = ends[i]
        ends[i], start = start, start + ends[i]
    for i in range(count):
        rows_by_part[ends[parts[i]]] = i
        ends[parts[i]] += 1
    for i in range(ctx.output_count):
        output = &ctx.outputs[i]
        count = output.shape.dims[0]
        if not (tensor_allocate_data(output, ctx.status)
                and update_rows(ctx, UPDATE_ASSIGN, output, ctx.inputs[0],
                                row_pairs(count, row_width(output), NULL, rows_by_part + ends[i] - count))):
            return False
    return True

cdef int64_t stitched_length(OpContext* ctx) noexcept nogil:
    cdef int64_t i, length = 0
    cdef int part
    for part in range(ctx.input_count // 2):
        if input_value(ctx, part) == NULL:
            return UNKNOWN
        for i in range(ctx.inputs[part].size):
            length = max(length, tensor_int(ctx.inputs[part], i) + 1)
    return length

cdef bint stitch_shape(OpContext* ctx) noexcept nogil:
    cdef int part, parts = ctx.input_count // 2
    cdef int64_t length = stitched_length(ctx)
    cdef Shape merged
    for part in range(parts):
        if not indexed_rows_shape(ctx, input_shape(ctx, parts + part), input_shape(ctx, part), length, "indices",
                                  &merged):
            return False
        if not shape_merge(&ctx.outputs[0].shape, &merged):
            return status_fail(ctx.status, TF_INVALID_ARGUMENT,
                               "data[%d] calls for a result of shape %s, but the others for %s", part,
                               shape_text(&merged).chars, shape_text(&ctx.outputs[0].shape).chars)
    return True

cdef bint stitch_compute(OpContext* ctx) noexcept nogil:
    cdef int part, parts = ctx.input_count // 2
    cdef Tensor* merged = &ctx.outputs[0]
    cdef const int64_t* rows
    if not (tensor_allocate_data(merged, ctx.status) and fill_tensor(ctx, merged, NULL)):
        return False
    for part in range(parts):
        rows = select_rows(ctx, ctx.inputs[part], merged.shape.dims[0], "indices")
        if rows == NULL or not update_rows(ctx, UPDATE_ASSIGN, merged, ctx.inputs[parts + part],
                                           row_pairs(ctx.inputs[part].size, row_width(merged), rows, NULL)):
            return False
    return True

cdef public void define_partitioning_ops() noexcept nogil:
    cdef int64_t stitched_types = VALUE_TYPES | COMMON_QUANTIZED_TYPES | 1 << TF_VARIANT
    define_op("DynamicPartition", partition_shape, partition_compute, STORED_TYPES, OP_OWN_OUTPUTS)
    define_op("DynamicStitch", stitch_shape, stitch_compute, stitched_types, OP_OWN_OUTPUTS)
    define_op("ParallelDynamicStitch", stitch_shape, stitch_compute, stitched_types, OP_OWN_OUTPUTS)
