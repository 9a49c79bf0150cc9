from libc.errno cimport ENOENT, ENOTDIR, errno
from libc.stdint cimport int64_t
from libc.string cimport strcmp, strcpy, strlen, strncmp, strrchr
from posix.stat cimport S_ISDIR, lstat, stat, struct_stat
from posix.stdlib cimport realpath

from tfc._runtime.core.base cimport Once, counter_load, counter_store, run_once
from tfc._runtime.core.public_types cimport TF_PERMISSION_DENIED
from tfc._runtime.core.status cimport Status, allocated, status_fail, status_from_errno


cdef extern from "<pthread.h>" nogil:
    ctypedef unsigned int pthread_key_t
    int pthread_key_create(pthread_key_t* key, void (*destructor)(void*) noexcept nogil)
    void* pthread_getspecific(pthread_key_t key)
    int pthread_setspecific(pthread_key_t key, const void* value)

cdef pthread_key_t innermost
cdef Once key_once
cdef int64_t has_key


cdef void create_key() noexcept nogil:
    counter_store(&has_key, pthread_key_create(&innermost, NULL) == 0)


cdef const FileScope* current_scope() noexcept nogil:
    return <const FileScope*>pthread_getspecific(innermost) if counter_load(&has_key) else NULL


cdef bint confinement_set(Confinement* confinement, const char* folder, Status* status) noexcept nogil:
    cdef char resolved[FOLDER_BYTES]
    cdef struct_stat facts
    resolved[0] = 0
    if folder != NULL:
        if realpath(folder, resolved) == NULL or stat(resolved, &facts) != 0:
            return status_from_errno(status, errno, folder)
        if not S_ISDIR(facts.st_mode):
            return status_from_errno(status, ENOTDIR, folder)
    confinement.is_on = True
    strcpy(confinement.folder, resolved)
    return True


cdef bint push(FileScope* scope, const Confinement* confinement, bint is_grant, Status* status) noexcept nogil:
    scope.confinement = confinement
    if not confinement.is_on:
        return True
    run_once(&key_once, create_key)
    scope.is_grant, scope.outer = is_grant, current_scope()
    return allocated(counter_load(&has_key) and pthread_setspecific(innermost, scope) == 0, status)


cdef bint file_scope_enter(FileScope* scope, const Confinement* confinement, Status* status) noexcept nogil:
    return push(scope, confinement, False, status)


cdef bint file_scope_grant(FileScope* scope, const Confinement* confinement, Status* status) noexcept nogil:
    return push(scope, confinement, True, status)


cdef void file_scope_leave(const FileScope* scope) noexcept nogil:
    if scope.confinement.is_on:
        pthread_setspecific(innermost, scope.outer)


cdef bint drop_last_part(char* path) noexcept nogil:
    """False if the part was "..", or if there was none."""
    cdef char* slash = strrchr(path, c"/")
    cdef const char* part = path if slash == NULL else slash + 1
    if strcmp(part, "..") == 0 or strcmp(path, ".") == 0 or strcmp(path, "/") == 0:
        return False
    if slash == NULL:
        strcpy(path, ".")
    else:
        slash[1 if slash == path else 0] = 0
    return True


cdef bint resolve_existing_start(char* path, char* resolved) noexcept nogil:
    """Shortens the path until it exists. False if what is cut off might lead anywhere but down."""
    cdef struct_stat facts
    while realpath(path, resolved) == NULL:
        # What lstat finds and realpath does not is a link to nothing, through which a file could be created.
        if errno not in (ENOENT, ENOTDIR) or lstat(path, &facts) == 0 or not drop_last_part(path):
            return False
    return True


cdef bint holds(const Confinement* confinement, const char* resolved) noexcept nogil:
    cdef size_t size = strlen(confinement.folder)
    return size > 0 and strncmp(resolved, confinement.folder, size) == 0 and (size == 1 or resolved[size] in (0, c"/"))


cdef bint allows(const FileScope* scope, char* path) noexcept nogil:
    cdef char resolved[FOLDER_BYTES]
    return resolve_existing_start(path, resolved) and (
        holds(scope.confinement, resolved)
        or (scope.outer != NULL and scope.outer.is_grant and holds(scope.outer.confinement, resolved)))


cdef bint confinement_check(const char* path, Status* status) noexcept nogil:
    cdef const FileScope* scope = current_scope()
    cdef char part[FOLDER_BYTES]
    if scope == NULL or scope.is_grant:
        return True
    if scope.confinement.folder[0] == 0:
        return status_fail(status, TF_PERMISSION_DENIED, "%s: files are confined, and no folder is allowed", path)
    if (strlen(path) < sizeof(part) and allows(scope, strcpy(part, path))
            and drop_last_part(strcpy(part, path)) and allows(scope, part)):
        return True
    return status_fail(status, TF_PERMISSION_DENIED, "%s: not inside %s, to which files are confined", path,
                       scope.confinement.folder)
