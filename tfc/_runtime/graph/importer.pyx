from libc.string cimport memset

from tfc._runtime.core.attribute cimport Attr, attrs_find
from tfc._runtime.core.base cimport (
    WIRE_VARINT, Arena, HashMap, Slice, Vector, WireNumbers, WireWriter, arena_adopt, arena_copy, arena_free,
    hash_map_free, hash_map_get, hash_map_put, mutex_lock, mutex_unlock, slice_make, slice_of, slice_width,
    vector_pointer, vector_push, vector_reserve, wire_append, wire_get_bytes, wire_next_number, wire_numbers,
    wire_writer_free, wire_written,
)
from tfc._runtime.core.public_types cimport TF_ATTR_SHAPE, TF_ATTR_STRING, TF_INVALID_ARGUMENT
from tfc._runtime.core.shape cimport UNKNOWN
from tfc._runtime.core.status cimport Status, allocated, arena_new, arena_text, status_fail, status_prefix
from tfc._runtime.formats.attr_value cimport attr_map_parse
from tfc._runtime.formats.fields cimport VERSIONS_BAD_CONSUMER
from tfc._runtime.formats.graph_def cimport (
    CONTROL_SLOT, GRAPH_VERSIONS, NODE_ATTR, FunctionDef, GraphDef, InputName, NodeDef, NodeDefs, graph_def_parse,
)
from tfc._runtime.formats.op_def cimport NO_ATTR, op_def_find_attr
from tfc._runtime.graph.graph cimport (
    GRAPH_DEF_VERSION, Edge, Graph, Operation, TF_Output, graph_add_operation, graph_check_operation,
    graph_check_output, graph_find_type, graph_reserve,
)
from tfc._runtime.graph.import_names cimport Namer, namer_free, namer_name, namer_start
from tfc._runtime.graph.import_options cimport ImportOptions, ImportResults, InputMapping
from tfc._runtime.graph.library cimport (
    NewFunctions, library_commit, library_free, library_reserve, library_stage_function, library_stage_gradients,
)
from tfc._runtime.graph.operation cimport (
    colocation_group, colocation_leader, operation_check_inputs, operation_complete, output_refine_shape,
)
from tfc._runtime.graph.ordering cimport nodes_index, nodes_order
from tfc._runtime.ops.invoke cimport blame_node
from tfc._runtime.ops.registry cimport OpType, op_type_is, op_type_of_function


cdef enum:
    LAST_PRODUCER_WITHOUT_SCALAR_PLACEHOLDERS = 21  # Until then an empty shape meant any shape.

cdef struct Importer:
    Graph* graph
    const ImportOptions* options
    Status* status
    Arena kept  # Passes to the graph.
    Arena scratch
    GraphDef parsed
    HashMap nodes_by_name
    NewFunctions library
    Slice proto
    Namer namer
    Operation* operations  # One for each NodeDef, in the same order.
    HashMap mappings  # By mapping_key: the last InputMapping that has it.
    WireWriter key
    bint* mapping_is_used


cdef Operation* imported(const Importer* self, Slice name) noexcept nogil:
    cdef const NodeDef* node = <const NodeDef*>hash_map_get(&self.nodes_by_name, name)
    return NULL if node == NULL else &self.operations[node - self.parsed.nodes.items]


cdef bint is_built(const Operation* operation) noexcept nogil:
    return operation.outputs != NULL


cdef Slice mapping_key(Importer* self, Slice name, int index) noexcept nogil:
    self.key.bytes.count = 0
    wire_append(&self.key, slice_make(&index, sizeof(index)))
    wire_append(&self.key, name)
    return wire_written(&self.key)


cdef const InputMapping* find_mapping(Importer* self, Slice name, int index) noexcept nogil:
    if self.mappings.count == 0:
        return NULL
    return <const InputMapping*>hash_map_get(&self.mappings, mapping_key(self, name, index))


cdef bint index_mapping(Importer* self, const InputMapping* mapping) noexcept nogil:
    cdef Slice key = mapping_key(self, slice_of(mapping.name), mapping.index)
    key.data = arena_copy(&self.scratch, key)
    return allocated(key.data != NULL and hash_map_put(&self.mappings, key, mapping), self.status)


cdef bint resolve(Importer* self, Slice name, int index, TF_Output* source) noexcept nogil:
    """Leaves the source's operation NULL if it is not built yet."""
    cdef Operation* operation = imported(self, name)
    cdef const InputMapping* mapping = find_mapping(self, name, index)
    if not allocated(not self.key.out_of_memory, self.status):
        return False
    if mapping != NULL:
        self.mapping_is_used[mapping - <const InputMapping*>self.options.mappings.items] = True
        source[0] = mapping.replacement
        return True
    if operation == NULL and self.options.extends_graph:
        operation = <Operation*>hash_map_get(&self.graph.operations_by_name, name)
    if operation == NULL:
        return status_fail(self.status, TF_INVALID_ARGUMENT, "the GraphDef has no node named '%.*s'",
                           slice_width(name), name.data)
    if is_built(operation) and not CONTROL_SLOT <= index < operation.output_count:
        return status_fail(self.status, TF_INVALID_ARGUMENT, "node '%s' has %d outputs, so none of index %d",
                           operation.name, operation.output_count, index)
    source[0] = TF_Output(NULL, index)
    if is_built(operation):
        source.oper = operation
    return True


cdef bint check_options(Importer* self) noexcept nogil:
    cdef const InputMapping* mapping
    cdef size_t i
    for i in range(self.options.mappings.count):
        mapping = <const InputMapping*>self.options.mappings.items + i
        if not (graph_check_operation(self.graph, mapping.replacement.oper, self.status)
                if mapping.index == CONTROL_SLOT else graph_check_output(self.graph, mapping.replacement, self.status)):
            self.status.code = TF_INVALID_ARGUMENT
            return status_prefix(self.status, "the replacement for '%s'", mapping.name)
        if not index_mapping(self, mapping):
            return False
    for i in range(self.options.control_dependencies.count):
        if not graph_check_operation(self.graph, <Operation*>vector_pointer(&self.options.control_dependencies, i),
                                     self.status):
            return status_prefix(self.status, "control dependency %zu", i)
    self.mapping_is_used = <bint*>arena_new(&self.scratch, self.options.mappings.count, sizeof(bint), self.status)
    return self.mapping_is_used != NULL and allocated(not self.options.is_incomplete, self.status)


cdef bint stage_functions(Importer* self) noexcept nogil:
    cdef size_t i
    for i in range(self.parsed.function_count):
        if not library_stage_function(&self.library, self.graph, &self.parsed.functions[i], self.status):
            return False
    return library_stage_gradients(&self.library, self.graph, self.proto, &self.kept, self.status)


cdef bint find_type(Importer* self, Slice name, OpType* found) noexcept nogil:
    cdef const FunctionDef* function = <const FunctionDef*>hash_map_get(&self.library.by_name, name)
    if function == NULL:
        return graph_find_type(self.graph, name, found, self.status)
    found[0] = op_type_of_function(function)
    return True


cdef void add_dependency(Operation* operation, Operation* dependency) noexcept nogil:
    cdef Edge* controls = operation.inputs + operation.input_count
    cdef int i
    for i in range(operation.control_count):
        if controls[i].source.oper == dependency:
            return
    controls[operation.control_count].source = TF_Output(dependency, CONTROL_SLOT)
    operation.control_count += 1


cdef bint connect(Importer* self, const NodeDef* node, Operation* operation) noexcept nogil:
    cdef const Vector* dependencies = &self.options.control_dependencies
    cdef bint inherits_dependencies = False
    cdef const InputName* name
    cdef Edge* edge
    cdef size_t i
    operation.inputs = edge = <Edge*>arena_new(&self.kept, node.input_count + dependencies.count, sizeof(Edge),
                                               self.status)
    if edge == NULL:
        return False
    for i in range(<size_t>node.input_count):
        name = &node.inputs[i]
        if name.output.size > 0 or (name.index != CONTROL_SLOT and operation.control_count > 0):
            return status_fail(self.status, TF_INVALID_ARGUMENT, "input %zu is misspelt or follows a control input", i)
        if not resolve(self, name.node, name.index, &edge.source):
            return status_prefix(self.status, "input %zu", i)
        operation.control_count += name.index == CONTROL_SLOT
        operation.input_count += name.index != CONTROL_SLOT
        inherits_dependencies |= edge.source.oper != NULL and edge.source.oper.graph == NULL
        edge += 1
    for i in range(0 if inherits_dependencies else dependencies.count):
        add_dependency(operation, <Operation*>vector_pointer(dependencies, i))
    return True


cdef void widen_legacy_placeholder(const Importer* self, Operation* operation) noexcept nogil:
    cdef Attr* shape = attrs_find(operation.attrs, slice_of("shape"))
    if (self.parsed.producer <= LAST_PRODUCER_WITHOUT_SCALAR_PLACEHOLDERS and op_type_is(&operation.type, "Placeholder")
            and shape != NULL and shape.type == TF_ATTR_SHAPE and shape.count == 1 and shape.values.shapes.rank == 0):
        shape.values.shapes.rank = UNKNOWN


cdef bint apply_recorded_shapes(Operation* operation, Status* status) noexcept nogil:
    """Moves what the annotation _output_shapes says into the outputs."""
    cdef Attr* recorded = attrs_find(operation.attrs, slice_of("_output_shapes"))
    cdef int i
    if recorded == NULL or recorded.type != TF_ATTR_SHAPE or op_def_find_attr(operation.type.signature,
                                                                              recorded.name) != NO_ATTR:
        return True
    for i in range(min(recorded.count, operation.output_count)):
        if not output_refine_shape(TF_Output(operation, i), &recorded.values.shapes[i], status):
            return status_prefix(status, "_output_shapes")
    operation.attrs.count -= 1
    recorded[0] = operation.attrs.items[operation.attrs.count]
    return True


cdef bint build(Importer* self, const NodeDef* node, Operation* operation) noexcept nogil:
    operation.imported_from = node.proto
    operation.device = arena_text(&self.kept, node.device if node.device.size else self.options.default_device,
                                  self.status)
    if not (operation.device != NULL and connect(self, node, operation)
            and attr_map_parse(node.proto, NODE_ATTR, True, &operation.attrs, &self.kept, self.status)):
        return False
    widen_legacy_placeholder(self, operation)
    return operation_complete(operation, &self.kept, self.status) and apply_recorded_shapes(operation, self.status)


cdef bint close_loops(Importer* self, const NodeDef* node, Operation* operation) noexcept nogil:
    cdef int i
    for i in range(node.input_count):
        if operation.inputs[i].source.oper == NULL:
            if not (resolve(self, node.inputs[i].node, node.inputs[i].index, &operation.inputs[i].source)
                    and operation_check_inputs(operation, self.status)):
                return False
    return True


cdef bint rename_colocations(Importer* self, Operation* operation) noexcept nogil:
    cdef Attr* groups = attrs_find(operation.attrs, slice_of("_class"))
    cdef Operation* leader
    cdef Slice* group
    cdef Slice name
    cdef int i
    for i in range(groups.count if groups != NULL and groups.type == TF_ATTR_STRING else 0):
        group = &groups.values.strings[i]
        name = colocation_leader(group[0])
        leader = imported(self, name)
        if leader == NULL and name.size > 0 and not self.options.ignores_colocations:
            return status_fail(self.status, TF_INVALID_ARGUMENT, "it is colocated with the absent node '%.*s'",
                               slice_width(name), name.data)
        if leader != NULL and not colocation_group(leader, group, &self.kept, self.status):
            return False
    return True


cdef bint stage_operations(Importer* self, const NodeDef** order) noexcept nogil:
    cdef NodeDefs nodes = self.parsed.nodes
    cdef Operation* operation
    cdef size_t i
    for i in range(nodes.count):
        operation = &self.operations[order[i] - nodes.items]
        operation.name = namer_name(&self.namer, order[i].name, &self.kept, self.status)
        if operation.name == NULL:
            return False
        if not find_type(self, order[i].op, &operation.type):
            return status_prefix(self.status, "node '%s'", operation.name)
        if not build(self, order[i], operation):
            return blame_node(self.status, operation.name, operation.type.signature.name)
    for i in range(nodes.count):
        operation = &self.operations[i]
        if not (close_loops(self, &nodes.items[i], operation) and rename_colocations(self, operation)):
            return blame_node(self.status, operation.name, operation.type.signature.name)
    return True


cdef bint find_requested(Importer* self, ImportResults* results) noexcept nogil:
    cdef const InputMapping* outputs = <const InputMapping*>self.options.return_outputs.items
    cdef const InputMapping* operations = <const InputMapping*>self.options.return_operations.items
    cdef int i
    results.output_count = <int>self.options.return_outputs.count
    results.operation_count = <int>self.options.return_operations.count
    results.outputs = <TF_Output*>arena_new(&results.arena, results.output_count, sizeof(TF_Output), self.status)
    results.operations = <Operation**>arena_new(&results.arena, results.operation_count, sizeof(void*), self.status)
    if results.outputs == NULL or results.operations == NULL:
        return False
    for i in range(results.output_count):
        if not resolve(self, slice_of(outputs[i].name), outputs[i].index, &results.outputs[i]):
            return status_prefix(self.status, "requested output %d", i)
    for i in range(results.operation_count):
        results.operations[i] = imported(self, slice_of(operations[i].name))
        if results.operations[i] == NULL:
            return status_fail(self.status, TF_INVALID_ARGUMENT, "the GraphDef lacks the requested node '%s'",
                               operations[i].name)
    return True


cdef bint list_missing_mappings(Importer* self, ImportResults* results) noexcept nogil:
    cdef const InputMapping* mappings = <const InputMapping*>self.options.mappings.items
    cdef size_t i, count = self.options.mappings.count
    cdef Operation* source
    results.missing_names = <const char**>arena_new(&results.arena, count, sizeof(char*), self.status)
    results.missing_indexes = <int*>arena_new(&results.arena, count, sizeof(int), self.status)
    if results.missing_names == NULL or results.missing_indexes == NULL:
        return False
    for i in range(count):
        source = imported(self, slice_of(mappings[i].name))
        if (not self.mapping_is_used[i] and (source == NULL or mappings[i].index >= source.output_count)
                and find_mapping(self, slice_of(mappings[i].name), mappings[i].index) == &mappings[i]):
            results.missing_indexes[results.missing_count] = mappings[i].index
            results.missing_names[results.missing_count] = arena_text(&results.arena, slice_of(mappings[i].name),
                                                                      self.status)
            if results.missing_names[results.missing_count] == NULL:
                return False
            results.missing_count += 1
    return True


cdef void commit(Importer* self, const NodeDef** order) noexcept nogil:
    cdef size_t i
    library_commit(&self.library, self.graph)
    (<Slice*>vector_push(&self.graph.imports, sizeof(Slice)))[0] = self.proto
    for i in range(self.parsed.nodes.count):
        graph_add_operation(self.graph, &self.operations[order[i] - self.parsed.nodes.items])
    self.graph.producer = min(self.graph.producer, self.parsed.producer)
    self.graph.min_consumer = max(self.graph.min_consumer, self.parsed.min_consumer)
    arena_adopt(&self.graph.arena, &self.kept)


cdef bint check_versions(Importer* self) noexcept nogil:
    cdef WireNumbers bad = wire_numbers(wire_get_bytes(self.proto, GRAPH_VERSIONS), VERSIONS_BAD_CONSUMER, WIRE_VARINT)
    if self.parsed.producer < 0:
        return status_fail(self.status, TF_INVALID_ARGUMENT, "the GraphDef's version, %d, is negative",
                           self.parsed.producer)
    while wire_next_number(&bad):
        if bad.value == GRAPH_DEF_VERSION:
            return status_fail(self.status, TF_INVALID_ARGUMENT, "the GraphDef rules out readers of version %d",
                               GRAPH_DEF_VERSION)
    return self.parsed.min_consumer <= GRAPH_DEF_VERSION or status_fail(
        self.status, TF_INVALID_ARGUMENT, "the GraphDef needs a reader of version %d; this is %d",
        self.parsed.min_consumer, GRAPH_DEF_VERSION)


cdef bint import_parsed(Importer* self, ImportResults* results) noexcept nogil:
    cdef NodeDefs nodes = self.parsed.nodes
    cdef const NodeDef** order
    if not (check_versions(self) and check_options(self) and stage_functions(self)
            and nodes_index(nodes, &self.nodes_by_name, self.status)
            and namer_start(&self.namer, self.graph, &self.nodes_by_name, self.options, &self.scratch, self.status)):
        return False
    order = nodes_order(nodes, &self.nodes_by_name, &self.scratch, self.status)
    if order == NULL:
        return False
    self.operations = <Operation*>arena_new(&self.kept, nodes.count, sizeof(Operation), self.status)
    if not (self.operations != NULL and stage_operations(self, order) and find_requested(self, results)
            and list_missing_mappings(self, results) and graph_reserve(self.graph, nodes.count, 0, self.status)
            and library_reserve(&self.library, self.graph, self.status)
            and allocated(vector_reserve(&self.graph.imports, 1, sizeof(Slice)), self.status)):
        return False
    commit(self, order)
    return True


cdef bint graph_import(Graph* graph, Slice graph_def, const ImportOptions* options, ImportResults* results,
                       Status* status) noexcept nogil:
    cdef Importer self
    cdef ImportOptions defaults
    cdef ImportResults unwanted
    cdef bint succeeded = False
    memset(&self, 0, sizeof(self))
    memset(&defaults, 0, sizeof(defaults))
    memset(&unwanted, 0, sizeof(unwanted))
    self.graph = graph
    self.options = <const ImportOptions*>&defaults if options == NULL else options
    self.status = status
    graph_def.data = arena_text(&self.kept, graph_def, status)  # Attributes and functions will point into it.
    self.proto = graph_def
    if graph_def.data != NULL and graph_def_parse(graph_def, &self.parsed, &self.kept, status):
        mutex_lock(&graph.lock)
        succeeded = import_parsed(&self, &unwanted if results == NULL else results)
        mutex_unlock(&graph.lock)
    namer_free(&self.namer)
    hash_map_free(&self.nodes_by_name)
    hash_map_free(&self.mappings)
    wire_writer_free(&self.key)
    library_free(&self.library)
    arena_free(&self.scratch)
    arena_free(&self.kept)
    arena_free(&unwanted.arena)
    return succeeded
