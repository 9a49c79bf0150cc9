# Queues of work, each served in order by a thread that lives only while there is some.

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Arena
from tfc._runtime.core.objects cimport Object
from tfc._runtime.core.status cimport Status
from tfc._runtime.eager.handle cimport Handle


cdef struct QueuedWork:
    # Does the work unless the status holds a failure already, and then drops all that it held but its outputs.
    void (*perform)(QueuedWork* work, Status* status) noexcept nogil
    Handle** outputs  # Each is retained.
    int output_count
    Arena arena  # Holds this struct too.
    QueuedWork* next

cdef struct Executor "TFE_Executor":
    Object header
    bint is_async
    int limit
    # Under the monitor:
    Status failure
    QueuedWork* first
    QueuedWork* last
    int64_t submitted
    int64_t finished
    bint has_worker
    int64_t epoch

cdef extern Executor* executor_new(bint is_async, int limit, Status* status) noexcept nogil

# Makes the outputs pending and takes over the work, unless it fails, as it does while the executor holds a failure.
cdef extern bint executor_submit(Executor* self, QueuedWork* work, Status* status) noexcept nogil

# Waits for the work submitted so far, and gives the executor's failure, if any.
cdef extern bint executor_wait(Executor* self, Status* status) noexcept nogil

# Work that was queued before the failure is still discarded.
cdef extern void executor_clear_failure(Executor* self) noexcept nogil
