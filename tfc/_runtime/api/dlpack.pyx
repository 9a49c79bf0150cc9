from tfc._runtime.api.support cimport begin_call, client_value
from tfc._runtime.core.base cimport default_thread_count, memory_alloc
from tfc._runtime.core.status cimport Status, allocated
from tfc._runtime.core.tensor cimport Tensor
from tfc._runtime.eager.context cimport EagerContext
from tfc._runtime.eager.dlpack cimport (
    dlpack_delete, dlpack_delete_versioned, dlpack_export, dlpack_export_versioned, dlpack_import,
    dlpack_import_versioned,
)
from tfc._runtime.eager.handle cimport Handle, handle_value
from tfc._runtime.eager.public_types cimport TFC_DL_CPU, TFC_DLDevice, TFC_DLManagedTensor, TFC_DLManagedTensorVersioned


cdef extern from *:
    """
    #include "tensorflow/c/eager/dlpack.h"
    /* TensorFlow has these functions only in its C++ namespace. */
    #define IN_NAMESPACE(name, length, parameters) \\
      TF_CAPI_EXPORT extern __typeof__(name) name##_in_namespace \\
          __asm__("_ZN10tensorflow" #length #name "E" parameters) __attribute__((alias(#name)));
    IN_NAMESPACE(TFE_GetDLDevice, 15, "P16TFE_TensorHandleP10TSL_Status")
    IN_NAMESPACE(TFE_HandleToDLPack, 18, "P16TFE_TensorHandleP10TSL_Status")
    IN_NAMESPACE(TFE_HandleFromDLPack, 20, "PvP10TSL_StatusP11TFE_Context")
    IN_NAMESPACE(TFE_CallDLManagedTensorDeleter, 30, "Pv")
    """


cdef public void* TFE_GetDLDevice(Handle* handle, Status* status) noexcept nogil:
    cdef TFC_DLDevice* device = NULL
    if begin_call(handle, "the tensor handle", status) and (handle.wrapped == NULL
                                                            or handle_value(handle, status) != NULL):
        device = <TFC_DLDevice*>memory_alloc(sizeof(TFC_DLDevice))
        if allocated(device != NULL, status):
            device[0] = TFC_DLDevice(TFC_DL_CPU, 0)
    return device


cdef public void* TFE_HandleToDLPack(Handle* handle, Status* status) noexcept nogil:
    cdef const Tensor* value = client_value(handle, status)
    return NULL if value == NULL else dlpack_export(value, status)


cdef public void* TFC_HandleToDLPackVersioned(Handle* handle, Status* status) noexcept nogil:
    cdef const Tensor* value = client_value(handle, status)
    return NULL if value == NULL else dlpack_export_versioned(value, status)


cdef public Handle* TFE_HandleFromDLPack(void* managed, Status* status, EagerContext* context) noexcept nogil:
    if not begin_call(managed, "the DLPack tensor", status):
        return NULL
    return dlpack_import(<TFC_DLManagedTensor*>managed, status)


cdef public Handle* TFC_HandleFromDLPackVersioned(void* managed, Status* status, EagerContext* context) noexcept nogil:
    if not begin_call(managed, "the DLPack tensor", status):
        return NULL
    cdef int threads = default_thread_count() if context == NULL else context.engine.config.threads
    return dlpack_import_versioned(<TFC_DLManagedTensorVersioned*>managed, threads, status)


cdef public void TFE_CallDLManagedTensorDeleter(void* managed) noexcept nogil:
    dlpack_delete(<TFC_DLManagedTensor*>managed)


cdef public void TFC_CallDLManagedTensorVersionedDeleter(void* managed) noexcept nogil:
    dlpack_delete_versioned(<TFC_DLManagedTensorVersioned*>managed)
