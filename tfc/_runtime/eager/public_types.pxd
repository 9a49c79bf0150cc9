# The types of the eager headers.

from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t, uint64_t, uint8_t

from tfc._runtime.core.public_types cimport TF_DataType


cdef extern from "tensorflow/c/eager/c_api_experimental.h":
    ctypedef enum PlacementPolicy "TFE_ContextDevicePlacementPolicy":
        TFE_DEVICE_PLACEMENT_WARN, TFE_DEVICE_PLACEMENT_SILENT, TFE_DEVICE_PLACEMENT_SILENT_FOR_INT32

    ctypedef struct TFE_CancelCallback:
        void (*callback)(void* context) noexcept nogil
        void* context

cdef extern from "tensorflow/c/c_api_experimental.h":
    ctypedef struct TF_ShapeAndType:
        int num_dims
        int64_t* dims
        TF_DataType dtype
    ctypedef struct TF_ShapeAndTypeList:
        int num_items
        TF_ShapeAndType* items

cdef extern from "tfc/dlpack.h":
    enum:
        TFC_DL_CPU, TFC_DL_READ_ONLY
    ctypedef struct TFC_DLDevice:
        int32_t device_type
        int32_t device_id
    ctypedef struct TFC_DLDataType:
        uint8_t code
        uint8_t bits
        uint16_t lanes
    ctypedef struct TFC_DLTensor:
        void* data
        TFC_DLDevice device
        int32_t ndim
        TFC_DLDataType dtype
        int64_t* shape
        int64_t* strides
        uint64_t byte_offset
    ctypedef struct TFC_DLManagedTensor:
        TFC_DLTensor dl_tensor
        void* manager_ctx
        void (*deleter)(TFC_DLManagedTensor* self) noexcept nogil
    ctypedef struct TFC_DLPackVersion:
        uint32_t major
        uint32_t minor
    ctypedef struct TFC_DLManagedTensorVersioned:
        TFC_DLPackVersion version
        void* manager_ctx
        void (*deleter)(TFC_DLManagedTensorVersioned* self) noexcept nogil
        uint64_t flags
        TFC_DLTensor dl_tensor
