/* The elements of string tensors, through exported functions. tsl/platform/ctstring_internal.h has inline ones. */
#ifndef TENSORFLOW_C_TF_TSTRING_H_
#define TENSORFLOW_C_TF_TSTRING_H_

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_tensor.h"
#include "tensorflow/core/platform/ctstring.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Makes raw memory an empty string. The other functions need an initialised one. */
TF_CAPI_EXPORT extern void TF_StringInit(TF_TString *str);

/* Releases what the string owns, but not the struct itself. */
TF_CAPI_EXPORT extern void TF_StringDealloc(TF_TString *str);

/* Makes dst own a copy of size bytes, which must lie outside it. */
TF_CAPI_EXPORT extern void TF_StringCopy(TF_TString *dst, const char *src, size_t size);

/* Makes dst refer to size bytes that stay the caller's and must outlive it. */
TF_CAPI_EXPORT extern void TF_StringAssignView(TF_TString *dst, const char *src, size_t size);

/* The bytes, valid until the string changes or moves. They may contain NULs and need not end in one. */
TF_CAPI_EXPORT extern const char *TF_StringGetDataPointer(const TF_TString *str);

TF_CAPI_EXPORT extern size_t TF_StringGetSize(const TF_TString *str);
TF_CAPI_EXPORT extern TF_TString_Type TF_StringGetType(const TF_TString *str);

/* The size that the string can reach without allocating; 0 if it does not own its bytes. */
TF_CAPI_EXPORT extern size_t TF_StringGetCapacity(const TF_TString *str);

#ifdef __cplusplus
}
#endif

#endif /* TENSORFLOW_C_TF_TSTRING_H_ */
