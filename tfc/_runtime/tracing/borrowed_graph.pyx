from libc.stdio cimport snprintf
from libc.string cimport strlen, strncmp

from tfc._runtime.core.attribute cimport AttrMap
from tfc._runtime.core.base cimport arena_adopt, copy_bytes, hash_map_remove, slice_of, vector_pointer, vector_push
from tfc._runtime.core.objects cimport object_release, object_retain
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport Status, allocated, arena_new, arena_text, status_fail
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.formats.attr_value cimport attr_map_copy
from tfc._runtime.formats.graph_def cimport FunctionDef
from tfc._runtime.graph.edit cimport edit_begin, edit_end, edit_end_unchanged
from tfc._runtime.graph.graph cimport (
    Edge, Graph, Operation, edge_link, edge_unlink, graph_remove_function, node_name_is_valid,
)
from tfc._runtime.graph.operation cimport operation_complete
from tfc._runtime.ops.registry cimport OpType
from tfc._runtime.tracing.tracer cimport Tracer, tracer_new, tracer_operand


cdef struct Widening:
    Operation* node
    Operation before


cdef const char* user_of_scope(const Graph* graph, const char* scope) noexcept nogil:
    cdef size_t i, length = strlen(scope)
    cdef const char* name
    for i in range(graph.operations.count):
        name = (<const Operation*>vector_pointer(&graph.operations, i)).name
        if strncmp(name, scope, length) == 0 and name[length] in (0, c"/"):
            return name
    return NULL


cdef const char* claim_scope(Tracer* tracer, const char* scope, Status* status) noexcept nogil:
    cdef char numbered[32]
    cdef int number = 0
    if scope == NULL:
        snprintf(numbered, sizeof(numbered), "gradients")
        while user_of_scope(tracer.graph, numbered) != NULL:
            number += 1
            snprintf(numbered, sizeof(numbered), "gradients_%d", number)
        return arena_text(&tracer.arena, slice_of(numbered), status)
    if not node_name_is_valid(slice_of(scope)):
        status_fail(status, TF_INVALID_ARGUMENT, "the prefix '%s' is not a valid name for a node", scope)
    elif user_of_scope(tracer.graph, scope) != NULL:
        status_fail(status, TF_INVALID_ARGUMENT, "the prefix '%s' conflicts with the node '%s'", scope,
                    user_of_scope(tracer.graph, scope))
    else:
        return scope
    return NULL


cdef Tracer* graph_borrow(Graph* graph, const char* scope, Status* status) noexcept nogil:
    cdef Tracer* tracer = tracer_new(NULL, NULL, status)
    if tracer == NULL:
        return NULL
    object_release(tracer.graph)
    tracer.graph, tracer.is_borrowing = <Graph*>object_retain(graph), True
    edit_begin(graph)
    tracer.first_id, tracer.first_function = graph.operations.count, graph.functions.count
    tracer.scope = claim_scope(tracer, scope, status)
    if tracer.scope != NULL:
        return tracer
    graph_give_back(tracer, False)
    return NULL


cdef void unlink_inputs(Operation* node) noexcept nogil:
    cdef int i
    for i in range(node.input_count + node.control_count):
        edge_unlink(&node.inputs[i])


cdef void replace_node(Operation* node, const Operation* other) noexcept nogil:
    """All but its consumers."""
    cdef int i
    unlink_inputs(node)
    node.type, node.attrs, node.imported_from = other.type, other.attrs, other.imported_from
    node.inputs, node.input_count, node.spare_edges = other.inputs, other.input_count, other.spare_edges
    node.outputs, node.output_count = other.outputs, other.output_count
    for i in range(node.input_count + node.control_count):
        node.inputs[i].target = node
        edge_link(&node.inputs[i])


cdef void undo(Tracer* tracer) noexcept nogil:
    cdef Graph* graph = tracer.graph
    cdef Widening* widening
    cdef Operation* node
    cdef size_t i
    for i in range(tracer.widenings.count, 0, -1):
        widening = <Widening*>tracer.widenings.items + i - 1
        replace_node(widening.node, &widening.before)
    while graph.operations.count > tracer.first_id:
        graph.operations.count -= 1
        node = <Operation*>vector_pointer(&graph.operations, graph.operations.count)
        unlink_inputs(node)
        hash_map_remove(&graph.operations_by_name, slice_of(node.name))
    while graph.functions.count > tracer.first_function:
        graph_remove_function(graph, <const FunctionDef*>vector_pointer(&graph.functions, graph.functions.count - 1))


cdef void graph_give_back(Tracer* tracer, bint keeps_changes) noexcept nogil:
    if keeps_changes:
        arena_adopt(&tracer.graph.arena, &tracer.arena)
    else:
        undo(tracer)
    if keeps_changes and tracer.widenings.count > 0:
        edit_end(tracer.graph)
    else:
        edit_end_unchanged(tracer.graph)
    object_release(tracer)


cdef bint connect(Tracer* self, Operation* wide, Handle** more_inputs, int more_count, Status* status) noexcept nogil:
    cdef Edge* edges = <Edge*>arena_new(&self.arena, wide.input_count + more_count + wide.control_count, sizeof(Edge),
                                        status)
    cdef Handle* operand
    cdef int i
    if edges == NULL:
        return False
    for i in range(wide.input_count + wide.control_count):
        edges[i if i < wide.input_count else i + more_count].source = wide.inputs[i].source
    for i in range(more_count):
        operand = tracer_operand(self, more_inputs[i], status)
        if operand == NULL:
            return False
        edges[wide.input_count + i].source = operand.symbol
    wide.inputs, wide.input_count, wide.spare_edges = edges, wide.input_count + more_count, 0
    return True


cdef bint tracer_widen(Tracer* self, Operation* node, const OpType* type, AttrMap attrs, Handle** more_inputs,
                       int more_count, Status* status) noexcept nogil:
    cdef Operation wide = node[0]
    cdef Widening* widening
    wide.type = type[0]
    wide.imported_from = slice_of("")  # Its full type would count the old outputs.
    if not (attr_map_copy(attrs, &wide.attrs, &self.arena, status)
            and connect(self, &wide, more_inputs, more_count, status)
            and operation_complete(&wide, &self.arena, status)):
        return False
    widening = <Widening*>vector_push(&self.widenings, sizeof(Widening))
    if not allocated(widening != NULL, status):
        return False
    widening[0] = Widening(node, node[0])
    copy_bytes(wide.outputs, node.outputs, node.output_count * sizeof(Tensor))
    replace_node(node, &wide)
    return True
