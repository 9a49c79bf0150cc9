from libc.stdint cimport uint32_t, uint8_t

from tfc._runtime.core.base cimport (
    WIRE_FIXED32, WIRE_VARINT, Slice, WireWriter, crc32c_extend, crc32c_mask, slice_make, wire_append,
    wire_append_number, wire_writer, wire_writer_free, wire_written,
)
from tfc._runtime.formats.sorted_table cimport TABLE_HANDLE_BYTES, TABLE_UNCOMPRESSED, TableRow, table_magic


cdef enum:
    BLOCK_BYTES = 256 << 10  # A block ends with the row that brings it to this size.
    ROWS_PER_RESTART = 16

cdef struct Block:
    WireWriter rows
    WireWriter restarts  # The offsets of the rows, after the first, whose keys are stored in full.


cdef size_t shared_length(Slice a, Slice b) noexcept nogil:
    cdef size_t length = 0
    while length < min(a.size, b.size) and a.data[length] == b.data[length]:
        length += 1
    return length


cdef void restart(Block* block) noexcept nogil:
    if block.rows.bytes.count > 0:
        wire_append_number(&block.restarts, WIRE_FIXED32, block.rows.bytes.count)


cdef void add_row(Block* block, size_t shared, Slice key, Slice value) noexcept nogil:
    wire_append_number(&block.rows, WIRE_VARINT, shared)
    wire_append_number(&block.rows, WIRE_VARINT, key.size - shared)
    wire_append_number(&block.rows, WIRE_VARINT, value.size)
    wire_append(&block.rows, slice_make(key.data + shared, key.size - shared))
    wire_append(&block.rows, value)


cdef size_t block_size(const Block* block) noexcept nogil:
    return block.rows.bytes.count + block.restarts.bytes.count + 2 * sizeof(uint32_t)


cdef void move_into(WireWriter* file, WireWriter* part) noexcept nogil:
    wire_append(file, wire_written(part))
    discard(part, file)


cdef void discard(WireWriter* part, WireWriter* file) noexcept nogil:
    file.out_of_memory = file.out_of_memory or part.out_of_memory
    wire_writer_free(part)
    part[0] = wire_writer()


cdef void finish_block(Block* block, WireWriter* file, WireWriter* handle) noexcept nogil:
    """Moves the block into the file, and appends its offset and size to the handle."""
    cdef size_t offset = file.bytes.count, restart_count = 1 + block.restarts.bytes.count // sizeof(uint32_t)
    cdef uint8_t compression = TABLE_UNCOMPRESSED
    wire_append_number(handle, WIRE_VARINT, offset)
    wire_append_number(handle, WIRE_VARINT, block_size(block))
    move_into(file, &block.rows)
    wire_append_number(file, WIRE_FIXED32, 0)
    move_into(file, &block.restarts)
    wire_append_number(file, WIRE_FIXED32, restart_count)
    wire_append(file, slice_make(&compression, 1))
    if not file.out_of_memory:
        wire_append_number(file, WIRE_FIXED32, crc32c_mask(
            crc32c_extend(0, wire_written(file).data + offset, file.bytes.count - offset)))


cdef void write_separator(WireWriter* separator, Slice key, const TableRow* following) noexcept nogil:
    """The key, or a shorter one that lies after it and before the following row, if there is one."""
    cdef const uint8_t* bytes = <const uint8_t*>key.data
    cdef size_t kept = 0
    cdef uint8_t raised
    if following != NULL:
        kept = shared_length(key, following.key)
        if kept < key.size and bytes[kept] + 1 >= <uint8_t>following.key.data[kept]:
            kept = key.size
    while kept < key.size and bytes[kept] == 0xff:
        kept += 1
    wire_append(separator, slice_make(key.data, kept))
    if kept < key.size:
        raised = bytes[kept] + 1
        wire_append(separator, slice_make(&raised, 1))


cdef bint table_write(const TableRow* rows, size_t count, WireWriter* file) noexcept nogil:
    cdef Block block = Block(rows=wire_writer(), restarts=wire_writer()), index = block
    cdef WireWriter handles = wire_writer(), separator = wire_writer()
    cdef size_t i, first = 0
    for i in range(count):
        if (i - first) % ROWS_PER_RESTART == 0:
            restart(&block)
            add_row(&block, 0, rows[i].key, rows[i].value)
        else:
            add_row(&block, shared_length(rows[i - 1].key, rows[i].key), rows[i].key, rows[i].value)
        if block_size(&block) >= BLOCK_BYTES or i + 1 == count:
            first = i + 1
            finish_block(&block, file, &handles)
            write_separator(&separator, rows[i].key, &rows[first] if first < count else NULL)
            restart(&index)
            add_row(&index, 0, wire_written(&separator), wire_written(&handles))
            discard(&separator, file)
            discard(&handles, file)
    finish_block(&block, file, &handles)  # The meta block is empty.
    finish_block(&index, file, &handles)
    while handles.bytes.count < TABLE_HANDLE_BYTES and not handles.out_of_memory:
        wire_append_number(&handles, WIRE_VARINT, 0)
    move_into(file, &handles)
    wire_append(file, table_magic())
    return not file.out_of_memory
