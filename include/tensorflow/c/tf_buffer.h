/* Byte buffers, which carry serialized protocol buffers into and out of the library. */
#ifndef TENSORFLOW_C_TF_BUFFER_H_
#define TENSORFLOW_C_TF_BUFFER_H_

#include <stddef.h>

#include "tensorflow/c/c_api_macros.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A buffer owns its bytes only if data_deallocator is set.
 * A function that fills a buffer needs an empty one, and gives TF_INVALID_ARGUMENT for one that holds data. */
typedef struct TF_Buffer {
  const void *data;
  size_t length;
  void (*data_deallocator)(void *data, size_t length);
} TF_Buffer;

/* An empty buffer, or NULL if memory runs out. Free it with TF_DeleteBuffer. */
TF_CAPI_EXPORT extern TF_Buffer *TF_NewBuffer(void);

/* A buffer that owns a copy of the given bytes, or NULL if memory runs out. Free it with TF_DeleteBuffer. */
TF_CAPI_EXPORT extern TF_Buffer *TF_NewBufferFromString(const void *proto, size_t proto_len);

/* Calls the buffer's deallocator, if any, and frees the buffer. NULL is ignored. */
TF_CAPI_EXPORT extern void TF_DeleteBuffer(TF_Buffer *buffer);

/* The struct by value, for bindings that cannot follow the pointer. The bytes stay with the buffer. */
TF_CAPI_EXPORT extern TF_Buffer TF_GetBuffer(TF_Buffer *buffer);

#ifdef __cplusplus
}
#endif

#endif /* TENSORFLOW_C_TF_BUFFER_H_ */
