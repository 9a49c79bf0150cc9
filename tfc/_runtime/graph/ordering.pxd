# Putting the nodes of a GraphDef or of a function in an order in which they can be built.

from tfc._runtime.core.base cimport Arena, HashMap
from tfc._runtime.core.status cimport Status
from tfc._runtime.formats.graph_def cimport NodeDef, NodeDefs


# Maps each name to its NodeDef. TF_INVALID_ARGUMENT if two share one.
cdef extern bint nodes_index(NodeDefs nodes, HashMap* by_name, Status* status) noexcept nogil

# The nodes, each after those of its inputs that are among them, and otherwise in their own order. The back edge of a
# loop does not count; any other cycle is TF_INVALID_ARGUMENT.
cdef extern const NodeDef** nodes_order(NodeDefs nodes, const HashMap* by_name, Arena* arena,
                                        Status* status) noexcept nogil
