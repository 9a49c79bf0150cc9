from libc.stdint cimport uint64_t, uint8_t

from tfc._runtime.core.base cimport Slice, slice_is


cdef extern from "formats/text_fields.h":
    ctypedef struct TextRow:
        uint8_t owner
        TextField field
    const TextRow text_rows[]
    const size_t text_row_count


cdef const TextField* text_field_named(int owner, Slice name) noexcept nogil:
    cdef size_t i
    for i in range(text_row_count):
        if text_rows[i].owner == owner and slice_is(name, text_rows[i].field.name):
            return &text_rows[i].field
    return NULL


cdef const TextField* text_field_numbered(int owner, uint64_t number) noexcept nogil:
    cdef size_t i
    for i in range(text_row_count):
        if text_rows[i].owner == owner and text_rows[i].field.number == number:
            return &text_rows[i].field
    return NULL
