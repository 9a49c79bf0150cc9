from libc.stdio cimport snprintf
from libc.string cimport strcmp, strlen

from tfc._runtime.core.base cimport (
    Slice, WireWriter, arena_free, memory_alloc, memory_free, mutex_lock, mutex_unlock, pointer_load, pointer_publish,
    slice_is, slice_of, wire_append, wire_writer, wire_writer_free, wire_written,
)
from tfc._runtime.core.device cimport (
    cpu_name, device_canonical_name, device_check, device_matches, device_read_full_name, host_name,
)
from tfc._runtime.core.objects cimport OBJECT_INTERNAL, object_new, object_release, object_retain
from tfc._runtime.core.public_types cimport TF_ALREADY_EXISTS, TF_INVALID_ARGUMENT, TF_Code
from tfc._runtime.core.status cimport Status, allocated, arena_new, arena_text, either, status_fail
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.plan.cache cimport plans_free
from tfc._runtime.plan.engine cimport Engine, engine_free, engine_start


cdef void finalize(void* instance) noexcept nogil:
    arena_free(&(<Device*>instance).arena)


cdef bint set_names(Device* self, const char* name, Status* status) noexcept nogil:
    cdef Slice type
    if not device_read_full_name(name, &type, &self.number, status):
        return False
    self.type = arena_text(&self.arena, type, status)
    self.name = <const char*>NULL if self.type == NULL else device_canonical_name(name, &self.arena, status)
    return self.name != NULL


cdef Device* device_new(size_t size, DeviceKind kind, const char* name, Status* status) noexcept nogil:
    cdef Device* self = <Device*>object_new(size, OBJECT_INTERNAL, finalize, status)
    if self != NULL and set_names(self, name, status):
        self.kind = kind
        return self
    object_release(self)
    return NULL


cdef void free_chain(Device* device) noexcept nogil:
    cdef Device* following
    while device != NULL:
        following = next_device(device)
        if device.engine != NULL:
            plans_free(device.engine)
            engine_free(device.engine)
        object_release(device)
        device = following


cdef void context_free_devices(EagerContext* context) noexcept nogil:
    free_chain(first_device(context))


cdef Device* context_device_named(EagerContext* context, const char* name) noexcept nogil:
    cdef Device* device = first_device(context)
    while device != NULL and not slice_is(slice_of(name), device.name):
        device = next_device(device)
    return device


cdef bint context_has_device(EagerContext* context, const Device* device) noexcept nogil:
    cdef Device* own = first_device(context)
    while own != NULL and own != device:
        own = next_device(own)
    return own == device


cdef bint context_find_device(EagerContext* context, const char* name, Device** device, Status* status) noexcept nogil:
    device[0] = context_device_named(context, name)
    if device[0] != NULL and device[0].kind != COMPOSITE_DEVICE:
        return True
    device[0] = NULL
    if device_matches(name, cpu_name()):
        return True
    if first_device(context) == NULL:
        return device_check(name, status)
    device[0] = first_device(context)
    while device[0] != NULL and (device[0].kind == COMPOSITE_DEVICE or not device_matches(name, device[0].name)):
        device[0] = next_device(device[0])
    return device[0] != NULL or status_fail(status, TF_INVALID_ARGUMENT, "there is no device '%s'", name)


cdef bint append(EagerContext* context, Device* chain, TF_Code if_taken, Status* status) noexcept nogil:
    """Under the lock. On success the context has the chain's references."""
    cdef void** end = &context.devices
    cdef Device* device = chain
    while device != NULL:
        if strcmp(device.name, cpu_name()) == 0 or context_device_named(context, device.name) != NULL:
            return status_fail(status, if_taken, "the context already has a device %s", device.name)
        device = next_device(device)
    while pointer_load(end) != NULL:
        end = &(<Device*>end[0]).next
    pointer_publish(end, chain)
    return True


cdef bint context_add_device(EagerContext* context, Device* device, Status* status) noexcept nogil:
    mutex_lock(&context.device_lock)
    cdef bint is_added = append(context, device, TF_ALREADY_EXISTS, status)
    object_retain(device if is_added else NULL)
    mutex_unlock(&context.device_lock)
    return is_added


cdef Device* new_numbered(DeviceKind kind, const char* prefix, int number, Status* status) noexcept nogil:
    cdef size_t size = strlen(prefix) + 32
    cdef char* name = <char*>memory_alloc(size)
    cdef Device* device = NULL
    if allocated(name != NULL, status):
        snprintf(name, size, "%s/device:%s:%d", prefix, either(kind == LOGICAL_CPU, "CPU", "COMPOSITE"), number)
        device = device_new(sizeof(Device), kind, name, status)
    memory_free(name)
    return device


cdef Device* new_cpu(EagerContext* context, const char* prefix, int number, Status* status) noexcept nogil:
    cdef Device* cpu = NULL
    if number >= MAX_LOGICAL_CPUS:
        status_fail(status, TF_INVALID_ARGUMENT, "there can be no CPU:%d, but at most %d logical CPUs", number,
                    MAX_LOGICAL_CPUS)
    else:
        cpu = new_numbered(LOGICAL_CPU, prefix, number, status)
    if cpu != NULL:
        cpu.engine = <Engine*>arena_new(&cpu.arena, 1, sizeof(Engine), status)
        if cpu.engine != NULL:
            engine_start(cpu.engine, context.engine.graph, &context.engine.config)
            return cpu
    object_release(cpu)
    return NULL


cdef bint context_add_cpus(EagerContext* context, int count, const char* prefix, Status* status) noexcept nogil:
    cdef Device* chain = NULL
    cdef Device* cpu
    cdef bint is_added
    cdef int number
    for number in range(max(count, 1) - 1, 0, -1):
        cpu = new_cpu(context, prefix, number, status)
        if cpu == NULL:
            free_chain(chain)
            return False
        cpu.next, chain = chain, cpu
    mutex_lock(&context.device_lock)
    is_added = append(context, chain, TF_INVALID_ARGUMENT, status)
    mutex_unlock(&context.device_lock)
    free_chain(NULL if is_added else chain)
    return is_added


cdef bint context_obtain_cpu(EagerContext* context, int number, Device** cpu, Status* status) noexcept nogil:
    cdef Device* fresh = NULL if number == 0 else new_cpu(context, host_name(), number, status)
    cpu[0] = NULL
    if fresh == NULL:
        return number == 0
    mutex_lock(&context.device_lock)
    cpu[0] = context_device_named(context, fresh.name)
    if cpu[0] == NULL and append(context, fresh, TF_INVALID_ARGUMENT, status):
        cpu[0], fresh = fresh, NULL
    mutex_unlock(&context.device_lock)
    free_chain(fresh)
    return cpu[0].kind == LOGICAL_CPU or status_fail(status, TF_INVALID_ARGUMENT, "%s is a custom device", cpu[0].name)


cdef Device* composite_of(EagerContext* context, Slice members, Status* status) noexcept nogil:
    """Under the lock."""
    cdef Device* device = first_device(context)
    cdef int number = 0
    while device != NULL:
        if device.kind == COMPOSITE_DEVICE and slice_is(members, device.members):
            return device
        number += device.kind == COMPOSITE_DEVICE
        device = next_device(device)
    device = new_numbered(COMPOSITE_DEVICE, host_name(), number, status)
    if device != NULL:
        device.members = arena_text(&device.arena, members, status)
        if device.members != NULL and append(context, device, TF_ALREADY_EXISTS, status):
            return device
    object_release(device)
    return NULL


cdef Device* context_obtain_composite(EagerContext* context, Handle** parts, int count, Status* status) noexcept nogil:
    cdef WireWriter members = wire_writer()
    cdef Device* device = NULL
    cdef int i
    for i in range(count):
        wire_append(&members, slice_of(name_of_device(device_of(parts[i]))))
    if allocated(not members.out_of_memory, status):
        mutex_lock(&context.device_lock)
        device = composite_of(context, wire_written(&members), status)
        mutex_unlock(&context.device_lock)
    wire_writer_free(&members)
    return device
