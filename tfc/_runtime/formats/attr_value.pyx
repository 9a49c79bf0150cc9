from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from tfc._runtime.core.attribute cimport Attr, AttrMap, attr_allocate
from tfc._runtime.core.base cimport (
    WIRE_BYTES, WIRE_FIXED32, WIRE_VARINT, Arena, Slice, WireNumbers, WireReader, WireType, WireWriter, arena_copy,
    float_from_bits, float_to_bits, slice_make, slice_width, wire_append_number, wire_begin, wire_count, wire_end,
    wire_find, wire_get_bytes, wire_is_valid, wire_next, wire_next_number, wire_numbers, wire_put_bytes,
    wire_put_number, wire_reader, wire_writer, wire_writer_free, wire_written,
)
from tfc._runtime.core.public_types cimport (
    TF_ATTR_BOOL, TF_ATTR_FLOAT, TF_ATTR_FUNC, TF_ATTR_INT, TF_ATTR_SHAPE, TF_ATTR_TENSOR, TF_ATTR_TYPE,
    TF_INVALID_ARGUMENT, TF_AttrType,
)
from tfc._runtime.core.status cimport Status, allocated, arena_new, status_fail, status_prefix
from tfc._runtime.formats.fields cimport VALUE_LIST
from tfc._runtime.formats.tensor_proto cimport malformed, shape_proto_parse, shape_proto_write


cdef enum:
    MAX_NESTING = 32  # Of functions within the attributes of functions.
    # AttrValue numbers its fields as TF_AttrType does, plus this. So does its list, but for functions.
    FIRST_VALUE_FIELD = 2
    LIST_FUNCTIONS = 9


cdef uint32_t field_of(TF_AttrType type, bint is_list) noexcept nogil:
    return LIST_FUNCTIONS if is_list and type == TF_ATTR_FUNC else <int>type + FIRST_VALUE_FIELD


cdef WireType encoding_of(TF_AttrType type) noexcept nogil:
    if type in (TF_ATTR_INT, TF_ATTR_BOOL, TF_ATTR_TYPE):
        return WIRE_VARINT
    return WIRE_FIXED32 if type == TF_ATTR_FLOAT else WIRE_BYTES


cdef void store_number(Attr* attr, int index, uint64_t value) noexcept nogil:
    if attr.type == TF_ATTR_FLOAT:
        attr.values.floats[index] = float_from_bits(<uint32_t>value)
    elif attr.type == TF_ATTR_TYPE:
        attr.values.ints[index] = <int32_t>value
    else:
        attr.values.ints[index] = value != 0 if attr.type == TF_ATTR_BOOL else value


cdef bint store_bytes(Attr* attr, int index, Slice bytes, int depth, Arena* arena, Status* status) noexcept nogil:
    if attr.type == TF_ATTR_SHAPE:
        return shape_proto_parse(bytes, &attr.values.shapes[index], status)
    if attr.type == TF_ATTR_FUNC:
        attr.values.functions[index].name = wire_get_bytes(bytes, FUNCTION_REF_NAME)
        return parse_map(bytes, FUNCTION_REF_ATTRS, True, &attr.values.functions[index].attrs, depth + 1, arena, status)
    attr.values.strings[index] = bytes
    return attr.type != TF_ATTR_TENSOR or wire_is_valid(bytes) or malformed(status, "TensorProto")


cdef bint parse_numbers(Slice proto, TF_AttrType type, Attr* attr, Arena* arena, Status* status) noexcept nogil:
    cdef WireNumbers counted = wire_numbers(proto, field_of(type, True), encoding_of(type))
    cdef WireNumbers numbers = counted
    cdef int64_t count = 0
    cdef int i
    while wire_next_number(&counted):
        count += 1
    if counted.fields.malformed:
        return malformed(status, "AttrValue")
    if not attr_allocate(attr, type if count else TF_ATTR_INT, True, count, arena, status):
        return False
    for i in range(attr.count):
        wire_next_number(&numbers)
        store_number(attr, i, numbers.value)
    return True


cdef bint parse_list(Slice proto, Attr* attr, int depth, Arena* arena, Status* status) noexcept nogil:
    cdef WireReader reader = wire_reader(proto)
    cdef TF_AttrType type = TF_ATTR_INT
    cdef int i
    while wire_next(&reader):
        if FIRST_VALUE_FIELD <= reader.number <= LIST_FUNCTIONS:
            type = TF_ATTR_FUNC if reader.number == LIST_FUNCTIONS else <TF_AttrType>(reader.number - FIRST_VALUE_FIELD)
    if reader.malformed:
        return malformed(status, "AttrValue")
    if encoding_of(type) != WIRE_BYTES:
        return parse_numbers(proto, type, attr, arena, status)
    if not attr_allocate(attr, type, True, wire_count(proto, field_of(type, True)), arena, status):
        return False
    reader = wire_reader(proto)
    for i in range(attr.count):
        wire_find(&reader, field_of(type, True))
        if not store_bytes(attr, i, reader.bytes, depth, arena, status):
            return False
    return True


cdef bint parse_value(Slice proto, Attr* attr, int depth, Arena* arena, Status* status) noexcept nogil:
    cdef WireReader reader = wire_reader(proto)
    cdef WireReader chosen = reader
    while wire_next(&reader):
        if reader.number <= field_of(TF_ATTR_FUNC, False):
            chosen = reader
    if reader.malformed:
        return malformed(status, "AttrValue")
    if chosen.number == 0:
        return attr_allocate(attr, TF_ATTR_INT, False, 0, arena, status)
    if chosen.number == VALUE_LIST:
        return parse_list(chosen.bytes, attr, depth, arena, status)
    if not attr_allocate(attr, <TF_AttrType>(chosen.number - FIRST_VALUE_FIELD), False, 1, arena, status):
        return False
    if chosen.type != encoding_of(attr.type):
        return malformed(status, "AttrValue")
    if chosen.type == WIRE_BYTES:
        return store_bytes(attr, 0, chosen.bytes, depth, arena, status)
    store_number(attr, 0, chosen.value)
    return True


cdef bint parse_map(Slice message, uint32_t field, bint keep_annotations, AttrMap* attrs, int depth, Arena* arena,
                    Status* status) noexcept nogil:
    cdef WireReader reader = wire_reader(message)
    cdef Attr* attr
    if depth > MAX_NESTING:
        return status_fail(status, TF_INVALID_ARGUMENT, "attributes are nested more than %d deep", MAX_NESTING)
    attrs.count = 0
    attrs.items = <Attr*>arena_new(arena, wire_count(message, field), sizeof(Attr), status)
    if attrs.items == NULL:
        return False
    while wire_find(&reader, field):
        reader.malformed = not wire_is_valid(reader.bytes)
        attr = &attrs.items[attrs.count]
        attr.name = wire_get_bytes(reader.bytes, MAP_KEY)
        if keep_annotations or attr.name.size == 0 or attr.name.data[0] != c"_":
            if not parse_value(wire_get_bytes(reader.bytes, MAP_VALUE), attr, depth, arena, status):
                return status_prefix(status, "attribute '%.*s'", slice_width(attr.name), attr.name.data)
            attrs.count += 1
    return not reader.malformed or malformed(status, "map of attributes")


cdef bint attr_value_parse(Slice proto, Attr* attr, Arena* arena, Status* status) noexcept nogil:
    return parse_value(proto, attr, 0, arena, status)


cdef bint attr_map_parse(Slice message, uint32_t field, bint keep_annotations, AttrMap* attrs, Arena* arena,
                         Status* status) noexcept nogil:
    return parse_map(message, field, keep_annotations, attrs, 0, arena, status)


cdef uint64_t number_at(const Attr* attr, int index) noexcept nogil:
    return float_to_bits(attr.values.floats[index]) if attr.type == TF_ATTR_FLOAT else <uint64_t>attr.values.ints[index]


cdef void write_one(WireWriter* writer, const Attr* attr, int index) noexcept nogil:
    cdef uint32_t field = field_of(attr.type, attr.is_list)
    cdef size_t begun
    if encoding_of(attr.type) != WIRE_BYTES:
        wire_put_number(writer, field, encoding_of(attr.type), number_at(attr, index))
    elif attr.type == TF_ATTR_SHAPE:
        begun = wire_begin(writer, field)
        shape_proto_write(writer, &attr.values.shapes[index])
        wire_end(writer, begun)
    elif attr.type == TF_ATTR_FUNC:
        begun = wire_begin(writer, field)
        wire_put_bytes(writer, FUNCTION_REF_NAME, attr.values.functions[index].name)
        attr_map_write(writer, FUNCTION_REF_ATTRS, attr.values.functions[index].attrs)
        wire_end(writer, begun)
    else:
        wire_put_bytes(writer, field, attr.values.strings[index])


cdef void attr_value_write(WireWriter* writer, const Attr* attr) noexcept nogil:
    cdef size_t begun = wire_begin(writer, VALUE_LIST) if attr.is_list else 0
    cdef size_t packed
    cdef int i
    if attr.is_list and attr.count > 0 and encoding_of(attr.type) != WIRE_BYTES:
        packed = wire_begin(writer, field_of(attr.type, True))
        for i in range(attr.count):
            wire_append_number(writer, encoding_of(attr.type), number_at(attr, i))
        wire_end(writer, packed)
    else:
        for i in range(attr.count):
            write_one(writer, attr, i)
    if attr.is_list:
        wire_end(writer, begun)


cdef void attr_map_write(WireWriter* writer, uint32_t field, AttrMap attrs) noexcept nogil:
    cdef size_t entry, value
    cdef int i
    for i in range(attrs.count):
        entry = wire_begin(writer, field)
        wire_put_bytes(writer, MAP_KEY, attrs.items[i].name)
        value = wire_begin(writer, MAP_VALUE)
        attr_value_write(writer, &attrs.items[i])
        wire_end(writer, value)
        wire_end(writer, entry)


cdef bint attr_map_copy(AttrMap attrs, AttrMap* copy, Arena* arena, Status* status) noexcept nogil:
    cdef WireWriter writer = wire_writer()
    cdef const char* kept
    attr_map_write(&writer, FUNCTION_REF_ATTRS, attrs)
    kept = NULL if writer.out_of_memory else arena_copy(arena, wire_written(&writer))
    try:
        return allocated(kept != NULL, status) and attr_map_parse(slice_make(kept, writer.bytes.count),
                                                                  FUNCTION_REF_ATTRS, True, copy, arena, status)
    finally:
        wire_writer_free(&writer)
