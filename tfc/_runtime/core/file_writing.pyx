from libc.errno cimport EINTR, EINVAL, errno
from libc.stdint cimport uint64_t
from libc.stdio cimport rename
from posix.fcntl cimport O_CLOEXEC, O_CREAT, O_EXCL, O_TRUNC, O_WRONLY, open
from posix.unistd cimport close, fsync, unlink, write

from tfc._runtime.core.base cimport Slice, memory_alloc, memory_free, slice_make
from tfc._runtime.core.confinement cimport confinement_check
from tfc._runtime.core.file cimport File, file_close, file_open, file_read
from tfc._runtime.core.status cimport Status, allocated, status_from_errno


cdef extern from "<fcntl.h>" nogil:
    enum:
        AT_FDCWD, AT_SYMLINK_FOLLOW
    int linkat(int source_folder, const char* source, int target_folder, const char* target, int flags)

cdef enum:
    COPY_BYTES = 1 << 20


cdef bint open_for_writing(File* file, const char* path, int flags, Status* status) noexcept nogil:
    file[0] = File(path=path, descriptor=open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0o666), size=0)
    return file.descriptor >= 0 or status_from_errno(status, errno, path)


cdef bint file_create(File* file, const char* path, Status* status) noexcept nogil:
    return confinement_check(path, status) and open_for_writing(file, path, O_TRUNC, status)


cdef bint file_create_afresh(File* file, const char* path, Status* status) noexcept nogil:
    if not confinement_check(path, status):
        return False
    unlink(path)
    return open_for_writing(file, path, O_EXCL, status)


cdef bint file_append(File* file, Slice bytes, Status* status) noexcept nogil:
    cdef ssize_t count
    while bytes.size > 0:
        count = write(file.descriptor, bytes.data, bytes.size)
        if count >= 0:
            bytes = slice_make(bytes.data + count, bytes.size - count)
            file.size += count
        elif errno != EINTR:
            return status_from_errno(status, errno, file.path)
    return True


cdef bint file_sync(const File* file, Status* status) noexcept nogil:
    # EINVAL means that this kind of file has nothing to synchronise.
    return fsync(file.descriptor) == 0 or errno == EINVAL or status_from_errno(status, errno, file.path)


cdef bint file_finish(File* file, bint written, Status* status) noexcept nogil:
    if close(file.descriptor) != 0 and written:
        return status_from_errno(status, errno, file.path)
    return written


cdef bint file_write_durably(const char* path, Slice bytes, Status* status) noexcept nogil:
    cdef File file
    return (file_create_afresh(&file, path, status)
            and file_finish(&file, file_append(&file, bytes, status) and file_sync(&file, status), status))


cdef bint append_copy(File* target, const File* source, Status* status) noexcept nogil:
    cdef void* chunk = memory_alloc(COPY_BYTES)
    cdef bint copied = allocated(chunk != NULL, status)
    cdef size_t size
    while copied and target.size < source.size:
        size = min(source.size - target.size, <uint64_t>COPY_BYTES)
        copied = (file_read(source, target.size, size, chunk, status)
                  and file_append(target, slice_make(chunk, size), status))
    memory_free(chunk)
    return copied


cdef bint write_copy(const File* original, const char* target, Status* status) noexcept nogil:
    cdef File copy
    return (file_create_afresh(&copy, target, status)
            and file_finish(&copy, append_copy(&copy, original, status) and file_sync(&copy, status), status))


cdef bint file_copy(const char* source, const char* target, Status* status) noexcept nogil:
    cdef File original
    if not file_open(&original, source, status):
        return False
    try:
        return write_copy(&original, target, status)
    finally:
        file_close(&original)


cdef bint file_link_or_copy(const char* source, const char* target, Status* status) noexcept nogil:
    cdef File original
    if not file_open(&original, source, status):
        return False
    try:
        unlink(target)
        if linkat(AT_FDCWD, source, AT_FDCWD, target, AT_SYMLINK_FOLLOW) == 0:
            return file_sync(&original, status)
        return write_copy(&original, target, status)
    finally:
        file_close(&original)


cdef bint file_rename(const char* source, const char* target, Status* status) noexcept nogil:
    return rename(source, target) == 0 or status_from_errno(status, errno, target)
