# How far a partial run has come, and which operations its next step has to run.

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Arena, HashMap, Vector, vector_pointer
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.graph.graph cimport Operation, TF_Output
from tfc._runtime.graph.request cimport Request


cdef enum Role:
    ROLE_NONE
    ROLE_TO_BE_FED
    ROLE_FED
    ROLE_TO_BE_FETCHED
    ROLE_FETCHED

cdef struct OutputProgress:
    Role role
    Tensor value  # Without data until it is known, and again once nothing will read it.
    int readers  # The inputs that it feeds, of operations that are neither finished nor due.

cdef struct NodeProgress:
    Operation* operation
    OutputProgress* outputs
    bint is_target
    bint is_awaited  # It has to run even if nothing reads its outputs.
    bint is_finished
    bint lacks_feed  # It depends on one that has not come.
    bint is_due  # It runs in the current step.

# A zeroed one is safe to free.
cdef struct Progress:
    Arena arena
    Vector nodes  # Of NodeProgress*: those that are only fed, then the others in the graph's order.
    HashMap by_operation
    int64_t outstanding  # Feeds and fetches.

cdef extern bint progress_declare(Progress* progress, const Request* declared, Status* status) noexcept nogil
cdef extern void progress_free(Progress* progress) noexcept nogil

# Takes in the step's feeds and marks what is due, or changes nothing and fails.
cdef extern bint progress_begin_step(Progress* progress, const Request* step, Tensor** values,
                                     Status* status) noexcept nogil

# Once the due operations' outputs have their values: hands out the step's results, and drops what is done with.
cdef extern void progress_end_step(Progress* progress, const Request* step, Tensor* results) noexcept nogil

# NULL for an output that has no part in the run.
cdef extern OutputProgress* progress_of_output(const Progress* progress, TF_Output output) noexcept nogil

cdef inline NodeProgress* progress_node(const Progress* progress, size_t position) noexcept nogil:
    return <NodeProgress*>vector_pointer(&progress.nodes, position)

cdef inline bint output_is_awaited(const OutputProgress* output) noexcept nogil:
    return output.role == ROLE_TO_BE_FETCHED or output.readers > 0
