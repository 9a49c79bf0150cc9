from libc.stdint cimport int64_t
from libc.stdio cimport snprintf
from libc.string cimport memset

from tfc._runtime.autodiff.array_flows cimport handles_tensor_array, is_tensor_array_flow
from tfc._runtime.autodiff.backpropagation cimport Question
from tfc._runtime.autodiff.builder cimport Builder, Term, builder_clear, builder_start
from tfc._runtime.autodiff.dataflow cimport (
    Construct, Dataflow, NodeSet, Sequence, dataflow_construct, dataflow_free, input_of, node_at, node_set_add,
    node_set_add_ancestors, node_set_free, node_set_has, refuse_node, role_of, sequence_add, sequence_free,
)
from tfc._runtime.autodiff.record cimport Record
from tfc._runtime.autodiff.rule cimport Rule
from tfc._runtime.autodiff.tape cimport Tape, tape_new, tape_observe, tape_record, tape_watch
from tfc._runtime.autodiff.twins cimport Twins, find_unrepeatable, twin_of, twins_add, twins_of_node
from tfc._runtime.core.base cimport (
    Arena, arena_empty, arena_free, hash_map_empty, hash_map_free, hash_map_get, slice_of,
)
from tfc._runtime.core.dtype cimport dtype_in
from tfc._runtime.core.objects cimport object_release
from tfc._runtime.core.public_types cimport TF_OK
from tfc._runtime.core.status cimport Status, arena_new, arena_text
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.formats.graph_def cimport CONTROL_SLOT
from tfc._runtime.graph.graph cimport Edge, Operation, TF_Output
from tfc._runtime.graph.operation cimport operation_check_runnable
from tfc._runtime.graph.request cimport operation_key, output_key
from tfc._runtime.ops.dataflow_roles cimport DATAFLOW_EXIT
from tfc._runtime.ops.invoke cimport blame_node
from tfc._runtime.ops.registry cimport registry_find
from tfc._runtime.tracing.op_call cimport OpCall
from tfc._runtime.tracing.tracer cimport Site, Tracer, tracer_describe, tracer_symbol


cdef struct Recorder:
    Tape* tape
    Tracer* tracer
    Status* status
    Question question
    Dataflow dataflow
    NodeSet dependent  # The relevant nodes that read a source, even indirectly, and the sources' own.
    Builder builder
    Twins twins


cdef bint add_nodes_of(NodeSet* nodes, Term** symbols, int count, Status* status) noexcept nogil:
    cdef int i
    for i in range(count):
        if not node_set_add(nodes, symbols[i].handle.symbol.oper, status):
            return False
    return True


cdef bint find_dependent(Recorder* self) noexcept nogil:
    cdef const Edge* edge
    cdef size_t i = 0
    add_nodes_of(&self.dependent, self.question.sources, self.question.source_count, self.status)
    while i < self.dependent.nodes.count and self.status.code == TF_OK:
        edge = node_at(&self.dependent.nodes, i).first_consumer
        while edge != NULL:
            if edge.source.index != CONTROL_SLOT and node_set_has(&self.dataflow.relevant, edge.target):
                node_set_add(&self.dependent, edge.target, self.status)
            edge = edge.next_consumer
        i += 1
    return self.status.code == TF_OK


cdef bint is_recorded(void* recorder, TF_Output output) noexcept nogil:
    """A twin needs the twin of every flow that it reads."""
    return node_set_has(&(<Recorder*>recorder).dependent, output.oper) or is_tensor_array_flow(output)


cdef bint is_followed(Recorder* self, Handle* symbol) noexcept nogil:
    return symbol != NULL and self.tape.observer.follows(&self.tape.observer, symbol)


cdef bint reads_followed(Recorder* self, const Operation* node) noexcept nogil:
    cdef int i
    for i in range(node.input_count):
        if is_followed(self, <Handle*>hash_map_get(&self.tracer.symbols, output_key(&node.inputs[i].source))):
            return True
    return False


cdef bint record_node(Recorder* self, Operation* node) noexcept nogil:
    cdef Arena arena = arena_empty()
    cdef OpCall call
    if not reads_followed(self, node):
        return True
    if not operation_check_runnable(node, self.status):
        return blame_node(self.status, node.name, node.type.signature.name)
    try:
        return (tracer_describe(self.tracer, node, &call, &arena, self.status)
                and tape_observe(&self.tape.observer, &call, self.status))
    finally:
        arena_free(&arena)


cdef bint record_as_identity(Recorder* self, Handle* input, TF_Output output) noexcept nogil:
    cdef Handle* symbol = tracer_symbol(self.tracer, output, self.status)
    cdef OpCall call
    memset(&call, 0, sizeof(call))
    call.inputs, call.input_count, call.outputs, call.output_count = &input, 1, &symbol, 1
    return (symbol != NULL and registry_find(slice_of("Identity"), &call.type, self.status)
            and tape_observe(&self.tape.observer, &call, self.status))


cdef bint hand_over_to_twins(Recorder* self, Operation* node) noexcept nogil:
    """The gradient of each output is to flow to its twin. Other twins go on reading the output itself."""
    cdef Term** twins = twins_of_node(&self.twins, node)
    cdef int i
    for i in range(node.output_count):
        if twins[i] != NULL and twins[i].tensor.dtype == node.outputs[i].dtype:
            if not record_as_identity(self, twins[i].handle, TF_Output(node, i)):
                return False
            twins[i] = NULL
    return True


cdef bint record_twins(Recorder* self, Operation* node) noexcept nogil:
    cdef size_t i, first = self.tracer.graph.operations.count
    if not twins_add(&self.twins, node):
        return False
    for i in range(first, self.tracer.graph.operations.count):
        if not record_node(self, node_at(&self.tracer.graph.operations, i)):
            return False
    return hand_over_to_twins(self, node)


cdef bint check_sources_outside(Recorder* self, const Construct* loop) noexcept nogil:
    cdef const Operation* source
    cdef int i
    for i in range(self.question.source_count):
        source = self.question.sources[i].handle.symbol.oper
        if node_set_has(&loop.inside, source) and hash_map_get(&self.dataflow.constructs,
                                                               operation_key(source)) != <void*>loop:
            return refuse_node(source, "a gradient can pass through a loop, but not start or end inside it",
                               self.status)
    return True


cdef Handle* followed_input(Recorder* self, const Construct* loop) noexcept nogil:
    cdef Handle* input
    cdef size_t i
    for i in range(loop.gates.count):
        input = twin_of(&self.twins, input_of(node_at(&loop.gates, i), 0)).handle
        if is_followed(self, input):
            return input
    return NULL


cdef bint record_refusal(Recorder* self, const Construct* loop, Operation* exit, const char* reason) noexcept nogil:
    """It is an error only if a gradient comes to the Exit."""
    cdef Rule* rule = <Rule*>arena_new(&self.tracer.arena, 1, sizeof(Rule), self.status)
    cdef Record* record
    cdef Handle* input
    cdef size_t i
    if is_tensor_array_flow(TF_Output(exit, 0)):
        return refuse_node(exit, reason, self.status)
    if rule == NULL or not dtype_in(exit.outputs[0].dtype, self.tape.followed_types):
        return rule != NULL
    rule.op_name, rule.reason = exit.type.signature.name, arena_text(&self.tracer.arena, slice_of(reason), self.status)
    for i in range(loop.gates.count):
        input = twin_of(&self.twins, input_of(node_at(&loop.gates, i), 0)).handle
        if is_followed(self, input) and record_as_identity(self, input, TF_Output(exit, 0)):
            record = tape_record(self.tape, self.tape.records.count - 1)
            record.rule, record.op_name = rule, rule.op_name
    return self.status.code == TF_OK


cdef bint record_exit(Recorder* self, Operation* exit) noexcept nogil:
    cdef const Construct* loop = dataflow_construct(&self.dataflow, exit)
    cdef const Operation* culprit
    cdef char reason[512]
    if twins_of_node(&self.twins, exit) != NULL:
        return hand_over_to_twins(self, exit)
    if loop == NULL or not check_sources_outside(self, loop):
        return False
    if followed_input(self, loop) == NULL and not is_tensor_array_flow(TF_Output(exit, 0)):
        return self.status.code == TF_OK
    culprit = find_unrepeatable(loop)
    if culprit == NULL:
        return record_twins(self, exit)
    snprintf(reason, sizeof(reason), "the gradient of a TF1 loop runs the loop again, but its node '%.300s' (%.100s) "
             "is random or has an effect", culprit.name, culprit.type.signature.name)
    return record_refusal(self, loop, exit, reason)


cdef bint record_sequence(Recorder* self, Sequence* sequence) noexcept nogil:
    cdef Operation* node
    cdef size_t i
    for i in range(<size_t>self.question.source_count):
        if not tape_watch(self.tape, self.question.sources[i].handle, self.status):
            return False
    for i in range(<size_t>self.question.target_count):
        if not sequence_add(sequence, &self.dataflow, self.question.targets[i].handle.symbol):
            return False
    for i in range(sequence.listed.nodes.count):
        node = node_at(&sequence.listed.nodes, i)
        if not (record_exit(self, node) if role_of(node) == DATAFLOW_EXIT
                else record_twins(self, node) if handles_tensor_array(node) else record_node(self, node)):
            return False
    return True


cdef Tape* graph_tape(Tracer* tracer, Question question, int64_t followed_types, Status* status) noexcept nogil:
    cdef Sequence sequence
    cdef Recorder self
    memset(&self, 0, sizeof(self))
    memset(&sequence, 0, sizeof(sequence))
    self.tape, self.tracer, self.status, self.question = tape_new(NULL, status), tracer, status, question
    if self.tape == NULL:
        return NULL
    self.tape.is_persistent, self.tape.followed_types = True, followed_types
    self.dataflow.status, sequence.takes, sequence.data = status, is_recorded, &self
    self.twins = Twins(&self.builder, &self.dataflow, True, hash_map_empty())
    builder_start(&self.builder, Site(tracer.context, tracer, 0), status)
    if not (add_nodes_of(&self.dataflow.relevant, question.targets, question.target_count, status)
            and node_set_add_ancestors(&self.dataflow.relevant, True, status) and find_dependent(&self)
            and record_sequence(&self, &sequence)):
        object_release(self.tape)
        self.tape = NULL
    sequence_free(&sequence)
    hash_map_free(&self.twins.outputs)
    builder_clear(&self.builder)
    node_set_free(&self.dependent)
    dataflow_free(&self.dataflow)
    return self.tape
