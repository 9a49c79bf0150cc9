from libc.stdint cimport uint32_t
from libc.string cimport memchr, strcmp

from tfc._runtime.core.base cimport (
    Arena, HashMap, Slice, WireReader, WireWriter, hash_map_empty, hash_map_free, hash_map_get, hash_map_put,
    hash_map_reserve, mutex_lock, mutex_unlock, slice_is, slice_of, wire_append, wire_count, wire_find, wire_get_bytes,
    wire_get_value, wire_is_valid, wire_is_valid_with, wire_reader, wire_writer, wire_writer_free,
)
from tfc._runtime.core.dtype cimport REF_TYPE_OFFSET, dtype_size
from tfc._runtime.core.named_list cimport NamedList, named_item, named_list_find, named_list_sort, named_list_suggest
from tfc._runtime.core.public_types cimport TF_DATA_LOSS, TF_NOT_FOUND, TF_UNIMPLEMENTED, TF_DataType
from tfc._runtime.core.shape cimport UNKNOWN, shape_of_rank
from tfc._runtime.core.status cimport (
    Status, allocated, arena_new, arena_text, either, status_fail, status_message, status_prefix,
)
from tfc._runtime.formats.attr_value cimport MAP_KEY, MAP_VALUE
from tfc._runtime.formats.fields cimport keep_written
from tfc._runtime.formats.graph_def cimport InputName, input_name_parse
from tfc._runtime.formats.model_fields cimport INFO_DTYPE, INFO_SHAPE
from tfc._runtime.formats.saved_model cimport META_GRAPH_SIGNATURE, SIGNATURE_INPUT, SIGNATURE_OUTPUT, TENSOR_INFO_NAME
from tfc._runtime.formats.tensor_proto cimport shape_proto_parse
from tfc._runtime.graph.graph cimport Graph, Operation, TF_Output, output_tensor
from tfc._runtime.graph.request cimport output_key
from tfc._runtime.ops.registry cimport op_type_is_placeholder


cdef enum:
    INFO_SPARSE = 4
    INFO_COMPOSITE = 5
    INFO_MESSAGES = 1 << INFO_SHAPE | 1 << INFO_SPARSE | 1 << INFO_COMPOSITE
    SPARSE_LAST_NAME = 3
    COMPOSITE_COMPONENT = 2
    DEEPEST_COMPONENT = 8

cdef struct Reading:
    Graph* graph
    Arena* arena
    Status* status

# Fills an item that has its name from the value of a map's entry.
ctypedef bint (*ValueReader)(Reading* self, Slice value, void* item) noexcept nogil


cdef bint damaged(Reading* self) noexcept nogil:
    return status_fail(self.status, TF_DATA_LOSS, "the MetaGraphDef is cut short or damaged")


cdef bint is_for_loader(Slice key) noexcept nogil:
    return slice_is(key, "__saved_model_init_op") or slice_is(key, "__saved_model_train_op")


cdef bint read_entry(Reading* self, Slice entry, ValueReader read_value, NamedList* named,
                     HashMap* seen) noexcept nogil:
    """As in any protobuf map, the last entry with a key is the one that counts."""
    cdef Slice key = wire_get_bytes(entry, MAP_KEY)
    cdef const char** item = <const char**>hash_map_get(seen, key)
    if not wire_is_valid_with(entry, 1 << MAP_VALUE) or memchr(key.data, 0, key.size) != NULL:
        return damaged(self)
    if is_for_loader(key):
        return True
    if item == NULL:
        item = <const char**>named_item(named, named.count)
        named.count += 1
        item[0] = arena_text(self.arena, key, self.status)
        if item[0] == NULL or not allocated(hash_map_put(seen, key, item), self.status):
            return False
    return read_value(self, wire_get_bytes(entry, MAP_VALUE), item) or status_prefix(self.status, "'%s'", item[0])


cdef bint read_map(Reading* self, Slice message, uint32_t field, size_t item_size, ValueReader read_value,
                   NamedList* named) noexcept nogil:
    cdef WireReader entries = wire_reader(message)
    cdef HashMap seen = hash_map_empty()
    named[0] = NamedList(arena_new(self.arena, wire_count(message, field), item_size, self.status), 0, item_size)
    cdef bint succeeded = named.items != NULL
    while succeeded and wire_find(&entries, field):
        succeeded = read_entry(self, entries.bytes, read_value, named, &seen)
    hash_map_free(&seen)
    if succeeded:
        named_list_sort(named)
    return succeeded


cdef void list_name(WireWriter* names, Slice name) noexcept nogil:
    if name.size > 0 and names.bytes.count > 0:
        wire_append(names, slice_of(", "))
    wire_append(names, name)


cdef void list_tensor_names(WireWriter* names, Slice info, int depth) noexcept nogil:
    cdef WireReader components = wire_reader(wire_get_bytes(info, INFO_COMPOSITE))
    cdef uint32_t field
    list_name(names, wire_get_bytes(info, TENSOR_INFO_NAME))
    for field in range(1, SPARSE_LAST_NAME + 1):
        list_name(names, wire_get_bytes(wire_get_bytes(info, INFO_SPARSE), field))
    while depth < DEEPEST_COMPONENT and wire_find(&components, COMPOSITE_COMPONENT):
        list_tensor_names(names, components.bytes, depth + 1)


cdef void tie_to_graph(TensorSpec* spec, Graph* graph, Slice tensor_name) noexcept nogil:
    cdef InputName name = input_name_parse(tensor_name)
    mutex_lock(&graph.lock)
    cdef Operation* operation = <Operation*>hash_map_get(&graph.operations_by_name, name.node)
    mutex_unlock(&graph.lock)
    if operation != NULL and 0 <= name.index < operation.output_count:
        spec.output = TF_Output(operation, name.index)
        spec.dtype = output_tensor(spec.output).dtype


cdef bint read_tensor_info(Reading* self, Slice info, void* item) noexcept nogil:
    cdef TensorSpec* spec = <TensorSpec*>item
    cdef TF_DataType dtype = <TF_DataType>(wire_get_value(info, INFO_DTYPE) % REF_TYPE_OFFSET)
    cdef WireWriter writer = wire_writer()
    cdef Slice names
    if not wire_is_valid_with(info, INFO_MESSAGES):
        return damaged(self)
    spec[0] = TensorSpec(name=spec.name, tensor_names=NULL, has_default=False,
                         is_composite=wire_count(info, INFO_SPARSE) + wire_count(info, INFO_COMPOSITE) > 0,
                         dtype=dtype if dtype_size(dtype) > 0 else <TF_DataType>0, shape=shape_of_rank(UNKNOWN),
                         output=TF_Output(NULL, 0), same_input=-1)
    if wire_count(info, INFO_SHAPE) and not shape_proto_parse(wire_get_bytes(info, INFO_SHAPE), &spec.shape,
                                                              self.status):
        return status_fail(self.status, TF_DATA_LOSS, "%s", status_message(self.status))
    if not spec.is_composite:
        tie_to_graph(spec, self.graph, wire_get_bytes(info, TENSOR_INFO_NAME))
    list_tensor_names(&writer, info, 0)
    if keep_written(&writer, &names, self.arena, self.status):
        spec.tensor_names = names.data
    wire_writer_free(&writer)
    return spec.tensor_names != NULL


cdef bint relate_inputs(Reading* self, ModelSignature* signature) noexcept nogil:
    cdef HashMap inputs = hash_map_empty()
    cdef TensorSpec* spec
    cdef TensorSpec* same
    cdef int i
    if not allocated(hash_map_reserve(&inputs, signature.inputs.count), self.status):
        return False
    for i in range(signature.inputs.count):
        spec = tensor_spec_at(&signature.inputs, i)
        if spec.output.oper != NULL:
            spec.has_default = (op_type_is_placeholder(&spec.output.oper.type)
                                and strcmp(spec.output.oper.type.signature.name, "PlaceholderWithDefault") == 0)
            hash_map_put(&inputs, output_key(&spec.output), spec)
    for i in range(signature.outputs.count):
        spec = tensor_spec_at(&signature.outputs, i)
        same = <TensorSpec*>hash_map_get(&inputs, output_key(&spec.output))
        if same != NULL:
            spec.same_input = <int>(same - tensor_spec_at(&signature.inputs, 0))
    hash_map_free(&inputs)
    return True


cdef bint read_signature(Reading* self, Slice proto, void* item) noexcept nogil:
    cdef ModelSignature* signature = <ModelSignature*>item
    return (read_map(self, proto, SIGNATURE_INPUT, sizeof(TensorSpec), read_tensor_info, &signature.inputs)
            and read_map(self, proto, SIGNATURE_OUTPUT, sizeof(TensorSpec), read_tensor_info, &signature.outputs)
            and relate_inputs(self, signature))


cdef bint signatures_read(Slice meta_graph, Graph* graph, NamedList* signatures, Arena* arena,
                          Status* status) noexcept nogil:
    cdef Reading self = Reading(graph, arena, status)
    if not wire_is_valid(meta_graph):
        return damaged(&self)
    return (read_map(&self, meta_graph, META_GRAPH_SIGNATURE, sizeof(ModelSignature), read_signature, signatures)
            or status_prefix(status, "reading the signatures"))


cdef const ModelSignature* signatures_find(const NamedList* signatures, const char* key, Status* status) noexcept nogil:
    cdef const char* wanted = either(key == NULL, "serving_default", key)
    cdef int index = 0 if key == NULL and signatures.count == 1 else named_list_find(signatures, wanted)
    if index >= 0:
        return <const ModelSignature*>named_item(signatures, index)
    status_fail(status, TF_NOT_FOUND, "no signature '%s'", wanted)
    named_list_suggest(signatures, "model", status)
    return NULL


cdef bint tensor_spec_check_usable(const TensorSpec* spec, Status* status) noexcept nogil:
    if spec.is_composite:
        return status_fail(status, TF_UNIMPLEMENTED, "'%s' is a sparse or other composite value; give its parts to "
                           "TF_SessionRun: %s", spec.name, spec.tensor_names)
    return spec.output.oper != NULL or status_fail(
        status, TF_NOT_FOUND, "'%s' stands for the tensor '%s', which the graph lacks", spec.name, spec.tensor_names)
