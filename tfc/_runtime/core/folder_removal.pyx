"""Each step is relative to an open folder, so a link that replaces a folder meanwhile cannot lead outside the tree."""

from libc.errno cimport ENOENT, ENOMEM, ESTALE, errno
from libc.stdint cimport uint64_t
from libc.string cimport memset
from posix.fcntl cimport O_CLOEXEC, O_DIRECTORY, O_RDONLY
from posix.stat cimport S_ISDIR, fstat, lstat, struct_stat
from posix.unistd cimport close

from tfc._runtime.core.base cimport Arena, Slice, Vector, arena_free, slice_of, vector_free, vector_push
from tfc._runtime.core.folders cimport folder_list
from tfc._runtime.core.public_types cimport TF_OK
from tfc._runtime.core.status cimport Status, arena_text, status_from_errno, status_prefix


cdef extern from "<fcntl.h>" nogil:
    enum:
        AT_FDCWD, AT_REMOVEDIR, AT_SYMLINK_NOFOLLOW, O_NOFOLLOW
    int fstatat(int folder, const char* path, struct_stat* facts, int flags)
    int openat(int folder, const char* path, int flags, ...)
    int unlinkat(int folder, const char* path, int flags)

cdef enum:
    CLOSED = -1

cdef struct Level:
    const char* name
    size_t first_name  # Of those in the folder.
    int descriptor  # Only the two deepest levels are open.
    uint64_t device
    uint64_t inode

cdef struct Removal:
    const char* root
    Vector levels  # From the root down to the folder that is being emptied.
    Vector names  # Still to remove, level after level.
    Arena arena
    Undeleted undeleted
    Status* status


cdef void note_failure(Removal* self, const char* name, int error) noexcept nogil:
    if self.status.code == TF_OK:
        status_from_errno(self.status, error, name)
        if name != self.root:
            status_prefix(self.status, "within %s", self.root)


cdef Level* level_above(const Removal* self, size_t steps) noexcept nogil:
    return <Level*>self.levels.items + (self.levels.count - 1 - steps) if steps < self.levels.count else NULL


cdef int current_folder(const Removal* self) noexcept nogil:
    return level_above(self, 0).descriptor if self.levels.count > 0 else AT_FDCWD


cdef int open_folder(int parent, const char* name) noexcept nogil:
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)


cdef void close_level(Level* level) noexcept nogil:
    if level != NULL and level.descriptor != CLOSED:
        close(level.descriptor)
        level.descriptor = CLOSED


cdef void remove_folder(Removal* self, const char* name, int listing_error) noexcept nogil:
    if unlinkat(current_folder(self), name, AT_REMOVEDIR) != 0 and errno != ENOENT:
        note_failure(self, name, listing_error or errno)
        self.undeleted.folders += 1


cdef void descend(Removal* self, const char* name) noexcept nogil:
    cdef int error, descriptor = open_folder(current_folder(self), name)
    cdef size_t first_name = self.names.count
    cdef struct_stat facts
    if descriptor < 0 or fstat(descriptor, &facts) != 0:
        error = errno
    else:
        error = folder_list(descriptor, &self.names, &self.arena)
    if error == 0 and vector_push(&self.levels, sizeof(Level)) == NULL:
        error = ENOMEM
    if error == 0:
        level_above(self, 0)[0] = Level(name=name, first_name=first_name, descriptor=descriptor, device=facts.st_dev,
                                        inode=facts.st_ino)
        close_level(level_above(self, 2))
        return
    if descriptor >= 0:
        close(descriptor)
    self.names.count = first_name
    remove_folder(self, name, error)


cdef int reopen(Level* parent, const Level* child) noexcept nogil:
    """Returns 0 or an errno. If the child has been moved, its parent is now another folder."""
    cdef struct_stat facts
    parent.descriptor = open_folder(child.descriptor, "..")
    if parent.descriptor < 0 or fstat(parent.descriptor, &facts) != 0:
        return errno
    return 0 if facts.st_dev == parent.device and facts.st_ino == parent.inode else ESTALE


cdef void ascend(Removal* self) noexcept nogil:
    cdef Level* child = level_above(self, 0)
    cdef Level* parent = level_above(self, 1)
    cdef int error = reopen(parent, child) if parent != NULL and parent.descriptor == CLOSED else 0
    close_level(child)
    if error == 0:
        self.levels.count -= 1
        remove_folder(self, child.name, 0)
    else:
        close_level(parent)
        note_failure(self, child.name, error)
        self.undeleted.folders += self.levels.count
        self.levels.count = 0


cdef void remove_entry(Removal* self, const char* name) noexcept nogil:
    cdef struct_stat facts
    if fstatat(current_folder(self), name, &facts, AT_SYMLINK_NOFOLLOW) == 0 and S_ISDIR(facts.st_mode):
        descend(self, name)
    elif unlinkat(current_folder(self), name, 0) != 0 and errno != ENOENT:
        note_failure(self, name, errno)
        self.undeleted.files += 1


cdef Undeleted folder_remove_tree(const char* path, Status* status) noexcept nogil:
    cdef Slice root = slice_of(path)
    cdef struct_stat facts
    cdef Removal removal
    memset(&removal, 0, sizeof(Removal))
    removal.status = status
    while root.size > 1 and root.data[root.size - 1] == c"/":  # With a slash after it, a link would be followed.
        root.size -= 1
    removal.root = arena_text(&removal.arena, root, status)
    if removal.root != NULL and (lstat(removal.root, &facts) == 0 or status_from_errno(status, errno, path)):
        remove_entry(&removal, removal.root)
    else:
        removal.undeleted.folders = 1
    while removal.levels.count > 0:
        if removal.names.count > level_above(&removal, 0).first_name:
            removal.names.count -= 1
            remove_entry(&removal, (<const char**>removal.names.items)[removal.names.count])
        else:
            ascend(&removal)
    vector_free(&removal.levels)
    vector_free(&removal.names)
    arena_free(&removal.arena)
    return removal.undeleted
