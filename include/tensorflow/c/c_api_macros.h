/* Macros that the public headers share. */
#ifndef TENSORFLOW_C_C_API_MACROS_H_
#define TENSORFLOW_C_C_API_MACROS_H_

/* Marks a function of the library. A client that defines TF_CAPI_WEAK may run without the library loaded. */
#if defined(SWIG)
#define TF_CAPI_EXPORT
#elif defined(TF_CAPI_WEAK)
#define TF_CAPI_EXPORT __attribute__((visibility("default"), weak))
#else
#define TF_CAPI_EXPORT __attribute__((visibility("default")))
#endif

/* A flag in a signature or struct. The dtype of boolean tensors is TF_BOOL. */
#ifndef TF_Bool
#define TF_Bool unsigned char
#endif

/* The bytes of TYPE up to and including MEMBER: the value for a struct_size field. */
#ifndef TF_OFFSET_OF_END
#define TF_OFFSET_OF_END(TYPE, MEMBER) (offsetof(TYPE, MEMBER) + sizeof(((TYPE *)0)->MEMBER))
#endif

#endif /* TENSORFLOW_C_C_API_MACROS_H_ */
