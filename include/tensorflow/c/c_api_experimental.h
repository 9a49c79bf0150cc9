/* Further parts of the TensorFlow C API. In tfc they are as stable as the rest. */
#ifndef TENSORFLOW_C_C_API_EXPERIMENTAL_H_
#define TENSORFLOW_C_C_API_EXPERIMENTAL_H_

#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The GraphDef or FunctionDef in protobuf's text format, ending in a NUL that *len does not count. Release it with
 * free. NULL if memory runs out. */
TF_CAPI_EXPORT extern const char *TF_GraphDebugString(TF_Graph *graph, size_t *len);
TF_CAPI_EXPORT extern char *TF_FunctionDebugString(TF_Function *func, size_t *len);

/* Frees the name for another function. Operations whose type it is keep the old definition. TF_INVALID_ARGUMENT if the
 * graph has no such function. */
TF_CAPI_EXPORT extern void TF_GraphRemoveFunction(TF_Graph *g, const char *func_name, TF_Status *status);

/* Whether colocation with a node that the GraphDef lacks is TF_INVALID_ARGUMENT, as it is by default. */
TF_CAPI_EXPORT extern void TF_ImportGraphDefOptionsSetValidateColocationConstraints(TF_ImportGraphDefOptions *opts,
                                                                                    unsigned char enable);

/* Copies one number or bool of len bytes. */
TF_CAPI_EXPORT extern TFE_TensorHandle *TFE_NewTensorHandleFromScalar(TF_DataType data_type, void *data, size_t len,
                                                                      TF_Status *status);

/* A dtype of 0 is unknown. */
typedef struct TF_ShapeAndType {
  int num_dims;
  int64_t *dims;
  TF_DataType dtype;
} TF_ShapeAndType;

/* Owns its items and their dims. */
typedef struct TF_ShapeAndTypeList {
  int num_items;
  TF_ShapeAndType *items;
} TF_ShapeAndTypeList;

/* The items begin as scalars of unknown type. The setters ignore an index that is out of range. */
TF_CAPI_EXPORT extern TF_ShapeAndTypeList *TF_NewShapeAndTypeList(int num_shapes);
TF_CAPI_EXPORT extern void TF_ShapeAndTypeListSetShape(TF_ShapeAndTypeList *shape_list, int index, const int64_t *dims,
                                                       int num_dims);
TF_CAPI_EXPORT extern void TF_ShapeAndTypeListSetUnknownShape(TF_ShapeAndTypeList *shape_list, int index);
TF_CAPI_EXPORT extern void TF_ShapeAndTypeListSetDtype(TF_ShapeAndTypeList *shape_list, int index, TF_DataType dtype);
TF_CAPI_EXPORT extern void TF_DeleteShapeAndTypeList(TF_ShapeAndTypeList *shape_list);

/* Deletes the lists, and frees the array. */
TF_CAPI_EXPORT extern void TF_DeleteShapeAndTypeListArray(TF_ShapeAndTypeList **shape_list_array, int num_items);

/* Infers an op's output shapes from its attributes and the shapes of its inputs, without running it. Type attributes
 * may be left unset. input_tensors, or any entry of it, may be NULL; the others give the values of inputs. The caller
 * deletes *output_shapes. As in TensorFlow, the other three lists are not used. */
TF_CAPI_EXPORT extern void TFE_InferShapes(TFE_Op *op, TF_ShapeAndTypeList *input_shapes, TF_Tensor **input_tensors,
                                           TF_ShapeAndTypeList *input_tensor_as_shapes,
                                           TF_ShapeAndTypeList **input_resource_shapes_and_types,
                                           TF_ShapeAndTypeList **output_shapes,
                                           TF_ShapeAndTypeList ***output_resource_shapes_and_types, TF_Status *status);

/* Reads the checkpoint with this prefix. The caller deletes the reader, which is NULL on failure. It holds the index,
 * and opens a data file only while it reads a tensor. Several threads may use it at once. */
typedef struct TF_CheckpointReader TF_CheckpointReader;
TF_CAPI_EXPORT extern TF_CheckpointReader *TF_NewCheckpointReader(const char *filename, TF_Status *status);
TF_CAPI_EXPORT extern void TF_DeleteCheckpointReader(TF_CheckpointReader *reader);

/* The tensors' names, in bytewise order. The reader owns them. An index that is out of range gives NULL. */
TF_CAPI_EXPORT extern int TF_CheckpointReaderSize(TF_CheckpointReader *reader);
TF_CAPI_EXPORT extern const char *TF_CheckpointReaderGetVariable(TF_CheckpointReader *reader, int index);

/* For an absent name, these give 0, 0 and -1. */
TF_CAPI_EXPORT extern int TF_CheckpointReaderHasTensor(TF_CheckpointReader *reader, const char *name);
TF_CAPI_EXPORT extern TF_DataType TF_CheckpointReaderGetVariableDataType(TF_CheckpointReader *reader, const char *name);
TF_CAPI_EXPORT extern int TF_CheckpointReaderGetVariableNumDims(TF_CheckpointReader *reader, const char *name);

/* TF_NOT_FOUND for an absent name, and TF_INVALID_ARGUMENT unless num_dims is the tensor's rank. */
TF_CAPI_EXPORT extern void TF_CheckpointReaderGetVariableShape(TF_CheckpointReader *reader, const char *name,
                                                               int64_t *dims, int num_dims, TF_Status *status);

/* The whole tensor, however it was partitioned. The caller deletes it. */
TF_CAPI_EXPORT extern TF_Tensor *TF_CheckpointReaderGetTensor(TF_CheckpointReader *reader, const char *name,
                                                              TF_Status *status);

/* An op's name with some of its type attributes, for asking whether there is a kernel. The caller deletes it. It copies
 * what it is given. */
typedef struct TF_AttrBuilder TF_AttrBuilder;
TF_CAPI_EXPORT extern TF_AttrBuilder *TF_NewAttrBuilder(const char *op_name);
TF_CAPI_EXPORT extern void TF_DeleteAttrBuilder(TF_AttrBuilder *builder);
TF_CAPI_EXPORT extern void TF_AttrBuilderSetType(TF_AttrBuilder *builder, const char *attr_name, TF_DataType value);
TF_CAPI_EXPORT extern void TF_AttrBuilderSetTypeList(TF_AttrBuilder *builder, const char *attr_name,
                                                     const TF_DataType *values, int num_values);

/* TF_NOT_FOUND unless the device type is "CPU" and tfc has a kernel for these types. TF_INVALID_ARGUMENT if the answer
 * depends on a type that is not set. */
TF_CAPI_EXPORT extern void TF_AttrBuilderCheckCanRunOnDevice(TF_AttrBuilder *builder, const char *device_type,
                                                             TF_Status *status);

/* The name of the int attribute that gives the length of an op's input list. It lasts as long as the process.
 * TF_NOT_FOUND if that input has none. */
TF_CAPI_EXPORT extern const char *TF_GetNumberAttrForOpListInput(const char *op_name, int input_index,
                                                                 TF_Status *status);

TF_CAPI_EXPORT extern int TF_OpIsStateful(const char *op_type, TF_Status *status);

/* A serialized ConfigProto and a serialized RunOptions, which the caller deletes. tfc accepts what they ask for, but
 * has one device, no XLA and no traces. */
TF_CAPI_EXPORT extern TF_Buffer *TF_CreateConfig(unsigned char enable_xla_compilation,
                                                 unsigned char gpu_memory_allow_growth, unsigned int num_cpu_devices);
TF_CAPI_EXPORT extern TF_Buffer *TF_CreateRunOptions(unsigned char enable_full_trace);

/* Runs the node fifo_queue_enqueue_ID, feeding the tensor, which stays the caller's, to arg_tensor_enqueue_ID.
 * TF_INTERNAL if the graph lacks either. */
TF_CAPI_EXPORT extern void TF_EnqueueNamedTensor(TF_Session *session, int tensor_id, TF_Tensor *tensor,
                                                 TF_Status *status);

/* Fetches the first output of the node fifo_queue_dequeue_ID, likewise. The caller deletes it. */
TF_CAPI_EXPORT extern TF_Tensor *TF_DequeueNamedTensor(TF_Session *session, int tensor_id, TF_Status *status);

/* Sets the status to TF_INTERNAL, with a copy of the message. */
TF_CAPI_EXPORT extern void TF_MakeInternalErrorStatus(TF_Status *status, const char *errMsg);

/* tfc needs no initialisation and has no flags, so this leaves the arguments as they are. */
TF_CAPI_EXPORT extern void TF_InitMain(const char *usage, int *argc, char ***argv);

/* A TCP port that was free on the loopback address a moment ago. Despite the name, failure gives -1. */
TF_CAPI_EXPORT extern int TF_PickUnusedPortOrDie(void);

/* tfc has no XLA, so these have no effect, and those with a result give 0. */
TF_CAPI_EXPORT extern void TF_EnableXLACompilation(TF_SessionOptions *options, unsigned char enable);
TF_CAPI_EXPORT extern unsigned char TF_SetXlaEnableLazyCompilation(unsigned char enable);
TF_CAPI_EXPORT extern unsigned char TF_SetTfXlaCpuGlobalJit(unsigned char enable);
TF_CAPI_EXPORT extern void TF_SetXlaAutoJitMode(const char *mode);
TF_CAPI_EXPORT extern unsigned char TF_GetXlaAutoJitEnabled(void);
TF_CAPI_EXPORT extern void TF_SetXlaMinClusterSize(int size);
TF_CAPI_EXPORT extern unsigned char TF_GetXlaConstantFoldingDisabled(void);
TF_CAPI_EXPORT extern void TF_SetXlaConstantFoldingDisabled(unsigned char should_enable);

/* ---- Plug-ins ---- */

/* The same as TF_LoadLibrary, so it serves graph optimisers and kernels. A library that defines SE_InitPlugin, to add a
 * device, gives TF_UNIMPLEMENTED. The library stays loaded when its handle is deleted. */
TF_CAPI_EXPORT extern TF_Library *TF_LoadPluggableDeviceLibrary(const char *library_filename, TF_Status *status);
TF_CAPI_EXPORT extern void TF_DeletePluggableDeviceLibraryHandle(TF_Library *lib_handle);

/* ---- Refused, as at the end of tensorflow/c/c_api.h ---- */

/* tfc runs in one process. */
TF_CAPI_EXPORT extern TF_Buffer *TFE_GetServerDef(const char *text_proto, TF_Status *status);
TF_CAPI_EXPORT extern void TFE_EnableCollectiveOps(TFE_Context *ctx, const void *proto, size_t proto_len,
                                                   TF_Status *status);
TF_CAPI_EXPORT extern void TFE_AbortCollectiveOps(TFE_Context *ctx, TF_Status *status);
TF_CAPI_EXPORT extern void TFE_CollectiveOpsCheckPeerHealth(TFE_Context *ctx, const char *task, int64_t timeout_in_ms,
                                                            TF_Status *status);

#ifdef __cplusplus
}
#endif

#endif /* TENSORFLOW_C_C_API_EXPERIMENTAL_H_ */
