from libc.stdint cimport int64_t, uint64_t, uintptr_t

from tfc._runtime.api.support cimport begin_call
from tfc._runtime.core.base cimport (
    Fingerprint, Vector, fingerprint_add, fingerprint_start, memory_alloc_zeroed, memory_free, vector_pointer,
    vector_push_pointer,
)
from tfc._runtime.core.device cimport cpu_name
from tfc._runtime.core.objects cimport object_retain
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT
from tfc._runtime.core.status cimport Status, allocated, either, status_clear, status_fail
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.devices cimport LOGICAL_CPU, Device, first_device, next_device
from tfc._runtime.plan.session cimport Session
from tfc._runtime.tracing.op_call cimport objects_release


cdef struct DeviceList "TF_DeviceList":
    uint64_t incarnation  # Of the first. The others follow.
    Vector others  # Of Device*, each retained: the logical CPUs after CPU:0.

cdef enum:
    ADVERTISED_MEMORY = 256 << 20  # TensorFlow's figure for a CPU. It limits nothing.


cdef DeviceList* new_list(uint64_t owner, Status* status) noexcept nogil:
    cdef DeviceList* devices = <DeviceList*>memory_alloc_zeroed(1, sizeof(DeviceList))
    cdef Fingerprint incarnation = fingerprint_start()
    if allocated(devices != NULL, status):
        fingerprint_add(&incarnation, owner)
        devices.incarnation = incarnation.low
    return devices


cdef public DeviceList* TF_SessionListDevices(Session* session, Status* status) noexcept nogil:
    return new_list(session.id, status) if begin_call(session, "the session", status) else NULL


cdef public DeviceList* TFE_ContextListDevices(EagerContext* context, Status* status) noexcept nogil:
    cdef DeviceList* devices = NULL
    cdef Device* device = first_device(context)
    if begin_call(context, "the context", status):
        devices = new_list(<uintptr_t>context, status)
    while devices != NULL and device != NULL:
        if device.kind == LOGICAL_CPU:
            if not allocated(vector_push_pointer(&devices.others, device), status):
                TF_DeleteDeviceList(devices)
                return NULL
            object_retain(device)
        device = next_device(device)
    return devices


cdef public void TF_DeleteDeviceList(DeviceList* devices) noexcept nogil:
    if devices != NULL:
        objects_release(&devices.others)
    memory_free(devices)


cdef public int TF_DeviceListCount(const DeviceList* devices) noexcept nogil:
    return 0 if devices == NULL else 1 + <int>devices.others.count


cdef bint has_device(const DeviceList* devices, int index, Status* status) noexcept nogil:
    status_clear(status)
    return 0 <= index < TF_DeviceListCount(devices) or status_fail(
        status, TF_INVALID_ARGUMENT, "there is no device %d in a list of %d", index, TF_DeviceListCount(devices))


cdef public const char* TF_DeviceListName(const DeviceList* devices, int index, Status* status) noexcept nogil:
    if not has_device(devices, index, status):
        return NULL
    return cpu_name() if index == 0 else (<Device*>vector_pointer(&devices.others, index - 1)).name


cdef public const char* TF_DeviceListType(const DeviceList* devices, int index, Status* status) noexcept nogil:
    return either(has_device(devices, index, status), "CPU", NULL)


cdef public int64_t TF_DeviceListMemoryBytes(const DeviceList* devices, int index, Status* status) noexcept nogil:
    return ADVERTISED_MEMORY if has_device(devices, index, status) else -1


cdef public uint64_t TF_DeviceListIncarnation(const DeviceList* devices, int index, Status* status) noexcept nogil:
    return devices.incarnation + index if has_device(devices, index, status) else 0
