"""If, Case, While and TF1's loops. Their bodies are planned like any run, for the shapes that they are called with."""

from tfc._runtime.core.attribute cimport Attr
from tfc._runtime.core.base cimport memory_alloc, memory_free
from tfc._runtime.core.dtype cimport ALL_TYPES
from tfc._runtime.core.objects cimport object_release
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport UNKNOWN, shape_equal
from tfc._runtime.core.status cimport allocated, status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_move, tensor_release, tensor_share
from tfc._runtime.ops.context cimport attr_named, input_is_spare, set_output_shape, share_output, unknown_shapes
from tfc._runtime.ops.kernel cimport OP_CALLS_FUNCTIONS, OP_OWN_OUTPUTS, Kernel, OpContext
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.plan.branches cimport (
    CONTROL_CASE, CONTROL_DATAFLOW_LOOP, CONTROL_IF, CONTROL_WHILE, choose_branch, tensor_truth,
)
from tfc._runtime.plan.cache cimport plan_obtain
from tfc._runtime.plan.engine cimport Run
from tfc._runtime.plan.executor cimport plan_execute
from tfc._runtime.plan.graph_lowering cimport FIRST_EXIT_RESULT, RESULT_EXITS, RESULT_GOES_ON
from tfc._runtime.plan.guards cimport is_true
from tfc._runtime.plan.ir cimport private_kernel
from tfc._runtime.plan.lowering cimport Branch, origin_of_branch
from tfc._runtime.plan.plan cimport Plan, plan_is_fresh
from tfc._runtime.plan.schedule cimport DataflowLoop


cdef enum:
    MAX_REPLANS = 3  # A loop whose shapes keep changing goes on with plans that take any.

cdef struct LoopFunction:
    const Branch* branch
    Plan* plan
    int replans


cdef bint declared_shapes(OpContext* ctx) noexcept nogil:
    cdef const Attr* shapes = attr_named(ctx, "output_shapes")
    cdef int i
    if shapes.count == ctx.output_count and ctx.run == NULL:
        for i in range(ctx.output_count):
            set_output_shape(ctx, i, &shapes.values.shapes[i])
    return True


cdef bint check_results(OpContext* ctx, const Branch* branch, const Plan* plan) noexcept nogil:
    cdef bint matches = plan.result_count == ctx.output_count
    cdef int i
    for i in range(ctx.output_count):
        matches = matches and plan.slots[plan.results[i]].tensor.dtype == ctx.outputs[i].dtype
    return matches or status_fail(ctx.status, TF_INVALID_ARGUMENT, "function '%s' does not return the node's types",
                                  branch.callee.function.signature.name)


cdef Tensor** take_inputs(OpContext* ctx, int first) noexcept nogil:
    """The inputs from `first` on, in a new block of pointers and tensors. Those that expire are moved, so that the
    function can change a list in place."""
    cdef int i, count = ctx.input_count - first
    cdef Tensor** taken = <Tensor**>memory_alloc(count * (sizeof(Tensor*) + sizeof(Tensor)))
    if not allocated(taken != NULL, ctx.status):
        return NULL
    for i in range(count):
        taken[i] = <Tensor*>(taken + count) + i
        if input_is_spare(ctx, first + i):
            tensor_move(taken[i], ctx.inputs[first + i])
        else:
            tensor_share(taken[i], ctx.inputs[first + i])
    return taken


cdef void free_taken(Tensor** taken, int count) noexcept nogil:
    cdef int i
    for i in range(count):
        tensor_release(taken[i])
    memory_free(taken)


cdef bint choice_compute(OpContext* ctx) noexcept nogil:
    cdef Run* run = <Run*>ctx.run
    cdef const Branch* branch
    cdef Tensor** arguments
    cdef Plan* plan
    cdef bint succeeded
    cdef int chosen = 0
    arguments = take_inputs(ctx, 1) if choose_branch(ctx, &chosen) else NULL
    if arguments == NULL:
        return False
    branch = <const Branch*>ctx.state + chosen
    plan = plan_obtain(run, origin_of_branch(branch), arguments, branch.argument_count, False)
    succeeded = (plan != NULL and check_results(ctx, branch, plan)
                 and plan_execute(run, plan, arguments, True, ctx.outputs))
    object_release(plan)
    free_taken(arguments, branch.argument_count)
    return succeeded


cdef bint plan_suits(const Plan* plan, Tensor** arguments) noexcept nogil:
    cdef int i
    for i in range(plan.argument_count):
        if plan.slots[i].tensor.size != UNKNOWN and not shape_equal(&plan.slots[i].tensor.shape, &arguments[i].shape):
            return False
    return plan_is_fresh(plan)


cdef bint prepare(Run* run, LoopFunction* function, Tensor** state) noexcept nogil:
    if function.plan != NULL:
        if plan_suits(function.plan, state):
            return True
        function.replans += 1
        object_release(function.plan)
    function.plan = plan_obtain(run, origin_of_branch(function.branch), state,
                                function.branch.argument_count, function.replans >= MAX_REPLANS)
    return function.plan != NULL


cdef bint test_condition(Run* run, LoopFunction* condition, Tensor** state, bint* truth) noexcept nogil:
    cdef Tensor result
    cdef bint succeeded
    if not prepare(run, condition, state):
        return False
    if condition.plan.result_count != 1:
        return status_fail(run.status, TF_INVALID_ARGUMENT, "the condition must return one tensor, not %d",
                           condition.plan.result_count)
    run.depth += 1  # In a frame of its own, so that the body's stays laid out.
    succeeded = plan_execute(run, condition.plan, state, False, &result)
    run.depth -= 1
    if succeeded:
        succeeded = tensor_truth(&result, truth, run.status)
        tensor_release(&result)
    return succeeded


cdef bint while_compute(OpContext* ctx) noexcept nogil:
    cdef Run* run = <Run*>ctx.run
    cdef LoopFunction condition = LoopFunction(branch=<const Branch*>ctx.state, plan=NULL, replans=0)
    cdef LoopFunction body = LoopFunction(branch=condition.branch + 1, plan=NULL, replans=0)
    cdef Tensor** state = take_inputs(ctx, 0)
    cdef bint goes_on = False
    cdef int i
    if state == NULL:
        return False
    try:
        while True:
            if not test_condition(run, &condition, state, &goes_on):
                return False
            if not goes_on:
                break
            if not (prepare(run, &body, state)
                    and plan_execute(run, body.plan, state, True, <Tensor*>(state + ctx.input_count))):
                return False
        for i in range(ctx.output_count):
            if not share_output(ctx, i, state[i]):
                return False
        return True
    finally:
        object_release(condition.plan)
        object_release(body.plan)
        free_taken(state, ctx.input_count)


cdef void fill_state(OpContext* ctx, const DataflowLoop* loop, Tensor** state, Tensor* nexts) noexcept nogil:
    cdef int i
    for i in range(ctx.input_count):
        if loop.nexts[i] == NULL:
            tensor_share(state[i], ctx.inputs[i])
        else:
            tensor_move(state[i], nexts)
            nexts += 1


cdef bint iterate(OpContext* ctx, LoopFunction* body, Tensor** state, Tensor* results) noexcept nogil:
    cdef bint goes_on = True, exits = False
    cdef int i
    while goes_on:
        if not (prepare(<Run*>ctx.run, body, state) and plan_execute(<Run*>ctx.run, body.plan, state, True, results)):
            return False
        goes_on, exits = is_true(&results[RESULT_GOES_ON]), is_true(&results[RESULT_EXITS])
        if goes_on:
            fill_state(ctx, body.branch.loop, state, results + FIRST_EXIT_RESULT + ctx.output_count)
        for i in range(ctx.output_count if exits and not goes_on else 0):
            tensor_move(&ctx.outputs[i], &results[FIRST_EXIT_RESULT + i])
        for i in range(body.plan.result_count):
            tensor_release(&results[i])
    return exits or status_fail(ctx.status, TF_INVALID_ARGUMENT, "the loop ended without reaching all its Exit nodes")


cdef bint dataflow_loop_compute(OpContext* ctx) noexcept nogil:
    cdef LoopFunction body = LoopFunction(branch=<const Branch*>ctx.state, plan=NULL, replans=0)
    cdef Tensor* results = <Tensor*>memory_alloc((FIRST_EXIT_RESULT + ctx.output_count + ctx.input_count)
                                                 * sizeof(Tensor))
    ctx.expiring_inputs = 0  # Each pass consumes its arguments, and the next needs the invariants again.
    cdef Tensor** state = take_inputs(ctx, 0) if allocated(results != NULL, ctx.status) else NULL
    cdef bint succeeded = state != NULL and iterate(ctx, &body, state, results)
    object_release(body.plan)
    free_taken(state, 0 if state == NULL else ctx.input_count)
    memory_free(results)
    return succeeded


cdef Kernel dataflow_loop_kernel() noexcept nogil:
    return private_kernel(unknown_shapes, dataflow_loop_compute, OP_OWN_OUTPUTS | OP_CALLS_FUNCTIONS,
                          CONTROL_DATAFLOW_LOOP)


cdef public void define_control_flow_ops() noexcept nogil:
    cdef int flags = OP_OWN_OUTPUTS | OP_CALLS_FUNCTIONS
    define_op("If", declared_shapes, choice_compute, ALL_TYPES, flags).variant = CONTROL_IF
    define_op("StatelessIf", declared_shapes, choice_compute, ALL_TYPES, flags).variant = CONTROL_IF
    define_op("Case", declared_shapes, choice_compute, ALL_TYPES, flags).variant = CONTROL_CASE
    define_op("StatelessCase", declared_shapes, choice_compute, ALL_TYPES, flags).variant = CONTROL_CASE
    define_op("While", declared_shapes, while_compute, ALL_TYPES, flags).variant = CONTROL_WHILE
    define_op("StatelessWhile", declared_shapes, while_compute, ALL_TYPES, flags).variant = CONTROL_WHILE
