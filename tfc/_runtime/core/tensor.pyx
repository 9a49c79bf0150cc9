from libc.stdint cimport int16_t, int32_t, int64_t, int8_t, uint16_t, uint32_t, uint8_t, uintptr_t
from libc.string cimport memset

from tfc._runtime.core.base cimport (
    MEMORY_ALIGNMENT, Slice, align_up, copy_bytes, memory_alloc, saturating_add, slice_make,
)
from tfc._runtime.core.dtype cimport OBJECT_TYPES, dtype_in, dtype_is_plain, dtype_name, dtype_size
from tfc._runtime.core.memory_limit cimport status_no_room_for
from tfc._runtime.core.objects cimport OBJECT_INTERNAL, object_new, object_release, object_retain
from tfc._runtime.core.public_types cimport (
    TF_INT16, TF_INT32, TF_INT64, TF_INT8, TF_INVALID_ARGUMENT, TF_STRING, TF_UINT16, TF_UINT32, TF_UINT64, TF_DataType,
    TF_TString, TF_TString_Dealloc, TF_TString_GetDataPointer, TF_TString_GetSize, TF_TString_ResizeUninitialized,
)
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_check, shape_from_dims, shape_size, shape_text
from tfc._runtime.core.status cimport Status, status_fail, status_ok, status_out_of_memory


cdef void release_elements(void* instance) noexcept nogil:
    cdef Storage* storage = <Storage*>instance
    cdef int64_t i
    for i in range(storage.count):
        if storage.dtype == TF_STRING:
            TF_TString_Dealloc(<TF_TString*>storage.data + i)
        else:
            object_release((<void**>storage.data)[i])


cdef Storage* storage_new(TF_DataType dtype, int64_t count, size_t bytes, Status* status) noexcept nogil:
    # One block holds the struct and the data. Aligning by hand is much quicker than an aligned allocation.
    cdef Storage* storage = <Storage*>memory_alloc(saturating_add(bytes, sizeof(Storage) + MEMORY_ALIGNMENT))
    if storage == NULL:
        status_no_room_for(status, "a tensor", bytes)
        return NULL
    memset(storage, 0, sizeof(Storage))
    storage.header.references = 1
    storage.dtype = dtype
    storage.count = count
    storage.data = <void*>align_up(<uintptr_t>(storage + 1), MEMORY_ALIGNMENT)
    storage.bytes = bytes
    if not dtype_is_plain(dtype):
        memset(storage.data, 0, bytes)
        storage.header.finalize = release_elements
    return storage


cdef void give_back(void* instance) noexcept nogil:
    cdef Storage* storage = <Storage*>instance
    if storage.deallocator != NULL:
        storage.deallocator(storage.data, storage.bytes, storage.deallocator_argument)


cdef Storage* storage_borrow(void* data, size_t bytes, Deallocator deallocator, void* argument) noexcept nogil:
    cdef Status ignored = status_ok()
    cdef Storage* storage = <Storage*>object_new(sizeof(Storage), OBJECT_INTERNAL, give_back, &ignored)
    if storage != NULL:
        storage.data = data
        storage.bytes = bytes
        storage.is_borrowed = True
        storage.access = ACCESS_EXPOSED
        storage.deallocator = deallocator
        storage.deallocator_argument = argument
    return storage


cdef bint tensor_describe(Tensor* tensor, TF_DataType dtype, const int64_t* dims, int rank,
                          Status* status) noexcept nogil:
    cdef Shape shape
    if not shape_from_dims(&shape, dims, rank, status):
        return False
    tensor[0] = tensor_of_type(dtype, &shape)
    if tensor.size == UNKNOWN or dtype_size(dtype) == 0 or dtype_in(dtype, OBJECT_TYPES):
        return status_fail(status, TF_INVALID_ARGUMENT, "there can be no tensor of type %s and shape %s",
                           dtype_name(dtype), shape_text(&shape).chars)
    return True


cdef bint tensor_allocate_data(Tensor* tensor, Status* status) noexcept nogil:
    if not shape_check(&tensor.shape, status):
        return False
    tensor.size = shape_size(&tensor.shape)
    if tensor.size == UNKNOWN or dtype_size(tensor.dtype) == 0:
        return status_fail(status, TF_INVALID_ARGUMENT, "there can be no tensor of type %s and shape %s",
                           dtype_name(tensor.dtype), shape_text(&tensor.shape).chars)
    tensor.storage = storage_new(tensor.dtype, tensor.size, tensor_bytes(tensor), status)
    if tensor.storage == NULL:
        return False
    tensor.data = tensor.storage.data
    return True


cdef bint tensor_allocate(Tensor* tensor, TF_DataType dtype, const Shape* shape, Status* status) noexcept nogil:
    tensor[0] = tensor_of_type(dtype, shape)
    return tensor_allocate_data(tensor, status)


cdef bint tensor_clone(Tensor* copy, const Tensor* source, Status* status) noexcept nogil:
    if not tensor_allocate(copy, source.dtype, &source.shape, status):
        return False
    if copy_elements(source.dtype, copy.data, source.data, source.size, status):
        return True
    tensor_release(copy)
    return False


cdef bint tensor_keep(Tensor* kept, const Tensor* source, Status* status) noexcept nogil:
    if source.storage == NULL or not storage_keep(source.storage):
        return tensor_clone(kept, source, status) and storage_keep(kept.storage)
    tensor_share(kept, source)
    return True


cdef bint tensor_share_aligned(Tensor* copy, const Tensor* source, Status* status) noexcept nogil:
    if not tensor_is_aligned(source):
        return tensor_clone(copy, source, status)
    tensor_share(copy, source)
    return True


cdef bint string_assign(TF_TString* string, Slice bytes, Status* status) noexcept nogil:
    cdef char* data = TF_TString_ResizeUninitialized(string, bytes.size)
    if data == NULL:
        return status_out_of_memory(status)
    copy_bytes(data, bytes.data, bytes.size)
    return True


cdef bint copy_elements(TF_DataType dtype, void* dst, const void* src, int64_t count, Status* status) noexcept nogil:
    cdef const TF_TString* string
    cdef int64_t i
    if dtype_is_plain(dtype):
        copy_bytes(dst, src, count * dtype_size(dtype))
        return True
    for i in range(count):
        if dtype == TF_STRING:
            string = <const TF_TString*>src + i
            if not string_assign(<TF_TString*>dst + i,
                                 slice_make(TF_TString_GetDataPointer(string), TF_TString_GetSize(string)), status):
                return False
        else:
            object_retain((<void**>src)[i])
            object_release((<void**>dst)[i])
            (<void**>dst)[i] = (<void**>src)[i]
    return True


cdef int64_t tensor_int(const Tensor* tensor, int64_t index) noexcept nogil:
    if tensor.dtype == TF_INT32:
        return (<const int32_t*>tensor.data)[index]
    if tensor.dtype == TF_INT64 or tensor.dtype == TF_UINT64:
        return (<const int64_t*>tensor.data)[index]
    if tensor.dtype == TF_UINT32:
        return (<const uint32_t*>tensor.data)[index]
    if tensor.dtype == TF_INT16:
        return (<const int16_t*>tensor.data)[index]
    if tensor.dtype == TF_UINT16:
        return (<const uint16_t*>tensor.data)[index]
    if tensor.dtype == TF_INT8:
        return (<const int8_t*>tensor.data)[index]
    return (<const uint8_t*>tensor.data)[index]


cdef void tensor_set_int(Tensor* tensor, int64_t index, int64_t value) noexcept nogil:
    if tensor.dtype == TF_INT32:
        (<int32_t*>tensor.data)[index] = <int32_t>value
    else:
        (<int64_t*>tensor.data)[index] = value
