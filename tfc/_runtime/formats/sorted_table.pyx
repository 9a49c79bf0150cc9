from libc.stdint cimport uint32_t, uint64_t
from libc.stdlib cimport bsearch
from libc.string cimport memcpy

from tfc._runtime.core.base cimport (
    WIRE_VARINT, Arena, Slice, Vector, arena_alloc, copy_bytes, crc32c_extend, crc32c_mask, saturating_add,
    slice_compare, slice_equal, slice_make, slice_of, vector_empty, vector_free, vector_push, wire_take,
)
from tfc._runtime.core.public_types cimport TF_DATA_LOSS, TF_UNIMPLEMENTED
from tfc._runtime.core.status cimport Status, status_fail, status_out_of_memory


cdef enum:
    MAGIC_BYTES = 8
    FOOTER_BYTES = TABLE_HANDLE_BYTES + MAGIC_BYTES
    MOST_KEY_EXPANSION = 64  # Writers spell out every sixteenth key.
    BLOCK_TRAILER_BYTES = 5  # The kind of compression, then a checksum of the block and that byte.


cdef bint damaged(Status* status, const char* symptom) noexcept nogil:
    return status_fail(status, TF_DATA_LOSS, "damaged: %s", symptom)


cdef uint32_t fixed32_at(const char* bytes) noexcept nogil:
    cdef uint32_t value
    memcpy(&value, bytes, sizeof(value))
    return value


cdef bint take_block(Slice file, Slice* handle, Slice* block, Status* status) noexcept nogil:
    """Consumes a handle, which is an offset and a size, and verifies the block that it refers to."""
    cdef uint64_t offset, size
    if not (wire_take(handle, WIRE_VARINT, &offset) and wire_take(handle, WIRE_VARINT, &size)
            and saturating_add(saturating_add(offset, size), BLOCK_TRAILER_BYTES) <= file.size):
        return damaged(status, "a block lies outside the file")
    block[0] = slice_make(file.data + offset, size)
    if crc32c_mask(crc32c_extend(0, block.data, size + 1)) != fixed32_at(block.data + size + 1):
        return damaged(status, "a block does not match its checksum")
    return block.data[size] == TABLE_UNCOMPRESSED or status_fail(status, TF_UNIMPLEMENTED,
                                                                 "compressed blocks are not supported")


cdef bint append_rows(Slice block, Vector* rows, Arena* arena, Status* status) noexcept nogil:
    """A key is stored as how much it shares with the one before, and the rest. Search aids end the block."""
    cdef uint64_t shared, fresh, value_size, aid_bytes = sizeof(uint32_t)
    cdef uint64_t shareable = MOST_KEY_EXPANSION * block.size
    cdef Slice previous = slice_of("")
    cdef TableRow* row
    cdef char* key
    if block.size >= aid_bytes:
        aid_bytes += fixed32_at(block.data + block.size - aid_bytes) * sizeof(uint32_t)
    if aid_bytes > block.size:
        return damaged(status, "a block is too short")
    block.size -= aid_bytes
    while block.size > 0:
        if not (wire_take(&block, WIRE_VARINT, &shared) and wire_take(&block, WIRE_VARINT, &fresh)
                and wire_take(&block, WIRE_VARINT, &value_size) and shared <= previous.size
                and saturating_add(fresh, value_size) <= block.size):
            return damaged(status, "a row does not fit its block")
        if shared > shareable:
            return damaged(status, "the keys of a block expand beyond reason")
        shareable -= shared
        key = <char*>arena_alloc(arena, shared + fresh + 1, 1)
        row = NULL if key == NULL else <TableRow*>vector_push(rows, sizeof(TableRow))
        if row == NULL:
            return status_out_of_memory(status)
        copy_bytes(key, previous.data, shared)
        copy_bytes(key + shared, block.data, fresh)
        previous = row.key = slice_make(key, shared + fresh)
        row.value = slice_make(block.data + fresh, value_size)
        block = slice_make(block.data + fresh + value_size, block.size - fresh - value_size)
        if rows.count > 1 and table_row_order(row - 1, row) >= 0:
            return damaged(status, "the keys are out of order")
    return True


cdef int table_row_order(const void* a, const void* b) noexcept nogil:
    return slice_compare((<const TableRow*>a).key, (<const TableRow*>b).key)


cdef bint table_parse(Slice file, Vector* rows, Arena* arena, Status* status) noexcept nogil:
    cdef Vector index = vector_empty()
    cdef Slice footer, block
    cdef size_t unread = file.size
    cdef size_t i
    if file.size < FOOTER_BYTES or not slice_equal(slice_make(file.data + file.size - MAGIC_BYTES, MAGIC_BYTES),
                                                   table_magic()):
        return status_fail(status, TF_DATA_LOSS, "cut short, or not the index of a checkpoint")
    footer = slice_make(file.data + file.size - FOOTER_BYTES, TABLE_HANDLE_BYTES)
    try:
        if not (take_block(file, &footer, &block, status) and take_block(file, &footer, &block, status)
                and append_rows(block, &index, arena, status)):
            return False
        for i in range(index.count):
            if not (take_block(file, &(<TableRow*>index.items)[i].value, &block, status)
                    and (block.size <= unread or damaged(status, "blocks overlap"))
                    and append_rows(block, rows, arena, status)):
                return False
            unread -= block.size
        return True
    finally:
        vector_free(&index)


cdef const TableRow* table_find(const Vector* rows, Slice key) noexcept nogil:
    cdef TableRow wanted = TableRow(key=key, value=key)
    if rows.count == 0:
        return NULL
    return <const TableRow*>bsearch(&wanted, rows.items, rows.count, sizeof(TableRow), table_row_order)
