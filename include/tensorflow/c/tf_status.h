/* How calls report failure. */
#ifndef TENSORFLOW_C_TF_STATUS_H_
#define TENSORFLOW_C_TF_STATUS_H_

#include "tensorflow/c/c_api_macros.h"
#include "xla/tsl/c/tsl_status.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A code, a message and optional payloads. One status can serve many calls, on one thread at a time. */
typedef struct TSL_Status TF_Status;
typedef TSL_Code TF_Code;

#define TF_OK TSL_OK
#define TF_CANCELLED TSL_CANCELLED
#define TF_UNKNOWN TSL_UNKNOWN
#define TF_INVALID_ARGUMENT TSL_INVALID_ARGUMENT
#define TF_DEADLINE_EXCEEDED TSL_DEADLINE_EXCEEDED
#define TF_NOT_FOUND TSL_NOT_FOUND
#define TF_ALREADY_EXISTS TSL_ALREADY_EXISTS
#define TF_PERMISSION_DENIED TSL_PERMISSION_DENIED
#define TF_RESOURCE_EXHAUSTED TSL_RESOURCE_EXHAUSTED
#define TF_FAILED_PRECONDITION TSL_FAILED_PRECONDITION
#define TF_ABORTED TSL_ABORTED
#define TF_OUT_OF_RANGE TSL_OUT_OF_RANGE
#define TF_UNIMPLEMENTED TSL_UNIMPLEMENTED
#define TF_INTERNAL TSL_INTERNAL
#define TF_UNAVAILABLE TSL_UNAVAILABLE
#define TF_DATA_LOSS TSL_DATA_LOSS
#define TF_UNAUTHENTICATED TSL_UNAUTHENTICATED

#define TF_PayloadVisitor TSL_PayloadVisitor

/* A status that reads TF_OK, or NULL if memory runs out. Free it with TF_DeleteStatus. */
TF_CAPI_EXPORT extern TF_Status *TF_NewStatus(void);

/* NULL is ignored. */
TF_CAPI_EXPORT extern void TF_DeleteStatus(TF_Status *status);

/* Replaces the code and the message, which is copied, and drops the payloads. TF_OK keeps no message. */
TF_CAPI_EXPORT extern void TF_SetStatus(TF_Status *status, TF_Code code, const char *message);

/* Like TF_SetStatus, with the code that suits an errno value (TF_NOT_FOUND for ENOENT, and so on) and a message that
 * starts with context. */
TF_CAPI_EXPORT extern void TF_SetStatusFromIOError(TF_Status *status, int error_code, const char *context);

/* Attaches a copy of value under key, replacing an earlier one. Does nothing to a status that reads TF_OK. */
TF_CAPI_EXPORT extern void TF_SetPayload(TF_Status *status, const char *key, const char *value);

/* Calls visitor once per payload, handing capture through. */
TF_CAPI_EXPORT extern void TF_ForEachPayload(const TF_Status *status, TF_PayloadVisitor visitor, void *capture);

TF_CAPI_EXPORT extern TF_Code TF_GetCode(const TF_Status *status);

/* The message, "" for TF_OK. It belongs to the status and lasts until that is next set or deleted. */
TF_CAPI_EXPORT extern const char *TF_Message(const TF_Status *status);

#ifdef __cplusplus
}
#endif

#endif /* TENSORFLOW_C_TF_STATUS_H_ */
