# Removing a tree of any depth, never through a symbolic link.

from libc.stdint cimport int64_t

from tfc._runtime.core.status cimport Status


cdef struct Undeleted:
    int64_t files
    int64_t folders

# Goes on after a failure, and reports the first in a status that is OK beforehand.
cdef extern Undeleted folder_remove_tree(const char* path, Status* status) noexcept nogil
