from libc.stdint cimport int64_t
from libc.string cimport memset

from tfc._runtime.autodiff.algebra cimport dense_gradient, int32_scalar
from tfc._runtime.autodiff.backpropagation cimport Question, backpropagate
from tfc._runtime.autodiff.builder cimport (
    Builder, Draft, Term, builder_array, builder_clear, builder_is_ok, builder_start, draft, draft_finish, draft_set,
    term_of_description, term_of_handle, with_int,
)
from tfc._runtime.autodiff.graph_tape cimport graph_tape
from tfc._runtime.autodiff.rule cimport Backward
from tfc._runtime.autodiff.tape cimport Tape
from tfc._runtime.core.attribute cimport Attr, AttrMap, FunctionRef, attrs_find
from tfc._runtime.core.base cimport copy_bytes, slice_is, slice_of
from tfc._runtime.core.objects cimport object_release
from tfc._runtime.core.public_types cimport TF_FAILED_PRECONDITION, TF_RESOURCE, TF_DataType
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_of_rank
from tfc._runtime.core.status cimport either, status_fail
from tfc._runtime.eager.handle cimport Handle, handles_release
from tfc._runtime.graph.attr_builder cimport built_attrs
from tfc._runtime.graph.graph cimport TF_Output
from tfc._runtime.tracing.borrowed_graph cimport tracer_widen
from tfc._runtime.tracing.dispatch cimport site_tracer
from tfc._runtime.tracing.observers cimport observers_notify
from tfc._runtime.tracing.op_call cimport LOOP, OpCall, control_kind
from tfc._runtime.tracing.replay cimport Replay, replay_close, replay_open, replay_run
from tfc._runtime.tracing.traced_function cimport tracer_publish
from tfc._runtime.tracing.tracer cimport (
    Capture, Site, tracer_capture, tracer_describe, tracer_new, tracer_operand, tracer_parameter, tracer_symbol,
)


cdef bint caller_find(Caller* self, Backward* op) noexcept nogil:
    cdef Handle* output = NULL
    cdef int i
    for i in range(op.output_count):
        output = output if op.y[i] == NULL else op.y[i].handle
    self[0] = Caller(op=op, builder=op.builder, tracer=site_tracer(op.builder.site), node=NULL)
    if self.tracer != NULL and self.tracer.forward != NULL:
        self.tracer = self.tracer.forward
    if self.tracer == NULL or output == NULL or output.graph != self.tracer.graph:
        return status_fail(op.builder.status, TF_FAILED_PRECONDITION, "it belongs to a trace that has ended")
    self.node = output.symbol.oper
    return True


cdef Term* symbol_term(const Caller* self, TF_Output output) noexcept nogil:
    if not builder_is_ok(self.builder):
        return &self.builder.failed_term
    return term_of_handle(self.builder, tracer_symbol(self.tracer, output, self.builder.status))


cdef Term* caller_input(const Caller* self, int index) noexcept nogil:
    """The recorded handle if there is one, since tapes know a captured tensor by that."""
    return self.op.x[index] if index < self.op.input_count else symbol_term(self, self.node.inputs[index].source)


cdef Term* caller_output(const Caller* self, int index) noexcept nogil:
    return symbol_term(self, TF_Output(self.node, index))


cdef Term* list_add(TermList* terms, Term* term) noexcept nogil:
    cdef Term** items
    if terms.count == terms.capacity:
        items = <Term**>builder_array(term.builder, 2 * terms.count + 8, sizeof(Term*))
        if items == NULL:
            return term
        copy_bytes(items, terms.items, terms.count * sizeof(Term*))
        terms.items, terms.capacity = items, 2 * terms.count + 8
    terms.items[terms.count] = term
    terms.count += 1
    return term


cdef Draft* with_dtypes(Draft* call, const char* name, const TermList* terms) noexcept nogil:
    cdef int64_t* dtypes = <int64_t*>builder_array(call.builder, terms.count, sizeof(int64_t))
    cdef int i
    for i in range(0 if dtypes == NULL else terms.count):
        dtypes[i] = terms.items[i].tensor.dtype
    return draft_set(call, name, dtypes, terms.count)


cdef Draft* with_shapes(Draft* call, const char* name, const TermList* terms) noexcept nogil:
    cdef Shape* shapes = <Shape*>builder_array(call.builder, terms.count, sizeof(Shape))
    cdef int i
    for i in range(0 if shapes == NULL else terms.count):
        shapes[i] = terms.items[i].tensor.shape
    return draft_set(call, name, shapes, terms.count)


cdef void extend_lists(const Caller* self, Draft* changes, const TermList* more_outputs) noexcept nogil:
    cdef const Attr* declared = attrs_find(self.node.attrs, slice_of("output_shapes"))
    cdef TermList outputs = TermList(NULL, 0, 0)
    cdef bint is_loop = control_kind(&self.node.type) == LOOP
    cdef Shape* shapes
    cdef int i
    for i in range(self.node.output_count):
        list_add(&outputs, caller_output(self, i))
    for i in range(more_outputs.count):
        list_add(&outputs, term_of_description(self.builder, more_outputs.items[i].tensor))
    with_dtypes(changes, either(is_loop, "T", "Tout"), &outputs)
    shapes = <Shape*>builder_array(self.builder, outputs.count, sizeof(Shape))
    if shapes != NULL and declared != NULL and declared.count == self.node.output_count:
        for i in range(outputs.count):
            shapes[i] = declared.values.shapes[i] if i < declared.count else shape_of_rank(0 if is_loop else UNKNOWN)
        draft_set(changes, "output_shapes", shapes, outputs.count)


cdef AttrMap widened_attrs(const Caller* self, const Draft* changes) noexcept nogil:
    cdef AttrMap given = built_attrs(&changes.attrs), old = self.node.attrs
    cdef AttrMap attrs = AttrMap(<Attr*>builder_array(self.builder, given.count + old.count, sizeof(Attr)), given.count)
    cdef int i
    if attrs.items == NULL:
        return attrs
    copy_bytes(attrs.items, given.items, given.count * sizeof(Attr))
    for i in range(0 if self.node.type.function == NULL else self.node.type.signature.attr_count, old.count):
        if attrs_find(given, old.items[i].name) == NULL and not slice_is(old.items[i].name, "_output_shapes"):
            attrs.items[attrs.count] = old.items[i]
            attrs.count += 1
    return attrs


cdef bint announce_outputs(const Caller* self, int first_new) noexcept nogil:
    cdef Builder* builder = self.builder
    cdef OpCall call
    cdef int i
    if not tracer_describe(self.tracer, self.node, &call, &builder.arena, builder.status):
        return False
    for i in range(self.op.input_count):
        call.inputs[i] = self.op.x[i].handle
    memset(call.outputs, 0, first_new * sizeof(Handle*))
    return observers_notify(builder.site.context, &call, builder.status)


cdef bint caller_widen(Caller* self, Draft* changes, const TermList* more_outputs) noexcept nogil:
    cdef int first_new = self.node.output_count
    cdef AttrMap attrs
    if self.node.type.function == NULL:
        extend_lists(self, changes, more_outputs)
    attrs = widened_attrs(self, changes)
    return (builder_is_ok(self.builder)
            and tracer_widen(self.tracer, self.node, &changes.type, attrs, <Handle**>changes.inputs.items,
                             <int>changes.inputs.count, self.builder.status)
            and (self.builder.site.tracer != NULL or announce_outputs(self, first_new)))


cdef bint body_open(Body* self, const Caller* caller, const Body* forward) noexcept nogil:
    cdef Site site = caller.builder.site
    memset(self, 0, sizeof(Body))
    if builder_is_ok(caller.builder):
        self.tracer = tracer_new(site.context, caller.tracer, caller.builder.status)
    builder_start(&self.builder, Site(site.context, self.tracer, site.depth + 1), caller.builder.status)
    if self.tracer != NULL and forward != NULL:
        self.tracer.forward = forward.tracer
    return self.tracer != NULL


cdef void body_close(Body* self) noexcept nogil:
    builder_clear(&self.builder)
    object_release(self.tracer)
    self.tracer = NULL


cdef Term* body_argument(Body* self, Term* like, const Shape* shape) noexcept nogil:
    cdef Handle* symbol = NULL
    if builder_is_ok(&self.builder):
        symbol = tracer_parameter(self.tracer, like.tensor.dtype, &like.tensor.shape if shape == NULL else shape,
                                  like.handle, self.builder.status)
    return list_add(&self.arguments, term_of_handle(&self.builder, symbol))


cdef Handle** handles_of(Builder* builder, const TermList* terms) noexcept nogil:
    cdef Handle** handles = <Handle**>builder_array(builder, terms.count, sizeof(Handle*))
    cdef int i
    for i in range(0 if handles == NULL else terms.count):
        handles[i] = terms.items[i].handle
    return handles


cdef bint body_replay(Body* self, FunctionRef function, int result_count) noexcept nogil:
    cdef Handle** arguments = handles_of(&self.builder, &self.arguments)
    cdef Handle** results = <Handle**>builder_array(&self.builder, result_count, sizeof(Handle*))
    cdef Replay replay
    cdef int i
    if results == NULL:
        return False
    if (replay_open(&replay, self.builder.site, function, self.builder.status)
            and replay_run(&replay, arguments, self.arguments.count, results, result_count)):
        for i in range(result_count):
            list_add(&self.results, term_of_handle(&self.builder, results[i]))
        handles_release(results, result_count)
    replay_close(&replay)
    return builder_is_ok(&self.builder)


cdef Tape* body_tape(Body* self, int64_t followed_types) noexcept nogil:
    return graph_tape(self.tracer, Question(self.results.items, NULL, self.results.count, self.arguments.items,
                                            self.arguments.count), followed_types, self.builder.status)


cdef Term** body_differentiate(Body* self, const Body* forward, Tape* tape, Term** dy,
                               const bint* wanted) noexcept nogil:
    cdef Term** gradients = <Term**>builder_array(&self.builder, forward.arguments.count, sizeof(Term*))
    cdef TermList targets = TermList(NULL, 0, 0), sources = targets
    cdef Term** found = NULL
    cdef Term* result
    cdef int i
    for i in range(forward.results.count):
        result = forward.results.items[i]
        if dy[i] != NULL:
            list_add(&targets, result)
            body_argument(self, dy[i], &(dy[i] if result.tensor.dtype == TF_RESOURCE else result).tensor.shape)
    for i in range(forward.arguments.count):
        if wanted[i]:
            list_add(&sources, forward.arguments.items[i])
    if builder_is_ok(&self.builder):
        found = backpropagate(tape, &self.builder, Question(targets.items, self.arguments.items, targets.count,
                                                            sources.items, sources.count))
    for i in range(0 if found == NULL else forward.arguments.count):
        if wanted[i]:
            gradients[i] = dense_gradient(found[0])
            found += 1
    return gradients if builder_is_ok(&self.builder) else NULL


cdef TermList body_bind_captures(Body* self, Body* forward) noexcept nogil:
    cdef TermList captured = TermList(NULL, 0, 0)
    cdef const Capture* capture
    cdef size_t i
    for i in range(<size_t>self.results.count):
        if builder_is_ok(&self.builder):
            tracer_operand(self.tracer, self.results.items[i].handle, self.builder.status)
    for i in range(self.tracer.captures.count if builder_is_ok(&self.builder) else 0):
        capture = tracer_capture(self.tracer, i)
        if capture.is_parameter:
            list_add(&self.arguments, term_of_handle(&self.builder, capture.inner))
            list_add(&captured, term_of_handle(&forward.builder, capture.outer))
    return captured


cdef const char* body_publish(Body* self, const char* stem) noexcept nogil:
    cdef Handle** arguments = handles_of(&self.builder, &self.arguments)
    cdef Handle** results = handles_of(&self.builder, &self.results)
    if results == NULL:
        return ""
    return slice_of(tracer_publish(self.tracer, stem, arguments, self.arguments.count, results, self.results.count,
                                   self.builder.status)).data


cdef Term* empty_list(Builder* builder, TF_DataType dtype) noexcept nogil:
    cdef Term* unknown = int32_scalar(builder, UNKNOWN)
    return draft_finish(with_int(draft("EmptyTensorList", unknown, unknown), "element_dtype", dtype))
