# Replacing a checkpoint so that at every moment its prefix holds the whole old one or the whole new one.
#
# Only one file can be replaced at a time, and the index and the data must match. But the index gives the number of
# shards, which is part of each data file's name. So where the new data files would overwrite the old ones, an interim
# index comes first, which claims another number and finds the new data under second names. It is an ordinary
# checkpoint, which TensorFlow reads too.

from tfc._runtime.core.base cimport Arena, Slice
from tfc._runtime.core.file cimport File
from tfc._runtime.core.status cimport Status
from tfc._runtime.formats.checkpoint_index cimport NewIndex


cdef struct CheckpointDraft:
    NewIndex index
    int shard_count
    Slice prefix  # Borrowed.
    const char* folder
    const char* index_path
    const char* draft_index
    const char* draft_interim_index
    File lock
    bint is_locked
    Arena arena

# Makes the prefix's folder, though none above it, and waits for other drafts under the prefix. The draft needs
# closing whether or not this succeeds.
cdef extern bint draft_open(CheckpointDraft* draft, Slice prefix, Status* status) noexcept nogil

# The path at which the caller is to put the next data file, durably, or NULL.
cdef extern const char* draft_add_shard(CheckpointDraft* draft, Status* status) noexcept nogil

cdef extern bint draft_publish(CheckpointDraft* draft, Status* status) noexcept nogil

# Removes the files that were not published.
cdef extern void draft_close(CheckpointDraft* draft) noexcept nogil
