from tfc._runtime.core.base cimport memory_alloc_zeroed, memory_free
from tfc._runtime.core.objects cimport object_retain
from tfc._runtime.core.public_types cimport TF_DataType
from tfc._runtime.core.shape cimport UNKNOWN, shape_check, shape_size
from tfc._runtime.core.status cimport status_out_of_memory
from tfc._runtime.core.tensor cimport (
    Storage, Tensor, copy_elements, tensor_allocate, tensor_allocate_data, tensor_of_type, tensor_release, tensor_share,
)
from tfc._runtime.ops.context cimport allocate_output
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OP_VIEW, OP_WIDEN_HALVES, OP_WIDEN_INTEGERS, OpContext
from tfc._runtime.ops.widen cimport narrow_elements, widen_elements, widened_dtype


cdef bint op_infer(OpContext* ctx) noexcept nogil:
    cdef int i
    ctx.lacked_value = False
    for i in range(ctx.output_count):
        ctx.outputs[i].shape.rank = UNKNOWN
    if not ctx.kernel.infer(ctx):
        return False
    for i in range(ctx.output_count):
        if not shape_check(&ctx.outputs[i].shape, ctx.status):
            return False
        ctx.outputs[i].size = shape_size(&ctx.outputs[i].shape)
    return True


cdef bint op_inputs_are_known(const OpContext* ctx) noexcept nogil:
    cdef bint needs_data = not kernel_reads_only_shapes(ctx.kernel, ctx.outputs)
    cdef int i
    for i in range(ctx.input_count):
        if ctx.inputs[i].size == UNKNOWN or (ctx.inputs[i].data == NULL and needs_data):
            return False
    return True


cdef bint compute_outputs(OpContext* ctx) noexcept nogil:
    cdef bint has_work = ctx.output_count == 0
    cdef int i
    if ctx.kernel.flags & OP_OWN_OUTPUTS:
        return ctx.kernel.compute(ctx)
    for i in range(ctx.output_count):
        if ctx.outputs[i].data == NULL and not tensor_allocate_data(&ctx.outputs[i], ctx.status):
            return False
        has_work = has_work or ctx.outputs[i].size > 0
    return not has_work or ctx.kernel.compute(ctx)


cdef bint needs_widening(const OpContext* ctx) noexcept nogil:
    cdef int i
    for i in range(ctx.input_count):
        if widened_dtype(ctx.inputs[i].dtype, ctx.kernel.flags) != ctx.inputs[i].dtype:
            return True
    for i in range(ctx.output_count):
        if widened_dtype(ctx.outputs[i].dtype, ctx.kernel.flags) != ctx.outputs[i].dtype:
            return True
    return False


cdef bint compute_on_copies(OpContext* ctx, OpContext* wide) noexcept nogil:
    cdef TF_DataType dtype
    cdef Tensor* output
    cdef int i
    for i in range(ctx.input_count):
        dtype = widened_dtype(ctx.inputs[i].dtype, ctx.kernel.flags)
        if dtype == ctx.inputs[i].dtype:
            tensor_share(wide.inputs[i], ctx.inputs[i])
        elif tensor_allocate(wide.inputs[i], dtype, &ctx.inputs[i].shape, ctx.status):
            widen_elements(ctx.inputs[i], wide.inputs[i])
        else:
            return False
    for i in range(ctx.output_count):
        wide.outputs[i] = tensor_of_type(widened_dtype(ctx.outputs[i].dtype, ctx.kernel.flags), &ctx.outputs[i].shape)
    if not compute_outputs(wide):
        return False
    for i in range(ctx.output_count):
        output = &ctx.outputs[i]
        if output.data == NULL and not allocate_output(ctx, i, &wide.outputs[i].shape):
            return False
        if output.dtype != wide.outputs[i].dtype:
            narrow_elements(&wide.outputs[i], output)
        elif not copy_elements(output.dtype, output.data, wide.outputs[i].data, output.size, ctx.status):
            return False
    return True


cdef bint compute_widened(OpContext* ctx) noexcept nogil:
    cdef int i, count = ctx.input_count + ctx.output_count
    cdef Tensor* copies = <Tensor*>memory_alloc_zeroed(count, sizeof(Tensor) + sizeof(Tensor*))
    cdef OpContext wide = ctx[0]
    cdef bint succeeded
    if copies == NULL:
        return status_out_of_memory(ctx.status)
    wide.inputs = <Tensor**>(copies + count)
    wide.outputs = copies + ctx.input_count
    wide.expiring_inputs = 0
    for i in range(ctx.input_count):
        wide.inputs[i] = &copies[i]
    succeeded = compute_on_copies(ctx, &wide)
    for i in range(count):
        tensor_release(&copies[i])
    memory_free(copies)
    return succeeded


cdef bint op_compute(OpContext* ctx) noexcept nogil:
    cdef bint widens = ctx.kernel.flags & (OP_WIDEN_HALVES | OP_WIDEN_INTEGERS) and needs_widening(ctx)
    cdef int i
    if ctx.kernel.flags & OP_VIEW:
        ctx.outputs[0].data = ctx.inputs[0].data
        ctx.outputs[0].storage = <Storage*>object_retain(ctx.inputs[0].storage)
        return True
    if compute_widened(ctx) if widens else compute_outputs(ctx):
        return True
    for i in range(ctx.output_count):
        tensor_release(&ctx.outputs[i])
    return False
