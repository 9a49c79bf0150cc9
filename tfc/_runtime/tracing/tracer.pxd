# Turns calls into the nodes of a graph. Their outputs are symbols: handles without a value.

from tfc._runtime.core.base cimport Arena, HashMap, Slice, Vector, vector_pointer
from tfc._runtime.core.objects cimport Object
from tfc._runtime.core.public_types cimport TF_DataType
from tfc._runtime.core.shape cimport Shape
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.graph.graph cimport Graph, Operation, TF_Output
from tfc._runtime.ops.registry cimport OpType
from tfc._runtime.tracing.op_call cimport OpCall


# A handle from outside the graph, and the symbol that stands for it inside.
cdef struct Capture:
    Handle* outer
    Handle* inner
    bint is_parameter  # Else its value is in the graph.

cdef struct Tracer:
    Object header
    Graph* graph
    bint is_borrowing  # The graph is a client's, and locked; see borrowed_graph.pxd. Else it is to be a function.
    bint is_clients  # It traces a client's code, so what it captures may be differentiated later.
    EagerContext* context  # Has the functions, unless it is NULL. Then the root's graph has them.
    Tracer* root  # The one for which it traces a body, or itself.
    Tracer* forward  # For the body of a gradient, that of the function. Questions about its shapes are asked there.
    Arena arena
    const char* scope  # These two go in front of new names, unless they are NULL.
    const char* subject
    size_t first_id  # Of the nodes that it added.
    HashMap symbols  # By output_key.
    Vector parameters  # Of Handle*, without the captures.
    Vector captures  # Of Capture*.
    HashMap captured  # The same, by the outer handle's address.
    Operation* last_effect  # Each stateful node of a function waits for the one before.
    Vector functions  # The context's Functions that nodes refer to.
    Vector widenings  # For borrowed_graph.
    size_t first_function
    size_t node_count  # In a root: of all its tracers.

# Where calls go.
cdef struct Site:
    EagerContext* context  # NULL if there is only a graph.
    Tracer* tracer  # If there is one, calls go straight to it. Otherwise the thread's observers decide and are told.
    int depth  # Of the functions that enclose it.

# With a graph of its own. Either argument may be NULL.
cdef extern Tracer* tracer_new(EagerContext* context, Tracer* parent, Status* status) noexcept nogil

# Borrowed, and the same for the same output.
cdef extern Handle* tracer_symbol(Tracer* self, TF_Output output, Status* status) noexcept nogil

# Adds a parameter, and lends its symbol. A resource is taken to refer to what `like` does, which may be NULL.
cdef extern Handle* tracer_parameter(Tracer* self, TF_DataType dtype, const Shape* shape, Handle* like,
                                     Status* status) noexcept nogil

# The symbol of this graph for any handle, which is captured if need be. Borrowed.
cdef extern Handle* tracer_operand(Tracer* self, Handle* handle, Status* status) noexcept nogil

cdef extern bint tracer_add(Tracer* self, OpCall* call, Status* status) noexcept nogil

# One of the graph's nodes as a call on borrowed symbols, whose arrays are in the arena.
cdef extern bint tracer_describe(Tracer* self, Operation* node, OpCall* call, Arena* arena,
                                 Status* status) noexcept nogil

# What is known of the variable behind a resource. An unknown dtype is given as TF_RESOURCE.
cdef extern Tensor describe_variable(Handle* resource) noexcept nogil

# An op, or a function of the context or else of the graph. A context's function is added to `retained`.
cdef extern bint find_op_type(EagerContext* context, const Tracer* tracer, Slice name, OpType* type, Vector* retained,
                              Status* status) noexcept nogil

cdef inline Capture* tracer_capture(const Tracer* self, size_t index) noexcept nogil:
    return <Capture*>vector_pointer(&self.captures, index)
