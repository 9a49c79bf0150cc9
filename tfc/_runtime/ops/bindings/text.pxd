from libc.stdint cimport int32_t

from tfc._runtime.core.base cimport Slice, WireWriter


cdef extern from "base/text.h" nogil:
    enum:
        UTF8_INVALID
        LAST_CODE_POINT
    Slice text_from(Slice text, size_t offset)
    bint text_starts_with(Slice text, const char* prefix)
    size_t text_find(Slice text, Slice part)
    bint ascii_is_space(int code)
    bint ascii_is_digit(int code)
    bint ascii_is_letter(int code)
    Slice text_strip_front(Slice text)
    Slice text_strip(Slice text)
    void text_add(WireWriter* writer, const char* text)
    void text_add_byte(WireWriter* writer, char byte)
    void text_format(WireWriter* writer, const char* format, ...)
    bint text_to_integer(Slice text, bint is_signed, size_t size, void* value)
    bint text_to_real(Slice text, size_t size, void* value, WireWriter* scratch)
    bint utf8_is_continuation(char byte)
    int32_t utf8_take(Slice* text)
    void utf8_add(WireWriter* writer, int32_t code)
