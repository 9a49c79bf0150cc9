from libc.stdint cimport int64_t
from libc.string cimport memset

from tfc._runtime.core.attribute cimport FunctionRef
from tfc._runtime.core.base cimport (
    Arena, Slice, arena_free, arena_over, copy_bytes, counter_load, hash_map_get, memory_alloc_zeroed, memory_free,
    slice_of, vector_over,
)
from tfc._runtime.core.dtype cimport dtype_name
from tfc._runtime.core.objects cimport object_release, object_retain
from tfc._runtime.core.public_types cimport TF_CANCELLED, TF_INVALID_ARGUMENT, TF_RESOURCE
from tfc._runtime.core.status cimport Status, allocated, status_fail
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.eager.cancellation cimport Cancellation
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.execute cimport op_execute
from tfc._runtime.eager.handle cimport Handle, handles_release
from tfc._runtime.eager.op cimport (
    EagerOp, blame_op, op_add_inputs, op_complete_attrs, op_count_outputs, op_delete, op_drop_inputs, op_new,
)
from tfc._runtime.eager.transfer cimport handle_as_condition
from tfc._runtime.formats.op_def cimport ArgDefs
from tfc._runtime.ops.invoke cimport op_context
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.signature cimport arg_dtype, arg_length, declared_attrs
from tfc._runtime.plan.branches cimport choose_branch, tensor_truth
from tfc._runtime.tracing.observers cimport (
    Observer, current_tracer, innermost_observer, observers_follow, observers_notify, set_innermost_observer,
)
from tfc._runtime.tracing.op_call cimport (
    CHOICE, LOOP, NOT_CONTROL, PLAIN_CALL, ControlKind, OpCall, called_function, control_kind, function_in,
    op_call_drop_outputs,
)
from tfc._runtime.tracing.replay cimport Replay, replay_close, replay_open, replay_run
from tfc._runtime.tracing.tracer cimport Site, Tracer, tracer_add


cdef bint execute(EagerContext* context, OpCall* call, Status* status) noexcept nogil:
    """With the observers hidden, since a custom device may execute ops of its own."""
    cdef EagerOp* op = op_new(context, slice_of(call.type.signature.name), status)
    cdef Observer* observer = innermost_observer()
    cdef int count = call.output_count
    cdef bint succeeded
    if op == NULL:
        return False
    op.builder.attrs = vector_over(call.attrs.items, call.attrs.count)
    op.builder.attrs.count = call.attrs.count
    if call.origin != NULL:
        op.device, op.cancellation = call.origin.device, <Cancellation*>object_retain(call.origin.cancellation)
    set_innermost_observer(NULL)
    succeeded = (op_add_inputs(op, call.inputs, call.input_count, True, status)
                 and op_execute(op, call.outputs, &count, status))
    set_innermost_observer(observer)
    op_delete(op)
    return succeeded


cdef bint dispatch_unobserved(Site site, OpCall* call, Status* status) noexcept nogil:
    cdef Tracer* tracer = site_tracer(site)
    return execute(site.context, call, status) if tracer == NULL else tracer_add(tracer, call, status)


cdef const char* site_gradient_function(Site site, Slice name) noexcept nogil:
    return NULL if site.context != NULL else <char*>hash_map_get(&site.tracer.root.graph.gradients, name)


cdef bint check_outputs(const OpCall* call, Status* status) noexcept nogil:
    cdef ArgDefs args = call.type.signature.outputs
    cdef int i, index, position = 0
    for i in range(args.count):
        for index in range(arg_length(&args.items[i], call.attrs)):
            if call.outputs[position].value.dtype != arg_dtype(&args.items[i], call.attrs, index):
                return status_fail(status, TF_INVALID_ARGUMENT, "its function does not return the node's types")
            position += 1
    return True


cdef bint run_function(Site site, FunctionRef function, OpCall* call, int skipped, Status* status) noexcept nogil:
    cdef Replay replay
    try:
        return replay_open(&replay, site, function, status) and replay_run(
            &replay, call.inputs + skipped, call.input_count - skipped, call.outputs, call.output_count)
    finally:
        replay_close(&replay)


cdef bint run_chosen(Site site, OpCall* call, Tensor* selector, Status* status) noexcept nogil:
    cdef OpContext ctx = op_context(call.type.kernel, call.type.signature.name,
                                    declared_attrs(call.type.signature, call.attrs), &selector, 1, NULL, 0, status)
    cdef int chosen = 0
    if selector.dtype != arg_dtype(call.type.signature.inputs.items, call.attrs, 0):
        return status_fail(status, TF_INVALID_ARGUMENT, "its first input cannot be %s", dtype_name(selector.dtype))
    return choose_branch(&ctx, &chosen) and run_function(site, called_function(&call.type, call.attrs, chosen), call, 1,
                                                         status)


cdef bint run_branch(Site site, OpCall* call, Status* status) noexcept nogil:
    cdef Handle* selector = handle_as_condition(call.inputs[0] if call.input_count > 0 else NULL, status)
    cdef bint succeeded = selector != NULL and run_chosen(site, call, &selector.value, status)
    object_release(selector)
    return succeeded


cdef bint test_condition(Replay* condition, const OpCall* call, bint* goes_on, Status* status) noexcept nogil:
    cdef Handle* result = NULL
    cdef Handle* readable = NULL
    if call.origin != NULL and call.origin.cancellation != NULL and counter_load(&call.origin.cancellation.has_begun):
        return status_fail(status, TF_CANCELLED, "the op was cancelled")
    try:
        if replay_run(condition, call.outputs, call.output_count, &result, 1):
            readable = handle_as_condition(result, status)
        return readable != NULL and tensor_truth(&readable.value, goes_on, status)
    finally:
        object_release(readable)
        object_release(result)


cdef bint iterate(Replay* condition, Replay* body, OpCall* call, Handle** following, Status* status) noexcept nogil:
    """The call's outputs are the loop's state."""
    cdef int i, count = call.output_count
    cdef bint goes_on = False
    if call.input_count != count:
        return status_fail(status, TF_INVALID_ARGUMENT, "it takes %d inputs, but has %d", count, call.input_count)
    for i in range(count):
        call.outputs[i] = <Handle*>object_retain(call.inputs[i])
    while test_condition(condition, call, &goes_on, status):
        if not goes_on:
            return True
        if not replay_run(body, call.outputs, count, following, count):
            break
        handles_release(call.outputs, count)
        copy_bytes(call.outputs, following, count * sizeof(Handle*))
    return False


cdef bint run_loop(Site site, OpCall* call, Status* status) noexcept nogil:
    cdef Handle** following = <Handle**>memory_alloc_zeroed(call.output_count + 1, sizeof(Handle*))
    cdef Replay condition, body
    memset(&body, 0, sizeof(body))
    try:
        return (replay_open(&condition, site, function_in(call.attrs, "cond"), status)
                and replay_open(&body, site, function_in(call.attrs, "body"), status)
                and allocated(following != NULL, status) and iterate(&condition, &body, call, following, status))
    finally:
        replay_close(&condition)
        replay_close(&body)
        memory_free(following)


cdef bint is_taken_apart(Site site, const OpCall* call, ControlKind kind) noexcept nogil:
    if kind == NOT_CONTROL:
        return False
    if site_tracer(site) == NULL:
        return observers_follow(site.context, call.inputs, call.input_count)
    return kind == PLAIN_CALL and site_gradient_function(site, called_function(&call.type, call.attrs, 0).name) == NULL


cdef bint take_apart(Site site, OpCall* call, ControlKind kind, Status* status) noexcept nogil:
    if kind == PLAIN_CALL:
        return run_function(site, called_function(&call.type, call.attrs, 0), call, 0, status)
    return run_branch(site, call, status) if kind == CHOICE else run_loop(site, call, status)


cdef void pass_resources_through(OpCall* loop) noexcept nogil:
    """A loop returns the resources that it was given, which are then known to be the same."""
    cdef int i
    for i in range(loop.output_count):
        if loop.outputs[i].value.dtype == TF_RESOURCE:
            object_release(loop.outputs[i])
            loop.outputs[i] = <Handle*>object_retain(loop.inputs[i])


cdef bint dispatch_call(Site site, OpCall* call, Status* status) noexcept nogil:
    cdef ControlKind kind = control_kind(&call.type)
    cdef bint succeeded
    if is_taken_apart(site, call, kind):
        succeeded = (take_apart(site, call, kind, status) and check_outputs(call, status)
                     or blame_op(status, &call.type))
    else:
        succeeded = dispatch_unobserved(site, call, status) and (
            site.tracer != NULL or observers_notify(site.context, call, status))
        if succeeded and kind == LOOP:
            pass_resources_through(call)
    if not succeeded:
        op_call_drop_outputs(call)
    return succeeded


cdef bint dispatch_client_op(EagerOp* op, Handle** results, int* count, Status* status) noexcept nogil:
    cdef int64_t on_stack[128]
    cdef Arena arena = arena_over(on_stack, sizeof(on_stack))
    cdef OpCall call
    if current_tracer(op.context) == NULL and not observers_follow(op.context, <Handle**>op.inputs.items,
                                                                   <int>op.inputs.count):
        return op_execute(op, results, count, status)
    memset(&call, 0, sizeof(call))
    call.type, call.origin, call.outputs = op.type, op, results
    call.inputs, call.input_count = <Handle**>op.inputs.items, <int>op.inputs.count
    try:
        if not (op_complete_attrs(op, &call.attrs, &arena, status)
                and op_count_outputs(op, call.attrs, 0 if results == NULL else count[0], &call.output_count, status)):
            return blame_op(status, &op.type)
        if call.output_count > 0:
            memset(results, 0, call.output_count * sizeof(Handle*))
        if not dispatch_call(Site(op.context, NULL, 0), &call, status):
            return False
        count[0] = call.output_count
        return True
    finally:
        op_drop_inputs(op)
        arena_free(&arena)
