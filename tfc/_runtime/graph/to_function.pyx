from libc.stdint cimport uint32_t
from libc.stdio cimport snprintf
from libc.string cimport memset, strcmp

from tfc._runtime.core.attribute cimport Attr, AttrMap, attr_type_name
from tfc._runtime.core.base cimport (
    WIRE_VARINT, Fingerprint, HashMap, Slice, Vector, WireWriter, fingerprint_add_bytes, fingerprint_start,
    hash_map_free, hash_map_get, hash_map_put, mutex_lock, mutex_unlock, slice_is, slice_of, slice_width, vector_free,
    vector_pointer, vector_push_pointer, wire_append, wire_begin, wire_end, wire_put_bytes, wire_put_number,
    wire_writer, wire_writer_free, wire_written,
)
from tfc._runtime.core.public_types cimport (
    TF_ATTR_PLACEHOLDER, TF_ATTR_SHAPE, TF_INTERNAL, TF_INVALID_ARGUMENT, TF_DataType,
)
from tfc._runtime.core.status cimport Status, allocated, arena_new, either, not_null, status_fail, status_prefix
from tfc._runtime.formats.attr_value cimport MAP_KEY, MAP_VALUE, attr_map_write
from tfc._runtime.formats.fields cimport (
    ARG_NAME, ARG_TYPE, FUNCTION_ARG_ATTRS, FUNCTION_CONTROL_RESULT, FUNCTION_NODE, FUNCTION_RESULT, FUNCTION_SIGNATURE,
    OP_ATTR, OP_CONTROL_OUTPUT, OP_DESCRIPTION, OP_INPUT, OP_IS_STATEFUL, OP_NAME, OP_OUTPUT, map_entry_write,
)
from tfc._runtime.formats.graph_def cimport CONTROL_SLOT, NODE_INPUT, NODE_NAME, NODE_OP
from tfc._runtime.formats.op_def cimport ArgDef, OpDef
from tfc._runtime.graph.exporter cimport operation_write_details
from tfc._runtime.graph.function cimport Function, function_new
from tfc._runtime.graph.function_names cimport (
    FunctionNames, function_names_claim, function_names_claim_argument, function_names_free,
)
from tfc._runtime.graph.graph cimport Graph, Operation, TF_Output, graph_check_operation, output_tensor
from tfc._runtime.graph.operation cimport operation_arg_dtype
from tfc._runtime.graph.request cimport Request, operation_key, output_key, request_check
from tfc._runtime.ops.invoke cimport blame_node
from tfc._runtime.ops.registry cimport op_type_is_placeholder
from tfc._runtime.ops.signature cimport arg_length


cdef enum:
    ARG_ATTRS_MAP = 1

cdef struct Conversion:
    const Graph* graph
    const FunctionOutline* outline
    Status* status
    FunctionNames names
    const char** output_names
    Vector body  # Of Operation*.
    HashMap arguments  # Their names, by output_key.
    HashMap stand_ins  # By operation_key, the name of an argument that the operation gives.
    HashMap nodes  # Their names, by operation_key.
    HashMap effects  # By name.
    HashMap attr_types  # Of the function's attributes, by name.
    WireWriter signature  # Without the name.
    WireWriter rest  # The fields of the FunctionDef that follow the signature.


cdef bint write_argument(Conversion* self, uint32_t field, const char* name, TF_Output output) noexcept nogil:
    cdef TF_DataType dtype = operation_arg_dtype(output.oper, output.oper.type.signature.outputs, output.index)
    cdef size_t begun = wire_begin(&self.signature, field)
    wire_put_bytes(&self.signature, ARG_NAME, slice_of(name))
    wire_put_number(&self.signature, ARG_TYPE, WIRE_VARINT, dtype)
    wire_end(&self.signature, begun)
    return dtype == output_tensor(output).dtype or status_fail(
        self.status, TF_INVALID_ARGUMENT, "'%s:%d' is a reference, which a function can neither take nor return",
        output.oper.name, output.index)


cdef bint name_outputs(Conversion* self) noexcept nogil:
    """First of all, so that they get the names that were asked for."""
    cdef const Request* ends = &self.outline.ends
    cdef const char** given = self.outline.output_names
    cdef int i
    self.output_names = <const char**>arena_new(&self.names.arena, ends.fetch_count, sizeof(char*), self.status)
    if self.output_names == NULL:
        return False
    for i in range(ends.fetch_count):
        if given == NULL:
            self.output_names[i] = function_names_claim_argument(&self.names, slice_of(ends.fetches[i].oper.name),
                                                                 self.status)
        elif slice_of(given[i]).size == 0 or hash_map_get(&self.names.taken, slice_of(given[i])) != NULL:
            return status_fail(self.status, TF_INVALID_ARGUMENT, "the name of output %d is empty or repeated", i)
        else:
            self.output_names[i] = function_names_claim(&self.names, slice_of(given[i]), self.status)
        if self.output_names[i] == NULL:
            return False
    return True


cdef bint declare_arguments(Conversion* self) noexcept nogil:
    cdef const Request* ends = &self.outline.ends
    cdef const TF_Output* input
    cdef const char* name
    cdef int i
    for i in range(ends.feed_count):
        input = &ends.feeds[i]
        if hash_map_get(&self.arguments, output_key(input)) != NULL:
            return status_fail(self.status, TF_INVALID_ARGUMENT, "'%s:%d' is an input twice", input.oper.name,
                               input.index)
        if self.outline.body_count == WHOLE_GRAPH and input.oper.output_count != 1:
            return status_fail(self.status, TF_INVALID_ARGUMENT,
                               "input '%s' has several outputs, so the body must be listed", input.oper.name)
        name = function_names_claim_argument(&self.names, slice_of(input.oper.name), self.status)
        if not (name != NULL and write_argument(self, OP_INPUT, name, input[0])
                and allocated(hash_map_put(&self.arguments, output_key(input), name)
                              and hash_map_put(&self.stand_ins, operation_key(input.oper), name), self.status)):
            return False
    for i in range(ends.fetch_count):
        if not write_argument(self, OP_OUTPUT, self.output_names[i], ends.fetches[i]):
            return False
    return True


cdef bint add_to_body(Conversion* self, const Operation* operation) noexcept nogil:
    cdef const char* name
    if hash_map_get(&self.nodes, operation_key(operation)) != NULL:
        return True
    name = function_names_claim(&self.names, slice_of(operation.name), self.status)
    return name != NULL and allocated(hash_map_put(&self.nodes, operation_key(operation), name)
                                      and vector_push_pointer(&self.body, operation), self.status)


cdef bint collect_body(Conversion* self) noexcept nogil:
    cdef const Operation* operation
    cdef size_t i
    if self.outline.body_count == WHOLE_GRAPH:
        for i in range(self.graph.operations.count):
            operation = <const Operation*>vector_pointer(&self.graph.operations, i)
            if hash_map_get(&self.stand_ins, operation_key(operation)) == NULL and not add_to_body(self, operation):
                return False
        return True
    if self.outline.body_count < 0 or (self.outline.body_count > 0 and self.outline.body == NULL):
        return status_fail(self.status, TF_INVALID_ARGUMENT, "the body's count is below -1, or its array is NULL")
    for i in range(<size_t>self.outline.body_count):
        operation = self.outline.body[i]
        if not (graph_check_operation(self.graph, operation, self.status) and add_to_body(self, operation)):
            return False
    return True


cdef void append_output(WireWriter* writer, TF_Output source) noexcept nogil:
    cdef const ArgDef* arg = source.oper.type.signature.outputs.items
    cdef char suffix[16]
    while source.index >= arg_length(arg, source.oper.attrs):
        source.index -= arg_length(arg, source.oper.attrs)
        arg += 1
    snprintf(suffix, sizeof(suffix), ":%d", source.index)
    wire_append(writer, slice_of(":"))
    wire_append(writer, arg.name)
    wire_append(writer, slice_of(suffix))


cdef bint write_source(Conversion* self, uint32_t field, TF_Output source) noexcept nogil:
    cdef const char* argument = <const char*>hash_map_get(&self.arguments, output_key(&source))
    cdef const char* node = <const char*>hash_map_get(&self.nodes, operation_key(source.oper))
    cdef size_t begun = wire_begin(&self.rest, field)
    if source.index == CONTROL_SLOT:
        wire_append(&self.rest, slice_of("^"))
        argument = either(node != NULL, node, <const char*>hash_map_get(&self.stand_ins, operation_key(source.oper)))
    if argument == NULL and node == NULL:
        return status_fail(self.status, TF_INVALID_ARGUMENT, "'%s' is needed, but is neither in the body nor an input",
                           source.oper.name)
    wire_append(&self.rest, slice_of(either(argument != NULL, argument, node)))
    if argument == NULL:
        append_output(&self.rest, source)
    wire_end(&self.rest, begun)
    return True


cdef bint declare_placeholder(Conversion* self, const Operation* operation, int index) noexcept nogil:
    cdef const OpDef* op = operation.type.signature
    cdef Slice name = operation.attrs.items[index].values.strings[0]
    cdef const char* known = <const char*>hash_map_get(&self.attr_types, name)
    cdef const char* type
    if index >= op.attr_count:
        return known != NULL or status_fail(self.status, TF_INTERNAL, "the placeholder '%.*s' has no type, since the "
                                            "op does not declare its attribute", slice_width(name), name.data)
    type = attr_type_name(op.attrs[index].type, op.attrs[index].is_list)
    if known != NULL:
        return strcmp(known, type) == 0 or status_fail(self.status, TF_INVALID_ARGUMENT,
                                                       "the placeholder '%.*s' stands for both %s and %s",
                                                       slice_width(name), name.data, known, type)
    map_entry_write(&self.signature, OP_ATTR, name, slice_of(type))  # An AttrDef starts with the same two fields.
    return allocated(hash_map_put(&self.attr_types, name, type), self.status)


cdef bint write_node(Conversion* self, const Operation* operation) noexcept nogil:
    cdef size_t begun = wire_begin(&self.rest, FUNCTION_NODE)
    cdef int i
    wire_put_bytes(&self.rest, NODE_NAME, slice_of(<const char*>hash_map_get(&self.nodes, operation_key(operation))))
    wire_put_bytes(&self.rest, NODE_OP, slice_of(operation.type.signature.name))
    for i in range(operation.input_count + operation.control_count):
        if not write_source(self, NODE_INPUT, operation.inputs[i].source):
            return False
    operation_write_details(&self.rest, operation, slice_of(""))
    wire_end(&self.rest, begun)
    for i in range(operation.attrs.count):
        if operation.attrs.items[i].type == TF_ATTR_PLACEHOLDER and not declare_placeholder(self, operation, i):
            return False
    return True


cdef bint write_body(Conversion* self) noexcept nogil:
    cdef const Operation* operation
    cdef bint is_stateful = False
    cdef size_t i
    for i in range(self.body.count):
        operation = <const Operation*>vector_pointer(&self.body, i)
        is_stateful |= operation.type.signature.is_stateful
        if not write_node(self, operation):
            return blame_node(self.status, operation.name, operation.type.signature.name)
    if slice_of(self.outline.description).size > 0:
        wire_put_bytes(&self.signature, OP_DESCRIPTION, slice_of(self.outline.description))
    if is_stateful:
        wire_put_number(&self.signature, OP_IS_STATEFUL, WIRE_VARINT, True)
    return True


cdef bint write_results(Conversion* self) noexcept nogil:
    cdef size_t begun
    cdef int i
    for i in range(self.outline.ends.fetch_count):
        begun = wire_begin(&self.rest, FUNCTION_RESULT)
        wire_put_bytes(&self.rest, MAP_KEY, slice_of(self.output_names[i]))
        if not write_source(self, MAP_VALUE, self.outline.ends.fetches[i]):
            return status_prefix(self.status, "output %d", i)
        wire_end(&self.rest, begun)
    return True


cdef bint write_effects(Conversion* self) noexcept nogil:
    cdef const Operation* operation
    cdef const char* node
    cdef Slice name
    cdef int i
    for i in range(self.outline.ends.target_count):
        operation = self.outline.ends.targets[i]
        node = <const char*>hash_map_get(&self.nodes, operation_key(operation))
        name = slice_of(operation.name if self.outline.effect_names == NULL else self.outline.effect_names[i])
        if node == NULL:
            return status_fail(self.status, TF_INVALID_ARGUMENT, "control output '%s' is not in the body",
                               operation.name)
        if name.size == 0 or hash_map_get(&self.effects, name) != NULL:
            return status_fail(self.status, TF_INVALID_ARGUMENT, "control output %d has an empty or repeated name", i)
        if not allocated(hash_map_put(&self.effects, name, node), self.status):
            return False
        wire_put_bytes(&self.signature, OP_CONTROL_OUTPUT, name)
        map_entry_write(&self.rest, FUNCTION_CONTROL_RESULT, name, slice_of(node))
    return True


cdef void write_argument_attrs(WireWriter* writer, int position, const Operation* source) noexcept nogil:
    """The annotations of the node that the argument replaces, and a placeholder's shape as one more."""
    cdef WireWriter attrs = wire_writer()
    cdef size_t entry
    cdef Attr attr
    cdef int i
    for i in range(source.attrs.count):
        attr = source.attrs.items[i]
        if op_type_is_placeholder(&source.type) and slice_is(attr.name, "shape") and attr.type == TF_ATTR_SHAPE:
            attr.name = slice_of("_output_shapes")
            attr.is_list = True
        if attr.name.size > 0 and attr.name.data[0] == c"_":
            attr_map_write(&attrs, ARG_ATTRS_MAP, AttrMap(items=&attr, count=1))
    writer.out_of_memory |= attrs.out_of_memory
    if attrs.bytes.count > 0:
        entry = wire_begin(writer, FUNCTION_ARG_ATTRS)
        wire_put_number(writer, MAP_KEY, WIRE_VARINT, position)
        wire_put_bytes(writer, MAP_VALUE, wire_written(&attrs))
        wire_end(writer, entry)
    wire_writer_free(&attrs)


cdef void append_hash(const Conversion* self, WireWriter* writer) noexcept nogil:
    cdef Fingerprint hash = fingerprint_start()
    cdef char suffix[24]
    fingerprint_add_bytes(&hash, wire_written(&self.signature))
    fingerprint_add_bytes(&hash, wire_written(&self.rest))
    snprintf(suffix, sizeof(suffix), "_%016lx", hash.low)
    wire_append(writer, slice_of(suffix))


cdef Function* assemble(Conversion* self) noexcept nogil:
    cdef WireWriter proto = wire_writer()
    cdef size_t signature = wire_begin(&proto, FUNCTION_SIGNATURE), name = wire_begin(&proto, OP_NAME)
    cdef Function* function = NULL
    cdef int i
    for i in range(self.outline.ends.feed_count):
        write_argument_attrs(&self.rest, i, self.outline.ends.feeds[i].oper)
    wire_append(&proto, slice_of(self.outline.name))
    if self.outline.appends_hash:
        append_hash(self, &proto)
    wire_end(&proto, name)
    wire_append(&proto, wire_written(&self.signature))
    wire_end(&proto, signature)
    wire_append(&proto, wire_written(&self.rest))
    if allocated(not (proto.out_of_memory or self.signature.out_of_memory or self.rest.out_of_memory), self.status):
        function = function_new(wire_written(&proto), self.status)
    wire_writer_free(&proto)
    return function


cdef Function* graph_to_function(Graph* graph, const FunctionOutline* outline, Status* status) noexcept nogil:
    cdef Function* function = NULL
    cdef Conversion self
    memset(&self, 0, sizeof(self))
    self.graph = graph
    self.outline = outline
    self.status = status
    mutex_lock(&graph.lock)
    if (not_null(outline.name, "the function's name", status) and request_check(graph, &outline.ends, status)
            and name_outputs(&self) and declare_arguments(&self) and collect_body(&self) and write_body(&self)
            and write_results(&self) and write_effects(&self)):
        function = assemble(&self)
    mutex_unlock(&graph.lock)
    function_names_free(&self.names)
    vector_free(&self.body)
    hash_map_free(&self.arguments)
    hash_map_free(&self.stand_ins)
    hash_map_free(&self.nodes)
    hash_map_free(&self.effects)
    hash_map_free(&self.attr_types)
    wire_writer_free(&self.signature)
    wire_writer_free(&self.rest)
    return function
