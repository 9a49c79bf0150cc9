/* Shared libraries without code, made in memory, that only have a name or only need others. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

typedef struct {
  void *handle;
  int file; /* Open for as long as the stub is loaded, since the loader knows it by the file's number. */
} StubLibrary;

/* Loads a stub in local scope, and with it the libraries that it needs, which can then use each other's symbols. The
 * soname may be NULL. On failure dlerror has the reason or, if that gives NULL, errno. */
bool stub_library_open(StubLibrary *stub, const char *soname, const char *const *needed, size_t count);

void stub_library_close(StubLibrary *stub);
