/* What tfc adds to the TensorFlow C API. A function with a status reports a NULL or out-of-range argument there; one
 * without gives NULL, 0 or -1. The status itself must not be NULL. */
#ifndef TFC_TFC_H_
#define TFC_TFC_H_

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

/* tfc's own version, as a static string. TF_Version gives the TensorFlow release that it stands in for. */
TF_CAPI_EXPORT extern const char *TFC_Version(void);

/* The set of kernels in use, as a static string: "avx512", "avx2", "neon" or "portable". */
TF_CAPI_EXPORT extern const char *TFC_InstructionSet(void);

/* A static string such as "float32", or "invalid" for a number that names no type. */
TF_CAPI_EXPORT extern const char *TFC_DataTypeName(TF_DataType dtype);

/* Threads */

/* The most threads that one run or op uses, counting the caller's: with 1, computing starts no thread. 0 is the
 * default, which is also the upper limit: TFC_NUM_THREADS, or else the cores that the process may use. A later
 * TF_SetConfig or TFE_ContextOptionsSetConfig replaces the number. */
TF_CAPI_EXPORT extern void TFC_SessionOptionsSetThreads(TF_SessionOptions *options, int threads, TF_Status *status);
TF_CAPI_EXPORT extern void TFC_ContextOptionsSetThreads(TFE_ContextOptions *options, int threads, TF_Status *status);

/* Models */

/* A session with its signatures. Any number of threads may inspect and run it at once. */
typedef struct TFC_Model TFC_Model;

/* One way to run a model, and one of its inputs or outputs. They and their strings last as long as the model. */
typedef struct TFC_Signature TFC_Signature;
typedef struct TFC_TensorSpec TFC_TensorSpec;

/* Loads a SavedModel's only graph, or else the one tagged "serve". The options may be NULL. */
TF_CAPI_EXPORT extern TFC_Model *TFC_LoadModel(const char *export_dir, const TF_SessionOptions *options,
                                               TF_Status *status);

/* Takes what TF_LoadSessionFromSavedModel gave. The session stays the caller's, and must outlive the model; the buffer
 * need not. TF_DATA_LOSS if the buffer is damaged. */
TF_CAPI_EXPORT extern TFC_Model *TFC_ModelFromSession(TF_Session *session, const TF_Buffer *meta_graph_def,
                                                      TF_Status *status);

/* No run may be in progress. Tensors that runs returned stay valid. */
TF_CAPI_EXPORT extern void TFC_DeleteModel(TFC_Model *model);

/* For use with the rest of the API. After TFC_LoadModel they are the model's: do not delete them. */
TF_CAPI_EXPORT extern TF_Session *TFC_ModelSession(const TFC_Model *model);
TF_CAPI_EXPORT extern TF_Graph *TFC_ModelGraph(const TFC_Model *model);

/* Runs the signature with this key. A NULL key means the default one: the only signature, or else "serving_default".
 *
 * Each value goes with the name at its index. Inputs must have the signature's dtypes and shapes, and only those with a
 * default may be left out; they stay the caller's. Any of the outputs may be asked for. In place of either array of
 * names, NULL means all of them in the signature's order.
 *
 * The caller deletes the outputs. After a failure they are all NULL. */
TF_CAPI_EXPORT extern void TFC_ModelRun(TFC_Model *model, const char *signature_key, const char *const *input_names,
                                        TF_Tensor *const *input_values, int ninputs, const char *const *output_names,
                                        TF_Tensor **output_values, int noutputs, TF_Status *status);

/* Runs a default signature that needs one input and has one output, which the caller deletes. NULL on failure. */
TF_CAPI_EXPORT extern TF_Tensor *TFC_ModelCall(TFC_Model *model, TF_Tensor *input, TF_Status *status);

/* Signatures are in the order that strcmp gives their keys. The loader's own, such as "__saved_model_init_op", are left
 * out. A NULL key means the default one; for an unknown key, TF_NOT_FOUND lists those that there are. */
TF_CAPI_EXPORT extern int TFC_ModelNumSignatures(const TFC_Model *model);
TF_CAPI_EXPORT extern const TFC_Signature *TFC_ModelSignature(const TFC_Model *model, int index, TF_Status *status);
TF_CAPI_EXPORT extern const TFC_Signature *TFC_ModelSignatureByKey(const TFC_Model *model, const char *signature_key,
                                                                   TF_Status *status);

/* Inputs and outputs are in the order that strcmp gives their names. */
TF_CAPI_EXPORT extern const char *TFC_SignatureKey(const TFC_Signature *signature);
TF_CAPI_EXPORT extern int TFC_SignatureNumInputs(const TFC_Signature *signature);
TF_CAPI_EXPORT extern int TFC_SignatureNumOutputs(const TFC_Signature *signature);
TF_CAPI_EXPORT extern const TFC_TensorSpec *TFC_SignatureInput(const TFC_Signature *signature, int index,
                                                               TF_Status *status);
TF_CAPI_EXPORT extern const TFC_TensorSpec *TFC_SignatureOutput(const TFC_Signature *signature, int index,
                                                                TF_Status *status);

TF_CAPI_EXPORT extern const char *TFC_TensorSpecName(const TFC_TensorSpec *spec);

/* 0 if the model does not say, as for a ragged value. */
TF_CAPI_EXPORT extern TF_DataType TFC_TensorSpecType(const TFC_TensorSpec *spec);

/* -1 stands for an unknown rank or size. */
TF_CAPI_EXPORT extern int TFC_TensorSpecNumDims(const TFC_TensorSpec *spec);
TF_CAPI_EXPORT extern int64_t TFC_TensorSpecDim(const TFC_TensorSpec *spec, int dim_index);

/* Whether it is an input that a run may leave out. */
TF_CAPI_EXPORT extern bool TFC_TensorSpecHasDefault(const TFC_TensorSpec *spec);

/* Whether it is a sparse, ragged or other value made of several tensors. A run that involves one gives
 * TF_UNIMPLEMENTED and the names of those tensors, which TF_SessionRun can feed and fetch. */
TF_CAPI_EXPORT extern bool TFC_TensorSpecIsComposite(const TFC_TensorSpec *spec);

/* Its place in the model's graph, for TF_SessionRun. Fails for a composite, and for a tensor that the graph lacks. */
TF_CAPI_EXPORT extern TF_Output TFC_TensorSpecGraphOutput(const TFC_TensorSpec *spec, TF_Status *status);

#ifdef __cplusplus
}
#endif

#endif /* TFC_TFC_H_ */
