/* Files, clocks, threads and shared libraries. Paths are those of the local file system, never URLs. */
#ifndef TENSORFLOW_C_ENV_H_
#define TENSORFLOW_C_ENV_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_file_statistics.h"
#include "tensorflow/c/tf_status.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_WritableFileHandle TF_WritableFileHandle;
typedef struct TF_StringStream TF_StringStream;
typedef struct TF_Thread TF_Thread;

/* A size of 0 leaves the choice to the system. */
typedef struct TF_ThreadOptions {
  size_t stack_size;
  size_t guard_size;
  int numa_node; /* Ignored. */
} TF_ThreadOptions;

/* Makes one directory, and none above it. TF_ALREADY_EXISTS if the path is taken. */
TF_CAPI_EXPORT extern void TF_CreateDir(const char *dirname, TF_Status *status);

/* TF_FAILED_PRECONDITION unless it is empty. */
TF_CAPI_EXPORT extern void TF_DeleteDir(const char *dirname, TF_Status *status);

TF_CAPI_EXPORT extern void TF_DeleteFile(const char *filename, TF_Status *status);

/* Removes all that it can of a tree, counts what it could not, and reports the first failure. A symbolic link is
 * removed, never followed. An absent path gives TF_NOT_FOUND and counts as one directory. Either count may be NULL. */
TF_CAPI_EXPORT extern void TF_DeleteRecursively(const char *dirname, int64_t *undeleted_file_count,
                                                int64_t *undeleted_dir_count, TF_Status *status);

/* Follows symbolic links. On failure *stats stays as it was. */
TF_CAPI_EXPORT extern void TF_FileStat(const char *filename, TF_FileStatistics *stats, TF_Status *status);

/* Makes the file, or empties it. The caller owns *handle, which is NULL on failure. */
TF_CAPI_EXPORT extern void TF_NewWritableFile(const char *filename, TF_WritableFileHandle **handle, TF_Status *status);

/* Hands the bytes to the operating system at once, so flushing finds nothing left to do. */
TF_CAPI_EXPORT extern void TF_AppendWritableFile(TF_WritableFileHandle *handle, const char *data, size_t length,
                                                 TF_Status *status);
TF_CAPI_EXPORT extern void TF_FlushWritableFile(TF_WritableFileHandle *handle, TF_Status *status);

/* Returns once the contents are on the disk. */
TF_CAPI_EXPORT extern void TF_SyncWritableFile(TF_WritableFileHandle *handle, TF_Status *status);

/* Frees the handle, even if it fails. */
TF_CAPI_EXPORT extern void TF_CloseWritableFile(TF_WritableFileHandle *handle, TF_Status *status);

/* The names in a directory, but for "." and "..", in no order. The caller owns the stream, even after a failure, when
 * it is empty. */
TF_CAPI_EXPORT extern TF_StringStream *TF_GetChildren(const char *filename, TF_Status *status);

/* A stream, which the caller owns, of the first writable directory among $TEST_TMPDIR, $TMPDIR, $TMP and /tmp, with a
 * slash at its end. */
TF_CAPI_EXPORT extern TF_StringStream *TF_GetLocalTempDirectories(void);

/* Gives the next string, which the stream owns. At the end, gives NULL and returns false. A NULL stream is empty. */
TF_CAPI_EXPORT extern bool TF_StringStreamNext(TF_StringStream *list, const char **result);

/* Frees the stream and its strings. */
TF_CAPI_EXPORT extern void TF_StringStreamDone(TF_StringStream *list);

/* Makes an empty file in that directory, named to end in a dot and the extension unless that is empty. The caller
 * removes the file and passes the path to free. NULL on failure. */
TF_CAPI_EXPORT extern char *TF_GetTempFileName(const char *extension);

/* The time since the start of 1970, in UTC. */
TF_CAPI_EXPORT extern uint64_t TF_NowNanos(void);
TF_CAPI_EXPORT extern uint64_t TF_NowMicros(void);
TF_CAPI_EXPORT extern uint64_t TF_NowSeconds(void);

TF_CAPI_EXPORT extern void TF_DefaultThreadOptions(TF_ThreadOptions *options);

/* Calls work_func(param) on a new thread, which the caller must join. NULL if it cannot be started. */
TF_CAPI_EXPORT extern TF_Thread *TF_StartThread(const TF_ThreadOptions *options, const char *thread_name,
                                                void (*work_func)(void *), void *param);

/* Waits for the thread to end, and frees it. */
TF_CAPI_EXPORT extern void TF_JoinThread(TF_Thread *thread);

/* The handle is dlopen's, and the library stays loaded. These two give NULL and TF_NOT_FOUND on failure. */
TF_CAPI_EXPORT extern void *TF_LoadSharedLibrary(const char *library_filename, TF_Status *status);
TF_CAPI_EXPORT extern void *TF_GetSymbolFromLibrary(void *handle, const char *symbol_name, TF_Status *status);

#ifdef __cplusplus
}
#endif

#endif /* TENSORFLOW_C_ENV_H_ */
