# Runs of a session on the graphs that a plug-in has made of its own. Each has an engine, which shares the session's
# variables and other state.

from tfc._runtime.core.base cimport Arena, HashMap
from tfc._runtime.core.objects cimport Object
from tfc._runtime.core.status cimport Status
from tfc._runtime.graph.graph cimport Graph
from tfc._runtime.graph.request cimport Request
from tfc._runtime.plan.engine cimport Engine


# Gives a new graph, and the request's ends in it, with their arrays in the arena. NULL on failure.
ctypedef Graph* (*RequestOptimizer)(Graph* graph, const Request* request, Request* mapped, Arena* arena,
                                    Status* status) noexcept nogil

cdef struct OptimizedRun:
    Object header
    Engine engine
    Request request
    Arena arena

# For the rest of the process's life.
cdef extern void sessions_use_optimizer(RequestOptimizer optimizer) noexcept nogil
cdef extern bint sessions_have_optimizer() noexcept nogil

# For the caller to release, before the session's engine is freed. NULL on failure.
cdef extern OptimizedRun* optimized_run_obtain(Engine* session, const Request* request, Status* status) noexcept nogil

cdef extern void optimized_runs_free(HashMap* runs) noexcept nogil
