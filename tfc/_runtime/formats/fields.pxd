# More of the field numbers of GraphDef and its parts, and helpers for writing messages.

from libc.stdint cimport uint32_t

from tfc._runtime.core.base cimport (
    Arena, Slice, WireReader, WireWriter, arena_copy, slice_make, wire_append, wire_begin, wire_end, wire_next,
    wire_put_bytes, wire_reader, wire_written,
)
from tfc._runtime.core.status cimport Status, allocated
from tfc._runtime.formats.attr_value cimport MAP_KEY, MAP_VALUE


cdef enum:
    NODE_FULL_TYPE = 7
    GRAPH_DEBUG_INFO = 5
    LIBRARY_GRADIENT = 2  # A GradientDef has the fields of a map's entry.
    VERSIONS_BAD_CONSUMER = 3

cdef enum:
    FUNCTION_SIGNATURE = 1
    FUNCTION_NODE = 3
    FUNCTION_RESULT = 4
    FUNCTION_ATTR = 5
    FUNCTION_CONTROL_RESULT = 6
    FUNCTION_ARG_ATTRS = 7
    FUNCTION_LAST_MAP = 8

cdef enum:
    VALUE_LIST = 1
    VALUE_STRING = 2

cdef enum:
    OP_LIST_OP = 1
    OP_NAME = 1
    OP_INPUT = 2
    OP_OUTPUT = 3
    OP_ATTR = 4
    OP_SUMMARY = 5
    OP_DESCRIPTION = 6
    OP_IS_STATEFUL = 17
    OP_CONTROL_OUTPUT = 20

cdef enum:
    ARG_NAME = 1
    ARG_DESCRIPTION = 2
    ARG_TYPE = 3
    ARG_TYPE_ATTR = 4
    ARG_NUMBER_ATTR = 5
    ARG_TYPE_LIST_ATTR = 6
    ARG_IS_REF = 16

cdef enum:
    ATTR_NAME = 1
    ATTR_TYPE = 2
    ATTR_DEFAULT = 3
    ATTR_DESCRIPTION = 4
    ATTR_HAS_MINIMUM = 5
    ATTR_MINIMUM = 6
    ATTR_ALLOWED = 7

cdef inline void map_entry_write(WireWriter* writer, uint32_t field, Slice key, Slice value) noexcept nogil:
    cdef size_t begun = wire_begin(writer, field)
    wire_put_bytes(writer, MAP_KEY, key)
    wire_put_bytes(writer, MAP_VALUE, value)
    wire_end(writer, begun)

# Copies the fields whose numbers are above `last_known`.
cdef inline void fields_pass_on(WireWriter* writer, Slice message, uint32_t last_known) noexcept nogil:
    cdef WireReader reader = wire_reader(message)
    while wire_next(&reader):
        if reader.number > last_known:
            wire_append(writer, reader.whole)

# Copies what was written into the arena, with a NUL after it.
cdef inline bint keep_written(const WireWriter* writer, Slice* kept, Arena* arena, Status* status) noexcept nogil:
    kept[0] = slice_make(NULL if writer.out_of_memory else arena_copy(arena, wire_written(writer)), writer.bytes.count)
    return allocated(kept.data != NULL, status)
