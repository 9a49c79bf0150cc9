from tfc._runtime.autodiff.algebra cimport add_gradients, dense_gradient, ones_like, zeros_like
from tfc._runtime.autodiff.backpropagation cimport Question, backpropagate
from tfc._runtime.autodiff.builder cimport (
    Builder, Draft, Term, builder_array, builder_is_ok, draft_finish, draft_give, draft_new, nth, term_of_handle,
)
from tfc._runtime.autodiff.record cimport Record, record_differentiate, record_new, record_open
from tfc._runtime.autodiff.rule cimport BILINEAR, DIAGONAL, DIFFERENTIABLE_TYPES, LINEAR, Backward, Rule
from tfc._runtime.autodiff.tape cimport Tape, tape_new, tape_watch
from tfc._runtime.core.dtype cimport COMPLEX_TYPES, dtype_in
from tfc._runtime.core.objects cimport object_release
from tfc._runtime.core.public_types cimport TF_RESOURCE, TF_VARIANT
from tfc._runtime.core.shape cimport UNKNOWN
from tfc._runtime.core.status cimport Status
from tfc._runtime.tracing.observers cimport Observer, observer_is_visible, observer_start, observer_stop
from tfc._runtime.tracing.op_call cimport OpCall


cdef Term* apply_to_tangents(Builder* builder, const OpCall* call, Term** tangents, int only) noexcept nogil:
    """The op on the tangent of one input and the other inputs themselves; for UNKNOWN, on the tangents of all."""
    cdef Draft* op = draft_new(builder, call.type.signature.name)
    cdef Term* input
    cdef int i
    for i in range(call.input_count):
        input = term_of_handle(builder, call.inputs[i])
        if i == only or (only == UNKNOWN and dtype_in(input.tensor.dtype, DIFFERENTIABLE_TYPES)):
            input = tangents[i] if tangents[i] != NULL else zeros_like(input)
        draft_give(op, input)
    op.inherited = call.attrs
    return draft_finish(op)


cdef void map_linearly(Builder* builder, const OpCall* call, Term** tangents, int only, Term** results) noexcept nogil:
    cdef Term* first = apply_to_tangents(builder, call, tangents, only)
    cdef int i
    for i in range(call.output_count):
        if dtype_in(call.outputs[i].value.dtype, DIFFERENTIABLE_TYPES):
            results[i] = add_gradients(results[i], nth(first, i))


cdef bint run_on_stand_ins(const Record* record, Backward* op, Tape* tape, Term** stand_ins) noexcept nogil:
    cdef Status* status = op.builder.status
    cdef int i
    for i in range(op.output_count):
        if record.outputs[i].identity != NULL and op.y[i].tensor.dtype != TF_RESOURCE:
            stand_ins[i] = op.dy[i] = zeros_like(op.y[i]) if op.y[i].tensor.dtype == TF_VARIANT else ones_like(op.y[i])
            if not (builder_is_ok(op.builder) and tape_watch(tape, op.dy[i].handle, status)):
                return False
    if not observer_start(&tape.observer, status):
        return False
    if record_differentiate(record, op):
        for i in range(op.input_count):
            op.dx[i] = dense_gradient(op.dx[i])
    if observer_is_visible(&tape.observer):
        observer_stop(&tape.observer, status)
    return builder_is_ok(op.builder)


cdef void transpose_rule(const Record* record, Backward* op, Term** tangents, Term** results) noexcept nogil:
    """A rule is linear in dy, so its own gradient with respect to any dy is the op's Jacobian times a vector."""
    cdef Term** stand_ins = <Term**>builder_array(op.builder, 2 * op.output_count + 2 * op.input_count, sizeof(Term*))
    cdef Tape* tape = NULL if stand_ins == NULL else tape_new(op.builder.site.context, op.builder.status)
    cdef Term** found = NULL
    cdef Question question
    cdef int i
    if tape != NULL and run_on_stand_ins(record, op, tape, stand_ins):
        question.sources, question.source_count = stand_ins + op.output_count, 0
        question.targets, question.target_count = question.sources + op.output_count, 0
        question.seeds = question.targets + op.input_count
        for i in range(op.output_count):
            question.sources[question.source_count] = stand_ins[i]
            question.source_count += stand_ins[i] != NULL
        for i in range(op.input_count):
            question.targets[question.target_count], question.seeds[question.target_count] = op.dx[i], tangents[i]
            question.target_count += op.dx[i] != NULL
        found = backpropagate(tape, op.builder, question)
    for i in range(0 if found == NULL else op.output_count):
        if stand_ins[i] != NULL:
            results[i] = found[0]
            found += 1
    object_release(tape)


cdef void use_rule(Builder* builder, const OpCall* call, const Rule* rule, Observer* observer, Term** tangents,
                   Term** results) noexcept nogil:
    cdef Record* record = record_new(call, rule, observer, DIFFERENTIABLE_TYPES, builder.status)
    cdef Backward op
    cdef int i
    if record != NULL and record_open(record, builder, DIFFERENTIABLE_TYPES, &op):
        for i in range(call.input_count):
            op.wanted[i], op.x[i] = tangents[i] != NULL, term_of_handle(builder, call.inputs[i])
        for i in range(call.output_count):
            op.y[i] = NULL if call.outputs[i] == NULL else term_of_handle(builder, call.outputs[i])
        if rule != NULL and rule.flags & DIAGONAL and not dtype_in(op.x[0].tensor.dtype, COMPLEX_TYPES):
            op.dy[0] = tangents[0]
            results[0] = op.dx[0] if record_differentiate(record, &op) else NULL
        else:
            transpose_rule(record, &op, tangents, results)
    object_release(record)


cdef Term** output_tangents(Builder* builder, const OpCall* call, const Rule* rule, Observer* observer,
                            Term** input_tangents) noexcept nogil:
    cdef Term** results = <Term**>builder_array(builder, call.output_count, sizeof(Term*))
    cdef int i, flags = 0 if rule == NULL else rule.flags
    if results == NULL:
        return NULL
    if flags & LINEAR:
        map_linearly(builder, call, input_tangents, UNKNOWN, results)
    elif flags & BILINEAR:
        for i in range(call.input_count):
            if input_tangents[i] != NULL:
                map_linearly(builder, call, input_tangents, i, results)
    else:
        use_rule(builder, call, rule, observer, input_tangents, results)
    return results if builder_is_ok(builder) else NULL
