# Runs whose feeds and fetches come in steps. Each step is an ordinary run of the operations that it needs and that
# have not run yet; it also fetches, and keeps, whatever of theirs later steps will need.
# Both functions take a request that passed request_check.

from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.graph.request cimport Request
from tfc._runtime.plan.session cimport Session


# Returns a handle for the caller to free with memory_free, or NULL. The session keeps the run until it is over: when
# all has been fed and fetched, or an op has failed.
cdef extern char* partial_run_start(Session* session, const Request* declared, Status* status) noexcept nogil

# Gives results as session_run does. A step that is refused changes nothing. Targets run as soon as their feeds are in.
cdef extern bint partial_run_step(Session* session, const char* handle, const Request* step, Tensor** values,
                                  Tensor* results, Status* status) noexcept nogil
