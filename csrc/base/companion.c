#include "base/companion.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static char own_path[PATH_MAX];
static const char *own_folder = "";

/* At load time, as a relative path would mean something else after a chdir. */
__attribute__((constructor)) static void find_own_folder(void) {
  Dl_info own;
  if (dladdr(own_path, &own) && realpath(own.dli_fname, own_path)) own_folder = dirname(own_path);
}

const void *companion_symbol(const char *file_name, const char *symbol) {
  char path[PATH_MAX + NAME_MAX + 1];
  snprintf(path, sizeof path, "%s/%s", own_folder, file_name);
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  return library ? dlsym(library, symbol) : NULL;
}
