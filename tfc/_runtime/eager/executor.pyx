from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport (
    Arena, arena_free, counter_store, monitor_enter, monitor_epoch, monitor_leave, monitor_notify, monitor_wait,
    monitor_wait_until, monotonic_ns, thread_start,
)
from tfc._runtime.core.objects cimport (
    OBJECT_INTERNAL, object_new, object_release, object_release_if_shared, object_retain,
)
from tfc._runtime.core.public_types cimport TF_OK, TF_RESOURCE_EXHAUSTED
from tfc._runtime.core.status cimport Status, status_clear, status_fail, status_ok, status_pass_on
from tfc._runtime.eager.handle cimport handles_release


cdef enum:
    IDLE_NS = 50 * 1000 * 1000


cdef void finalize(void* instance) noexcept nogil:
    status_clear(&(<Executor*>instance).failure)


cdef Executor* executor_new(bint is_async, int limit, Status* status) noexcept nogil:
    cdef Executor* self = <Executor*>object_new(sizeof(Executor), OBJECT_INTERNAL, finalize, status)
    if self != NULL:
        self.is_async = is_async
        self.limit = limit
    return self


cdef void enter(Executor* self) noexcept nogil:
    """In the child of a fork, abandons the queue, whose first item may be half done."""
    monitor_enter()
    if self.epoch != monitor_epoch():
        self.epoch = monitor_epoch()
        self.first = self.last = NULL
        self.finished = self.submitted
        self.has_worker = False


cdef void complete(Executor* self, QueuedWork* work, Status* outcome) noexcept nogil:
    """Is entered and left with the monitor, but runs kernels and clients' deallocators without it."""
    cdef Arena arena = work.arena
    cdef int i
    monitor_leave()
    work.perform(work, outcome)
    monitor_enter()
    if self.failure.code == TF_OK:
        status_pass_on(outcome, &self.failure)
    for i in range(work.output_count):
        status_pass_on(outcome, &work.outputs[i].failure)
        counter_store(&work.outputs[i].pending_epoch, 0)
        if object_release_if_shared(work.outputs[i]):  # So that the client that wakes has the last reference.
            work.outputs[i] = NULL
    monitor_leave()
    handles_release(work.outputs, work.output_count)
    arena_free(&arena)
    monitor_enter()
    self.finished += 1
    monitor_notify()


cdef QueuedWork* next_work(Executor* self) noexcept nogil:
    cdef int64_t deadline = monotonic_ns() + IDLE_NS
    cdef QueuedWork* work
    while self.first == NULL and monitor_wait_until(deadline):
        pass
    work = self.first
    if work != NULL:
        self.first = work.next
    return work


cdef void* serve(void* argument) noexcept nogil:
    cdef Executor* self = <Executor*>argument
    cdef Status outcome = status_ok()
    cdef QueuedWork* work
    monitor_enter()
    work = next_work(self)
    while work != NULL:
        status_pass_on(&self.failure, &outcome)
        complete(self, work, &outcome)
        status_clear(&outcome)
        work = next_work(self)
    self.has_worker = False
    monitor_leave()
    object_release(self)
    return NULL


cdef bint ensure_worker(Executor* self, Status* status) noexcept nogil:
    if not self.has_worker:
        self.has_worker = thread_start(serve, self, "tfc-executor")
        object_retain(self if self.has_worker else NULL)
    return self.has_worker or status_fail(status, TF_RESOURCE_EXHAUSTED, "could not start the executor's thread")


cdef bint executor_submit(Executor* self, QueuedWork* work, Status* status) noexcept nogil:
    cdef bint is_accepted
    cdef int i
    enter(self)
    while 0 < self.limit <= self.submitted - self.finished:
        monitor_wait()
    is_accepted = status_pass_on(&self.failure, status) and ensure_worker(self, status)
    if is_accepted:
        for i in range(work.output_count):
            work.outputs[i].pending_epoch = 1 + self.epoch
            object_retain(work.outputs[i])
        if self.first == NULL:
            self.first = work
        else:
            self.last.next = work
        self.last = work
        self.submitted += 1
        monitor_notify()
    monitor_leave()
    return is_accepted


cdef bint executor_wait(Executor* self, Status* status) noexcept nogil:
    cdef int64_t awaited
    cdef bint succeeded
    enter(self)
    awaited = self.submitted
    while self.finished < awaited:
        monitor_wait()
    succeeded = status_pass_on(&self.failure, status)
    monitor_leave()
    return succeeded


cdef void executor_clear_failure(Executor* self) noexcept nogil:
    enter(self)
    while self.failure.code != TF_OK and self.finished < self.submitted:
        monitor_wait()
    status_clear(&self.failure)
    monitor_leave()
