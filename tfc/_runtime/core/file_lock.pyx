from libc.errno cimport EINTR, errno
from posix.stat cimport fstat, struct_stat
from posix.unistd cimport unlink

from tfc._runtime.core.file cimport File, file_close
from tfc._runtime.core.file_writing cimport file_create
from tfc._runtime.core.folders cimport path_leads_to
from tfc._runtime.core.status cimport Status


cdef extern from "<sys/file.h>" nogil:
    enum:
        LOCK_EX, LOCK_UN
    int flock(int descriptor, int operation)


cdef bint file_lock(File* lock, const char* path, Status* status) noexcept nogil:
    cdef struct_stat facts
    while file_create(lock, path, status):
        while flock(lock.descriptor, LOCK_EX) != 0 and errno == EINTR:
            pass
        if fstat(lock.descriptor, &facts) != 0 or path_leads_to(path, &facts):
            return True
        release(lock)  # The last holder removed this file, so others will lock a new one.
    return False


cdef void release(File* lock) noexcept nogil:
    flock(lock.descriptor, LOCK_UN)  # Closing is not enough if a forked child shares the descriptor.
    file_close(lock)


cdef void file_unlock(File* lock) noexcept nogil:
    unlink(lock.path)
    release(lock)
