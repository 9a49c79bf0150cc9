from libc.stdint cimport int64_t
from libc.string cimport memset

from tfc._runtime.core.base cimport Arena, arena_empty, arena_free, arena_over, copy_bytes, slice_of
from tfc._runtime.core.device cimport cpu_name, device_matches
from tfc._runtime.core.dtype cimport dtype_name
from tfc._runtime.core.objects cimport object_release, object_retain
from tfc._runtime.core.public_types cimport TF_CANCELLED, TF_NOT_FOUND, TF_OK
from tfc._runtime.core.status cimport Status, arena_new, status_fail, status_ok
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.eager.cancellation cimport Cancellation
from tfc._runtime.eager.custom_device cimport custom_execute
from tfc._runtime.eager.devices cimport CUSTOM_DEVICE, Device, device_is, first_device, name_of_device
from tfc._runtime.eager.executor cimport Executor, QueuedWork, executor_submit
from tfc._runtime.eager.handle cimport Handle, handle_new, handles_release
from tfc._runtime.eager.job cimport Job, job_run
from tfc._runtime.eager.op cimport EagerOp, blame_op, op_complete_attrs, op_count_outputs, op_drop_inputs
from tfc._runtime.eager.placement cimport op_choose_device
from tfc._runtime.eager.thread_settings cimport thread_device, thread_executor
from tfc._runtime.formats.attr_value cimport attr_map_copy
from tfc._runtime.formats.op_def cimport NO_ATTR, OpDef
from tfc._runtime.graph.function cimport Function
from tfc._runtime.ops.kernel cimport Kernel
from tfc._runtime.ops.registry cimport op_type_calls_functions
from tfc._runtime.ops.signature cimport (
    args_check, args_describe, kernel_for, signature_complete_attrs, signature_main_attr, signature_main_dtype,
)


cdef enum:
    STACK_WORDS = 256

cdef struct QueuedJob:
    QueuedWork work
    Job job  # With a reference of its own to the context, the inputs and the cancellation,
    Function* function  # and to this.


cdef bint choose_kernel(Job* job, Status* status) noexcept nogil:
    cdef const Kernel* kernel
    if op_type_calls_functions(&job.type):
        return True
    kernel = kernel_for(&job.type, job.attrs)
    if kernel != NULL:
        job.type.kernel = kernel
        return True
    if job.type.kernel == NULL or signature_main_attr(job.type.signature) == NO_ATTR:
        return status_fail(status, TF_NOT_FOUND, "tfc has no kernel for this op")
    return status_fail(status, TF_NOT_FOUND, "there is no kernel for %s",
                       dtype_name(signature_main_dtype(job.type.signature, job.attrs)))


cdef bint prepare(Job* job, const EagerOp* op, int room, Arena* arena, Status* status) noexcept nogil:
    """All but what `execute` is given, and the output handles."""
    cdef const OpDef* signature = op.type.signature
    cdef int i
    job.context, job.type, job.input_count = op.context, op.type, <int>op.inputs.count
    if not (op_complete_attrs(op, &job.attrs, arena, status)
            and op_count_outputs(op, job.attrs, room, &job.output_count, status)):
        return False
    job.output_tensors = <Tensor*>arena_new(
        arena, 1, job.output_count * (sizeof(Tensor) + sizeof(Handle*)) + job.input_count * sizeof(Tensor*), status)
    if job.output_tensors == NULL:
        return False
    job.outputs = <Handle**>(job.output_tensors + job.output_count)
    job.input_tensors = <Tensor**>(job.outputs + job.output_count)
    args_describe(signature.outputs, job.attrs, job.output_tensors)
    for i in range(job.input_count):
        job.input_tensors[i] = &job.inputs[i].value
    return args_check(signature.inputs, job.attrs, job.input_tensors, job.input_count, status)


cdef bint add_outputs(Job* job, Handle** results, Status* status) noexcept nogil:
    cdef int i
    for i in range(job.output_count):
        results[i] = job.outputs[i] = handle_new(job.output_tensors[i].dtype, status)
        if results[i] == NULL:
            return False
        results[i].device = object_retain(job.device)
    return True


cdef void perform(QueuedWork* work, Status* status) noexcept nogil:
    cdef QueuedJob* queued = <QueuedJob*>work
    if status.code == TF_OK:
        job_run(&queued.job, status)
    handles_release(queued.job.inputs, queued.job.input_count)
    object_release(queued.job.cancellation)
    object_release(queued.function)
    object_release(queued.job.context)


cdef bint submit(Executor* executor, EagerOp* op, const Job* job, Arena* arena, Status* status) noexcept nogil:
    """On success the queue has the arena, and the op's references to its inputs."""
    cdef QueuedJob* queued = <QueuedJob*>arena_new(arena, 1, sizeof(QueuedJob) + job.input_count * sizeof(Handle*),
                                                   status)
    cdef Status discarded = status_ok()
    if queued == NULL:
        return False
    queued.job = job[0]
    if not (attr_map_copy(job.attrs, &queued.job.attrs, arena, status)
            and signature_complete_attrs(job.type.signature, queued.job.attrs, &queued.job.attrs, arena, status)):
        return False
    queued.job.inputs = <Handle**>(queued + 1)
    copy_bytes(queued.job.inputs, job.inputs, job.input_count * sizeof(Handle*))
    op.inputs.count = 0
    queued.function = <Function*>object_retain(op.function)
    object_retain(job.context)
    object_retain(job.cancellation)
    queued.work.perform = perform
    queued.work.outputs, queued.work.output_count = job.outputs, job.output_count
    queued.work.arena = arena[0]
    if executor_submit(executor, &queued.work, status):
        arena[0] = arena_empty()
        return True
    discarded.code = TF_CANCELLED
    perform(&queued.work, &discarded)
    return False


cdef bint hand_over(const Job* job, const EagerOp* op, Handle** results, Status* status) noexcept nogil:
    if not custom_execute(job.device, op, job.output_tensors, job.output_count, job.outputs, status):
        memset(job.outputs, 0, job.output_count * sizeof(Handle*))
    copy_bytes(results, job.outputs, job.output_count * sizeof(Handle*))
    return status.code == TF_OK


cdef bint execute(Job* job, EagerOp* op, Handle** results, int room, Status* status) noexcept nogil:
    """The job has its device, its inputs and its cancellation. A replica leaves the op as it is."""
    cdef Executor* executor = NULL if job.is_replica else thread_executor(op.context)
    cdef bint is_async = executor != NULL and executor.is_async
    cdef int64_t on_stack[STACK_WORDS]
    cdef Arena arena = arena_empty() if is_async else arena_over(on_stack, sizeof(on_stack))
    try:
        if not prepare(job, op, room, &arena, status):
            return blame_op(status, &op.type)
        if device_is(job.device, CUSTOM_DEVICE):
            return hand_over(job, op, results, status)
        if not choose_kernel(job, status):
            return blame_op(status, &op.type)
        if not job.is_replica:
            op.last_device = name_of_device(job.device)
        if add_outputs(job, results, status) and (submit(executor, op, job, &arena, status) if is_async
                                                  else job_run(job, status)):
            return True
        handles_release(job.outputs, job.output_count)
        memset(results, 0, job.output_count * sizeof(Handle*))
        return False
    finally:
        arena_free(&arena)


cdef bint place_and_execute(Job* job, EagerOp* op, Handle** results, int room, Status* status) noexcept nogil:
    cdef const char* requested = op.device
    op.last_device = NULL
    if requested[0] == 0:
        op.device = slice_of(thread_device(op.context)).data
    try:
        return ((op_choose_device(op, &job.device, status) or blame_op(status, &op.type))
                and execute(job, op, results, room, status))
    finally:
        op.device = requested


cdef bint op_execute(EagerOp* op, Handle** results, int* count, Status* status) noexcept nogil:
    cdef int room = 0 if results == NULL else count[0]
    cdef bint succeeded
    cdef Job job
    job.device, job.is_replica, job.inputs, job.cancellation = NULL, False, <Handle**>op.inputs.items, op.cancellation
    if first_device(op.context) == NULL and (op.device[0] == 0 or device_matches(op.device, cpu_name())):
        succeeded = execute(&job, op, results, room, status)
    else:
        succeeded = place_and_execute(&job, op, results, room, status)
    if succeeded:
        count[0] = job.output_count
    op_drop_inputs(op)
    return succeeded


cdef bint op_execute_as_replica(const EagerOp* op, Handle** inputs, Device* cpu, Cancellation* cancellation,
                                Handle** results, int count, Status* status) noexcept nogil:
    cdef Job job
    job.device, job.is_replica, job.inputs, job.cancellation = cpu, True, inputs, cancellation
    return execute(&job, <EagerOp*>op, results, count, status)
