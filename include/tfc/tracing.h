/* Tracing: eager ops that become the nodes of a function instead of running. docs/functions.md has an example. */
#ifndef TFC_TRACING_H_
#define TFC_TRACING_H_

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TFC_Trace TFC_Trace;

/* Until the trace ends, TFE_Execute in this thread and context adds nodes and returns symbolic handles. These have a
 * dtype and what is known of a shape, with -1 for an unknown rank or size, but no value. Stateful ops keep their order,
 * and calls of functions are inlined. Tapes and accumulators work inside a trace; those outside it do not see its ops.
 * Traces nest. */
TF_CAPI_EXPORT extern TFC_Trace *TFC_BeginTrace(TFE_Context *ctx, TF_Status *status);

/* Abandons the trace if it has not ended, which only its own thread can do. Its handles stay the caller's to delete. */
TF_CAPI_EXPORT extern void TFC_DeleteTrace(TFC_Trace *trace);

/* A symbolic handle for the function's next argument. -1 stands for an unknown rank or size. */
TF_CAPI_EXPORT extern TFE_TensorHandle *TFC_TraceAddParameter(TFC_Trace *trace, TF_DataType dtype, const int64_t *dims,
                                                              int num_dims, TF_Status *status);

/* Gives the function, for the caller to delete. Its arguments are the parameters and then the captures. */
TF_CAPI_EXPORT extern TF_Function *TFC_EndTrace(TFC_Trace *trace, const char *name, TFE_TensorHandle *const *results,
                                                int num_results, TF_Status *status);

/* After the end: the handles from outside the trace that its ops used, such as those of variables, which a call must
 * pass. Small tensors are not among them, but became constants, unless they are floats that the caller still holds.
 * The caller deletes the handle, which is NULL for an index out of range. */
TF_CAPI_EXPORT extern int TFC_TraceNumCaptures(const TFC_Trace *trace);
TF_CAPI_EXPORT extern TFE_TensorHandle *TFC_TraceCapture(const TFC_Trace *trace, int index);

/* As TFE_Execute, but the op runs even during a trace, and no tape or accumulator sees it. */
TF_CAPI_EXPORT extern void TFC_ExecuteUnobserved(TFE_Op *op, TFE_TensorHandle **retvals, int *num_retvals,
                                                 TF_Status *status);

TF_CAPI_EXPORT extern bool TFC_IsTracing(TFE_Context *ctx);
TF_CAPI_EXPORT extern bool TFC_TensorHandleIsSymbolic(TFE_TensorHandle *handle);

#ifdef __cplusplus
}
#endif

#endif /* TFC_TRACING_H_ */
