"""The plan has no results. Its arguments are the step's inputs, then the memory that each output's value goes to."""

from libc.stdint cimport int64_t
from libc.string cimport memcpy

from tfc._runtime.core.base cimport memory_alloc, memory_free
from tfc._runtime.core.status cimport allocated, arena_new
from tfc._runtime.core.tensor cimport Tensor, tensor_bytes, tensor_element
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.plan.engine cimport Run
from tfc._runtime.plan.executor cimport plan_execute
from tfc._runtime.plan.ir cimport Ir, Node, Value, ir_add_value, ir_new, private_kernel
from tfc._runtime.plan.loops.counted_loop cimport (
    PORT_CARRIED, PORT_COLLECTED, PORT_SEQUENCE, CountedLoop, LoopStep, Port, add_settled_node, live_port,
    loop_output_count,
)
from tfc._runtime.plan.plan cimport Plan
from tfc._runtime.plan.planner cimport plan_build_body


cdef enum:
    LARGEST_CARRIED_BYTES = 256 << 10  # Each pass copies it, where a plain loop might change it in place.


cdef struct Body:
    const Plan* plan
    int64_t passes
    int carried_count
    int sequence_count
    int output_count  # Without the spares.


cdef bint store_compute(OpContext* ctx) noexcept nogil:
    memcpy(ctx.inputs[1].data, ctx.inputs[0].data, tensor_bytes(ctx.inputs[0]))
    return True


cdef void point_at_pass(OpContext* ctx, const Body* body, Tensor* arguments, int64_t number) noexcept nogil:
    """A carried value alternates between its output and its spare, so as to end in the former."""
    cdef Tensor* targets = arguments + ctx.input_count
    cdef int i, turn = <int>((body.passes - 1 - number) % 2) * body.output_count
    for i in range(body.carried_count):
        arguments[i].data = ctx.inputs[i].data if number == 0 else targets[i].data
        targets[i].data = ctx.outputs[turn + i].data
    for i in range(body.carried_count, body.carried_count + body.sequence_count):
        arguments[i].data = tensor_element(ctx.inputs[i], number * arguments[i].size)
    for i in range(body.carried_count, body.output_count):
        targets[i].data = tensor_element(&ctx.outputs[i],
                                         0 if ctx.outputs[i].size == targets[i].size else number * targets[i].size)


cdef bint body_compute(OpContext* ctx) noexcept nogil:
    cdef const Body* body = <const Body*>ctx.state
    cdef int i, count = body.plan.argument_count, first_invariant = body.carried_count + body.sequence_count
    cdef Tensor* arguments = <Tensor*>memory_alloc(count * (sizeof(Tensor) + sizeof(Tensor*)))
    cdef Tensor** pointers = <Tensor**>(arguments + count)
    cdef int64_t number = 0
    if not allocated(arguments != NULL, ctx.status):
        return False
    for i in range(count):
        arguments[i] = body.plan.slots[i].tensor
        pointers[i] = ctx.inputs[i] if first_invariant <= i < ctx.input_count else &arguments[i]
    while number < body.passes:
        point_at_pass(ctx, body, arguments, number)
        if not plan_execute(<Run*>ctx.run, body.plan, pointers, False, NULL):
            break
        number += 1
    memory_free(arguments)
    return number == body.passes


cdef bint add_store(CountedLoop* loop, Value* result) noexcept nogil:
    cdef Ir* ir = loop.ir
    cdef Value* inputs[2]
    cdef Node* store
    inputs[:] = [result, ir_add_value(ir, result.tensor)]
    store = add_settled_node(ir, &ir.nodes, loop.node.name, "Store", private_kernel(NULL, store_compute, 0, 0), inputs,
                             2, 0) if inputs[1] != NULL else NULL
    if store != NULL:
        store.is_required = True
        ir.arguments[ir.argument_count] = inputs[1]
        ir.argument_count += 1
    return store != NULL


cdef bint make_body_step(CountedLoop* loop, LoopStep* step) noexcept nogil:
    cdef Ir* ir = loop.ir
    cdef Body* body = <Body*>arena_new(&ir.kept, 1, sizeof(Body), ir.status)
    cdef const Port* port
    cdef size_t i
    step[0] = LoopStep(op_name="FusedLoop", compute=body_compute, state=body, input_count=0, needs_spares=True,
                       flops=0, inputs=<Value**>ir_new(ir, loop.live.count, sizeof(Value*)))
    ir.arguments = <Value**>ir_new(ir, 2 * loop.live.count, sizeof(Value*))
    ir.argument_count = ir.result_count = 0
    if body == NULL or step.inputs == NULL or ir.arguments == NULL:
        return False
    for i in range(loop.live.count):
        port = live_port(loop, i)
        if port.kind == PORT_CARRIED and tensor_bytes(port.inner.tensor) > <size_t>LARGEST_CARRIED_BYTES:
            return False
        if port.kind != PORT_COLLECTED:
            step.inputs[ir.argument_count], ir.arguments[ir.argument_count] = port.outer, port.inner
            ir.argument_count += 1
    step.input_count = ir.argument_count
    for i in range(<size_t>loop_output_count(loop)):
        if not add_store(loop, live_port(loop, i).result):
            return False
    body[0] = Body(plan=plan_build_body(ir), passes=loop.passes, carried_count=loop.counts[<int>PORT_CARRIED],
                   sequence_count=loop.counts[<int>PORT_SEQUENCE], output_count=loop_output_count(loop))
    return body.plan != NULL
