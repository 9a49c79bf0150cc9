/* Writing SavedModels. docs/saving.md has an example, and says what an interrupted save leaves.
 *
 * Other threads may go on running the session: each variable is saved as it was at one moment. The graph is not
 * changed. Missing folders are made. One that exists must be empty or hold a SavedModel, which is replaced in one step;
 * its other files are kept. */
#ifndef TFC_SAVING_H_
#define TFC_SAVING_H_

#include "tfc/tfc.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TFC_NamedOutput {
  const char *name;
  TF_Output output;
} TFC_NamedOutput;

/* One way to run a saved graph. A NULL key means "serving_default". */
typedef struct TFC_SignatureDefinition {
  const char *key;
  const TFC_NamedOutput *inputs;
  int num_inputs;
  const TFC_NamedOutput *outputs;
  int num_outputs;
} TFC_SignatureDefinition;

/* Saves the whole graph, with the contents of its variables and lookup tables. No tags means "serve". Variables and
 * tables that were never initialised are left so, unless a signature depends on one: that is TF_FAILED_PRECONDITION.
 *
 * Given no signatures, a session that was loaded from a SavedModel is saved as by TFC_SaveModel, with these tags if
 * there are any. */
TF_CAPI_EXPORT extern void TFC_SaveSession(TF_Session *session, const char *export_dir,
                                           const TFC_SignatureDefinition *signatures, int num_signatures,
                                           const char *const *tags, int num_tags, TF_Status *status);

/* Saves the model as it was loaded, with its tags, signatures and assets, but with the current values of the variables
 * that its own saver covers. Operations that were added since are left out. */
TF_CAPI_EXPORT extern void TFC_SaveModel(TFC_Model *model, const char *export_dir, TF_Status *status);

#ifdef __cplusplus
}
#endif

#endif /* TFC_SAVING_H_ */
