from libc.stdio cimport snprintf
from libc.string cimport memset, strlen

from tfc._runtime.core.attribute cimport Attr, AttrMap, attr_allocate
from tfc._runtime.core.base cimport (
    HashMap, Slice, Vector, WireWriter, arena_free, copy_bytes, hash_map_empty, hash_map_free, hash_map_get,
    hash_map_put, mutex_lock, mutex_unlock, slice_of, vector_empty, vector_free, vector_pointer, vector_push_pointer,
    vector_reserve, wire_begin, wire_end, wire_writer_free, wire_written,
)
from tfc._runtime.core.objects cimport object_release
from tfc._runtime.core.public_types cimport TF_ATTR_TYPE, TF_RESOURCE_EXHAUSTED
from tfc._runtime.core.status cimport Status, allocated, arena_new, either, status_clear
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.formats.graph_def cimport CONTROL_SLOT, GRAPH_NODE, GRAPH_VERSIONS
from tfc._runtime.graph.edit cimport edit_add_control
from tfc._runtime.graph.exporter cimport graph_write_library, graph_write_versions, operation_write
from tfc._runtime.graph.graph cimport Edge, Graph, Operation, TF_Output, graph_new
from tfc._runtime.graph.import_options cimport ImportOptions
from tfc._runtime.graph.importer cimport graph_import
from tfc._runtime.graph.request cimport Request, Selection, operation_key, request_of, request_select, selection_free
from tfc._runtime.ops.registry cimport op_type_is, registry_find
from tfc._runtime.tracing.dispatch cimport dispatch_call, site_gradient_function
from tfc._runtime.tracing.op_call cimport PLAIN_CALL, OpCall, called_function, control_kind, op_call_drop_outputs
from tfc._runtime.tracing.tracer cimport Site, Tracer, tracer_add, tracer_describe, tracer_new


cdef bint import_into(Graph* graph, Slice graph_def, Status* status) noexcept nogil:
    cdef ImportOptions options
    memset(&options, 0, sizeof(options))
    options.ignores_colocations = True
    return graph_import(graph, graph_def, &options, NULL, status)


cdef Graph* graph_of_definition(Slice graph_def, Status* status) noexcept nogil:
    cdef Graph* graph = graph_new(status)
    if graph != NULL and import_into(graph, graph_def, status):
        return graph
    object_release(graph)
    return NULL


cdef bint write_graph(WireWriter* writer, const Graph* graph, const Vector* operations, Status* status) noexcept nogil:
    cdef size_t i, begun
    for i in range(operations.count):
        begun = wire_begin(writer, GRAPH_NODE)
        operation_write(writer, <const Operation*>vector_pointer(operations, i))
        wire_end(writer, begun)
    graph_write_library(writer, graph)
    begun = wire_begin(writer, GRAPH_VERSIONS)
    graph_write_versions(writer, graph)
    wire_end(writer, begun)
    return allocated(not writer.out_of_memory, status)


cdef bint write_needed(OptimizerItem* self, Graph* graph, Status* status) noexcept nogil:
    """A fed node keeps its inputs, since the graph must be valid by itself."""
    cdef const Request* request = self.request
    cdef TF_Output* ends = <TF_Output*>arena_new(&self.arena, <size_t>request.feed_count + request.fetch_count,
                                                 sizeof(TF_Output), status)
    cdef Request whole = request_of(NULL, 0, ends, request.feed_count + request.fetch_count, request.targets,
                                    request.target_count)
    cdef Selection needed
    if ends == NULL:
        return False
    copy_bytes(ends, request.feeds, request.feed_count * sizeof(TF_Output))
    copy_bytes(ends + request.feed_count, request.fetches, request.fetch_count * sizeof(TF_Output))
    memset(&needed, 0, sizeof(needed))
    mutex_lock(&graph.lock)
    try:
        return request_select(&whole, &needed, status) and write_graph(&self.graph_def, graph, &needed.operations,
                                                                       status)
    finally:
        mutex_unlock(&graph.lock)
        selection_free(&needed)


cdef bint add_gate(Tracer* tracer, const Operation* node, Status* status) noexcept nogil:
    """Makes the stateful nodes that are traced next wait for what this one does."""
    cdef Operation* gate
    cdef OpCall call
    cdef int i
    memset(&call, 0, sizeof(call))
    tracer.last_effect = NULL
    if node.control_count == 0:
        return True
    if not (registry_find(slice_of("NoOp"), &call.type, status) and tracer_add(tracer, &call, status)):
        return False
    gate = tracer.last_effect = <Operation*>vector_pointer(&tracer.graph.operations, tracer.graph.operations.count - 1)
    for i in range(node.input_count, node.input_count + node.control_count):
        if not edit_add_control(gate, node.inputs[i].source.oper, status):
            return False
    return True


cdef Operation* stand_in_for(Tracer* tracer, const Operation* node, const OpCall* call, Status* status) noexcept nogil:
    """A node of no graph, which has the call's name and passes on its results once its effects are done."""
    cdef Operation* other = <Operation*>arena_new(&tracer.arena, 1, sizeof(Operation) + sizeof(Attr), status)
    cdef Edge* edges = <Edge*>arena_new(&tracer.arena, call.output_count + 1, sizeof(Edge), status)
    cdef int i
    if not (other != NULL and edges != NULL
            and registry_find(slice_of(either(call.output_count > 0, "IdentityN", "NoOp")), &other.type, status)
            and attr_allocate(<Attr*>(other + 1), TF_ATTR_TYPE, True, call.output_count, &tracer.arena, status)):
        return NULL
    other.name, other.device, other.inputs, other.input_count = node.name, node.device, edges, call.output_count
    other.attrs = AttrMap(<Attr*>(other + 1), call.output_count > 0)
    other.attrs.items.name = slice_of("T")
    for i in range(call.output_count):
        edges[i].source, other.attrs.items.values.ints[i] = call.outputs[i].symbol, call.outputs[i].value.dtype
    edges[call.output_count].source = TF_Output(tracer.last_effect, CONTROL_SLOT)
    other.control_count = tracer.last_effect != NULL
    return other


cdef const Operation* inline_call(Tracer* tracer, Operation* node, Status* status) noexcept nogil:
    """Gives what takes its place. A function that cannot be traced stays a call, and may fail when it is run."""
    cdef const Operation* other
    cdef OpCall call
    tracer.scope = node.name
    if not (add_gate(tracer, node, status) and tracer_describe(tracer, node, &call, &tracer.arena, status)):
        return NULL
    memset(call.outputs, 0, call.output_count * sizeof(Handle*))
    if site_gradient_function(Site(NULL, tracer, 0), called_function(&node.type, node.attrs, 0).name) != NULL:
        return node
    if not dispatch_call(Site(NULL, tracer, 0), &call, status):
        if status.code == TF_RESOURCE_EXHAUSTED:
            return NULL
        status_clear(status)
        return node
    other = stand_in_for(tracer, node, &call, status)
    op_call_drop_outputs(&call)
    return other


cdef bint may_inline(const Graph* graph) noexcept nogil:
    """A body's constants would escape TF1's branches and loops."""
    cdef const Operation* node
    cdef bint has_calls = False
    cdef size_t i
    for i in range(graph.operations.count):
        node = <const Operation*>vector_pointer(&graph.operations, i)
        has_calls |= control_kind(&node.type) == PLAIN_CALL
        if op_type_is(&node.type, "Switch") or op_type_is(&node.type, "RefSwitch"):
            return False
    return has_calls


cdef bint list_inlined(Tracer* tracer, Vector* nodes, Status* status) noexcept nogil:
    cdef const Vector* operations = &tracer.graph.operations
    cdef size_t i, added, count = operations.count
    cdef const Operation* node
    for i in range(count):
        node, added = <const Operation*>vector_pointer(operations, i), operations.count
        if control_kind(&node.type) == PLAIN_CALL:
            node = inline_call(tracer, <Operation*>node, status)
        if node == NULL or not allocated(vector_reserve(nodes, operations.count - added + 1, sizeof(void*)), status):
            return False
        while added < operations.count:
            vector_push_pointer(nodes, vector_pointer(operations, added))
            added += 1
        vector_push_pointer(nodes, node)
    return True


cdef bint inline_calls(WireWriter* graph_def, Status* status) noexcept nogil:
    cdef Tracer* tracer = tracer_new(NULL, NULL, status)
    cdef Vector nodes = vector_empty()
    try:
        if tracer == NULL or not import_into(tracer.graph, wire_written(graph_def), status):
            return False
        if not may_inline(tracer.graph):
            return True
        graph_def.bytes.count = 0
        return list_inlined(tracer, &nodes, status) and write_graph(graph_def, tracer.graph, &nodes, status)
    finally:
        vector_free(&nodes)
        object_release(tracer)


cdef bint add_end(OptimizerItem* self, TF_Output end, bint is_fetch, HashMap* seen, Status* status) noexcept nogil:
    cdef size_t size = strlen(end.oper.name) + 16
    cdef char* name = <char*>arena_new(&self.arena, size, 1, status)
    if name == NULL:
        return False
    snprintf(name, size, either(end.index == CONTROL_SLOT, "%s", "%s:%d"), end.oper.name, end.index)
    return allocated((not is_fetch or vector_push_pointer(&self.fetches, name))
                     and (hash_map_get(seen, operation_key(end.oper)) != NULL
                          or (hash_map_put(seen, operation_key(end.oper), end.oper)
                              and vector_push_pointer(&self.preserved, end.oper.name))), status)


cdef bint name_ends(OptimizerItem* self, Status* status) noexcept nogil:
    cdef const Request* request = self.request
    cdef HashMap seen = hash_map_empty()
    cdef bint succeeded = True
    cdef int i
    for i in range(request.fetch_count):
        succeeded = succeeded and add_end(self, request.fetches[i], True, &seen, status)
    for i in range(request.target_count):
        succeeded = succeeded and add_end(self, TF_Output(<Operation*>request.targets[i], CONTROL_SLOT), True, &seen,
                                          status)
    for i in range(request.feed_count):
        succeeded = succeeded and add_end(self, request.feeds[i], False, &seen, status)
    hash_map_free(&seen)
    return succeeded


cdef bint item_build(OptimizerItem* self, Graph* graph, const Request* request, Status* status) noexcept nogil:
    memset(self, 0, sizeof(OptimizerItem))
    self.request = request
    return write_needed(self, graph, status) and inline_calls(&self.graph_def, status) and name_ends(self, status)


cdef void item_free(OptimizerItem* self) noexcept nogil:
    arena_free(&self.arena)
    wire_writer_free(&self.graph_def)
    vector_free(&self.fetches)
    vector_free(&self.preserved)
