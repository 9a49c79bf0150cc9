# From a SavedModel's directory to a session that is ready to run.

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport WireWriter
from tfc._runtime.core.status cimport Status
from tfc._runtime.formats.config cimport SessionConfig
from tfc._runtime.graph.graph cimport Graph
from tfc._runtime.plan.session cimport Session


cdef struct ModelSource:
    const char* directory
    const char* const* tags
    int tag_count  # Or DEFAULT_TAGS.

# Imports into an empty graph, which a failure leaves empty. Either writer may be NULL: one gets the MetaGraphDef, and
# the other a MetaGraphDef with only the signatures, which spares a copy of the graph and its constants.
cdef extern Session* model_load(ModelSource source, Graph* graph, const SessionConfig* config, int64_t timeout_ms,
                                WireWriter* meta_graph_def, WireWriter* signature_defs, Status* status) noexcept nogil
