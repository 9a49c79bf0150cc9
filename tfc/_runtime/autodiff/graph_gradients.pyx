from libc.stdint cimport int64_t

from tfc._runtime.autodiff.algebra cimport dense_gradient
from tfc._runtime.autodiff.backpropagation cimport Question, backpropagate
from tfc._runtime.autodiff.builder cimport (
    Builder, Term, builder_array, builder_clear, builder_is_ok, builder_start, term_of_handle,
)
from tfc._runtime.autodiff.dataflow cimport NodeSet, node_set_add, node_set_add_ancestors, node_set_free, node_set_has
from tfc._runtime.autodiff.graph_tape cimport graph_tape
from tfc._runtime.autodiff.rule cimport DIFFERENTIABLE_TYPES
from tfc._runtime.autodiff.tape cimport Tape
from tfc._runtime.core.base cimport hash_map_empty, vector_empty
from tfc._runtime.core.dtype cimport INTEGER_TYPES, dtype_in
from tfc._runtime.core.objects cimport object_release
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_OK
from tfc._runtime.core.status cimport Status, status_fail
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.graph.graph cimport Graph, Operation, TF_Output, graph_check_output
from tfc._runtime.tracing.borrowed_graph cimport graph_borrow, graph_give_back
from tfc._runtime.tracing.tracer cimport Site, Tracer, tracer_operand, tracer_symbol


cdef bint check_reachable(Question question, Status* status) noexcept nogil:
    cdef NodeSet read = NodeSet(vector_empty(), hash_map_empty())
    cdef Operation* source
    cdef int i
    for i in range(question.target_count):
        node_set_add(&read, question.targets[i].handle.symbol.oper, status)
    node_set_add_ancestors(&read, False, status)
    for i in range(question.source_count):
        source = question.sources[i].handle.symbol.oper
        if status.code == TF_OK and not node_set_has(&read, source):
            status_fail(status, TF_INVALID_ARGUMENT, "cannot differentiate with respect to node '%s' (%s), since it "
                        "is unreachable from the outputs", source.name, source.type.signature.name)
    node_set_free(&read)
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
