# Making functions of what was traced.

from tfc._runtime.core.status cimport Status
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.graph.function cimport Function
from tfc._runtime.tracing.tracer cimport Tracer


# Its arguments are the tracer's parameters, and then the captures that are parameters. Those of a client's trace
# include the floats that the client still holds, since it may ask for their gradients.
cdef extern Function* tracer_finish(Tracer* self, const char* name, Handle** results, int result_count,
                                    Status* status) noexcept nogil

# For a body that only tfc's own nodes call: gives it these arguments and a name that follows from its content, and adds
# it to the root's functions. The name lasts as long as the root. NULL on failure.
cdef extern const char* tracer_publish(Tracer* self, const char* stem, Handle** arguments, int argument_count,
                                       Handle** results, int result_count, Status* status) noexcept nogil
