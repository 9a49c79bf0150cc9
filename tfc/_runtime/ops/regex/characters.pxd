# Translating the parts of a pattern that match one character: literals, escapes and classes.

from libc.stdint cimport int32_t

from tfc._runtime.core.base cimport Slice, WireWriter
from tfc._runtime.core.status cimport Status


cdef enum:
    # No pattern matches a byte that is part of no character. PCRE2 sees such a byte as this code point plus its value.
    STRAY_BYTE_BASE = 0x10ff00

cdef struct Dialect:
    bint avoids_stray_bytes
    bint has_script_extensions

cdef struct PatternReader:
    Slice rest
    size_t size  # Of the whole pattern.
    Dialect dialect
    WireWriter* translated
    Status* status

# Moves past this text if it comes next.
cdef extern bint pattern_take(PatternReader* reader, const char* text) noexcept nogil

# Fails, saying what was found and where.
cdef extern bint pattern_refuse(PatternReader* reader, const char* fault) noexcept nogil

# A backslash is not special to this.
cdef extern bint pattern_take_plain_character(PatternReader* reader, int32_t* code) noexcept nogil
cdef extern void pattern_add_character(PatternReader* reader, int32_t code) noexcept nogil

# Translates a character, a dot or a class.
cdef extern bint pattern_translate_set(PatternReader* reader, bint ignores_case) noexcept nogil
