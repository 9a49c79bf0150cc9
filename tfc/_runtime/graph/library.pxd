# A graph's functions and their gradients.

from tfc._runtime.core.base cimport Arena, HashMap, Slice, Vector
from tfc._runtime.core.status cimport Status
from tfc._runtime.formats.graph_def cimport FunctionDef
from tfc._runtime.graph.graph cimport Graph


# Those on their way into a graph, all or none, under its lock. A zeroed one is empty.
cdef struct NewFunctions:
    Vector functions  # Of FunctionDef*.
    HashMap by_name
    HashMap gradients  # As the graph's.

# A function that is already there is skipped; another of its name is TF_INVALID_ARGUMENT.
cdef extern bint library_stage_function(NewFunctions* staged, const Graph* graph, const FunctionDef* function,
                                        Status* status) noexcept nogil

# Likewise, for the gradients that a GraphDef lists.
cdef extern bint library_stage_gradients(NewFunctions* staged, const Graph* graph, Slice graph_def, Arena* arena,
                                         Status* status) noexcept nogil

# After the first, the second cannot fail.
cdef extern bint library_reserve(const NewFunctions* staged, Graph* graph, Status* status) noexcept nogil
cdef extern void library_commit(const NewFunctions* staged, Graph* graph) noexcept nogil

cdef extern void library_free(NewFunctions* staged) noexcept nogil

# These two take the graph's lock. The gradient may be NULL.
cdef extern bint library_copy_function(Graph* graph, const FunctionDef* function, const FunctionDef* gradient,
                                       Status* status) noexcept nogil
cdef extern bint library_remove_function(Graph* graph, Slice name, Status* status) noexcept nogil
