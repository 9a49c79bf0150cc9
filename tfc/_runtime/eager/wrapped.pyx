from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport counter_load, counter_store, memory_alloc, memory_free, monitor_enter, monitor_leave
from tfc._runtime.core.objects cimport object_release, object_retain
from tfc._runtime.core.public_types cimport TF_OK, TF_DataType
from tfc._runtime.core.shape cimport MAX_RANK, UNKNOWN, Shape, shape_from_dims, shape_of_rank, shape_size
from tfc._runtime.core.status cimport Status, allocated, status_prefix
from tfc._runtime.core.tensor cimport tensor_of_type
from tfc._runtime.eager.devices cimport Device, device_of
from tfc._runtime.eager.handle cimport Handle, handle_new


cdef Handle* handle_wrapping(Device* device, TF_DataType dtype, void* data, const WrappedMethods* methods,
                             Status* status) noexcept nogil:
    cdef Handle* handle = handle_new(dtype, status)
    cdef Wrapped* wrapped = <Wrapped*>memory_alloc(sizeof(Wrapped))
    if allocated(handle != NULL and wrapped != NULL, status):
        wrapped.data, wrapped.methods, wrapped.has_shape = data, methods[0], False
        handle.value = tensor_of_type(dtype, NULL)
        handle.device, handle.wrapped = object_retain(device), wrapped
        return handle
    object_release(handle)
    memory_free(wrapped)
    methods.deallocator(data)
    return NULL


cdef void wrapped_delete(Wrapped* wrapped) noexcept nogil:
    wrapped.methods.deallocator(wrapped.data)
    memory_free(wrapped)


cdef bint ask_for_shape(const Wrapped* wrapped, Shape* shape, Status* status) noexcept nogil:
    cdef int axis, rank = wrapped.methods.num_dims(wrapped.data, status)
    cdef int64_t dims[MAX_RANK]
    for axis in range(min(rank, <int>MAX_RANK)):
        if status.code == TF_OK:
            dims[axis] = wrapped.methods.dim(wrapped.data, axis, status)
    return status.code == TF_OK and shape_from_dims(shape, dims, rank, status)


cdef bint wrapped_describe(Handle* handle, Status* status) noexcept nogil:
    cdef Wrapped* wrapped = <Wrapped*>handle.wrapped
    cdef Shape shape = shape_of_rank(UNKNOWN)
    if counter_load(&wrapped.has_shape):
        return True
    if not ask_for_shape(wrapped, &shape, status):
        return status_prefix(status, "the shape of a tensor on %s", device_of(handle).name)
    monitor_enter()
    if not counter_load(&wrapped.has_shape):
        handle.value.shape, handle.value.size = shape, shape_size(&shape)
        counter_store(&wrapped.has_shape, True)
    monitor_leave()
    return True
