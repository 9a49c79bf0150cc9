from tfc._runtime.core.base cimport Slice
from tfc._runtime.core.status cimport Status
from tfc._runtime.graph.graph cimport Graph
from tfc._runtime.graph.import_options cimport ImportOptions, ImportResults


# Adds every node and function of a GraphDef to a graph, or none. Takes the graph's lock. `results` is NULL or zeroed,
# and its arena needs freeing even after a failure.
cdef extern bint graph_import(Graph* graph, Slice graph_def, const ImportOptions* options, ImportResults* results,
                              Status* status) noexcept nogil
