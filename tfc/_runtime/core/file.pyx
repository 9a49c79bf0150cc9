from libc.errno cimport EINTR, ENOENT, ENOTDIR, errno
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport strlen
from posix.fcntl cimport O_CLOEXEC, O_NONBLOCK, O_RDONLY, open
from posix.stat cimport S_ISREG, fstat, struct_stat
from posix.unistd cimport F_OK, access, close, pread

from tfc._runtime.core.base cimport (
    Arena, Slice, copy_bytes, counter_store, crc32c_concatenate, crc32c_extend, divide_up, memory_alloc,
    memory_alloc_zeroed, memory_free, memory_prefault, parallel_for, slice_make,
)
from tfc._runtime.core.confinement cimport confinement_check
from tfc._runtime.core.public_types cimport TF_FAILED_PRECONDITION, TF_INVALID_ARGUMENT, TF_OUT_OF_RANGE
from tfc._runtime.core.status cimport Status, allocated, arena_new, status_fail, status_from_errno, status_out_of_memory


cdef enum:
    CHUNK_BYTES = 128 << 10  # Small enough to be still in the cache when it is checksummed.
    ENDED_EARLY = -1  # In place of an errno.

cdef struct ChunkedRead:
    const File* file
    uint64_t offset
    size_t size
    char* data
    uint32_t* crcs
    int64_t error


cdef const char* path_join(Slice first, const char* separator, Slice last, Arena* arena, Status* status) noexcept nogil:
    cdef size_t middle = strlen(separator), size = first.size + middle + last.size
    cdef char* path = <char*>arena_new(arena, size + 1, 1, status)
    if path == NULL:
        return NULL
    copy_bytes(path, first.data, first.size)
    copy_bytes(path + first.size, separator, middle)
    copy_bytes(path + first.size + middle, last.data, last.size)
    if strlen(path) != size:
        status_fail(status, TF_INVALID_ARGUMENT, "the path that starts with '%s' holds a NUL", path)
        return NULL
    return path


cdef bint path_may_exist(const char* path) noexcept nogil:
    return access(path, F_OK) == 0 or errno not in (ENOENT, ENOTDIR)


cdef bint file_open(File* file, const char* path, Status* status) noexcept nogil:
    cdef struct_stat facts
    if not confinement_check(path, status):
        return False
    file.path = path
    file.descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)  # Opening a pipe would otherwise wait.
    if file.descriptor < 0:
        return status_from_errno(status, ENOENT if errno == ENOTDIR else errno, path)
    if fstat(file.descriptor, &facts) != 0:
        status_from_errno(status, errno, path)
    elif not S_ISREG(facts.st_mode):
        status_fail(status, TF_FAILED_PRECONDITION, "%s: not a regular file", path)
    else:
        file.size = facts.st_size
        return True
    file_close(file)
    return False


cdef void file_close(File* file) noexcept nogil:
    close(file.descriptor)


cdef bint file_check_range(const File* file, uint64_t offset, uint64_t size, Status* status) noexcept nogil:
    return (offset <= file.size and size <= file.size - offset) or status_fail(
        status, TF_OUT_OF_RANGE, "%s: cut short: it has %lu bytes, but should have %lu at offset %lu", file.path,
        file.size, size, offset)


cdef int read_fully(const File* file, uint64_t offset, size_t size, char* data) noexcept nogil:
    """Returns 0, an errno or ENDED_EARLY."""
    cdef size_t done = 0
    cdef ssize_t count
    while done < size:
        count = pread(file.descriptor, data + done, size - done, offset + done)
        if count > 0:
            done += count
        elif count == 0:
            return ENDED_EARLY
        elif errno != EINTR:
            return errno
    return 0


cdef bint check_read(const File* file, int error, Status* status) noexcept nogil:
    if error == ENDED_EARLY:
        return status_fail(status, TF_OUT_OF_RANGE, "%s: cut short while it was being read", file.path)
    return error == 0 or status_from_errno(status, error, file.path)


cdef bint file_read(const File* file, uint64_t offset, size_t size, void* data, Status* status) noexcept nogil:
    return check_read(file, read_fully(file, offset, size, <char*>data), status)


cdef size_t chunk_size(const ChunkedRead* job, size_t chunk) noexcept nogil:
    return min(<size_t>CHUNK_BYTES, job.size - chunk * CHUNK_BYTES)


cdef void read_chunks(void* argument, size_t begin, size_t end, int thread) noexcept nogil:
    cdef ChunkedRead* job = <ChunkedRead*>argument
    cdef size_t chunk, start
    cdef int error
    for chunk in range(begin, end):
        start = chunk * CHUNK_BYTES
        memory_prefault(job.data + start, chunk_size(job, chunk))
        error = read_fully(job.file, job.offset + start, chunk_size(job, chunk), job.data + start)
        if error != 0:
            counter_store(&job.error, error)
            return
        job.crcs[chunk] = crc32c_extend(0, job.data + start, chunk_size(job, chunk))


cdef bint file_read_with_crc(const File* file, uint64_t offset, size_t size, void* data, int threads, uint32_t* crc,
                             Status* status) noexcept nogil:
    cdef size_t chunk, chunks = divide_up(size, CHUNK_BYTES)
    cdef ChunkedRead job = ChunkedRead(file=file, offset=offset, size=size, data=<char*>data,
                                       crcs=<uint32_t*>memory_alloc_zeroed(chunks, sizeof(uint32_t)), error=0)
    if job.crcs == NULL:
        return status_out_of_memory(status)
    parallel_for(threads, chunks, CHUNK_BYTES, read_chunks, &job)
    crc[0] = job.crcs[0] if chunks else 0
    for chunk in range(1, chunks):
        crc[0] = crc32c_concatenate(crc[0], job.crcs[chunk], chunk_size(&job, chunk))
    memory_free(job.crcs)
    return check_read(file, <int>job.error, status)


cdef bint file_read_whole(const char* path, Slice* contents, Status* status) noexcept nogil:
    cdef File file
    cdef void* data
    cdef bint succeeded
    if not file_open(&file, path, status):
        return False
    data = memory_alloc(file.size)
    succeeded = allocated(data != NULL, status) and file_read(&file, 0, file.size, data, status)
    file_close(&file)
    if succeeded:
        contents[0] = slice_make(data, file.size)
    else:
        memory_free(data)
    return succeeded
