from libc.stdint cimport int64_t

from tfc._runtime.api.support cimport begin_call, client_description, client_value, tensor_for_client
from tfc._runtime.core.base cimport memory_alloc, memory_free
from tfc._runtime.core.device cimport cpu_name
from tfc._runtime.core.dtype cimport dtype_name
from tfc._runtime.core.objects cimport object_release, object_retain
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_RESOURCE, TF_DataType
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_text
from tfc._runtime.core.status cimport Status, allocated, not_null, status_clear, status_fail
from tfc._runtime.core.tensor cimport (
    Deallocator, Tensor, copy_elements, storage_borrow, storage_expose, tensor_allocate_data, tensor_bytes,
    tensor_describe, tensor_release, tensor_share,
)
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.custom_device cimport custom_copy_out
from tfc._runtime.eager.devices cimport (
    CUSTOM_DEVICE, LOGICAL_CPU, Device, context_find_device, device_is, device_of, name_of_device,
)
from tfc._runtime.eager.handle cimport Handle, handle_of
from tfc._runtime.eager.wrapped cimport Wrapped


cdef struct DebugInfo "TFE_TensorDebugInfo":
    Shape shape


cdef public Handle* TFE_NewTensorHandle(const Tensor* tensor, Status* status) noexcept nogil:
    cdef Tensor shared
    if not begin_call(tensor, "the tensor", status):
        return NULL
    tensor_share(&shared, tensor)
    return handle_of(&shared, status)


cdef public Handle* TFE_NewTensorHandleFromTensor(EagerContext* context, Tensor* tensor, Status* status) noexcept nogil:
    return TFE_NewTensorHandle(tensor, status)


cdef bint check_room(const Tensor* tensor, const void* data, size_t length, Status* status) noexcept nogil:
    if tensor_bytes(tensor) > length:
        return status_fail(status, TF_INVALID_ARGUMENT, "%zu bytes are too few for %s%s", length,
                           dtype_name(tensor.dtype), shape_text(&tensor.shape).chars)
    return tensor.size == 0 or not_null(data, "the data", status)


cdef public Handle* TFE_NewTensorHandleFromScalar(TF_DataType dtype, void* data, size_t length,
                                                  Status* status) noexcept nogil:
    cdef Tensor tensor
    status_clear(status)
    if not (tensor_describe(&tensor, dtype, NULL, 0, status) and check_room(&tensor, data, length, status)
            and tensor_allocate_data(&tensor, status)):
        return NULL
    if copy_elements(dtype, tensor.data, data, 1, status):
        return handle_of(&tensor, status)
    tensor_release(&tensor)
    return NULL


cdef bint find_cpu(EagerContext* context, const char* name, Device** cpu, Status* status) noexcept nogil:
    return context_find_device(context, name, cpu, status) and (device_is(cpu[0], LOGICAL_CPU) or status_fail(
        status, TF_INVALID_ARGUMENT, "%s is a custom device, which has no memory of its own", cpu[0].name))


cdef public Handle* TFE_NewTensorHandleFromDeviceMemory(
        EagerContext* context, const char* device_name, TF_DataType dtype, const int64_t* dims, int num_dims,
        void* data, size_t length, Deallocator deallocator, void* deallocator_arg, Status* status) noexcept nogil:
    cdef Device* cpu = NULL
    cdef Handle* handle
    cdef Tensor tensor
    status_clear(status)
    if (find_cpu(context, device_name, &cpu, status) and tensor_describe(&tensor, dtype, dims, num_dims, status)
            and check_room(&tensor, data, length, status)):
        tensor.storage = storage_borrow(data, length, deallocator, deallocator_arg)
        tensor.data = <void*>tensor.storage if data == NULL else data  # Even an empty tensor has an address.
        if allocated(tensor.storage != NULL, status):
            handle = handle_of(&tensor, status)
            if handle != NULL:
                handle.device = object_retain(cpu)
            return handle
    if deallocator != NULL:
        deallocator(data, length, deallocator_arg)
    return NULL


cdef public Tensor* TFE_AllocateHostTensor(EagerContext* context, TF_DataType dtype, const int64_t* dims, int num_dims,
                                           Status* status) noexcept nogil:
    cdef Tensor tensor
    status_clear(status)
    if tensor_describe(&tensor, dtype, dims, num_dims, status) and tensor_allocate_data(&tensor, status):
        return tensor_for_client(&tensor, status)
    return NULL


cdef public void TFE_DeleteTensorHandle(Handle* handle) noexcept nogil:
    object_release(handle)


cdef public Handle* TFE_TensorHandleCopySharingTensor(Handle* handle, Status* status) noexcept nogil:
    begin_call(handle, "the tensor handle", status)
    return <Handle*>object_retain(handle)


cdef public TF_DataType TFE_TensorHandleDataType(Handle* handle) noexcept nogil:
    return <TF_DataType>0 if handle == NULL else handle.value.dtype


cdef public void TFE_TensorHandleGetStatus(Handle* handle, Status* status) noexcept nogil:
    client_description(handle, status)


cdef public int TFE_TensorHandleNumDims(Handle* handle, Status* status) noexcept nogil:
    return UNKNOWN if client_description(handle, status) == NULL else handle.value.shape.rank


cdef public int64_t TFE_TensorHandleNumElements(Handle* handle, Status* status) noexcept nogil:
    return UNKNOWN if client_description(handle, status) == NULL else handle.value.size


cdef public int64_t TFE_TensorHandleDim(Handle* handle, int dim_index, Status* status) noexcept nogil:
    if client_description(handle, status) == NULL:
        return UNKNOWN
    if 0 <= dim_index < handle.value.shape.rank:
        return handle.value.shape.dims[dim_index]
    status_fail(status, TF_INVALID_ARGUMENT, "a tensor of shape %s has no dimension %d",
                shape_text(&handle.value.shape).chars, dim_index)
    return UNKNOWN


cdef public const char* TFE_TensorHandleDeviceName(Handle* handle, Status* status) noexcept nogil:
    return name_of_device(device_of(handle)) if begin_call(handle, "the tensor handle", status) else NULL


cdef public const char* TFE_TensorHandleBackingDeviceName(Handle* handle, Status* status) noexcept nogil:
    cdef const char* name = TFE_TensorHandleDeviceName(handle, status)
    return cpu_name() if name != NULL and handle.wrapped == NULL and handle.value.dtype == TF_RESOURCE else name


cdef public const char* TFE_TensorHandleDeviceType(Handle* handle, Status* status) noexcept nogil:
    if not begin_call(handle, "the tensor handle", status):
        return NULL
    return <const char*>"CPU" if handle.device == NULL else device_of(handle).type


cdef public int TFE_TensorHandleDeviceID(Handle* handle, Status* status) noexcept nogil:
    if not begin_call(handle, "the tensor handle", status):
        return -1
    return 0 if handle.device == NULL else device_of(handle).number


cdef bint is_on_custom_device(const Handle* handle) noexcept nogil:
    return handle != NULL and device_is(device_of(handle), CUSTOM_DEVICE)


cdef Tensor* resolve_copy(Handle* handle, Status* status) noexcept nogil:
    status_clear(status)
    cdef Handle* copy = custom_copy_out(handle, NULL, status)
    cdef Tensor* tensor = NULL if copy == NULL else TFE_TensorHandleResolve(copy, status)
    object_release(copy)
    return tensor


cdef public Tensor* TFE_TensorHandleResolve(Handle* handle, Status* status) noexcept nogil:
    cdef Tensor* tensor
    if is_on_custom_device(handle):
        return resolve_copy(handle, status)
    if client_value(handle, status) == NULL:
        return NULL
    tensor = <Tensor*>memory_alloc(sizeof(Tensor))
    if allocated(tensor != NULL, status):
        storage_expose(handle.value.storage)
        tensor_share(tensor, &handle.value)
    return tensor


cdef public void* TFE_TensorHandleDevicePointer(Handle* handle, Status* status) noexcept nogil:
    if is_on_custom_device(handle):
        status_clear(status)
        return (<Wrapped*>handle.wrapped).data
    if client_value(handle, status) == NULL:
        return NULL
    storage_expose(handle.value.storage)
    return handle.value.data


cdef public size_t TFE_TensorHandleDeviceMemorySize(Handle* handle, Status* status) noexcept nogil:
    return 0 if client_value(handle, status) == NULL else tensor_bytes(&handle.value)


cdef public DebugInfo* TFE_TensorHandleTensorDebugInfo(Handle* handle, Status* status) noexcept nogil:
    cdef DebugInfo* info
    if client_value(handle, status) == NULL:
        return NULL
    info = <DebugInfo*>memory_alloc(sizeof(DebugInfo))
    if allocated(info != NULL, status):
        info.shape = handle.value.shape
    return info


cdef public void TFE_DeleteTensorDebugInfo(DebugInfo* info) noexcept nogil:
    memory_free(info)


cdef public int TFE_TensorDebugInfoOnDeviceNumDims(DebugInfo* info) noexcept nogil:
    return UNKNOWN if info == NULL else info.shape.rank


cdef public int64_t TFE_TensorDebugInfoOnDeviceDim(DebugInfo* info, int dim_index) noexcept nogil:
    return info.shape.dims[dim_index] if 0 <= dim_index < TFE_TensorDebugInfoOnDeviceNumDims(info) else UNKNOWN
