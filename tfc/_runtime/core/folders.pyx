from libc.errno cimport EEXIST, errno
from libc.string cimport strchr, strrchr
from posix.fcntl cimport O_CLOEXEC, O_DIRECTORY, O_RDONLY, open
from posix.stat cimport mkdir, stat, struct_stat

from tfc._runtime.core.base cimport Arena, slice_make, slice_of
from tfc._runtime.core.file cimport File
from tfc._runtime.core.file_writing cimport file_finish, file_sync
from tfc._runtime.core.status cimport Status, arena_text, status_from_errno


cdef const char* path_parent(const char* path, Arena* arena, Status* status) noexcept nogil:
    cdef const char* slash = strrchr(path, c"/")
    if slash == NULL:
        return "."
    return arena_text(arena, slice_make(path, max(slash - path, 1)), status)


cdef bint path_leads_to(const char* path, const struct_stat* facts) noexcept nogil:
    cdef struct_stat found
    return stat(path, &found) == 0 and found.st_dev == facts.st_dev and found.st_ino == facts.st_ino


cdef bint folder_sync(const char* path, Status* status) noexcept nogil:
    cdef File folder = File(path=path, descriptor=open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), size=0)
    if folder.descriptor < 0:
        return status_from_errno(status, errno, path)
    return file_finish(&folder, file_sync(&folder, status), status)


cdef bint folders_create_above(const char* path, Arena* arena, Status* status) noexcept nogil:
    cdef char* folder = <char*>arena_text(arena, slice_of(path), status)
    cdef char* slash
    if folder == NULL:
        return False
    slash = strchr(folder + (folder[0] == c"/"), c"/")
    while slash != NULL:
        slash[0] = 0
        if mkdir(folder, 0o777) != 0 and errno != EEXIST:
            return status_from_errno(status, errno, folder)
        slash[0] = c"/"
        slash = strchr(slash + 1, c"/")
    return True
