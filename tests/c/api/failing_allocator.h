/* Makes one allocation fail. The library's allocator rests on the three functions replaced here. */
#pragma once
#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

void *__interceptor_realloc(void *block, size_t size);
void *__interceptor_calloc(size_t count, size_t size);
int __interceptor_posix_memalign(void **block, size_t alignment, size_t size);

static _Atomic bool is_counting;
static _Atomic long allocations_left;

/* The sanitizer allocates before it is ready to check anything. */
#define REPLACEMENT __attribute__((visibility("default"), no_sanitize("address", "undefined")))

/* Other callers are spared, since the sanitizer cannot start a thread without memory. */
REPLACEMENT bool fails_for(void *caller) {
  Dl_info found;
  return is_counting && dladdr(caller, &found) && strstr(found.dli_fname, "libtfc") && allocations_left-- == 0;
}

#define FAILS_NOW fails_for(__builtin_return_address(0))

REPLACEMENT void *realloc(void *block, size_t size) { return FAILS_NOW ? NULL : __interceptor_realloc(block, size); }

REPLACEMENT void *calloc(size_t count, size_t size) { return FAILS_NOW ? NULL : __interceptor_calloc(count, size); }

REPLACEMENT int posix_memalign(void **block, size_t alignment, size_t size) {
  return FAILS_NOW ? ENOMEM : __interceptor_posix_memalign(block, alignment, size);
}

static void set_counting(bool on) { is_counting = on; }
