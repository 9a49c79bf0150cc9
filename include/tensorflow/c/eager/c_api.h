/* Running ops one at a time. The conventions of tensorflow/c/c_api.h hold here too.
 *
 * Any number of threads may share a context or a handle; an op belongs to one at a time. With an asynchronous executor,
 * a function that needs a handle's shape or data waits for it, and gives the error of the op if that failed. */
#ifndef TENSORFLOW_C_EAGER_C_API_H_
#define TENSORFLOW_C_EAGER_C_API_H_

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/c_api_macros.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Contexts ---- */

/* Holds variables, functions and executors. Ops and handles may outlive it. */
typedef struct TFE_Context TFE_Context;
typedef struct TFE_ContextOptions TFE_ContextOptions;

/* What to do with an input on another logical CPU: refuse it, use it (WARN too, without a word), or use only int32.
 * Functions and Identity always use it. */
typedef enum TFE_ContextDevicePlacementPolicy {
  TFE_DEVICE_PLACEMENT_EXPLICIT = 0,
  TFE_DEVICE_PLACEMENT_WARN = 1,
  TFE_DEVICE_PLACEMENT_SILENT = 2,
  TFE_DEVICE_PLACEMENT_SILENT_FOR_INT32 = 3
} TFE_ContextDevicePlacementPolicy;

TF_CAPI_EXPORT extern TFE_ContextOptions *TFE_NewContextOptions(void);
TF_CAPI_EXPORT extern void TFE_DeleteContextOptions(TFE_ContextOptions *options);

/* Takes a serialized ConfigProto, as TF_SetConfig does. */
TF_CAPI_EXPORT extern void TFE_ContextOptionsSetConfig(TFE_ContextOptions *options, const void *proto, size_t proto_len,
                                                       TF_Status *status);

/* Whether the executor that threads use by default is asynchronous. */
TF_CAPI_EXPORT extern void TFE_ContextOptionsSetAsync(TFE_ContextOptions *options, unsigned char enable);
TF_CAPI_EXPORT extern void TFE_ContextOptionsSetDevicePlacementPolicy(TFE_ContextOptions *options,
                                                                      TFE_ContextDevicePlacementPolicy policy);

TF_CAPI_EXPORT extern TFE_Context *TFE_NewContext(const TFE_ContextOptions *opts, TF_Status *status);

/* First waits for the ops that are queued on its executors. */
TF_CAPI_EXPORT extern void TFE_DeleteContext(TFE_Context *ctx);

/* The CPUs, without custom devices. The caller deletes the list. */
TF_CAPI_EXPORT extern TF_DeviceList *TFE_ContextListDevices(TFE_Context *ctx, TF_Status *status);

/* Frees the plans of functions, after waiting for calls in progress. */
TF_CAPI_EXPORT extern void TFE_ContextClearCaches(TFE_Context *ctx);

/* The policy of the calling thread, which is that of the options until it is set. */
TF_CAPI_EXPORT extern void TFE_ContextSetThreadLocalDevicePlacementPolicy(TFE_Context *ctx,
                                                                          TFE_ContextDevicePlacementPolicy policy);
TF_CAPI_EXPORT extern TFE_ContextDevicePlacementPolicy TFE_ContextGetDevicePlacementPolicy(TFE_Context *ctx);

/* While enabled, the name and time of each op are recorded, and functions as for graph collection. Exporting waits for
 * queued ops, and moves the record into the buffer as a serialized RunMetadata. Disabling discards it. */
TF_CAPI_EXPORT extern void TFE_ContextEnableRunMetadata(TFE_Context *ctx);
TF_CAPI_EXPORT extern void TFE_ContextDisableRunMetadata(TFE_Context *ctx);
TF_CAPI_EXPORT extern void TFE_ContextExportRunMetadata(TFE_Context *ctx, TF_Buffer *buf, TF_Status *status);

/* These have no effect: temporary resources end with their last handle, and not with a step. */
TF_CAPI_EXPORT extern void TFE_ContextStartStep(TFE_Context *ctx);
TF_CAPI_EXPORT extern void TFE_ContextEndStep(TFE_Context *ctx);

/* ---- Functions, whose names then serve as op types ---- */

/* The first takes a serialized FunctionDef. Adding the same definition again is counted; another one under that name is
 * TF_INVALID_ARGUMENT. */
TF_CAPI_EXPORT extern void TFE_ContextAddFunctionDef(TFE_Context *ctx, const char *serialized_function_def, size_t size,
                                                     TF_Status *status);
TF_CAPI_EXPORT extern void TFE_ContextAddFunction(TFE_Context *ctx, TF_Function *function, TF_Status *status);

/* Undoes one addition, after waiting for queued ops and calls in progress. */
TF_CAPI_EXPORT extern void TFE_ContextRemoveFunction(TFE_Context *ctx, const char *name, TF_Status *status);
TF_CAPI_EXPORT extern unsigned char TFE_ContextHasFunction(TFE_Context *ctx, const char *name);

/* ---- Handles ---- */

/* A counted reference to a tensor. The caller deletes each one that a function returns. */
typedef struct TFE_TensorHandle TFE_TensorHandle;

/* Shares the tensor's data, which must not change while an op reads it. The tensor may be deleted at once. */
TF_CAPI_EXPORT extern TFE_TensorHandle *TFE_NewTensorHandle(const TF_Tensor *t, TF_Status *status);
TF_CAPI_EXPORT extern void TFE_DeleteTensorHandle(TFE_TensorHandle *h);

/* Never waits. */
TF_CAPI_EXPORT extern TF_DataType TFE_TensorHandleDataType(TFE_TensorHandle *h);

/* These give -1 on failure. */
TF_CAPI_EXPORT extern int TFE_TensorHandleNumDims(TFE_TensorHandle *h, TF_Status *status);
TF_CAPI_EXPORT extern int64_t TFE_TensorHandleNumElements(TFE_TensorHandle *h, TF_Status *status);
TF_CAPI_EXPORT extern int64_t TFE_TensorHandleDim(TFE_TensorHandle *h, int dim_index, TF_Status *status);

/* These last as long as the handle. */
TF_CAPI_EXPORT extern const char *TFE_TensorHandleDeviceName(TFE_TensorHandle *h, TF_Status *status);
TF_CAPI_EXPORT extern const char *TFE_TensorHandleBackingDeviceName(TFE_TensorHandle *h, TF_Status *status);

/* Each gives another handle to the same data, unless the second copies it to or from a custom device. */
TF_CAPI_EXPORT extern TFE_TensorHandle *TFE_TensorHandleCopySharingTensor(TFE_TensorHandle *h, TF_Status *status);
TF_CAPI_EXPORT extern TFE_TensorHandle *TFE_TensorHandleCopyToDevice(TFE_TensorHandle *h, TFE_Context *ctx,
                                                                     const char *device_name, TF_Status *status);

/* A tensor for the caller to delete. It shares the data, perhaps with a variable too, so do not write to it. */
TF_CAPI_EXPORT extern TF_Tensor *TFE_TensorHandleResolve(TFE_TensorHandle *h, TF_Status *status);

/* The shape that the data has in memory, which on a CPU is the tensor's own. */
typedef struct TFE_TensorDebugInfo TFE_TensorDebugInfo;
TF_CAPI_EXPORT extern TFE_TensorDebugInfo *TFE_TensorHandleTensorDebugInfo(TFE_TensorHandle *h, TF_Status *status);
TF_CAPI_EXPORT extern void TFE_DeleteTensorDebugInfo(TFE_TensorDebugInfo *debug_info);
TF_CAPI_EXPORT extern int TFE_TensorDebugInfoOnDeviceNumDims(TFE_TensorDebugInfo *debug_info);
TF_CAPI_EXPORT extern int64_t TFE_TensorDebugInfoOnDeviceDim(TFE_TensorDebugInfo *debug_info, int dim_index);

/* ---- Ops ---- */

/* One call of an op or a function, being put together. */
typedef struct TFE_Op TFE_Op;

/* TF_NOT_FOUND if there is no such op or function. */
TF_CAPI_EXPORT extern TFE_Op *TFE_NewOp(TFE_Context *ctx, const char *op_or_function_name, TF_Status *status);
TF_CAPI_EXPORT extern void TFE_DeleteOp(TFE_Op *op);

/* What these return is borrowed from the op. The device is in canonical form, and is the CPU that ran it, if any. */
TF_CAPI_EXPORT extern const char *TFE_OpGetName(const TFE_Op *op, TF_Status *status);
TF_CAPI_EXPORT extern TFE_Context *TFE_OpGetContext(const TFE_Op *op, TF_Status *status);
TF_CAPI_EXPORT extern const char *TFE_OpGetDevice(const TFE_Op *op, TF_Status *status);

/* The name begins with a slash. A device that the context lacks makes TFE_Execute fail, unless soft placement is on. */
TF_CAPI_EXPORT extern void TFE_OpSetDevice(TFE_Op *op, const char *device_name, TF_Status *status);

/* The op keeps its own reference to each input. Adding the arguments in order, lists as lists, also sets the attributes
 * for their types and lengths. A list may instead be added one by one, and those attributes set by hand. */
TF_CAPI_EXPORT extern void TFE_OpAddInput(TFE_Op *op, TFE_TensorHandle *input, TF_Status *status);
TF_CAPI_EXPORT extern void TFE_OpAddInputList(TFE_Op *op, TFE_TensorHandle **inputs, int num_inputs, TF_Status *status);

/* The inputs added so far, lists flattened. The handle is borrowed from the op. */
TF_CAPI_EXPORT extern int TFE_OpGetFlatInputCount(const TFE_Op *op, TF_Status *status);
TF_CAPI_EXPORT extern TFE_TensorHandle *TFE_OpGetFlatInput(const TFE_Op *op, int index, TF_Status *status);

/* The number of tensors in the named argument, given the attributes so far; -1 on failure. */
TF_CAPI_EXPORT extern int TFE_OpGetInputLength(TFE_Op *op, const char *input_name, TF_Status *status);
TF_CAPI_EXPORT extern int TFE_OpGetOutputLength(TFE_Op *op, const char *output_name, TF_Status *status);

/* The type that the op declares for an attribute. */
TF_CAPI_EXPORT extern TF_AttrType TFE_OpGetAttrType(TFE_Op *op, const char *attr_name, unsigned char *is_list,
                                                    TF_Status *status);
TF_CAPI_EXPORT extern TF_AttrType TFE_OpNameGetAttrType(TFE_Context *ctx, const char *op_or_function_name,
                                                        const char *attr_name, unsigned char *is_list,
                                                        TF_Status *status);

/* An attribute keeps the first value that it is given or that an input implies. TFE_Execute checks the values. */
TF_CAPI_EXPORT extern void TFE_OpSetAttrString(TFE_Op *op, const char *attr_name, const void *value, size_t length);
TF_CAPI_EXPORT extern void TFE_OpSetAttrStringList(TFE_Op *op, const char *attr_name, const void *const *values,
                                                   const size_t *lengths, int num_values);
TF_CAPI_EXPORT extern void TFE_OpSetAttrInt(TFE_Op *op, const char *attr_name, int64_t value);
TF_CAPI_EXPORT extern void TFE_OpSetAttrIntList(TFE_Op *op, const char *attr_name, const int64_t *values,
                                                int num_values);
TF_CAPI_EXPORT extern void TFE_OpSetAttrFloat(TFE_Op *op, const char *attr_name, float value);
TF_CAPI_EXPORT extern void TFE_OpSetAttrFloatList(TFE_Op *op, const char *attr_name, const float *values,
                                                  int num_values);
TF_CAPI_EXPORT extern void TFE_OpSetAttrBool(TFE_Op *op, const char *attr_name, unsigned char value);
TF_CAPI_EXPORT extern void TFE_OpSetAttrBoolList(TFE_Op *op, const char *attr_name, const unsigned char *values,
                                                 int num_values);
TF_CAPI_EXPORT extern void TFE_OpSetAttrType(TFE_Op *op, const char *attr_name, TF_DataType value);
TF_CAPI_EXPORT extern void TFE_OpSetAttrTypeList(TFE_Op *op, const char *attr_name, const TF_DataType *values,
                                                 int num_values);
TF_CAPI_EXPORT extern void TFE_OpSetAttrShape(TFE_Op *op, const char *attr_name, const int64_t *dims, int num_dims,
                                              TF_Status *status);
TF_CAPI_EXPORT extern void TFE_OpSetAttrShapeList(TFE_Op *op, const char *attr_name, const int64_t **dims,
                                                  const int *num_dims, int num_values, TF_Status *status);
TF_CAPI_EXPORT extern void TFE_OpSetAttrTensor(TFE_Op *op, const char *attr_name, TF_Tensor *tensor, TF_Status *status);

/* A function: by its counted name, or by the name and attributes of another op. */
TF_CAPI_EXPORT extern void TFE_OpSetAttrFunctionName(TFE_Op *op, const char *attr_name, const char *data,
                                                     size_t length);
TF_CAPI_EXPORT extern void TFE_OpSetAttrFunction(TFE_Op *op, const char *attr_name, const TFE_Op *value);
TF_CAPI_EXPORT extern void TFE_OpSetAttrFunctionList(TFE_Op *op, const char *attr_name, const TFE_Op **value,
                                                     int num_values);

/* Runs the op, or queues it if the thread's executor is asynchronous. *num_retvals is the room in retvals before, and
 * the number of new handles after a success. The op then drops its inputs and keeps its attributes.
 * TF_NOT_FOUND if tfc has no kernel for the op and its type, or if a required attribute is unset; if that is the type
 * of an input, TF_INVALID_ARGUMENT. */
TF_CAPI_EXPORT extern void TFE_Execute(TFE_Op *op, TFE_TensorHandle **retvals, int *num_retvals, TF_Status *status);

/* Gives TF_UNIMPLEMENTED: tfc runs in one process. */
TF_CAPI_EXPORT extern void TFE_ContextSetServerDef(TFE_Context *ctx, int keep_alive_secs, const void *proto,
                                                   size_t proto_len, TF_Status *status);

#ifdef __cplusplus
}
#endif

#endif /* TENSORFLOW_C_EAGER_C_API_H_ */
