/* What tfc adds to the TensorFlow C API. */
#ifndef TFC_TFC_H_
#define TFC_TFC_H_

#include "tensorflow/c/c_api_macros.h"

#ifdef __cplusplus
extern "C" {
#endif

/* tfc's own version, as a static string. TF_Version gives the TensorFlow release that it stands in for. */
TF_CAPI_EXPORT extern const char *TFC_Version(void);

/* The set of kernels in use, as a static string: "avx512", "avx2", "neon" or "portable". */
TF_CAPI_EXPORT extern const char *TFC_InstructionSet(void);

#ifdef __cplusplus
}
#endif

#endif /* TFC_TFC_H_ */
