/* What every fuzz target uses. A target defines `try_input`, which may fail in any way that gives a status. */
#pragma once
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <tensorflow/c/env.h>

#include "api/eager.h"
#include "base/wire.h"
#include "replacement.h"

static void try_input(Slice input);

static TF_Status *status;
static int successes;

static inline bool is_ok(void) {
  CHECK(TF_GetCode(status) == TF_OK || *TF_Message(status), "a failure has no message");
  return TF_GetCode(status) == TF_OK;
}

/* Reads all of a result, so that the sanitizer sees where it lies, and deletes it. NULL is ignored. */
static inline void consume(TF_Tensor *tensor) {
  static volatile char sink;
  if (!tensor) return;
  successes++;
  const char *data = TF_TensorData(tensor);
  if (TF_TensorType(tensor) == TF_STRING) {
    const TF_TString *strings = (const TF_TString *)data;
    for (int64_t i = 0; i < TF_TensorElementCount(tensor); i++) {
      if (TF_StringGetSize(&strings[i]))
        sink += TF_StringGetDataPointer(&strings[i])[TF_StringGetSize(&strings[i]) - 1];
    }
  } else if (TF_DataTypeSize(TF_TensorType(tensor)) && TF_TensorByteSize(tensor)) {
    sink += data[0] + data[TF_TensorByteSize(tensor) - 1];
  }
  TF_DeleteTensor(tensor);
}

static inline void write_file(const char *path, Slice contents) {
  int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  CHECK(file >= 0 && write(file, contents.data, contents.size) == (ssize_t)contents.size && close(file) == 0);
}

/* A valid graph may ask for any amount of work, and small tensors keep it short. This function gives a plan its
 * memory; the sanitizer's own limit, below, bounds the rest. */
enum { LARGEST_TENSOR = 1 << 20 };
int __interceptor_posix_memalign(void **block, size_t alignment, size_t size);
REPLACEMENT int posix_memalign(void **block, size_t alignment, size_t size) {
  return size > LARGEST_TENSOR ? ENOMEM : __interceptor_posix_memalign(block, alignment, size);
}

REPLACEMENT const char *__asan_default_options(void) { return "allocator_may_return_null=1:max_allocation_size_mb=64"; }

static char workspace[PATH_MAX];

static void leave_workspace(void) { rmdir(workspace); }

static void enter_workspace(void) {
  char name[] = "workspace-XXXXXX";
  CHECK(mkdtemp(name) && realpath(name, workspace) && chdir(workspace) == 0);
  atexit(leave_workspace);
}

static void empty_workspace(void) {
  DIR *folder = opendir(workspace);
  for (struct dirent *entry; (entry = readdir(folder));) {
    if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0) continue;
    TF_DeleteRecursively(entry->d_name, &(int64_t){0}, &(int64_t){0}, status);
  }
  closedir(folder);
}

/* Each input begins in an empty folder, so paths on the command line must be absolute. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (!status) {
    status = TF_NewStatus();
    enter_workspace();
  }
  try_input(slice_make(data, size));
  empty_workspace();
  return 0;
}

/* Without libFuzzer, a target replays the files that it is given. Some must get as far as a result. */
__attribute__((weak)) int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    struct stat facts;
    int file = open(argv[i], O_RDONLY);
    CHECK(file >= 0 && fstat(file, &facts) == 0, "%s", argv[i]);
    uint8_t *data = malloc((size_t)facts.st_size);
    CHECK(read(file, data, (size_t)facts.st_size) == facts.st_size && close(file) == 0);
    LLVMFuzzerTestOneInput(data, (size_t)facts.st_size);
    free(data);
  }
  CHECK(successes > 0);
  return 0;
}
