from libc.stdint cimport int64_t, uint64_t

from tfc._runtime.core.base cimport (
    WireWriter, counter_load, float_mode_enter, float_mode_restore, lock_release, lock_shared, memory_alloc_zeroed,
    memory_free, slice_of, wire_writer, wire_writer_free, wire_written,
)
from tfc._runtime.core.objects cimport object_is_unshared, object_release
from tfc._runtime.core.public_types cimport TF_NOT_FOUND
from tfc._runtime.core.status cimport Status, allocated, status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_is_aligned, tensor_release, tensor_share_aligned
from tfc._runtime.eager.context cimport context_find_function
from tfc._runtime.eager.devices cimport name_of_device
from tfc._runtime.eager.handle cimport Handle, handle_fill, handle_value
from tfc._runtime.eager.op cimport blame_op
from tfc._runtime.eager.trace cimport trace_begin, trace_op
from tfc._runtime.formats.attr_value cimport attr_map_write
from tfc._runtime.formats.graph_def cimport NODE_ATTR
from tfc._runtime.graph.function cimport Function
from tfc._runtime.ops.invoke cimport op_compute, op_context, op_infer
from tfc._runtime.ops.kernel cimport MAX_EXPIRING_INPUTS, OpContext
from tfc._runtime.ops.registry cimport op_type_calls_functions
from tfc._runtime.ops.signature cimport declared_attrs
from tfc._runtime.plan.cache cimport plan_obtain
from tfc._runtime.plan.engine cimport Run, run_begin, run_end
from tfc._runtime.plan.executor cimport plan_execute
from tfc._runtime.plan.lowering cimport Invocation, origin_of_invocation
from tfc._runtime.plan.plan cimport Plan


cdef bint is_still_added(const Job* job) noexcept nogil:
    cdef Function* function = context_find_function(job.context, slice_of(job.type.signature.name))
    cdef bint is_same = function != NULL and &function.definition == job.type.function
    object_release(function)
    return is_same


cdef bint run_planned(Job* job, Run* run) noexcept nogil:
    cdef WireWriter attrs = wire_writer()
    cdef Invocation invocation
    cdef Plan* plan = NULL
    cdef bint succeeded
    attr_map_write(&attrs, NODE_ATTR, declared_attrs(job.type.signature, job.attrs))
    invocation = Invocation(type=job.type, attrs=wire_written(&attrs))
    if not job.is_replica:
        lock_shared(&job.context.plans_in_use)
    if job.type.function != NULL and not is_still_added(job):
        status_fail(run.status, TF_NOT_FOUND, "the function has been removed from the context")
    elif allocated(not attrs.out_of_memory, run.status):
        plan = plan_obtain(run, origin_of_invocation(&invocation), job.input_tensors, job.input_count, False)
    succeeded = plan != NULL and plan_execute(run, plan, job.input_tensors, False, job.output_tensors)
    object_release(plan)
    if not job.is_replica:
        lock_release(&job.context.plans_in_use)
    wire_writer_free(&attrs)
    return succeeded


cdef bint compute(Job* job, Run* run) noexcept nogil:
    cdef OpContext ctx = op_context(job.type.kernel, job.type.signature.name,
                                    declared_attrs(job.type.signature, job.attrs), job.input_tensors, job.input_count,
                                    job.output_tensors, job.output_count, run.status)
    cdef int i
    ctx.compute = &run.compute
    ctx.resources = &run.engine.resources
    ctx.run = run
    for i in range(min(job.input_count, <int>MAX_EXPIRING_INPUTS)):
        ctx.expiring_inputs |= <uint64_t>object_is_unshared(job.inputs[i]) << i
    return op_infer(&ctx) and op_compute(&ctx)


cdef bint compute_on_aligned_copies(Job* job, Run* run) noexcept nogil:
    cdef Tensor* copies = <Tensor*>memory_alloc_zeroed(job.input_count, sizeof(Tensor))
    cdef bint succeeded = allocated(copies != NULL, run.status)
    cdef int i
    for i in range(job.input_count):
        succeeded = succeeded and tensor_share_aligned(&copies[i], job.input_tensors[i], run.status)
        job.input_tensors[i] = &copies[i] if succeeded else NULL
    succeeded = succeeded and compute(job, run)
    for i in range(0 if copies == NULL else job.input_count):
        tensor_release(&copies[i])
    memory_free(copies)
    return succeeded


cdef bint dispatch(Job* job, Run* run) noexcept nogil:
    cdef int i
    if op_type_calls_functions(&job.type):
        return run_planned(job, run)
    for i in range(job.input_count):
        if not tensor_is_aligned(job.input_tensors[i]):
            return compute_on_aligned_copies(job, run)
    return compute(job, run)


cdef inline bint is_ready(const Handle* handle) noexcept nogil:
    """Spares the usual input a call. A handle that has failed or is wrapped has no data."""
    return counter_load(&handle.pending_epoch) == 0 and handle.value.data != NULL and handle.graph == NULL


cdef bint job_run(Job* job, Status* status) noexcept nogil:
    cdef int64_t began_ns
    cdef uint64_t float_mode
    cdef bint succeeded
    cdef Run* run
    cdef int i
    for i in range(job.input_count):
        if not is_ready(job.inputs[i]) and handle_value(job.inputs[i], status) == NULL:
            return False
    run = run_begin(&job.context.engine if job.device == NULL else job.device.engine,
                    job.context.engine.config.timeout_ms, status)
    if run == NULL:
        return False
    run.is_cancelled = NULL if job.cancellation == NULL else &job.cancellation.has_begun
    began_ns = trace_begin(&job.context.trace)
    float_mode = float_mode_enter()
    succeeded = dispatch(job, run)
    float_mode_restore(float_mode)
    run_end(run)
    if began_ns != 0:
        trace_op(&job.context.trace, &job.type, name_of_device(job.device), began_ns)
    for i in range(job.output_count if succeeded else 0):
        handle_fill(job.outputs[i], &job.output_tensors[i])
    return succeeded or blame_op(status, &job.type)
