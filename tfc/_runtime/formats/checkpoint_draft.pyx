from libc.errno cimport EEXIST, errno
from libc.stdio cimport snprintf
from libc.string cimport memset
from posix.stat cimport mkdir
from posix.unistd cimport unlink

from tfc._runtime.core.base cimport Slice, arena_free, slice_of
from tfc._runtime.core.confinement cimport confinement_check
from tfc._runtime.core.file cimport path_join
from tfc._runtime.core.file_lock cimport file_lock, file_unlock
from tfc._runtime.core.file_writing cimport file_link_or_copy, file_rename
from tfc._runtime.core.folders cimport folder_sync, path_parent
from tfc._runtime.core.public_types cimport TF_DATA_LOSS, TF_INVALID_ARGUMENT, TF_NOT_FOUND, TF_UNIMPLEMENTED
from tfc._runtime.core.status cimport (
    Status, arena_text, either, status_clear, status_fail, status_from_errno, status_ok, status_pass_on,
)
from tfc._runtime.formats.checkpoint cimport Checkpoint, checkpoint_close, checkpoint_open
from tfc._runtime.formats.checkpoint_index cimport index_free, index_write
from tfc._runtime.formats.checkpoint_shard cimport SHARD_SUFFIX_BYTES, shard_suffix


cdef enum:
    INTERIM_SHARD_COUNT = 99999
    LONGEST_PATH = 4096

cdef enum Stage:
    DRAFT
    INTERIM
    FINAL

# By value, so that tidying up needs no memory.
cdef struct Path:
    char chars[LONGEST_PATH + SHARD_SUFFIX_BYTES]


cdef Path shard_path(const CheckpointDraft* self, Stage stage, int shard) noexcept nogil:
    cdef Path path
    snprintf(path.chars, sizeof(path.chars), "%.*s.%s%s", <int>self.prefix.size, self.prefix.data,
             either(stage == DRAFT, "tfc-", ""),
             shard_suffix(shard, self.shard_count if stage == FINAL else INTERIM_SHARD_COUNT).chars)
    return path


cdef void remove_shards(const CheckpointDraft* self, Stage stage) noexcept nogil:
    """Also any further ones, which a killed save of more shards left."""
    cdef int shard = 0
    while unlink(shard_path(self, stage, shard).chars) == 0 or shard < self.shard_count:
        shard += 1


cdef bint name_file(CheckpointDraft* self, const char* suffix, const char** path, Status* status) noexcept nogil:
    path[0] = path_join(self.prefix, ".", slice_of(suffix), &self.arena, status)
    return path[0] != NULL


cdef bint create_folder(CheckpointDraft* self, Status* status) noexcept nogil:
    cdef const char* parent = NULL
    self.folder = path_parent(self.index_path, &self.arena, status)
    if self.folder != NULL:
        parent = path_parent(self.folder, &self.arena, status)
    if parent == NULL:
        return False
    if mkdir(self.folder, 0o777) == 0:
        return folder_sync(parent, status)
    return errno == EEXIST or status_from_errno(status, errno, self.folder)


cdef bint draft_open(CheckpointDraft* self, Slice prefix, Status* status) noexcept nogil:
    cdef const char* lock_path
    memset(self, 0, sizeof(CheckpointDraft))
    self.prefix = prefix
    if prefix.size > LONGEST_PATH - SHARD_SUFFIX_BYTES:
        return status_fail(status, TF_INVALID_ARGUMENT, "a prefix of %zu bytes is too long for a path", prefix.size)
    self.is_locked = (name_file(self, "index", &self.index_path, status) and confinement_check(self.index_path, status)
                      and name_file(self, "tfc-index", &self.draft_index, status)
                      and name_file(self, "tfc-interim-index", &self.draft_interim_index, status)
                      and name_file(self, "tfc-lock", &lock_path, status)
                      and create_folder(self, status) and file_lock(&self.lock, lock_path, status))
    return self.is_locked


cdef const char* draft_add_shard(CheckpointDraft* self, Status* status) noexcept nogil:
    if self.shard_count + 1 == INTERIM_SHARD_COUNT:
        status_fail(status, TF_INVALID_ARGUMENT, "a checkpoint can have at most %d shards", self.shard_count)
        return NULL
    self.shard_count += 1
    return arena_text(&self.arena, slice_of(shard_path(self, DRAFT, self.shard_count - 1).chars), status)


cdef bint check_for_clash(const CheckpointDraft* self, bint* names_clash, Status* status) noexcept nogil:
    """Whether the present index may refer to the names that the new data files will have."""
    cdef Checkpoint present
    cdef Status problem = status_ok()
    if checkpoint_open(&present, self.prefix, &problem):
        names_clash[0] = present.shard_count == self.shard_count
    else:
        names_clash[0] = problem.code != TF_NOT_FOUND
    checkpoint_close(&present)
    try:
        # A damaged index may be replaced, but not a sound one that could not be read just now.
        return problem.code in (TF_NOT_FOUND, TF_DATA_LOSS, TF_UNIMPLEMENTED) or status_pass_on(&problem, status)
    finally:
        status_clear(&problem)


cdef bint replace_index(const CheckpointDraft* self, const char* draft, Status* status) noexcept nogil:
    """The names of the data files reach the disk before the index that refers to them."""
    return folder_sync(self.folder, status) and file_rename(draft, self.index_path, status)


cdef bint link_interim_shards(const CheckpointDraft* self, Status* status) noexcept nogil:
    cdef int shard
    for shard in range(self.shard_count):
        if not file_link_or_copy(shard_path(self, DRAFT, shard).chars, shard_path(self, INTERIM, shard).chars, status):
            return False
    return True


cdef bint publish_interim(const CheckpointDraft* self, Status* status) noexcept nogil:
    if (index_write(&self.index, INTERIM_SHARD_COUNT, self.draft_interim_index, status)
            and link_interim_shards(self, status) and replace_index(self, self.draft_interim_index, status)):
        return folder_sync(self.folder, status)
    remove_shards(self, INTERIM)
    return False


cdef bint draft_publish(CheckpointDraft* self, Status* status) noexcept nogil:
    cdef bint names_clash
    cdef int shard
    # Everything that takes space is written before the first file is replaced.
    if not (check_for_clash(self, &names_clash, status)
            and index_write(&self.index, self.shard_count, self.draft_index, status)
            and (not names_clash or publish_interim(self, status))):
        return False
    for shard in range(self.shard_count):
        if not file_rename(shard_path(self, DRAFT, shard).chars, shard_path(self, FINAL, shard).chars, status):
            return False
    if not (replace_index(self, self.draft_index, status) and folder_sync(self.folder, status)):
        return False
    remove_shards(self, INTERIM)
    return True


cdef void draft_close(CheckpointDraft* self) noexcept nogil:
    if self.is_locked:
        remove_shards(self, DRAFT)
        unlink(self.draft_index)
        unlink(self.draft_interim_index)
        file_unlock(&self.lock)
    index_free(&self.index)
    arena_free(&self.arena)
