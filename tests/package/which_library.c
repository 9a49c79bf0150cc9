/* Prints the file that serves each of two functions, which TensorFlow's wheel keeps in different libraries. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <tensorflow/c/c_api.h>

static void print_file_of(void *function) {
  Dl_info found;
  if (!dladdr(function, &found)) exit(1);
  char *path = realpath(found.dli_fname, NULL);
  puts(path);
  free(path);
}

__attribute__((constructor)) static void print_files(void) {
  print_file_of(TF_NewStatus);
  print_file_of(TF_SessionRun);
}
