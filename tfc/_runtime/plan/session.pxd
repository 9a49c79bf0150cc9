# A graph, its state, and the plans that run it.

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport HashMap
from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.formats.config cimport SessionConfig
from tfc._runtime.graph.graph cimport Graph
from tfc._runtime.graph.request cimport Request
from tfc._runtime.plan.engine cimport Engine, StepTrace


cdef struct Session "TF_Session":
    Engine engine
    int64_t id  # Unique in the process.
    Session* previous_open  # These two link the sessions that clients hold.
    Session* next_open
    HashMap partial_runs  # Under the engine's lock: counted objects, by handle.

cdef extern Session* session_new(Graph* graph, const SessionConfig* config, Status* status) noexcept nogil
cdef extern void session_delete(Session* session) noexcept nogil

# Checks each value against the output that it stands in for.
cdef extern bint feeds_check(const Request* request, Tensor** values, Status* status) noexcept nogil

# Takes a request that passed request_check. On success `results` holds tensors for the caller to release, which may
# share their data with the session's constants and variables. A timeout of 0 means none, and the trace may be NULL.
cdef extern bint session_run(Session* session, const Request* request, Tensor** values, Tensor* results,
                             int64_t timeout_ms, StepTrace* trace, Status* status) noexcept nogil
