# A graph and its parts as protocol buffers. These need the graph's lock, but for the first.

from tfc._runtime.core.base cimport WireWriter
from tfc._runtime.graph.graph cimport Graph, Operation


cdef extern void operation_write(WireWriter* writer, const Operation* operation) noexcept nogil
cdef extern void graph_write_versions(WireWriter* writer, const Graph* graph) noexcept nogil
cdef extern void graph_write(WireWriter* writer, const Graph* graph) noexcept nogil
