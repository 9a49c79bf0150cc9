from libc.stdint cimport uint32_t
from libc.stdio cimport snprintf

from tfc._runtime.core.attribute cimport Attr, AttrMap
from tfc._runtime.core.base cimport (
    WIRE_VARINT, HashEntry, Slice, WireReader, WireWriter, slice_is, slice_make, slice_of, vector_pointer, wire_append,
    wire_begin, wire_end, wire_find, wire_put_bytes, wire_put_number, wire_reader,
)
from tfc._runtime.core.public_types cimport TF_ATTR_STRING
from tfc._runtime.core.status cimport either
from tfc._runtime.formats.attr_value cimport MAP_KEY, MAP_VALUE, attr_map_write
from tfc._runtime.formats.fields cimport (
    GRAPH_DEBUG_INFO, LIBRARY_GRADIENT, VALUE_LIST, VALUE_STRING, fields_pass_on, map_entry_write,
)
from tfc._runtime.formats.graph_def cimport (
    CONTROL_SLOT, GRAPH_LIBRARY, GRAPH_NODE, GRAPH_VERSIONS, LIBRARY_FUNCTION, NODE_ATTR, NODE_DEVICE, NODE_INPUT,
    NODE_NAME, NODE_OP, VERSIONS_MIN_CONSUMER, VERSIONS_PRODUCER, FunctionDef,
)
from tfc._runtime.graph.graph cimport Graph, Operation, TF_Output
from tfc._runtime.graph.operation cimport colocation_leader


cdef void write_scoped(WireWriter* writer, uint32_t field, Slice text, size_t at, Slice scope) noexcept nogil:
    cdef size_t begun = wire_begin(writer, field)
    wire_append(writer, slice_make(text.data, at))
    wire_append(writer, scope)
    wire_append(writer, slice_make(text.data + at, text.size - at))
    wire_end(writer, begun)


cdef void input_write(WireWriter* writer, TF_Output source, Slice scope) noexcept nogil:
    cdef size_t begun = wire_begin(writer, NODE_INPUT)
    cdef char suffix[16]
    if source.index == CONTROL_SLOT:
        wire_append(writer, slice_of("^"))
    wire_append(writer, scope)
    wire_append(writer, slice_of(source.oper.name))
    if source.index > 0:
        snprintf(suffix, sizeof(suffix), ":%d", source.index)
        wire_append(writer, slice_of(suffix))
    wire_end(writer, begun)


cdef void write_attr_in_scope(WireWriter* writer, const Attr* attr, Slice scope) noexcept nogil:
    cdef size_t entry = wire_begin(writer, NODE_ATTR)
    cdef size_t value, items
    cdef Slice text
    cdef int i
    wire_put_bytes(writer, MAP_KEY, attr.name)
    value = wire_begin(writer, MAP_VALUE)
    items = wire_begin(writer, VALUE_LIST) if attr.is_list else 0
    for i in range(attr.count):
        text = attr.values.strings[i]
        write_scoped(writer, VALUE_STRING, text, text.size - colocation_leader(text).size if attr.is_list else 0, scope)
    if attr.is_list:
        wire_end(writer, items)
    wire_end(writer, value)
    wire_end(writer, entry)


cdef void operation_write_details(WireWriter* writer, const Operation* operation, Slice scope) noexcept nogil:
    cdef Attr* attr
    cdef int i
    if operation.device[0] != 0:
        wire_put_bytes(writer, NODE_DEVICE, slice_of(operation.device))
    for i in range(operation.attrs.count):
        attr = &operation.attrs.items[i]
        if (scope.size > 0 and attr.type == TF_ATTR_STRING
                and slice_is(attr.name, either(attr.is_list, "_class", "frame_name"))):
            write_attr_in_scope(writer, attr, scope)
        else:
            attr_map_write(writer, NODE_ATTR, AttrMap(items=attr, count=1))
    fields_pass_on(writer, operation.imported_from, NODE_ATTR)


cdef void operation_write_in_scope(WireWriter* writer, const Operation* operation, Slice scope) noexcept nogil:
    cdef int i
    write_scoped(writer, NODE_NAME, slice_of(operation.name), 0, scope)
    wire_put_bytes(writer, NODE_OP, slice_of(operation.type.signature.name))
    for i in range(operation.input_count + operation.control_count):
        input_write(writer, operation.inputs[i].source, scope)
    operation_write_details(writer, operation, scope)


cdef void operation_write(WireWriter* writer, const Operation* operation) noexcept nogil:
    operation_write_in_scope(writer, operation, slice_of(""))


cdef void pass_on_imported(WireWriter* writer, const Graph* graph, uint32_t part, uint32_t last_known) noexcept nogil:
    cdef WireReader reader
    cdef size_t i
    for i in range(graph.imports.count):
        reader = wire_reader((<Slice*>graph.imports.items)[i])
        while wire_find(&reader, part):
            fields_pass_on(writer, reader.bytes, last_known)


cdef void graph_write_versions(WireWriter* writer, const Graph* graph) noexcept nogil:
    if graph.producer != 0:
        wire_put_number(writer, VERSIONS_PRODUCER, WIRE_VARINT, graph.producer)
    if graph.min_consumer != 0:
        wire_put_number(writer, VERSIONS_MIN_CONSUMER, WIRE_VARINT, graph.min_consumer)
    pass_on_imported(writer, graph, GRAPH_VERSIONS, VERSIONS_MIN_CONSUMER)


cdef void graph_write_library(WireWriter* writer, const Graph* graph) noexcept nogil:
    cdef size_t i, begun = wire_begin(writer, GRAPH_LIBRARY)
    cdef const HashEntry* gradient
    for i in range(graph.functions.count):
        wire_put_bytes(writer, LIBRARY_FUNCTION, (<FunctionDef*>vector_pointer(&graph.functions, i)).proto)
    for i in range(graph.gradients.capacity):
        gradient = &graph.gradients.entries[i]
        if gradient.value != NULL:
            map_entry_write(writer, LIBRARY_GRADIENT, gradient.key, slice_of(<const char*>gradient.value))
    pass_on_imported(writer, graph, GRAPH_LIBRARY, LIBRARY_GRADIENT)
    wire_end(writer, begun)


cdef void graph_write(WireWriter* writer, const Graph* graph) noexcept nogil:
    cdef size_t i, begun
    for i in range(graph.operations.count):
        begun = wire_begin(writer, GRAPH_NODE)
        operation_write(writer, <Operation*>vector_pointer(&graph.operations, i))
        wire_end(writer, begun)
    graph_write_library(writer, graph)
    begun = wire_begin(writer, GRAPH_VERSIONS)
    graph_write_versions(writer, graph)
    wire_end(writer, begun)
    for i in range(graph.imports.count):  # Stack traces are left out, since imports may have renamed their nodes.
        fields_pass_on(writer, (<Slice*>graph.imports.items)[i], GRAPH_DEBUG_INFO)
