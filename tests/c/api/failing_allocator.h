/* Makes one allocation fail. The library's allocator rests on the three functions replaced here. */
#pragma once
#include <dlfcn.h>
#include <errno.h>

#include "client.h"
#include "replacement.h"

void *__interceptor_realloc(void *block, size_t size);
void *__interceptor_calloc(size_t count, size_t size);
int __interceptor_posix_memalign(void **block, size_t alignment, size_t size);

static _Atomic bool is_counting;
static _Atomic long allocations_left = -1;
static long allocations_spared = -1, refusals;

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

/* Only allocations that are counted can fail. */
static inline void set_counting(bool on) { is_counting = on; }

/* The condition of a loop whose Nth pass fails its Nth allocation. It ends after a pass that made too few. */
static inline bool fail_next_allocation(const char *work) {
  if (allocations_spared < 0 || allocations_left < 0) {
    allocations_left = ++allocations_spared;
    return true;
  }
  CHECK(refusals > 0, "%s", work);
  printf("     %s: %ld allocations failed in turn\n", work, allocations_spared);
  allocations_left = allocations_spared = -1;
  refusals = 0;
  return false;
}

/* Says whether the work succeeded. It may fail only for want of memory. */
static inline bool withstood(TF_Code code) {
  CHECK(code == TF_OK || code == TF_RESOURCE_EXHAUSTED, "allocation %ld: code %d", allocations_spared, code);
  refusals += code != TF_OK;
  return code == TF_OK;
}
