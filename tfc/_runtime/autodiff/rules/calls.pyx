"""Function calls, If and Case. A call is a choice among one branch.

The gradient is the same choice among the branches' gradients. These all take the same arguments: the gradients of the
outputs, and then for each branch in turn what it reads of its forward pass.
"""

from libc.string cimport memset

from tfc._runtime.autodiff.algebra cimport zero_gradient
from tfc._runtime.autodiff.bodies cimport (
    Body, Caller, TermList, body_argument, body_bind_captures, body_close, body_differentiate, body_is_stateful,
    body_open, body_publish, body_replay, body_tape, caller_dy, caller_find, caller_input, caller_output, caller_wants,
    caller_widen, empty_list, list_add, term_for, with_dtypes,
)
from tfc._runtime.autodiff.builder cimport (
    Builder, Draft, Term, builder_array, builder_is_ok, builder_refuse, draft_finish, draft_give, draft_give_several,
    draft_new, draft_set, nth, term_constant,
)
from tfc._runtime.autodiff.rule cimport USES_ALL_X, USES_Y, Backward, define_rule, dy_or_zeros
from tfc._runtime.autodiff.tape cimport Tape
from tfc._runtime.core.attribute cimport FunctionRef, attrs_find
from tfc._runtime.core.base cimport slice_of
from tfc._runtime.core.objects cimport object_release
from tfc._runtime.core.public_types cimport (
    TF_FLOAT, TF_INVALID_ARGUMENT, TF_RESOURCE, TF_UNIMPLEMENTED, TF_VARIANT, TF_DataType,
)
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_of_rank
from tfc._runtime.core.status cimport either
from tfc._runtime.graph.graph cimport Operation
from tfc._runtime.ops.registry cimport OpType
from tfc._runtime.tracing.dispatch cimport site_gradient_function
from tfc._runtime.tracing.op_call cimport CHOICE, called_function, called_function_count, control_kind


cdef struct Alternative:
    Body forward
    Body backward
    Term** gradients
    TermList captured
    int first_extra  # Where its values begin among the outputs that are added.
    int extra_count

cdef struct Choice:
    Caller caller
    int skipped  # The inputs that are not arguments.
    Alternative* branches
    int count
    int result_count
    TermList seeds
    TermList extras
    TermList gradients  # One branch's, for each input that has any.
    int* inputs_with_gradients


cdef bint differentiate_branch(Choice* self, int index, Term** dy, const bint* wanted) noexcept nogil:
    cdef Alternative* branch = &self.branches[index]
    cdef const Operation* node = self.caller.node
    cdef Tape* tape = NULL
    cdef int i
    body_open(&branch.forward, &self.caller, NULL)
    for i in range(self.skipped, node.input_count):
        body_argument(&branch.forward, caller_input(&self.caller, i), NULL)
    if (body_replay(&branch.forward, called_function(&node.type, node.attrs, index), self.result_count)
            and body_open(&branch.backward, &self.caller, &branch.forward)):
        tape = body_tape(&branch.forward, self.caller.op.followed_types)
    if tape != NULL:
        branch.gradients = body_differentiate(&branch.backward, &branch.forward, tape, dy, wanted + self.skipped)
    object_release(tape)
    return branch.gradients != NULL


cdef bint differentiate_branches(Choice* self) noexcept nogil:
    cdef Builder* builder = self.caller.builder
    cdef Term** dy = <Term**>builder_array(builder, self.result_count, sizeof(Term*))
    cdef bint* wanted = <bint*>builder_array(builder, self.caller.node.input_count, sizeof(bint))
    cdef int i
    if wanted == NULL:
        return False
    for i in range(self.result_count):
        dy[i] = caller_dy(&self.caller, i)
        if dy[i] != NULL:
            list_add(&self.seeds, dy[i])
    for i in range(self.caller.node.input_count):
        wanted[i] = caller_wants(&self.caller, i)
    for i in range(self.count):
        if not differentiate_branch(self, i, dy, wanted):
            return False
    return True


cdef void return_gradient(Choice* self, int argument) noexcept nogil:
    """From every branch, if any has one."""
    cdef Term* example = NULL
    cdef Alternative* branch
    cdef int i
    for i in range(self.count):
        example = example if example != NULL else self.branches[i].gradients[argument]
    if example == NULL:
        return
    self.inputs_with_gradients[self.gradients.count] = self.skipped + argument
    list_add(&self.gradients, example)
    for i in range(self.count):
        branch = &self.branches[i]
        if branch.gradients[argument] == NULL:
            branch.gradients[argument] = zero_gradient(
                term_for(&branch.backward.builder, branch.forward.arguments.items[argument]), example.tensor.dtype)
        list_add(&branch.backward.results, branch.gradients[argument])


cdef Term* value_at_hand(const Choice* self, const Alternative* branch, const Term* value) noexcept nogil:
    """The node's input or output for a tensor of the branch, or NULL. Tapes may not know of an unrecorded output."""
    cdef const Backward* op = self.caller.op
    cdef int i
    for i in range(branch.forward.arguments.count):
        if branch.forward.arguments.items[i].handle == value.handle:
            return caller_input(&self.caller, self.skipped + i)
    for i in range(op.output_count):
        if op.y[i] != NULL and branch.forward.results.items[i].handle == value.handle:
            return op.y[i]
    return NULL


cdef void list_extras(Choice* self, Alternative* branch) noexcept nogil:
    cdef int i
    branch.captured = body_bind_captures(&branch.backward, &branch.forward)
    branch.first_extra = self.extras.count
    for i in range(branch.captured.count):
        if value_at_hand(self, branch, branch.captured.items[i]) == NULL:
            list_add(&self.extras, branch.captured.items[i])
    branch.extra_count = self.extras.count - branch.first_extra


cdef Term* stand_in(Builder* builder, TF_DataType dtype) noexcept nogil:
    """What a branch returns for a value of another, which nothing then reads."""
    cdef Shape scalar = shape_of_rank(0)
    if dtype == TF_RESOURCE:
        return builder_refuse(builder, TF_UNIMPLEMENTED, "the gradient of a branch needs a resource that it made")
    return empty_list(builder, TF_FLOAT) if dtype == TF_VARIANT else term_constant(builder, dtype, &scalar, NULL)


cdef Draft* with_branches(const Choice* self, Draft* draft, const FunctionRef* functions) noexcept nogil:
    if self.skipped == 0:
        return draft_set(draft, "f", functions, 1)
    if attrs_find(self.caller.node.attrs, slice_of("then_branch")) == NULL:
        return draft_set(draft, "branches", functions, self.count)
    return draft_set(draft_set(draft, "then_branch", &functions[0], 1), "else_branch", &functions[1], 1)


cdef bint widen(Choice* self, FunctionRef* functions) noexcept nogil:
    cdef const OpType* type = &self.caller.node.type
    cdef Alternative* branch
    cdef Term* extra
    cdef int i, index
    for index in range(self.count):
        branch = &self.branches[index]
        for i in range(self.extras.count):
            extra = self.extras.items[i]
            if not 0 <= i - branch.first_extra < branch.extra_count:
                extra = stand_in(&branch.forward.builder, extra.tensor.dtype)
            list_add(&branch.forward.results, extra)
        functions[index].name = slice_of(body_publish(&branch.forward, "forward"))
    if type.function != NULL:
        return caller_widen(&self.caller, draft_new(self.caller.builder, functions.name.data), &self.extras)
    return caller_widen(&self.caller, with_branches(self, draft_new(self.caller.builder, type.signature.name),
                                                    functions), &self.extras)


cdef void give_captured(Choice* self, const Alternative* branch, Draft* call) noexcept nogil:
    cdef int i, extra = self.result_count + branch.first_extra
    cdef Term* value
    for i in range(branch.captured.count):
        value = value_at_hand(self, branch, branch.captured.items[i])
        draft_give(call, caller_output(&self.caller, extra) if value == NULL else value)
        extra += value == NULL


cdef const char* publish_backward(Choice* self, Alternative* branch) noexcept nogil:
    cdef TermList own = branch.backward.arguments
    cdef Shape unknown = shape_of_rank(UNKNOWN)
    cdef const Alternative* other
    cdef int i, index
    branch.backward.arguments = TermList(NULL, 0, 0)
    for i in range(self.seeds.count):
        list_add(&branch.backward.arguments, own.items[i])
    for index in range(self.count):
        other = &self.branches[index]
        for i in range(other.captured.count):
            if other == branch:
                list_add(&branch.backward.arguments, own.items[self.seeds.count + i])
            else:
                body_argument(&branch.backward, other.captured.items[i], &unknown)
    return body_publish(&branch.backward, "backward")


cdef const char* backward_op_name(const Choice* self) noexcept nogil:
    cdef bint is_stateful = False
    cdef int i
    for i in range(self.count):
        is_stateful |= body_is_stateful(&self.branches[i].backward)
    if self.skipped == 0:
        return either(is_stateful, "StatefulPartitionedCall", "PartitionedCall")
    if attrs_find(self.caller.node.attrs, slice_of("then_branch")) == NULL:
        return either(is_stateful, "Case", "StatelessCase")
    return either(is_stateful, "If", "StatelessIf")


cdef void call_backward(Choice* self, FunctionRef* functions) noexcept nogil:
    cdef Draft* call = draft_new(self.caller.builder, backward_op_name(self))
    cdef Term* first
    cdef int i
    draft_give(call, caller_input(&self.caller, 0) if self.skipped > 0 else NULL)
    draft_give_several(call, self.seeds.items, self.seeds.count)
    for i in range(self.count):
        give_captured(self, &self.branches[i], call)
        if builder_is_ok(self.caller.builder):
            functions[i].name = slice_of(publish_backward(self, &self.branches[i]))
    first = draft_finish(with_dtypes(with_branches(self, call, functions), "Tout", &self.gradients))
    for i in range(self.gradients.count):
        self.caller.op.dx[self.inputs_with_gradients[i]] = nth(first, i)


cdef void differentiate(Choice* self) noexcept nogil:
    cdef Builder* builder = self.caller.builder
    cdef FunctionRef* functions = <FunctionRef*>builder_array(builder, self.count, sizeof(FunctionRef))
    cdef int i
    self.inputs_with_gradients = <int*>builder_array(builder, self.caller.node.input_count, sizeof(int))
    if not (builder_is_ok(builder) and differentiate_branches(self)):
        return
    for i in range(self.caller.node.input_count - self.skipped):
        return_gradient(self, i)
    for i in range(self.count):
        list_extras(self, &self.branches[i])
    if builder_is_ok(builder) and self.gradients.count > 0 and (self.extras.count == 0 or widen(self, functions)):
        call_backward(self, functions)


cdef void call_given_gradient(Caller* caller, const char* name) noexcept nogil:
    """It takes the function's arguments and the gradients of its results, and returns one for each argument."""
    cdef Backward* op = caller.op
    cdef Draft* call = draft_give_several(draft_new(op.builder, name), op.x, op.input_count)
    cdef Term* first
    cdef int i
    for i in range(op.output_count):
        draft_give(call, dy_or_zeros(op, i))
    call.inherited = called_function(&caller.node.type, caller.node.attrs, 0).attrs
    first = draft_finish(call)
    if call.output_count != op.input_count:
        builder_refuse(op.builder, TF_INVALID_ARGUMENT, "its gradient function must return one tensor for each input")
    for i in range(op.input_count if builder_is_ok(op.builder) else 0):
        op.dx[i] = nth(first, i)


cdef void choice_rule(Backward* op) noexcept nogil:
    cdef const char* given = NULL
    cdef const Operation* node
    cdef Choice self
    cdef int i
    memset(&self, 0, sizeof(self))
    if not caller_find(&self.caller, op):
        return
    node = self.caller.node
    self.skipped, self.result_count = control_kind(&node.type) == CHOICE, node.output_count
    if self.skipped == 0:
        given = site_gradient_function(op.builder.site, called_function(&node.type, node.attrs, 0).name)
    if given != NULL:
        call_given_gradient(&self.caller, given)
        return
    self.count = called_function_count(&node.type, node.attrs)
    self.branches = <Alternative*>builder_array(op.builder, self.count, sizeof(Alternative))
    if self.branches != NULL:
        differentiate(&self)
        for i in range(self.count):
            body_close(&self.branches[i].backward)
            body_close(&self.branches[i].forward)


cdef public void define_call_rules() noexcept nogil:
    define_rule("PartitionedCall", choice_rule, USES_ALL_X | USES_Y)
    define_rule("StatefulPartitionedCall", choice_rule, USES_ALL_X | USES_Y)
    define_rule("If", choice_rule, USES_ALL_X | USES_Y)
    define_rule("StatelessIf", choice_rule, USES_ALL_X | USES_Y)
    define_rule("Case", choice_rule, USES_ALL_X | USES_Y)
    define_rule("StatelessCase", choice_rule, USES_ALL_X | USES_Y)
