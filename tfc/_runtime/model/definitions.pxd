# The signatures that a client defines for saving.

from tfc._runtime.core.base cimport Arena, HashMap, WireWriter
from tfc._runtime.core.status cimport Status
from tfc._runtime.graph.graph cimport Graph, TF_Output


cdef extern from "tfc/saving.h":
    ctypedef struct TFC_NamedOutput:
        const char* name
        TF_Output output
    ctypedef struct TFC_SignatureDefinition:
        const char* key
        const TFC_NamedOutput* inputs
        int num_inputs
        const TFC_NamedOutput* outputs
        int num_outputs

# Checks them, adds them to a MetaGraphDef, and enters in `needed`, by name, the operations that they depend on. Needs
# both of the graph's locks.
cdef extern bint definitions_write(const TFC_SignatureDefinition* definitions, int count, const Graph* graph,
                                   WireWriter* meta_graph, HashMap* needed, Arena* arena,
                                   Status* status) noexcept nogil
