from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.stdio cimport snprintf

from tfc._runtime.core.base cimport (
    WIRE_FIXED32, WIRE_VARINT, Slice, WireWriter, crc32c_extend, crc32c_mask, memory_alloc, memory_free, saturating_add,
    slice_make, wire_append, wire_append_number, wire_take, wire_writer, wire_writer_free, wire_written,
)
from tfc._runtime.core.dtype cimport OBJECT_TYPES, dtype_in, dtype_name
from tfc._runtime.core.file cimport File, file_check_range, file_close, file_open, file_read, file_read_with_crc
from tfc._runtime.core.file_writing cimport file_append
from tfc._runtime.core.public_types cimport TF_DATA_LOSS, TF_FLOAT, TF_STRING, TF_UNIMPLEMENTED, TF_DataType, TF_TString
from tfc._runtime.core.shape cimport shape_text
from tfc._runtime.core.status cimport Status, allocated, status_fail, status_out_of_memory
from tfc._runtime.core.tensor cimport (
    Tensor, storage_new, string_assign, tensor_allocate_data, tensor_bytes, tensor_release, tensor_string,
)


cdef ShardSuffix shard_suffix(int shard, int shard_count) noexcept nogil:
    cdef ShardSuffix suffix
    snprintf(suffix.chars, sizeof(suffix.chars), "data-%05d-of-%05d", shard, shard_count)
    return suffix


cdef bint check_storable(TF_DataType dtype, Status* status) noexcept nogil:
    return not dtype_in(dtype, OBJECT_TYPES) or status_fail(
        status, TF_UNIMPLEMENTED, "stored %s tensors are not supported", dtype_name(dtype))


cdef uint32_t crc_with_length(uint32_t crc, uint64_t length) noexcept nogil:
    return crc32c_extend(crc, &length, sizeof(uint64_t) if length >> 32 else sizeof(uint32_t))


cdef bint damaged(const File* file, Status* status) noexcept nogil:
    return status_fail(status, TF_DATA_LOSS, "%s: damaged: the tensor does not match its checksum", file.path)


cdef bint read_numbers(const File* file, ShardEntry entry, int threads, Tensor* tensor, Status* status) noexcept nogil:
    cdef uint32_t crc
    return (file_read_with_crc(file, entry.offset, entry.size, tensor.data, threads, &crc, status)
            and (crc32c_mask(crc) == entry.masked_crc or damaged(file, status)))


cdef bint find_text(Slice stored, int64_t count, uint32_t masked_crc, Slice* text) noexcept nogil:
    """Strings are stored as all their lengths, a checksum of those, and their text. False if any is damaged."""
    cdef uint64_t length, checksum, total = 0
    cdef uint32_t crc = 0
    cdef int64_t _
    text[0] = stored
    for _ in range(count):
        if not wire_take(text, WIRE_VARINT, &length):
            return False
        crc = crc_with_length(crc, length)
        total = saturating_add(total, length)
    return (wire_take(text, WIRE_FIXED32, &checksum) and checksum == crc32c_mask(crc) and total == text.size
            and crc32c_mask(crc32c_extend(crc, text.data - sizeof(uint32_t), sizeof(uint32_t) + total)) == masked_crc)


cdef bint read_strings(const File* file, ShardEntry entry, Tensor* tensor, Status* status) noexcept nogil:
    cdef void* stored = memory_alloc(entry.size)
    cdef Slice text, lengths = slice_make(stored, entry.size)
    cdef uint64_t length
    cdef int64_t i
    try:
        if not (allocated(stored != NULL, status) and file_read(file, entry.offset, entry.size, stored, status)):
            return False
        if not find_text(lengths, tensor.size, entry.masked_crc, &text):
            return damaged(file, status)
        for i in range(tensor.size):
            wire_take(&lengths, WIRE_VARINT, &length)
            if not string_assign(<TF_TString*>tensor.data + i, slice_make(text.data, length), status):
                return False
            text.data += length
        return True
    finally:
        memory_free(stored)


cdef bint allocate_with_room_to_pack(Tensor* tensor, Status* status) noexcept nogil:
    cdef size_t spare = tensor_bytes(tensor) // 32
    tensor.storage = storage_new(tensor.dtype, tensor.size, tensor_bytes(tensor) + spare, status)
    if tensor.storage == NULL:
        return False
    tensor.data, tensor.storage.bytes, tensor.storage.spare_bytes = tensor.storage.data, tensor_bytes(tensor), spare
    return True


cdef bint shard_read(const char* path, ShardEntry entry, int threads, Tensor* tensor, Status* status) noexcept nogil:
    cdef bint succeeded, holds_strings = tensor.dtype == TF_STRING
    cdef File file
    if not check_storable(tensor.dtype, status):
        return False
    if entry.size < <uint64_t>tensor.size if holds_strings else entry.size != tensor_bytes(tensor):
        return status_fail(status, TF_DATA_LOSS, "the index is damaged: %s%s cannot take %lu bytes",
                           dtype_name(tensor.dtype), shape_text(&tensor.shape).chars, entry.size)
    if not file_open(&file, path, status):
        return False
    if not file_check_range(&file, entry.offset, entry.size, status):
        succeeded = False
    elif tensor.dtype == TF_FLOAT and tensor.shape.rank > 1:
        succeeded = allocate_with_room_to_pack(tensor, status) and read_numbers(&file, entry, threads, tensor, status)
    else:
        succeeded = tensor_allocate_data(tensor, status) and (
            read_strings(&file, entry, tensor, status) if holds_strings
            else read_numbers(&file, entry, threads, tensor, status))
    file_close(&file)
    if not succeeded:
        tensor_release(tensor)
    return succeeded


cdef bint append_strings(File* file, const Tensor* tensor, uint32_t* crc, Status* status) noexcept nogil:
    cdef WireWriter stored = wire_writer()
    cdef size_t length_bytes
    cdef int64_t i
    for i in range(tensor.size):
        wire_append_number(&stored, WIRE_VARINT, tensor_string(tensor, i).size)
        crc[0] = crc_with_length(crc[0], tensor_string(tensor, i).size)
    length_bytes = stored.bytes.count
    wire_append_number(&stored, WIRE_FIXED32, crc32c_mask(crc[0]))
    for i in range(tensor.size):
        wire_append(&stored, tensor_string(tensor, i))
    try:
        if stored.out_of_memory:
            return status_out_of_memory(status)
        crc[0] = crc32c_extend(crc[0], wire_written(&stored).data + length_bytes, stored.bytes.count - length_bytes)
        return file_append(file, wire_written(&stored), status)
    finally:
        wire_writer_free(&stored)


cdef bint append_numbers(File* file, const Tensor* tensor, uint32_t* crc, Status* status) noexcept nogil:
    crc[0] = crc32c_extend(crc[0], tensor.data, tensor_bytes(tensor))
    return file_append(file, slice_make(tensor.data, tensor_bytes(tensor)), status)


cdef bint shard_append(File* file, const Tensor* tensor, ShardEntry* entry, Status* status) noexcept nogil:
    cdef uint64_t offset = file.size
    cdef uint32_t crc = 0
    if not (check_storable(tensor.dtype, status)
            and (append_strings(file, tensor, &crc, status) if tensor.dtype == TF_STRING
                 else append_numbers(file, tensor, &crc, status))):
        return False
    entry[0] = ShardEntry(offset=offset, size=file.size - offset, masked_crc=crc32c_mask(crc))
    return True
