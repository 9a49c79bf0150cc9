# Making a function of part of a graph.

from tfc._runtime.core.status cimport Status
from tfc._runtime.graph.function cimport Function
from tfc._runtime.graph.graph cimport Graph, Operation
from tfc._runtime.graph.request cimport Request


cdef enum:
    WHOLE_GRAPH = -1

cdef struct FunctionOutline:
    const char* name
    bint appends_hash
    const char* description  # May be NULL, as may the two lists of names.
    const Operation** body
    int body_count  # WHOLE_GRAPH for every operation that is not an input.
    Request ends  # The inputs, the outputs, and the operations that must run.
    const char** output_names
    const char** effect_names

# Checks the outline, and takes the graph's lock.
cdef extern Function* graph_to_function(Graph* graph, const FunctionOutline* outline, Status* status) noexcept nogil
