"""While.

The forward loop is widened to count its passes, and to push onto lists what the gradient of a pass reads. A second loop
then makes as many passes, and pops them. It carries the count, the gradient of each variable, and those lists. The
gradient of a variable that the body does not change is instead the sum over all passes.
"""

from tfc._runtime.autodiff.algebra cimport add, add_gradients, int32_scalar, number_like, sub, zero_gradient, zeros_like
from tfc._runtime.autodiff.bodies cimport (
    Body, Caller, TermList, body_argument, body_bind_captures, body_close, body_differentiate, body_is_stateful,
    body_open, body_publish, body_replay, body_tape, caller_dy, caller_find, caller_input, caller_output, caller_wants,
    caller_widen, empty_list, list_add, term_for, with_shapes,
)
from tfc._runtime.autodiff.builder cimport (
    Builder, Draft, Term, apply, builder_array, builder_clear, builder_is_ok, builder_start, draft, draft_finish,
    draft_give, draft_new, nth, with_function, with_int,
)
from tfc._runtime.autodiff.identities cimport identity_map_free, identity_set_add, identity_set_has
from tfc._runtime.autodiff.rule cimport USES_ALL_X, USES_Y, Backward, define_rule
from tfc._runtime.autodiff.tape cimport Tape, tape_spread_backward, tape_spread_forward
from tfc._runtime.core.attribute cimport Attr, attrs_find
from tfc._runtime.core.base cimport HashMap, hash_map_empty, slice_of
from tfc._runtime.core.objects cimport object_release
from tfc._runtime.core.public_types cimport TF_OK, TF_RESOURCE
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_of_rank
from tfc._runtime.core.status cimport Status, either
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.eager.handle cimport handle_identify, identity_of
from tfc._runtime.graph.graph cimport Operation
from tfc._runtime.tracing.op_call cimport function_in
from tfc._runtime.tracing.tracer cimport Site


cdef struct Loop:
    Caller caller
    Builder beside  # For the graph that has the node.
    int count  # Of the variables, before any are added.
    Body forward
    Body condition
    Body step  # The gradient of one pass.
    Body reverse_body
    Body reverse_condition
    bint* is_active  # It depends on what is wanted, and matters to an output that has a gradient.
    Term** gradients  # Of the step, for each variable.
    TermList captured  # What the step reads of the forward pass.


cdef bint is_invariant(const Loop* self, int variable) noexcept nogil:
    cdef const Term* argument = self.forward.arguments.items[variable]
    return argument.tensor.dtype == TF_RESOURCE or argument.handle == self.forward.results.items[variable].handle


cdef int invariant_of(const Loop* self, const Term* value) noexcept nogil:
    cdef int i
    for i in range(self.count):
        if self.forward.arguments.items[i].handle == value.handle and is_invariant(self, i):
            return i
    return UNKNOWN


cdef bint open_function(Loop* self, Body* body, const char* name, int result_count) noexcept nogil:
    cdef const Operation* node = self.caller.node
    cdef const Attr* shapes = attrs_find(node.attrs, slice_of("output_shapes"))
    cdef Shape unknown = shape_of_rank(UNKNOWN)
    cdef int i
    body_open(body, &self.caller, NULL)
    for i in range(self.count):
        body_argument(body, caller_input(&self.caller, i),
                      &shapes.values.shapes[i] if shapes.count == self.count else &unknown)
    return body_replay(body, function_in(node.attrs, name), result_count)


cdef bint spread(Loop* self, const Tape* tape, bint* marks, bint is_forward) noexcept nogil:
    """Marks the variables that the marked ones reach in any number of passes, or are reached by."""
    cdef Term** starts = self.forward.arguments.items if is_forward else self.forward.results.items
    cdef Term** ends = self.forward.results.items if is_forward else self.forward.arguments.items
    cdef Status* status = self.caller.builder.status
    cdef HashMap reached = hash_map_empty()
    cdef bint has_grown = True
    cdef int i
    while has_grown and status.code == TF_OK:
        has_grown = False
        for i in range(self.count):
            if marks[i]:
                identity_set_add(&reached, handle_identify(starts[i].handle, status), status)
        if is_forward:
            tape_spread_forward(tape, &reached, status)
        else:
            tape_spread_backward(tape, &reached, status)
        for i in range(self.count):
            if not marks[i] and identity_set_has(&reached, identity_of(ends[i].handle)):
                marks[i] = has_grown = True
    identity_map_free(&reached)
    return status.code == TF_OK


cdef bint differentiate_step(Loop* self, Tape* tape) noexcept nogil:
    cdef Builder* builder = self.caller.builder
    cdef bint* matters = <bint*>builder_array(builder, 2 * self.count, sizeof(bint))
    cdef Term** dy = <Term**>builder_array(builder, self.count, sizeof(Term*))
    cdef int i
    if dy == NULL:
        return False
    self.is_active = matters + self.count
    for i in range(self.count):
        self.is_active[i], matters[i] = caller_wants(&self.caller, i), caller_dy(&self.caller, i) != NULL
    if not (spread(self, tape, self.is_active, True) and spread(self, tape, matters, False)
            and body_open(&self.step, &self.caller, &self.forward)):
        return False
    for i in range(self.count):
        self.is_active[i] &= matters[i]
        dy[i] = self.forward.results.items[i] if self.is_active[i] and not is_invariant(self, i) else NULL
    self.gradients = body_differentiate(&self.step, &self.forward, tape, dy, self.is_active)
    for i in range(0 if self.gradients == NULL else self.count):
        if dy[i] != NULL and self.gradients[i] == NULL:
            self.gradients[i] = zeros_like(term_for(&self.step.builder, self.forward.arguments.items[i]))
        if self.gradients[i] != NULL:
            list_add(&self.step.results, self.gradients[i])
    self.captured = body_bind_captures(&self.step, &self.forward)
    return builder_is_ok(builder)


cdef Term* add_variable(Loop* self, Draft* changes, TermList* added, Term* initial) noexcept nogil:
    draft_give(changes, list_add(added, initial))
    body_argument(&self.condition, initial, NULL)
    return body_argument(&self.forward, initial, NULL)


cdef bint widen(Loop* self) noexcept nogil:
    cdef Builder* builder = &self.beside
    cdef Draft* changes = draft_new(builder, self.caller.node.type.signature.name)
    cdef TermList added = TermList(NULL, 0, 0)
    cdef Term* variable
    cdef Term* value
    cdef int i
    if not open_function(self, &self.condition, "cond", 1):
        return False
    variable = add_variable(self, changes, &added, int32_scalar(builder, 0))
    list_add(&self.forward.results, add(variable, number_like(variable, 1)))
    for i in range(self.captured.count):
        value = self.captured.items[i]
        if invariant_of(self, value) == UNKNOWN:
            variable = add_variable(self, changes, &added, empty_list(builder, value.tensor.dtype))
            list_add(&self.forward.results, apply("TensorListPushBack", variable, value))
    with_function(changes, "cond", body_publish(&self.condition, "forward_condition"))
    with_function(changes, "body", body_publish(&self.forward, "forward_body"))
    return caller_widen(&self.caller, changes, &added)


cdef Term* carry(Loop* self, Draft* reverse, Term* initial, const Shape* shape) noexcept nogil:
    draft_give(reverse, initial)
    body_argument(&self.reverse_condition, initial, shape)
    return body_argument(&self.reverse_body, initial, shape)


cdef Term* carry_gradient(Loop* self, Draft* reverse, int variable) noexcept nogil:
    cdef const Tensor* argument = self.forward.arguments.items[variable].tensor
    cdef Term* initial = caller_dy(&self.caller, variable)
    cdef Shape shape = shape_of_rank(UNKNOWN) if argument.dtype == TF_RESOURCE else argument.shape
    if initial == NULL:
        initial = zero_gradient(caller_input(&self.caller, variable) if is_invariant(self, variable)
                                else caller_output(&self.caller, variable), self.gradients[variable].tensor.dtype)
    return carry(self, reverse, initial, &shape)


cdef void carry_captured(Loop* self, Draft* reverse, Draft* step, TermList* following) noexcept nogil:
    cdef int i, invariant, next_list = self.count + 1
    cdef Shape scalar = shape_of_rank(0)
    cdef Term* carried
    for i in range(self.captured.count):
        invariant = invariant_of(self, self.captured.items[i])
        if invariant != UNKNOWN:
            draft_give(step, list_add(following, carry(self, reverse, caller_input(&self.caller, invariant), NULL)))
            continue
        carried = carry(self, reverse, caller_output(&self.caller, next_list), &scalar)
        carried = draft_finish(with_int(draft("TensorListPopBack", carried, int32_scalar(carried.builder, UNKNOWN)),
                                        "element_dtype", self.captured.items[i].tensor.dtype))
        draft_give(step, nth(carried, 1))
        list_add(following, carried)
        next_list += 1


cdef void trace_reverse_body(Loop* self, Draft* reverse) noexcept nogil:
    cdef Body* body = &self.reverse_body
    cdef Draft* step = draft_new(&body.builder, body_publish(&self.step, "backward_step"))
    cdef TermList following = TermList(NULL, 0, 0)
    cdef Shape scalar = shape_of_rank(0)
    cdef Term* carried = carry(self, reverse, caller_output(&self.caller, self.count), &scalar)
    cdef Term* gradient
    cdef Term* first
    cdef int i, position = 0
    list_add(&body.results, sub(carried, number_like(carried, 1)))
    for i in range(self.count):
        if self.gradients[i] != NULL:
            carried = carry_gradient(self, reverse, i)
            draft_give(step, NULL if is_invariant(self, i) else carried)
    carry_captured(self, reverse, step, &following)
    first = draft_finish(step)
    for i in range(self.count if builder_is_ok(&body.builder) else 0):
        if self.gradients[i] != NULL:
            gradient = nth(first, position)
            position += 1
            list_add(&body.results,
                     add_gradients(body.arguments.items[position] if is_invariant(self, i) else NULL, gradient))
    for i in range(following.count):
        list_add(&body.results, following.items[i])


cdef Term* run_in_reverse(Loop* self) noexcept nogil:
    cdef const Caller* caller = &self.caller
    cdef Draft* reverse = draft_new(caller.builder, either(body_is_stateful(&self.step), "While", "StatelessWhile"))
    cdef Term* count
    if not (body_open(&self.reverse_body, caller, NULL) and body_open(&self.reverse_condition, caller, NULL)):
        return NULL
    trace_reverse_body(self, reverse)
    if not builder_is_ok(self.caller.builder):
        return NULL
    count = self.reverse_condition.arguments.items[0]
    list_add(&self.reverse_condition.results, apply("Greater", count, number_like(count, 0)))
    with_function(reverse, "cond", body_publish(&self.reverse_condition, "backward_condition"))
    with_function(reverse, "body", body_publish(&self.reverse_body, "backward_body"))
    return draft_finish(with_shapes(reverse, "output_shapes", &self.reverse_body.arguments))


cdef void differentiate(Loop* self) noexcept nogil:
    cdef Backward* op = self.caller.op
    cdef Term* first = NULL
    cdef Tape* tape = NULL
    cdef int i, position = 0
    if open_function(self, &self.forward, "body", self.count):
        tape = body_tape(&self.forward, op.followed_types)
    if tape != NULL and differentiate_step(self, tape) and self.step.results.count > 0 and widen(self):
        first = run_in_reverse(self)
    object_release(tape)
    for i in range(op.input_count if builder_is_ok(op.builder) else 0):
        position += self.gradients[i] != NULL
        op.dx[i] = caller_dy(&self.caller, i) if self.gradients[i] == NULL else nth(first, position)


cdef void loop_rule(Backward* op) noexcept nogil:
    cdef Loop* self = <Loop*>builder_array(op.builder, 1, sizeof(Loop))
    if self == NULL or not caller_find(&self.caller, op):
        return
    self.count = self.caller.node.input_count
    builder_start(&self.beside, Site(op.builder.site.context, self.caller.tracer, 0), op.builder.status)
    differentiate(self)
    builder_clear(&self.beside)
    body_close(&self.reverse_condition)
    body_close(&self.reverse_body)
    body_close(&self.step)
    body_close(&self.condition)
    body_close(&self.forward)


cdef public void define_loop_rules() noexcept nogil:
    define_rule("While", loop_rule, USES_ALL_X | USES_Y)
    define_rule("StatelessWhile", loop_rule, USES_ALL_X | USES_Y)
