# The replicas that run one op or function at once, each on a thread of its own, and how their collective ops meet.

from libc.stdint cimport int64_t

from tfc._runtime.core.status cimport Status
from tfc._runtime.ops.kernel cimport OpContext


cdef enum MeetingState:
    AWAITS_OTHERS
    IS_BEING_SERVED  # Its input is in use, so it cannot leave.
    HAS_BEEN_SERVED

# One replica's call of a collective op.
cdef struct Attendance:
    OpContext* ctx
    int64_t group_key
    int64_t instance_key
    int64_t group_size
    MeetingState state

cdef struct Replicas:
    int count
    const int64_t* is_cancelled  # Whoever sets it notifies the monitor.
    # Under the monitor:
    int active  # Those that have neither ended nor are waiting for others. It starts as the count.
    Attendance** waiting  # For each replica. They start as NULL.

cdef struct Replica:
    Replicas* all
    int index

# Makes the calling thread that replica, until it ends. It must end even if this fails.
cdef extern bint replica_begin(Replica* replica, Status* status) noexcept nogil
cdef extern void replica_end(Replica* replica) noexcept nogil
cdef extern bint thread_is_replica() noexcept nogil

# Sets the outputs of the members, which come in the order of their replicas. A failure is that of `ctx`, one of them.
ctypedef bint (*GroupFunction)(OpContext* ctx, Attendance** members, int count) noexcept nogil

# Waits for as many calls with these keys as the group's size. The last to come serves them all. Fails if the group
# can no longer be completed, if the replicas are cancelled, or after a positive timeout.
cdef extern bint replicas_meet(Attendance* own, float timeout_seconds, GroupFunction serve) noexcept nogil
