"""Ops that collect slices of a tensor by index."""

from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from tfc._runtime.core.base cimport parallel_for
from tfc._runtime.core.dtype cimport dtype_is_plain, dtype_size
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_OK, TF_DataType
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_of_rank, shape_product, shape_text
from tfc._runtime.core.status cimport Status, status_clear, status_fail, status_ok, status_out_of_memory
from tfc._runtime.core.tensor cimport Tensor, copy_elements, tensor_int
from tfc._runtime.ops.context cimport attr_int, check_rank, input_shape, input_value, merge_dim, resolve_axis
from tfc._runtime.ops.dimensions cimport dims_replace
from tfc._runtime.ops.float8 cimport FLOAT8_TYPES
from tfc._runtime.ops.index_tuples cimport NO_SLICE, SelectedSlices, select_slices, selected_slices_shape
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.region cimport COMMON_QUANTIZED_TYPES, STORED_TYPES
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.row_indices cimport select_rows


cdef enum:
    CYCLES_PER_SLICE = 4
    BYTES_PER_CYCLE = 8


# Both tensors are rows of slices. Each row of the result picks from the same row of params.
cdef struct Gathering:
    const Tensor* params
    Tensor* result
    const int64_t* positions  # `picks` for each batch. NO_SLICE leaves zeros.
    int64_t picks
    int64_t choices  # Slices in a row of params.
    int64_t rows_per_batch
    int64_t slice_size
    Status* status


cdef inline void pick_bytes(char* dst, const char* src, const int64_t* positions, int64_t count,
                            size_t width) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        if positions[i] == NO_SLICE:
            memset(dst + i * width, 0, width)
        else:
            memcpy(dst + i * width, src + positions[i] * width, width)


cdef void pick(const Gathering* task, char* dst, const char* src, const int64_t* positions, int64_t count,
               size_t width) noexcept nogil:
    cdef int64_t i
    if not dtype_is_plain(task.params.dtype):
        for i in range(count):
            if positions[i] != NO_SLICE:
                copy_elements(task.params.dtype, dst + i * width, src + positions[i] * width, task.slice_size,
                              task.status)
    elif width == 4:  # Constant widths turn the copies into single moves.
        pick_bytes(dst, src, positions, count, 4)
    elif width == 8:
        pick_bytes(dst, src, positions, count, 8)
    else:
        pick_bytes(dst, src, positions, count, width)


cdef void gather_slices(void* argument, size_t begin, size_t end, int thread) noexcept nogil:
    cdef const Gathering* task = <const Gathering*>argument
    cdef size_t width = task.slice_size * dtype_size(task.params.dtype)
    cdef int64_t count, row = begin // task.picks, first = begin % task.picks
    while begin < end:
        count = min(task.picks - first, <int64_t>(end - begin))
        pick(task, <char*>task.result.data + begin * width, <const char*>task.params.data + row * task.choices * width,
             task.positions + row // task.rows_per_batch * task.picks + first, count, width)
        begin += count
        row += 1
        first = 0


cdef bint run_gathering(OpContext* ctx, Gathering* task) noexcept nogil:
    cdef TF_DataType dtype = task.params.dtype
    cdef Status failure = status_ok()
    task.status = &failure
    # Copying a string can set the status, so stays on this thread.
    parallel_for(ctx.compute.threads if dtype_is_plain(dtype) else 1, task.result.size // task.slice_size,
                 CYCLES_PER_SLICE + task.slice_size * dtype_size(dtype) // BYTES_PER_CYCLE, gather_slices, task)
    if failure.code == TF_OK:
        return True
    status_clear(&failure)
    return status_out_of_memory(ctx.status)


cdef bint gather_result_shape(OpContext* ctx, const Shape* params, const Shape* indices, int64_t axis,
                              int64_t batch_dims, Shape* result) noexcept nogil:
    cdef int i, resolved = 0, batch_rank = <int>(batch_dims + indices.rank if batch_dims < 0 else batch_dims)
    result[0] = shape_of_rank(UNKNOWN)
    if params.rank != UNKNOWN and not resolve_axis(ctx, axis, params.rank, &resolved):
        return False
    if params.rank == UNKNOWN or indices.rank == UNKNOWN:
        return True
    if not -indices.rank <= batch_dims <= indices.rank or batch_rank > resolved:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT,
                           "batch_dims %ld does not fit axis %d and indices of shape %s", batch_dims, resolved,
                           shape_text(indices).chars)
    result[0] = params[0]
    for i in range(batch_rank):
        if not merge_dim(ctx, &result.dims[i], indices.dims[i], "the batch sizes of params and indices"):
            return False
    return dims_replace(ctx, result, resolved, resolved + 1, &indices.dims[batch_rank], indices.rank - batch_rank)


cdef bint gather_into(OpContext* ctx, const Tensor* params, const Tensor* indices, int64_t axis, int64_t batch_dims,
                      Tensor* result) noexcept nogil:
    cdef int resolved = <int>(axis + params.shape.rank if axis < 0 else axis)
    cdef int batch_rank = <int>(batch_dims + indices.shape.rank if batch_dims < 0 else batch_dims)
    cdef int64_t choices = params.shape.dims[resolved]
    cdef int64_t* positions
    cdef Gathering task
    if result.size == 0:
        return True
    positions = select_rows(ctx, indices, choices, "indices")
    if positions == NULL:
        return False
    task = Gathering(params=params, result=result, positions=positions, choices=choices, status=NULL,
                     picks=shape_product(&indices.shape, batch_rank, indices.shape.rank),
                     rows_per_batch=shape_product(&params.shape, batch_rank, resolved),
                     slice_size=shape_product(&params.shape, resolved + 1, params.shape.rank))
    return run_gathering(ctx, &task)


cdef int64_t axis_of(const OpContext* ctx) noexcept nogil:
    return tensor_int(ctx.inputs[2], 0) if ctx.input_count == 3 else 0


cdef bint gather_shape(OpContext* ctx) noexcept nogil:
    cdef const Shape* params = input_shape(ctx, 0)
    cdef Shape* result = &ctx.outputs[0].shape
    if ctx.input_count == 3 and not check_rank(ctx, 2, 0, 0, "axis"):
        return False
    if ctx.input_count == 2 or input_value(ctx, 2) != NULL:
        return gather_result_shape(ctx, params, input_shape(ctx, 1), axis_of(ctx), attr_int(ctx, "batch_dims"), result)
    # Every axis gives the same rank, and the last one allows any batch_dims that another does.
    if not gather_result_shape(ctx, params, input_shape(ctx, 1), -1, attr_int(ctx, "batch_dims"), result):
        return False
    result[0] = shape_of_rank(result.rank)
    return True


cdef bint gather_compute(OpContext* ctx) noexcept nogil:
    return gather_into(ctx, ctx.inputs[0], ctx.inputs[1], axis_of(ctx), attr_int(ctx, "batch_dims"), &ctx.outputs[0])


cdef bint gather_nd_shape(OpContext* ctx) noexcept nogil:
    cdef const Shape* indices = input_shape(ctx, 1)
    if ctx.inputs[0].size == 0 and indices.rank > 0 and shape_product(indices, 0, indices.rank - 1) > 0:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "nothing can be gathered from the empty shape %s",
                           shape_text(input_shape(ctx, 0)).chars)
    return selected_slices_shape(ctx, indices, input_shape(ctx, 0), &ctx.outputs[0].shape)


cdef bint gather_nd_compute(OpContext* ctx) noexcept nogil:
    cdef SelectedSlices selected
    cdef Gathering task
    if not select_slices(ctx, ctx.inputs[1], input_shape(ctx, 0), &selected):
        return False
    task = Gathering(params=ctx.inputs[0], result=&ctx.outputs[0], positions=selected.positions, picks=selected.count,
                     choices=0, rows_per_batch=1, slice_size=selected.slice_size, status=NULL)
    return run_gathering(ctx, &task)


cdef public void define_gather_ops() noexcept nogil:
    define_op("Gather", gather_shape, gather_compute, GATHER_TYPES, 0)
    define_op("GatherV2", gather_shape, gather_compute, GATHER_TYPES, 0)
    define_op("GatherNd", gather_nd_shape, gather_nd_compute, STORED_TYPES | FLOAT8_TYPES | COMMON_QUANTIZED_TYPES, 0)
