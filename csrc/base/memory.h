/* The one allocator of the library, and size arithmetic that cannot overflow unnoticed. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MEMORY_ALIGNMENT = 64 };

/* Each returns NULL only on failure, never for a size of zero. All are released with memory_free. */
void *memory_alloc(size_t size);
void *memory_alloc_zeroed(size_t count, size_t item_size);
void *memory_alloc_aligned(size_t size);
void *memory_resize(void *block, size_t size);
void memory_free(void *block);

/* A hint that all of this is about to be written, which lets the kernel map its pages in one go. */
void memory_prefault(void *start, size_t size);

static inline size_t align_up(size_t size, size_t multiple) { return (size + multiple - 1) / multiple * multiple; }
static inline size_t divide_up(size_t size, size_t divisor) { return (size + divisor - 1) / divisor; }
static inline size_t size_min(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t size_max(size_t a, size_t b) { return a > b ? a : b; }

/* False on overflow. */
static inline bool checked_mul(int64_t a, int64_t b, int64_t *result) { return !__builtin_mul_overflow(a, b, result); }
static inline bool checked_add(int64_t a, int64_t b, int64_t *result) { return !__builtin_add_overflow(a, b, result); }

/* SIZE_MAX on overflow, which no allocation can satisfy. */
static inline size_t saturating_mul(size_t a, size_t b) {
  size_t result;
  return __builtin_mul_overflow(a, b, &result) ? SIZE_MAX : result;
}
static inline size_t saturating_add(size_t a, size_t b) { return a + b < a ? SIZE_MAX : a + b; }
