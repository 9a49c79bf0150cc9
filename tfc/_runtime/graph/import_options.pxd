# What a client can ask of an import, and gets back from it. Zeroed options are the defaults.

from tfc._runtime.core.base cimport Arena, Slice, Vector
from tfc._runtime.graph.graph cimport Operation, TF_Output


# A tensor of the GraphDef, or with CONTROL_SLOT a node, and what to use in its place.
cdef struct InputMapping:
    const char* name
    int index
    TF_Output replacement

cdef struct ImportOptions "TF_ImportGraphDefOptions":
    Arena strings
    Slice prefix
    Slice default_device
    bint uniquifies_names
    bint uniquifies_prefix
    bint ignores_colocations  # Else each must name a node of the GraphDef.
    bint extends_graph  # Inputs may name the graph's own nodes.
    Vector mappings  # Of InputMapping.
    Vector control_dependencies  # Of Operation*.
    Vector return_outputs  # Of InputMapping, without replacements.
    Vector return_operations  # Likewise.
    bint is_incomplete  # Memory ran out while one of the above was being set.

cdef struct ImportResults "TF_ImportGraphDefResults":
    Arena arena
    TF_Output* outputs
    int output_count
    Operation** operations
    int operation_count
    const char** missing_names
    int* missing_indexes
    int missing_count
