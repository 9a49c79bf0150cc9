/* Keeping a graph's ops away from files. SECURITY.md says what this protects, and what it does not. */
#ifndef TFC_CONFINEMENT_H_
#define TFC_CONFINEMENT_H_

#include "tfc/tfc.h"

#ifdef __cplusplus
extern "C" {
#endif

/* In whatever is made with these options, an op that would read, write or remove a file outside the folder fails with
 * TF_PERMISSION_DENIED. That includes the ops that loading a SavedModel runs. Links count as where they lead.
 *
 * The folder must exist, and is resolved now. NULL stands for the folder of the SavedModel that is loaded with the
 * options; for any other session, and for a context, it allows no file at all. Another call replaces the folder.
 * Nothing lifts the confinement, not even TF_SetConfig or TFE_ContextOptionsSetConfig. A call that fails changes
 * nothing. */
TF_CAPI_EXPORT extern void TFC_SessionOptionsConfineFiles(TF_SessionOptions *options, const char *folder,
                                                          TF_Status *status);
TF_CAPI_EXPORT extern void TFC_ContextOptionsConfineFiles(TFE_ContextOptions *options, const char *folder,
                                                          TF_Status *status);

#ifdef __cplusplus
}
#endif

#endif /* TFC_CONFINEMENT_H_ */
