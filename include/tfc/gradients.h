/* Derivatives, of graphs and of eager ops. docs/gradients.md explains them.
 *
 * The gradient of a resource handle is that of its variable's value. A gradient may be sparse, as that of a gather is:
 * then it holds only some rows, and an int64 vector says which. A row that is listed more than once gets the sum.
 *
 * Every handle that these functions give is the caller's to delete. A tape or an accumulator serves one thread at a
 * time, and sees the ops that this thread executes in its context. */
#ifndef TFC_GRADIENTS_H_
#define TFC_GRADIENTS_H_

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Graphs */

/* As TF_AddGradientsWithPrefix, but any source that the targets do not depend on gets a gradient whose operation is
 * NULL. With an array of `rows`, gradients may be sparse; the rows of a dense one have a NULL operation. */
TF_CAPI_EXPORT extern void TFC_AddGradients(TF_Graph *graph, const char *prefix, const TF_Output *targets,
                                            const TF_Output *output_gradients, int num_targets,
                                            const TF_Output *sources, TF_Output *gradients, TF_Output *rows,
                                            int num_sources, TF_Status *status);

/* Reverse mode */

typedef struct TFC_Tape TFC_Tape;

/* A persistent tape can be asked for gradients more than once. One that watches variables does so whenever an op reads
 * a trainable one. */
TF_CAPI_EXPORT extern TFC_Tape *TFC_NewTape(TFE_Context *ctx, bool is_persistent, bool watches_variables,
                                            TF_Status *status);

/* Also stops it, if this thread started it. */
TF_CAPI_EXPORT extern void TFC_DeleteTape(TFC_Tape *tape);

/* Between these two it records the ops that depend on what it watches. It can be started again. */
TF_CAPI_EXPORT extern void TFC_TapeStart(TFC_Tape *tape, TF_Status *status);
TF_CAPI_EXPORT extern void TFC_TapeStop(TFC_Tape *tape, TF_Status *status);

/* Forgets all that it has watched and recorded, and makes it usable again after gradients. */
TF_CAPI_EXPORT extern void TFC_TapeReset(TFC_Tape *tape);

/* Ignores a tensor of a dtype that has no gradients, such as an integer. */
TF_CAPI_EXPORT extern void TFC_TapeWatch(TFC_Tape *tape, TFE_TensorHandle *tensor, TF_Status *status);

/* The resource handles that it watches, in the order in which it began to. NULL for an index out of range. */
TF_CAPI_EXPORT extern int TFC_TapeNumWatchedVariables(const TFC_Tape *tape);
TF_CAPI_EXPORT extern TFE_TensorHandle *TFC_TapeWatchedVariable(const TFC_Tape *tape, int index);

/* The gradient of the sum of the targets with respect to each source, or NULL where there is no connection. Each target
 * is weighted by its output gradient; the array, or any entry, may be NULL for ones. With an array of `rows`, gradients
 * may be sparse; the rows of a dense one are NULL. After a failure they are all NULL.
 *
 * A tape that is not persistent stops recording, and frees each value as soon as it has been used. */
TF_CAPI_EXPORT extern void TFC_TapeGradient(TFC_Tape *tape, TFE_TensorHandle *const *targets,
                                            TFE_TensorHandle *const *output_gradients, int num_targets,
                                            TFE_TensorHandle *const *sources, TFE_TensorHandle **gradients,
                                            TFE_TensorHandle **rows, int num_sources, TF_Status *status);

/* Whether tapes watch the variable, when it is read through this handle, without being asked to. At first they do. */
TF_CAPI_EXPORT extern void TFC_TensorHandleSetTrainable(TFE_TensorHandle *variable, bool is_trainable,
                                                        TF_Status *status);

/* Whether a tape or an accumulator of this thread would follow an op on these inputs. */
TF_CAPI_EXPORT extern bool TFC_IsRecording(TFE_Context *ctx, TFE_TensorHandle *const *inputs, int num_inputs);

/* Custom gradients */

/* Borrows the gradients of the outputs, which are NULL only for dtypes that have none. Sets those of the inputs to new
 * handles, or leaves them NULL for no gradient. It computes with TFE_Execute, and fails by setting the status. */
typedef void (*TFC_GradientFunction)(void *data, TFE_TensorHandle *const *output_gradients, int num_outputs,
                                     TFE_TensorHandle **input_gradients, int num_inputs, TF_Status *status);

/* Sets each output to a new handle with the value of its result. To tapes and accumulators, the outputs depend on the
 * inputs as the function says, however the results were computed. `delete_data` may be NULL; otherwise it is called
 * once, when nothing needs the function any more, even after a failure. */
TF_CAPI_EXPORT extern void TFC_ApplyCustomGradient(TFE_Context *ctx, TFE_TensorHandle *const *inputs, int num_inputs,
                                                   TFE_TensorHandle *const *results, TFE_TensorHandle **outputs,
                                                   int num_outputs, TFC_GradientFunction function, void *data,
                                                   void (*delete_data)(void *data), TF_Status *status);

/* Forward mode */

typedef struct TFC_ForwardAccumulator TFC_ForwardAccumulator;

TF_CAPI_EXPORT extern TFC_ForwardAccumulator *TFC_NewForwardAccumulator(TFE_Context *ctx, TF_Status *status);

/* Also stops it, if this thread started it. */
TF_CAPI_EXPORT extern void TFC_DeleteForwardAccumulator(TFC_ForwardAccumulator *accumulator);

/* Between these two, each op also computes the tangents of its outputs, and fails if it cannot. Only the tapes and
 * accumulators that were started before this one see that work. */
TF_CAPI_EXPORT extern void TFC_ForwardAccumulatorStart(TFC_ForwardAccumulator *accumulator, TF_Status *status);
TF_CAPI_EXPORT extern void TFC_ForwardAccumulatorStop(TFC_ForwardAccumulator *accumulator, TF_Status *status);

/* The tangent has the dtype and the shape of the tensor or the variable. A second one is added to the first. */
TF_CAPI_EXPORT extern void TFC_ForwardAccumulatorWatch(TFC_ForwardAccumulator *accumulator, TFE_TensorHandle *primal,
                                                       TFE_TensorHandle *tangent, TF_Status *status);

/* The tensor's Jacobian with respect to the primals, times their tangents. NULL if there is no connection. */
TF_CAPI_EXPORT extern TFE_TensorHandle *TFC_ForwardAccumulatorJVP(const TFC_ForwardAccumulator *accumulator,
                                                                  TFE_TensorHandle *tensor, TF_Status *status);

/* Ops */

typedef enum TFC_GradientKind {
  TFC_GRADIENT_UNKNOWN = 0, /* There is no rule. An op whose outputs or inputs cannot be floats needs none. */
  TFC_GRADIENT_DEFINED = 1,
  TFC_GRADIENT_ZERO = 2,   /* Its outputs count as constants. */
  TFC_GRADIENT_REFUSED = 3 /* Asking for a gradient through it gives TF_NOT_FOUND. */
} TFC_GradientKind;

TF_CAPI_EXPORT extern TFC_GradientKind TFC_OpGradientKind(const char *op_name);

/* Why the gradient is zero or refused, as a static string. NULL for the other kinds. */
TF_CAPI_EXPORT extern const char *TFC_OpGradientReason(const char *op_name);

#ifdef __cplusplus
}
#endif

#endif /* TFC_GRADIENTS_H_ */
