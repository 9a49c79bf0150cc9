# A snapshot as a checkpoint, and the nodes that restore it and save it again.

from tfc._runtime.core.base cimport Arena, WireWriter
from tfc._runtime.core.status cimport Status
from tfc._runtime.formats.graph_def cimport NodeDefs
from tfc._runtime.model.snapshot cimport Snapshot


# Writes the checkpoint, and adds a GraphDef's nodes to `nodes` and a MetaGraphDef's saver to `meta_graph`. The names of
# the nodes differ from all of `existing`. The snapshot must not be empty.
cdef extern bint saver_write(const Snapshot* snapshot, const char* prefix, NodeDefs existing, WireWriter* nodes,
                             WireWriter* meta_graph, Arena* arena, Status* status) noexcept nogil
