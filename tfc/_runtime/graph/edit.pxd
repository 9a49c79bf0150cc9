# Changing an operation that is in a graph. What an edit replaces stays in the graph's arena, for the plans that point
# to it. An edit that fails changes nothing.

from tfc._runtime.core.base cimport Slice
from tfc._runtime.core.status cimport Status
from tfc._runtime.graph.graph cimport Graph, Operation, TF_Output


# Every edit lies between these two. The second makes sessions plan afresh.
cdef extern void edit_begin(Graph* graph) noexcept nogil
cdef extern void edit_end(Graph* graph) noexcept nogil

# In place of edit_end, if there were only additions.
cdef extern void edit_end_unchanged(Graph* graph) noexcept nogil

# The new source must have the input's dtype, and a shape that fits the old one's.
cdef extern bint edit_replace_input(Operation* operation, int position, TF_Output source, Status* status) noexcept nogil

# For a While whose attribute "T" has been made longer.
cdef extern bint edit_add_loop_input(Operation* operation, TF_Output source, Status* status) noexcept nogil

cdef extern bint edit_add_control(Operation* operation, Operation* source, Status* status) noexcept nogil
cdef extern void edit_remove_controls(Operation* operation) noexcept nogil

# From a serialized AttrValue; NULL clears the attribute. The inputs and the consumers must fit the result.
cdef extern bint edit_attr(Operation* operation, Slice name, const Slice* proto, Status* status) noexcept nogil

cdef extern bint edit_device(Operation* operation, Slice device, Status* status) noexcept nogil
cdef extern bint edit_full_type(Operation* operation, Slice proto, Status* status) noexcept nogil
