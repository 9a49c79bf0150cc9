# ApiDef: how generators of bindings should name and document an op. One starts from the OpDef, and takes overrides.

from tfc._runtime.core.base cimport Arena, HashMap, Mutex, Slice, WireWriter
from tfc._runtime.core.status cimport Status


# A zeroed map is empty.
cdef struct ApiDefMap "TF_ApiDefMap":
    Mutex lock
    Arena arena
    HashMap by_name
    bint was_read

cdef extern bint api_defs_start(ApiDefMap* map, Slice op_list, Status* status) noexcept nogil

# Applies a serialized ApiDefs, skipping the ops that the map lacks. TF_FAILED_PRECONDITION, with nothing changed, if it
# names an argument or an attribute that its op lacks.
cdef extern bint api_defs_override(ApiDefMap* map, Slice api_defs, Status* status) noexcept nogil

# False if the map lacks the op.
cdef extern bint api_def_write(WireWriter* writer, const ApiDefMap* map, Slice name) noexcept nogil
