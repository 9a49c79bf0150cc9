from libc.stdint cimport int64_t
from libc.stdio cimport snprintf
from libc.string cimport memset, strlen

from tfc._runtime.core.attribute cimport Attr, AttrMap
from tfc._runtime.core.base cimport (
    Arena, Slice, Vector, WireWriter, arena_adopt, arena_free, hash_map_free, hash_map_get, hash_map_put,
    hash_map_reserve, slice_make, slice_of, vector_free, vector_push_pointer, vector_reserve, wire_writer,
    wire_writer_free, wire_written,
)
from tfc._runtime.core.dtype cimport INEXACT_TYPES, OBJECT_TYPES, dtype_in
from tfc._runtime.core.objects cimport OBJECT_INTERNAL, object_new, object_release, object_retain
from tfc._runtime.core.public_types cimport (
    TF_ATTR_SHAPE, TF_ATTR_TENSOR, TF_ATTR_TYPE, TF_RESOURCE, TF_RESOURCE_EXHAUSTED, TF_DataType,
)
from tfc._runtime.core.shape cimport Shape, shape_equal
from tfc._runtime.core.status cimport Status, allocated, arena_new, either, status_clear, status_fail, status_ok
from tfc._runtime.core.tensor cimport Tensor, tensor_of_type
from tfc._runtime.core.variable cimport Variable, variable_describe, variable_of
from tfc._runtime.eager.context cimport EagerContext, context_find_function
from tfc._runtime.eager.handle cimport Handle, handle_description, handle_new
from tfc._runtime.eager.op cimport blame_op
from tfc._runtime.eager.parts cimport HandleParts, parts_of
from tfc._runtime.formats.attr_value cimport attr_map_copy
from tfc._runtime.formats.graph_def cimport CONTROL_SLOT
from tfc._runtime.formats.tensor_proto cimport tensor_proto_write
from tfc._runtime.graph.function cimport Function
from tfc._runtime.graph.graph cimport (
    Edge, Graph, Operation, TF_Output, graph_add_operation, graph_find_type, graph_new, graph_reserve, output_tensor,
)
from tfc._runtime.graph.handle_data cimport handle_data_set_shape, handle_data_shape
from tfc._runtime.graph.operation cimport operation_complete
from tfc._runtime.graph.request cimport output_key
from tfc._runtime.ops.registry cimport OpType, op_type_is, op_type_of_function, registry_find, registry_has
from tfc._runtime.tracing.op_call cimport OpCall, objects_release, op_call_drop_outputs, single_attr


cdef enum:
    MAX_TRACED_NODES = 2000000  # As for inlining: calls that multiply would otherwise never end.
    MAX_EMBEDDED_ELEMENTS = 1024
    MAX_NAME_PART = 200  # Names of gradients of gradients would otherwise keep growing.


cdef void finalize(void* instance) noexcept nogil:
    cdef Tracer* self = <Tracer*>instance
    cdef size_t i
    for i in range(self.captures.count):
        object_release(tracer_capture(self, i).outer)
    for i in range(self.symbols.capacity):
        object_release(self.symbols.entries[i].value)
    objects_release(&self.functions)
    hash_map_free(&self.symbols)
    hash_map_free(&self.captured)
    vector_free(&self.parameters)
    vector_free(&self.captures)
    vector_free(&self.widenings)
    if self.graph != NULL and not self.is_borrowing:  # Symbols may outlive the tracer.
        arena_adopt(&self.graph.arena, &self.arena)
    arena_free(&self.arena)
    object_release(self.graph)
    object_release(self.context)


cdef Tracer* tracer_new(EagerContext* context, Tracer* parent, Status* status) noexcept nogil:
    cdef Tracer* self = <Tracer*>object_new(sizeof(Tracer), OBJECT_INTERNAL, finalize, status)
    if self == NULL:
        return NULL
    self.context = <EagerContext*>object_retain(context)
    self.root = self if parent == NULL else parent.root
    self.graph = graph_new(status)
    if self.graph != NULL:
        return self
    object_release(self)
    return NULL


cdef bint find_op_type(EagerContext* context, const Tracer* tracer, Slice name, OpType* type, Vector* retained,
                       Status* status) noexcept nogil:
    cdef Function* function
    if registry_has(name) or (context == NULL and tracer == NULL):
        return registry_find(name, type, status)
    if context == NULL:
        return graph_find_type(tracer.root.graph, name, type, status)
    if not allocated(vector_reserve(retained, 1, sizeof(void*)), status):
        return False
    function = context_find_function(context, name)
    if function == NULL:
        return registry_find(name, type, status)
    vector_push_pointer(retained, function)
    type[0] = op_type_of_function(&function.definition)
    return True


cdef Handle* tracer_symbol(Tracer* self, TF_Output output, Status* status) noexcept nogil:
    cdef Handle* symbol = <Handle*>hash_map_get(&self.symbols, output_key(&output))
    if symbol != NULL or not allocated(hash_map_reserve(&self.symbols, 1), status):
        return symbol
    symbol = handle_new(output_tensor(output).dtype, status)
    if symbol != NULL:
        symbol.value = tensor_of_type(symbol.value.dtype, &output_tensor(output).shape)
        symbol.value.data = output_tensor(output).data
        symbol.graph, symbol.symbol = <Graph*>object_retain(self.graph), output
        hash_map_put(&self.symbols, output_key(&symbol.symbol), symbol)
    return symbol


cdef const char* new_name(Tracer* self, const char* stem, Status* status) noexcept nogil:
    """Unique, since it ends in the node's place and the scope is new."""
    cdef const char* scope = slice_of(self.scope).data
    cdef const char* subject = slice_of(self.subject).data
    cdef size_t size = strlen(scope) + min(strlen(subject), <size_t>MAX_NAME_PART) + strlen(stem) + 32
    cdef char* name = <char*>arena_new(&self.arena, size, 1, status)
    if name != NULL:
        snprintf(name, size, "%s%s%.*s%s%s_%zu", scope, either(scope[0], "/", ""), MAX_NAME_PART, subject,
                 either(subject[0], "_grad/", ""), stem, self.graph.operations.count)
    return name


cdef Operation* add_node(Tracer* self, const OpCall* call, Status* status) noexcept nogil:
    cdef Operation* node = <Operation*>arena_new(&self.arena, 1, sizeof(Operation), status)
    cdef Edge* edges = <Edge*>arena_new(&self.arena, call.input_count + 1, sizeof(Edge), status)
    cdef bint is_ordered = call.type.signature.is_stateful and not self.is_borrowing
    cdef Handle* operand
    cdef int i
    if node == NULL or edges == NULL:
        return NULL
    self.root.node_count += 1
    if self.root.node_count > MAX_TRACED_NODES:
        status_fail(status, TF_RESOURCE_EXHAUSTED, "it would take more than %d nodes", MAX_TRACED_NODES)
        return NULL
    for i in range(call.input_count):
        operand = tracer_operand(self, call.inputs[i], status)
        if operand == NULL:
            return NULL
        edges[i].source = operand.symbol
    node.type, node.device, node.inputs, node.input_count = call.type, <const char*>"", edges, call.input_count
    if is_ordered and self.last_effect != NULL:
        edges[call.input_count].source = TF_Output(self.last_effect, CONTROL_SLOT)
        node.control_count = 1
    node.name = new_name(self, either(call.name != NULL, call.name, call.type.signature.name), status)
    if not (node.name != NULL and attr_map_copy(call.attrs, &node.attrs, &self.arena, status)
            and (call.type.function == NULL or find_op_type(self.context, self, slice_of(call.type.signature.name),
                                                            &node.type, &self.functions, status))
            and operation_complete(node, &self.arena, status) and graph_reserve(self.graph, 1, 0, status)):
        return NULL
    graph_add_operation(self.graph, node)
    if is_ordered:
        self.last_effect = node
    return node


cdef Handle* add_source(Tracer* self, const char* type_name, TF_DataType dtype, Attr other,
                        Status* status) noexcept nogil:
    """A node without inputs, whose attributes are its dtype and one other."""
    cdef int64_t number = dtype
    cdef Attr attrs[2]
    cdef Operation* node = NULL
    cdef OpCall call
    memset(&call, 0, sizeof(call))
    attrs[0], attrs[1] = single_attr("dtype", TF_ATTR_TYPE, &number), other
    call.attrs = AttrMap(items=&attrs[0], count=2)
    if registry_find(slice_of(type_name), &call.type, status):
        node = add_node(self, &call, status)
    return NULL if node == NULL else tracer_symbol(self, TF_Output(node, 0), status)


cdef Handle* add_constant(Tracer* self, const Tensor* value, Status* status) noexcept nogil:
    cdef WireWriter writer = wire_writer()
    cdef Handle* symbol = NULL
    cdef Slice proto
    if tensor_proto_write(&writer, value, status) and allocated(not writer.out_of_memory, status):
        proto = wire_written(&writer)
        symbol = add_source(self, "Const", value.dtype, single_attr("value", TF_ATTR_TENSOR, &proto), status)
    wire_writer_free(&writer)
    return symbol


cdef Tensor describe_variables(const HandleParts* replicas) noexcept nogil:
    cdef Tensor first = describe_variable(replicas.items[0])
    cdef Tensor other
    cdef int i
    for i in range(1, replicas.count):
        other = describe_variable(replicas.items[i])
        if not shape_equal(&first.shape, &other.shape):
            return tensor_of_type(TF_RESOURCE, NULL)
    return first


cdef Tensor describe_variable(Handle* resource) noexcept nogil:
    cdef Status not_a_variable = status_ok()
    cdef Variable* variable
    cdef Tensor value
    if resource.graph != NULL:
        value.shape = handle_data_shape(resource.symbol)
        return tensor_of_type(TF_RESOURCE, &value.shape)
    if parts_of(resource) != NULL:
        return describe_variables(parts_of(resource))
    variable = NULL if resource.value.data == NULL else variable_of(&resource.value, &not_a_variable)
    status_clear(&not_a_variable)
    return value if variable != NULL and variable_describe(variable, &value) != 0 else tensor_of_type(TF_RESOURCE, NULL)


cdef Handle* add_placeholder(Tracer* self, TF_DataType dtype, const Shape* shape, Handle* like,
                             Status* status) noexcept nogil:
    cdef Handle* symbol = add_source(self, "Placeholder", dtype, single_attr("shape", TF_ATTR_SHAPE, shape), status)
    cdef Tensor referred
    if symbol == NULL or dtype != TF_RESOURCE or like == NULL:
        return symbol
    referred = describe_variable(like)
    return symbol if handle_data_set_shape(symbol.symbol, &referred.shape, status) else NULL


cdef Handle* tracer_parameter(Tracer* self, TF_DataType dtype, const Shape* shape, Handle* like,
                              Status* status) noexcept nogil:
    cdef Handle* symbol = add_placeholder(self, dtype, shape, like, status)
    return symbol if symbol != NULL and allocated(vector_push_pointer(&self.parameters, symbol), status) else NULL


cdef bint is_embedded(const Tracer* self, const Handle* handle) noexcept nogil:
    cdef const Tensor* value = &handle.value
    if value.data == NULL or dtype_in(value.dtype, OBJECT_TYPES):
        return False
    if not self.is_clients:
        return True
    return value.size <= MAX_EMBEDDED_ELEMENTS and (handle.graph == NULL or not dtype_in(value.dtype, INEXACT_TYPES))


cdef Handle* tracer_operand(Tracer* self, Handle* handle, Status* status) noexcept nogil:
    cdef Capture* capture = <Capture*>hash_map_get(&self.captured, slice_make(&handle, sizeof(handle)))
    if handle.graph == self.graph:
        return handle
    if capture != NULL:
        return capture.inner
    capture = <Capture*>arena_new(&self.arena, 1, sizeof(Capture), status)
    if not (capture != NULL and handle_description(handle, status) != NULL and allocated(
            hash_map_reserve(&self.captured, 1) and vector_reserve(&self.captures, 1, sizeof(void*)), status)):
        return NULL
    capture.is_parameter = not is_embedded(self, handle)
    if capture.is_parameter:
        capture.inner = add_placeholder(self, handle.value.dtype, &handle.value.shape, handle, status)
    else:
        capture.inner = add_constant(self, &handle.value, status)
    if capture.inner != NULL:
        capture.outer = <Handle*>object_retain(handle)
        hash_map_put(&self.captured, slice_make(&capture.outer, sizeof(handle)), capture)
        vector_push_pointer(&self.captures, capture)
    return capture.inner


cdef bint asks_about_forward_shape(const Tracer* self, const OpCall* call) noexcept nogil:
    """Then only the answer needs keeping, and not the tensor."""
    cdef const OpType* type = &call.type
    return self.forward != NULL and call.input_count == 1 and call.inputs[0].graph == self.forward.graph and (
        op_type_is(type, "Shape") or op_type_is(type, "Size") or op_type_is(type, "Rank")
        or op_type_is(type, "VariableShape") or op_type_is(type, "TensorListLength")
        or op_type_is(type, "TensorListElementShape"))


cdef bint tracer_add(Tracer* self, OpCall* call, Status* status) noexcept nogil:
    cdef Tracer* tracer = self.forward if asks_about_forward_shape(self, call) else self
    cdef Operation* node = add_node(tracer, call, status)
    cdef int i
    if node == NULL:
        return blame_op(status, &call.type)
    for i in range(call.output_count):
        call.outputs[i] = <Handle*>object_retain(tracer_symbol(tracer, TF_Output(node, i), status))
        if call.outputs[i] == NULL:
            op_call_drop_outputs(call)
            return False
    return True


cdef bint tracer_describe(Tracer* self, Operation* node, OpCall* call, Arena* arena, Status* status) noexcept nogil:
    cdef int i, count = node.input_count + node.output_count
    cdef Handle** symbols = <Handle**>arena_new(arena, count, sizeof(Handle*), status)
    if symbols == NULL:
        return False
    for i in range(count):
        symbols[i] = tracer_symbol(self, node.inputs[i].source if i < node.input_count
                                   else TF_Output(node, i - node.input_count), status)
        if symbols[i] == NULL:
            return False
    call[0] = OpCall(type=node.type, attrs=node.attrs, name=node.name, origin=NULL, inputs=symbols,
                     input_count=node.input_count, outputs=symbols + node.input_count, output_count=node.output_count,
                     custom_gradient=NULL)
    return True
