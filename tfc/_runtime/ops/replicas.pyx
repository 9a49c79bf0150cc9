from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport (
    Once, counter_load, counter_store, memory_alloc, memory_free, monitor_enter, monitor_leave, monitor_notify,
    monitor_wait, monitor_wait_until, monotonic_ns, run_once,
)
from tfc._runtime.core.public_types cimport (
    TF_CANCELLED, TF_DEADLINE_EXCEEDED, TF_FAILED_PRECONDITION, TF_INVALID_ARGUMENT, TF_OK, TF_UNIMPLEMENTED,
)
from tfc._runtime.core.status cimport Status, allocated, status_fail


cdef extern from "<pthread.h>" nogil:
    ctypedef unsigned int pthread_key_t
    int pthread_key_create(pthread_key_t* key, void (*destructor)(void*) noexcept nogil)
    void* pthread_getspecific(pthread_key_t key)
    int pthread_setspecific(pthread_key_t key, const void* value)

cdef enum:
    LONGEST_TIMEOUT_SECONDS = 1 << 30

cdef pthread_key_t own_replica
cdef int64_t has_key
cdef Once key_created


cdef void create_key() noexcept nogil:
    counter_store(&has_key, pthread_key_create(&own_replica, NULL) == 0)


cdef Replica* current_replica() noexcept nogil:
    return <Replica*>pthread_getspecific(own_replica) if counter_load(&has_key) else NULL


cdef bint thread_is_replica() noexcept nogil:
    return current_replica() != NULL


cdef bint replica_begin(Replica* replica, Status* status) noexcept nogil:
    run_once(&key_created, create_key)
    return allocated(counter_load(&has_key) and pthread_setspecific(own_replica, replica) == 0, status)


cdef void replica_end(Replica* replica) noexcept nogil:
    cdef int i
    if thread_is_replica():
        pthread_setspecific(own_replica, NULL)
    monitor_enter()
    replica.all.active -= 1
    for i in range(replica.all.count if replica.all.active == 0 else 0):
        if replica.all.waiting[i] != NULL:
            monitor_notify()
    monitor_leave()


cdef int gather(const Replicas* replicas, const Attendance* own, Attendance** members) noexcept nogil:
    cdef Attendance* other
    cdef int i, count = 0
    for i in range(replicas.count):
        other = replicas.waiting[i]
        if (other != NULL and other.state == AWAITS_OTHERS and other.group_key == own.group_key
                and other.instance_key == own.instance_key):
            members[count] = other
            count += 1
    return count


cdef bint serve_group(Replicas* replicas, Attendance* own, Attendance** members, int count,
                      GroupFunction serve) noexcept nogil:
    """Is entered and left with the monitor. After a failure the others go on waiting, to be cancelled."""
    cdef bint succeeded
    cdef int i
    for i in range(count):
        members[i].state = IS_BEING_SERVED
    monitor_leave()
    succeeded = serve(own.ctx, members, count)
    monitor_enter()
    for i in range(count):
        members[i].state = HAS_BEEN_SERVED if succeeded else AWAITS_OTHERS
    replicas.active += count - 1 if succeeded else 0
    monitor_notify()
    return succeeded


cdef bint await_service(Replicas* replicas, const Attendance* own, int64_t deadline_ns) noexcept nogil:
    """With the monitor."""
    cdef Status* status = own.ctx.status
    replicas.active -= 1
    while own.state != HAS_BEEN_SERVED and status.code == TF_OK:
        if own.state == IS_BEING_SERVED:
            monitor_wait()
        elif counter_load(replicas.is_cancelled):
            status_fail(status, TF_CANCELLED, "the op has been cancelled")
        elif replicas.active == 0:
            status_fail(status, TF_FAILED_PRECONDITION, "instance %lld of group %lld needs %lld replicas, but the "
                        "others have ended or wait in other collectives", <long long>own.instance_key,
                        <long long>own.group_key, <long long>own.group_size)
        elif deadline_ns == 0:
            monitor_wait()
        elif not monitor_wait_until(deadline_ns) and own.state == AWAITS_OTHERS:
            status_fail(status, TF_DEADLINE_EXCEEDED, "the other replicas did not come within timeout_seconds")
    replicas.active += own.state != HAS_BEEN_SERVED
    return own.state == HAS_BEEN_SERVED


cdef bint check_group_size(const Replica* replica, int64_t size, Status* status) noexcept nogil:
    if size < 1:
        return status_fail(status, TF_INVALID_ARGUMENT, "group_size must be positive, but is %lld", <long long>size)
    if replica == NULL:
        return status_fail(status, TF_UNIMPLEMENTED, "a group of %lld can meet only on a parallel device",
                           <long long>size)
    return size <= replica.all.count or status_fail(
        status, TF_INVALID_ARGUMENT, "group_size is %lld, but there are only %d replicas", <long long>size,
        replica.all.count)


cdef bint replicas_meet(Attendance* own, float timeout_seconds, GroupFunction serve) noexcept nogil:
    cdef Replica* replica = current_replica()
    cdef int64_t deadline_ns = 0
    cdef Attendance** members
    cdef bint succeeded
    cdef int count
    if own.group_size == 1:
        return serve(own.ctx, &own, 1)
    if not check_group_size(replica, own.group_size, own.ctx.status):
        return False
    members = <Attendance**>memory_alloc(replica.all.count * sizeof(Attendance*))
    if not allocated(members != NULL, own.ctx.status):
        return False
    if 0 < timeout_seconds < LONGEST_TIMEOUT_SECONDS:
        deadline_ns = monotonic_ns() + <int64_t>(timeout_seconds * 1e9)
    monitor_enter()
    own.state, replica.all.waiting[replica.index] = AWAITS_OTHERS, own
    count = gather(replica.all, own, members)
    succeeded = (serve_group(replica.all, own, members, count, serve) if count >= own.group_size
                 else await_service(replica.all, own, deadline_ns))
    replica.all.waiting[replica.index] = NULL
    monitor_leave()
    memory_free(members)
    return succeeded
