# Writing files, without a buffer. Failures name the path.

from tfc._runtime.core.base cimport Slice
from tfc._runtime.core.file cimport File
from tfc._runtime.core.status cimport Status


# Makes the file, or empties the one that is there. Only a file that opened needs file_finish or file_close.
cdef extern bint file_create(File* file, const char* path, Status* status) noexcept nogil

# Makes a new file in place of any that has the path, so other links to that one keep their contents.
cdef extern bint file_create_afresh(File* file, const char* path, Status* status) noexcept nogil

cdef extern bint file_append(File* file, Slice bytes, Status* status) noexcept nogil
cdef extern bint file_sync(const File* file, Status* status) noexcept nogil

# Closes the file in any case. True if it was `written` and closing reveals no failure.
cdef extern bint file_finish(File* file, bint written, Status* status) noexcept nogil

# These three make their file afresh, and return once its contents are on the disk.
cdef extern bint file_write_durably(const char* path, Slice bytes, Status* status) noexcept nogil
cdef extern bint file_copy(const char* source, const char* target, Status* status) noexcept nogil
cdef extern bint file_link_or_copy(const char* source, const char* target, Status* status) noexcept nogil

cdef extern bint file_rename(const char* source, const char* target, Status* status) noexcept nogil
