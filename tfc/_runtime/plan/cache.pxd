# The engine's plans, by origin and argument shapes. The least recently used go first.

from tfc._runtime.core.base cimport WireWriter
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.graph.request cimport Request
from tfc._runtime.plan.engine cimport Engine, Run
from tfc._runtime.plan.lowering cimport Origin
from tfc._runtime.plan.plan cimport Plan


# A fresh plan for these arguments, for the caller to release. Looking one up never waits for another to be made.
cdef extern Plan* plan_obtain(Run* run, Origin origin, Tensor** arguments, int argument_count,
                              bint any_shapes) noexcept nogil

# Drops every plan and shared constant. No run may be in progress.
cdef extern void plans_free(Engine* engine) noexcept nogil

# Tells requests apart, given their numbers of feeds and of fetches.
cdef extern void request_write_key(WireWriter* key, const Request* request) noexcept nogil
