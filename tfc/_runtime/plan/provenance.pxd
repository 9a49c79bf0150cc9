# What a session remembers of the SavedModel that it was loaded from, so that it can be saved again.

from libc.stdint cimport int64_t
from posix.time cimport timespec

from tfc._runtime.core.base cimport Arena, Slice, Vector, WireWriter
from tfc._runtime.core.objects cimport Object
from tfc._runtime.core.status cimport Status
from tfc._runtime.plan.session cimport Session


# A file or folder beside the graph and the checkpoint, as it was at the time of loading.
cdef struct SideFile:
    const char* name  # Relative to the model's folder.
    bint is_folder
    int64_t size
    timespec modified

cdef struct Provenance:
    Object header
    const char* folder  # Absolute.
    Slice graph_def  # The graph keeps these bytes,
    int64_t revision  # and had this revision then.
    WireWriter rest  # The other fields of the MetaGraphDef.
    Vector side_files  # Of SideFile. A folder comes before what it holds.
    Arena arena

# For a session that has just been loaded, and that no other thread knows yet.
cdef extern bint provenance_record(Session* session, const char* folder, Slice meta_graph,
                                   Status* status) noexcept nogil

# Gives NULL for a session that was not loaded.
cdef extern bint provenance_find(Session* session, const Provenance** found, Status* status) noexcept nogil

# Copies the side files into an empty folder, durably. Of those that have changed or gone since the loading, an asset
# gives TF_FAILED_PRECONDITION, and the others are left out.
cdef extern bint provenance_copy_files(const Provenance* self, const char* folder, Arena* arena,
                                       Status* status) noexcept nogil
