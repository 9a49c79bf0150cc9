# AttrValue, and maps of them. What is parsed points into the message, which must outlive it.

from libc.stdint cimport uint32_t

from tfc._runtime.core.attribute cimport Attr, AttrMap
from tfc._runtime.core.base cimport Arena, Slice, WireWriter
from tfc._runtime.core.status cimport Status


cdef enum:
    MAP_KEY = 1  # The fields of an entry of any protobuf map.
    MAP_VALUE = 2
    FUNCTION_REF_NAME = 1  # The fields of a NameAttrList.
    FUNCTION_REF_ATTRS = 2

# Leaves the attribute's name alone. An empty list comes out as a list of ints.
cdef extern bint attr_value_parse(Slice proto, Attr* attr, Arena* arena, Status* status) noexcept nogil

# Reads the map in one field of a message. Names that start with "_" are only annotations, and can be left out.
cdef extern bint attr_map_parse(Slice message, uint32_t field, bint keep_annotations, AttrMap* attrs, Arena* arena,
                                Status* status) noexcept nogil

# A copy that lies wholly in the arena. Its empty lists have lost their types.
cdef extern bint attr_map_copy(AttrMap attrs, AttrMap* copy, Arena* arena, Status* status) noexcept nogil

cdef extern void attr_value_write(WireWriter* writer, const Attr* attr) noexcept nogil
cdef extern void attr_map_write(WireWriter* writer, uint32_t field, AttrMap attrs) noexcept nogil
