"""Ops that write or add up the entries of a sparse tensor in a dense one."""

from libc.stdint cimport int64_t

from tfc._runtime.core.dtype cimport NUMBER_TYPES, QUANTIZED_TYPES, REAL_TYPES
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_QINT32
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_merge, shape_text
from tfc._runtime.core.status cimport either, status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_allocate_data, tensor_clone, tensor_int
from tfc._runtime.ops.context cimport (
    attr_int, check_rank, input_as_shape, input_shape, input_value, merge_dim, resolve_axis, scratch_array,
)
from tfc._runtime.ops.index_tuples cimport SelectedSlices, select_slices
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OP_WIDEN_HALVES, OpContext
from tfc._runtime.ops.region cimport VALUE_TYPES, fill_tensor
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.sparse_layout cimport SparseLayout, sparse_layout_of
from tfc._runtime.ops.updates cimport (
    UPDATE_ADD, UPDATE_ASSIGN, UPDATE_MAXIMUM, RowPairs, UpdateKind, row_pairs, update_rows,
)


cdef bint to_dense_shape(OpContext* ctx) noexcept nogil:
    """A vector of indices has one coordinate for each entry, and a scalar is a single such entry."""
    cdef const Shape* indices = input_shape(ctx, 0)
    if not (check_rank(ctx, 0, 0, 2, "sparse_indices") and check_rank(ctx, 2, 0, 1, "sparse_values")
            and check_rank(ctx, 3, 0, 0, "default_value")
            and input_as_shape(ctx, 1, "output_shape", &ctx.outputs[0].shape)):
        return False
    if indices.rank == UNKNOWN:
        return True
    cdef int64_t count = indices.dims[0] if indices.rank else 1, rank = indices.dims[1] if indices.rank == 2 else 1
    return merge_dim(ctx, &rank, ctx.inputs[1].size, "the lengths of an index and of output_shape") and (
        input_shape(ctx, 2).rank < 1 or merge_dim(ctx, &count, ctx.inputs[2].size, "the numbers of indices and values"))

cdef bint to_dense_compute(OpContext* ctx) noexcept nogil:
    cdef Tensor* dense = &ctx.outputs[0]
    cdef Tensor indices = ctx.inputs[0][0]
    cdef SelectedSlices entries
    cdef int64_t i
    if indices.shape.rank < 2:
        indices.shape.rank, indices.shape.dims[0], indices.shape.dims[1] = 2, indices.size, 1
    if not select_slices(ctx, &indices, &dense.shape, &entries):
        return False
    for i in range(1, entries.count if attr_int(ctx, "validate_indices") else 0):
        if entries.positions[i] <= entries.positions[i - 1]:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "index %ld is %s", i,
                               either(entries.positions[i] == entries.positions[i - 1], "repeated", "out of order"))
    cdef RowPairs pairs = row_pairs(entries.count, 1, entries.positions, NULL)
    pairs.source_stride = input_shape(ctx, 2).rank
    return (tensor_allocate_data(dense, ctx.status) and fill_tensor(ctx, dense, ctx.inputs[3].data)
            and update_rows(ctx, UPDATE_ASSIGN, dense, ctx.inputs[2], pairs))

cdef bint dense_add_shape(OpContext* ctx) noexcept nogil:
    cdef Shape* sum = &ctx.outputs[0].shape
    cdef SparseLayout layout
    return sparse_layout_of(ctx, 0, 1, 2, &layout) and input_as_shape(ctx, 2, "a_shape", sum) and (
        shape_merge(sum, input_shape(ctx, 3))
        or status_fail(ctx.status, TF_INVALID_ARGUMENT, "a and b must have one shape, but have %s and %s",
                       shape_text(sum).chars, shape_text(input_shape(ctx, 3)).chars))

cdef bint dense_add_compute(OpContext* ctx) noexcept nogil:
    cdef SelectedSlices entries
    return (select_slices(ctx, ctx.inputs[0], input_shape(ctx, 3), &entries)
            and tensor_clone(&ctx.outputs[0], ctx.inputs[3], ctx.status)
            and update_rows(ctx, UPDATE_ADD, &ctx.outputs[0], ctx.inputs[1],
                            row_pairs(entries.count, 1, entries.positions, NULL)))

cdef bint read_reduced_axes(OpContext* ctx, int rank, int* mask) noexcept nogil:
    cdef int64_t i
    cdef int axis
    mask[0] = 0
    for i in range(ctx.inputs[3].size):
        if not resolve_axis(ctx, tensor_int(ctx.inputs[3], i), rank, &axis):
            return False
        mask[0] |= 1 << axis
    return True

cdef bint sparse_reduce_shape(OpContext* ctx) noexcept nogil:
    cdef Shape* result = &ctx.outputs[0].shape
    cdef SparseLayout layout
    cdef int axis, reduced
    cdef Shape dense
    if not (sparse_layout_of(ctx, 0, 1, 2, &layout) and check_rank(ctx, 3, 0, 1, "reduction_axes")
            and input_as_shape(ctx, 2, "input_shape", &dense)):
        return False
    if input_value(ctx, 3) == NULL or dense.rank == UNKNOWN:
        return True
    if not read_reduced_axes(ctx, dense.rank, &reduced):
        return False
    result.rank = 0
    for axis in range(dense.rank):
        if attr_int(ctx, "keep_dims") or not reduced >> axis & 1:
            result.dims[result.rank] = 1 if reduced >> axis & 1 else dense.dims[axis]
            result.rank += 1
    return True

cdef bint sparse_reduce_compute(OpContext* ctx) noexcept nogil:
    """Absent entries take no part, and a result without any is 0."""
    cdef const int64_t* indices = <const int64_t*>ctx.inputs[0].data
    cdef const int64_t* dims = <const int64_t*>ctx.inputs[2].data
    cdef int axis, reduced, rank = <int>ctx.inputs[2].size
    cdef int64_t i, index, count = ctx.inputs[1].size
    cdef int64_t* places = <int64_t*>scratch_array(ctx, count, sizeof(int64_t))
    cdef RowPairs pairs = row_pairs(count, 1, places, NULL)
    cdef UpdateKind kind = <UpdateKind>ctx.kernel.variant
    if places == NULL or not read_reduced_axes(ctx, rank, &reduced):
        return False
    for i in range(count):
        places[i] = 0
        for axis in range(rank):
            index = indices[i * rank + axis]
            if reduced >> axis & 1:
                continue
            if not 0 <= index < dims[axis]:
                return status_fail(ctx.status, TF_INVALID_ARGUMENT, "index %ld has %ld for axis %d, which is not in "
                                   "[0, %ld)", i, index, axis, dims[axis])
            places[i] = places[i] * dims[axis] + index
    return (fill_tensor(ctx, &ctx.outputs[0], NULL)
            and (kind == UPDATE_ADD or update_rows(ctx, UPDATE_ASSIGN, &ctx.outputs[0], ctx.inputs[1], pairs))
            and update_rows(ctx, kind, &ctx.outputs[0], ctx.inputs[1], pairs))

cdef public void define_sparse_to_dense_ops() noexcept nogil:
    define_op("SparseToDense", to_dense_shape, to_dense_compute, VALUE_TYPES | QUANTIZED_TYPES & ~(1 << TF_QINT32),
              OP_OWN_OUTPUTS)
    define_op("SparseTensorDenseAdd", dense_add_shape, dense_add_compute, NUMBER_TYPES, OP_OWN_OUTPUTS)
    define_op("SparseReduceSum", sparse_reduce_shape, sparse_reduce_compute, NUMBER_TYPES,
              OP_WIDEN_HALVES).variant = UPDATE_ADD
    define_op("SparseReduceMax", sparse_reduce_shape, sparse_reduce_compute, REAL_TYPES, 0).variant = UPDATE_MAXIMUM
