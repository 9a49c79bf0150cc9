/* Kernels that a plug-in supplies, for ops of its own (see ops.h) or for TensorFlow's. */
#ifndef TENSORFLOW_C_KERNELS_H_
#define TENSORFLOW_C_KERNELS_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_buffer.h"
#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_status.h"
#include "tensorflow/c/tf_tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_KernelBuilder TF_KernelBuilder;
typedef struct TF_OpKernelConstruction TF_OpKernelConstruction;
typedef struct TF_OpKernelContext TF_OpKernelContext;
typedef struct TF_AsyncOpKernelDoneCallback TF_AsyncOpKernelDoneCallback;

/* ---- Registration ---- */

/* A plug-in may define this. TF_LoadLibrary calls it, unless the library's constructors have registered a kernel. */
void TF_InitKernel(void);

/* create_func makes an instance when a node first runs in a session, or when an eager context first runs the op with
 * some attributes. compute_func gets that instance on each run, perhaps on several threads at once, and delete_func
 * gets it when the session or context is deleted, or when create_func has failed. Only compute_func is required.
 * Kernels for devices other than "CPU" and "DEFAULT" are listed, but never run. */
TF_CAPI_EXPORT extern TF_KernelBuilder *TF_NewKernelBuilder(const char *op_name, const char *device_name,
                                                            void *(*create_func)(TF_OpKernelConstruction *),
                                                            void (*compute_func)(void *, TF_OpKernelContext *),
                                                            void (*delete_func)(void *));

/* For a kernel whose context lasts until it calls TF_RunAsyncOpKernelDoneCallback, once, from any thread. The run waits
 * for that, and starts no other op meanwhile. */
TF_CAPI_EXPORT extern TF_KernelBuilder *TF_NewAsyncKernelBuilder(
    const char *op_name, const char *device_name, void *(*create_func)(TF_OpKernelConstruction *),
    void (*compute_async_func)(void *, TF_OpKernelContext *, TF_AsyncOpKernelDoneCallback *done),
    void (*delete_func)(void *));
TF_CAPI_EXPORT extern void TF_RunAsyncOpKernelDoneCallback(TF_AsyncOpKernelDoneCallback *done);

/* The kernel serves only nodes whose attribute is this dtype, or a list of nothing else. */
TF_CAPI_EXPORT extern void TF_KernelBuilder_TypeConstraint(TF_KernelBuilder *kernel_builder, const char *attr_name,
                                                           TF_DataType type, TF_Status *status);

/* The kernel serves only nodes whose attribute "_kernel" is this label. */
TF_CAPI_EXPORT extern void TF_KernelBuilder_Label(TF_KernelBuilder *kernel_builder, const char *label);

/* The highest priority wins. The default is 0, as for tfc's own kernels, which win ties with kernels without a label.
 */
TF_CAPI_EXPORT extern void TF_KernelBuilder_Priority(TF_KernelBuilder *kernel_builder, int32_t priority_number);

/* All memory is the host's, so this shows only in the KernelDef and in TF_IsHostMemoryInput and its twin. */
TF_CAPI_EXPORT extern void TF_KernelBuilder_HostMemory(TF_KernelBuilder *kernel_builder, const char *arg_name);

/* Adds the kernel to the process for good, and frees the builder even on failure. The op may be defined later.
 * TF_ALREADY_EXISTS if a plug-in's kernel of the same priority would serve some of the same nodes. */
TF_CAPI_EXPORT extern void TF_RegisterKernelBuilder(const char *kernel_name, TF_KernelBuilder *builder,
                                                    TF_Status *status);

/* The same, but the builder gives only its functions unless the KernelDef is NULL. That ends at its first NUL. */
TF_CAPI_EXPORT extern void TF_RegisterKernelBuilderWithKernelDef(const char *serialized_kernel_def, const char *name,
                                                                 TF_KernelBuilder *builder, TF_Status *status);

/* Only for a builder that is not registered. */
TF_CAPI_EXPORT extern void TF_DeleteKernelBuilder(TF_KernelBuilder *builder);

/* ---- For create_func ---- */

/* Fails the run with a copy of the status, unless that is TF_OK. The first failure counts. */
TF_CAPI_EXPORT extern void TF_OpKernelConstruction_Failure(TF_OpKernelConstruction *ctx, TF_Status *status);

/* The node's name, or the op's if it runs eagerly. It lasts as long as the instance. */
TF_CAPI_EXPORT extern TF_StringView TF_OpKernelConstruction_GetName(TF_OpKernelConstruction *ctx);

/* For the caller to delete. That of an eager op lists no inputs. */
TF_CAPI_EXPORT extern TF_Buffer *TF_OpKernelConstruction_GetNodeDef(TF_OpKernelConstruction *ctx, TF_Status *status);

TF_CAPI_EXPORT extern bool TF_OpKernelConstruction_HasAttr(TF_OpKernelConstruction *ctx, const char *attr_name,
                                                           TF_Status *status);

/* list_size is the length of a list, and total_size the bytes of all strings or the ranks of all shapes. Either is -1
 * where it does not apply. TF_INVALID_ARGUMENT if there is no such attribute. */
TF_CAPI_EXPORT extern void TF_OpKernelConstruction_GetAttrSize(TF_OpKernelConstruction *ctx, const char *attr_name,
                                                               int32_t *list_size, int32_t *total_size,
                                                               TF_Status *status);

/* The getters give TF_NOT_FOUND if there is no such attribute, and TF_INVALID_ARGUMENT if it is of another kind or its
 * value does not fit the type. Strings and lists are cut to the room given, and no NUL is added. */
TF_CAPI_EXPORT extern void TF_OpKernelConstruction_GetAttrType(TF_OpKernelConstruction *ctx, const char *attr_name,
                                                               TF_DataType *val, TF_Status *status);
TF_CAPI_EXPORT extern void TF_OpKernelConstruction_GetAttrInt32(TF_OpKernelConstruction *ctx, const char *attr_name,
                                                                int32_t *val, TF_Status *status);
TF_CAPI_EXPORT extern void TF_OpKernelConstruction_GetAttrInt64(TF_OpKernelConstruction *ctx, const char *attr_name,
                                                                int64_t *val, TF_Status *status);
TF_CAPI_EXPORT extern void TF_OpKernelConstruction_GetAttrFloat(TF_OpKernelConstruction *ctx, const char *attr_name,
                                                                float *val, TF_Status *status);
TF_CAPI_EXPORT extern void TF_OpKernelConstruction_GetAttrBool(TF_OpKernelConstruction *ctx, const char *attr_name,
                                                               TF_Bool *val, TF_Status *status);
TF_CAPI_EXPORT extern void TF_OpKernelConstruction_GetAttrString(TF_OpKernelConstruction *ctx, const char *attr_name,
                                                                 char *val, size_t max_length, TF_Status *status);
TF_CAPI_EXPORT extern void TF_OpKernelConstruction_GetAttrTypeList(TF_OpKernelConstruction *ctx, const char *attr_name,
                                                                   TF_DataType *vals, int max_vals, TF_Status *status);
TF_CAPI_EXPORT extern void TF_OpKernelConstruction_GetAttrInt32List(TF_OpKernelConstruction *ctx, const char *attr_name,
                                                                    int32_t *vals, int max_vals, TF_Status *status);
TF_CAPI_EXPORT extern void TF_OpKernelConstruction_GetAttrInt64List(TF_OpKernelConstruction *ctx, const char *attr_name,
                                                                    int64_t *vals, int max_vals, TF_Status *status);
TF_CAPI_EXPORT extern void TF_OpKernelConstruction_GetAttrFloatList(TF_OpKernelConstruction *ctx, const char *attr_name,
                                                                    float *vals, int max_vals, TF_Status *status);
TF_CAPI_EXPORT extern void TF_OpKernelConstruction_GetAttrBoolList(TF_OpKernelConstruction *ctx, const char *attr_name,
                                                                   TF_Bool *vals, int max_vals, TF_Status *status);

/* The strings are copied into the storage. TF_INVALID_ARGUMENT if it is too small. */
TF_CAPI_EXPORT extern void TF_OpKernelConstruction_GetAttrStringList(TF_OpKernelConstruction *ctx,
                                                                     const char *attr_name, char **values,
                                                                     size_t *lengths, int max_values, void *storage,
                                                                     size_t storage_size, TF_Status *status);

/* What these three give is the caller's to delete. The buffer holds a NameAttrList. */
TF_CAPI_EXPORT extern void TF_OpKernelConstruction_GetAttrTensor(TF_OpKernelConstruction *ctx, const char *attr_name,
                                                                 TF_Tensor **val, TF_Status *status);
TF_CAPI_EXPORT extern void TF_OpKernelConstruction_GetAttrTensorList(TF_OpKernelConstruction *ctx,
                                                                     const char *attr_name, TF_Tensor **vals,
                                                                     int max_values, TF_Status *status);
TF_CAPI_EXPORT extern TF_Buffer *TF_OpKernelConstruction_GetAttrFunction(TF_OpKernelConstruction *ctx,
                                                                         const char *attr_name, TF_Status *status);

/* ---- For compute_func: inputs and outputs ----
 *
 * They are counted by tensor, and an index that is out of range gives TF_OUT_OF_RANGE. Every tensor that a kernel gets
 * is its own to delete, and may be kept beyond the call. A kernel that neither fails nor sets every output gives
 * TF_INTERNAL. */

/* Fails the run with a copy of the status, unless that is TF_OK. The first failure counts. */
TF_CAPI_EXPORT extern void TF_OpKernelContext_Failure(TF_OpKernelContext *ctx, TF_Status *status);

TF_CAPI_EXPORT extern int TF_NumInputs(TF_OpKernelContext *ctx);
TF_CAPI_EXPORT extern int TF_NumOutputs(TF_OpKernelContext *ctx);

/* 100 more for a reference. A bad index gives 0, and fails the run. */
TF_CAPI_EXPORT extern TF_DataType TF_InputDatatype(TF_OpKernelContext *ctx, int index);
TF_CAPI_EXPORT extern TF_DataType TF_ExpectedOutputDataType(TF_OpKernelContext *ctx, int i);

/* Its elements have the default alignment, and must not be changed. */
TF_CAPI_EXPORT extern void TF_GetInput(TF_OpKernelContext *ctx, int i, TF_Tensor **tensor, TF_Status *status);

typedef struct {
  size_t struct_size;
  void *priv;
  int start;
  int stop;
  TF_Status *status; /* The caller's. */
} TF_InputRange_Args;
#define TF_InputRange_Args_STRUCT_SIZE TF_OFFSET_OF_END(TF_InputRange_Args, status)

/* The named argument is the inputs from start up to, but not including, stop. */
TF_CAPI_EXPORT extern void TF_InputRange(TF_OpKernelContext *ctx, const char *name, TF_InputRange_Args *args);

/* The output shares the tensor's elements. TF_INVALID_ARGUMENT unless it has the output's dtype. */
TF_CAPI_EXPORT extern void TF_SetOutput(TF_OpKernelContext *ctx, int i, const TF_Tensor *tensor, TF_Status *status);

/* Sets the output to a new tensor, for the kernel to fill. The dtype must be the output's, and len is ignored. */
TF_CAPI_EXPORT extern TF_Tensor *TF_AllocateOutput(TF_OpKernelContext *context, int index, TF_DataType dtype,
                                                   const int64_t *dims, int num_dims, size_t len, TF_Status *status);

/* The same, but takes over the memory of a candidate of that dtype and size if nothing else holds it, not even a tensor
 * from TF_GetInput. forwarded_input, which may be NULL, gets the candidate's index or -1. */
TF_CAPI_EXPORT extern TF_Tensor *TF_ForwardInputOrAllocateOutput(TF_OpKernelContext *context,
                                                                 const int *candidate_input_indices,
                                                                 int num_candidate_input_indices, int output_index,
                                                                 const int64_t *output_dims, int output_num_dims,
                                                                 int *forwarded_input, TF_Status *status);

/* TF_FAILED_PRECONDITION if the output has not been set. */
TF_CAPI_EXPORT extern TF_Tensor *TF_GetMutableOutput(TF_OpKernelContext *ctx, int i, TF_Status *status);

/* The attributes may be NULL. */
TF_CAPI_EXPORT extern TF_Tensor *TF_AllocateTemp(TF_OpKernelContext *context, TF_DataType dtype, const int64_t *dims,
                                                 int num_dims, TF_AllocatorAttributes *alloc_attrs, TF_Status *status);

/* True for strings and resources, and for arguments named to TF_KernelBuilder_HostMemory. */
TF_CAPI_EXPORT extern bool TF_IsHostMemoryInput(TF_OpKernelContext *ctx, int i, TF_Status *status);
TF_CAPI_EXPORT extern bool TF_IsHostMemoryOutput(TF_OpKernelContext *ctx, int i, TF_Status *status);

/* ---- For compute_func: the node and the run ---- */

/* The op does not end, and its context lasts, until each increase has had its decrease, on any thread. */
TF_CAPI_EXPORT extern void TF_IncNumDeferredOps(TF_OpKernelContext *context);
TF_CAPI_EXPORT extern void TF_DecNumDeferredOps(TF_OpKernelContext *context);

/* Both give a number that the ops of one run share, and that no other run has. */
TF_CAPI_EXPORT extern int64_t TF_StepId(TF_OpKernelContext *ctx);
TF_CAPI_EXPORT extern int64_t TF_GetStepId(TF_OpKernelContext *ctx);

/* These three are always 0. */
TF_CAPI_EXPORT extern uint64_t TF_GetFrameId(TF_OpKernelContext *ctx);
TF_CAPI_EXPORT extern int64_t TF_GetIterId(TF_OpKernelContext *ctx);
TF_CAPI_EXPORT extern int TF_GetDeviceId(TF_OpKernelContext *ctx);

/* The graph's producer version. */
TF_CAPI_EXPORT extern int TF_GetGraphDefVersion(TF_OpKernelContext *ctx);

/* These last as long as the instance. An input that the NodeDef does not list is empty. */
TF_CAPI_EXPORT extern TF_StringView TF_GetDeviceName(TF_OpKernelContext *ctx);
TF_CAPI_EXPORT extern TF_StringView TF_GetOpKernelName(TF_OpKernelContext *ctx);
TF_CAPI_EXPORT extern TF_StringView TF_GetOpKernelRequestedInput(TF_OpKernelContext *ctx, size_t index);
TF_CAPI_EXPORT extern TF_StringView TF_GetResourceMgrDefaultContainerName(TF_OpKernelContext *ctx);

/* Each fills an empty buffer. The ConfigProto has only the fields that tfc acts on. The ResourceHandleProto of input i
 * has the device and, for a variable, its name and the dtype and shape of its value. */
TF_CAPI_EXPORT extern void TF_GetSerializedFunctionDefLibrary(TF_OpKernelContext *ctx,
                                                              TF_Buffer *serialized_function_def_library,
                                                              TF_Status *status);
TF_CAPI_EXPORT extern void TF_GetSerializedConfigProto(TF_OpKernelContext *ctx, TF_Buffer *serialized_config_proto,
                                                       TF_Status *status);
TF_CAPI_EXPORT extern void TF_GetSerializedResourceHandleProto(TF_OpKernelContext *ctx, int i,
                                                               TF_Buffer *serialized_resource_handle_proto,
                                                               TF_Status *status);

/* ---- Refused, as in c_api.h: tfc runs only on the CPU ---- */

typedef struct SP_Stream_st SP_Stream_st;
typedef SP_Stream_st *SP_Stream;
TF_CAPI_EXPORT extern SP_Stream TF_GetStream(TF_OpKernelContext *ctx, TF_Status *status);

typedef struct TF_RendezvousSend_Params TF_RendezvousSend_Params;
typedef struct TF_RendezvousAsyncRecv_Params TF_RendezvousAsyncRecv_Params;
typedef struct TF_RendezvousThunk {
  void *rendezvous;
  void (*send_func)(void *, TF_RendezvousSend_Params *);
  void (*async_recv_func)(void *, TF_RendezvousAsyncRecv_Params *);
  void (*start_abort_func)(void *, const TF_Status *);
} TF_RendezvousThunk;
TF_CAPI_EXPORT extern TF_RendezvousThunk TF_GetRendezvous(TF_OpKernelContext *ctx);

#ifdef __cplusplus
}
#endif

#endif /* TENSORFLOW_C_KERNELS_H_ */
