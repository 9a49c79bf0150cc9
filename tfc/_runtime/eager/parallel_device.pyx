"""The methods of the custom device whose tensors have a part on each of several CPUs."""

from libc.string cimport memset

from tfc._runtime.core.base cimport Arena, Slice, arena_free, memory_alloc_zeroed, memory_free, vector_pointer
from tfc._runtime.core.device cimport device_canonical_name, device_read_cpu_number, device_read_full_name
from tfc._runtime.core.objects cimport object_release, object_retain
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_UNIMPLEMENTED
from tfc._runtime.core.status cimport Status, allocated, arena_new, status_fail
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.custom_device cimport CustomDevice, CustomMethods, custom_register
from tfc._runtime.eager.device_threads cimport device_thread_obtain, device_thread_release
from tfc._runtime.eager.devices cimport (
    CUSTOM_DEVICE, Device, context_device_named, context_find_device, context_obtain_cpu, device_is, device_of,
    name_of_device,
)
from tfc._runtime.eager.handle cimport Handle, handle_value
from tfc._runtime.eager.op cimport EagerOp
from tfc._runtime.eager.parts cimport HandleParts, handle_with_parts, parts_of
from tfc._runtime.eager.replication cimport Component, op_replicate
from tfc._runtime.eager.transfer cimport handle_copy_to
from tfc._runtime.eager.wrapped cimport TFE_CUSTOM_DEVICE_VERSION
from tfc._runtime.ops.registry cimport op_type_is


cdef struct ParallelDevice:
    Component* components
    int count
    const char* name
    Arena arena


cdef Device* own_device(ParallelDevice* self, EagerContext* context) noexcept nogil:
    return context_device_named(context, self.name)


cdef Handle* pack(ParallelDevice* self, Device* device, Handle** parts, int step, Status* status) noexcept nogil:
    """With a step of 0, one handle gives every part."""
    cdef Handle* packed = handle_with_parts(device, parts[0].value.dtype, self.count, status)
    cdef int i
    for i in range(0 if packed == NULL else self.count):
        parts_of(packed).items[i] = handle_copy_to(parts[i * step], self.components[i].cpu, status)
        if parts_of(packed).items[i] == NULL or handle_value(parts_of(packed).items[i], status) == NULL:
            object_release(packed)
            return NULL
    return packed


cdef Handle* copy_in(EagerContext* context, Handle* handle, Status* status, void* info) noexcept nogil:
    cdef Device* device = own_device(<ParallelDevice*>info, context)
    if device_of(handle) == device and parts_of(handle) != NULL:
        return <Handle*>object_retain(handle)
    return pack(<ParallelDevice*>info, device, &handle, 0, status)


cdef Handle* copy_out(EagerContext* context, Handle* handle, const char* target, Status* status,
                      void* info) noexcept nogil:
    cdef const HandleParts* parts = parts_of(handle)
    if parts == NULL:
        status_fail(status, TF_INVALID_ARGUMENT, "the tensor on %s was not made by it", device_of(handle).name)
    elif parts.count > 1:
        status_fail(status, TF_UNIMPLEMENTED, "a tensor on the parallel device %s has a value for each of %d replicas; "
                    "unpack it first", device_of(handle).name, parts.count)
    else:
        return handle_copy_to(parts.items[0], context_device_named(context, target), status)
    return NULL


cdef bint check_part_count(const ParallelDevice* self, size_t count, Status* status) noexcept nogil:
    return count == <size_t>self.count or status_fail(
        status, TF_INVALID_ARGUMENT, "a tensor on %s has %d parts, and not %zu", self.name, self.count, count)


cdef void unpack(ParallelDevice* self, const EagerOp* op, Handle** parts, Status* status) noexcept nogil:
    cdef Handle* whole = copy_in(op.context, <Handle*>vector_pointer(&op.inputs, 0), status, self)
    cdef int i
    for i in range(0 if whole == NULL else self.count):
        parts[i] = <Handle*>object_retain(parts_of(whole).items[i])
    object_release(whole)


cdef void execute(const EagerOp* op, int* count, Handle** outputs, Status* status, void* info) noexcept nogil:
    cdef ParallelDevice* self = <ParallelDevice*>info
    cdef Device* device = own_device(self, op.context)
    if op_type_is(&op.type, "TPUReplicatedInput"):
        if check_part_count(self, op.inputs.count, status):
            outputs[0] = pack(self, device, <Handle**>op.inputs.items, 1, status)
    elif op_type_is(&op.type, "TPUReplicatedOutput"):
        if check_part_count(self, count[0], status):
            unpack(self, op, outputs, status)
    else:
        op_replicate(op, device, self.components, self.count, outputs, count[0], status)


cdef void delete_device(void* info) noexcept nogil:
    cdef ParallelDevice* self = <ParallelDevice*>info
    cdef int i
    for i in range(self.count):
        device_thread_release(self.components[i].thread)
    arena_free(&self.arena)
    memory_free(self)


cdef bint add_component(ParallelDevice* self, EagerContext* context, const char* name, Status* status) noexcept nogil:
    cdef Component* component = &self.components[self.count]
    cdef int i, number = 0
    if not (device_read_cpu_number(name, &number, status)
            and context_obtain_cpu(context, number, &component.cpu, status)):
        return False
    for i in range(self.count):
        if self.components[i].cpu == component.cpu:
            return status_fail(status, TF_INVALID_ARGUMENT, "CPU:%d is among the components twice", number)
    component.thread = device_thread_obtain(context, component.cpu, status)
    self.count += 1
    return component.thread != NULL


cdef bint set_up(ParallelDevice* self, EagerContext* context, const char* name, const char* const* components,
                 int count, Status* status) noexcept nogil:
    cdef int i, number = 0
    cdef Slice type
    if count < 1:
        return status_fail(status, TF_INVALID_ARGUMENT, "a parallel device needs at least one component")
    if not device_read_full_name(name, &type, &number, status):
        return False
    self.name = device_canonical_name(name, &self.arena, status)
    self.components = <Component*>arena_new(&self.arena, count, sizeof(Component), status)
    if self.name == NULL or self.components == NULL:
        return False
    for i in range(count):
        if not add_component(self, context, components[i], status):
            return False
    return True


cdef bint parallel_register(EagerContext* context, const char* name, const char* const* components, int count,
                            Status* status) noexcept nogil:
    cdef ParallelDevice* self = <ParallelDevice*>memory_alloc_zeroed(1, sizeof(ParallelDevice))
    cdef CustomMethods methods
    if not allocated(self != NULL, status):
        return False
    if not set_up(self, context, name, components, count, status):
        delete_device(self)
        return False
    memset(&methods, 0, sizeof(methods))
    methods.version, methods.execute, methods.delete_device = TFE_CUSTOM_DEVICE_VERSION, execute, delete_device
    methods.copy_tensor_to_device, methods.copy_tensor_from_device = copy_in, copy_out
    return custom_register(context, &methods, name, self, status)


cdef Device* parallel_find(EagerContext* context, const char* name, Status* status) noexcept nogil:
    cdef Device* device
    if not context_find_device(context, name, &device, status):
        return NULL
    if device_is(device, CUSTOM_DEVICE) and (<CustomDevice*>device).methods.execute == execute:
        return device
    status_fail(status, TF_INVALID_ARGUMENT, "%s is not a parallel device", name_of_device(device))
    return NULL
