"""Counting how often each integer occurs. The last three inputs are the values, the number of bins and the weights."""

from libc.stdint cimport int64_t

from tfc._runtime.core.dtype cimport INDEX_TYPES
from tfc._runtime.core.public_types cimport TF_DOUBLE, TF_FLOAT, TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_merge, shape_product, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_allocate_data, tensor_int
from tfc._runtime.ops.context cimport attr_int, check_rank, input_shape, merge_dim, scratch_array
from tfc._runtime.ops.index_tuples cimport NO_SLICE
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OpContext
from tfc._runtime.ops.region cimport fill_tensor
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.row_indices cimport input_as_count
from tfc._runtime.ops.row_splits cimport check_row_splits, row_splits_rows
from tfc._runtime.ops.unit cimport Unit, unit_of
from tfc._runtime.ops.updates cimport UPDATE_ADD, UPDATE_ASSIGN, row_pairs, row_pairs_of_scalar, update_rows


cdef bint bins_shape(OpContext* ctx, bint has_rows, int64_t rows) noexcept nogil:
    cdef int64_t weights = ctx.inputs[ctx.input_count - 1].size, values = ctx.inputs[ctx.input_count - 3].size
    cdef Shape* bins = &ctx.outputs[0].shape
    if weights > 0 and not merge_dim(ctx, &values, weights, "the numbers of values and of weights"):
        return False
    bins.rank = 1 + has_rows
    bins.dims[0] = rows
    return input_as_count(ctx, ctx.input_count - 2, "size", &bins.dims[has_rows])

cdef bint count_values(OpContext* ctx, const int64_t* row_splits) noexcept nogil:
    """Without splits, the rows are equally long. Values beyond the last bin are left out."""
    cdef const Tensor* values = ctx.inputs[ctx.input_count - 3]
    cdef const Tensor* weights = ctx.inputs[ctx.input_count - 1]
    cdef Tensor* bins = &ctx.outputs[0]
    cdef int64_t rows = shape_product(&bins.shape, 0, bins.shape.rank - 1), size = bins.shape.dims[bins.shape.rank - 1]
    cdef int64_t i, row, end, begin = 0
    cdef bint is_binary = attr_int(ctx, "binary_output")
    cdef int64_t* places = <int64_t*>scratch_array(ctx, values.size, sizeof(int64_t))
    cdef Unit one
    if places == NULL or not (tensor_allocate_data(bins, ctx.status) and fill_tensor(ctx, bins, NULL)):
        return False
    for row in range(rows if values.size else 0):
        end = begin + values.size // rows if row_splits == NULL else row_splits[row + 1]
        for i in range(begin, end):
            places[i] = tensor_int(values, i)
            if places[i] < 0:
                return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the negative value %ld has no bin", places[i])
            places[i] = row * size + places[i] if places[i] < size else NO_SLICE
        begin = end
    if weights.size > 0 and not is_binary:
        return update_rows(ctx, UPDATE_ADD, bins, weights, row_pairs(values.size, 1, places, NULL))
    return update_rows(ctx, UPDATE_ASSIGN if is_binary else UPDATE_ADD, bins, unit_of(&one, bins.dtype),
                       row_pairs_of_scalar(values.size, 1, places))

cdef bint bincount_shape(OpContext* ctx) noexcept nogil:
    return bins_shape(ctx, False, 0)

cdef bint dense_bincount_shape(OpContext* ctx) noexcept nogil:
    cdef const Shape* values = input_shape(ctx, 0)
    cdef Shape needed = values[0]
    if ctx.inputs[2].size > 0 and not shape_merge(&needed, input_shape(ctx, 2)):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "weights must be empty or have shape %s, but has %s",
                           shape_text(values).chars, shape_text(input_shape(ctx, 2)).chars)
    return check_rank(ctx, 0, 0, 2, "input") and (
        values.rank == UNKNOWN or bins_shape(ctx, values.rank == 2, values.dims[0]))

cdef bint bincount_compute(OpContext* ctx) noexcept nogil:
    return count_values(ctx, NULL)

cdef bint ragged_bincount_shape(OpContext* ctx) noexcept nogil:
    cdef int64_t rows
    return row_splits_rows(ctx, 0, &rows) and bins_shape(ctx, True, rows)

cdef bint ragged_bincount_compute(OpContext* ctx) noexcept nogil:
    cdef const Tensor* splits = ctx.inputs[0]
    if not check_row_splits(ctx, splits):
        return False
    if tensor_int(splits, splits.size - 1) != ctx.inputs[1].size:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "splits must end with %ld, the number of values, not %ld",
                           ctx.inputs[1].size, tensor_int(splits, splits.size - 1))
    return count_values(ctx, <const int64_t*>splits.data)

cdef public void define_counting_ops() noexcept nogil:
    cdef int64_t types = 1 << TF_FLOAT | 1 << TF_DOUBLE | INDEX_TYPES
    define_op("Bincount", bincount_shape, bincount_compute, types, OP_OWN_OUTPUTS)
    define_op("DenseBincount", dense_bincount_shape, bincount_compute, types, OP_OWN_OUTPUTS)
    define_op("RaggedBincount", ragged_bincount_shape, ragged_bincount_compute, types, OP_OWN_OUTPUTS)
