# What eager ops share. The engine's graph has no nodes, and only lends the planner the functions.

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport HashMap, Mutex, SharedLock, Slice
from tfc._runtime.core.objects cimport Object
from tfc._runtime.core.status cimport Status
from tfc._runtime.eager.executor cimport Executor
from tfc._runtime.eager.public_types cimport PlacementPolicy
from tfc._runtime.eager.trace cimport Trace
from tfc._runtime.formats.config cimport SessionConfig
from tfc._runtime.graph.function cimport Function
from tfc._runtime.plan.engine cimport Engine


cdef struct ContextOptions "TFE_ContextOptions":
    SessionConfig config
    int cpu_count
    bint is_async
    PlacementPolicy policy

cdef struct EagerContext "TFE_Context":
    Object header
    Engine engine  # That of CPU:0.
    void* devices  # The first other Device.
    Mutex device_lock  # For adding one.
    Executor* default_executor
    PlacementPolicy default_policy
    int64_t allows_soft_placement
    int64_t thread_settings  # How many threads have their own.
    Trace trace
    HashMap functions  # Under the graph's lock.
    SharedLock plans_in_use  # Shared by whoever runs a plan, which points into the functions.

cdef extern EagerContext* context_new(const ContextOptions* options, Status* status) noexcept nogil
cdef extern void context_drop_plans(EagerContext* context) noexcept nogil

cdef extern bint context_add_function(EagerContext* context, Slice proto, Status* status) noexcept nogil
cdef extern bint context_remove_function(EagerContext* context, Slice name, Status* status) noexcept nogil

# For the caller to release; NULL if there is none.
cdef extern Function* context_find_function(EagerContext* context, Slice name) noexcept nogil
