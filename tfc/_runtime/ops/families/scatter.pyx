"""Ops that write slices into a tensor by index."""

from libc.stdint cimport int64_t

from tfc._runtime.core.dtype cimport NUMBER_TYPES, REAL_TYPES
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport Shape, shape_merge, shape_product, shape_size, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.context cimport (
    allocate_output, input_as_shape, input_is_spare, input_shape, same_shape_as_input, share_output,
)
from tfc._runtime.ops.families.gather cimport gather_result_shape
from tfc._runtime.ops.index_tuples cimport SelectedSlices, select_slices, selected_slices_shape
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OpContext
from tfc._runtime.ops.region cimport VALUE_TYPES, copy_tensor, fill_tensor
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.row_indices cimport select_rows
from tfc._runtime.ops.updates cimport (
    UPDATE_ADD, UPDATE_ASSIGN, UPDATE_MAXIMUM, UPDATE_MINIMUM, UPDATE_SUBTRACT, UpdateKind, row_pairs,
    row_pairs_of_scalar, update_rows,
)


cdef bint check_update_shape(OpContext* ctx, Shape* needed, const Shape* updates) noexcept nogil:
    return shape_merge(needed, updates) or status_fail(
        ctx.status, TF_INVALID_ARGUMENT, "updates must have shape %s, but has %s", shape_text(needed).chars,
        shape_text(updates).chars)

cdef bint check_tuple_updates(OpContext* ctx, const Shape* target, const Shape* indices,
                              const Shape* updates) noexcept nogil:
    cdef int64_t index_count = shape_size(indices), update_count = shape_size(updates)
    cdef Shape needed
    if index_count > 0 and indices.rank < 2:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "indices must have rank at least 2, but has shape %s",
                           shape_text(indices).chars)
    if not (selected_slices_shape(ctx, indices, target, &needed) and check_update_shape(ctx, &needed, updates)):
        return False
    if max(index_count, update_count) > 0 and (index_count == 0 or shape_size(target) == 0):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "indices of shape %s select nothing to update in shape %s",
                           shape_text(indices).chars, shape_text(target).chars)
    return True

cdef bint scatter_at_tuples(OpContext* ctx, UpdateKind kind, Tensor* target, const Tensor* indices,
                            const Tensor* updates) noexcept nogil:
    cdef SelectedSlices selected
    return check_tuple_updates(ctx, &target.shape, &indices.shape, &updates.shape) and (updates.size == 0 or (
        select_slices(ctx, indices, &target.shape, &selected) and update_rows(
            ctx, kind, target, updates, row_pairs(selected.count, selected.slice_size, selected.positions, NULL))))

cdef bint scatter_at_rows(OpContext* ctx, UpdateKind kind, Tensor* target, const Tensor* indices,
                          const Tensor* updates) noexcept nogil:
    cdef int64_t width = shape_product(&target.shape, 1, target.shape.rank)
    cdef bint is_scalar = updates.shape.rank == 0
    cdef const int64_t* rows
    cdef Shape needed
    if not (gather_result_shape(ctx, &target.shape, &indices.shape, 0, 0, &needed)
            and (is_scalar or check_update_shape(ctx, &needed, &updates.shape))):
        return False
    rows = select_rows(ctx, indices, target.shape.dims[0], "indices")
    return rows != NULL and update_rows(ctx, kind, target, updates, row_pairs_of_scalar(indices.size, width, rows)
                                        if is_scalar else row_pairs(indices.size, width, rows, NULL))

cdef bint start_output_from_input(OpContext* ctx) noexcept nogil:
    cdef const Tensor* original = ctx.inputs[0]
    cdef bint is_reusable = input_is_spare(ctx, 0)
    cdef int i
    for i in range(1, ctx.input_count):
        is_reusable &= original.data != ctx.inputs[i].data
    if is_reusable:
        return share_output(ctx, 0, original)
    return allocate_output(ctx, 0, &original.shape) and copy_tensor(ctx, &ctx.outputs[0], original)

cdef bint scatter_nd_shape(OpContext* ctx) noexcept nogil:
    return (input_as_shape(ctx, 2, "shape", &ctx.outputs[0].shape)
            and check_tuple_updates(ctx, &ctx.outputs[0].shape, input_shape(ctx, 0), input_shape(ctx, 1)))

cdef bint scatter_nd_compute(OpContext* ctx) noexcept nogil:
    return (fill_tensor(ctx, &ctx.outputs[0], NULL)
            and scatter_at_tuples(ctx, UPDATE_ADD, &ctx.outputs[0], ctx.inputs[0], ctx.inputs[1]))

cdef bint tensor_scatter_shape(OpContext* ctx) noexcept nogil:
    return (check_tuple_updates(ctx, input_shape(ctx, 0), input_shape(ctx, 1), input_shape(ctx, 2))
            and same_shape_as_input(ctx))

cdef bint tensor_scatter_compute(OpContext* ctx) noexcept nogil:
    return (start_output_from_input(ctx)
            and scatter_at_tuples(ctx, <UpdateKind>ctx.kernel.variant, &ctx.outputs[0], ctx.inputs[1], ctx.inputs[2]))

cdef void define_tensor_scatter(const char* name, UpdateKind kind, int64_t types) noexcept nogil:
    define_op(name, tensor_scatter_shape, tensor_scatter_compute, types, OP_OWN_OUTPUTS).variant = kind

cdef public void define_scatter_ops() noexcept nogil:
    define_op("ScatterNd", scatter_nd_shape, scatter_nd_compute, VALUE_TYPES, 0)
    define_tensor_scatter("TensorScatterUpdate", UPDATE_ASSIGN, VALUE_TYPES)
    define_tensor_scatter("TensorScatterAdd", UPDATE_ADD, NUMBER_TYPES)
    define_tensor_scatter("TensorScatterSub", UPDATE_SUBTRACT, NUMBER_TYPES)
    define_tensor_scatter("TensorScatterMin", UPDATE_MINIMUM, REAL_TYPES)
    define_tensor_scatter("TensorScatterMax", UPDATE_MAXIMUM, REAL_TYPES)
