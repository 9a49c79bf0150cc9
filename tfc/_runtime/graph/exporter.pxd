# A graph and its parts as protocol buffers. These need the graph's lock.

from tfc._runtime.core.base cimport Slice, WireWriter
from tfc._runtime.graph.graph cimport Graph, Operation, TF_Output


cdef extern void operation_write(WireWriter* writer, const Operation* operation) noexcept nogil

# What follows the inputs in a NodeDef, with `scope` in front of the names of nodes and frames that attributes hold.
cdef extern void operation_write_details(WireWriter* writer, const Operation* operation, Slice scope) noexcept nogil

# A NodeDef with `scope` in front of every name.
cdef extern void operation_write_in_scope(WireWriter* writer, const Operation* operation, Slice scope) noexcept nogil

# One input of a NodeDef.
cdef extern void input_write(WireWriter* writer, TF_Output source, Slice scope) noexcept nogil

# As a field of a GraphDef.
cdef extern void graph_write_library(WireWriter* writer, const Graph* graph) noexcept nogil

cdef extern void graph_write_versions(WireWriter* writer, const Graph* graph) noexcept nogil
cdef extern void graph_write(WireWriter* writer, const Graph* graph) noexcept nogil
