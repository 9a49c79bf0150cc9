# Reverse mode on the nodes of a client's graph.

from tfc._runtime.core.status cimport Status
from tfc._runtime.graph.graph cimport Graph, TF_Output


# What a client asks for. A missing gradient has a NULL operation.
cdef struct GraphQuestion:
    const char* prefix  # May be NULL.
    const TF_Output* targets
    const TF_Output* seeds  # May be NULL, as may the operation of any.
    int target_count
    const TF_Output* sources
    int source_count
    bint allows_unreachable  # Else it is TF_INVALID_ARGUMENT if no target reads a source, even indirectly.

# Adds nodes for the gradients, or changes nothing. If `rows` is NULL they are all dense.
cdef extern bint graph_add_gradients(Graph* graph, const GraphQuestion* question, TF_Output* gradients,
                                     TF_Output* rows, Status* status) noexcept nogil
