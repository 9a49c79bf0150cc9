from libc.stdint cimport uint32_t, uint64_t
from libc.stdio cimport snprintf
from libc.string cimport memcpy, memmove
from posix.dlfcn cimport RTLD_NOW, dlerror, dlopen, dlsym

from tfc._runtime.core.base cimport (
    Arena, Once, Slice, Vector, arena_free, crc32c_extend, crc32c_mask, run_once, saturating_add, slice_make, slice_of,
    vector_free, vector_reserve,
)
from tfc._runtime.core.file cimport File, file_close, file_open, file_read, path_join
from tfc._runtime.core.objects cimport OBJECT_INTERNAL, Object, object_new, object_release
from tfc._runtime.core.public_types cimport TF_DATA_LOSS, TF_FAILED_PRECONDITION, TF_OUT_OF_RANGE
from tfc._runtime.core.status cimport (
    Status, allocated, arena_new, either, status_fail, status_message, status_out_of_memory,
)


cdef enum:
    CHUNK_BYTES = 1 << 17
    LENGTH_BYTES = 8
    CHECKSUM_BYTES = 4

cdef enum:
    Z_OK = 0
    Z_STREAM_END = 1
    Z_MEM_ERROR = -4
    ZLIB_WINDOW_BITS = 15
    GZIP_WINDOW_BITS = 31

# zlib's z_stream.
cdef struct Inflation:
    const char* source
    unsigned int source_left
    unsigned long source_total
    char* target
    unsigned int target_left
    unsigned long target_total
    const char* message
    void* private_pointers[4]
    int data_type
    unsigned long private_words[2]

cdef struct Zlib:
    int (*begin)(Inflation* stream, int window_bits, const char* version, int stream_size) noexcept nogil
    int (*inflate)(Inflation* stream, int flush) noexcept nogil
    int (*reset)(Inflation* stream) noexcept nogil
    int (*end)(Inflation* stream) noexcept nogil

cdef struct RecordFile:
    Object header
    Arena arena
    File file
    bint is_open
    uint64_t file_offset
    Vector window  # Of the contents' bytes.
    size_t used  # Of the window.
    uint64_t record_offset  # In the contents.
    char* compressed  # NULL unless the file is.
    Inflation stream
    bint is_within_stream

cdef Once loading
cdef Zlib zlib
cdef char load_error[256]


cdef bint find_function(void* library, const char* name, void* place) noexcept nogil:
    cdef void* function = dlsym(library, name)
    memcpy(place, &function, sizeof(void*))
    return function != NULL


cdef void load_zlib() noexcept nogil:
    cdef void* library = dlopen("libz.so.1", RTLD_NOW)
    if not (library != NULL and find_function(library, "inflateInit2_", &zlib.begin)
            and find_function(library, "inflate", &zlib.inflate) and find_function(library, "inflateReset", &zlib.reset)
            and find_function(library, "inflateEnd", &zlib.end)):
        snprintf(load_error, sizeof(load_error), "%s", dlerror())


cdef bint begin_inflating(RecordFile* self, Compression compression, Status* status) noexcept nogil:
    cdef int window_bits = GZIP_WINDOW_BITS if compression == COMPRESSION_GZIP else ZLIB_WINDOW_BITS
    run_once(&loading, load_zlib)
    if zlib.end == NULL:
        return status_fail(status, TF_FAILED_PRECONDITION, "compressed records need the zlib library: install the "
                           "package zlib1g (Debian, Ubuntu) or zlib (others), and restart the program (%s)", load_error)
    self.compressed = <char*>arena_new(&self.arena, CHUNK_BYTES, 1, status)
    return self.compressed != NULL and allocated(zlib.begin(&self.stream, window_bits, "1", sizeof(Inflation)) == Z_OK,
                                                 status)


cdef bint damaged(const RecordFile* self, const char* fault, Status* status) noexcept nogil:
    return status_fail(status, TF_DATA_LOSS, "%s: the record at offset %lu %s", self.file.path, self.record_offset,
                       fault)


cdef bint read_chunk(RecordFile* self, char* target, size_t* size, Status* status) noexcept nogil:
    size[0] = min(self.file.size - self.file_offset, <uint64_t>CHUNK_BYTES)
    if not file_read(&self.file, self.file_offset, size[0], target, status):
        if status.code == TF_OUT_OF_RANGE:  # The file has shrunk, which must not pass for the end of the records.
            status.code = TF_DATA_LOSS
        return False
    self.file_offset += size[0]
    return True


cdef bint inflate_chunk(RecordFile* self, char* target, size_t* size, Status* status) noexcept nogil:
    """One stream may follow another. A fault is reported only after the bytes that came before it."""
    cdef Inflation* stream = &self.stream
    cdef int outcome
    stream.target, stream.target_left = target, CHUNK_BYTES
    while True:
        if stream.source_left == 0:
            if not read_chunk(self, self.compressed, size, status):
                return False
            stream.source, stream.source_left = self.compressed, <unsigned int>size[0]
            if size[0] == 0 and not self.is_within_stream:
                return True
        outcome = zlib.inflate(stream, 0)
        self.is_within_stream = outcome != Z_STREAM_END
        if outcome == Z_STREAM_END:
            zlib.reset(stream)
        size[0] = CHUNK_BYTES - stream.target_left
        if size[0] > 0:
            return True
        if outcome == Z_MEM_ERROR:
            return status_out_of_memory(status)
        if outcome not in (Z_OK, Z_STREAM_END):
            damaged(self, "cannot be decompressed", status)
            return status_fail(status, TF_DATA_LOSS, "%s: %s", status_message(status),
                               either(stream.message == NULL, "the file is cut short", stream.message))


cdef inline size_t bytes_at_hand(const RecordFile* self) noexcept nogil:
    return self.window.count - self.used


cdef bint fill_window(RecordFile* self, uint64_t wanted, Status* status) noexcept nogil:
    """Until that many bytes are at hand, or the contents end."""
    cdef size_t added = 1
    cdef char* target
    if bytes_at_hand(self) < wanted and self.used > 0:
        memmove(self.window.items, <char*>self.window.items + self.used, bytes_at_hand(self))
        self.window.count, self.used = bytes_at_hand(self), 0
    while bytes_at_hand(self) < wanted and added > 0:
        if not allocated(vector_reserve(&self.window, CHUNK_BYTES, 1), status):
            return False
        target = <char*>self.window.items + self.window.count
        if not (read_chunk(self, target, &added, status) if self.compressed == NULL
                else inflate_chunk(self, target, &added, status)):
            return False
        self.window.count += added
    return True


cdef bint take_checked(RecordFile* self, uint64_t size, Slice* taken, Status* status) noexcept nogil:
    """Bytes that are followed by their checksum."""
    cdef uint64_t total = saturating_add(size, CHECKSUM_BYTES)
    cdef bint may_fit = self.compressed != NULL or total <= self.file.size - self.file_offset + bytes_at_hand(self)
    cdef uint32_t checksum
    if may_fit and not fill_window(self, total, status):
        return False
    if bytes_at_hand(self) < total:
        return damaged(self, "is cut short", status)
    taken[0] = slice_make(<char*>self.window.items + self.used, size)
    self.used += total
    memcpy(&checksum, taken.data + size, CHECKSUM_BYTES)
    return checksum == crc32c_mask(crc32c_extend(0, taken.data, size)) or damaged(self, "fails its checksum", status)


cdef bint record_file_next(void* reader, Slice* record, Status* status) noexcept nogil:
    cdef RecordFile* self = <RecordFile*>reader
    cdef uint64_t length
    record[0] = slice_make(NULL, 0)
    if not fill_window(self, 1, status):
        return False
    if bytes_at_hand(self) == 0:
        return True
    if not take_checked(self, LENGTH_BYTES, record, status):
        return False
    memcpy(&length, record.data, LENGTH_BYTES)
    if not take_checked(self, length, record, status):
        return False
    self.record_offset += LENGTH_BYTES + length + 2 * CHECKSUM_BYTES
    return True


cdef bint skip_to(RecordFile* self, uint64_t offset, Status* status) noexcept nogil:
    cdef size_t skipped = 1
    self.record_offset = offset
    if self.compressed == NULL:
        self.file_offset = min(offset, self.file.size)
        return True
    while offset > 0 and skipped > 0:
        if not fill_window(self, 1, status):
            return False
        skipped = min(offset, <uint64_t>bytes_at_hand(self))
        self.used += skipped
        offset -= skipped
    return True


cdef void finalize(void* instance) noexcept nogil:
    cdef RecordFile* self = <RecordFile*>instance
    if self.compressed != NULL:
        zlib.end(&self.stream)
    if self.is_open:
        file_close(&self.file)
    vector_free(&self.window)
    arena_free(&self.arena)


cdef void* record_file_open(Slice path, Compression compression, uint64_t offset, Status* status) noexcept nogil:
    cdef RecordFile* self = <RecordFile*>object_new(sizeof(RecordFile), OBJECT_INTERNAL, finalize, status)
    cdef const char* kept_path
    if self == NULL:
        return NULL
    kept_path = path_join(path, "", slice_of(""), &self.arena, status)
    self.is_open = kept_path != NULL and file_open(&self.file, kept_path, status)
    if (self.is_open and (compression == COMPRESSION_NONE or begin_inflating(self, compression, status))
            and skip_to(self, offset, status)):
        return self
    object_release(self)
    return NULL
