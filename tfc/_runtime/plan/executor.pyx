from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport (
    memory_alloc_aligned, memory_alloc_zeroed, memory_free, vector_pointer, vector_push_pointer,
)
from tfc._runtime.core.dtype cimport dtype_is_plain
from tfc._runtime.core.memory_limit cimport status_no_room_for
from tfc._runtime.core.objects cimport object_retain
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_RESOURCE_EXHAUSTED
from tfc._runtime.core.shape cimport UNKNOWN, shape_equal, shape_text
from tfc._runtime.core.status cimport Status, allocated, status_fail
from tfc._runtime.core.tensor cimport (
    ACCESS_PRIVATE, Storage, Tensor, tensor_clone, tensor_move, tensor_release, tensor_share, tensor_share_aligned,
)
from tfc._runtime.ops.context cimport input_is_spare
from tfc._runtime.ops.invoke cimport blame_node, op_compute, op_infer
from tfc._runtime.ops.kernel cimport OP_IN_PLACE, OP_OWN_OUTPUTS, OpContext
from tfc._runtime.plan.engine cimport Frame, Run, run_may_continue
from tfc._runtime.plan.guards cimport is_true
from tfc._runtime.plan.plan cimport NOT_IN_ARENA, Plan, Step
from tfc._runtime.plan.step_trace cimport step_trace_now, step_trace_record


cdef enum:
    MAX_CALL_DEPTH = 200  # Each level takes about a kilobyte of the C stack.


cdef bint lay_out(Frame* frame, const Plan* plan, Status* status) noexcept nogil:
    cdef size_t size = plan.arena_bytes + plan.slot_count * sizeof(Tensor) + plan.edge_count * sizeof(Tensor*)
    cdef int i
    frame.plan_id = 0
    if frame.block == NULL or size > frame.block_size:
        memory_free(frame.block)
        frame.block = memory_alloc_aligned(size)
        frame.block_size = size
        if frame.block == NULL:
            return status_no_room_for(status, "the run's tensors", size)
    frame.slots = <Tensor*>(<char*>frame.block + plan.arena_bytes)
    frame.edges = <Tensor**>(frame.slots + plan.slot_count)
    for i in range(plan.slot_count):
        frame.slots[i] = plan.slots[i].tensor
        if plan.slots[i].offset != NOT_IN_ARENA:
            frame.slots[i].data = <char*>frame.block + plan.slots[i].offset
    for i in range(plan.edge_count):
        frame.edges[i] = &frame.slots[plan.edges[i]]
    frame.plan_id = plan.id
    return True


cdef Frame* frame_for(Run* run, const Plan* plan) noexcept nogil:
    cdef Frame* frame
    if run.depth >= MAX_CALL_DEPTH:
        status_fail(run.status, TF_RESOURCE_EXHAUSTED, "functions call each other more than %d deep", MAX_CALL_DEPTH)
        return NULL
    while run.frames.count <= run.depth:
        frame = <Frame*>memory_alloc_zeroed(1, sizeof(Frame))
        if not allocated(frame != NULL and vector_push_pointer(&run.frames, frame), run.status):
            memory_free(frame)
            return NULL
    frame = <Frame*>vector_pointer(&run.frames, run.depth)
    return frame if frame.plan_id == plan.id or lay_out(frame, plan, run.status) else NULL


cdef bint shapes_are_as_planned(const Plan* plan, const Step* step, OpContext* ctx) noexcept nogil:
    """Later steps, and the arena, rely on every shape that was known while planning."""
    cdef const Tensor* planned
    cdef int i
    for i in range(step.output_count):
        planned = &plan.slots[step.first_output + i].tensor
        if planned.size != UNKNOWN and not shape_equal(&planned.shape, &ctx.outputs[i].shape):
            return status_fail(ctx.status, TF_INVALID_ARGUMENT, "output %d should have shape %s, but has %s", i,
                               shape_text(&planned.shape).chars, shape_text(&ctx.outputs[i].shape).chars)
    return True


cdef bint compute_in_spare_input(OpContext* ctx) noexcept nogil:
    """For an output outside the arena. New memory of any size is cold, and a large block has its pages yet to map."""
    cdef Tensor* output = &ctx.outputs[0]
    cdef const Tensor* input
    cdef int i
    for i in range(ctx.input_count):
        input = ctx.inputs[i]
        if (input.dtype == output.dtype and dtype_is_plain(input.dtype) and input_is_spare(ctx, i)
                and input.size == input.storage.count == output.size and input.storage.access == ACCESS_PRIVATE):
            output.data = input.data
            output.storage = <Storage*>object_retain(input.storage)
            break
    return op_compute(ctx)


cdef inline bint compute_step(OpContext* ctx) noexcept nogil:
    if ctx.kernel.flags & (OP_IN_PLACE | OP_OWN_OUTPUTS) == OP_IN_PLACE and ctx.outputs[0].data == NULL:
        return compute_in_spare_input(ctx)
    return op_compute(ctx)


cdef inline bint run_step(Run* run, const Plan* plan, Frame* frame, const Step* step) noexcept nogil:
    cdef OpContext ctx = OpContext(
        kernel=step.kernel, node_name=step.name, attrs=step.attrs, inputs=frame.edges + step.first_edge,
        input_count=step.input_count, outputs=frame.slots + step.first_output, output_count=step.output_count,
        status=run.status, lacked_value=False, compute=&run.compute, resources=&run.engine.owner.resources,
        expiring_inputs=step.expiring_inputs, state=step.state, run=run)
    cdef int i
    cdef bint runs = not step.is_guarded or is_true(ctx.inputs[step.input_count])
    if runs and not (
            (not step.needs_inference or (op_infer(&ctx) and shapes_are_as_planned(plan, step, &ctx)))
            and compute_step(&ctx)
            and (not step.kernel.flags & OP_OWN_OUTPUTS or shapes_are_as_planned(plan, step, &ctx))):
        return blame_node(run.status, step.name, step.op_name)
    for i in range(step.first_release, step.first_release + step.release_count):
        tensor_release(&frame.slots[plan.releases[i]])
    return True


cdef bint run_traced_steps(Run* run, const Plan* plan, Frame* frame) noexcept nogil:
    cdef const Step* step
    cdef int64_t start_ns
    cdef bint runs
    cdef int i
    for i in range(plan.step_count):
        step = &plan.steps[i]
        runs = not step.is_guarded or is_true(frame.edges[step.first_edge + step.input_count])
        start_ns = step_trace_now(run.trace)
        if not (run_step(run, plan, frame, step) and run_may_continue(run)):
            return False
        if runs:
            step_trace_record(run, step, frame, start_ns)
    return True

cdef bint run_steps(Run* run, const Plan* plan, Frame* frame) noexcept nogil:
    cdef int i
    if run.trace != NULL:
        return run_traced_steps(run, plan, frame)
    for i in range(plan.step_count):
        if not (run_step(run, plan, frame, &plan.steps[i]) and run_may_continue(run)):
            return False
    return True


cdef bint take_results(const Plan* plan, const Frame* frame, Tensor* results, Status* status) noexcept nogil:
    cdef const Tensor* result
    cdef int i, taken
    for taken in range(plan.result_count):
        result = &frame.slots[plan.results[taken]]
        if result.storage != NULL or result.data == NULL:  # The result of a step that was skipped has no data.
            tensor_share(&results[taken], result)
        elif not tensor_clone(&results[taken], result, status):
            for i in range(taken):
                tensor_release(&results[i])
            return False
    return True


cdef bint plan_execute(Run* run, const Plan* plan, Tensor** arguments, bint consumes, Tensor* results) noexcept nogil:
    cdef Frame* frame = frame_for(run, plan) if run_may_continue(run) else NULL
    cdef bint succeeded = True
    cdef int i
    if frame == NULL:
        return False
    for i in range(plan.argument_count):
        if consumes:
            tensor_move(&frame.slots[i], arguments[i])
        else:
            succeeded = succeeded and tensor_share_aligned(&frame.slots[i], arguments[i], run.status)
    run.depth += 1
    succeeded = succeeded and run_steps(run, plan, frame) and take_results(plan, frame, results, run.status)
    run.depth -= 1
    if succeeded:
        for i in range(plan.first_final_release, plan.release_count):
            tensor_release(&frame.slots[plan.releases[i]])
        return True
    for i in range(plan.slot_count):
        if plan.slots[i].tensor.data == NULL:
            tensor_release(&frame.slots[i])
    frame.plan_id = 0
    return False
