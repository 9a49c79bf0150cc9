# An operation that a client is putting together. Mistakes wait in the builder until it is finished.

from tfc._runtime.core.base cimport HashMap, Slice, Vector
from tfc._runtime.core.status cimport Status
from tfc._runtime.graph.attr_builder cimport AttrBuilder
from tfc._runtime.graph.graph cimport Graph, Operation, TF_Output


cdef struct Description "TF_OperationDescription":
    Graph* graph
    AttrBuilder builder  # Its arena holds the operation too, and passes to the graph with it.
    Operation* operation
    Slice type_name
    Vector inputs  # Of TF_Output.
    Vector list_lengths  # Of int, for each argument so far: the length of its list, or NOT_A_LIST.
    Vector controls  # Of Operation*.
    HashMap control_set
    Vector colocations  # Of Slice.

cdef enum:
    NOT_A_LIST = -1

# NULL if memory runs out. The other functions accept that.
cdef extern Description* description_new(Graph* graph, const char* type_name, const char* name) noexcept nogil

cdef extern void description_add_inputs(Description* description, const TF_Output* inputs, int count,
                                        bint is_list) noexcept nogil
cdef extern void description_add_control(Description* description, Operation* operation) noexcept nogil
cdef extern void description_colocate(Description* description, Operation* operation) noexcept nogil

# Adds the operation to the graph, or returns NULL. Either way the description is freed.
cdef extern Operation* description_finish(Description* description, Status* status) noexcept nogil
