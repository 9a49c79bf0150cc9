/* More for kernels: variables, references and lists of tensors.
 *
 * Variables may be reached only on the thread that compute_func was called on. tfc copies tensors itself, so it never
 * calls a copyFunc, which may be NULL, and it needs no hints about sparseness, variants or locks. */
#ifndef TENSORFLOW_C_KERNELS_EXPERIMENTAL_H_
#define TENSORFLOW_C_KERNELS_EXPERIMENTAL_H_

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/kernels.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_VariableInputLockHolder TF_VariableInputLockHolder;
typedef struct TF_CoordinationServiceAgent TF_CoordinationServiceAgent;

/* For an argument that is one tensor. */
TF_CAPI_EXPORT extern void TF_GetInputByName(TF_OpKernelContext *ctx, const char *inputName, TF_Tensor **tensor,
                                             TF_Status *status);

/* TF_INVALID_ARGUMENT unless num_dims is the shape's rank, which TF_OpKernelConstruction_GetAttrSize gives. */
TF_CAPI_EXPORT extern void TF_OpKernelConstruction_GetAttrTensorShape(TF_OpKernelConstruction *ctx,
                                                                      const char *attr_name, int64_t *dims,
                                                                      size_t num_dims, TF_Status *status);

/* ---- Variables ---- */

/* Gives the variable at one input the value of another. With validate_shape, its shape may not change. */
TF_CAPI_EXPORT extern void TF_AssignVariable(
    TF_OpKernelContext *ctx, int input_index, int value_index, bool validate_shape,
    void (*copyFunc)(TF_OpKernelContext *ctx, TF_Tensor *source, TF_Tensor *dest), TF_Status *status);

/* Has updateFunc change the variable's elements in place, under its lock. The value must have the variable's dtype and
 * shape. updateFunc gets Op as it is, and deletes both tensors. */
TF_CAPI_EXPORT extern void TF_AssignUpdateVariable(
    TF_OpKernelContext *ctx, int input_index, int value_index, int Op, int isVariantType,
    void (*copyFunc)(TF_OpKernelContext *ctx, TF_Tensor *source, TF_Tensor *dest),
    void (*updateFunc)(TF_OpKernelContext *ctx, TF_Tensor *tensor, TF_Tensor *value, int Op), TF_Status *status);

/* Locks every variable among the op's inputs, in an order that cannot deadlock. */
TF_CAPI_EXPORT extern void TF_MaybeLockVariableInputMutexesInOrder(
    TF_OpKernelContext *ctx, bool do_lock, bool sparse, const int *const inputs, size_t len,
    void (*copyFunc)(TF_OpKernelContext *ctx, TF_Tensor *source, TF_Tensor *dest),
    TF_VariableInputLockHolder **lockHolder, TF_Status *status);

/* Frees the holder. If the kernel still has one of the variables' tensors, they stay locked until the op ends. */
TF_CAPI_EXPORT extern void TF_ReleaseVariableInputLockHolder(TF_VariableInputLockHolder *lockHolder);

/* The variable's own elements, which the kernel may change until the op ends. Values that were read earlier are not
 * affected. This takes the locks too, if need be. TF_NOT_FOUND if the variable has no value. */
TF_CAPI_EXPORT extern void TF_GetInputTensorFromVariable(
    TF_OpKernelContext *ctx, int input, bool lock_held, bool isVariantType, bool sparse,
    void (*copyFunc)(TF_OpKernelContext *ctx, TF_Tensor *source, TF_Tensor *dest), TF_Tensor **out, TF_Status *status);

/* ---- TF1's references, which exist only in a session's own graph ---- */

TF_CAPI_EXPORT extern bool TF_IsRefInput(TF_OpKernelContext *ctx, int i, TF_Status *status);

/* Fails the run unless both are references of one dtype. */
TF_CAPI_EXPORT extern void TF_OpKernelContext_ForwardRefInputToRefOutput(TF_OpKernelContext *ctx, int32_t input_index,
                                                                         int32_t output_index);

/* Assigns, and forwards the reference. */
TF_CAPI_EXPORT extern void TF_AssignRefVariable(TF_OpKernelContext *ctx, int input_ref_index, int output_ref_index,
                                                int value_index, bool use_locking, bool validate_shape,
                                                void (*copyFunc)(TF_OpKernelContext *ctx, TF_Tensor *source,
                                                                 TF_Tensor *dest),
                                                TF_Status *status);

/* Sets output 0 to a new variable. plugin_allocator, unless it is NULL, gets its first value, of zeros, to fill or to
 * replace by TF_TensorBitcastFrom, but not to delete. */
TF_CAPI_EXPORT extern void TF_TemporaryVariable(TF_OpKernelContext *ctx, TF_DataType dtype, const int64_t *dims,
                                                int num_dims, TF_StringView *var_name,
                                                void (*plugin_allocator)(TF_OpKernelContext *, TF_Tensor *, TF_DataType,
                                                                         const int64_t *, int, TF_Status *),
                                                TF_Status *tf_status);

/* Moves the value of such a variable to output 0. TF_NOT_FOUND if it has another name. */
TF_CAPI_EXPORT extern void TF_DestroyTemporaryVariable(TF_OpKernelContext *ctx, const int index,
                                                       TF_StringView *var_name, TF_Status *tf_status);

/* ---- Variants that hold lists of tensors. The function fills `out` for one item, and deletes what it gets. ---- */

/* Sets output 0 to the sum of all inputs. */
TF_CAPI_EXPORT extern void TF_AddNVariant(TF_OpKernelContext *ctx,
                                          void (*binary_add_func)(TF_OpKernelContext *ctx, TF_Tensor *a, TF_Tensor *b,
                                                                  TF_Tensor *out),
                                          TF_Status *status);

/* Sets output 0 to a list like input 0. */
TF_CAPI_EXPORT extern void TF_ZerosLikeVariant(TF_OpKernelContext *ctx,
                                               void (*zeros_like_func)(TF_OpKernelContext *ctx, TF_Tensor *input,
                                                                       TF_Tensor *out),
                                               TF_Status *status);

#ifdef __cplusplus
}
#endif

#endif /* TENSORFLOW_C_KERNELS_EXPERIMENTAL_H_ */
