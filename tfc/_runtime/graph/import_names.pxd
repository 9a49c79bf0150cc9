# The names that imported nodes get in their graph.

from tfc._runtime.core.base cimport Arena, HashMap, Slice, hash_map_free
from tfc._runtime.core.status cimport Status
from tfc._runtime.graph.graph cimport Graph
from tfc._runtime.graph.import_options cimport ImportOptions


cdef struct Namer:
    const Graph* graph
    const HashMap* imported  # The GraphDef's own names.
    bint uniquifies
    Slice prefix  # Without its slash.
    HashMap scopes  # When uniquifying: "a" and "a/b" if the graph has "a/b/c".

# The namer needs freeing whether or not this succeeds. Its strings go into the arena.
cdef extern bint namer_start(Namer* namer, const Graph* graph, const HashMap* imported, const ImportOptions* options,
                             Arena* arena, Status* status) noexcept nogil

# NULL if the name is invalid or taken.
cdef extern const char* namer_name(const Namer* namer, Slice name, Arena* arena, Status* status) noexcept nogil

cdef inline void namer_free(Namer* namer) noexcept nogil:
    hash_map_free(&namer.scopes)
