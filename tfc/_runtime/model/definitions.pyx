from libc.stdio cimport snprintf
from libc.string cimport memset, strncmp

from tfc._runtime.core.base cimport (
    WIRE_VARINT, Arena, HashMap, WireWriter, hash_map_empty, hash_map_free, hash_map_get, hash_map_put, slice_of,
    vector_pointer, wire_append, wire_begin, wire_end, wire_put_bytes, wire_put_number,
)
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport Status, allocated, arena_new, either, status_fail, status_prefix
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.formats.attr_value cimport MAP_KEY, MAP_VALUE
from tfc._runtime.formats.model_fields cimport INFO_DTYPE, INFO_SHAPE, SIGNATURE_METHOD
from tfc._runtime.formats.saved_model cimport META_GRAPH_SIGNATURE, SIGNATURE_INPUT, SIGNATURE_OUTPUT, TENSOR_INFO_NAME
from tfc._runtime.formats.tensor_proto cimport shape_proto_write
from tfc._runtime.graph.graph cimport Graph, Operation, TF_Output, graph_check_output, output_tensor
from tfc._runtime.graph.request cimport Request, Selection, request_of, request_select, selection_free
from tfc._runtime.ops.registry cimport op_type_is


cdef struct Writing:
    const Graph* graph
    WireWriter* writer
    HashMap* needed
    Arena* arena
    Status* status


cdef bint claim_name(Writing* self, HashMap* taken, const char* name) noexcept nogil:
    if name == NULL or name[0] == 0:
        return status_fail(self.status, TF_INVALID_ARGUMENT, "its name is NULL or empty")
    if hash_map_get(taken, slice_of(name)) != NULL:
        return status_fail(self.status, TF_INVALID_ARGUMENT, "the name '%s' is given twice", name)
    return allocated(hash_map_put(taken, slice_of(name), name), self.status)


cdef void write_tensor_info(WireWriter* writer, int field, const TFC_NamedOutput* named) noexcept nogil:
    cdef const Tensor* tensor = output_tensor(named.output)
    cdef size_t entry = wire_begin(writer, field)
    cdef char suffix[16]
    wire_put_bytes(writer, MAP_KEY, slice_of(named.name))
    cdef size_t info = wire_begin(writer, MAP_VALUE)
    cdef size_t part = wire_begin(writer, TENSOR_INFO_NAME)
    snprintf(suffix, sizeof(suffix), ":%d", named.output.index)
    wire_append(writer, slice_of(named.output.oper.name))
    wire_append(writer, slice_of(suffix))
    wire_end(writer, part)
    wire_put_number(writer, INFO_DTYPE, WIRE_VARINT, tensor.dtype)
    part = wire_begin(writer, INFO_SHAPE)
    shape_proto_write(writer, &tensor.shape)
    wire_end(writer, part)
    wire_end(writer, info)
    wire_end(writer, entry)


cdef const TF_Output* write_tensors(Writing* self, int field, const TFC_NamedOutput* named, int count) noexcept nogil:
    """Returns the tensors without their names, or NULL."""
    cdef const char* role = either(field == SIGNATURE_INPUT, "input", "output")
    cdef HashMap names = hash_map_empty()
    cdef int i
    if count < 0 or (count > 0 and named == NULL):
        status_fail(self.status, TF_INVALID_ARGUMENT, "the number of %ss is negative, or their array is NULL", role)
        return NULL
    cdef TF_Output* outputs = <TF_Output*>arena_new(self.arena, count, sizeof(TF_Output), self.status)
    for i in range(count if outputs != NULL else 0):
        if not (claim_name(self, &names, named[i].name)
                and graph_check_output(self.graph, named[i].output, self.status)):
            status_prefix(self.status, "%s %d", role, i)
            outputs = NULL
            break
        outputs[i] = named[i].output
        write_tensor_info(self.writer, field, &named[i])
    hash_map_free(&names)
    return outputs


cdef bint note_needs(Writing* self, const Request* request) noexcept nogil:
    cdef const Operation* operation
    cdef Selection selection
    cdef size_t i
    memset(&selection, 0, sizeof(selection))
    try:
        if not request_select(request, &selection, self.status):
            return False
        for i in range(selection.operations.count):
            operation = <const Operation*>vector_pointer(&selection.operations, i)
            if op_type_is(&operation.type, "Placeholder") or op_type_is(&operation.type, "PlaceholderV2"):
                return status_fail(self.status, TF_INVALID_ARGUMENT, "its outputs depend on the placeholder '%s', "
                                   "which is not among its inputs", operation.name)
            if not allocated(hash_map_put(self.needed, slice_of(operation.name), operation), self.status):
                return False
        return True
    finally:
        selection_free(&selection)


cdef bint write_definition(Writing* self, const char* key, const TFC_SignatureDefinition* definition) noexcept nogil:
    cdef Request request = request_of(NULL, definition.num_inputs, NULL, definition.num_outputs, NULL, 0)
    cdef size_t entry = wire_begin(self.writer, META_GRAPH_SIGNATURE)
    if strncmp(key, "__saved_model_", 14) == 0:
        return status_fail(self.status, TF_INVALID_ARGUMENT, "keys like this one are reserved for loaders")
    if definition.num_outputs == 0:
        return status_fail(self.status, TF_INVALID_ARGUMENT, "it has no outputs")
    wire_put_bytes(self.writer, MAP_KEY, slice_of(key))
    cdef size_t value = wire_begin(self.writer, MAP_VALUE)
    request.feeds = write_tensors(self, SIGNATURE_INPUT, definition.inputs, definition.num_inputs)
    if request.feeds != NULL:
        request.fetches = write_tensors(self, SIGNATURE_OUTPUT, definition.outputs, definition.num_outputs)
    wire_put_bytes(self.writer, SIGNATURE_METHOD, slice_of("tensorflow/serving/predict"))
    wire_end(self.writer, value)
    wire_end(self.writer, entry)
    return request.fetches != NULL and note_needs(self, &request)


cdef bint definitions_write(const TFC_SignatureDefinition* definitions, int count, const Graph* graph,
                            WireWriter* meta_graph, HashMap* needed, Arena* arena, Status* status) noexcept nogil:
    cdef Writing self = Writing(graph, meta_graph, needed, arena, status)
    cdef HashMap keys = hash_map_empty()
    cdef const char* key
    cdef int i
    try:
        for i in range(count):
            key = either(definitions[i].key == NULL, "serving_default", definitions[i].key)
            if not (claim_name(&self, &keys, key) and write_definition(&self, key, &definitions[i])):
                return status_prefix(status, "signature '%s'", key)
        return True
    finally:
        hash_map_free(&keys)
