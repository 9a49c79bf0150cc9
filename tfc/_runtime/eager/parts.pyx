from libc.stdint cimport int64_t
from libc.string cimport memset

from tfc._runtime.core.base cimport memory_alloc_zeroed, memory_free
from tfc._runtime.core.dtype cimport dtype_name
from tfc._runtime.core.objects cimport object_retain
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_DataType
from tfc._runtime.core.shape cimport UNKNOWN
from tfc._runtime.core.status cimport Status, allocated, status_fail
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.devices cimport Device, context_obtain_composite, device_of, name_of_device
from tfc._runtime.eager.handle cimport Handle, handle_description, handle_value, handles_release
from tfc._runtime.eager.wrapped cimport Wrapped, WrappedMethods, handle_wrapping


cdef int common_rank(void* data, Status* status) noexcept nogil:
    cdef const HandleParts* parts = <const HandleParts*>data
    cdef int i
    for i in range(parts.count):
        if (handle_description(parts.items[i], status) == NULL
                or parts.items[i].value.shape.rank != parts.items[0].value.shape.rank):
            return UNKNOWN
    return parts.items[0].value.shape.rank


cdef int64_t common_size(void* data, int axis, Status* status) noexcept nogil:
    cdef const HandleParts* parts = <const HandleParts*>data
    cdef int i
    for i in range(parts.count):
        if parts.items[i].value.shape.dims[axis] != parts.items[0].value.shape.dims[axis]:
            return UNKNOWN
    return parts.items[0].value.shape.dims[axis]


cdef void delete_parts(void* data) noexcept nogil:
    handles_release((<HandleParts*>data).items, (<HandleParts*>data).count)
    memory_free(data)


cdef Handle* handle_with_parts(Device* device, TF_DataType dtype, int count, Status* status) noexcept nogil:
    cdef HandleParts* parts = <HandleParts*>memory_alloc_zeroed(1, sizeof(HandleParts) + count * sizeof(Handle*))
    cdef WrappedMethods methods
    if not allocated(parts != NULL, status):
        return NULL
    parts.count, parts.items = count, <Handle**>(parts + 1)
    memset(&methods, 0, sizeof(methods))
    methods.num_dims, methods.dim, methods.deallocator = common_rank, common_size, delete_parts
    return handle_wrapping(device, dtype, parts, &methods, status)


cdef HandleParts* parts_of(const Handle* handle) noexcept nogil:
    cdef const Wrapped* wrapped = <const Wrapped*>handle.wrapped
    return <HandleParts*>wrapped.data if wrapped != NULL and wrapped.methods.deallocator == delete_parts else NULL


cdef Handle* handles_pack(EagerContext* context, Handle** handles, int count, Status* status) noexcept nogil:
    cdef TF_DataType dtype = handles[0].value.dtype
    cdef Device* device
    cdef Handle* packed
    cdef int i
    for i in range(count):
        if handle_value(handles[i], status) == NULL:
            return NULL
        if handles[i].value.dtype != dtype:
            status_fail(status, TF_INVALID_ARGUMENT, "%s and %s cannot be packed together", dtype_name(dtype),
                        dtype_name(handles[i].value.dtype))
            return NULL
    device = context_obtain_composite(context, handles, count, status)
    packed = NULL if device == NULL else handle_with_parts(device, dtype, count, status)
    for i in range(0 if packed == NULL else count):
        parts_of(packed).items[i] = <Handle*>object_retain(handles[i])
    return packed


cdef Handle* packed_part_on(const Handle* packed, const Device* cpu, Status* status) noexcept nogil:
    cdef const HandleParts* parts = parts_of(packed)
    cdef int i
    for i in range(parts.count):
        if device_of(parts.items[i]) == cpu:
            return parts.items[i]
    status_fail(status, TF_INVALID_ARGUMENT, "the packed tensor has no part on %s", name_of_device(cpu))
    return NULL
