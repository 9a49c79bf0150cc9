# What an optimiser plug-in is given: the part of a graph that a run needs, with the run's ends.

from tfc._runtime.core.base cimport Arena, Slice, Vector, WireWriter
from tfc._runtime.core.status cimport Status
from tfc._runtime.graph.graph cimport Graph
from tfc._runtime.graph.request cimport Request


cdef struct OptimizerItem "TF_GrapplerItem":
    Arena arena
    WireWriter graph_def
    Vector fetches  # These two are of NUL-terminated names.
    Vector preserved
    const Request* request

# Calls of functions are inlined where that is possible, and their nodes become IdentityN. The item needs freeing
# whether or not this succeeds.
cdef extern bint item_build(OptimizerItem* self, Graph* graph, const Request* request, Status* status) noexcept nogil
cdef extern void item_free(OptimizerItem* self) noexcept nogil

# A new graph, or NULL.
cdef extern Graph* graph_of_definition(Slice graph_def, Status* status) noexcept nogil
