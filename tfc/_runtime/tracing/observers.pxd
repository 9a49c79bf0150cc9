# What takes an interest in the ops that a thread executes: traces, tapes and forward accumulators. They nest. While one
# deals with an op, only those outside it see what it executes. A trace hides all that is outside it.

from libc.stdint cimport int64_t

from tfc._runtime.core.objects cimport Object
from tfc._runtime.core.status cimport Status
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.tracing.op_call cimport OpCall
from tfc._runtime.tracing.tracer cimport Tracer


cdef struct Observer:
    Object header
    EagerContext* context  # Retained. It sees the ops of no other. NULL for a tape that is never started.
    Observer* outer
    int64_t is_started
    Tracer* tracer  # Makes it a trace, which has neither of these functions:
    bint (*follows)(Observer* self, Handle* input) noexcept nogil
    bint (*observe)(Observer* self, const OpCall* call, Status* status) noexcept nogil  # Some outputs may be NULL.

cdef extern Observer* innermost_observer() noexcept nogil

# For hiding observers for a while. Cannot fail in a thread that has one.
cdef extern void set_innermost_observer(Observer* observer) noexcept nogil

# The thread holds a reference while it is started. TF_FAILED_PRECONDITION if it already is, or is not in this thread.
cdef extern bint observer_start(Observer* self, Status* status) noexcept nogil
cdef extern bint observer_stop(Observer* self, Status* status) noexcept nogil

cdef extern bint observer_is_visible(const Observer* self) noexcept nogil

# For a client's reference. Stops it too, if this thread can.
cdef extern void observer_delete(Observer* self) noexcept nogil

# Where the thread's ops go, or NULL if they are executed.
cdef extern Tracer* current_tracer(const EagerContext* context) noexcept nogil

cdef extern bint observers_follow(const EagerContext* context, Handle** inputs, int count) noexcept nogil

# Tells them of an op that has its outputs, from the outermost in.
cdef extern bint observers_notify(const EagerContext* context, const OpCall* call, Status* status) noexcept nogil
