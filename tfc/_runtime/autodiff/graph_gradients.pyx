from libc.stdint cimport int64_t
from libc.string cimport memset

from tfc._runtime.autodiff.algebra cimport dense_gradient
from tfc._runtime.autodiff.backpropagation cimport Question, backpropagate
from tfc._runtime.autodiff.builder cimport (
    Builder, Term, builder_array, builder_clear, builder_is_ok, builder_start, term_of_handle,
)
from tfc._runtime.autodiff.rule cimport DIFFERENTIABLE_TYPES
from tfc._runtime.autodiff.tape cimport Tape, tape_new, tape_observe, tape_watch
from tfc._runtime.core.base cimport (
    Arena, HashMap, Vector, arena_empty, arena_free, hash_map_free, hash_map_get, hash_map_put, vector_free,
    vector_pointer, vector_push, vector_push_pointer,
)
from tfc._runtime.core.dtype cimport INTEGER_TYPES, dtype_in
from tfc._runtime.core.objects cimport object_release
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_OK
from tfc._runtime.core.status cimport Status, status_fail, status_out_of_memory
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.graph.graph cimport Graph, Operation, TF_Output, graph_check_output
from tfc._runtime.graph.operation cimport operation_check_runnable
from tfc._runtime.graph.request cimport operation_key, output_key
from tfc._runtime.ops.invoke cimport blame_node
from tfc._runtime.tracing.borrowed_graph cimport graph_borrow, graph_give_back
from tfc._runtime.tracing.op_call cimport OpCall
from tfc._runtime.tracing.tracer cimport Site, Tracer, tracer_describe, tracer_operand, tracer_symbol


cdef struct Visit:
    Operation* node
    int next_input

# The nodes that some targets read, each after those of its inputs that are not on a cycle with it.
cdef struct Ancestry:
    Vector nodes
    Vector pending  # Of Visit.
    HashMap seen


cdef bint visit(Ancestry* self, Operation* node) noexcept nogil:
    cdef Visit* added
    if hash_map_get(&self.seen, operation_key(node)) != NULL:
        return True
    added = <Visit*>vector_push(&self.pending, sizeof(Visit))
    if added != NULL:
        added.node = node
    return added != NULL and hash_map_put(&self.seen, operation_key(node), node)


cdef bint add_ancestors(Ancestry* self, Operation* target) noexcept nogil:
    cdef bint has_memory = visit(self, target)
    cdef Visit* last
    while has_memory and self.pending.count > 0:
        last = <Visit*>self.pending.items + self.pending.count - 1
        if last.next_input < last.node.input_count:
            last.next_input += 1
            has_memory = visit(self, last.node.inputs[last.next_input - 1].source.oper)
        else:
            self.pending.count -= 1
            has_memory = vector_push_pointer(&self.nodes, last.node)
    return has_memory


cdef bint ancestry_find(Ancestry* self, Question question, Status* status) noexcept nogil:
    cdef int i
    memset(self, 0, sizeof(Ancestry))
    for i in range(question.target_count):
        if not add_ancestors(self, question.targets[i].handle.symbol.oper):
            return status_out_of_memory(status)
    return True


cdef void ancestry_free(Ancestry* self) noexcept nogil:
    vector_free(&self.nodes)
    vector_free(&self.pending)
    hash_map_free(&self.seen)


cdef bint reads_followed(const Tracer* tracer, Tape* tape, const Operation* node) noexcept nogil:
    cdef Handle* symbol
    cdef int i
    for i in range(node.input_count):
        symbol = <Handle*>hash_map_get(&tracer.symbols, output_key(&node.inputs[i].source))
        if symbol != NULL and tape.observer.follows(&tape.observer, symbol):
            return True
    return False


cdef bint record_node(Tracer* tracer, Tape* tape, Operation* node, Status* status) noexcept nogil:
    cdef Arena arena = arena_empty()
    cdef OpCall call
    if not operation_check_runnable(node, status):
        return blame_node(status, node.name, node.type.signature.name)
    try:
        return tracer_describe(tracer, node, &call, &arena, status) and tape_observe(&tape.observer, &call, status)
    finally:
        arena_free(&arena)


cdef bint record_ancestry(Tracer* tracer, Tape* tape, const Ancestry* ancestry, Question question,
                          Status* status) noexcept nogil:
    cdef Operation* node
    cdef size_t i
    for i in range(<size_t>question.source_count):
        if not tape_watch(tape, question.sources[i].handle, status):
            return False
    for i in range(ancestry.nodes.count):
        node = <Operation*>vector_pointer(&ancestry.nodes, i)
        if reads_followed(tracer, tape, node) and not record_node(tracer, tape, node, status):
            return False
    return True


cdef Tape* graph_tape(Tracer* tracer, Question question, int64_t followed_types, Status* status) noexcept nogil:
    cdef Tape* tape = tape_new(NULL, status)
    cdef Ancestry ancestry
    if tape == NULL:
        return NULL
    tape.is_persistent, tape.followed_types = True, followed_types
    if not (ancestry_find(&ancestry, question, status) and record_ancestry(tracer, tape, &ancestry, question, status)):
        object_release(tape)
        tape = NULL
    ancestry_free(&ancestry)
    return tape


cdef bint check_reachable(Question question, Status* status) noexcept nogil:
    cdef Ancestry ancestry
    cdef Operation* source
    cdef int i
    for i in range(question.source_count if ancestry_find(&ancestry, question, status) else 0):
        source = question.sources[i].handle.symbol.oper
        if hash_map_get(&ancestry.seen, operation_key(source)) == NULL:
            status_fail(status, TF_INVALID_ARGUMENT, "cannot differentiate with respect to node '%s' (%s), since it "
                        "is unreachable from the outputs", source.name, source.type.signature.name)
            break
    ancestry_free(&ancestry)
    return status.code == TF_OK


cdef Term** terms_of_outputs(Builder* builder, const TF_Output* outputs, int count, bint are_optional) noexcept nogil:
    cdef Term** terms = NULL if outputs == NULL else <Term**>builder_array(builder, count, sizeof(Term*))
    cdef Tracer* tracer = builder.site.tracer
    cdef int i
    for i in range(0 if terms == NULL else count):
        if outputs[i].oper != NULL or not are_optional:
            if not graph_check_output(tracer.graph, outputs[i], builder.status):
                return NULL
            terms[i] = term_of_handle(builder, tracer_symbol(tracer, outputs[i], builder.status))
    return terms


cdef int64_t types_to_follow(Question question) noexcept nogil:
    """TensorFlow's C API differentiates integer arithmetic too."""
    cdef int64_t types = DIFFERENTIABLE_TYPES
    cdef int i
    for i in range(question.source_count):
        if dtype_in(question.sources[i].tensor.dtype, INTEGER_TYPES):
            types |= <int64_t>1 << question.sources[i].tensor.dtype
    return types


cdef TF_Output output_of(Term* term) noexcept nogil:
    """A constant has no node until it is needed."""
    cdef Handle* symbol = NULL
    if term != NULL and builder_is_ok(term.builder):
        symbol = tracer_operand(term.builder.site.tracer, term.handle, term.builder.status)
    return TF_Output(NULL, 0) if symbol == NULL else symbol.symbol


cdef bint answer(Builder* builder, const GraphQuestion* asked, TF_Output* gradients, TF_Output* rows) noexcept nogil:
    cdef Question question = Question(NULL, NULL, asked.target_count, NULL, asked.source_count)
    cdef Term** terms
    cdef Tape* tape
    cdef int i
    question.targets = terms_of_outputs(builder, asked.targets, asked.target_count, False)
    question.seeds = terms_of_outputs(builder, asked.seeds, asked.target_count, True)
    question.sources = terms_of_outputs(builder, asked.sources, asked.source_count, False)
    if not (builder_is_ok(builder) and (asked.allows_unreachable or check_reachable(question, builder.status))):
        return False
    tape = graph_tape(builder.site.tracer, question, types_to_follow(question), builder.status)
    terms = NULL if tape == NULL else backpropagate(tape, builder, question)
    object_release(tape)
    for i in range(0 if terms == NULL else question.source_count):
        gradients[i] = output_of(dense_gradient(terms[i]) if rows == NULL else terms[i])
        if rows != NULL:
            rows[i] = output_of(NULL if terms[i] == NULL else terms[i].rows)
    return builder_is_ok(builder)


cdef bint graph_add_gradients(Graph* graph, const GraphQuestion* question, TF_Output* gradients, TF_Output* rows,
                              Status* status) noexcept nogil:
    cdef Tracer* tracer = graph_borrow(graph, question.prefix, status)
    cdef bint succeeded = False
    cdef Builder builder
    cdef int i
    if tracer != NULL:
        builder_start(&builder, Site(NULL, tracer, 0), status)
        succeeded = answer(&builder, question, gradients, rows)
        builder_clear(&builder)
        graph_give_back(tracer, succeeded)
    for i in range(0 if succeeded else question.source_count):
        gradients[i] = TF_Output(NULL, 0)
        if rows != NULL:
            rows[i] = gradients[i]
    return succeeded
