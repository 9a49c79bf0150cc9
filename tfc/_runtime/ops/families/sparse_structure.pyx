"""Ops that rearrange the entries of sparse tensors."""

from libc.stdint cimport int64_t, uint64_t, uint8_t
from libc.string cimport memset

from tfc._runtime.core.base cimport copy_bytes
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport UNKNOWN, shape_of_rank, shape_of_vector
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_allocate_data, tensor_bytes
from tfc._runtime.ops.context cimport attr_int, check_rank, input_shape, merge_dim, scratch_array
from tfc._runtime.ops.dimensions cimport dim_add
from tfc._runtime.ops.index_tuples cimport NO_SLICE
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OpContext
from tfc._runtime.ops.region cimport STORED_TYPES, fill_tensor
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.row_indices cimport row_width
from tfc._runtime.ops.sparse_layout cimport SparseLayout, sparse_layout_of
from tfc._runtime.ops.updates cimport UPDATE_ASSIGN, row_pairs, update_rows


cdef extern from "<stdlib.h>" nogil:
    void qsort_r(void* items, size_t count, size_t size, int (*compare)(const void*, const void*, void*) noexcept nogil,
                 void* argument)

cdef struct Coordinates:
    const int64_t* items
    int64_t rank

cdef inline int64_t* int64s(const Tensor* tensor) noexcept nogil:
    return <int64_t*>tensor.data

cdef bint set_sparse_shapes(OpContext* ctx, int64_t count, int64_t rank) noexcept nogil:
    """Of the indices and the values, outputs 0 and 1."""
    ctx.outputs[0].shape = shape_of_rank(2)
    ctx.outputs[0].shape.dims[0], ctx.outputs[0].shape.dims[1] = count, rank
    ctx.outputs[1].shape = shape_of_vector(count)
    return True

cdef bint allocate_entries(OpContext* ctx, int64_t count) noexcept nogil:
    return (set_sparse_shapes(ctx, count, input_shape(ctx, 0).dims[1])
            and tensor_allocate_data(&ctx.outputs[0], ctx.status) and tensor_allocate_data(&ctx.outputs[1], ctx.status))

cdef bint move_entries(OpContext* ctx, const Tensor* indices, const Tensor* values,
                       const int64_t* places) noexcept nogil:
    """Into outputs 0 and 1."""
    return (update_rows(ctx, UPDATE_ASSIGN, &ctx.outputs[0], indices,
                        row_pairs(values.size, row_width(indices), places, NULL))
            and update_rows(ctx, UPDATE_ASSIGN, &ctx.outputs[1], values, row_pairs(values.size, 1, places, NULL)))

cdef bint check_sizes(OpContext* ctx, const Tensor* sizes, const char* what) noexcept nogil:
    cdef int64_t axis
    for axis in range(sizes.size):
        if int64s(sizes)[axis] < 0:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "%s cannot hold the negative number %ld", what,
                               int64s(sizes)[axis])
    return True

cdef int compare_entries(const void* left, const void* right, void* argument) noexcept nogil:
    cdef const Coordinates* table = <const Coordinates*>argument
    cdef int64_t axis, a = (<const int64_t*>left)[0], b = (<const int64_t*>right)[0]
    for axis in range(table.rank):
        if table.items[a * table.rank + axis] != table.items[b * table.rank + axis]:
            return -1 if table.items[a * table.rank + axis] < table.items[b * table.rank + axis] else 1
    return (a > b) - (a < b)

cdef void find_sorted_places(Coordinates table, int64_t count, int64_t* places) noexcept nogil:
    """Where each entry goes in row-major order; equal ones keep theirs. Needs as many words again after the places."""
    cdef int64_t* order = places + count
    cdef int64_t i
    for i in range(count):
        order[i] = i
    qsort_r(order, count, sizeof(int64_t), compare_entries, &table)
    for i in range(count):
        places[order[i]] = i

cdef bint reorder_shape(OpContext* ctx) noexcept nogil:
    cdef SparseLayout layout
    return sparse_layout_of(ctx, 0, 1, 2, &layout) and set_sparse_shapes(ctx, layout.count, layout.rank)

cdef bint reorder_compute(OpContext* ctx) noexcept nogil:
    cdef int64_t count = ctx.inputs[1].size
    cdef int64_t* places = <int64_t*>scratch_array(ctx, count, 2 * sizeof(int64_t))
    if places == NULL:
        return False
    find_sorted_places(Coordinates(items=int64s(ctx.inputs[0]), rank=ctx.inputs[2].size), count, places)
    return move_entries(ctx, ctx.inputs[0], ctx.inputs[1], places)

cdef bint sparse_concat_shape(OpContext* ctx) noexcept nogil:
    cdef int i, parts = ctx.input_count // 3
    cdef int64_t count = 0, rank = UNKNOWN, axis = attr_int(ctx, "concat_dim")
    cdef SparseLayout part
    for i in range(parts):
        if not (sparse_layout_of(ctx, i, parts + i, 2 * parts + i, &part) and dim_add(ctx, &count, part.count)
                and merge_dim(ctx, &rank, part.rank, "the ranks of the sparse tensors")):
            return False
    if rank != UNKNOWN and not -rank <= axis < rank:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "concat_dim %ld is out of range for rank %ld", axis, rank)
    ctx.outputs[2].shape = shape_of_vector(rank)
    return set_sparse_shapes(ctx, count, rank)

cdef bint append_dense_shape(OpContext* ctx, const Tensor* sizes, int64_t joined, int64_t* whole) noexcept nogil:
    cdef int64_t axis
    if not check_sizes(ctx, sizes, "a shape"):
        return False
    for axis in range(sizes.size):
        if axis != joined and not merge_dim(ctx, &whole[axis], int64s(sizes)[axis], "the sizes of the other axes"):
            return False
    return dim_add(ctx, &whole[joined], int64s(sizes)[joined])

cdef bint sparse_concat_compute(OpContext* ctx) noexcept nogil:
    cdef int part, parts = ctx.input_count // 3
    cdef int64_t i, start = 0, count = ctx.outputs[1].size, rank = ctx.outputs[2].size, unknown = UNKNOWN
    cdef int64_t axis = (attr_int(ctx, "concat_dim") + rank) % rank
    cdef int64_t* whole = int64s(&ctx.outputs[2])
    cdef int64_t* shifted = <int64_t*>scratch_array(ctx, count, (rank + 2) * sizeof(int64_t))
    if shifted == NULL or not fill_tensor(ctx, &ctx.outputs[2], &unknown):
        return False
    whole[axis] = 0
    for part in range(parts):
        copy_bytes(shifted + start * rank, ctx.inputs[part].data, tensor_bytes(ctx.inputs[part]))
        for i in range(start, start + ctx.inputs[parts + part].size):
            shifted[i * rank + axis] += whole[axis]
        start += ctx.inputs[parts + part].size
        if not append_dense_shape(ctx, ctx.inputs[2 * parts + part], axis, whole):
            return False
    cdef int64_t* places = shifted + count * rank
    find_sorted_places(Coordinates(items=shifted, rank=rank), count, places)
    for i in range(count):
        copy_bytes(int64s(&ctx.outputs[0]) + places[i] * rank, shifted + i * rank, rank * sizeof(int64_t))
    for part in range(parts, 2 * parts):
        count = ctx.inputs[part].size
        if not update_rows(ctx, UPDATE_ASSIGN, &ctx.outputs[1], ctx.inputs[part], row_pairs(count, 1, places, NULL)):
            return False
        places += count
    return True

cdef bint sparse_slice_shape(OpContext* ctx) noexcept nogil:
    cdef SparseLayout layout
    if not (sparse_layout_of(ctx, 0, 1, 2, &layout) and check_rank(ctx, 3, 1, 1, "start")
            and check_rank(ctx, 4, 1, 1, "size")
            and merge_dim(ctx, &layout.rank, ctx.inputs[3].size, "the lengths of the shape and of start")
            and merge_dim(ctx, &layout.rank, ctx.inputs[4].size, "the lengths of the shape and of size")):
        return False
    ctx.outputs[2].shape = shape_of_vector(layout.rank)
    return set_sparse_shapes(ctx, UNKNOWN, layout.rank)

cdef bint is_in_box(const int64_t* index, const int64_t* start, const int64_t* size, int64_t rank) noexcept nogil:
    cdef int64_t axis
    for axis in range(rank):
        if index[axis] < start[axis] or <uint64_t>(index[axis] - start[axis]) >= <uint64_t>size[axis]:
            return False
    return True

cdef bint sparse_slice_compute(OpContext* ctx) noexcept nogil:
    cdef const int64_t* start = int64s(ctx.inputs[3])
    cdef const int64_t* size = int64s(ctx.inputs[4])
    cdef int64_t i, dim, kept = 0, count = ctx.inputs[1].size, rank = ctx.inputs[2].size
    cdef int64_t* places = <int64_t*>scratch_array(ctx, count, sizeof(int64_t))
    if places == NULL or not (check_sizes(ctx, ctx.inputs[2], "the shape") and check_sizes(ctx, ctx.inputs[4], "size")):
        return False
    for i in range(count):
        places[i] = kept if is_in_box(int64s(ctx.inputs[0]) + i * rank, start, size, rank) else NO_SLICE
        kept += places[i] != NO_SLICE
    if not (allocate_entries(ctx, kept) and tensor_allocate_data(&ctx.outputs[2], ctx.status)
            and move_entries(ctx, ctx.inputs[0], ctx.inputs[1], places)):
        return False
    for i in range(kept * rank):
        int64s(&ctx.outputs[0])[i] -= start[i % rank]
    for i in range(rank):
        dim = int64s(ctx.inputs[2])[i]
        int64s(&ctx.outputs[2])[i] = size[i] if start[i] < dim - size[i] else max(dim - start[i], 0)
    return True

cdef bint fill_empty_rows_shape(OpContext* ctx) noexcept nogil:
    cdef SparseLayout layout
    if not (sparse_layout_of(ctx, 0, 1, 2, &layout) and check_rank(ctx, 3, 0, 0, "default_value")):
        return False
    if layout.rank == 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "dense_shape cannot be empty")
    ctx.outputs[2].shape = shape_of_vector(UNKNOWN)
    ctx.outputs[3].shape = shape_of_vector(layout.count)
    return set_sparse_shapes(ctx, UNKNOWN, layout.rank)

cdef bint count_row_entries(OpContext* ctx, int64_t rows, int64_t* counts) noexcept nogil:
    cdef int64_t i, row
    memset(counts, 0, rows * sizeof(int64_t))
    for i in range(ctx.inputs[1].size):
        row = int64s(ctx.inputs[0])[i * ctx.inputs[2].size]
        if not 0 <= row < rows:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "row %ld, of entry %ld, is not in [0, %ld)", row, i,
                               rows)
        counts[row] += 1
    return True

cdef bint fill_empty_rows_compute(OpContext* ctx) noexcept nogil:
    cdef int64_t i, row, total = 0, rank = ctx.inputs[2].size, rows = int64s(ctx.inputs[2])[0]
    if rows < 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "dense_shape cannot start with the negative size %ld", rows)
    cdef int64_t* next_places = <int64_t*>scratch_array(ctx, rows, sizeof(int64_t))
    ctx.outputs[2].shape.dims[0] = rows
    if next_places == NULL or not (count_row_entries(ctx, rows, next_places)
                                   and tensor_allocate_data(&ctx.outputs[2], ctx.status)
                                   and tensor_allocate_data(&ctx.outputs[3], ctx.status)):
        return False
    for row in range(rows):
        (<uint8_t*>ctx.outputs[2].data)[row] = next_places[row] == 0
        next_places[row], total = total, total + max(next_places[row], 1)
    if not (allocate_entries(ctx, total) and fill_tensor(ctx, &ctx.outputs[0], NULL)
            and fill_tensor(ctx, &ctx.outputs[1], ctx.inputs[3].data)):
        return False
    for row in range(rows):
        int64s(&ctx.outputs[0])[next_places[row] * rank] = row
    for i in range(ctx.inputs[1].size):
        row = int64s(ctx.inputs[0])[i * rank]
        int64s(&ctx.outputs[3])[i] = next_places[row]
        next_places[row] += 1
    return move_entries(ctx, ctx.inputs[0], ctx.inputs[1], int64s(&ctx.outputs[3]))

cdef public void define_sparse_structure_ops() noexcept nogil:
    define_op("SparseReorder", reorder_shape, reorder_compute, STORED_TYPES, 0)
    define_op("SparseConcat", sparse_concat_shape, sparse_concat_compute, STORED_TYPES, 0)
    define_op("SparseSlice", sparse_slice_shape, sparse_slice_compute, STORED_TYPES, OP_OWN_OUTPUTS)
    define_op("SparseFillEmptyRows", fill_empty_rows_shape, fill_empty_rows_compute, STORED_TYPES, OP_OWN_OUTPUTS)
