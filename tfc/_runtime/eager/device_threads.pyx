from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport (
    memory_alloc_zeroed, memory_free, monitor_enter, monitor_epoch, monitor_leave, monitor_notify, monitor_wait,
)
from tfc._runtime.core.public_types cimport TF_RESOURCE_EXHAUSTED
from tfc._runtime.core.status cimport Status, allocated, status_fail
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.devices cimport Device, name_of_device


cdef extern from "<pthread.h>" nogil:
    ctypedef unsigned long pthread_t
    int pthread_create(pthread_t* thread, const void* attributes, void* (*function)(void*) noexcept nogil,
                       void* argument)
    int pthread_join(pthread_t thread, void** result)
    int pthread_setname_np(pthread_t thread, const char* name)

cdef extern from "<signal.h>" nogil:
    ctypedef struct sigset_t:
        pass
    enum:
        SIG_SETMASK
    int sigfillset(sigset_t* signals)
    int pthread_sigmask(int how, const sigset_t* signals, sigset_t* saved)

# All under the monitor.
cdef struct DeviceThread:
    const EagerContext* context
    const Device* cpu
    int users
    pthread_t thread
    int64_t start_epoch  # 0, or 1 + the monitor's epoch when the thread started.
    DeviceTask* first
    DeviceTask* last
    DeviceThread* next

cdef DeviceThread* all_threads


cdef DeviceThread** link_to(const EagerContext* context, const Device* cpu) noexcept nogil:
    cdef DeviceThread** link = &all_threads
    while link[0] != NULL and not (link[0].context == context and link[0].cpu == cpu):
        link = &link[0].next
    return link


cdef DeviceThread* device_thread_obtain(const EagerContext* context, const Device* cpu, Status* status) noexcept nogil:
    cdef DeviceThread* fresh = <DeviceThread*>memory_alloc_zeroed(1, sizeof(DeviceThread))
    cdef DeviceThread* self
    if not allocated(fresh != NULL, status):
        return NULL
    fresh.context, fresh.cpu = context, cpu
    monitor_enter()
    self = link_to(context, cpu)[0]
    if self == NULL:
        self = link_to(context, cpu)[0] = fresh
    self.users += 1
    monitor_leave()
    if self != fresh:
        memory_free(fresh)
    return self


cdef bint is_running(const DeviceThread* self) noexcept nogil:
    return self.start_epoch == 1 + monitor_epoch()


cdef void device_thread_release(DeviceThread* self) noexcept nogil:
    cdef bint is_last, must_join
    if self == NULL:
        return
    monitor_enter()
    self.users -= 1
    is_last, must_join = self.users == 0, self.users == 0 and is_running(self)
    if is_last:
        link_to(self.context, self.cpu)[0] = self.next
        monitor_notify()
    monitor_leave()
    if must_join:
        pthread_join(self.thread, NULL)
    if is_last:
        memory_free(self)


cdef void* serve(void* argument) noexcept nogil:
    cdef DeviceThread* self = <DeviceThread*>argument
    cdef DeviceTask* task
    monitor_enter()
    while self.users > 0 or self.first != NULL:
        task = self.first
        if task == NULL:
            monitor_wait()
            continue
        self.first = task.next
        monitor_leave()
        task.perform(task)
        monitor_enter()
        task.unfinished[0] -= 1
        if task.unfinished[0] == 0:
            monitor_notify()
    monitor_leave()
    return NULL


cdef bint start(DeviceThread* self, Status* status) noexcept nogil:
    """Signals are for the host's threads. Any tasks in the queue are those of threads that a fork left behind."""
    cdef sigset_t blocked, saved
    self.first = NULL
    sigfillset(&blocked)
    pthread_sigmask(SIG_SETMASK, &blocked, &saved)
    if pthread_create(&self.thread, NULL, serve, self) == 0:
        pthread_setname_np(self.thread, "tfc-device")
        self.start_epoch = 1 + monitor_epoch()
    pthread_sigmask(SIG_SETMASK, &saved, NULL)
    return is_running(self) or status_fail(status, TF_RESOURCE_EXHAUSTED, "could not start the thread of %s",
                                           name_of_device(self.cpu))


cdef void enqueue(DeviceTask* task, int* unfinished) noexcept nogil:
    task.next, task.unfinished = NULL, unfinished
    if task.thread.first == NULL:
        task.thread.first = task
    else:
        task.thread.last.next = task
    task.thread.last = task


cdef bint device_tasks_run(DeviceTask** tasks, int count, Status* status) noexcept nogil:
    cdef int i, unfinished = count
    monitor_enter()
    try:
        for i in range(count):
            if not (is_running(tasks[i].thread) or start(tasks[i].thread, status)):
                return False
        for i in range(count):
            enqueue(tasks[i], &unfinished)
        monitor_notify()
        while unfinished > 0:
            monitor_wait()
        return True
    finally:
        monitor_leave()
