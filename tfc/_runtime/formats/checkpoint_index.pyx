from libc.stdint cimport uint32_t, uint64_t
from libc.stdlib cimport qsort

from tfc._runtime.core.base cimport (
    WIRE_FIXED32, WIRE_VARINT, HashEntry, Slice, WireReader, WireType, WireWriter, arena_alloc, arena_copy, arena_free,
    hash_map_free, hash_map_get, hash_map_put, memory_alloc_zeroed, memory_free, slice_equal, slice_of, wire_append,
    wire_begin, wire_count, wire_end, wire_find, wire_get_bytes, wire_get_value, wire_put_bytes, wire_put_number,
    wire_reader, wire_writer, wire_writer_free, wire_written,
)
from tfc._runtime.core.file_writing cimport file_write_durably
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport Status, allocated, status_fail, status_out_of_memory
from tfc._runtime.formats.checkpoint cimport (
    BUNDLE_SHARD_COUNT, BUNDLE_VERSION, BUNDLE_VERSIONS, ENTRY_CRC, ENTRY_DTYPE, ENTRY_OFFSET, ENTRY_SHAPE, ENTRY_SHARD,
    ENTRY_SIZE, ENTRY_SLICE,
)
from tfc._runtime.formats.graph_def cimport VERSIONS_PRODUCER
from tfc._runtime.formats.sorted_table cimport TableRow, table_row_order
from tfc._runtime.formats.sorted_table_writer cimport table_write


cdef void put_unless_zero(WireWriter* writer, uint32_t field, WireType type, uint64_t value) noexcept nogil:
    if value != 0:
        wire_put_number(writer, field, type, value)


cdef WireWriter* new_value(NewIndex* self, Slice key, const IndexEntry* entry) noexcept nogil:
    cdef WireWriter* value = <WireWriter*>arena_alloc(&self.arena, 1, sizeof(WireWriter))
    key.data = arena_copy(&self.arena, key)
    if value == NULL or key.data == NULL or not hash_map_put(&self.values, key, value):
        return NULL
    put_unless_zero(value, ENTRY_DTYPE, WIRE_VARINT, entry.dtype)
    wire_put_bytes(value, ENTRY_SHAPE, entry.shape)
    put_unless_zero(value, ENTRY_SHARD, WIRE_VARINT, entry.shard)
    put_unless_zero(value, ENTRY_OFFSET, WIRE_VARINT, entry.place.offset)
    put_unless_zero(value, ENTRY_SIZE, WIRE_VARINT, entry.place.size)
    put_unless_zero(value, ENTRY_CRC, WIRE_FIXED32, entry.place.masked_crc)
    return value


cdef bint check_same_tensor(Slice listed, const IndexEntry* entry, Status* status) noexcept nogil:
    if wire_count(listed, ENTRY_SLICE) == 0 or wire_count(entry.slices, ENTRY_SLICE) == 0:
        return status_fail(status, TF_INVALID_ARGUMENT, "it is given twice")
    if (wire_get_value(listed, ENTRY_DTYPE) != <uint64_t>entry.dtype
            or not slice_equal(wire_get_bytes(listed, ENTRY_SHAPE), entry.shape)):
        return status_fail(status, TF_INVALID_ARGUMENT, "its slices disagree on its dtype or shape")
    return True


cdef bint index_add(NewIndex* self, Slice key, const IndexEntry* entry, Status* status) noexcept nogil:
    cdef WireWriter* value = <WireWriter*>hash_map_get(&self.values, key)
    cdef WireReader slices = wire_reader(entry.slices)
    if value == NULL:
        value = new_value(self, key, entry)
    elif not check_same_tensor(wire_written(value), entry, status):
        return False
    while value != NULL and wire_find(&slices, ENTRY_SLICE):
        wire_append(value, slices.whole)
    return allocated(value != NULL and not value.out_of_memory, status)


cdef void write_header(WireWriter* header, int shard_count) noexcept nogil:
    cdef size_t begun
    put_unless_zero(header, BUNDLE_SHARD_COUNT, WIRE_VARINT, shard_count)
    begun = wire_begin(header, BUNDLE_VERSIONS)
    wire_put_number(header, VERSIONS_PRODUCER, WIRE_VARINT, BUNDLE_VERSION)
    wire_end(header, begun)


cdef bint index_write(const NewIndex* self, int shard_count, const char* path, Status* status) noexcept nogil:
    cdef TableRow* rows = <TableRow*>memory_alloc_zeroed(self.values.count + 1, sizeof(TableRow))
    cdef WireWriter header = wire_writer(), file = wire_writer()
    cdef const HashEntry* entry
    cdef size_t i, count = 1
    try:
        write_header(&header, shard_count)
        if rows == NULL or header.out_of_memory:
            return status_out_of_memory(status)
        rows[0] = TableRow(key=slice_of(""), value=wire_written(&header))
        for i in range(self.values.capacity):
            entry = &self.values.entries[i]
            if entry.value != NULL:
                rows[count] = TableRow(key=entry.key, value=wire_written(<WireWriter*>entry.value))
                count += 1
        qsort(rows, count, sizeof(TableRow), table_row_order)
        return (allocated(table_write(rows, count, &file), status)
                and file_write_durably(path, wire_written(&file), status))
    finally:
        memory_free(rows)
        wire_writer_free(&header)
        wire_writer_free(&file)


cdef void index_free(NewIndex* self) noexcept nogil:
    cdef size_t i
    for i in range(self.values.capacity):
        if self.values.entries[i].value != NULL:
            wire_writer_free(<WireWriter*>self.values.entries[i].value)
    hash_map_free(&self.values)
    arena_free(&self.arena)
