from libc.stdint cimport uint32_t, uint8_t

from tfc._runtime.core.base cimport Slice, slice_make


cdef void reset_table(LzwReader* reader) noexcept nogil:
    reader.width = reader.literal_width + 1
    reader.next_code = (1 << reader.literal_width) + 2
    reader.code = -1


cdef void lzw_start(LzwReader* reader, int literal_width, Slice blocks) noexcept nogil:
    cdef int code
    reader.blocks, reader.block = blocks, slice_make(NULL, 0)
    reader.bits = reader.bit_count = 0
    reader.literal_width = literal_width
    for code in range(1 << literal_width):
        reader.entries[code] = LzwEntry(prefix=0, length=1, first=<uint8_t>code, last=<uint8_t>code)
    reset_table(reader)


cdef int read_code(LzwReader* reader) noexcept nogil:
    """-1 where the blocks end."""
    cdef Slice byte
    cdef int code
    while reader.bit_count < reader.width:
        if reader.block.size == 0 and not gif_take_block(&reader.blocks, &reader.block):
            return -1
        if not gif_take(&reader.block, 1, &byte):
            return -1
        reader.bits |= <uint32_t><uint8_t>byte.data[0] << reader.bit_count
        reader.bit_count += 8
    code = reader.bits & ((1 << reader.width) - 1)
    reader.bits >>= reader.width
    reader.bit_count -= reader.width
    return code


cdef int lzw_next(LzwReader* reader) noexcept nogil:
    cdef int reset = 1 << reader.literal_width, end = reset + 1, code = read_code(reader)
    cdef LzwEntry* added
    while code == reset:
        reset_table(reader)
        code = read_code(reader)
    if code < 0 or code == end or code > reader.next_code:
        return 0
    if reader.code >= 0 and reader.next_code < LZW_CODES:
        added = &reader.entries[reader.next_code]
        added.prefix = reader.code
        added.length = reader.entries[reader.code].length + 1
        added.first = reader.entries[reader.code].first
        added.last = reader.entries[code].first  # Last of all, since the code may be the very one being added.
        reader.next_code += 1
    elif code == reader.next_code:
        return 0
    if 1 << reader.width <= reader.next_code < LZW_CODES:
        reader.width += 1
    reader.code = code
    return reader.entries[code].length


cdef void lzw_expand(const LzwReader* reader, uint8_t* string) noexcept nogil:
    cdef const LzwEntry* entry = &reader.entries[reader.code]
    cdef int i
    for i in range(entry.length - 1, -1, -1):
        string[i] = entry.last
        entry = &reader.entries[entry.prefix]
