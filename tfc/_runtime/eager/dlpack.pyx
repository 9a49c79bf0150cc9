from libc.stdint cimport INT64_MAX, INT64_MIN, int64_t, uint8_t, uintptr_t
from libc.stdlib cimport llabs

from tfc._runtime.core.base cimport (
    Compute, checked_add, checked_mul, compute_free, compute_make, memory_alloc, memory_free,
)
from tfc._runtime.core.copy cimport copy_strided
from tfc._runtime.core.dtype cimport dtype_name, dtype_size
from tfc._runtime.core.public_types cimport TF_INVALID_ARGUMENT, TF_DataType
from tfc._runtime.core.shape cimport MAX_RANK, shape_strides, shape_text
from tfc._runtime.core.status cimport Status, allocated, not_null, status_fail
from tfc._runtime.core.tensor cimport (
    ACCESS_EXPOSED, ACCESS_LENT_READ_ONLY, Deallocator, Tensor, storage_borrow, storage_expose, tensor_allocate_data,
    tensor_bytes, tensor_clone, tensor_describe, tensor_release, tensor_share,
)
from tfc._runtime.eager.handle cimport Handle, handle_of
from tfc._runtime.eager.public_types cimport (
    TFC_DL_CPU, TFC_DL_READ_ONLY, TFC_DLDataType, TFC_DLDevice, TFC_DLManagedTensor, TFC_DLManagedTensorVersioned,
    TFC_DLPackVersion, TFC_DLTensor,
)


cdef extern from *:
    """
    #include "tfc/dlpack.h"
    typedef struct { TF_DataType dtype; uint8_t code; } DLPackType;
    static const DLPackType DLPACK_TYPES[] = {
      {TF_HALF, TFC_DL_FLOAT}, {TF_FLOAT, TFC_DL_FLOAT}, {TF_DOUBLE, TFC_DL_FLOAT}, {TF_BFLOAT16, TFC_DL_BFLOAT},
      {TF_INT8, TFC_DL_INT}, {TF_INT16, TFC_DL_INT}, {TF_INT32, TFC_DL_INT}, {TF_INT64, TFC_DL_INT},
      {TF_UINT8, TFC_DL_UINT}, {TF_UINT16, TFC_DL_UINT}, {TF_UINT32, TFC_DL_UINT}, {TF_UINT64, TFC_DL_UINT},
      {TF_COMPLEX64, TFC_DL_COMPLEX}, {TF_COMPLEX128, TFC_DL_COMPLEX}, {TF_BOOL, TFC_DL_BOOL},
      {TF_FLOAT8_E4M3B11FNUZ, 9}, {TF_FLOAT8_E4M3FN, 10}, {TF_FLOAT8_E4M3FNUZ, 11}, {TF_FLOAT8_E5M2, 12},
      {TF_FLOAT8_E5M2FNUZ, 13},
    };
    enum { DLPACK_TYPE_COUNT = sizeof DLPACK_TYPES / sizeof DLPACK_TYPES[0] };
    """
    ctypedef struct DLPackType:
        TF_DataType dtype
        uint8_t code
    const DLPackType* DLPACK_TYPES
    enum:
        DLPACK_TYPE_COUNT

cdef enum:
    MAJOR_VERSION = 1
    MINOR_VERSION = 1

cdef struct Export:
    TFC_DLManagedTensor legacy  # Only one of these two is used.
    TFC_DLManagedTensorVersioned versioned
    Tensor value
    int64_t strides[MAX_RANK]


cdef TFC_DLDataType dlpack_type_at(int index) noexcept nogil:
    return TFC_DLDataType(code=DLPACK_TYPES[index].code, bits=8 * dtype_size(DLPACK_TYPES[index].dtype), lanes=1)


cdef void free_export(void* instance) noexcept nogil:
    tensor_release(&(<Export*>instance).value)
    memory_free(instance)


cdef void delete_export(TFC_DLManagedTensor* managed) noexcept nogil:
    free_export(managed.manager_ctx)


cdef void delete_versioned_export(TFC_DLManagedTensorVersioned* managed) noexcept nogil:
    free_export(managed.manager_ctx)


cdef Export* new_export(const Tensor* value, bint must_be_writable, Status* status) noexcept nogil:
    cdef Export* self
    cdef TFC_DLTensor described
    cdef int index = 0
    while index < DLPACK_TYPE_COUNT and DLPACK_TYPES[index].dtype != value.dtype:
        index += 1
    if index == DLPACK_TYPE_COUNT:
        status_fail(status, TF_INVALID_ARGUMENT, "DLPack has no type for %s tensors", dtype_name(value.dtype))
        return NULL
    self = <Export*>memory_alloc(sizeof(Export))
    if not allocated(self != NULL, status):
        return NULL
    if storage_expose(value.storage) or not must_be_writable:
        tensor_share(&self.value, value)
    elif not tensor_clone(&self.value, value, status):
        memory_free(self)
        return NULL
    shape_strides(&self.value.shape, self.strides)
    described = TFC_DLTensor(data=self.value.data, device=TFC_DLDevice(TFC_DL_CPU, 0), ndim=value.shape.rank,
                             dtype=dlpack_type_at(index), shape=&self.value.shape.dims[0],
                             strides=&self.strides[0], byte_offset=0)
    self.legacy = TFC_DLManagedTensor(dl_tensor=described, manager_ctx=self, deleter=delete_export)
    self.versioned = TFC_DLManagedTensorVersioned(
        version=TFC_DLPackVersion(MAJOR_VERSION, MINOR_VERSION), manager_ctx=self, deleter=delete_versioned_export,
        flags=0 if storage_expose(self.value.storage) else TFC_DL_READ_ONLY, dl_tensor=described)
    return self


cdef TFC_DLManagedTensor* dlpack_export(const Tensor* value, Status* status) noexcept nogil:
    cdef Export* self = new_export(value, True, status)
    return NULL if self == NULL else &self.legacy


cdef TFC_DLManagedTensorVersioned* dlpack_export_versioned(const Tensor* value, Status* status) noexcept nogil:
    cdef Export* self = new_export(value, False, status)
    return NULL if self == NULL else &self.versioned


cdef bint describe(const TFC_DLTensor* source, Tensor* tensor, Status* status) noexcept nogil:
    cdef TFC_DLDataType type = source.dtype
    cdef int index = 0
    if source.device.device_type != TFC_DL_CPU:
        return status_fail(status, TF_INVALID_ARGUMENT, "the tensor is on a device of DLPack type %d, not on the CPU",
                           source.device.device_type)
    while index < DLPACK_TYPE_COUNT and (dlpack_type_at(index).code != type.code
                                         or dlpack_type_at(index).bits != type.bits):
        index += 1
    if index == DLPACK_TYPE_COUNT or type.lanes != 1:
        return status_fail(status, TF_INVALID_ARGUMENT, "no dtype has DLPack's code %d with %d bits and %d lanes",
                           type.code, type.bits, type.lanes)
    if not tensor_describe(tensor, DLPACK_TYPES[index].dtype, source.shape, source.ndim, status):
        return False
    if tensor_bytes(tensor) > <size_t>INT64_MAX:
        return status_fail(status, TF_INVALID_ARGUMENT, "no memory can hold shape %s", shape_text(&tensor.shape).chars)
    return tensor.size == 0 or not_null(source.data, "the tensor's data", status)


cdef bint is_contiguous(const TFC_DLTensor* source, const Tensor* tensor) noexcept nogil:
    cdef int64_t dense[MAX_RANK]
    cdef int axis
    shape_strides(&tensor.shape, dense)
    for axis in range(0 if source.strides == NULL or tensor.size == 0 else source.ndim):
        if source.shape[axis] > 1 and source.strides[axis] != dense[axis]:
            return False
    return True


cdef bint check_reach(const TFC_DLTensor* source, size_t element_size, Status* status) noexcept nogil:
    cdef int64_t span, reach = 0
    cdef int axis
    for axis in range(source.ndim):
        if not (checked_mul(source.strides[axis], (source.shape[axis] - 1) * element_size, &span) and span != INT64_MIN
                and checked_add(reach, llabs(span), &reach) and reach < <int64_t>1 << 56):
            return status_fail(status, TF_INVALID_ARGUMENT, "the strides reach beyond any memory")
    return True


cdef bint gather(const TFC_DLTensor* source, const void* first, Tensor* tensor, int threads,
                 Status* status) noexcept nogil:
    cdef Compute compute = compute_make(threads)
    cdef int64_t dense[MAX_RANK]
    if not (check_reach(source, dtype_size(tensor.dtype), status) and tensor_allocate_data(tensor, status)):
        return False
    shape_strides(&tensor.shape, dense)
    copy_strided(&compute, dtype_size(tensor.dtype), source.ndim, source.shape, first, source.strides, tensor.data,
                 dense)
    compute_free(&compute)
    return True


cdef Handle* take_over(const TFC_DLTensor* source, bint is_read_only, bint takes_strides, Deallocator deleter,
                       void* managed, int threads, Status* status) noexcept nogil:
    cdef void* first = <void*>(<uintptr_t>source.data + source.byte_offset)
    cdef Handle* handle
    cdef Tensor tensor
    if not describe(source, &tensor, status):
        return NULL
    if source.data == NULL:
        first = managed  # Even an empty tensor has an address.
    if is_contiguous(source, &tensor):
        tensor.data = first
        tensor.storage = storage_borrow(first, tensor_bytes(&tensor), NULL, managed)
        handle = handle_of(&tensor, status) if allocated(tensor.storage != NULL, status) else NULL
        if handle != NULL:
            handle.value.storage.deallocator = deleter
            handle.value.storage.access = ACCESS_LENT_READ_ONLY if is_read_only else ACCESS_EXPOSED
        return handle
    if not takes_strides:
        status_fail(status, TF_INVALID_ARGUMENT, "the data is not contiguous; TFC_HandleFromDLPackVersioned takes that")
        return NULL
    handle = handle_of(&tensor, status) if gather(source, first, &tensor, threads, status) else NULL
    if handle != NULL:
        deleter(NULL, 0, managed)
    return handle


cdef void give_back(void* data, size_t size, void* managed) noexcept nogil:
    dlpack_delete(<TFC_DLManagedTensor*>managed)


cdef void give_back_versioned(void* data, size_t size, void* managed) noexcept nogil:
    dlpack_delete_versioned(<TFC_DLManagedTensorVersioned*>managed)


cdef Handle* dlpack_import(TFC_DLManagedTensor* managed, Status* status) noexcept nogil:
    return take_over(&managed.dl_tensor, False, False, give_back, managed, 1, status)


cdef Handle* dlpack_import_versioned(TFC_DLManagedTensorVersioned* managed, int threads, Status* status) noexcept nogil:
    if managed.version.major != MAJOR_VERSION:
        status_fail(status, TF_INVALID_ARGUMENT, "the tensor is of DLPack %u.%u, but tfc reads only %d.x",
                    managed.version.major, managed.version.minor, MAJOR_VERSION)
        return NULL
    return take_over(&managed.dl_tensor, managed.flags & TFC_DL_READ_ONLY != 0, True, give_back_versioned, managed,
                     threads, status)
