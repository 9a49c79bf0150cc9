"""Ops that move tensors between a graph and a checkpoint."""

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Slice, slice_width
from tfc._runtime.core.dtype cimport ALL_TYPES, dtype_name
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_move, tensor_string
from tfc._runtime.formats.checkpoint cimport (
    Checkpoint, checkpoint_close, checkpoint_describe, checkpoint_open, checkpoint_read,
)
from tfc._runtime.formats.tensor_slice cimport TensorSlice, tensor_slice_parse_text, tensor_slice_shape
from tfc._runtime.ops.context cimport check_rank, input_value, merge_dim
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OpContext
from tfc._runtime.ops.registry cimport define_op


cdef bint restore_shape(OpContext* ctx) noexcept nogil:
    cdef const Tensor* slices = input_value(ctx, 2)
    cdef int64_t count = ctx.output_count
    cdef TensorSlice part
    cdef int i
    if not (check_rank(ctx, 0, 0, 0, "prefix") and check_rank(ctx, 1, 1, 1, "tensor_names")
            and check_rank(ctx, 2, 1, 1, "shape_and_slices")
            and merge_dim(ctx, &count, ctx.inputs[1].size, "the numbers of dtypes and of names")
            and merge_dim(ctx, &count, ctx.inputs[2].size, "the numbers of dtypes and of slices")):
        return False
    for i in range(0 if slices == NULL else ctx.output_count):
        if tensor_string(slices, i).size > 0:
            if not tensor_slice_parse_text(tensor_string(slices, i), &part, ctx.status):
                return False
            ctx.outputs[i].shape = tensor_slice_shape(&part)
    return True


cdef bint restore_output(OpContext* ctx, const Checkpoint* checkpoint, int index) noexcept nogil:
    cdef Slice name = tensor_string(ctx.inputs[1], index), slice_text = tensor_string(ctx.inputs[2], index)
    cdef TensorSlice part
    cdef Tensor stored
    if not checkpoint_describe(checkpoint, name, &stored, ctx.status):
        return False
    if stored.dtype != ctx.outputs[index].dtype:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "tensor '%.*s': %s lists it as %s, not %s",
                           slice_width(name), name.data, checkpoint.index_path, dtype_name(stored.dtype),
                           dtype_name(ctx.outputs[index].dtype))
    if not ((slice_text.size == 0 or tensor_slice_parse_text(slice_text, &part, ctx.status))
            and checkpoint_read(checkpoint, name, &part if slice_text.size else NULL, ctx.compute.threads, &stored,
                                ctx.status)):
        return False
    tensor_move(&ctx.outputs[index], &stored)
    return True


cdef bint restore_compute(OpContext* ctx) noexcept nogil:
    cdef Checkpoint checkpoint
    cdef bint succeeded = checkpoint_open(&checkpoint, tensor_string(ctx.inputs[0], 0), ctx.status)
    cdef int i
    for i in range(ctx.output_count):
        succeeded = succeeded and restore_output(ctx, &checkpoint, i)
    checkpoint_close(&checkpoint)
    return succeeded


cdef public void define_checkpoint_ops() noexcept nogil:
    define_op("RestoreV2", restore_shape, restore_compute, ALL_TYPES, OP_OWN_OUTPUTS)
