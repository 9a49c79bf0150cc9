from tfc._runtime.core.attribute cimport attrs_find
from tfc._runtime.core.base cimport (
    WIRE_VARINT, Slice, WireReader, WireWriter, arena_copy, hash_map_get, hash_map_put, slice_make, slice_of,
    wire_begin, wire_end, wire_find, wire_get_bytes, wire_is_valid_with, wire_put_number, wire_reader, wire_writer,
    wire_writer_free, wire_written,
)
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_of_rank
from tfc._runtime.core.status cimport Status, allocated, arena_new, status_ok
from tfc._runtime.formats.fields cimport fields_pass_on
from tfc._runtime.formats.tensor_proto cimport malformed, shape_proto_parse, shape_proto_write
from tfc._runtime.graph.graph cimport Graph, Operation, TF_Output
from tfc._runtime.graph.request cimport output_key
from tfc._runtime.ops.registry cimport op_type_is


cdef enum:
    HANDLE_IS_SET = 1
    HANDLE_TENSOR = 2
    HANDLE_TENSOR_SHAPE = 1
    HANDLE_TENSOR_DTYPE = 2
    MAX_HOPS = 16  # Keeps building a long chain linear.

cdef struct Entry:
    TF_Output output  # The key points here.
    Slice proto


cdef bint check_proto(Slice proto, Status* status) noexcept nogil:
    cdef WireReader tensors = wire_reader(proto)
    cdef Shape shape
    if not wire_is_valid_with(proto, 1 << HANDLE_TENSOR):
        return malformed(status, "HandleData")
    while wire_find(&tensors, HANDLE_TENSOR):
        if not shape_proto_parse(wire_get_bytes(tensors.bytes, HANDLE_TENSOR_SHAPE), &shape, status):
            return False
    return True


cdef bint handle_data_set(TF_Output output, Slice proto, Status* status) noexcept nogil:
    cdef Graph* graph = output.oper.graph
    cdef Entry* entry
    if not check_proto(proto, status):
        return False
    entry = <Entry*>arena_new(&graph.arena, 1, sizeof(Entry), status)
    if entry == NULL:
        return False
    entry[0] = Entry(output=output, proto=slice_make(arena_copy(&graph.arena, proto), proto.size))
    return allocated(entry.proto.data != NULL and hash_map_put(&graph.handle_data, output_key(&entry.output), entry),
                     status)


cdef void write_shape(WireWriter* writer, const Shape* shape) noexcept nogil:
    cdef size_t begun = wire_begin(writer, HANDLE_TENSOR_SHAPE)
    shape_proto_write(writer, shape)
    wire_end(writer, begun)


cdef bint handle_data_set_shape(TF_Output output, const Shape* shape, Status* status) noexcept nogil:
    cdef WireWriter writer = wire_writer()
    cdef size_t tensor = wire_begin(&writer, HANDLE_TENSOR)
    write_shape(&writer, shape)
    wire_end(&writer, tensor)
    try:
        return allocated(not writer.out_of_memory, status) and handle_data_set(output, wire_written(&writer), status)
    finally:
        wire_writer_free(&writer)


cdef const Entry* find_entry(TF_Output* output) noexcept nogil:
    """Moves back through the ops that pass a handle on, until an entry is found."""
    cdef const Entry* entry
    cdef int _hop
    for _hop in range(MAX_HOPS):
        if output.oper.graph != NULL:  # Else it is still being imported.
            entry = <const Entry*>hash_map_get(&output.oper.graph.handle_data, output_key(output))
            if entry != NULL:
                return entry
        if not (op_type_is(&output.oper.type, "Identity") or op_type_is(&output.oper.type, "Enter")
                or op_type_is(&output.oper.type, "Switch")):
            break
        output[0] = output.oper.inputs[0].source
    return NULL


cdef const Shape* declared_shape(const Operation* operation) noexcept nogil:
    if operation.is_generic or not op_type_is(&operation.type, "VarHandleOp"):
        return NULL
    return attrs_find(operation.attrs, slice_of("shape")).values.shapes


cdef bint handle_data_write(WireWriter* writer, TF_Output output) noexcept nogil:
    cdef const Entry* entry = find_entry(&output)
    cdef size_t tensor
    if entry != NULL:
        wire_put_number(writer, HANDLE_IS_SET, WIRE_VARINT, True)
        fields_pass_on(writer, entry.proto, HANDLE_IS_SET)
        return True
    if declared_shape(output.oper) == NULL:
        return False
    wire_put_number(writer, HANDLE_IS_SET, WIRE_VARINT, True)
    tensor = wire_begin(writer, HANDLE_TENSOR)
    write_shape(writer, declared_shape(output.oper))
    wire_put_number(writer, HANDLE_TENSOR_DTYPE, WIRE_VARINT,
                    attrs_find(output.oper.attrs, slice_of("dtype")).values.ints[0])
    wire_end(writer, tensor)
    return True


cdef Shape handle_data_shape(TF_Output output) noexcept nogil:
    cdef const Entry* entry = find_entry(&output)
    cdef Shape shape = shape_of_rank(UNKNOWN)
    cdef Status checked_before = status_ok()
    cdef WireReader tensors
    if entry == NULL:
        return shape if declared_shape(output.oper) == NULL else declared_shape(output.oper)[0]
    tensors = wire_reader(entry.proto)
    if wire_find(&tensors, HANDLE_TENSOR):
        shape_proto_parse(wire_get_bytes(tensors.bytes, HANDLE_TENSOR_SHAPE), &shape, &checked_before)
    return shape
