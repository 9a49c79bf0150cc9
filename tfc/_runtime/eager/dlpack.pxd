# Tensors to and from DLPack's descriptions. Refusals are TF_INVALID_ARGUMENT.

from tfc._runtime.core.status cimport Status
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.eager.handle cimport Handle
from tfc._runtime.eager.public_types cimport TFC_DLManagedTensor, TFC_DLManagedTensorVersioned


# Each shares the data, but for a legacy export of read-only data.
cdef extern TFC_DLManagedTensor* dlpack_export(const Tensor* value, Status* status) noexcept nogil
cdef extern TFC_DLManagedTensorVersioned* dlpack_export_versioned(const Tensor* value, Status* status) noexcept nogil

# On success these own the managed tensor, and on failure they leave it alone.
cdef extern Handle* dlpack_import(TFC_DLManagedTensor* managed, Status* status) noexcept nogil
cdef extern Handle* dlpack_import_versioned(TFC_DLManagedTensorVersioned* managed, int threads,
                                            Status* status) noexcept nogil

cdef inline void dlpack_delete(TFC_DLManagedTensor* managed) noexcept nogil:
    if managed != NULL and managed.deleter != NULL:
        managed.deleter(managed)

cdef inline void dlpack_delete_versioned(TFC_DLManagedTensorVersioned* managed) noexcept nogil:
    if managed != NULL and managed.deleter != NULL:
        managed.deleter(managed)
