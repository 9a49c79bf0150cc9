# A While on its way to becoming one step. Its body is lowered into the IR of the plan around it, as a scope of its own,
# and shares only constants with that. Nothing outside changes until the whole loop is known to suit.
# In this folder, a function that returns false means that it does not, and may or may not have set the status.

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Vector, vector_pointer
from tfc._runtime.core.shape cimport Shape
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.ops.kernel cimport Kernel, OpFunction
from tfc._runtime.plan.ir cimport Ir, Node, Value


cdef struct Scope:
    Vector nodes
    Value** arguments
    int argument_count
    Value** results
    int result_count


# An integer that is first + step * t on pass t.
cdef struct Progression:
    int64_t first
    int64_t step


cdef enum PortKind:
    PORT_CARRIED  # From each pass to the next.
    PORT_COLLECTED  # Each pass adds a row to a dense output.
    PORT_SEQUENCE  # Each pass gets the next row of a dense input.
    PORT_INVARIANT
    PORT_KINDS


# A way into or out of the body.
cdef struct Port:
    PortKind kind
    Value* outer  # What it gets from outside. Only the order of a sequence's elements counts, not its shape.
    Value* inner  # The body's argument.
    Value* result  # What the body gives for it, once the ports are final.
    Value* output  # The While's, if it is one of the loop's variables.
    bint is_live
    bint is_counter
    Progression progression  # Of a counter, or of the indices at which a list is written.
    int64_t kept_rows  # Of a collected output: one for each pass, or only the last.
    Node** readers  # Of the list that was collected, one for each use.


cdef struct CountedLoop:
    Ir* ir
    Node* node
    int64_t passes
    bint has_effects
    Vector ports  # Of Port*. The loop's variables come first, in the order of the body's results.
    Vector before  # Of Node*: those that are to run once, before the loop.
    Vector live  # Of Port*, in the order of their kinds.
    int counts[<int>PORT_KINDS]  # Of the live ones.


# What runs the passes. Its outputs are the carried values, then the collected ones, then any spares.
cdef struct LoopStep:
    const char* op_name
    OpFunction compute
    void* state
    Value** inputs
    int input_count
    double flops  # Unless it runs steps that count their own.
    bint needs_spares  # A second copy of each carried value.


# Exchanges the scope with the one that the IR has.
cdef extern void scope_swap(Ir* ir, Scope* scope) noexcept nogil

# Adds a port, with an argument of the dtype and the shape of `like`.
cdef extern Port* loop_add_port(CountedLoop* loop, PortKind kind, Value* outer, const Tensor* like) noexcept nogil

# NULL unless the value is one of the body's arguments.
cdef extern Port* loop_port_of(const CountedLoop* loop, const Value* inner) noexcept nogil

# Drops the ports and the nodes that neither an output nor an effect depends on, and fills in the live ports.
cdef extern bint loop_prune(CountedLoop* loop) noexcept nogil

# Appends a settled node to a list. The caller describes its outputs, which equal no other value.
cdef extern Node* add_settled_node(Ir* ir, Vector* nodes, const char* name, const char* op_name, Kernel kernel,
                                   Value** inputs, int input_count, int output_count) noexcept nogil

# The source in another shape, by way of a node at the end of the list if need be.
cdef extern Value* add_view(Ir* ir, Vector* nodes, const char* name, Value* source, const Shape* shape) noexcept nogil


cdef inline Port* loop_port(const CountedLoop* loop, size_t index) noexcept nogil:
    return <Port*>vector_pointer(&loop.ports, index)


cdef inline Port* live_port(const CountedLoop* loop, size_t index) noexcept nogil:
    return <Port*>vector_pointer(&loop.live, index)


# How many of the live ports are the step's outputs. They are the first.
cdef inline int loop_output_count(const CountedLoop* loop) noexcept nogil:
    return loop.counts[<int>PORT_CARRIED] + loop.counts[<int>PORT_COLLECTED]
