from libc.string cimport memcmp

from tfc._runtime.core.objects cimport object_release, object_retain
from tfc._runtime.core.public_types cimport TF_RESOURCE, TF_UNIMPLEMENTED
from tfc._runtime.core.shape cimport shape_equal
from tfc._runtime.core.status cimport Status, not_null, status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_bytes, tensor_share
from tfc._runtime.eager.custom_device cimport custom_copy_in, custom_copy_out
from tfc._runtime.eager.devices cimport COMPOSITE_DEVICE, CUSTOM_DEVICE, Device, device_is, device_of
from tfc._runtime.eager.handle cimport Handle, handle_of, handle_value
from tfc._runtime.eager.parts cimport HandleParts, packed_part_on, parts_of


cdef Handle* handle_readable_on(Handle* handle, const Device* cpu, Status* status) noexcept nogil:
    if handle.wrapped == NULL:
        return <Handle*>object_retain(handle)
    if device_is(device_of(handle), COMPOSITE_DEVICE):
        return <Handle*>object_retain(packed_part_on(handle, cpu, status))
    return custom_copy_out(handle, cpu, status)


cdef Handle* handle_copy_to(Handle* handle, Device* device, Status* status) noexcept nogil:
    cdef Handle* copy
    cdef Tensor shared
    if handle.graph != NULL:
        return <Handle*>object_retain(handle)
    if device_is(device, CUSTOM_DEVICE):
        return custom_copy_in(device, handle, status)
    if handle.wrapped != NULL or device_of(handle) == device or handle.value.dtype == TF_RESOURCE:
        return handle_readable_on(handle, device, status)
    if handle_value(handle, status) == NULL:
        return NULL
    tensor_share(&shared, &handle.value)
    copy = handle_of(&shared, status)
    if copy != NULL:
        copy.device = object_retain(device)
    return copy


cdef bint check_agreement(const HandleParts* parts, Status* status) noexcept nogil:
    cdef const Tensor* first = &parts.items[0].value
    cdef const Tensor* value
    cdef int i
    for i in range(parts.count):
        value = handle_value(parts.items[i], status)
        if value == NULL:
            return False
        if not shape_equal(&value.shape, &first.shape) or memcmp(value.data, first.data, tensor_bytes(first)) != 0:
            return status_fail(status, TF_UNIMPLEMENTED, "the replicas take different branches, which a tape or an "
                               "accumulator can follow only from inside the function")
    return True


cdef Handle* handle_as_condition(Handle* handle, Status* status) noexcept nogil:
    cdef Handle* condition
    if not not_null(handle, "the condition", status):
        return NULL
    if parts_of(handle) != NULL:
        return <Handle*>object_retain(parts_of(handle).items[0]) if check_agreement(parts_of(handle), status) else NULL
    condition = handle_readable_on(handle, NULL, status)
    if condition != NULL and handle_value(condition, status) != NULL:
        return condition
    object_release(condition)
    return NULL
