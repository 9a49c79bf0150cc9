from libc.string cimport memset

from tfc._runtime.core.attribute cimport Attr, AttrMap, attrs_find
from tfc._runtime.core.base cimport (
    Arena, HashMap, Slice, Vector, copy_bytes, hash_map_free, hash_map_get, hash_map_put, slice_is, slice_of,
    slice_width, vector_free, vector_push,
)
from tfc._runtime.core.public_types cimport TF_ATTR_FUNC, TF_ATTR_PLACEHOLDER, TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport Status, allocated, arena_new, arena_text, status_fail, status_prefix
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.formats.attr_value cimport attr_map_copy, attr_map_parse
from tfc._runtime.formats.graph_def cimport (
    CONTROL_SLOT, NODE_ATTR, FunctionBody, FunctionDef, InputName, NodeDef, NodeDefs,
)
from tfc._runtime.formats.op_def cimport ArgDef, ArgDefs, OpDef
from tfc._runtime.graph.graph cimport Edge, Operation, TF_Output, output_tensor
from tfc._runtime.graph.request cimport Request
from tfc._runtime.ops.invoke cimport blame_node
from tfc._runtime.ops.registry cimport op_type_has_effects, registry_find
from tfc._runtime.ops.signature cimport args_check, args_describe, args_find, args_length, signature_complete_attrs


cdef struct Builder:
    TypeFinder types
    Status* status
    Arena* arena
    const FunctionDef* function
    const FunctionBody* body
    AttrMap attrs
    Operation* operations  # The body's nodes, then one for each argument.
    HashMap by_name
    Vector gathered  # Of TF_Output.


cdef bint has_dataflow(const FunctionBody* body) noexcept nogil:
    cdef size_t i
    for i in range(body.nodes.count):
        if slice_is(body.nodes.items[i].op, "Switch") or slice_is(body.nodes.items[i].op, "Merge"):
            return True
    return False


cdef bint narrow_to_index(const InputName* name, bint found, int* start, int* length, Status* status) noexcept nogil:
    if not found or (name.has_index and name.index >= length[0]):
        return status_fail(status, TF_INVALID_ARGUMENT, "there is no tensor '%.*s:%.*s:%d'", slice_width(name.node),
                           name.node.data, slice_width(name.output), name.output.data, name.index)
    if name.has_index:
        start[0], length[0] = start[0] + name.index, 1
    return True


cdef void fill_placeholders(AttrMap attrs, AttrMap given) noexcept nogil:
    cdef Attr* attr
    cdef const Attr* value
    cdef int i, index
    for i in range(attrs.count):
        attr = &attrs.items[i]
        for index in range(attr.count if attr.type == TF_ATTR_FUNC else 0):
            fill_placeholders(attr.values.functions[index].attrs, given)
        value = attrs_find(given, attr.values.strings[0]) if attr.type == TF_ATTR_PLACEHOLDER else NULL
        if value != NULL:
            attr[0] = Attr(name=attr.name, type=value.type, is_list=value.is_list, count=value.count,
                           values=value.values)


cdef bint declare(Builder* self, Operation* operation, Slice name, ArgDefs outputs) noexcept nogil:
    operation.id = operation - self.operations
    operation.name = arena_text(self.arena, name, self.status)
    operation.device = ""
    operation.output_count = args_length(outputs, operation.attrs)
    operation.outputs = <Tensor*>arena_new(self.arena, operation.output_count, sizeof(Tensor), self.status)
    if operation.name == NULL or operation.outputs == NULL:
        return False
    args_describe(outputs, operation.attrs, operation.outputs)
    return allocated(hash_map_put(&self.by_name, name, operation), self.status)


cdef bint declare_node(Builder* self, Operation* operation, const NodeDef* node) noexcept nogil:
    if not (self.types.find(self.types.owner, node.op, &operation.type)
            and attr_map_parse(node.proto, NODE_ATTR, False, &operation.attrs, self.arena, self.status)):
        return False
    fill_placeholders(operation.attrs, self.attrs)
    return (signature_complete_attrs(operation.type.signature, operation.attrs, &operation.attrs, self.arena,
                                     self.status)
            and declare(self, operation, node.name, operation.type.signature.outputs))


cdef bint declare_argument(Builder* self, Operation* operation, ArgDef* argument) noexcept nogil:
    operation.attrs = self.attrs
    return (registry_find(slice_of("Placeholder"), &operation.type, self.status)
            and declare(self, operation, argument.name, ArgDefs(items=argument, count=1)))


cdef bint gather(Builder* self, const InputName* name) noexcept nogil:
    """Appends the outputs that a name stands for: a whole list, unless it has an index."""
    cdef Operation* source = <Operation*>hash_map_get(&self.by_name, name.node)
    cdef int i, start = 0, length = 0
    cdef bint found = source != NULL
    cdef TF_Output* added
    if found and name.index == CONTROL_SLOT:
        start, length = CONTROL_SLOT, 1
    elif found and source.id >= self.body.nodes.count:
        length = source.output_count
    elif found:
        found = args_find(source.type.signature.outputs, source.attrs, name.output, &start, &length)
    if not narrow_to_index(name, found, &start, &length, self.status):
        return False
    for i in range(start, start + length):
        added = <TF_Output*>vector_push(&self.gathered, sizeof(TF_Output))
        if not allocated(added != NULL, self.status):
            return False
        added[0] = TF_Output(source, i)
    return True


cdef TF_Output* gather_all(Builder* self, const InputName* names, int name_count, int* count) noexcept nogil:
    cdef TF_Output* outputs
    cdef int i
    self.gathered.count = 0
    for i in range(name_count):
        if not gather(self, &names[i]):
            return NULL
    count[0] = <int>self.gathered.count
    outputs = <TF_Output*>arena_new(self.arena, count[0], sizeof(TF_Output), self.status)
    if outputs != NULL:
        copy_bytes(outputs, self.gathered.items, count[0] * sizeof(TF_Output))
    return outputs


cdef bint connect(Builder* self, Operation* operation, const NodeDef* node) noexcept nogil:
    cdef int i, count = 0
    cdef const TF_Output* sources = gather_all(self, node.inputs, node.input_count, &count)
    operation.inputs = NULL if sources == NULL else <Edge*>arena_new(self.arena, count, sizeof(Edge), self.status)
    if operation.inputs == NULL:
        return False
    for i in range(count):
        if sources[i].index != CONTROL_SLOT:
            operation.inputs[operation.input_count].source = sources[i]
            operation.input_count += 1
    for i in range(count):
        if sources[i].index == CONTROL_SLOT:
            operation.inputs[operation.input_count + operation.control_count].source = sources[i]
            operation.control_count += 1
    return check_inputs(self, operation)


cdef bint check_inputs(Builder* self, const Operation* operation) noexcept nogil:
    cdef Tensor** tensors = <Tensor**>arena_new(self.arena, operation.input_count, sizeof(Tensor*), self.status)
    cdef int i
    for i in range(0 if tensors == NULL else operation.input_count):
        tensors[i] = output_tensor(operation.inputs[i].source)
    return tensors != NULL and args_check(operation.type.signature.inputs, operation.attrs, tensors,
                                          operation.input_count, self.status)


cdef bint build_operations(Builder* self) noexcept nogil:
    cdef ArgDefs arguments = self.function.signature.inputs
    cdef NodeDefs nodes = self.body.nodes
    cdef size_t i
    self.operations = <Operation*>arena_new(self.arena, nodes.count + arguments.count, sizeof(Operation), self.status)
    if self.operations == NULL:
        return False
    for i in range(<size_t>arguments.count):
        if not declare_argument(self, &self.operations[nodes.count + i], &arguments.items[i]):
            return False
    for i in range(nodes.count):
        if not declare_node(self, &self.operations[i], &nodes.items[i]):
            return status_prefix(self.status, "node '%.*s'", slice_width(nodes.items[i].name), nodes.items[i].name.data)
    for i in range(nodes.count):
        if not connect(self, &self.operations[i], &nodes.items[i]):
            return blame_node(self.status, self.operations[i].name, self.operations[i].type.signature.name)
    return True


cdef bint build_request(Builder* self, Request* request) noexcept nogil:
    cdef const OpDef* signature = &self.function.signature
    cdef InputName* arguments = <InputName*>arena_new(self.arena, signature.inputs.count, sizeof(InputName),
                                                      self.status)
    cdef size_t i, node_count = self.body.nodes.count
    cdef const Operation* effect
    request.targets = <const Operation**>arena_new(self.arena, node_count + self.body.effect_count, sizeof(void*),
                                                   self.status)
    if arguments == NULL or request.targets == NULL:
        return False
    for i in range(node_count + self.body.effect_count):
        effect = (&self.operations[i] if i < node_count
                  else <Operation*>hash_map_get(&self.by_name, self.body.effects[i - node_count]))
        if effect != NULL and (i >= node_count or op_type_has_effects(&effect.type)):
            request.targets[request.target_count] = effect
            request.target_count += 1
    for i in range(<size_t>signature.inputs.count):
        arguments[i].node = signature.inputs.items[i].name
    request.feeds = gather_all(self, arguments, signature.inputs.count, &request.feed_count)
    request.fetches = gather_all(self, self.body.results, signature.outputs.count, &request.fetch_count)
    if request.feeds == NULL or request.fetches == NULL:
        return False
    for i in range(<size_t>request.fetch_count):
        if request.fetches[i].index == CONTROL_SLOT:
            return status_fail(self.status, TF_INVALID_ARGUMENT, "it returns a control edge")
    return request.feed_count == args_length(signature.inputs, self.attrs) or status_fail(
        self.status, TF_INVALID_ARGUMENT, "an argument shares its name with a node or another argument")


cdef Operation* function_operations(const FunctionDef* function, const FunctionBody* body, AttrMap attrs,
                                    TypeFinder types, Request* request, Arena* arena, Status* status) noexcept nogil:
    cdef Builder self
    memset(&self, 0, sizeof(self))
    self.types, self.status, self.arena, self.function, self.body = types, status, arena, function, body
    if not (attr_map_copy(attrs, &self.attrs, arena, status)
            and signature_complete_attrs(&function.signature, self.attrs, &self.attrs, arena, status)
            and build_operations(&self) and build_request(&self, request)):
        self.operations = NULL
    hash_map_free(&self.by_name)
    vector_free(&self.gathered)
    return self.operations
