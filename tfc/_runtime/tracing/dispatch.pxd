# Sends a call where it belongs: into a graph, or to be executed. A function is taken apart into its ops wherever they
# are traced or followed, and so are the branches and loops whose conditions have values.

from tfc._runtime.core.base cimport Slice
from tfc._runtime.core.status cimport Status
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.eager.op cimport EagerOp
from tfc._runtime.tracing.observers cimport current_tracer
from tfc._runtime.tracing.op_call cimport OpCall
from tfc._runtime.tracing.tracer cimport Site, Tracer


cdef extern bint dispatch_call(Site site, OpCall* call, Status* status) noexcept nogil

# Traces or executes the call as it is, and tells nobody.
cdef extern bint dispatch_unobserved(Site site, OpCall* call, Status* status) noexcept nogil

# As op_execute.
cdef extern bint dispatch_client_op(EagerOp* op, Handle** results, int* count, Status* status) noexcept nogil

# The name of the function that a graph has as the gradient of another, or NULL.
cdef extern const char* site_gradient_function(Site site, Slice name) noexcept nogil

cdef inline Tracer* site_tracer(Site site) noexcept nogil:
    return site.tracer if site.tracer != NULL else current_tracer(site.context)
