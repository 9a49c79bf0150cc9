# An operation that a client is putting together. Mistakes wait in `problem` until it is finished.

from tfc._runtime.core.attribute cimport Attr
from tfc._runtime.core.base cimport Arena, HashMap, Slice, Vector
from tfc._runtime.core.public_types cimport TF_AttrType
from tfc._runtime.core.status cimport Status
from tfc._runtime.graph.graph cimport Graph, Operation, TF_Output


cdef struct Description "TF_OperationDescription":
    Graph* graph
    Arena arena  # Holds the operation too, and passes to the graph with it.
    Operation* operation
    Slice type_name
    Vector attrs  # Of Attr.
    Vector inputs  # Of TF_Output.
    Vector list_lengths  # Of int, for each argument so far: the length of its list, or NOT_A_LIST.
    Vector controls  # Of Operation*.
    HashMap control_set
    Vector colocations  # Of Slice.
    Status problem

cdef enum:
    NOT_A_LIST = -1

# NULL if memory runs out. The other functions accept that.
cdef extern Description* description_new(Graph* graph, const char* type_name, const char* name) noexcept nogil

# A copy that lasts as long as the operation will.
cdef extern Slice description_keep(Description* description, Slice bytes) noexcept nogil

# Adds an attribute with `count` zeroed values for the caller to fill in, or returns NULL.
cdef extern Attr* description_add_attr(Description* description, const char* name, TF_AttrType type, bint is_list,
                                       int count) noexcept nogil

cdef inline void description_drop_last_attr(Description* description) noexcept nogil:
    description.attrs.count -= 1

cdef extern void description_add_inputs(Description* description, const TF_Output* inputs, int count,
                                        bint is_list) noexcept nogil
cdef extern void description_add_control(Description* description, Operation* operation) noexcept nogil
cdef extern void description_colocate(Description* description, Operation* operation) noexcept nogil

# Adds the operation to the graph, or returns NULL. Either way the description is freed.
cdef extern Operation* description_finish(Description* description, Status* status) noexcept nogil
