/* One way to run ops that either executes them or traces them into a function, as its context decides. In tfc it is as
 * stable as the rest. Functions that delete ignore NULL, and the others refuse it. */
#ifndef TENSORFLOW_C_EAGER_C_API_UNIFIED_EXPERIMENTAL_H_
#define TENSORFLOW_C_EAGER_C_API_UNIFIED_EXPERIMENTAL_H_

#include "tensorflow/c/eager/c_api.h"
#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_status.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Contexts ---- */

/* Eager, or tracing. A tracing one and its ops are for one thread at a time. Using one that was deleted or finalised
 * gives TF_FAILED_PRECONDITION. */
typedef struct TF_ExecutionContext TF_ExecutionContext;

TF_CAPI_EXPORT extern TF_ExecutionContext *TF_NewEagerExecutionContext(TFE_ContextOptions *options, TF_Status *status);

/* A tracing context, whose ops become the body of a function of this name. */
TF_CAPI_EXPORT extern TF_ExecutionContext *TF_CreateFunction(const char *function_name, TF_Status *status);

TF_CAPI_EXPORT extern void TF_DeleteExecutionContext(TF_ExecutionContext *ctx);

/* Borrowed from an eager context. */
TF_CAPI_EXPORT extern TFE_Context *TF_ExecutionContextGetTFEContext(TF_ExecutionContext *ctx, TF_Status *status);

/* Accepts "graphdef" and "mlir", which in tfc are the same tracer. */
TF_CAPI_EXPORT extern void TF_SetTracingImplementation(const char *name, TF_Status *status);

/* ---- Tensors ---- */

/* A value, or a symbol of one trace. Each may outlive its context. */
typedef struct TF_AbstractTensor TF_AbstractTensor;

/* Takes over the handle: delete the result or the handle, but not both. */
TF_CAPI_EXPORT extern TF_AbstractTensor *TF_CreateAbstractTensorFromEagerTensor(TFE_TensorHandle *handle,
                                                                                TF_Status *status);

/* Borrowed. TF_INVALID_ARGUMENT for a tensor of a tracing context. */
TF_CAPI_EXPORT extern TFE_TensorHandle *TF_AbstractTensorGetEagerTensor(TF_AbstractTensor *tensor, TF_Status *status);

TF_CAPI_EXPORT extern void TF_DeleteAbstractTensor(TF_AbstractTensor *tensor);

/* A list that does not own its tensors. */
typedef struct TF_OutputList TF_OutputList;

TF_CAPI_EXPORT extern TF_OutputList *TF_NewOutputList(void);
TF_CAPI_EXPORT extern void TF_DeleteOutputList(TF_OutputList *list);

/* Replaces the contents with this many NULLs, as room for an op's outputs. */
TF_CAPI_EXPORT extern void TF_OutputListSetNumOutputs(TF_OutputList *list, int num_outputs, TF_Status *status);

TF_CAPI_EXPORT extern int TF_OutputListNumOutputs(TF_OutputList *list);

/* NULL for an index out of range. */
TF_CAPI_EXPORT extern TF_AbstractTensor *TF_OutputListGet(TF_OutputList *list, int index);

TF_CAPI_EXPORT extern void TF_OutputListPushBack(TF_OutputList *list, TF_AbstractTensor *tensor, TF_Status *status);

/* ---- Ops ---- */

/* Give it a type, then a name if it is traced, then its attributes, and execute it. Strings are copied. */
typedef struct TF_AbstractOp TF_AbstractOp;

TF_CAPI_EXPORT extern TF_AbstractOp *TF_NewAbstractOp(TF_ExecutionContext *ctx);
TF_CAPI_EXPORT extern void TF_DeleteAbstractOp(TF_AbstractOp *op);

/* An op's name, or in an eager context also that of a registered function. */
TF_CAPI_EXPORT extern void TF_AbstractOpSetOpType(TF_AbstractOp *op, const char *const op_type, TF_Status *status);

/* Need not be unique, and lasts for one execution. TF_INVALID_ARGUMENT in an eager context. */
TF_CAPI_EXPORT extern void TF_AbstractOpSetOpName(TF_AbstractOp *op, const char *const op_name, TF_Status *status);

/* Not needed for a type that the inputs have. */
TF_CAPI_EXPORT extern void TF_AbstractOpSetAttrType(TF_AbstractOp *op, const char *const attr_name, TF_DataType value,
                                                    TF_Status *status);

/* Puts the outputs at the start of the list, for the caller to delete. An eager op needs room for them there; a traced
 * one makes it. The inputs must be of the op's own mode and trace, and those of a list argument come one by one. */
TF_CAPI_EXPORT extern void TF_ExecuteOperation(TF_AbstractOp *op, int num_inputs, TF_AbstractTensor *const *inputs,
                                               TF_OutputList *list, TF_Status *status);

/* ---- Functions ---- */

typedef struct TF_AbstractFunction TF_AbstractFunction;

/* -1 stands for a rank or a size that is unknown. */
typedef struct TF_Shape {
  int num_dims;
  int64_t *dim_sizes;
} TF_Shape;

/* Adds the next argument to a tracing context, and gives its symbol for the caller to delete. */
TF_CAPI_EXPORT extern TF_AbstractTensor *TF_AddFunctionParameter(TF_ExecutionContext *ctx, TF_DataType dtype,
                                                                 TF_Shape shape, TF_Status *status);

/* The function that returns these symbols. Deletes a tracing context, also on failure, and refuses an eager one. */
TF_CAPI_EXPORT extern TF_AbstractFunction *TF_FinalizeFunction(TF_ExecutionContext *ctx, TF_OutputList *results,
                                                               TF_Status *status);

/* Copies the function into an eager context. TF_UNIMPLEMENTED for a tracing one. */
TF_CAPI_EXPORT extern void TF_ExecutionContextRegisterFunction(TF_ExecutionContext *ctx, TF_AbstractFunction *function,
                                                               TF_Status *status);

TF_CAPI_EXPORT extern void TF_DeleteAbstractFunction(TF_AbstractFunction *function);

#ifdef __cplusplus
}
#endif

#endif /* TENSORFLOW_C_EAGER_C_API_UNIFIED_EXPERIMENTAL_H_ */
