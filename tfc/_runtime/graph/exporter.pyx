from libc.stdio cimport snprintf

from tfc._runtime.core.base cimport (
    WIRE_VARINT, WireReader, WireWriter, slice_of, vector_pointer, wire_append, wire_begin, wire_end, wire_next,
    wire_put_bytes, wire_put_number, wire_reader,
)
from tfc._runtime.formats.attr_value cimport attr_map_write
from tfc._runtime.formats.graph_def cimport (
    CONTROL_SLOT, GRAPH_LIBRARY, GRAPH_NODE, GRAPH_VERSIONS, LIBRARY_FUNCTION, NODE_ATTR, NODE_DEVICE, NODE_INPUT,
    NODE_NAME, NODE_OP, VERSIONS_MIN_CONSUMER, VERSIONS_PRODUCER, FunctionDef,
)
from tfc._runtime.graph.graph cimport Graph, Operation, TF_Output


cdef void write_input(WireWriter* writer, TF_Output source) noexcept nogil:
    cdef size_t begun = wire_begin(writer, NODE_INPUT)
    cdef char suffix[16]
    if source.index == CONTROL_SLOT:
        wire_append(writer, slice_of("^"))
    wire_append(writer, slice_of(source.oper.name))
    if source.index > 0:
        snprintf(suffix, sizeof(suffix), ":%d", source.index)
        wire_append(writer, slice_of(suffix))
    wire_end(writer, begun)


cdef void operation_write(WireWriter* writer, const Operation* operation) noexcept nogil:
    cdef WireReader original = wire_reader(operation.imported_from)
    cdef int i
    wire_put_bytes(writer, NODE_NAME, slice_of(operation.name))
    wire_put_bytes(writer, NODE_OP, slice_of(operation.type.signature.name))
    for i in range(operation.input_count + operation.control_count):
        write_input(writer, operation.inputs[i].source)
    if operation.device[0] != 0:
        wire_put_bytes(writer, NODE_DEVICE, slice_of(operation.device))
    attr_map_write(writer, NODE_ATTR, operation.attrs)
    while wire_next(&original):
        if original.number > NODE_ATTR:
            wire_append(writer, original.whole)


cdef void graph_write_versions(WireWriter* writer, const Graph* graph) noexcept nogil:
    if graph.producer != 0:
        wire_put_number(writer, VERSIONS_PRODUCER, WIRE_VARINT, graph.producer)
    if graph.min_consumer != 0:
        wire_put_number(writer, VERSIONS_MIN_CONSUMER, WIRE_VARINT, graph.min_consumer)


cdef void graph_write(WireWriter* writer, const Graph* graph) noexcept nogil:
    cdef size_t i, begun
    for i in range(graph.operations.count):
        begun = wire_begin(writer, GRAPH_NODE)
        operation_write(writer, <Operation*>vector_pointer(&graph.operations, i))
        wire_end(writer, begun)
    begun = wire_begin(writer, GRAPH_LIBRARY)
    for i in range(graph.functions.count):
        wire_put_bytes(writer, LIBRARY_FUNCTION, (<FunctionDef*>vector_pointer(&graph.functions, i)).proto)
    wire_end(writer, begun)
    begun = wire_begin(writer, GRAPH_VERSIONS)
    graph_write_versions(writer, graph)
    wire_end(writer, begun)
