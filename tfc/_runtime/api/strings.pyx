from tfc._runtime.core.public_types cimport (
    TF_TString, TF_TString_AssignView, TF_TString_Copy, TF_TString_Dealloc, TF_TString_GetCapacity,
    TF_TString_GetDataPointer, TF_TString_GetSize, TF_TString_GetType, TF_TString_Init, TF_TString_Type,
)


cdef public void TF_StringInit(TF_TString* string) noexcept nogil:
    if string != NULL:
        TF_TString_Init(string)


cdef public void TF_StringDealloc(TF_TString* string) noexcept nogil:
    if string != NULL:
        TF_TString_Dealloc(string)


cdef public void TF_StringCopy(TF_TString* dst, const char* src, size_t size) noexcept nogil:
    if dst != NULL and (src != NULL or size == 0):
        TF_TString_Copy(dst, src, size)


cdef public void TF_StringAssignView(TF_TString* dst, const char* src, size_t size) noexcept nogil:
    if dst != NULL and (src != NULL or size == 0):
        TF_TString_AssignView(dst, src, size)


cdef public const char* TF_StringGetDataPointer(const TF_TString* string) noexcept nogil:
    return <const char*>NULL if string == NULL else TF_TString_GetDataPointer(string)


cdef public size_t TF_StringGetSize(const TF_TString* string) noexcept nogil:
    return 0 if string == NULL else TF_TString_GetSize(string)


cdef public TF_TString_Type TF_StringGetType(const TF_TString* string) noexcept nogil:
    return <TF_TString_Type>0 if string == NULL else TF_TString_GetType(string)


cdef public size_t TF_StringGetCapacity(const TF_TString* string) noexcept nogil:
    return 0 if string == NULL else TF_TString_GetCapacity(string)
