from libc.stdint cimport int64_t, uintptr_t

from tfc._runtime.api.support cimport begin_call, buffer_bytes, client_tensors_delete
from tfc._runtime.core.base cimport MEMORY_ALIGNMENT, copy_bytes, memory_alloc, memory_free
from tfc._runtime.core.dtype cimport dtype_is_plain, dtype_name, dtype_size
from tfc._runtime.core.objects cimport object_is_unshared, object_retain
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_STRING, CBool, TF_Buffer, TF_DataType
from tfc._runtime.core.shape cimport UNKNOWN, shape_text
from tfc._runtime.core.status cimport Status, not_null, status_clear, status_fail, status_ok
from tfc._runtime.core.tensor cimport (
    ACCESS_EXPOSED, Deallocator, Storage, Tensor, storage_borrow, storage_new, tensor_bytes, tensor_describe,
    tensor_move, tensor_release,
)
from tfc._runtime.formats.tensor_proto cimport tensor_proto_parse


cdef Tensor* new_without_data(TF_DataType dtype, const int64_t* dims, int num_dims, size_t length) noexcept nogil:
    cdef Tensor* tensor = <Tensor*>memory_alloc(sizeof(Tensor))
    cdef Status ignored = status_ok()
    if tensor != NULL and tensor_describe(tensor, dtype, dims, num_dims, &ignored) and tensor_bytes(tensor) <= length:
        return tensor
    status_clear(&ignored)
    memory_free(tensor)
    return NULL


cdef Tensor* with_storage(Tensor* tensor, Storage* storage) noexcept nogil:
    if storage == NULL:
        memory_free(tensor)
        return NULL
    storage.access = ACCESS_EXPOSED
    tensor.storage = storage
    tensor.data = storage.data
    return tensor


cdef public Tensor* TF_AllocateTensor(TF_DataType dtype, const int64_t* dims, int num_dims,
                                      size_t length) noexcept nogil:
    cdef Tensor* tensor = new_without_data(dtype, dims, num_dims, length)
    cdef Status ignored = status_ok()
    if tensor != NULL:
        tensor = with_storage(tensor, storage_new(dtype, tensor.size, length, &ignored))
        status_clear(&ignored)
    return tensor


cdef public Tensor* TF_NewTensor(TF_DataType dtype, const int64_t* dims, int num_dims, void* data, size_t length,
                                 Deallocator deallocator, void* deallocator_arg) noexcept nogil:
    cdef Tensor* tensor = NULL
    if data != NULL and (dtype == TF_STRING or <uintptr_t>data % MEMORY_ALIGNMENT == 0):
        tensor = new_without_data(dtype, dims, num_dims, length)
        if tensor != NULL and with_storage(tensor, storage_borrow(data, length, deallocator, deallocator_arg)) != NULL:
            return tensor
        tensor = NULL
    elif data != NULL or length == 0:
        tensor = TF_AllocateTensor(dtype, dims, num_dims, length)
        if tensor != NULL:
            copy_bytes(tensor.data, data, length)
    if deallocator != NULL:
        deallocator(data, length, deallocator_arg)
    return tensor


cdef public void TF_DeleteTensor(Tensor* tensor) noexcept nogil:
    client_tensors_delete(&tensor, 1)


cdef public Tensor* TF_TensorMaybeMove(Tensor* tensor) noexcept nogil:
    return tensor if tensor != NULL and object_is_unshared(tensor.storage) and not tensor.storage.is_borrowed else NULL


cdef public size_t TF_DataTypeSize(TF_DataType dtype) noexcept nogil:
    return dtype_size(dtype) if dtype_is_plain(dtype) else 0


cdef public size_t TF_TensorDefaultAlignment() noexcept nogil:
    return MEMORY_ALIGNMENT


cdef public TF_DataType TF_TensorType(const Tensor* tensor) noexcept nogil:
    return <TF_DataType>0 if tensor == NULL else tensor.dtype


cdef public int TF_NumDims(const Tensor* tensor) noexcept nogil:
    return UNKNOWN if tensor == NULL else tensor.shape.rank


cdef public int64_t TF_Dim(const Tensor* tensor, int dim_index) noexcept nogil:
    return tensor.shape.dims[dim_index] if 0 <= dim_index < TF_NumDims(tensor) else UNKNOWN


cdef public int64_t TF_TensorElementCount(const Tensor* tensor) noexcept nogil:
    return 0 if tensor == NULL else tensor.size


cdef public size_t TF_TensorByteSize(const Tensor* tensor) noexcept nogil:
    return 0 if tensor == NULL else tensor.storage.bytes


cdef public void* TF_TensorData(const Tensor* tensor) noexcept nogil:
    return NULL if tensor == NULL else tensor.data


cdef public CBool TF_TensorIsAligned(const Tensor* tensor) noexcept nogil:
    return <uintptr_t>TF_TensorData(tensor) % MEMORY_ALIGNMENT == 0


cdef public void TF_SetShape(Tensor* tensor, const int64_t* dims, int num_dims) noexcept nogil:
    """A shape that the data cannot fill is ignored."""
    cdef Status ignored = status_ok()
    cdef Tensor wanted
    if (tensor != NULL and tensor_describe(&wanted, tensor.dtype, dims, num_dims, &ignored)
            and (tensor_bytes(&wanted) <= tensor.storage.bytes if dtype_is_plain(tensor.dtype)
                 else wanted.size <= tensor.size)):
        tensor.shape = wanted.shape
        tensor.size = wanted.size
    status_clear(&ignored)


cdef void replace(Tensor* target, Tensor* value) noexcept nogil:
    tensor_release(target)
    tensor_move(target, value)


cdef public void TF_TensorBitcastFrom(const Tensor* source, TF_DataType dtype, Tensor* target, const int64_t* new_dims,
                                      int num_new_dims, Status* status) noexcept nogil:
    cdef Tensor view
    if not (begin_call(source, "the source", status) and not_null(target, "the target", status)
            and tensor_describe(&view, dtype, new_dims, num_new_dims, status)):
        return
    if not (dtype_is_plain(dtype) and dtype_is_plain(source.dtype) and tensor_bytes(&view) == tensor_bytes(source)):
        status_fail(status, TF_INVALID_ARGUMENT, "%s%s cannot be read as %s%s", dtype_name(source.dtype),
                    shape_text(&source.shape).chars, dtype_name(dtype), shape_text(&view.shape).chars)
        return
    view.data = source.data
    view.storage = <Storage*>object_retain(source.storage)
    replace(target, &view)


cdef public void TF_TensorFromProto(const TF_Buffer* proto, Tensor* target, Status* status) noexcept nogil:
    cdef Tensor parsed
    if begin_call(target, "the target", status) and tensor_proto_parse(buffer_bytes(proto), &parsed, status):
        parsed.storage.access = ACCESS_EXPOSED
        replace(target, &parsed)
