from tfc._runtime.core.attribute cimport Attr
from tfc._runtime.core.base cimport (
    Arena, Slice, WireReader, WireWriter, arena_empty, arena_free, slice_equal, slice_make, slice_width, wire_append,
    wire_get_bytes, wire_next, wire_reader, wire_writer, wire_writer_free,
)
from tfc._runtime.core.objects cimport OBJECT_INTERNAL, object_new, object_release
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport Status, arena_text, status_fail
from tfc._runtime.formats.attr_value cimport MAP_KEY, MAP_VALUE, attr_value_parse
from tfc._runtime.formats.fields cimport FUNCTION_ATTR, fields_pass_on, keep_written, map_entry_write
from tfc._runtime.formats.graph_def cimport FunctionBody, function_body_parse, function_def_parse


cdef void finalize(void* instance) noexcept nogil:
    arena_free(&(<Function*>instance).arena)


cdef bint parse(Function* function, Slice proto, Status* status) noexcept nogil:
    cdef const char* copy = arena_text(&function.arena, proto, status)
    cdef Arena scratch = arena_empty()
    cdef FunctionBody body
    try:
        return (copy != NULL
                and function_def_parse(slice_make(copy, proto.size), &function.definition, &function.arena, status)
                and function_body_parse(&function.definition, &body, &scratch, status))
    finally:
        arena_free(&scratch)


cdef Function* function_new(Slice proto, Status* status) noexcept nogil:
    cdef Function* function = <Function*>object_new(sizeof(Function), OBJECT_INTERNAL, finalize, status)
    if function == NULL or parse(function, proto, status):
        return function
    object_release(function)
    return NULL


cdef bint is_attr(const WireReader* field, Slice name) noexcept nogil:
    return field.number == FUNCTION_ATTR and slice_equal(wire_get_bytes(field.bytes, MAP_KEY), name)


cdef bint function_get_attr(const Function* function, Slice name, Slice* value, Status* status) noexcept nogil:
    cdef WireReader reader = wire_reader(function.definition.proto)
    cdef bint found = False
    while wire_next(&reader):
        if is_attr(&reader, name):
            found = True
            value[0] = wire_get_bytes(reader.bytes, MAP_VALUE)
    return found or status_fail(status, TF_INVALID_ARGUMENT, "function '%s' has no attribute '%.*s'",
                                function.definition.signature.name, slice_width(name), name.data)


cdef void write_with_attr(WireWriter* writer, Slice proto, Slice name, Slice value) noexcept nogil:
    """Keeps the fields in order, as function_defs_match expects."""
    cdef WireReader reader = wire_reader(proto)
    while wire_next(&reader):
        if reader.number <= FUNCTION_ATTR and not is_attr(&reader, name):
            wire_append(writer, reader.whole)
    map_entry_write(writer, FUNCTION_ATTR, name, value)
    fields_pass_on(writer, proto, FUNCTION_ATTR)


cdef bint function_set_attr(Function* function, Slice name, Slice value, Status* status) noexcept nogil:
    cdef WireWriter writer = wire_writer()
    cdef Arena scratch = arena_empty()
    cdef Attr parsed
    cdef Slice kept
    try:
        if not attr_value_parse(value, &parsed, &scratch, status):
            return False
        write_with_attr(&writer, function.definition.proto, name, value)
        if not keep_written(&writer, &kept, &function.arena, status):
            return False
        function.definition.proto = kept
        return True
    finally:
        wire_writer_free(&writer)
        arena_free(&scratch)
