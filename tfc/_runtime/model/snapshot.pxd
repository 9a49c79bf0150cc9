# The contents of a session's variables and lookup tables. A zeroed snapshot is empty.

from tfc._runtime.core.base cimport Arena, HashMap, Vector
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.formats.graph_def cimport GraphDef, NodeDef
from tfc._runtime.plan.session cimport Session


# One variable, which has one part, or one table, which has its keys and its values.
cdef struct Holding:
    NodeDef node  # It gives the handle or the reference.
    bint is_in_function
    bint is_reference
    int part_count
    Tensor parts[2]

cdef struct Snapshot:
    Vector holdings  # Of Holding. Nodes that share a name have one between them.
    size_t part_count

# Takes the session's graph as it is exported. Fails if one of the `needed` nodes, which are listed by name, has
# nothing to save. The snapshot needs freeing whether or not this succeeds.
cdef extern bint snapshot_take(Snapshot* snapshot, Session* session, const GraphDef* graph, const HashMap* needed,
                               Arena* arena, Status* status) noexcept nogil
cdef extern void snapshot_free(Snapshot* snapshot) noexcept nogil

cdef inline Holding* snapshot_holding(const Snapshot* snapshot, size_t index) noexcept nogil:
    return <Holding*>snapshot.holdings.items + index
