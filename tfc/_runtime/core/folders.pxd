# Folders, and how paths relate to them. Failures name the path.

from posix.stat cimport struct_stat

from tfc._runtime.core.base cimport Arena, Vector
from tfc._runtime.core.status cimport Status


# The folder that holds the path's last part: static or in the arena, or NULL.
cdef extern const char* path_parent(const char* path, Arena* arena, Status* status) noexcept nogil

# The path of something in a folder: in the arena, or NULL.
cdef extern const char* path_in(const char* folder, const char* name, Arena* arena, Status* status) noexcept nogil

# Whether the path leads to the file that these facts are about.
cdef extern bint path_leads_to(const char* path, const struct_stat* facts) noexcept nogil

# Returns once the folder's list of names is on the disk.
cdef extern bint folder_sync(const char* path, Status* status) noexcept nogil

# Makes whichever of the folders above the path are missing.
cdef extern bint folders_create_above(const char* path, Arena* arena, Status* status) noexcept nogil

# Appends the names in a freshly opened folder, but for "." and "..", as strings in the arena. Returns 0 or an errno.
cdef extern int folder_list(int descriptor, Vector* names, Arena* arena) noexcept nogil
