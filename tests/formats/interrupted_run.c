/* Runs the node "save" of the GraphDef on stdin, or else loads one SavedModel and saves it as another. Prints each call
 * that changes a file, and exits with the status code.
 *
 * interrupted_run FAULT NUMBER LINKS [SOURCE TARGET]
 *   kill, fail   the call of this number kills the process, or finds the disk full
 *   limit, trap  no file may grow beyond this number of bytes; with trap, trying to is fatal
 *   LINKS is "links", or "copies" for a file system that has no hard links and cannot exchange two names */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <tfc/saving.h>

#include "api/client.h"

static const char *fault;
static long number, calls;
static bool has_links;

static bool goes_ahead(const char *call, const char *path) {
  printf("%s %s\n", call, path);
  fflush(stdout);
  if (calls++ != number) return true;
  if (strcmp(fault, "kill") == 0) raise(SIGKILL);
  errno = ENOSPC;
  return strcmp(fault, "fail") != 0;
}

static const char *path_of(int descriptor) {
  static char path[4096];
  char entry[64];
  snprintf(entry, sizeof entry, "/proc/self/fd/%d", descriptor);
  ssize_t length = readlink(entry, path, sizeof path - 1);
  CHECK(length > 0);
  path[length] = 0;
  return path;
}

#define FORWARD(call, path, ...) \
  (goes_ahead(#call, path) ? ((__typeof__(call) *)dlsym(RTLD_NEXT, #call))(__VA_ARGS__) : -1)

ssize_t write(int descriptor, const void *data, size_t size) {
  return FORWARD(write, path_of(descriptor), descriptor, data, size);
}

int fsync(int descriptor) { return FORWARD(fsync, path_of(descriptor), descriptor); }

int rename(const char *source, const char *target) { return FORWARD(rename, source, source, target); }

int unlink(const char *path) { return FORWARD(unlink, path, path); }

int linkat(int source_folder, const char *source, int target_folder, const char *target, int flags) {
  errno = EPERM;
  return has_links ? FORWARD(linkat, target, source_folder, source, target_folder, target, flags) : -1;
}

int mkdir(const char *path, mode_t mode) { return FORWARD(mkdir, path, path, mode); }

int rmdir(const char *path) { return FORWARD(rmdir, path, path); }

int unlinkat(int folder, const char *path, int flags) { return FORWARD(unlinkat, path, folder, path, flags); }

long syscall(long call, ...) {
  long words[6];
  va_list list;
  va_start(list, call);
  for (size_t i = 0; i < COUNT(words); i++) words[i] = va_arg(list, long);
  va_end(list);
  if (call == __NR_renameat2) {
    errno = EINVAL;
    if (!has_links || !goes_ahead("exchange", (const char *)words[1])) return -1;
  }
  __typeof__(syscall) *original = dlsym(RTLD_NEXT, "syscall");
  return original(call, words[0], words[1], words[2], words[3], words[4], words[5]);
}

int main(int count, char **arguments) {
  static char graph_def[1 << 16];
  CHECK(count == 4 || count == 6);
  fault = arguments[1];
  number = atol(arguments[2]);
  has_links = strcmp(arguments[3], "links") == 0;
  if (strcmp(fault, "limit") == 0 || strcmp(fault, "trap") == 0) {
    signal(SIGXFSZ, strcmp(fault, "trap") == 0 ? SIG_DFL : SIG_IGN);
    CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){number, number}) == 0);
  }

  TF_Status *status = TF_NewStatus();
  if (count == 6) {
    TFC_Model *model = TFC_LoadModel(arguments[4], NULL, status);
    CHECK_OK(status);
    TFC_SaveModel(model, arguments[5], status);
    return TF_GetCode(status);
  }
  TF_Graph *graph = TF_NewGraph();
  TF_Buffer buffer = {graph_def, fread(graph_def, 1, sizeof graph_def, stdin), NULL};
  TF_GraphImportGraphDef(graph, &buffer, TF_NewImportGraphDefOptions(), status);
  CHECK_OK(status);
  const TF_Operation *save = TF_GraphOperationByName(graph, "save");
  TF_SessionRun(new_session(graph), NULL, NULL, NULL, 0, NULL, NULL, 0, &save, 1, NULL, status);
  return TF_GetCode(status);
}
