# The types of the public headers. A module that uses any of them has its entry points checked against c_api.h.

from libc.stdint cimport int64_t


cdef extern from "tensorflow/c/c_api.h" nogil:
    ctypedef bint CBool "bool"

    ctypedef enum TF_Code:
        TF_OK, TF_CANCELLED, TF_UNKNOWN, TF_INVALID_ARGUMENT, TF_DEADLINE_EXCEEDED, TF_NOT_FOUND, TF_ALREADY_EXISTS
        TF_PERMISSION_DENIED, TF_RESOURCE_EXHAUSTED, TF_FAILED_PRECONDITION, TF_ABORTED, TF_OUT_OF_RANGE
        TF_UNIMPLEMENTED, TF_INTERNAL, TF_UNAVAILABLE, TF_DATA_LOSS, TF_UNAUTHENTICATED

    ctypedef enum TF_DataType:
        TF_FLOAT, TF_DOUBLE, TF_HALF, TF_BFLOAT16, TF_COMPLEX64, TF_COMPLEX128, TF_BOOL
        TF_INT8, TF_INT16, TF_INT32, TF_INT64, TF_UINT8, TF_UINT16, TF_UINT32, TF_UINT64
        TF_QINT8, TF_QINT16, TF_QINT32, TF_QUINT8, TF_QUINT16, TF_STRING, TF_RESOURCE, TF_VARIANT
        TF_FLOAT8_E5M2, TF_FLOAT8_E4M3FN, TF_FLOAT8_E4M3FNUZ, TF_FLOAT8_E4M3B11FNUZ, TF_FLOAT8_E5M2FNUZ
        TF_INT4, TF_UINT4, TF_INT2, TF_UINT2, TF_FLOAT4_E2M1FN

    ctypedef enum TF_AttrType:
        TF_ATTR_STRING, TF_ATTR_INT, TF_ATTR_FLOAT, TF_ATTR_BOOL, TF_ATTR_TYPE, TF_ATTR_SHAPE, TF_ATTR_TENSOR
        TF_ATTR_PLACEHOLDER, TF_ATTR_FUNC

    ctypedef struct TF_AttrMetadata:
        unsigned char is_list
        int64_t list_size
        TF_AttrType type
        int64_t total_size

    ctypedef struct TF_Buffer:
        const void* data
        size_t length
        void (*data_deallocator)(void* data, size_t length) noexcept nogil

    ctypedef struct TF_TString:
        pass
    ctypedef int TF_TString_Type
    void TF_TString_Init(TF_TString* string)
    void TF_TString_Dealloc(TF_TString* string)
    void TF_TString_Copy(TF_TString* dst, const char* src, size_t size)
    void TF_TString_AssignView(TF_TString* dst, const char* src, size_t size)
    char* TF_TString_ResizeUninitialized(TF_TString* string, size_t size)
    const char* TF_TString_GetDataPointer(const TF_TString* string)
    size_t TF_TString_GetSize(const TF_TString* string)
    size_t TF_TString_GetCapacity(const TF_TString* string)
    TF_TString_Type TF_TString_GetType(const TF_TString* string)
