from libc.stdint cimport uintptr_t
from libc.string cimport memset

from tfc._runtime.core.attribute cimport AttrMap, attrs_fingerprint
from tfc._runtime.core.base cimport (
    Arena, Fingerprint, HashMap, Slice, Vector, arena_adopt, arena_free, copy_bytes, fingerprint_add, fingerprint_start,
    hash_map_free, hash_map_get, hash_map_put, hash_map_reserve, slice_is, slice_make, slice_of, slice_width,
    vector_free, vector_push,
)
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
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
from tfc._runtime.ops.signature cimport (
    args_check, args_describe, args_find, args_length, declared_attrs, signature_complete_attrs,
)
from tfc._runtime.plan.engine cimport Engine
from tfc._runtime.plan.inlining cimport Callee, fill_placeholders, find_node_type, narrow_to_index
from tfc._runtime.plan.ir cimport Ir, ir_new


cdef struct Instance:
    Fingerprint key
    Request request

cdef struct Builder:
    Ir* ir
    Status* status
    Arena arena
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


cdef bint declare(Builder* self, Operation* operation, Slice name, ArgDefs outputs) noexcept nogil:
    operation.id = operation - self.operations
    operation.name = arena_text(&self.arena, name, self.status)
    operation.device = ""
    operation.output_count = args_length(outputs, operation.attrs)
    operation.outputs = <Tensor*>arena_new(&self.arena, operation.output_count, sizeof(Tensor), self.status)
    if operation.name == NULL or operation.outputs == NULL:
        return False
    args_describe(outputs, operation.attrs, operation.outputs)
    return allocated(hash_map_put(&self.by_name, name, operation), self.status)


cdef bint declare_node(Builder* self, Operation* operation, const NodeDef* node) noexcept nogil:
    if not (find_node_type(self.ir, node.op, &operation.type)
            and attr_map_parse(node.proto, NODE_ATTR, False, &operation.attrs, &self.arena, self.status)):
        return False
    fill_placeholders(operation.attrs, self.attrs)
    return (signature_complete_attrs(operation.type.signature, operation.attrs, &operation.attrs, &self.arena,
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
    outputs = <TF_Output*>arena_new(&self.arena, count[0], sizeof(TF_Output), self.status)
    if outputs != NULL:
        copy_bytes(outputs, self.gathered.items, count[0] * sizeof(TF_Output))
    return outputs


cdef bint connect(Builder* self, Operation* operation, const NodeDef* node) noexcept nogil:
    cdef int i, count = 0
    cdef const TF_Output* sources = gather_all(self, node.inputs, node.input_count, &count)
    operation.inputs = NULL if sources == NULL else <Edge*>arena_new(&self.arena, count, sizeof(Edge), self.status)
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
    cdef Tensor** tensors = <Tensor**>ir_new(self.ir, operation.input_count, sizeof(Tensor*))
    cdef int i
    for i in range(0 if tensors == NULL else operation.input_count):
        tensors[i] = output_tensor(operation.inputs[i].source)
    return tensors != NULL and args_check(operation.type.signature.inputs, operation.attrs, tensors,
                                          operation.input_count, self.status)


cdef bint build_operations(Builder* self) noexcept nogil:
    cdef ArgDefs arguments = self.function.signature.inputs
    cdef NodeDefs nodes = self.body.nodes
    cdef size_t i
    self.operations = <Operation*>arena_new(&self.arena, nodes.count + arguments.count, sizeof(Operation), self.status)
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
    cdef InputName* arguments = <InputName*>ir_new(self.ir, signature.inputs.count, sizeof(InputName))
    cdef size_t i, node_count = self.body.nodes.count
    cdef const Operation* effect
    request.targets = <const Operation**>arena_new(&self.arena, node_count + self.body.effect_count, sizeof(void*),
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


cdef Instance* build(Builder* self, AttrMap attrs, Fingerprint key) noexcept nogil:
    cdef Instance* instance = <Instance*>arena_new(&self.arena, 1, sizeof(Instance), self.status)
    if not (instance != NULL and attr_map_copy(attrs, &self.attrs, &self.arena, self.status)
            and signature_complete_attrs(&self.function.signature, self.attrs, &self.attrs, &self.arena, self.status)
            and build_operations(self) and build_request(self, &instance.request)):
        return NULL
    instance.key = key
    return instance


cdef const Request* instance_obtain(Ir* ir, const Callee* callee, const FunctionBody* body) noexcept nogil:
    cdef Engine* engine = ir.run.engine
    cdef Fingerprint key = fingerprint_start()
    cdef Instance* instance
    cdef Builder self
    fingerprint_add(&key, <uintptr_t>callee.function)
    attrs_fingerprint(declared_attrs(&callee.function.signature, callee.attrs), &key)
    instance = <Instance*>hash_map_get(&engine.instances, slice_make(&key, sizeof(key)))
    if instance != NULL:
        return &instance.request
    memset(&self, 0, sizeof(self))
    self.ir, self.status, self.function, self.body = ir, ir.status, callee.function, body
    if allocated(hash_map_reserve(&engine.instances, 1), ir.status):
        instance = build(&self, declared_attrs(&callee.function.signature, callee.attrs), key)
    if instance != NULL:
        hash_map_put(&engine.instances, slice_make(&instance.key, sizeof(key)), instance)
        arena_adopt(&engine.instance_memory, &self.arena)
    arena_free(&self.arena)
    hash_map_free(&self.by_name)
    vector_free(&self.gathered)
    return NULL if instance == NULL else &instance.request
