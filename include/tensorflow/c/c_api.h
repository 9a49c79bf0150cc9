/* The TensorFlow C API: build or import a graph, and run it in a session.
 *
 * Unless a function says otherwise:
 * - It copies the strings, arrays and buffers that it is given, and arguments stay the caller's.
 * - It sets its status, to TF_OK on success. Running out of memory gives TF_RESOURCE_EXHAUSTED, or NULL from a
 *   constructor that takes no status.
 * - What TF_NewX returns is freed by TF_DeleteX, which ignores NULL.
 * - A TF_Buffer that receives a result must be empty, and owns the result afterwards.
 * - A shape has at most 16 dimensions. A size of -1 is unknown, and so is a rank of -1. */
#ifndef TENSORFLOW_C_C_API_H_
#define TENSORFLOW_C_C_API_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_attrtype.h"
#include "tensorflow/c/tf_buffer.h"
#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_status.h"
#include "tensorflow/c/tf_tensor.h"
#include "tensorflow/c/tf_tstring.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The library ---- */

/* The TensorFlow release that this library stands in for, as a static string. */
TF_CAPI_EXPORT extern const char *TF_Version(void);

/* Adds a function to be called with each message that the library logs. It cannot be removed. */
TF_CAPI_EXPORT extern void TF_RegisterLogListener(void (*listener)(const char *message));

/* A serialized OpList with the signature of every op, whether or not it has a kernel. Free it with TF_DeleteBuffer. */
TF_CAPI_EXPORT extern TF_Buffer *TF_GetAllOpList(void);

/* A serialized KernelList of the ops that can run, with the dtypes they take. Free it with TF_DeleteBuffer. */
TF_CAPI_EXPORT extern TF_Buffer *TF_GetAllRegisteredKernels(TF_Status *status);

/* The same for one op. The list is empty if the op has no kernel or does not exist. */
TF_CAPI_EXPORT extern TF_Buffer *TF_GetRegisteredKernelsForOp(const char *name, TF_Status *status);

/* Replaces the dtype, shape and data of the existing tensor `to` with those of a serialized TensorProto.
 * TF_INVALID_ARGUMENT if that is malformed. */
TF_CAPI_EXPORT extern void TF_TensorFromProto(const TF_Buffer *from, TF_Tensor *to, TF_Status *status);

/* Bytes that belong to something else and need not end in a NUL. */
typedef struct TF_StringView {
  const char *data;
  size_t len;
} TF_StringView;

/* ---- Names and documentation of ops, for generators of bindings ---- */

typedef struct TF_ApiDefMap TF_ApiDefMap;

/* Starts with an ApiDef for each op of a serialized OpList. */
TF_CAPI_EXPORT extern TF_ApiDefMap *TF_NewApiDefMap(TF_Buffer *op_list_buffer, TF_Status *status);
TF_CAPI_EXPORT extern void TF_DeleteApiDefMap(TF_ApiDefMap *apimap);

/* Overrides entries with an ApiDefs in text format, or changes nothing. Ops that the map lacks are skipped.
 * TF_INVALID_ARGUMENT for malformed text; TF_FAILED_PRECONDITION for an argument or attribute that the op lacks, and
 * once TF_ApiDefMapGet has been called. */
TF_CAPI_EXPORT extern void TF_ApiDefMapPut(TF_ApiDefMap *api_def_map, const char *text, size_t text_len,
                                           TF_Status *status);

/* A serialized ApiDef, to be freed with TF_DeleteBuffer. NULL, with TF_OK, if the map lacks the op. */
TF_CAPI_EXPORT extern TF_Buffer *TF_ApiDefMapGet(TF_ApiDefMap *api_def_map, const char *name, size_t name_len,
                                                 TF_Status *status);

/* ---- Graphs ---- */

/* A set of uniquely named operations. Several threads may use one graph at once. */
typedef struct TF_Graph TF_Graph;

/* A node. It belongs to its graph and lasts as long, as do the strings that describe it. */
typedef struct TF_Operation TF_Operation;

/* A function that graphs can call, and the options for making one. */
typedef struct TF_Function TF_Function;
typedef struct TF_FunctionOptions TF_FunctionOptions;

/* One input of an operation. Each element of a list has an index of its own. */
typedef struct TF_Input {
  TF_Operation *oper;
  int index;
} TF_Input;

/* One output of an operation: the tensor written "name:index". */
typedef struct TF_Output {
  TF_Operation *oper;
  int index;
} TF_Output;

TF_CAPI_EXPORT extern TF_Graph *TF_NewGraph(void);

/* Sessions keep their graph alive, so this may come before TF_DeleteSession. */
TF_CAPI_EXPORT extern void TF_DeleteGraph(TF_Graph *graph);

/* The operation of that name, or NULL. A tensor's name, such as "x:0", finds nothing. */
TF_CAPI_EXPORT extern TF_Operation *TF_GraphOperationByName(TF_Graph *graph, const char *oper_name);

/* The operations in the order they were added, one per call, then NULL. Start with *pos at 0. */
TF_CAPI_EXPORT extern TF_Operation *TF_GraphNextOperation(TF_Graph *graph, size_t *pos);

/* Serializes the graph as a GraphDef. */
TF_CAPI_EXPORT extern void TF_GraphToGraphDef(TF_Graph *graph, TF_Buffer *output_graph_def, TF_Status *status);

/* Serializes the graph's VersionDef. */
TF_CAPI_EXPORT extern void TF_GraphVersions(TF_Graph *graph, TF_Buffer *output_version_def, TF_Status *status);

/* Serializes the OpDef of an op type or of a function in the graph. TF_NOT_FOUND if there is neither. */
TF_CAPI_EXPORT extern void TF_GraphGetOpDef(TF_Graph *graph, const char *op_name, TF_Buffer *output_op_def,
                                            TF_Status *status);

/* ---- What is known about a tensor before a run ---- */

/* The rank, or -1 if it is unknown. */
TF_CAPI_EXPORT extern int TF_GraphGetTensorNumDims(TF_Graph *graph, TF_Output output, TF_Status *status);

/* Writes the sizes to dims. TF_INVALID_ARGUMENT unless num_dims is what TF_GraphGetTensorNumDims returns. */
TF_CAPI_EXPORT extern void TF_GraphGetTensorShape(TF_Graph *graph, TF_Output output, int64_t *dims, int num_dims,
                                                  TF_Status *status);

/* Merges a shape into what is known; TF_INVALID_ARGUMENT if they conflict. Only consumers added later benefit. */
TF_CAPI_EXPORT extern void TF_GraphSetTensorShape(TF_Graph *graph, TF_Output output, const int64_t *dims, int num_dims,
                                                  TF_Status *status);

/* If the value follows from constants and known shapes, returns 1 and stores in *result a tensor for the caller to
 * delete. Otherwise returns 0, which by itself is not an error. */
TF_CAPI_EXPORT extern unsigned char TF_TryEvaluateConstant(TF_Graph *graph, TF_Output output, TF_Tensor **result,
                                                           TF_Status *status);

/* Describes what a resource or variant refers to, with a serialized HandleData. Reads of a variable that are added
 * later take their shape from it. */
TF_CAPI_EXPORT extern void TF_SetHandleShapeAndType(TF_Graph *graph, TF_Output output, const void *proto,
                                                    size_t proto_len, TF_Status *status);

/* The HandleData that was set or that a VarHandleOp implies, to be freed with TF_DeleteBuffer. NULL if there is none.
 */
TF_CAPI_EXPORT extern TF_Buffer *TF_GetHandleShapeAndType(TF_Graph *graph, TF_Output output);

/* No effect: an op without a shape function is always accepted, with outputs of unknown shape. */
TF_CAPI_EXPORT extern void TF_SetRequireShapeInferenceFns(TF_Graph *graph, bool require);

/* ---- Adding an operation ---- */

/* An operation under construction, for one thread at a time. Only TF_FinishOperation frees it, and that also reports
 * the mistakes made in calls that take no status. */
typedef struct TF_OperationDescription TF_OperationDescription;

TF_CAPI_EXPORT extern TF_OperationDescription *TF_NewOperation(TF_Graph *graph, const char *op_type,
                                                               const char *oper_name);

/* Frees desc, and on success adds the operation with its shapes inferred. On failure returns NULL and leaves the graph
 * unchanged: TF_INVALID_ARGUMENT for an unknown op type, a name in use, or inputs, attributes or shapes that the op
 * does not accept. */
TF_CAPI_EXPORT extern TF_Operation *TF_FinishOperation(TF_OperationDescription *desc, TF_Status *status);

/* The same as the two above, since a client cannot hold a graph's lock. */
TF_CAPI_EXPORT extern TF_OperationDescription *TF_NewOperationLocked(TF_Graph *graph, const char *op_type,
                                                                     const char *oper_name);
TF_CAPI_EXPORT extern TF_Operation *TF_FinishOperationLocked(TF_OperationDescription *desc, TF_Status *status);

TF_CAPI_EXPORT extern void TF_SetDevice(TF_OperationDescription *desc, const char *device);

/* Make one call per argument of the op, in order: the first for a tensor, the second for a list of them. The inputs
 * must be in the same graph. They determine the attributes that give their dtypes and number. */
TF_CAPI_EXPORT extern void TF_AddInput(TF_OperationDescription *desc, TF_Output input);
TF_CAPI_EXPORT extern void TF_AddInputList(TF_OperationDescription *desc, const TF_Output *inputs, int num_inputs);

/* Makes the operation run only after input has. */
TF_CAPI_EXPORT extern void TF_AddControlInput(TF_OperationDescription *desc, TF_Operation *input);

/* Asks for the same device as oper, by adding it to the "_class" attribute. */
TF_CAPI_EXPORT extern void TF_ColocateWith(TF_OperationDescription *desc, TF_Operation *oper);

/* Attributes that are not set take the op's defaults. Ones that the op does not declare are accepted. Giving one
 * two different values is a mistake. */
TF_CAPI_EXPORT extern void TF_SetAttrInt(TF_OperationDescription *desc, const char *attr_name, int64_t value);
TF_CAPI_EXPORT extern void TF_SetAttrIntList(TF_OperationDescription *desc, const char *attr_name,
                                             const int64_t *values, int num_values);
TF_CAPI_EXPORT extern void TF_SetAttrFloat(TF_OperationDescription *desc, const char *attr_name, float value);
TF_CAPI_EXPORT extern void TF_SetAttrFloatList(TF_OperationDescription *desc, const char *attr_name,
                                               const float *values, int num_values);
TF_CAPI_EXPORT extern void TF_SetAttrBool(TF_OperationDescription *desc, const char *attr_name, unsigned char value);
TF_CAPI_EXPORT extern void TF_SetAttrBoolList(TF_OperationDescription *desc, const char *attr_name,
                                              const unsigned char *values, int num_values);
TF_CAPI_EXPORT extern void TF_SetAttrType(TF_OperationDescription *desc, const char *attr_name, TF_DataType value);
TF_CAPI_EXPORT extern void TF_SetAttrTypeList(TF_OperationDescription *desc, const char *attr_name,
                                              const TF_DataType *values, int num_values);

/* Strings are counted, and may hold any bytes. */
TF_CAPI_EXPORT extern void TF_SetAttrString(TF_OperationDescription *desc, const char *attr_name, const void *value,
                                            size_t length);
TF_CAPI_EXPORT extern void TF_SetAttrStringList(TF_OperationDescription *desc, const char *attr_name,
                                                const void *const *values, const size_t *lengths, int num_values);

/* The sizes of a shape of unknown rank are not read, and may be NULL. */
TF_CAPI_EXPORT extern void TF_SetAttrShape(TF_OperationDescription *desc, const char *attr_name, const int64_t *dims,
                                           int num_dims);
TF_CAPI_EXPORT extern void TF_SetAttrShapeList(TF_OperationDescription *desc, const char *attr_name,
                                               const int64_t *const *dims, const int *num_dims, int num_shapes);

/* Shapes as serialized TensorShapeProtos. TF_INVALID_ARGUMENT if one is malformed. */
TF_CAPI_EXPORT extern void TF_SetAttrTensorShapeProto(TF_OperationDescription *desc, const char *attr_name,
                                                      const void *proto, size_t proto_len, TF_Status *status);
TF_CAPI_EXPORT extern void TF_SetAttrTensorShapeProtoList(TF_OperationDescription *desc, const char *attr_name,
                                                          const void *const *protos, const size_t *proto_lens,
                                                          int num_shapes, TF_Status *status);

/* The tensors stay the caller's, who may delete them at once. */
TF_CAPI_EXPORT extern void TF_SetAttrTensor(TF_OperationDescription *desc, const char *attr_name, TF_Tensor *value,
                                            TF_Status *status);
TF_CAPI_EXPORT extern void TF_SetAttrTensorList(TF_OperationDescription *desc, const char *attr_name,
                                                TF_Tensor *const *values, int num_values, TF_Status *status);

/* A function, by its counted name. */
TF_CAPI_EXPORT extern void TF_SetAttrFuncName(TF_OperationDescription *desc, const char *attr_name, const char *value,
                                              size_t length);

/* In a function's body: the value of the function's attribute named placeholder, at each call. Not for an attribute
 * that gives the dtype or number of inputs or outputs. */
TF_CAPI_EXPORT extern void TF_SetAttrPlaceholder(TF_OperationDescription *desc, const char *attr_name,
                                                 const char *placeholder);

/* A value of any kind, as a serialized AttrValue. TF_INVALID_ARGUMENT if it is malformed. */
TF_CAPI_EXPORT extern void TF_SetAttrValueProto(TF_OperationDescription *desc, const char *attr_name, const void *proto,
                                                size_t proto_len, TF_Status *status);

/* ---- Changing an operation ----
 *
 * Sessions follow a change from their next run on. Other threads may run and extend the graph meanwhile, but must not
 * inspect the operation, be running a loop that it is in, or have a partial run open. A change that fails is not made;
 * if its function takes no status, the runs that need the operation report it. The shapes inferred for consumers stay
 * as they were. */

/* Feeds dst from new_src. TF_INVALID_ARGUMENT unless its dtype is that of the old source and their shapes agree. */
TF_CAPI_EXPORT extern void TF_UpdateEdge(TF_Graph *graph, TF_Output new_src, TF_Input dst, TF_Status *status);

/* Gives one more input to a While or StatelessWhile. TF_OUT_OF_RANGE unless its "T" has been made longer first. */
TF_CAPI_EXPORT extern void TF_AddWhileInputHack(TF_Graph *graph, TF_Output new_src, TF_Operation *dst,
                                                TF_Status *status);

/* Makes op wait for input, or for nothing. */
TF_CAPI_EXPORT extern void TF_AddOperationControlInput(TF_Graph *graph, TF_Operation *op, TF_Operation *input);
TF_CAPI_EXPORT extern void TF_RemoveAllControlInputs(TF_Graph *graph, TF_Operation *op);

/* Takes a serialized AttrValue. TF_INVALID_ARGUMENT if the op, its inputs or its consumers do not allow the value. */
TF_CAPI_EXPORT extern void TF_SetAttr(TF_Graph *graph, TF_Operation *op, const char *attr_name,
                                      TF_Buffer *attr_value_proto, TF_Status *status);

/* An attribute that the op declares goes back to its default; TF_INVALID_ARGUMENT if it has none. */
TF_CAPI_EXPORT extern void TF_ClearAttr(TF_Graph *graph, TF_Operation *op, const char *attr_name, TF_Status *status);

TF_CAPI_EXPORT extern void TF_SetRequestedDevice(TF_Graph *graph, TF_Operation *op, const char *device);

/* Takes a serialized FullTypeDef, which is only passed on in the NodeDef. */
TF_CAPI_EXPORT extern void TF_SetFullType(TF_Graph *graph, TF_Operation *op, const TF_Buffer *full_type_proto);

/* ---- Adding a loop ---- */

/* The client builds the condition and the body in two graphs, from the inputs given here, and sets cond_output (a bool
 * scalar), each of body_outputs and name. The graphs and arrays belong to the loop; the name stays the client's. */
typedef struct TF_WhileParams {
  const int ninputs;
  TF_Graph *const cond_graph;
  const TF_Output *const cond_inputs;
  TF_Output cond_output;
  TF_Graph *const body_graph;
  const TF_Output *const body_inputs;
  TF_Output *const body_outputs;
  const char *name;
} TF_WhileParams;

/* Starts a loop whose variables begin as inputs, of which there must be at least one. On success, exactly one call of
 * TF_FinishWhile or TF_AbortWhile must follow, to free it. */
TF_CAPI_EXPORT extern TF_WhileParams TF_NewWhile(TF_Graph *g, TF_Output *inputs, int ninputs, TF_Status *status);

/* Adds the loop's nodes under "name/", or none, and writes the variables' last values to outputs. TF_INVALID_ARGUMENT
 * if a field is unset or of the wrong dtype, or the name is taken. */
TF_CAPI_EXPORT extern void TF_FinishWhile(const TF_WhileParams *params, TF_Status *status, TF_Output *outputs);
TF_CAPI_EXPORT extern void TF_AbortWhile(const TF_WhileParams *params);

/* ---- Inspecting an operation ---- */

TF_CAPI_EXPORT extern const char *TF_OperationName(TF_Operation *oper);
TF_CAPI_EXPORT extern const char *TF_OperationOpType(TF_Operation *oper);

/* The device that was asked for, or "". */
TF_CAPI_EXPORT extern const char *TF_OperationDevice(TF_Operation *oper);

/* Serializes the operation as a NodeDef. */
TF_CAPI_EXPORT extern void TF_OperationToNodeDef(TF_Operation *oper, TF_Buffer *output_node_def, TF_Status *status);

/* These count tensors, so each element of a list counts and control edges do not. */
TF_CAPI_EXPORT extern int TF_OperationNumInputs(TF_Operation *oper);
TF_CAPI_EXPORT extern int TF_OperationNumOutputs(TF_Operation *oper);

TF_CAPI_EXPORT extern TF_DataType TF_OperationInputType(TF_Input input);
TF_CAPI_EXPORT extern TF_DataType TF_OperationOutputType(TF_Output output);

/* The number of tensors in one named argument of the op. TF_INVALID_ARGUMENT if it has none of that name. */
TF_CAPI_EXPORT extern int TF_OperationInputListLength(TF_Operation *oper, const char *arg_name, TF_Status *status);
TF_CAPI_EXPORT extern int TF_OperationOutputListLength(TF_Operation *oper, const char *arg_name, TF_Status *status);

/* The output that feeds an input. */
TF_CAPI_EXPORT extern TF_Output TF_OperationInput(TF_Input input);

/* Writes the outputs that feed the first max_inputs inputs. */
TF_CAPI_EXPORT extern void TF_OperationAllInputs(TF_Operation *oper, TF_Output *inputs, int max_inputs);

/* In each pair below, the second function writes at most the given maximum but returns the full count. Consumers and
 * control outputs can grow between the two calls if another thread adds to the graph. */

/* The inputs that an output feeds. */
TF_CAPI_EXPORT extern int TF_OperationOutputNumConsumers(TF_Output output);
TF_CAPI_EXPORT extern int TF_OperationOutputConsumers(TF_Output output, TF_Input *consumers, int max_consumers);

/* The operations that oper waits for. */
TF_CAPI_EXPORT extern int TF_OperationNumControlInputs(TF_Operation *oper);
TF_CAPI_EXPORT extern int TF_OperationGetControlInputs(TF_Operation *oper, TF_Operation **control_inputs,
                                                       int max_control_inputs);

/* The operations that wait for oper. */
TF_CAPI_EXPORT extern int TF_OperationNumControlOutputs(TF_Operation *oper);
TF_CAPI_EXPORT extern int TF_OperationGetControlOutputs(TF_Operation *oper, TF_Operation **control_outputs,
                                                        int max_control_outputs);

/* ---- Reading attributes ----
 *
 * Inferred and default attributes read like those that were set. An attribute of another kind gives
 * TF_INVALID_ARGUMENT. So does an absent one, but TF_NOT_FOUND from the getters for Int, Float, Bool, Type, Shape,
 * ShapeList, Tensor and TensorList. The list getters stop after max_values elements. */

/* What a caller needs to choose a getter and size its storage. */
typedef struct TF_AttrMetadata {
  unsigned char is_list;
  int64_t list_size; /* -1 unless is_list. */
  TF_AttrType type;  /* For a list, that of its elements. */
  /* The bytes of a string or the rank of a shape, summed over a list. -1 for other kinds and for an empty list. */
  int64_t total_size;
} TF_AttrMetadata;

TF_CAPI_EXPORT extern TF_AttrMetadata TF_OperationGetAttrMetadata(TF_Operation *oper, const char *attr_name,
                                                                  TF_Status *status);

TF_CAPI_EXPORT extern int TF_OperationGetNumAttrs(TF_Operation *oper);

/* The length of the name of attribute number index, or -1 if there is no such attribute. */
TF_CAPI_EXPORT extern int TF_OperationGetAttrNameLength(TF_Operation *oper, int index);

/* Writes that many bytes of name, and no NUL. TF_OUT_OF_RANGE if there is no such attribute. */
TF_CAPI_EXPORT extern void TF_OperationGetAttrName(TF_Operation *oper, int index, char *output, TF_Status *status);

TF_CAPI_EXPORT extern void TF_OperationGetAttrInt(TF_Operation *oper, const char *attr_name, int64_t *value,
                                                  TF_Status *status);
TF_CAPI_EXPORT extern void TF_OperationGetAttrIntList(TF_Operation *oper, const char *attr_name, int64_t *values,
                                                      int max_values, TF_Status *status);
TF_CAPI_EXPORT extern void TF_OperationGetAttrFloat(TF_Operation *oper, const char *attr_name, float *value,
                                                    TF_Status *status);
TF_CAPI_EXPORT extern void TF_OperationGetAttrFloatList(TF_Operation *oper, const char *attr_name, float *values,
                                                        int max_values, TF_Status *status);
TF_CAPI_EXPORT extern void TF_OperationGetAttrBool(TF_Operation *oper, const char *attr_name, unsigned char *value,
                                                   TF_Status *status);
TF_CAPI_EXPORT extern void TF_OperationGetAttrBoolList(TF_Operation *oper, const char *attr_name, unsigned char *values,
                                                       int max_values, TF_Status *status);
TF_CAPI_EXPORT extern void TF_OperationGetAttrType(TF_Operation *oper, const char *attr_name, TF_DataType *value,
                                                   TF_Status *status);
TF_CAPI_EXPORT extern void TF_OperationGetAttrTypeList(TF_Operation *oper, const char *attr_name, TF_DataType *values,
                                                       int max_values, TF_Status *status);

/* Writes at most max_length bytes, and no NUL. */
TF_CAPI_EXPORT extern void TF_OperationGetAttrString(TF_Operation *oper, const char *attr_name, void *value,
                                                     size_t max_length, TF_Status *status);

/* Packs the strings into storage, with string i at values[i] for lengths[i] bytes. TF_INVALID_ARGUMENT if they do not
 * fit; the metadata's total_size is enough. */
TF_CAPI_EXPORT extern void TF_OperationGetAttrStringList(TF_Operation *oper, const char *attr_name, void **values,
                                                         size_t *lengths, int max_values, void *storage,
                                                         size_t storage_size, TF_Status *status);

/* Writes at most num_dims sizes; none if the rank is unknown. */
TF_CAPI_EXPORT extern void TF_OperationGetAttrShape(TF_Operation *oper, const char *attr_name, int64_t *value,
                                                    int num_dims, TF_Status *status);

/* Packs the sizes of at most num_shapes shapes into storage, with shape i at dims[i] and of rank num_dims[i].
 * TF_INVALID_ARGUMENT if they need more than storage_size elements; the metadata's total_size is enough. */
TF_CAPI_EXPORT extern void TF_OperationGetAttrShapeList(TF_Operation *oper, const char *attr_name, int64_t **dims,
                                                        int *num_dims, int num_shapes, int64_t *storage,
                                                        int storage_size, TF_Status *status);

/* Serializes a shape as a TensorShapeProto. */
TF_CAPI_EXPORT extern void TF_OperationGetAttrTensorShapeProto(TF_Operation *oper, const char *attr_name,
                                                               TF_Buffer *value, TF_Status *status);

/* Stores a new buffer with a TensorShapeProto for each shape. The caller deletes them. */
TF_CAPI_EXPORT extern void TF_OperationGetAttrTensorShapeProtoList(TF_Operation *oper, const char *attr_name,
                                                                   TF_Buffer **values, int max_values,
                                                                   TF_Status *status);

/* These store new tensors, which the caller deletes. */
TF_CAPI_EXPORT extern void TF_OperationGetAttrTensor(TF_Operation *oper, const char *attr_name, TF_Tensor **value,
                                                     TF_Status *status);
TF_CAPI_EXPORT extern void TF_OperationGetAttrTensorList(TF_Operation *oper, const char *attr_name, TF_Tensor **values,
                                                         int max_values, TF_Status *status);

/* Serializes a value of any kind as an AttrValue. */
TF_CAPI_EXPORT extern void TF_OperationGetAttrValueProto(TF_Operation *oper, const char *attr_name,
                                                         TF_Buffer *output_attr_value, TF_Status *status);

/* ---- Importing a GraphDef ---- */

/* Names given to the options are those in the GraphDef, before any prefix. Operations and outputs given to them must be
 * in the graph that receives the import. */
typedef struct TF_ImportGraphDefOptions TF_ImportGraphDefOptions;

TF_CAPI_EXPORT extern TF_ImportGraphDefOptions *TF_NewImportGraphDefOptions(void);
TF_CAPI_EXPORT extern void TF_DeleteImportGraphDefOptions(TF_ImportGraphDefOptions *options);

/* Imports "x" as "prefix/x". */
TF_CAPI_EXPORT extern void TF_ImportGraphDefOptionsSetPrefix(TF_ImportGraphDefOptions *options, const char *prefix);

/* The device for nodes that name none. */
TF_CAPI_EXPORT extern void TF_ImportGraphDefOptionsSetDefaultDevice(TF_ImportGraphDefOptions *options,
                                                                    const char *device);

/* Whether a name that is taken becomes "x_1", "x_2" and so on instead of failing. No effect with a prefix. */
TF_CAPI_EXPORT extern void TF_ImportGraphDefOptionsSetUniquifyNames(TF_ImportGraphDefOptions *options,
                                                                    unsigned char uniquify_names);

/* The same for a prefix that is taken. */
TF_CAPI_EXPORT extern void TF_ImportGraphDefOptionsSetUniquifyPrefix(TF_ImportGraphDefOptions *options,
                                                                     unsigned char uniquify_prefix);

/* Makes imported nodes read dst wherever they name src_name:src_index. */
TF_CAPI_EXPORT extern void TF_ImportGraphDefOptionsAddInputMapping(TF_ImportGraphDefOptions *options,
                                                                   const char *src_name, int src_index, TF_Output dst);

/* Makes imported nodes wait for dst wherever they name src_name as a control input. */
TF_CAPI_EXPORT extern void TF_ImportGraphDefOptionsRemapControlDependency(TF_ImportGraphDefOptions *options,
                                                                          const char *src_name, TF_Operation *dst);

/* Makes every imported node wait for oper, directly or through its inputs. */
TF_CAPI_EXPORT extern void TF_ImportGraphDefOptionsAddControlDependency(TF_ImportGraphDefOptions *options,
                                                                        TF_Operation *oper);

/* Asks for an output among the results. One that has an input mapping yields its replacement. */
TF_CAPI_EXPORT extern void TF_ImportGraphDefOptionsAddReturnOutput(TF_ImportGraphDefOptions *options,
                                                                   const char *oper_name, int index);
TF_CAPI_EXPORT extern int TF_ImportGraphDefOptionsNumReturnOutputs(const TF_ImportGraphDefOptions *options);

/* Asks for an operation among the results. */
TF_CAPI_EXPORT extern void TF_ImportGraphDefOptionsAddReturnOperation(TF_ImportGraphDefOptions *options,
                                                                      const char *oper_name);
TF_CAPI_EXPORT extern int TF_ImportGraphDefOptionsNumReturnOperations(const TF_ImportGraphDefOptions *options);

/* What an import found. The arrays and strings read from it last until it is deleted. */
typedef struct TF_ImportGraphDefResults TF_ImportGraphDefResults;

TF_CAPI_EXPORT extern void TF_DeleteImportGraphDefResults(TF_ImportGraphDefResults *results);

/* The outputs and operations that the options asked for, in that order. */
TF_CAPI_EXPORT extern void TF_ImportGraphDefResultsReturnOutputs(TF_ImportGraphDefResults *results, int *num_outputs,
                                                                 TF_Output **outputs);
TF_CAPI_EXPORT extern void TF_ImportGraphDefResultsReturnOperations(TF_ImportGraphDefResults *results, int *num_opers,
                                                                    TF_Operation ***opers);

/* The input mappings whose source the GraphDef neither defines nor reads. */
TF_CAPI_EXPORT extern void TF_ImportGraphDefResultsMissingUnusedInputMappings(TF_ImportGraphDefResults *results,
                                                                              int *num_mappings,
                                                                              const char ***src_names,
                                                                              int **src_indexes);

/* Adds all the nodes of a serialized GraphDef to the graph, or none. TF_NOT_FOUND for an unknown op type;
 * TF_INVALID_ARGUMENT for malformed bytes, a name in use, a missing or mistyped input, or a cycle outside a loop. */
TF_CAPI_EXPORT extern void TF_GraphImportGraphDef(TF_Graph *graph, const TF_Buffer *graph_def,
                                                  const TF_ImportGraphDefOptions *options, TF_Status *status);

/* The same, returning results for the caller to delete, or NULL on failure. */
TF_CAPI_EXPORT extern TF_ImportGraphDefResults *TF_GraphImportGraphDefWithResults(
    TF_Graph *graph, const TF_Buffer *graph_def, const TF_ImportGraphDefOptions *options, TF_Status *status);

/* The same, writing the outputs that the options ask for. TF_INVALID_ARGUMENT unless they ask for exactly
 * num_return_outputs outputs and no operations. */
TF_CAPI_EXPORT extern void TF_GraphImportGraphDefWithReturnOutputs(TF_Graph *graph, const TF_Buffer *graph_def,
                                                                   const TF_ImportGraphDefOptions *options,
                                                                   TF_Output *return_outputs, int num_return_outputs,
                                                                   TF_Status *status);

/* Always gives TF_UNIMPLEMENTED and NULL: its buffer would point to an object of TensorFlow's C++ library. */
TF_CAPI_EXPORT extern TF_ImportGraphDefResults *TF_GraphImportGraphDefWithResultsNoSerialization(
    TF_Graph *graph, const TF_Buffer *graph_def, const TF_ImportGraphDefOptions *options, TF_Status *status);

/* ---- Functions ---- */

/* Makes a function, for the caller to delete, whose body is opers or, if num_opers is -1, every operation but those of
 * the inputs. output_names and description may be NULL, and opts is not read. With append_hash_to_fn_name, the name is
 * fn_name, "_" and a hash of the definition.
 *
 * TF_INVALID_ARGUMENT if an input or an output's name is repeated, an input or output is a reference, or the body needs
 * something that is neither in it nor an input. */
TF_CAPI_EXPORT extern TF_Function *TF_GraphToFunction(const TF_Graph *fn_body, const char *fn_name,
                                                      unsigned char append_hash_to_fn_name, int num_opers,
                                                      const TF_Operation *const *opers, int ninputs,
                                                      const TF_Output *inputs, int noutputs, const TF_Output *outputs,
                                                      const char *const *output_names, const TF_FunctionOptions *opts,
                                                      const char *description, TF_Status *status);

/* The same, with operations of the body that every call must run. Their names may be NULL too. */
TF_CAPI_EXPORT extern TF_Function *TF_GraphToFunctionWithControlOutputs(
    const TF_Graph *fn_body, const char *fn_name, unsigned char append_hash_to_fn_name, int num_opers,
    const TF_Operation *const *opers, int ninputs, const TF_Output *inputs, int noutputs, const TF_Output *outputs,
    const char *const *output_names, int ncontrol_outputs, const TF_Operation *const *control_outputs,
    const char *const *control_output_names, const TF_FunctionOptions *opts, const char *description,
    TF_Status *status);

/* From a serialized FunctionDef. The caller deletes the function. */
TF_CAPI_EXPORT extern TF_Function *TF_FunctionImportFunctionDef(const void *proto, size_t proto_len, TF_Status *status);
TF_CAPI_EXPORT extern void TF_DeleteFunction(TF_Function *func);

/* Lasts as long as the function. */
TF_CAPI_EXPORT extern const char *TF_FunctionName(TF_Function *func);
TF_CAPI_EXPORT extern void TF_FunctionToFunctionDef(TF_Function *func, TF_Buffer *output_func_def, TF_Status *status);

/* The function's own attributes, such as "_noinline", as serialized AttrValues. TF_INVALID_ARGUMENT for a malformed or
 * an absent one. No other thread may use the function while one is set. */
TF_CAPI_EXPORT extern void TF_FunctionSetAttrValueProto(TF_Function *func, const char *attr_name, const void *proto,
                                                        size_t proto_len, TF_Status *status);
TF_CAPI_EXPORT extern void TF_FunctionGetAttrValueProto(TF_Function *func, const char *attr_name,
                                                        TF_Buffer *output_attr_value, TF_Status *status);

/* Copies func, whose name then serves as an op type, and grad, its gradient or NULL. Copying the same again is
 * harmless; TF_INVALID_ARGUMENT, with nothing copied, if a name has another definition or func another gradient. */
TF_CAPI_EXPORT extern void TF_GraphCopyFunction(TF_Graph *g, const TF_Function *func, const TF_Function *grad,
                                                TF_Status *status);

TF_CAPI_EXPORT extern int TF_GraphNumFunctions(TF_Graph *g);

/* Stores copies of at most max_func functions, for the caller to delete, and returns how many it stored. */
TF_CAPI_EXPORT extern int TF_GraphGetFunctions(TF_Graph *g, TF_Function **funcs, int max_func, TF_Status *status);

/* ---- Sessions ---- */

/* Read when a session is made, and free to be deleted afterwards. */
typedef struct TF_SessionOptions TF_SessionOptions;

TF_CAPI_EXPORT extern TF_SessionOptions *TF_NewSessionOptions(void);
TF_CAPI_EXPORT extern void TF_DeleteSessionOptions(TF_SessionOptions *options);

/* Where sessions run. tfc runs them only in this process, which is the default target, "". */
TF_CAPI_EXPORT extern void TF_SetTarget(TF_SessionOptions *options, const char *target);

/* Takes a serialized ConfigProto; GPU options and unknown fields are accepted. TF_INVALID_ARGUMENT if it is malformed.
 * Pass a status that reads TF_OK: TensorFlow does not reset it on success. */
TF_CAPI_EXPORT extern void TF_SetConfig(TF_SessionOptions *options, const void *proto, size_t proto_len,
                                        TF_Status *status);

/* Runs a graph and holds its state, such as variables. Several threads may run one session at once. */
typedef struct TF_Session TF_Session;

/* A session that keeps graph alive and can also run operations added to it later. NULL on failure. */
TF_CAPI_EXPORT extern TF_Session *TF_NewSession(TF_Graph *graph, const TF_SessionOptions *options, TF_Status *status);

/* Imports into an empty graph the MetaGraphDef that has exactly the given set of tags, and returns a session with its
 * variables restored and its initialisers run. run_options, a serialized RunOptions, may be NULL; so may
 * meta_graph_def, which receives the MetaGraphDef.
 *
 * The files are not used afterwards, but for assets. NULL on failure, which leaves graph as it was: TF_NOT_FOUND if
 * the model or the tags are absent, TF_INVALID_ARGUMENT if graph is not empty, TF_OUT_OF_RANGE or TF_DATA_LOSS for a
 * file that is cut short or fails its checksum. */
TF_CAPI_EXPORT extern TF_Session *TF_LoadSessionFromSavedModel(const TF_SessionOptions *session_options,
                                                               const TF_Buffer *run_options, const char *export_dir,
                                                               const char *const *tags, int tags_len, TF_Graph *graph,
                                                               TF_Buffer *meta_graph_def, TF_Status *status);

/* Takes in the operations added to the graph since the last run. Running does this too. */
TF_CAPI_EXPORT extern void TF_ExtendSession(TF_Session *session, TF_Status *status);

/* Ends the session's work: later runs, and runs that are blocked, give TF_CANCELLED. It must still be deleted. */
TF_CAPI_EXPORT extern void TF_CloseSession(TF_Session *session, TF_Status *status);

/* Frees the session, closed or not. No other call on it may be in progress. */
TF_CAPI_EXPORT extern void TF_DeleteSession(TF_Session *session, TF_Status *status);

/* Computes outputs and runs target_opers, with input_values standing in for inputs. Any output in the graph can be fed,
 * with a tensor of its dtype; the tensor stays the caller's and is never changed. run_options, a serialized
 * RunOptions, may be NULL; so may run_metadata, which receives a RunMetadata.
 *
 * Stores in output_values new tensors for the caller to delete, or on failure all NULL. TF_INVALID_ARGUMENT if nothing
 * is asked for, a needed placeholder is not fed, a feed is repeated, fetched or of the wrong dtype, or a needed op has
 * no kernel; TF_OUT_OF_RANGE for an index past an operation's outputs; otherwise the code of the op that failed. */
TF_CAPI_EXPORT extern void TF_SessionRun(TF_Session *session, const TF_Buffer *run_options, const TF_Output *inputs,
                                         TF_Tensor *const *input_values, int ninputs, const TF_Output *outputs,
                                         TF_Tensor **output_values, int noutputs,
                                         const TF_Operation *const *target_opers, int ntargets, TF_Buffer *run_metadata,
                                         TF_Status *status);

/* Starts a run whose feeds and fetches, all declared here, are spread over calls of TF_SessionPRun. Stores in *handle a
 * name for it, to be freed with TF_DeletePRunHandle. Each of TF1's loops and branches must run within one call. */
TF_CAPI_EXPORT extern void TF_SessionPRunSetup(TF_Session *session, const TF_Output *inputs, int ninputs,
                                               const TF_Output *outputs, int noutputs,
                                               const TF_Operation *const *target_opers, int ntargets,
                                               const char **handle, TF_Status *status);

/* Continues a partial run, with ownership as in TF_SessionRun. TF_INVALID_ARGUMENT if a feed was not declared or is
 * repeated, or a fetch needs one that has not come yet; the handle then stays usable. No operation runs twice, and
 * each declared target runs as soon as its feeds have come. The run is over once everything has been fed and fetched,
 * or an op has failed. */
TF_CAPI_EXPORT extern void TF_SessionPRun(TF_Session *session, const char *handle, const TF_Output *inputs,
                                          TF_Tensor *const *input_values, int ninputs, const TF_Output *outputs,
                                          TF_Tensor **output_values, int noutputs,
                                          const TF_Operation *const *target_opers, int ntargets, TF_Status *status);

TF_CAPI_EXPORT extern void TF_DeletePRunHandle(const char *handle);

/* Closes every session in the process, whatever the containers, which drops all state from use. */
TF_CAPI_EXPORT extern void TF_Reset(const TF_SessionOptions *opt, const char **containers, int ncontainers,
                                    TF_Status *status);

/* ---- The older kind of session ----
 *
 * It has a graph of its own, and takes names such as "x" or "x:1". An unknown feed or fetch is TF_INVALID_ARGUMENT and
 * an unknown target TF_NOT_FOUND. Otherwise each function behaves as its counterpart above, in ownership too. */

typedef struct TF_DeprecatedSession TF_DeprecatedSession;

TF_CAPI_EXPORT extern TF_DeprecatedSession *TF_NewDeprecatedSession(const TF_SessionOptions *options,
                                                                    TF_Status *status);
TF_CAPI_EXPORT extern void TF_CloseDeprecatedSession(TF_DeprecatedSession *session, TF_Status *status);
TF_CAPI_EXPORT extern void TF_DeleteDeprecatedSession(TF_DeprecatedSession *session, TF_Status *status);

/* Adds all the nodes of a serialized GraphDef, or none. Their inputs may name nodes that were added before. */
TF_CAPI_EXPORT extern void TF_ExtendGraph(TF_DeprecatedSession *session, const void *proto, size_t proto_len,
                                          TF_Status *status);

TF_CAPI_EXPORT extern void TF_Run(TF_DeprecatedSession *session, const TF_Buffer *run_options, const char **input_names,
                                  TF_Tensor **inputs, int ninputs, const char **output_names, TF_Tensor **outputs,
                                  int noutputs, const char **target_oper_names, int ntargets, TF_Buffer *run_metadata,
                                  TF_Status *status);
TF_CAPI_EXPORT extern void TF_PRunSetup(TF_DeprecatedSession *session, const char **input_names, int ninputs,
                                        const char **output_names, int noutputs, const char **target_oper_names,
                                        int ntargets, const char **handle, TF_Status *status);
TF_CAPI_EXPORT extern void TF_PRun(TF_DeprecatedSession *session, const char *handle, const char **input_names,
                                   TF_Tensor **inputs, int ninputs, const char **output_names, TF_Tensor **outputs,
                                   int noutputs, const char **target_oper_names, int ntargets, TF_Status *status);

/* ---- Devices ---- */

typedef struct TF_DeviceList TF_DeviceList;

/* The devices that the session can use. Free the list with TF_DeleteDeviceList. */
TF_CAPI_EXPORT extern TF_DeviceList *TF_SessionListDevices(TF_Session *session, TF_Status *status);
TF_CAPI_EXPORT extern TF_DeviceList *TF_DeprecatedSessionListDevices(TF_DeprecatedSession *session, TF_Status *status);
TF_CAPI_EXPORT extern void TF_DeleteDeviceList(TF_DeviceList *list);

TF_CAPI_EXPORT extern int TF_DeviceListCount(const TF_DeviceList *list);

/* The getters give TF_INVALID_ARGUMENT for an index outside the list. Their strings belong to the list. */

/* For example "/job:localhost/replica:0/task:0/device:CPU:0". */
TF_CAPI_EXPORT extern const char *TF_DeviceListName(const TF_DeviceList *list, int index, TF_Status *status);

/* For example "CPU". */
TF_CAPI_EXPORT extern const char *TF_DeviceListType(const TF_DeviceList *list, int index, TF_Status *status);

/* The memory that the device advertises. */
TF_CAPI_EXPORT extern int64_t TF_DeviceListMemoryBytes(const TF_DeviceList *list, int index, TF_Status *status);

/* A number that tells apart successive devices of one name. */
TF_CAPI_EXPORT extern uint64_t TF_DeviceListIncarnation(const TF_DeviceList *list, int index, TF_Status *status);

/* ---- Gradients ---- */

/* Adds nodes for the gradient of the sum of `y` with respect to each of `x`, and stores them in `dy`. Each of `y` is
 * weighted by its entry of `dx`, or by ones if that array is NULL. The new nodes' names begin with "gradients/", or
 * with a numbered form of that. A node that calls functions may gain outputs and inputs, for what its gradient needs.
 *
 * TF_INVALID_ARGUMENT if no `y` reads some `x`, and TF_NOT_FOUND for an op without a gradient; a failure leaves the
 * graph as it was. Where every path is cut, as by StopGradient, the gradient's operation is NULL. */
TF_CAPI_EXPORT extern void TF_AddGradients(TF_Graph *g, TF_Output *y, int ny, TF_Output *x, int nx, TF_Output *dx,
                                           TF_Status *status, TF_Output *dy);

/* The same with another prefix, which no node may have yet. NULL means the usual one. */
TF_CAPI_EXPORT extern void TF_AddGradientsWithPrefix(TF_Graph *g, const char *prefix, TF_Output *y, int ny,
                                                     TF_Output *x, int nx, TF_Output *dx, TF_Status *status,
                                                     TF_Output *dy);

/* ---- Libraries of ops and kernels, written with ops.h and kernels.h ---- */

typedef struct TF_Library TF_Library;

/* Loads a shared library for good, as dlopen finds it, and runs its constructors, TF_InitKernel and TF_InitGraph, once
 * in the process. TF_NOT_FOUND if it cannot be loaded, and TF_UNIMPLEMENTED if it needs TensorFlow's C++ API or adds a
 * device. If one of its registrations fails, so does this call, though the others stay in force. */
TF_CAPI_EXPORT extern TF_Library *TF_LoadLibrary(const char *library_filename, TF_Status *status);

/* A serialized OpList of the ops that the library defined while it was loaded. The bytes belong to the handle. */
TF_CAPI_EXPORT extern TF_Buffer TF_GetOpList(TF_Library *lib_handle);

/* The library stays loaded, and its ops and kernels registered. */
TF_CAPI_EXPORT extern void TF_DeleteLibraryHandle(TF_Library *lib_handle);

/* ---- Refused ----
 *
 * These exist so that programs link and start. Each gives TF_UNIMPLEMENTED with the reason if it has a status, writes
 * nothing else, and returns NULL or what is empty. */

/* tfc reads and writes only local files. */
TF_CAPI_EXPORT extern void TF_RegisterFilesystemPlugin(const char *plugin_filename, TF_Status *status);

/* tfc runs in one process. */
typedef struct TF_Server TF_Server;
TF_CAPI_EXPORT extern TF_Server *TF_NewServer(const void *proto, size_t proto_len, TF_Status *status);
TF_CAPI_EXPORT extern void TF_ServerStart(TF_Server *server, TF_Status *status);
TF_CAPI_EXPORT extern void TF_ServerStop(TF_Server *server, TF_Status *status);
TF_CAPI_EXPORT extern void TF_ServerJoin(TF_Server *server, TF_Status *status);
TF_CAPI_EXPORT extern const char *TF_ServerTarget(TF_Server *server);
TF_CAPI_EXPORT extern void TF_DeleteServer(TF_Server *server);

#ifdef __cplusplus
}
#endif

#endif /* TENSORFLOW_C_C_API_H_ */
