#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

#include "base/memory_limit.h"

/* More than any address space holds. Refusing it here keeps callers' rounding and headers from wrapping around. */
static const size_t LARGEST_BLOCK = (size_t)1 << 47;

/* Smaller blocks are not worth the system calls that find the limit. */
enum { LEAST_CHECKED_BLOCK = 256 << 20 };

size_t memory_limit(void) {
  struct sysinfo machine;
  struct rlimit address_space;
  size_t limit = LARGEST_BLOCK - 1;
  if (sysinfo(&machine) == 0) limit = size_min(limit, (machine.totalram + machine.totalswap) * machine.mem_unit);
  return getrlimit(RLIMIT_AS, &address_space) == 0 ? size_min(limit, address_space.rlim_cur) : limit;
}

static bool may_fit(size_t size) { return size < LEAST_CHECKED_BLOCK || size <= memory_limit(); }

/* Up to this size, glibc's malloc has a cache for each thread, which its calloc passes over. */
enum { LARGEST_CACHED_BLOCK = 1024 };

void *memory_alloc(size_t size) { return memory_resize(NULL, size); }

void *memory_alloc_zeroed(size_t count, size_t item_size) {
  size_t size = saturating_mul(count, item_size);
  if (size > LARGEST_CACHED_BLOCK) return may_fit(size) ? calloc(size, 1) : NULL;
  void *block = memory_alloc(size);
  __asm__("" : "+r"(block)); /* Or the compiler would make a calloc of this. */
  return block ? memset(block, 0, size) : NULL;
}

void *memory_alloc_aligned(size_t size) {
  void *block;
  return may_fit(size) && posix_memalign(&block, MEMORY_ALIGNMENT, size ? size : 1) == 0 ? block : NULL;
}

void *memory_resize(void *block, size_t size) { return may_fit(size) ? realloc(block, size ? size : 1) : NULL; }

void memory_prefault(void *start, size_t size) {
  enum { PAGE = 4096, LEAST_SIZE = 4 * PAGE, POPULATE_WRITE = 23 }; /* The last is newer than some C libraries. */
  size_t offset = (uintptr_t)start % PAGE;
  if (size >= LEAST_SIZE) madvise((char *)start - offset, size + offset, POPULATE_WRITE);
}

void memory_free(void *block) { free(block); }
