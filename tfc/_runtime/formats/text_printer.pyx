from libc.stdint cimport uint32_t, uint64_t
from libc.stdio cimport snprintf
from libc.string cimport memcpy, strchr

from tfc._runtime.core.base cimport (
    WIRE_BYTES, Slice, WireReader, WireWriter, float_from_bits, slice_make, slice_of, wire_append, wire_next,
    wire_reader, wire_take, wire_writer, wire_writer_free,
)
from tfc._runtime.core.status cimport either
from tfc._runtime.formats.text_schema cimport (
    MAX_TEXT_DEPTH, TEXT_DOUBLE, TEXT_FIRST_MESSAGE, TEXT_FLOAT, TEXT_STRING, TEXT_UINT, TextField, TextType,
    text_field_numbered, text_wire_type,
)


cdef void put(WireWriter* text, const char* words) noexcept nogil:
    wire_append(text, slice_of(words))


cdef void start_line(WireWriter* text, int depth, const char* first, const char* second) noexcept nogil:
    cdef int _level
    for _level in range(depth):
        put(text, "  ")
    put(text, first)
    put(text, second)


cdef void print_string(WireWriter* text, Slice bytes) noexcept nogil:
    cdef char escape[8]
    cdef size_t i
    put(text, "\"")
    for i in range(bytes.size):
        if c" " <= bytes.data[i] <= c"~" and bytes.data[i] not in (c'"', c"\\"):
            wire_append(text, slice_make(bytes.data + i, 1))
        else:
            snprintf(escape, sizeof(escape), "\\%03o", <unsigned char>bytes.data[i])
            put(text, escape)
    put(text, "\"\n")


cdef void print_number(WireWriter* text, int type, uint64_t value) noexcept nogil:
    cdef const TextField* choice = text_field_numbered(type, value)
    cdef char digits[32]
    cdef double real
    cdef char* comma
    if type in (TEXT_FLOAT, TEXT_DOUBLE):
        memcpy(&real, &value, sizeof(real))
        snprintf(digits, sizeof(digits), either(type == TEXT_FLOAT, "%.9g", "%.17g"),
                 float_from_bits(<uint32_t>value) if type == TEXT_FLOAT else real)
        comma = strchr(digits, c",")  # From the host's locale.
        if comma != NULL:
            comma[0] = c"."
    else:
        snprintf(digits, sizeof(digits), either(type == TEXT_UINT, "%lu", "%ld"), value)
    put(text, <const char*>&digits[0] if choice == NULL else choice.name)
    put(text, "\n")


cdef void print_field(WireWriter* text, const WireReader* reader, const TextField* field, int depth) noexcept nogil:
    cdef Slice packed = reader.bytes
    cdef uint64_t value
    if field.type >= TEXT_FIRST_MESSAGE:
        start_line(text, depth, field.name, " {\n")
        print_message(text, reader.bytes, field.type, depth + 1)
        start_line(text, depth, "}", "\n")
    elif field.type == TEXT_STRING:
        start_line(text, depth, field.name, ": ")
        print_string(text, reader.bytes)
    elif reader.type != WIRE_BYTES:
        start_line(text, depth, field.name, ": ")
        print_number(text, field.type, reader.value)
    else:
        while packed.size > 0 and wire_take(&packed, text_wire_type(field.type), &value):
            start_line(text, depth, field.name, ": ")
            print_number(text, field.type, value)


cdef void print_message(WireWriter* text, Slice proto, int type, int depth) noexcept nogil:
    cdef WireReader reader = wire_reader(proto)
    cdef const TextField* field
    cdef char note[64]
    while wire_next(&reader):
        field = text_field_numbered(type, reader.number)
        if field != NULL and depth < MAX_TEXT_DEPTH:
            print_field(text, &reader, field, depth)
        else:
            snprintf(note, sizeof(note), "# field %u, of %zu bytes", reader.number, reader.whole.size)
            start_line(text, depth, note, "\n")


cdef char* text_print(Slice proto, TextType type, size_t* length) noexcept nogil:
    cdef WireWriter text = wire_writer()
    print_message(&text, proto, type, 0)
    wire_append(&text, slice_make("", 1))
    if length != NULL:
        length[0] = 0 if text.out_of_memory else text.bytes.count - 1
    if text.out_of_memory:
        wire_writer_free(&text)
        return NULL
    return <char*>text.bytes.items
