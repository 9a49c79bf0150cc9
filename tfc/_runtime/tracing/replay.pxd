# Dispatches the ops of a function one by one. An Identity is its input.

from tfc._runtime.core.attribute cimport FunctionRef
from tfc._runtime.core.base cimport Arena, Vector
from tfc._runtime.core.status cimport Status
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.graph.graph cimport Operation
from tfc._runtime.graph.request cimport Request
from tfc._runtime.tracing.tracer cimport Site


cdef struct Replay:
    Site site
    Status* status
    Arena arena
    Vector functions  # Retained.
    const char* name
    Request request
    Operation** steps  # Those that are needed, in order.
    size_t step_count
    size_t* first_slots  # By an operation's id: where its outputs are among the slots.
    int* readers  # Of each slot, the results included.
    size_t slot_count
    int most_inputs

# It needs closing whether or not this succeeds. A zeroed one may be closed too.
cdef extern bint replay_open(Replay* self, Site site, FunctionRef function, Status* status) noexcept nogil
cdef extern void replay_close(Replay* self) noexcept nogil

# The results are the caller's to release. After a failure they are not set.
cdef extern bint replay_run(Replay* self, Handle** arguments, int argument_count, Handle** results,
                            int result_count) noexcept nogil
