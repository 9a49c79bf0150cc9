/* Exchanging tensors with other libraries through DLPack 1.x.
 *
 * The structs have DLPack's layouts under names of their own, so a program may use either these or DLPack's header.
 * That is why the functions take and return void pointers. */
#ifndef TFC_DLPACK_H_
#define TFC_DLPACK_H_

#include <stdint.h>

#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { TFC_DL_CPU = 1 };
enum { TFC_DL_INT = 0, TFC_DL_UINT = 1, TFC_DL_FLOAT = 2, TFC_DL_BFLOAT = 4, TFC_DL_COMPLEX = 5, TFC_DL_BOOL = 6 };
enum { TFC_DL_READ_ONLY = 1, TFC_DL_IS_COPIED = 2 };

typedef struct TFC_DLDevice {
  int32_t device_type;
  int32_t device_id;
} TFC_DLDevice;

typedef struct TFC_DLDataType {
  uint8_t code;
  uint8_t bits;
  uint16_t lanes;
} TFC_DLDataType;

/* The first element is at data + byte_offset. Strides count elements; NULL means dense, with the last axis innermost.
 */
typedef struct TFC_DLTensor {
  void *data;
  TFC_DLDevice device;
  int32_t ndim;
  TFC_DLDataType dtype;
  int64_t *shape;
  int64_t *strides;
  uint64_t byte_offset;
} TFC_DLTensor;

/* For the functions of tensorflow/c/eager/dlpack.h. */
typedef struct TFC_DLManagedTensor {
  TFC_DLTensor dl_tensor;
  void *manager_ctx;
  void (*deleter)(struct TFC_DLManagedTensor *self);
} TFC_DLManagedTensor;

typedef struct TFC_DLPackVersion {
  uint32_t major;
  uint32_t minor;
} TFC_DLPackVersion;

typedef struct TFC_DLManagedTensorVersioned {
  TFC_DLPackVersion version;
  void *manager_ctx;
  void (*deleter)(struct TFC_DLManagedTensorVersioned *self);
  uint64_t flags;
  TFC_DLTensor dl_tensor;
} TFC_DLManagedTensorVersioned;

/* A DLManagedTensorVersioned that shares the data and keeps it alive until its deleter is called. It is marked
 * read-only if the data was imported so, or if a variable or a function's constant has it too. TF_INVALID_ARGUMENT for
 * strings and other types that DLPack lacks. */
TF_CAPI_EXPORT extern void *TFC_HandleToDLPackVersioned(TFE_TensorHandle *h, TF_Status *status);

/* Takes over a DLManagedTensorVersioned in CPU memory, whose data tfc never writes to. Contiguous data is shared, at
 * any alignment, and the deleter runs on the thread that drops the last reference. Any other is copied, and the deleter
 * runs before this returns. On failure the tensor stays the caller's. */
TF_CAPI_EXPORT extern TFE_TensorHandle *TFC_HandleFromDLPackVersioned(void *dlm, TF_Status *status, TFE_Context *ctx);

/* Ignores NULL, and a tensor without a deleter. */
TF_CAPI_EXPORT extern void TFC_CallDLManagedTensorVersionedDeleter(void *dlm_ptr);

#ifdef __cplusplus
}
#endif

#endif /* TFC_DLPACK_H_ */
