from libc.stdint cimport int64_t, uintptr_t
from libc.string cimport memset
from posix.stat cimport stat, struct_stat
from posix.unistd cimport rmdir, unlink

from tfc._runtime.core.base cimport (
    Arena, HashMap, Slice, Vector, arena_free, hash_map_free, hash_map_get, hash_map_put, slice_of, vector_free,
    vector_pointer, vector_push_pointer, wire_get_bytes, wire_get_value, wire_is_valid,
)
from tfc._runtime.core.confinement cimport confinement_check
from tfc._runtime.core.file cimport path_join, path_may_exist
from tfc._runtime.core.file_writing cimport file_link_or_copy
from tfc._runtime.core.folders cimport path_leads_to, path_parent
from tfc._runtime.core.public_types cimport TF_DATA_LOSS, TF_INVALID_ARGUMENT, TF_DataType
from tfc._runtime.core.status cimport Status, allocated, arena_new, status_fail, status_prefix
from tfc._runtime.core.tensor cimport Tensor, tensor_string
from tfc._runtime.formats.checkpoint cimport (
    ENTRY_DTYPE, ENTRY_SHAPE, ENTRY_SHARD, Checkpoint, blame_tensor, checkpoint_close, checkpoint_open, entry_place,
)
from tfc._runtime.formats.checkpoint_draft cimport (
    CheckpointDraft, draft_add_shard, draft_close, draft_open, draft_publish,
)
from tfc._runtime.formats.checkpoint_index cimport IndexEntry, index_add
from tfc._runtime.formats.checkpoint_shard cimport shard_suffix
from tfc._runtime.formats.sorted_table cimport TableRow


cdef struct Source:
    const char* index_path
    const char* folder
    int first_shard  # Its data files become the shards from here up to end_shard.
    int end_shard

cdef struct Merge:
    CheckpointDraft draft
    Vector shard_paths  # Where each shard comes from.
    HashMap shard_numbers  # One more than the shard's number, by that path.
    Arena arena


cdef bint adopt_shard(Merge* self, const Checkpoint* source, int* shard, Status* status) noexcept nogil:
    """Turns a shard's number in the source into its number in the draft, which counts them by first use."""
    cdef const char* path = path_join(source.prefix, ".", slice_of(shard_suffix(shard[0], source.shard_count).chars),
                                      &self.arena, status)
    cdef const char* draft_path
    if path == NULL:
        return False
    shard[0] = <int><uintptr_t>hash_map_get(&self.shard_numbers, slice_of(path)) - 1
    if shard[0] >= 0:
        return True
    shard[0] = self.draft.shard_count
    draft_path = draft_add_shard(&self.draft, status)
    return (draft_path != NULL and file_link_or_copy(path, draft_path, status)
            and allocated(vector_push_pointer(&self.shard_paths, path)
                          and hash_map_put(&self.shard_numbers, slice_of(path), <void*><uintptr_t>(shard[0] + 1)),
                          status))


cdef bint add_row(Merge* self, const Checkpoint* source, const TableRow* row, Status* status) noexcept nogil:
    cdef IndexEntry entry = IndexEntry(
        dtype=<TF_DataType>wire_get_value(row.value, ENTRY_DTYPE), shape=wire_get_bytes(row.value, ENTRY_SHAPE),
        shard=<int>wire_get_value(row.value, ENTRY_SHARD), place=entry_place(row.value), slices=row.value)
    if not wire_is_valid(row.value):
        return status_fail(status, TF_DATA_LOSS, "damaged: the entry is malformed")
    return adopt_shard(self, source, &entry.shard, status) and index_add(&self.draft.index, row.key, &entry, status)


cdef bint add_checkpoint(Merge* self, Slice prefix, Status* status) noexcept nogil:
    cdef Checkpoint source
    cdef const TableRow* row
    cdef size_t i
    try:
        if not checkpoint_open(&source, prefix, status):
            return False
        for i in range(1, source.rows.count):
            row = <const TableRow*>source.rows.items + i
            if not add_row(self, &source, row, status):
                blame_tensor(row.key, status)
                return status_prefix(status, "%s", source.index_path)
        return True
    finally:
        checkpoint_close(&source)


cdef bint add_sources(Merge* self, const Tensor* prefixes, Source* sources, bint skips_missing,
                      Status* status) noexcept nogil:
    cdef bint found_any = False
    cdef Source* source
    cdef int64_t i
    for i in range(prefixes.size):
        source = &sources[i]
        source.index_path = path_join(tensor_string(prefixes, i), ".", slice_of("index"), &self.arena, status)
        if source.index_path != NULL:
            source.folder = path_parent(source.index_path, &self.arena, status)
        if source.folder == NULL or not confinement_check(source.index_path, status):
            return False
        source.first_shard = self.draft.shard_count
        if path_may_exist(source.index_path):
            found_any = True
            if not add_checkpoint(self, tensor_string(prefixes, i), status):
                return False
        elif not skips_missing:
            return status_fail(status, TF_INVALID_ARGUMENT, "%s does not exist", source.index_path)
        source.end_shard = self.draft.shard_count
    return found_any or status_fail(status, TF_INVALID_ARGUMENT, "none of the checkpoints to merge exists")


cdef void remove_source(const Merge* self, const Source* source) noexcept nogil:
    """Spares a source whose prefix is the destination's, however it is spelt."""
    cdef struct_stat merged
    cdef int shard
    if (stat(self.draft.index_path, &merged) == 0 and not path_leads_to(source.index_path, &merged)
            and unlink(source.index_path) == 0):
        for shard in range(source.first_shard, source.end_shard):
            unlink(<const char*>vector_pointer(&self.shard_paths, shard))


cdef bint checkpoint_merge(const Tensor* prefixes, Slice destination, bint skips_missing, bint removes_folders,
                           Status* status) noexcept nogil:
    cdef Merge merge
    cdef Source* sources
    cdef int64_t i
    memset(&merge, 0, sizeof(Merge))
    try:
        sources = <Source*>arena_new(&merge.arena, prefixes.size, sizeof(Source), status)
        if not (sources != NULL and draft_open(&merge.draft, destination, status)
                and add_sources(&merge, prefixes, sources, skips_missing, status)
                and draft_publish(&merge.draft, status)):
            return False
        for i in range(prefixes.size):
            remove_source(&merge, &sources[i])
            if removes_folders:
                rmdir(sources[i].folder)
        return True
    finally:
        draft_close(&merge.draft)
        vector_free(&merge.shard_paths)
        hash_map_free(&merge.shard_numbers)
        arena_free(&merge.arena)
