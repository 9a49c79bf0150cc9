# The names that protobuf's text format gives to the fields of the messages that tfc prints or reads as text.

from libc.stdint cimport uint64_t, uint8_t

from tfc._runtime.core.base cimport WIRE_BYTES, WIRE_FIXED32, WIRE_FIXED64, WIRE_VARINT, Slice, WireType


cdef extern from "formats/text_schema.h":
    ctypedef enum TextType:
        TEXT_STRING, TEXT_INT, TEXT_UINT, TEXT_BOOL, TEXT_FLOAT, TEXT_DOUBLE, TEXT_CHOICE, TEXT_DTYPE, TEXT_VISIBILITY
        TEXT_FIRST_MESSAGE, TEXT_GRAPH, TEXT_FUNCTION, TEXT_VALUE, TEXT_API_DEFS
    ctypedef struct TextField:
        uint8_t type  # A TextType.
        uint8_t number
        const char* name

cdef enum:
    MAX_TEXT_DEPTH = 100

# A field of a message, or a value of an enumeration. NULL if it has no such one.
cdef extern const TextField* text_field_named(int owner, Slice name) noexcept nogil
cdef extern const TextField* text_field_numbered(int owner, uint64_t number) noexcept nogil

cdef inline WireType text_wire_type(int type) noexcept nogil:
    if type == TEXT_STRING or type >= TEXT_FIRST_MESSAGE:
        return WIRE_BYTES
    return WIRE_FIXED32 if type == TEXT_FLOAT else WIRE_FIXED64 if type == TEXT_DOUBLE else WIRE_VARINT
