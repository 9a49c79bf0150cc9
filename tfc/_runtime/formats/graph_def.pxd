# GraphDef, NodeDef and FunctionDef. What is parsed points into the message, which must outlive it.

from tfc._runtime.core.base cimport Arena, Slice
from tfc._runtime.core.status cimport Status
from tfc._runtime.formats.op_def cimport OpDef


cdef enum:
    GRAPH_NODE = 1
    GRAPH_LIBRARY = 2
    GRAPH_VERSIONS = 4
    LIBRARY_FUNCTION = 1
    VERSIONS_PRODUCER = 1
    VERSIONS_MIN_CONSUMER = 2

cdef enum:
    NODE_NAME = 1
    NODE_OP = 2
    NODE_INPUT = 3
    NODE_DEVICE = 4
    NODE_ATTR = 5

cdef enum:
    CONTROL_SLOT = -1  # In place of an output's index: the edge only orders two nodes.

# "node", "node:2" or "^node" in a graph; "argument", "node:output:2" or "^node" in a function.
cdef struct InputName:
    Slice node
    Slice output  # Empty unless the text names one.
    int index
    bint has_index

cdef struct NodeDef:
    Slice proto
    Slice name
    Slice op
    Slice device
    InputName* inputs
    int input_count

cdef struct NodeDefs:
    NodeDef* items
    size_t count

# Only the signature is read at first, since most functions of a SavedModel are never called.
cdef struct FunctionDef:
    Slice proto
    OpDef signature

cdef struct FunctionBody:
    NodeDefs nodes
    InputName* results  # One for each output argument.
    Slice* effects  # The nodes that must run although no result needs them.
    size_t effect_count

cdef struct GraphDef:
    NodeDefs nodes
    FunctionDef* functions
    size_t function_count
    int producer
    int min_consumer

cdef extern InputName input_name_parse(Slice text) noexcept nogil

# A node's attributes are left in its proto, for attr_map_parse with NODE_ATTR.
cdef extern bint graph_def_parse(Slice proto, GraphDef* graph, Arena* arena, Status* status) noexcept nogil
cdef extern bint function_def_parse(Slice proto, FunctionDef* function, Arena* arena, Status* status) noexcept nogil
cdef extern bint function_body_parse(const FunctionDef* function, FunctionBody* body, Arena* arena,
                                     Status* status) noexcept nogil

# Whether two definitions differ at most in the order of their maps' entries, which protobuf leaves open.
cdef extern bint function_defs_match(const FunctionDef* a, const FunctionDef* b) noexcept nogil
