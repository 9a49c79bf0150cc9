"""Ops that write slices into a tensor by index. Updates apply in order, so repeated indices give one result."""

from libc.stdint cimport int64_t, uint16_t, uint32_t, uint64_t, uint8_t

from tfc._runtime.core.base cimport bfloat16_from_float, bfloat16_to_float, copy_bytes, half_from_float, half_to_float
from tfc._runtime.core.dtype cimport COMPLEX_TYPES, dtype_in
from tfc._runtime.core.public_types cimport (
    TF_BOOL, TF_COMPLEX128, TF_COMPLEX64, TF_DOUBLE, TF_FLOAT, TF_HALF, TF_INT16, TF_INT32, TF_INT64, TF_INT8,
    TF_INVALID_ARGUMENT, TF_STRING, TF_UINT16, TF_UINT32, TF_UINT64, TF_UINT8, TF_DataType, TF_TString,
    TF_TString_GetDataPointer, TF_TString_GetSize, TF_TString_ResizeUninitialized,
)
from tfc._runtime.core.shape cimport MAX_RANK, Shape, shape_merge, shape_size, shape_text
from tfc._runtime.core.status cimport Status, status_fail, status_out_of_memory
from tfc._runtime.core.tensor cimport Tensor, copy_elements, tensor_element, tensor_share
from tfc._runtime.ops.context cimport (
    allocate_output, check_rank, input_as_shape, input_is_spare, input_shape, same_shape_as_input,
)
from tfc._runtime.ops.index_tuples cimport NO_SLICE, SelectedSlices, select_slices, selected_slices_shape
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OpContext
from tfc._runtime.ops.region cimport VALUE_TYPES, copy_tensor, fill_tensor
from tfc._runtime.ops.registry cimport define_op


# How a slice of updates changes the elements that it lands on. copy_elements is one such way.
ctypedef bint (*Combine)(TF_DataType dtype, void* dst, const void* src, int64_t count, Status* status) noexcept nogil

ctypedef fused Addend:
    uint8_t
    uint16_t
    uint32_t
    uint64_t
    float
    double


cdef void add_numbers(Addend* dst, const void* src, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        dst[i] += (<Addend*>src)[i]


cdef void add_halves(TF_DataType dtype, uint16_t* dst, const uint16_t* src, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        if dtype == TF_HALF:
            dst[i] = half_from_float(half_to_float(dst[i]) + half_to_float(src[i]))
        else:
            dst[i] = bfloat16_from_float(bfloat16_to_float(dst[i]) + bfloat16_to_float(src[i]))


cdef bint append_strings(TF_TString* dst, const TF_TString* src, int64_t count, Status* status) noexcept nogil:
    cdef size_t kept, added
    cdef char* joined
    cdef int64_t i
    for i in range(count):
        kept = TF_TString_GetSize(&dst[i])
        added = TF_TString_GetSize(&src[i])
        joined = TF_TString_ResizeUninitialized(&dst[i], kept + added)
        if joined == NULL:
            return status_out_of_memory(status)
        copy_bytes(joined + kept, TF_TString_GetDataPointer(&src[i]), added)
    return True


cdef bint add_elements(TF_DataType dtype, void* dst, const void* src, int64_t count, Status* status) noexcept nogil:
    cdef int64_t i, parts = 2 * count if dtype_in(dtype, COMPLEX_TYPES) else count
    if dtype in (TF_FLOAT, TF_COMPLEX64):
        add_numbers(<float*>dst, src, parts)
    elif dtype in (TF_DOUBLE, TF_COMPLEX128):
        add_numbers(<double*>dst, src, parts)
    elif dtype in (TF_INT64, TF_UINT64):
        add_numbers(<uint64_t*>dst, src, count)
    elif dtype in (TF_INT32, TF_UINT32):
        add_numbers(<uint32_t*>dst, src, count)
    elif dtype in (TF_INT16, TF_UINT16):
        add_numbers(<uint16_t*>dst, src, count)
    elif dtype in (TF_INT8, TF_UINT8):
        add_numbers(<uint8_t*>dst, src, count)
    elif dtype == TF_BOOL:
        for i in range(count):
            (<uint8_t*>dst)[i] |= (<const uint8_t*>src)[i]
    elif dtype == TF_STRING:
        return append_strings(<TF_TString*>dst, <const TF_TString*>src, count, status)
    else:
        add_halves(dtype, <uint16_t*>dst, <const uint16_t*>src, count)
    return True


cdef bint check_updates(OpContext* ctx, const Shape* target, int indices, int updates) noexcept nogil:
    cdef int64_t index_count = ctx.inputs[indices].size, update_count = ctx.inputs[updates].size
    cdef Shape needed
    if not (check_rank(ctx, indices, 2 if index_count > 0 else 1, MAX_RANK, "indices")
            and selected_slices_shape(ctx, input_shape(ctx, indices), target, &needed)):
        return False
    if not shape_merge(&needed, input_shape(ctx, updates)):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "updates must have shape %s, but has %s",
                           shape_text(&needed).chars, shape_text(input_shape(ctx, updates)).chars)
    if max(index_count, update_count) > 0 and (index_count == 0 or shape_size(target) == 0):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "indices of shape %s select nothing to update in shape %s",
                           shape_text(input_shape(ctx, indices)).chars, shape_text(target).chars)
    return True


cdef bint scatter(OpContext* ctx, Tensor* target, const Tensor* indices, const Tensor* updates,
                  Combine combine) noexcept nogil:
    cdef SelectedSlices selected
    cdef int64_t i
    if updates.size == 0:
        return True
    if not select_slices(ctx, indices, &target.shape, &selected):
        return False
    for i in range(selected.count):
        if selected.positions[i] != NO_SLICE and not combine(
                target.dtype, tensor_element(target, selected.positions[i] * selected.slice_size),
                tensor_element(updates, i * selected.slice_size), selected.slice_size, ctx.status):
            return False
    return True


cdef bint scatter_nd_shape(OpContext* ctx) noexcept nogil:
    return input_as_shape(ctx, 2, "shape", &ctx.outputs[0].shape) and check_updates(ctx, &ctx.outputs[0].shape, 0, 1)


cdef bint scatter_nd_compute(OpContext* ctx) noexcept nogil:
    return (fill_tensor(ctx, &ctx.outputs[0], NULL)
            and scatter(ctx, &ctx.outputs[0], ctx.inputs[0], ctx.inputs[1], add_elements))


cdef bint tensor_scatter_shape(OpContext* ctx) noexcept nogil:
    return check_updates(ctx, input_shape(ctx, 0), 1, 2) and same_shape_as_input(ctx)


cdef bint tensor_scatter(OpContext* ctx, Combine combine) noexcept nogil:
    """Reuses the input if it can, so that a loop that fills a large tensor bit by bit does not copy it each time."""
    cdef const Tensor* original = ctx.inputs[0]
    if input_is_spare(ctx, 0) and original.data != ctx.inputs[2].data:
        tensor_share(&ctx.outputs[0], original)
    elif not (allocate_output(ctx, 0, &original.shape) and copy_tensor(ctx, &ctx.outputs[0], original)):
        return False
    return scatter(ctx, &ctx.outputs[0], ctx.inputs[1], ctx.inputs[2], combine)


cdef bint tensor_scatter_update_compute(OpContext* ctx) noexcept nogil:
    return tensor_scatter(ctx, copy_elements)


cdef public void define_scatter_ops() noexcept nogil:
    define_op("ScatterNd", scatter_nd_shape, scatter_nd_compute, VALUE_TYPES, 0)
    define_op("TensorScatterUpdate", tensor_scatter_shape, tensor_scatter_update_compute, VALUE_TYPES, OP_OWN_OUTPUTS)
