from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport counter_add, counter_load, memory_alloc, monitor_enter, monitor_leave, monitor_wait
from tfc._runtime.core.dtype cimport dtype_name
from tfc._runtime.core.objects cimport OBJECT_INTERNAL, object_is_unshared, object_new, object_release
from tfc._runtime.core.public_types cimport (
    TF_FAILED_PRECONDITION, TF_INTERNAL, TF_INVALID_ARGUMENT, TF_OK, TF_OUT_OF_RANGE, TF_UNIMPLEMENTED, TF_DataType,
)
from tfc._runtime.core.status cimport Status, allocated, either, not_null, status_clear, status_fail, status_pass_on
from tfc._runtime.core.tensor cimport (
    Storage, Tensor, storage_expose, tensor_clone, tensor_release, tensor_share, tensor_share_aligned,
)
from tfc._runtime.formats.op_def cimport ArgDef, ArgDefs, OpDef
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.plugin_table cimport KernelFunctions
from tfc._runtime.ops.signature cimport arg_dtype, arg_length
from tfc._runtime.plan.engine cimport Run
from tfc._runtime.plan.plugin_node cimport PluginNode
from tfc._runtime.plugins.held_variables cimport held_variables_none, held_variables_read, held_variables_unlock
from tfc._runtime.plugins.instance cimport KernelInstance, kernel_instance_obtain
from tfc._runtime.plugins.public_types cimport TF_AsyncOpKernelDoneCallback


ctypedef void (*ComputeFunction)(void* state, KernelCall* call) noexcept nogil
ctypedef void (*AsyncComputeFunction)(void* state, KernelCall* call, TF_AsyncOpKernelDoneCallback* done) noexcept nogil

cdef int64_t last_run_id


cdef void kernel_call_fail(KernelCall* call, const Status* status) noexcept nogil:
    if call != NULL and call.op != NULL and status != NULL and call.failure.code == TF_OK:
        status_pass_on(status, &call.failure)


cdef bint kernel_call_check(const KernelCall* call, Status* status) noexcept nogil:
    status_clear(status)
    return not_null(call, "the kernel's context", status) and (
        call.op != NULL or status_fail(status, TF_FAILED_PRECONDITION, "the kernel's op has ended"))


cdef bint check_index(int index, int count, const char* what, Status* status) noexcept nogil:
    return 0 <= index < count or status_fail(status, TF_OUT_OF_RANGE, "the op has no %s %d", what, index)


cdef Tensor* call_input(const KernelCall* call, int index, Status* status) noexcept nogil:
    if kernel_call_check(call, status) and check_index(index, call.op.input_count, "input", status):
        return call.op.inputs[index]
    return NULL


cdef Tensor* call_output(const KernelCall* call, int index, Status* status) noexcept nogil:
    if kernel_call_check(call, status) and check_index(index, call.op.output_count, "output", status):
        return &call.op.outputs[index]
    return NULL


cdef const ArgDef* call_argument(const KernelCall* call, bint is_output, int index, TF_DataType* dtype) noexcept nogil:
    cdef const OpDef* signature = call.instance.signature
    cdef const ArgDef* arg = signature.outputs.items if is_output else signature.inputs.items
    while index >= arg_length(arg, call.op.attrs):
        index -= arg_length(arg, call.op.attrs)
        arg += 1
    dtype[0] = arg_dtype(arg, call.op.attrs, index)
    return arg


cdef bint call_read_input(KernelCall* call, int index, Tensor* value, Status* status) noexcept nogil:
    cdef const Tensor* given = call_input(call, index, status)
    cdef TF_DataType dtype
    if given == NULL:
        return False
    if call_argument(call, False, index, &dtype).is_ref:
        return held_variables_read(&call.variables, given, dtype, value, status)
    tensor_share(value, given)
    return True


cdef bint call_check_output(const KernelCall* call, int index, TF_DataType dtype, bint is_ref,
                            Status* status) noexcept nogil:
    cdef TF_DataType expected
    if call_output(call, index, status) == NULL:
        return False
    if call_argument(call, True, index, &expected).is_ref != is_ref:
        return status_fail(status, TF_INVALID_ARGUMENT, "output %d is %s reference", index, either(is_ref, "no", "a"))
    return dtype == expected or status_fail(status, TF_INVALID_ARGUMENT, "output %d must be %s, not %s", index,
                                            dtype_name(expected), dtype_name(dtype))


cdef bint call_set_output(KernelCall* call, int index, const Tensor* value, Status* status) noexcept nogil:
    cdef Tensor shared
    if not (tensor_clone(&shared, value, status) if value.storage == NULL
            else tensor_share_aligned(&shared, value, status)):
        return False
    tensor_release(&call.op.outputs[index])
    call.op.outputs[index] = shared
    return True


cdef Tensor* tensor_to_write(const Tensor* value, Status* status) noexcept nogil:
    cdef Tensor* tensor = <Tensor*>memory_alloc(sizeof(Tensor))
    if allocated(tensor != NULL, status):
        tensor_share(tensor, value)
    return tensor


cdef Tensor* tensor_to_read(const Tensor* value, Status* status) noexcept nogil:
    cdef Tensor* tensor
    cdef Tensor copy
    if fills_aligned_storage(value):
        return tensor_to_write(value, status)
    if not tensor_clone(&copy, value, status):
        return NULL
    tensor = tensor_to_write(&copy, status)
    tensor_release(&copy)
    return tensor


cdef bint has_references(ArgDefs args) noexcept nogil:
    cdef int i
    for i in range(args.count):
        if args.items[i].is_ref:
            return True
    return False


cdef bint check_references(const OpContext* ctx, const OpDef* signature) noexcept nogil:
    cdef const PluginNode* node = <const PluginNode*>ctx.state
    if (node != NULL and node.operation != NULL) or not (has_references(signature.inputs)
                                                         or has_references(signature.outputs)):
        return True
    return status_fail(ctx.status, TF_UNIMPLEMENTED, "an op with references runs only in a session's own graph")


cdef void run_to_the_end(KernelCall* call) noexcept nogil:
    cdef KernelFunctions functions = call.instance.kernel.functions
    call.awaits_done = functions.is_async
    if functions.is_async:
        (<AsyncComputeFunction>functions.compute)(call.instance.state, call, <TF_AsyncOpKernelDoneCallback*>call)
    else:
        (<ComputeFunction>functions.compute)(call.instance.state, call)
    if functions.is_async or counter_load(&call.deferred) > 0:
        monitor_enter()
        while call.awaits_done or call.deferred > 0:
            monitor_wait()
        monitor_leave()


cdef bint shares_with_an_input(const OpContext* ctx, const Storage* storage) noexcept nogil:
    cdef int i
    for i in range(ctx.input_count):
        if ctx.inputs[i].storage == storage:
            return True
    return False


cdef bint accept_outputs(OpContext* ctx) noexcept nogil:
    cdef Storage* storage
    cdef int i
    for i in range(ctx.output_count):
        storage = ctx.outputs[i].storage
        if storage == NULL:
            return status_fail(ctx.status, TF_INTERNAL, "the kernel neither failed nor set output %d", i)
        if not (object_is_unshared(storage) or shares_with_an_input(ctx, storage)):
            storage_expose(storage)  # The plug-in has kept it and may write to it again, so variables must copy it.
    return True


cdef bint kernel_call_compute(OpContext* ctx) noexcept nogil:
    cdef const KernelInstance* instance = kernel_instance_obtain(ctx)
    cdef Run* run = <Run*>ctx.run
    cdef KernelCall* call
    cdef bint succeeded
    if instance == NULL or not check_references(ctx, instance.signature):
        return False
    call = <KernelCall*>object_new(sizeof(KernelCall), OBJECT_INTERNAL, NULL, ctx.status)
    if call == NULL:
        return False
    if run.id == 0:
        run.id = counter_add(&last_run_id, 1)
    call.op, call.instance, call.variables = ctx, instance, held_variables_none()
    run_to_the_end(call)
    held_variables_unlock(&call.variables)
    call.op = NULL
    succeeded = status_pass_on(&call.failure, ctx.status) and accept_outputs(ctx)
    status_clear(&call.failure)
    object_release(call)
    return succeeded
