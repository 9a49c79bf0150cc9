from libc.errno cimport EEXIST, EINVAL, ENOENT, ENOSYS, ENOTEMPTY, errno
from libc.stdio cimport rename
from libc.string cimport memset, strcmp, strncmp
from posix.fcntl cimport AT_FDCWD, O_CLOEXEC, O_DIRECTORY, O_RDONLY, open
from posix.stat cimport S_IRWXU, S_ISDIR, chmod, lstat, mkdir, struct_stat
from posix.stdlib cimport realpath
from posix.unistd cimport close, rmdir

from tfc._runtime.core.base cimport Slice, Vector, arena_free, slice_of, vector_empty, vector_free, vector_pointer
from tfc._runtime.core.file cimport path_join
from tfc._runtime.core.file_lock cimport file_lock, file_unlock
from tfc._runtime.core.file_writing cimport file_rename
from tfc._runtime.core.folder_removal cimport folder_remove_tree
from tfc._runtime.core.folders cimport (
    folder_list, folder_sync, folders_create_above, path_in, path_leads_to, path_parent,
)
from tfc._runtime.core.public_types cimport (
    TF_ALREADY_EXISTS, TF_FAILED_PRECONDITION, TF_INVALID_ARGUMENT, TF_OK, TF_UNIMPLEMENTED,
)
from tfc._runtime.core.status cimport (
    Status, arena_text, status_clear, status_fail, status_from_errno, status_ok, status_prefix,
)


cdef extern from "<limits.h>":
    enum:
        PATH_MAX

cdef extern from "<fcntl.h>":
    enum:
        O_NOFOLLOW

cdef extern from "<sys/syscall.h>" nogil:
    enum:
        RENAMEAT2 "__NR_renameat2"  # glibc 2.17 has no function for it.
    long syscall(long number, ...)

cdef enum:
    EXCHANGE = 2  # Its flag.

ctypedef bint (*NameTest)(const char* name) noexcept nogil


cdef bint is_model_file(const char* name) noexcept nogil:
    return (strcmp(name, "saved_model.pb") == 0 or strcmp(name, "saved_model.pbtxt") == 0
            or strcmp(name, "saved_model.cpb") == 0)


cdef bint is_model_part(const char* name) noexcept nogil:
    return (is_model_file(name) or strcmp(name, "fingerprint.pb") == 0 or strcmp(name, "keras_metadata.pb") == 0
            or strcmp(name, "variables") == 0 or strcmp(name, "assets") == 0 or strcmp(name, "assets.extra") == 0)


cdef bint is_checkpoint_part(const char* name) noexcept nogil:
    return (strcmp(name, "variables.index") == 0 or strncmp(name, "variables.data-", 15) == 0
            or strncmp(name, "variables.tfc-", 14) == 0 or strncmp(name, "variables_temp", 14) == 0)


cdef bint list_folder(FolderDraft* self, const char* path, Vector* names, Status* status) noexcept nogil:
    cdef int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
    cdef int error = errno if descriptor < 0 else folder_list(descriptor, names, &self.arena)
    if descriptor >= 0:
        close(descriptor)
    return error == 0 or status_from_errno(status, error, path)


cdef bint hand_over(FolderDraft* self, const char* path, const char* heir, const char* name,
                    Status* status) noexcept nogil:
    cdef const char* target = path_in(heir, name, &self.arena, status)
    cdef struct_stat facts
    if target == NULL or not folders_create_above(target, &self.arena, status):
        return False
    if lstat(target, &facts) == 0:
        return status_fail(status, TF_ALREADY_EXISTS, "%s cannot be moved back, since %s exists; remove one of them",
                           path, target)
    return file_rename(path, target, status)


cdef bint dissolve(FolderDraft* self, const char* folder, const char* heir, NameTest is_ours,
                   Status* status) noexcept nogil:
    """Removes a folder, moving to the heir whatever is not part of a model."""
    cdef Vector names = vector_empty()
    cdef bint succeeded = list_folder(self, folder, &names, status)
    cdef const char* name
    cdef const char* path
    cdef size_t i
    for i in range(names.count if succeeded else 0):
        name = <const char*>vector_pointer(&names, i)
        path = path_in(folder, name, &self.arena, status)
        if path != NULL and is_ours(name):
            folder_remove_tree(path, status)
        succeeded = status.code == TF_OK and (is_ours(name) or hand_over(self, path, heir, name, status))
        if not succeeded:
            break
    vector_free(&names)
    return succeeded and (rmdir(folder) == 0 or status_from_errno(status, errno, folder))


cdef bint clear_away(FolderDraft* self, Status* status) noexcept nogil:
    """At the draft's path there may be a model that was replaced, or one that was never finished."""
    cdef const char* checkpoint = path_in(self.path, "variables", &self.arena, status)
    cdef const char* heir = path_in(self.target, "variables", &self.arena, status)
    cdef struct_stat facts
    if checkpoint == NULL or heir == NULL:
        return False
    if lstat(self.path, &facts) != 0:
        return errno == ENOENT or status_from_errno(status, errno, self.path)
    if (S_ISDIR(facts.st_mode) and lstat(checkpoint, &facts) == 0 and S_ISDIR(facts.st_mode)
            and not dissolve(self, checkpoint, heir, is_checkpoint_part, status)):
        return False
    return dissolve(self, self.path, self.target, is_model_part, status)


cdef bint resolve_target(FolderDraft* self, const char* given, Status* status) noexcept nogil:
    """Links are followed, so that it is their folder which gets replaced."""
    cdef Slice target = slice_of(given)
    cdef char absolute[PATH_MAX]
    if target.size == 0:
        return status_fail(status, TF_INVALID_ARGUMENT, "the model's directory is an empty string")
    if realpath(given, absolute) != NULL:
        target = slice_of(absolute)
    while target.size > 1 and target.data[target.size - 1] == c"/":
        target.size -= 1
    self.target = arena_text(&self.arena, target, status)
    self.path = path_join(target, ".", slice_of("tfc-draft"), &self.arena, status)
    self.lock.path = path_join(target, ".", slice_of("tfc-lock"), &self.arena, status)
    return self.target != NULL and self.path != NULL and self.lock.path != NULL


cdef bint check_replaceable(FolderDraft* self, const struct_stat* facts, Status* status) noexcept nogil:
    cdef Vector names = vector_empty()
    cdef size_t i
    if not S_ISDIR(facts.st_mode):
        return status_fail(status, TF_FAILED_PRECONDITION, "%s exists and is not a folder", self.target)
    if path_leads_to(".", facts):
        return status_fail(status, TF_FAILED_PRECONDITION, "%s is the working directory, which saving would replace",
                           self.target)
    try:
        if not list_folder(self, self.target, &names, status):
            return False
        for i in range(names.count):
            if is_model_file(<const char*>vector_pointer(&names, i)):
                return True
        return names.count == 0 or status_fail(
            status, TF_FAILED_PRECONDITION, "%s is neither empty nor a SavedModel: it holds '%s'", self.target,
            <const char*>vector_pointer(&names, 0))
    finally:
        vector_free(&names)


cdef bint folder_draft_open(FolderDraft* self, const char* target, Status* status) noexcept nogil:
    cdef struct_stat facts
    memset(self, 0, sizeof(FolderDraft))
    self.is_locked = (resolve_target(self, target, status) and folders_create_above(self.target, &self.arena, status)
                      and file_lock(&self.lock, self.lock.path, status))
    cdef bint replaces = self.is_locked and lstat(self.target, &facts) == 0
    if not (self.is_locked and (not replaces or check_replaceable(self, &facts, status)) and clear_away(self, status)):
        return False
    self.is_pending = mkdir(self.path, 0o777) == 0
    return ((self.is_pending and (not replaces or chmod(self.path, facts.st_mode | S_IRWXU) == 0))
            or status_from_errno(status, errno, self.path))


cdef bint take_place(FolderDraft* self, Status* status) noexcept nogil:
    if rename(self.path, self.target) == 0:
        return True
    if errno in (EEXIST, ENOTEMPTY):
        if syscall(RENAMEAT2, AT_FDCWD, self.path, AT_FDCWD, self.target, <int>EXCHANGE) == 0:
            return True
        if errno in (EINVAL, ENOSYS):
            return status_fail(status, TF_UNIMPLEMENTED, "the file system cannot replace %s in one step; save under a "
                               "new name", self.target)
    return status_from_errno(status, errno, self.target)


cdef bint folder_draft_publish(FolderDraft* self, Status* status) noexcept nogil:
    cdef const char* parent = path_parent(self.target, &self.arena, status)
    if parent == NULL or not (folder_sync(self.path, status) and take_place(self, status)):
        return False
    self.is_pending = False
    return (folder_sync(parent, status) and clear_away(self, status)) or status_prefix(
        status, "%s holds the new model, but finishing failed", self.target)


cdef void folder_draft_close(FolderDraft* self) noexcept nogil:
    cdef Status ignored = status_ok()
    if self.is_pending:
        folder_remove_tree(self.path, &ignored)
        status_clear(&ignored)
    if self.is_locked:
        file_unlock(&self.lock)
    arena_free(&self.arena)
