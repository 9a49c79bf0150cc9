"""What an optimiser plug-in can ask about the graph that it is given."""

from libc.string cimport strcmp, strlen

from tfc._runtime.api.support cimport begin_call, buffer_bytes, buffer_copy, buffer_fill, check_array
from tfc._runtime.core.attribute cimport attrs_find
from tfc._runtime.core.base cimport (
    WIRE_VARINT, Arena, Slice, Vector, WireWriter, arena_free, copy_bytes, hash_map_get, memory_alloc,
    memory_alloc_zeroed, memory_free, slice_of, vector_pointer, wire_begin, wire_end, wire_put_bytes, wire_put_number,
    wire_writer, wire_written,
)
from tfc._runtime.core.objects cimport object_release
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_Buffer
from tfc._runtime.core.status cimport Status, allocated, arena_text, not_null, status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_of_type
from tfc._runtime.formats.graph_def cimport GraphDef, graph_def_parse
from tfc._runtime.formats.tensor_proto cimport shape_proto_write, tensor_proto_write
from tfc._runtime.graph.graph cimport Graph, Operation, TF_Output, output_tensor
from tfc._runtime.graph.operation cimport operation_arg_dtype, operation_infer
from tfc._runtime.graph.request cimport Request
from tfc._runtime.ops.invoke cimport blame_node
from tfc._runtime.ops.registry cimport OpType, op_type_is, registry_find
from tfc._runtime.ops.signature cimport args_describe
from tfc._runtime.optimizers.item cimport OptimizerItem, graph_of_definition


cdef extern from "tensorflow/c/experimental/grappler/grappler.h":
    pass

cdef enum:
    PROPERTIES_DTYPE = 1
    PROPERTIES_SHAPE = 2
    PROPERTIES_VALUE = 3

cdef struct GraphProperties "TF_GraphProperties":
    const OptimizerItem* item
    Graph* graph  # NULL until shapes are inferred.
    bint has_input_values
    bint has_output_values

cdef struct FunctionLibrary "TF_FunctionLibraryDefinition":
    Arena arena
    GraphDef graph_def


cdef void measure_names(const Vector* names, int* count, size_t* size, Status* status) noexcept nogil:
    cdef size_t i
    if not_null(count, "num_values", status) and not_null(size, "storage_size", status):
        count[0], size[0] = <int>names.count, 0
        for i in range(names.count):
            size[0] += strlen(<const char*>vector_pointer(names, i))


cdef void copy_names(const Vector* names, char** values, size_t* lengths, int count, void* storage, size_t size,
                     Status* status) noexcept nogil:
    cdef size_t i, used = 0
    cdef Slice name
    if not (check_array(values, count, "values", status) and check_array(lengths, count, "lengths", status)):
        return
    for i in range(min(<size_t>count, names.count)):
        name = slice_of(<const char*>vector_pointer(names, i))
        if storage == NULL or name.size > size - used:
            status_fail(status, TF_INVALID_ARGUMENT, "%zu bytes of storage are too few for the names", size)
            return
        values[i], lengths[i] = <char*>storage + used, name.size
        copy_bytes(values[i], name.data, name.size)
        used += name.size


cdef public void TF_GetNodesToPreserveListSize(const OptimizerItem* item, int* count, size_t* size,
                                               Status* status) noexcept nogil:
    if begin_call(item, "the item", status):
        measure_names(&item.preserved, count, size, status)


cdef public void TF_GetNodesToPreserveList(const OptimizerItem* item, char** values, size_t* lengths, int count,
                                           void* storage, size_t size, Status* status) noexcept nogil:
    if begin_call(item, "the item", status):
        copy_names(&item.preserved, values, lengths, count, storage, size, status)


cdef public void TF_GetFetchNodesListSize(const OptimizerItem* item, int* count, size_t* size,
                                          Status* status) noexcept nogil:
    if begin_call(item, "the item", status):
        measure_names(&item.fetches, count, size, status)


cdef public void TF_GetFetchNodesList(const OptimizerItem* item, char** values, size_t* lengths, int count,
                                      void* storage, size_t size, Status* status) noexcept nogil:
    if begin_call(item, "the item", status):
        copy_names(&item.fetches, values, lengths, count, storage, size, status)


cdef public GraphProperties* TF_NewGraphProperties(const OptimizerItem* item) noexcept nogil:
    cdef GraphProperties* self = NULL if item == NULL else <GraphProperties*>memory_alloc(sizeof(GraphProperties))
    if self != NULL:
        self[0] = GraphProperties(item, NULL, False, False)
    return self


cdef public void TF_DeleteGraphProperties(GraphProperties* self) noexcept nogil:
    if self != NULL:
        object_release(self.graph)
    memory_free(self)


cdef Operation* node_named(const GraphProperties* self, const char* name) noexcept nogil:
    return NULL if self.graph == NULL else <Operation*>hash_map_get(&self.graph.operations_by_name, slice_of(name))


cdef bint distrust_feeds(GraphProperties* self, bint trusts_shapes, Status* status) noexcept nogil:
    """Infers anew, since nothing may follow from the value of a tensor that is fed."""
    cdef const Request* request = self.item.request
    cdef const Tensor* declared
    cdef Operation* node
    cdef size_t position
    cdef int i, index
    for position in range(self.graph.operations.count):
        node = <Operation*>vector_pointer(&self.graph.operations, position)
        args_describe(node.type.signature.outputs, node.attrs, node.outputs)
        if not operation_infer(node, &self.graph.arena, status):
            return blame_node(status, node.name, node.type.signature.name)
        for i in range(request.feed_count):
            declared, index = output_tensor(request.feeds[i]), request.feeds[i].index
            if strcmp(request.feeds[i].oper.name, node.name) == 0:
                node.outputs[index] = tensor_of_type(declared.dtype, NULL)
                if trusts_shapes:
                    node.outputs[index] = tensor_of_type(declared.dtype, &declared.shape)
    return True


cdef public void TF_InferStatically(GraphProperties* self, unsigned char assumes_valid_feeds,
                                    unsigned char is_aggressive, unsigned char has_input_values,
                                    unsigned char has_output_values, Status* status) noexcept nogil:
    if not begin_call(self, "the properties", status):
        return
    object_release(self.graph)
    self.graph = graph_of_definition(wire_written(&self.item.graph_def), status)
    self.has_input_values, self.has_output_values = has_input_values, has_output_values
    if self.graph != NULL and not distrust_feeds(self, assumes_valid_feeds, status):
        object_release(self.graph)
        self.graph = NULL


cdef bint is_fed(const GraphProperties* self, const Operation* node) noexcept nogil:
    cdef int i
    for i in range(self.item.request.feed_count):
        if strcmp(self.item.request.feeds[i].oper.name, node.name) == 0:
            return True
    return False


cdef bint describe(const GraphProperties* self, TF_Output output, bint has_value, TF_Buffer* buffer,
                   Status* status) noexcept nogil:
    cdef const Tensor* tensor = output_tensor(output)
    cdef WireWriter writer = wire_writer()
    cdef size_t begun
    wire_put_number(&writer, PROPERTIES_DTYPE, WIRE_VARINT,
                    operation_arg_dtype(output.oper, output.oper.type.signature.outputs, output.index))
    begun = wire_begin(&writer, PROPERTIES_SHAPE)
    shape_proto_write(&writer, &tensor.shape)
    wire_end(&writer, begun)
    if has_value and op_type_is(&output.oper.type, "Const") and not is_fed(self, output.oper):
        wire_put_bytes(&writer, PROPERTIES_VALUE, attrs_find(output.oper.attrs, slice_of("value")).values.strings[0])
    elif has_value and tensor.data != NULL:
        begun = wire_begin(&writer, PROPERTIES_VALUE)
        tensor_proto_write(&writer, tensor, status)
        wire_end(&writer, begun)
    return buffer_fill(buffer, &writer, status)


cdef int count_tensors(const GraphProperties* self, const char* name, bint are_inputs) noexcept nogil:
    cdef const Operation* node = node_named(self, name)
    if node == NULL:
        return 0
    return node.input_count if are_inputs else node.output_count


cdef void describe_tensors(const GraphProperties* self, const char* name, bint are_inputs, TF_Buffer** buffers,
                           int count, Status* status) noexcept nogil:
    cdef Operation* node
    cdef int i
    if not (begin_call(self, "the properties", status) and check_array(buffers, count, "buffers", status)):
        return
    node = node_named(self, name)
    for i in range(min(count, count_tensors(self, name, are_inputs))):
        if not describe(self, node.inputs[i].source if are_inputs else TF_Output(node, i),
                        self.has_input_values if are_inputs else self.has_output_values, buffers[i], status):
            return


cdef public void TF_GetInputPropertiesListSize(GraphProperties* self, const char* name, int* count,
                                               Status* status) noexcept nogil:
    if begin_call(self, "the properties", status) and not_null(count, "num_values", status):
        count[0] = count_tensors(self, name, True)


cdef public void TF_GetOutputPropertiesListSize(GraphProperties* self, const char* name, int* count,
                                                Status* status) noexcept nogil:
    if begin_call(self, "the properties", status) and not_null(count, "num_values", status):
        count[0] = count_tensors(self, name, False)


cdef public void TF_GetInputPropertiesList(GraphProperties* self, const char* name, TF_Buffer** buffers, int count,
                                           Status* status) noexcept nogil:
    describe_tensors(self, name, True, buffers, count, status)


cdef public void TF_GetOutputPropertiesList(GraphProperties* self, const char* name, TF_Buffer** buffers, int count,
                                            Status* status) noexcept nogil:
    describe_tensors(self, name, False, buffers, count, status)


cdef public FunctionLibrary* TF_NewFunctionLibraryDefinition(const TF_Buffer* graph_def, Status* status) noexcept nogil:
    cdef Slice proto = buffer_bytes(graph_def)
    cdef FunctionLibrary* self
    if not begin_call(graph_def, "the buffer", status):
        return NULL
    self = <FunctionLibrary*>memory_alloc_zeroed(1, sizeof(FunctionLibrary))
    if allocated(self != NULL, status):
        proto.data = arena_text(&self.arena, proto, status)
        if proto.data != NULL and graph_def_parse(proto, &self.graph_def, &self.arena, status):
            return self
    TF_DeleteFunctionLibraryDefinition(self)
    return NULL


cdef public void TF_DeleteFunctionLibraryDefinition(FunctionLibrary* self) noexcept nogil:
    if self != NULL:
        arena_free(&self.arena)
    memory_free(self)


cdef public void TF_LookUpOpDef(FunctionLibrary* self, const char* name, TF_Buffer* buffer,
                                Status* status) noexcept nogil:
    cdef OpType type
    cdef size_t i
    if not (begin_call(self, "the library", status) and not_null(name, "the name", status)):
        return
    for i in range(self.graph_def.function_count):
        if strcmp(self.graph_def.functions[i].signature.name, name) == 0:
            buffer_copy(buffer, self.graph_def.functions[i].signature.proto, status)
            return
    if registry_find(slice_of(name), &type, status):
        buffer_copy(buffer, type.signature.proto, status)
