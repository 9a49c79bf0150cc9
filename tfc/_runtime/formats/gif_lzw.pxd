# The compressed pixels of a GIF's frame: LZW codes of growing width, in a chain of blocks of up to 255 bytes.

from libc.stdint cimport uint16_t, uint32_t, uint8_t

from tfc._runtime.core.base cimport Slice, slice_make


cdef enum:
    LZW_CODES = 1 << 12

# A code's string is the string of its prefix, and then its last byte.
cdef struct LzwEntry:
    uint16_t prefix
    uint16_t length
    uint8_t first
    uint8_t last

cdef struct LzwReader:
    Slice blocks  # Those that are not yet begun.
    Slice block  # What is left of the current one.
    uint32_t bits
    int bit_count
    int literal_width
    int width
    int next_code
    int code  # The latest, or -1 while the table is fresh.
    LzwEntry entries[LZW_CODES]

# `literal_width` is at most 8.
cdef extern void lzw_start(LzwReader* reader, int literal_width, Slice blocks) noexcept nogil

# Reads a code and returns the length of its string, below LZW_CODES, or 0 if the data end or are damaged.
cdef extern int lzw_next(LzwReader* reader) noexcept nogil

# Writes out the latest code's string.
cdef extern void lzw_expand(const LzwReader* reader, uint8_t* string) noexcept nogil

# Moves `size` bytes from the front of the input. False, changing nothing, if it has fewer.
cdef inline bint gif_take(Slice* input, size_t size, Slice* taken) noexcept nogil:
    if input.size < size:
        return False
    taken[0] = slice_make(input.data, size)
    input[0] = slice_make(input.data + size, input.size - size)
    return True

# The next block of a chain, which an empty one ends.
cdef inline bint gif_take_block(Slice* input, Slice* block) noexcept nogil:
    return gif_take(input, 1, block) and gif_take(input, <uint8_t>block.data[0], block)
