# The devices that a context has besides CPU:0, for which NULL stands. They are only ever added.

from tfc._runtime.core.base cimport Arena, pointer_load
from tfc._runtime.core.device cimport cpu_name
from tfc._runtime.core.objects cimport Object
from tfc._runtime.core.status cimport Status
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.plan.engine cimport Engine


cdef enum:
    MAX_LOGICAL_CPUS = 256

cdef enum DeviceKind:
    LOGICAL_CPU
    CUSTOM_DEVICE
    COMPOSITE_DEVICE  # Where packed handles lie. Nothing runs there.

# Handles retain it for its names, so it may outlast its context.
cdef struct Device:
    Object header
    DeviceKind kind
    const char* name
    const char* type
    int number
    Arena arena
    Engine* engine  # A logical CPU's own variables and plans.
    const char* members  # The names of the devices that a composite one stands for.
    void* next

# A NULL context has none.
cdef inline Device* first_device(EagerContext* context) noexcept nogil:
    return NULL if context == NULL else <Device*>pointer_load(&context.devices)

cdef inline Device* next_device(Device* device) noexcept nogil:
    return <Device*>pointer_load(&device.next)

cdef inline Device* device_of(const Handle* handle) noexcept nogil:
    return <Device*>handle.device

cdef inline const char* name_of_device(const Device* device) noexcept nogil:
    return cpu_name() if device == NULL else device.name

cdef inline bint device_is(const Device* device, DeviceKind kind) noexcept nogil:
    return kind == (LOGICAL_CPU if device == NULL else device.kind)

# Of `size` zeroed bytes that begin with a Device. TF_INVALID_ARGUMENT unless the name is a full one.
cdef extern Device* device_new(size_t size, DeviceKind kind, const char* name, Status* status) noexcept nogil

# Retains the device. TF_ALREADY_EXISTS if its name is taken.
cdef extern bint context_add_device(EagerContext* context, Device* device, Status* status) noexcept nogil

# Adds CPU:1 and so on after the prefix, to make up the count: all of them or none.
cdef extern bint context_add_cpus(EagerContext* context, int count, const char* prefix, Status* status) noexcept nogil

# The rest give borrowed devices.

# The CPU of this number in this process, added if need be.
cdef extern bint context_obtain_cpu(EagerContext* context, int number, Device** cpu, Status* status) noexcept nogil

# The one device for all packed handles whose parts lie where these do.
cdef extern Device* context_obtain_composite(EagerContext* context, Handle** parts, int count,
                                             Status* status) noexcept nogil

# NULL if no device has exactly this name.
cdef extern Device* context_device_named(EagerContext* context, const char* name) noexcept nogil

# The first CPU or custom device that a name may mean. TF_INVALID_ARGUMENT if there is none.
cdef extern bint context_find_device(EagerContext* context, const char* name, Device** device,
                                     Status* status) noexcept nogil

cdef extern bint context_has_device(EagerContext* context, const Device* device) noexcept nogil
cdef extern void context_free_devices(EagerContext* context) noexcept nogil
