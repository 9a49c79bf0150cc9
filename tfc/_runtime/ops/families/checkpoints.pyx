"""Ops that move tensors between a graph and a checkpoint."""

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Slice, WireWriter, slice_width, wire_append
from tfc._runtime.core.dtype cimport ALL_TYPES, dtype_name
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_int, tensor_move, tensor_string
from tfc._runtime.formats.checkpoint cimport (
    Checkpoint, checkpoint_close, checkpoint_describe, checkpoint_open, checkpoint_read,
)
from tfc._runtime.formats.checkpoint_merge cimport checkpoint_merge
from tfc._runtime.formats.checkpoint_save cimport checkpoint_save
from tfc._runtime.formats.tensor_slice cimport TensorSlice, tensor_slice_parse_text, tensor_slice_shape
from tfc._runtime.ops.bindings.text cimport text_add, text_format
from tfc._runtime.ops.context cimport attr_int, check_rank, input_value, merge_dim, scalar_shapes
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OpContext
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.string_elements cimport strings_make


cdef bint check_listing(OpContext* ctx, int64_t count) noexcept nogil:
    return (check_rank(ctx, 0, 0, 0, "prefix") and check_rank(ctx, 1, 1, 1, "tensor_names")
            and check_rank(ctx, 2, 1, 1, "shape_and_slices")
            and merge_dim(ctx, &count, ctx.inputs[1].size, "the numbers of dtypes and of names")
            and merge_dim(ctx, &count, ctx.inputs[2].size, "the numbers of dtypes and of slices"))


cdef bint restore_shape(OpContext* ctx) noexcept nogil:
    cdef const Tensor* slices = input_value(ctx, 2)
    cdef TensorSlice part
    cdef int i
    if not check_listing(ctx, ctx.output_count):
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


cdef bint save_shape(OpContext* ctx) noexcept nogil:
    return check_listing(ctx, ctx.input_count - 3)


cdef bint save_compute(OpContext* ctx) noexcept nogil:
    return checkpoint_save(tensor_string(ctx.inputs[0], 0), ctx.inputs[1], ctx.inputs[2], ctx.inputs + 3, ctx.status)


cdef bint merge_shape(OpContext* ctx) noexcept nogil:
    return check_rank(ctx, 0, 1, 1, "checkpoint_prefixes") and check_rank(ctx, 1, 0, 0, "destination_prefix")


cdef bint merge_compute(OpContext* ctx) noexcept nogil:
    return checkpoint_merge(ctx.inputs[0], tensor_string(ctx.inputs[1], 0), attr_int(ctx, "allow_missing_files"),
                            attr_int(ctx, "delete_old_dirs"), ctx.status)


cdef bint sharded_name_shape(OpContext* ctx) noexcept nogil:
    return (check_rank(ctx, 0, 0, 0, "basename") and check_rank(ctx, ctx.input_count - 1, 0, 0, "num_shards")
            and check_rank(ctx, 1, 0, 0, "shard") and scalar_shapes(ctx))


cdef bint write_sharded_name(OpContext* ctx, int64_t index, WireWriter* text, void* argument) noexcept nogil:
    wire_append(text, tensor_string(ctx.inputs[0], 0))
    if ctx.input_count == 3:
        text_format(text, "-%05ld", tensor_int(ctx.inputs[1], 0))
    else:
        text_add(text, "-?????")
    text_format(text, "-of-%05ld", tensor_int(ctx.inputs[ctx.input_count - 1], 0))
    return True


cdef bint sharded_name_compute(OpContext* ctx) noexcept nogil:
    return strings_make(ctx, write_sharded_name, NULL)


cdef public void define_checkpoint_ops() noexcept nogil:
    define_op("RestoreV2", restore_shape, restore_compute, ALL_TYPES, OP_OWN_OUTPUTS)
    define_op("SaveV2", save_shape, save_compute, ALL_TYPES, 0)
    define_op("MergeV2Checkpoints", merge_shape, merge_compute, ALL_TYPES, 0)
    define_op("ShardedFilename", sharded_name_shape, sharded_name_compute, ALL_TYPES, 0)
    define_op("ShardedFilespec", sharded_name_shape, sharded_name_compute, ALL_TYPES, 0)
