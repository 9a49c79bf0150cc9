# One thread for each CPU that parallel devices use, shared by all those of a context.

from tfc._runtime.core.status cimport Status
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.devices cimport Device


cdef struct DeviceThread

cdef struct DeviceTask:
    void (*perform)(DeviceTask* task) noexcept nogil
    DeviceThread* thread
    # Under the monitor:
    DeviceTask* next
    int* unfinished

# The thread starts when it first has a task, and again in the child of a fork. The last release joins it.
cdef extern DeviceThread* device_thread_obtain(const EagerContext* context, const Device* cpu,
                                               Status* status) noexcept nogil
cdef extern void device_thread_release(DeviceThread* thread) noexcept nogil

# Performs each task on its thread, and waits for all; or fails and performs none. The tasks of a call join their queues
# in one step, so every thread sees the calls in the same order, and tasks that wait for each other cannot deadlock.
cdef extern bint device_tasks_run(DeviceTask** tasks, int count, Status* status) noexcept nogil
