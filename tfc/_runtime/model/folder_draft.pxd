# Replacing a SavedModel so that at every moment its path holds the whole old one or the whole new one. The new one is
# written beside it, and then the two folders change places.

from tfc._runtime.core.base cimport Arena
from tfc._runtime.core.file cimport File
from tfc._runtime.core.status cimport Status


cdef struct FolderDraft:
    const char* target
    const char* path  # Of the folder to fill.
    File lock
    bint is_locked
    bint is_pending  # The folder at `path` is this draft's, and holds nothing of anybody else's.
    Arena arena

# Waits for other drafts of the target, and clears away what a killed one left. The draft needs closing whether or not
# this succeeds.
cdef extern bint folder_draft_open(FolderDraft* draft, const char* target, Status* status) noexcept nogil

# What the folder's own entries hold must be on the disk already.
cdef extern bint folder_draft_publish(FolderDraft* draft, Status* status) noexcept nogil

cdef extern void folder_draft_close(FolderDraft* draft) noexcept nogil
