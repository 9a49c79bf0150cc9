/* Tensors: dense arrays of one dtype. */
#ifndef TENSORFLOW_C_TF_TENSOR_H_
#define TENSORFLOW_C_TF_TENSOR_H_

#include <stdbool.h>
#include <stdint.h>

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_status.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Where a custom kernel wants a tensor allocated. */
typedef struct TF_AllocatorAttributes {
  size_t struct_size; /* Set to TF_ALLOCATOR_ATTRIBUTES_STRUCT_SIZE. */
  TF_Bool on_host;
} TF_AllocatorAttributes;

#define TF_ALLOCATOR_ATTRIBUTES_STRUCT_SIZE TF_OFFSET_OF_END(TF_AllocatorAttributes, on_host)

/* A dtype, a shape of at most 16 dimensions, and elements in row-major order, which several tensors may share.
 * The elements of a TF_STRING tensor are TF_TString structs. */
typedef struct TF_Tensor TF_Tensor;

/* A tensor over the len bytes at data. Free it with TF_DeleteTensor.
 *
 * Strings, and other data aligned to TF_TensorDefaultAlignment(), are used in place: deallocator then runs once, on the
 * thread that releases the last user of the bytes. Misaligned data is copied and deallocator runs before this returns.
 * deallocator may be NULL.
 *
 * Returns NULL, after running deallocator, if the shape is invalid, len is too small for it or memory runs out. */
TF_CAPI_EXPORT extern TF_Tensor *TF_NewTensor(TF_DataType dtype, const int64_t *dims, int num_dims, void *data,
                                              size_t len, void (*deallocator)(void *data, size_t len, void *arg),
                                              void *deallocator_arg);

/* A tensor with len aligned bytes of its own, for the caller to fill through TF_TensorData. Free it with
 * TF_DeleteTensor. Returns NULL if the shape is invalid, len is too small for it or memory runs out. */
TF_CAPI_EXPORT extern TF_Tensor *TF_AllocateTensor(TF_DataType dtype, const int64_t *dims, int num_dims, size_t len);

/* The alignment in bytes at which TF_NewTensor avoids a copy: 64. */
TF_CAPI_EXPORT extern size_t TF_TensorDefaultAlignment(void);

/* If the library allocated the tensor's data and nothing shares it, returns a tensor to be used and deleted in place of
 * the argument. Otherwise returns NULL and the argument stays the caller's. */
TF_CAPI_EXPORT extern TF_Tensor *TF_TensorMaybeMove(TF_Tensor *tensor);

/* The data goes with the last tensor that shares it, and so do the strings in a tensor that the library allocated.
 * NULL is ignored. */
TF_CAPI_EXPORT extern void TF_DeleteTensor(TF_Tensor *tensor);

TF_CAPI_EXPORT extern TF_DataType TF_TensorType(const TF_Tensor *tensor);
TF_CAPI_EXPORT extern int TF_NumDims(const TF_Tensor *tensor);

/* The size of one dimension, for 0 <= dim_index < TF_NumDims(tensor). */
TF_CAPI_EXPORT extern int64_t TF_Dim(const TF_Tensor *tensor, int dim_index);

/* The product of the dimensions: 1 for a scalar. */
TF_CAPI_EXPORT extern int64_t TF_TensorElementCount(const TF_Tensor *tensor);

/* The length of the data, which may exceed what the elements need. */
TF_CAPI_EXPORT extern size_t TF_TensorByteSize(const TF_Tensor *tensor);

/* The first element. The memory stays the tensor's. */
TF_CAPI_EXPORT extern void *TF_TensorData(const TF_Tensor *tensor);

/* Whether the data is aligned to TF_TensorDefaultAlignment(). */
TF_CAPI_EXPORT extern bool TF_TensorIsAligned(const TF_Tensor *tensor);

/* Gives the same data another shape, whose elements must fit in it. */
TF_CAPI_EXPORT extern void TF_SetShape(TF_Tensor *tensor, const int64_t *dims, int num_dims);

/* Makes the existing tensor `to` release its data and share that of `from`, read as dtype and new_dims.
 * TF_INVALID_ARGUMENT if the two readings differ in bytes, or TF_DataTypeSize is 0 for either dtype. */
TF_CAPI_EXPORT extern void TF_TensorBitcastFrom(const TF_Tensor *from, TF_DataType dtype, TF_Tensor *to,
                                                const int64_t *new_dims, int num_new_dims, TF_Status *status);

#ifdef __cplusplus
}
#endif

#endif /* TENSORFLOW_C_TF_TENSOR_H_ */
