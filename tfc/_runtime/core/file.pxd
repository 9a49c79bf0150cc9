# Reading regular files. Nothing is mapped, so a file that changes later cannot disturb what was read from it.

from libc.stdint cimport uint32_t, uint64_t

from tfc._runtime.core.base cimport Arena, Slice
from tfc._runtime.core.status cimport Status


cdef struct File:
    const char* path  # Borrowed.
    int descriptor
    uint64_t size

# A NUL-terminated path in the arena, or NULL. TF_INVALID_ARGUMENT if a part holds a NUL.
cdef extern const char* path_join(Slice first, const char* separator, Slice last, Arena* arena,
                                  Status* status) noexcept nogil

# False only if it is certain that nothing has this path.
cdef extern bint path_may_exist(const char* path) noexcept nogil

# Failures name the path. Only a file that opened needs closing.
cdef extern bint file_open(File* file, const char* path, Status* status) noexcept nogil
cdef extern void file_close(File* file) noexcept nogil

# TF_OUT_OF_RANGE unless the file reaches to the end of these bytes.
cdef extern bint file_check_range(const File* file, uint64_t offset, uint64_t size, Status* status) noexcept nogil

# Fills `data` or fails. Several threads may read one file at once.
cdef extern bint file_read(const File* file, uint64_t offset, size_t size, void* data, Status* status) noexcept nogil

# The same on several threads, also giving the CRC-32C of the bytes.
cdef extern bint file_read_with_crc(const File* file, uint64_t offset, size_t size, void* data, int threads,
                                    uint32_t* crc, Status* status) noexcept nogil

# On success the caller frees the contents with memory_free.
cdef extern bint file_read_whole(const char* path, Slice* contents, Status* status) noexcept nogil
