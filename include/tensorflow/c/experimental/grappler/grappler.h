/* Plug-ins that rewrite a session's graph before tfc plans it. TF_LoadPluggableDeviceLibrary loads one. */
#ifndef TENSORFLOW_C_EXPERIMENTAL_GRAPPLER_GRAPPLER_H_
#define TENSORFLOW_C_EXPERIMENTAL_GRAPPLER_GRAPPLER_H_

#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_buffer.h"
#include "tensorflow/c/tf_status.h"

/* The version of this interface. */
#define GO_MAJOR 0
#define GO_MINOR 0
#define GO_PATCH 1

#ifdef __cplusplus
extern "C" {
#endif

typedef enum TF_TriState { TF_TriState_Default = 0, TF_TriState_Off = 1, TF_TriState_On = 2 } TF_TriState;

/* The graph that is being optimised, with its feeds and fetches. It lasts for one call of optimize_func. */
typedef struct TF_GrapplerItem TF_GrapplerItem;

/* Switches for TensorFlow's own optimisers. tfc has none that a plug-in could see the work of, and ignores them. */
typedef struct TP_OptimizerConfigs {
  size_t struct_size;
  void *ext;
  TF_TriState disable_model_pruning;
  TF_TriState implementation_selector;
  TF_TriState function_optimization;
  TF_TriState common_subgraph_elimination;
  TF_TriState arithmetic_optimization;
  TF_TriState debug_stripper;
  TF_TriState constant_folding;
  TF_TriState shape_optimization;
  TF_TriState auto_mixed_precision;
  TF_TriState auto_mixed_precision_onednn_bfloat16;
  TF_TriState auto_mixed_precision_mkl;
  TF_TriState pin_to_host_optimization;
  TF_TriState layout_optimizer;
  TF_TriState remapping;
  TF_TriState loop_optimization;
  TF_TriState dependency_optimization;
  TF_TriState auto_parallel;
  TF_TriState memory_optimization;
  TF_TriState scoped_allocator_optimization;
} TP_OptimizerConfigs;

#define TP_OPTIMIZER_CONFIGS_STRUCT_SIZE TF_OFFSET_OF_END(TP_OptimizerConfigs, scoped_allocator_optimization)

/* For each graph: create_func, if there is one; optimize_func, with what that returned; and then destroy_func, which
 * there must be if there is a create_func. The first buffer holds a GraphDef, and the second is empty and takes the new
 * one. Several threads may do this at once. */
typedef struct TP_Optimizer {
  size_t struct_size;
  void *ext;
  void *(*create_func)(void);
  void (*optimize_func)(void *, const TF_Buffer *, const TF_GrapplerItem *, TF_Buffer *, TF_Status *);
  void (*destroy_func)(void *);
} TP_Optimizer;

#define TP_OPTIMIZER_STRUCT_SIZE TF_OFFSET_OF_END(TP_Optimizer, destroy_func)

/* The plug-in sets the device type, and fills in the two structs. Each struct_size must be at least its macro's. Only
 * an optimiser for "CPU" ever runs, and there can be one for each type. */
typedef struct TP_OptimizerRegistrationParams {
  size_t struct_size;
  void *ext;
  int32_t major_version;
  int32_t minor_version;
  int32_t patch_version;
  const char *device_type;
  TP_OptimizerConfigs *optimizer_configs;
  TP_Optimizer *optimizer;
} TP_OptimizerRegistrationParams;

#define TP_OPTIMIZER_REGISTRATION_PARAMS_STRUCT_SIZE TF_OFFSET_OF_END(TP_OptimizerRegistrationParams, optimizer)

/* The plug-in defines this. */
void TF_InitGraph(TP_OptimizerRegistrationParams *params, TF_Status *status);

/* The names of the nodes that are fed, fetched or run, which the new graph must still have. The first function gives
 * their number and their total length. The second puts at most `num_values` of them in `storage`, without NULs. */
TF_CAPI_EXPORT extern void TF_GetNodesToPreserveListSize(const TF_GrapplerItem *item, int *num_values,
                                                         size_t *storage_size, TF_Status *status);
TF_CAPI_EXPORT extern void TF_GetNodesToPreserveList(const TF_GrapplerItem *item, char **values, size_t *lengths,
                                                     int num_values, void *storage, size_t storage_size,
                                                     TF_Status *status);

/* Likewise for the fetches, as "node:index", and then the nodes that are run. */
TF_CAPI_EXPORT extern void TF_GetFetchNodesListSize(const TF_GrapplerItem *item, int *num_values, size_t *storage_size,
                                                    TF_Status *status);
TF_CAPI_EXPORT extern void TF_GetFetchNodesList(const TF_GrapplerItem *item, char **values, size_t *lengths,
                                                int num_values, void *storage, size_t storage_size, TF_Status *status);

/* What is known of the tensors of an item's graph. The item must outlive it. */
typedef struct TF_GraphProperties TF_GraphProperties;

TF_CAPI_EXPORT extern TF_GraphProperties *TF_NewGraphProperties(const TF_GrapplerItem *item);
TF_CAPI_EXPORT extern void TF_DeleteGraphProperties(TF_GraphProperties *graph_properties);

/* Until this, no node has properties. A fed tensor has the shape that the graph declares only if feeds are assumed to
 * be valid. The values that can be included are those of constants, and small ones that follow from them. */
TF_CAPI_EXPORT extern void TF_InferStatically(TF_GraphProperties *graph_properties, TF_Bool assume_valid_feeds,
                                              TF_Bool aggressive_shape_inference, TF_Bool include_input_tensor_values,
                                              TF_Bool include_output_tensor_values, TF_Status *s);

/* The number of a node's inputs or outputs; 0 for a name that the graph lacks. */
TF_CAPI_EXPORT extern void TF_GetInputPropertiesListSize(TF_GraphProperties *graph_properties, const char *name,
                                                         int *num_values, TF_Status *status);
TF_CAPI_EXPORT extern void TF_GetOutputPropertiesListSize(TF_GraphProperties *graph_properties, const char *name,
                                                          int *num_values, TF_Status *status);

/* Fills at most `num_values` empty buffers, each with a serialized OpInfo.TensorProperties. */
TF_CAPI_EXPORT extern void TF_GetInputPropertiesList(TF_GraphProperties *graph_properties, const char *name,
                                                     TF_Buffer **properties, int num_values, TF_Status *status);
TF_CAPI_EXPORT extern void TF_GetOutputPropertiesList(TF_GraphProperties *graph_properties, const char *name,
                                                      TF_Buffer **properties, int num_values, TF_Status *status);

/* The ops, together with the functions of a serialized GraphDef. */
typedef struct TF_FunctionLibraryDefinition TF_FunctionLibraryDefinition;

TF_CAPI_EXPORT extern TF_FunctionLibraryDefinition *TF_NewFunctionLibraryDefinition(const TF_Buffer *graph_buf,
                                                                                    TF_Status *status);
TF_CAPI_EXPORT extern void TF_DeleteFunctionLibraryDefinition(TF_FunctionLibraryDefinition *fn_lib);

/* Fills an empty buffer with the serialized OpDef of a function or an op, or gives TF_NOT_FOUND. */
TF_CAPI_EXPORT extern void TF_LookUpOpDef(TF_FunctionLibraryDefinition *fn_lib, const char *name, TF_Buffer *buf,
                                          TF_Status *s);

#ifdef __cplusplus
}
#endif

#endif /* TENSORFLOW_C_EXPERIMENTAL_GRAPPLER_GRAPPLER_H_ */
