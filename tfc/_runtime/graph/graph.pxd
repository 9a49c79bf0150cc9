# The graph that clients build and inspect. Running never rewrites it, and nothing in it is freed before it is.

from libc.stdint cimport int64_t

from tfc._runtime.core.attribute cimport AttrMap
from tfc._runtime.core.base cimport Arena, HashMap, Mutex, SharedLock, Slice, Vector
from tfc._runtime.core.objects cimport Object
from tfc._runtime.core.public_types cimport TF_Code
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.formats.graph_def cimport FunctionDef
from tfc._runtime.ops.registry cimport OpType


cdef extern from "tensorflow/c/c_api.h":
    ctypedef struct TF_Output:
        Operation* oper
        int index
    ctypedef struct TF_Input:
        Operation* oper
        int index

cdef enum:
    GRAPH_DEF_VERSION = 2474  # The producer version of the TensorFlow release that tfc mirrors.

cdef struct Edge:
    TF_Output source  # The index is CONTROL_SLOT in a control edge.
    Operation* target
    Edge* next_consumer  # These two link the edges that leave one operation.
    Edge* previous_consumer

# Once it is in a graph, its consumers and its outputs' shapes change under the graph's lock, and the rest by edit.pxd.
cdef struct Operation "TF_Operation":
    Graph* graph
    size_t id  # Its place in the graph. Inputs have lower ones, but for the back edges of loops and edited edges.
    const char* name
    const char* device
    OpType type
    AttrMap attrs  # As signature_complete_attrs gives them.
    Slice imported_from  # The NodeDef, for the fields that tfc only passes on.
    Edge* inputs  # The tensors, then the control edges.
    int input_count
    int control_count
    int spare_edges  # Room after the last one.
    bint is_generic  # A declared attribute is a placeholder, so it is good only for the body of a function.
    TF_Code refused_edit  # Why an edit that has no status was not made.
    Tensor* outputs  # What is known before a run. Small constants have their data.
    int output_count
    Edge* first_consumer
    Edge* last_consumer

cdef struct Graph "TF_Graph":
    Object header
    SharedLock editing  # Taken before `lock`: alone to edit an operation, shared to read many while others may edit.
    Mutex lock
    Arena arena
    Vector operations
    HashMap operations_by_name
    Vector functions
    HashMap functions_by_name
    HashMap gradients  # From a function's name to that of its gradient, which ends in a NUL.
    HashMap handle_data  # From an output_key to the Slice that a client set.
    Vector imports  # Of Slice: the GraphDefs, for the fields that tfc only passes on.
    int producer
    int min_consumer
    int64_t revision  # Raised by every change but an addition, so that older plans are not used again.

cdef extern Graph* graph_new(Status* status) noexcept nogil

# The following need the graph's lock.

# Back to a new graph. Nothing may refer to its operations any more.
cdef extern void graph_clear(Graph* graph) noexcept nogil

# A function of the graph, or else an op. TF_NOT_FOUND if there is neither.
cdef extern bint graph_find_type(const Graph* graph, Slice name, OpType* found, Status* status) noexcept nogil

# After this, that many additions cannot fail.
cdef extern bint graph_reserve(Graph* graph, size_t operations, size_t functions, Status* status) noexcept nogil
cdef extern void graph_add_operation(Graph* graph, Operation* operation) noexcept nogil
cdef extern void graph_add_function(Graph* graph, const FunctionDef* function) noexcept nogil

# Enters an edge that has its source and target among the source's consumers, or takes it out again.
cdef extern void edge_link(Edge* edge) noexcept nogil
cdef extern void edge_unlink(Edge* edge) noexcept nogil

# Nodes and plans that call it go on using the definition.
cdef extern void graph_remove_function(Graph* graph, const FunctionDef* function) noexcept nogil

# These need no lock.

# For an output from a client: TF_INVALID_ARGUMENT unless its operation is in this graph, else TF_OUT_OF_RANGE
# unless the operation has it.
cdef extern bint graph_check_operation(const Graph* graph, const Operation* operation, Status* status) noexcept nogil
cdef extern bint graph_check_output(const Graph* graph, TF_Output output, Status* status) noexcept nogil

cdef extern bint node_name_is_valid(Slice name) noexcept nogil

cdef inline Tensor* output_tensor(TF_Output output) noexcept nogil:
    return &output.oper.outputs[output.index]
