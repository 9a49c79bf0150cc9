#include "base/memory.h"

#include <stdlib.h>

/* More than any address space holds. Refusing it here keeps callers' rounding and headers from wrapping around. */
static const size_t LARGEST_BLOCK = (size_t)1 << 47;

void *memory_alloc(size_t size) { return memory_resize(NULL, size); }

void *memory_alloc_zeroed(size_t count, size_t item_size) {
  size_t size = saturating_mul(count, item_size);
  return size < LARGEST_BLOCK ? calloc(size ? size : 1, 1) : NULL;
}

void *memory_alloc_aligned(size_t size) {
  void *block;
  return size < LARGEST_BLOCK && posix_memalign(&block, MEMORY_ALIGNMENT, size ? size : 1) == 0 ? block : NULL;
}

void *memory_resize(void *block, size_t size) { return size < LARGEST_BLOCK ? realloc(block, size ? size : 1) : NULL; }

void memory_free(void *block) { free(block); }
