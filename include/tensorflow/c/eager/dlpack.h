/* Exchanging tensors with other libraries as DLManagedTensor, DLPack's older form; tfc/dlpack.h has the current one.
 * C++ finds these functions in TensorFlow's namespace, and C under their plain names. */
#ifndef TENSORFLOW_C_EAGER_DLPACK_H_
#define TENSORFLOW_C_EAGER_DLPACK_H_

#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
namespace tensorflow {
const char *const kDlTensorCapsuleName = "dltensor";
#endif

/* A DLDevice from malloc, for the caller to free. */
TF_CAPI_EXPORT extern void *TFE_GetDLDevice(TFE_TensorHandle *h, TF_Status *status);

/* A DLManagedTensor that keeps the data alive until its deleter is called. This form cannot mark data as read-only, so
 * such data is copied; any other is shared. TF_INVALID_ARGUMENT for strings and other types that DLPack lacks. */
TF_CAPI_EXPORT extern void *TFE_HandleToDLPack(TFE_TensorHandle *h, TF_Status *status);

/* Takes over a DLManagedTensor in CPU memory and shares its data, at any alignment. Its deleter runs once, on the
 * thread that drops the last reference. On failure, as for data that is not contiguous, it stays the caller's. */
TF_CAPI_EXPORT extern TFE_TensorHandle *TFE_HandleFromDLPack(void *dlm, TF_Status *status, TFE_Context *ctx);

/* Ignores NULL, and a tensor without a deleter. */
TF_CAPI_EXPORT extern void TFE_CallDLManagedTensorDeleter(void *dlm_ptr);

#ifdef __cplusplus
}
#endif

#endif /* TENSORFLOW_C_EAGER_DLPACK_H_ */
