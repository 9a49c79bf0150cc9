from libc.stdint cimport int64_t
from libc.string cimport memset

from tfc._runtime.core.base cimport (
    Arena, arena_alloc, arena_free, counter_add, counter_load, counter_settle, lock_release, lock_shared,
    vector_pointer,
)
from tfc._runtime.core.objects cimport object_release, object_retain
from tfc._runtime.core.public_types cimport TF_FAILED_PRECONDITION
from tfc._runtime.core.status cimport (
    Status, allocated, arena_new, status_clear, status_fail, status_pass_on, status_prefix,
)
from tfc._runtime.eager.cancellation cimport (
    Cancellation, cancellation_deregister, cancellation_new, cancellation_register, cancellation_start,
)
from tfc._runtime.eager.device_threads cimport DeviceTask, device_tasks_run
from tfc._runtime.eager.devices cimport Device, device_of
from tfc._runtime.eager.execute cimport op_execute_as_replica
from tfc._runtime.eager.executor cimport executor_wait
from tfc._runtime.eager.handle cimport Handle, handle_value, handles_release
from tfc._runtime.eager.op cimport EagerOp
from tfc._runtime.eager.parts cimport handle_with_parts, parts_of
from tfc._runtime.eager.public_types cimport TFE_CancelCallback
from tfc._runtime.eager.thread_settings cimport thread_executor
from tfc._runtime.eager.transfer cimport handle_readable_on
from tfc._runtime.ops.replicas cimport Attendance, Replica, Replicas, replica_begin, replica_end, thread_is_replica


cdef struct Replication:
    const EagerOp* op
    int output_count
    Replicas replicas
    ReplicaTask** tasks
    Cancellation* cancellation
    int64_t first_failure  # 0, or 1 + the index of the replica that failed first.
    Arena arena

cdef struct ReplicaTask:
    DeviceTask task
    Replication* whole
    Replica replica
    Device* cpu
    Handle** inputs  # Retained, which also keeps the op from overwriting a part that has no other reference.
    Handle** outputs
    Status status


cdef void perform(DeviceTask* task) noexcept nogil:
    cdef ReplicaTask* self = <ReplicaTask*>task
    cdef Replication* whole = self.whole
    if not (replica_begin(&self.replica, &self.status) and op_execute_as_replica(
            whole.op, self.inputs, self.cpu, whole.cancellation, self.outputs, whole.output_count, &self.status)):
        counter_settle(&whole.first_failure, 1 + self.replica.index)
        cancellation_start(whole.cancellation)
    replica_end(&self.replica)


cdef bint take_inputs(ReplicaTask* self, const Device* device, Status* status) noexcept nogil:
    cdef const EagerOp* op = self.whole.op
    cdef Handle* input
    cdef size_t i
    for i in range(op.inputs.count):
        input = <Handle*>vector_pointer(&op.inputs, i)
        if device_of(input) == device and parts_of(input) != NULL:
            input = parts_of(input).items[self.replica.index]
        self.inputs[i] = handle_readable_on(input, self.cpu, status)
        if self.inputs[i] == NULL or handle_value(self.inputs[i], status) == NULL:
            return False
    return True


cdef ReplicaTask* new_task(Replication* whole, const Component* component, int index, Status* status) noexcept nogil:
    cdef size_t input_count = whole.op.inputs.count
    cdef ReplicaTask* self = <ReplicaTask*>arena_new(
        &whole.arena, 1, sizeof(ReplicaTask) + (input_count + whole.output_count) * sizeof(Handle*), status)
    if self != NULL:
        self.task.perform, self.task.thread = perform, component.thread
        self.whole, self.replica, self.cpu = whole, Replica(&whole.replicas, index), component.cpu
        self.inputs = <Handle**>(self + 1)
        self.outputs = self.inputs + input_count
    return self


cdef bint prepare(Replication* self, const Device* device, const Component* components, Status* status) noexcept nogil:
    cdef int i, count = self.replicas.count
    self.cancellation = cancellation_new()
    self.replicas.waiting = <Attendance**>arena_alloc(&self.arena, count, sizeof(Attendance*))
    self.tasks = <ReplicaTask**>arena_alloc(&self.arena, count, sizeof(ReplicaTask*))
    if not allocated(self.cancellation != NULL and self.replicas.waiting != NULL and self.tasks != NULL, status):
        return False
    self.replicas.is_cancelled = &self.cancellation.has_begun
    for i in range(count):
        self.tasks[i] = new_task(self, &components[i], i, status)
        if self.tasks[i] == NULL or not take_inputs(self.tasks[i], device, status):
            return False
    return True


cdef void clean_up(Replication* self) noexcept nogil:
    cdef int i
    for i in range(0 if self.tasks == NULL else self.replicas.count):
        if self.tasks[i] != NULL:
            handles_release(self.tasks[i].inputs, <int>self.op.inputs.count + self.output_count)
            status_clear(&self.tasks[i].status)
    object_release(self.cancellation)
    arena_free(&self.arena)


cdef void cancel(void* cancellation) noexcept nogil:
    cancellation_start(<Cancellation*>cancellation)


cdef bint run_tasks(Replication* self, Status* status) noexcept nogil:
    """The plans are held for all replicas together. If each took the lock itself, one could be kept out by a thread
    that waits to remove a function, while another holds the lock and waits in a collective."""
    cdef Cancellation* clients = self.op.cancellation
    cdef int64_t token = 0 if clients == NULL else counter_add(&clients.tokens, 1) - 1
    cdef bint has_run
    if clients != NULL and not cancellation_register(clients, token, TFE_CancelCallback(cancel, self.cancellation)):
        if not allocated(counter_load(&clients.has_begun) != 0, status):
            return False
        cancellation_start(self.cancellation)
    lock_shared(&self.op.context.plans_in_use)
    has_run = device_tasks_run(<DeviceTask**>self.tasks, self.replicas.count, status)
    lock_release(&self.op.context.plans_in_use)
    if clients != NULL:
        cancellation_deregister(clients, token, True)
    return has_run


cdef bint collect(Replication* self, Device* device, Handle** outputs, Status* status) noexcept nogil:
    cdef const ReplicaTask* failed
    cdef int i, replica
    if self.first_failure != 0:
        failed = self.tasks[self.first_failure - 1]
        status_pass_on(&failed.status, status)
        return status_prefix(status, "replica %d (CPU:%d)", failed.replica.index,
                             <int>(0 if failed.cpu == NULL else failed.cpu.number))
    for i in range(self.output_count):
        outputs[i] = handle_with_parts(device, self.tasks[0].outputs[i].value.dtype, self.replicas.count, status)
        if outputs[i] == NULL:
            handles_release(outputs, i)
            return False
        for replica in range(self.replicas.count):
            parts_of(outputs[i]).items[replica] = <Handle*>object_retain(self.tasks[replica].outputs[i])
    return True


cdef bint op_replicate(const EagerOp* op, Device* device, const Component* components, int component_count,
                       Handle** outputs, int count, Status* status) noexcept nogil:
    cdef Replication self
    memset(&self, 0, sizeof(self))
    self.op, self.output_count = op, count
    self.replicas.count = self.replicas.active = component_count
    if thread_is_replica():
        return status_fail(status, TF_FAILED_PRECONDITION, "a replica cannot use a parallel device itself")
    try:
        # The thread's queued ops come first, since they may assign the variables that the replicas read.
        return (executor_wait(thread_executor(op.context), status) and prepare(&self, device, components, status)
                and run_tasks(&self, status) and collect(&self, device, outputs, status))
    finally:
        clean_up(&self)
