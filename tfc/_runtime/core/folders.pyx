from libc.errno cimport EEXIST, ENOMEM, errno
from libc.string cimport strchr, strcmp, strrchr
from posix.fcntl cimport O_CLOEXEC, O_DIRECTORY, O_RDONLY, fcntl, open
from posix.stat cimport mkdir, stat, struct_stat
from posix.unistd cimport close

from tfc._runtime.core.base cimport Arena, Vector, arena_copy, slice_make, slice_of, vector_push_pointer
from tfc._runtime.core.confinement cimport confinement_check
from tfc._runtime.core.file cimport File, path_join
from tfc._runtime.core.file_writing cimport file_finish, file_sync
from tfc._runtime.core.status cimport Status, arena_text, status_from_errno


cdef extern from "<dirent.h>" nogil:
    ctypedef struct DIR:
        pass
    struct dirent:
        char d_name[1]
    DIR* fdopendir(int descriptor)
    dirent* readdir(DIR* folder)
    int closedir(DIR* folder)

cdef extern from "<fcntl.h>":
    enum:
        F_DUPFD_CLOEXEC


cdef const char* path_parent(const char* path, Arena* arena, Status* status) noexcept nogil:
    cdef const char* slash = strrchr(path, c"/")
    if slash == NULL:
        return "."
    return arena_text(arena, slice_make(path, max(slash - path, 1)), status)


cdef const char* path_in(const char* folder, const char* name, Arena* arena, Status* status) noexcept nogil:
    return path_join(slice_of(folder), "/", slice_of(name), arena, status)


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
    if folder == NULL or not confinement_check(path, status):
        return False
    slash = strchr(folder + (folder[0] == c"/"), c"/")
    while slash != NULL:
        slash[0] = 0
        if mkdir(folder, 0o777) != 0 and errno != EEXIST:
            return status_from_errno(status, errno, folder)
        slash[0] = c"/"
        slash = strchr(slash + 1, c"/")
    return True


cdef int append_names(DIR* folder, Vector* names, Arena* arena) noexcept nogil:
    cdef const dirent* entry
    cdef const char* name
    while True:
        (&errno)[0] = 0  # Only errno tells a failure from the end.
        entry = readdir(folder)
        if entry == NULL:
            return errno
        if strcmp(entry.d_name, ".") != 0 and strcmp(entry.d_name, "..") != 0:
            name = arena_copy(arena, slice_of(entry.d_name))
            if name == NULL or not vector_push_pointer(names, name):
                return ENOMEM


cdef int folder_list(int descriptor, Vector* names, Arena* arena) noexcept nogil:
    cdef int error, copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0)
    cdef DIR* folder
    if copy < 0:
        return errno
    folder = fdopendir(copy)
    if folder == NULL:
        error = errno
        close(copy)
    else:
        error = append_names(folder, names, arena)
        closedir(folder)
    return error
