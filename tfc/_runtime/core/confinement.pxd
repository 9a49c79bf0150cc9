# Keeping a run's files inside one folder. A scope belongs to the thread that entered it, and whatever opens, makes or
# removes a file for an op asks confinement_check first.

from tfc._runtime.core.status cimport Status


cdef enum:
    FOLDER_BYTES = 4096

# Zeroed, it allows every file.
cdef struct Confinement:
    bint is_on
    char folder[FOLDER_BYTES]  # Absolute and free of links, or empty to allow no file.

cdef struct FileScope:
    const Confinement* confinement
    bint is_grant
    const FileScope* outer

# Turns it on, for a folder that exists or else NULL. On failure it stays as it was.
cdef extern bint confinement_set(Confinement* confinement, const char* folder, Status* status) noexcept nogil

# The scope must stay where it is until it is left. One that could not be entered needs no leaving.
cdef extern bint file_scope_enter(FileScope* scope, const Confinement* confinement, Status* status) noexcept nogil

# The same, but this refuses nothing: it opens its folder to the scopes that are entered directly within it.
cdef extern bint file_scope_grant(FileScope* scope, const Confinement* confinement, Status* status) noexcept nogil

cdef extern void file_scope_leave(const FileScope* scope) noexcept nogil

# TF_PERMISSION_DENIED unless both what the path leads to and the folder that holds its last part are allowed. Neither
# need exist. So a path that passes vouches for making, renaming and removing its siblings too, though not for opening.
cdef extern bint confinement_check(const char* path, Status* status) noexcept nogil
