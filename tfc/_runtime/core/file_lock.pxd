# A lock among threads and processes, whose file exists only while it is held or after its holder was killed.

from tfc._runtime.core.file cimport File
from tfc._runtime.core.status cimport Status


# Waits for the lock. Where the file system has no locks, it excludes nobody.
cdef extern bint file_lock(File* lock, const char* path, Status* status) noexcept nogil
cdef extern void file_unlock(File* lock) noexcept nogil
