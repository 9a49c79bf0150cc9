# A loop that a client is putting together from two graphs of its own.

from tfc._runtime.core.status cimport Status
from tfc._runtime.graph.graph cimport Graph, TF_Output


cdef struct WhileLoop:
    Graph* graph
    Graph* condition
    Graph* body
    int count  # Of the variables, and of each of these arrays, which follow the struct in this order:
    TF_Output* condition_inputs
    TF_Output* body_inputs
    TF_Output* body_outputs
    TF_Output* initial_values

cdef extern WhileLoop* while_loop_new(Graph* graph, const TF_Output* initial_values, int count,
                                      Status* status) noexcept nogil

# Adds the loop to its graph as a frame of Enter, Merge, Switch, NextIteration and Exit nodes: all of them or none.
cdef extern bint while_loop_finish(const WhileLoop* loop, const char* name, TF_Output test, TF_Output* outputs,
                                   Status* status) noexcept nogil

# Ignores NULL.
cdef extern void while_loop_delete(WhileLoop* loop) noexcept nogil
