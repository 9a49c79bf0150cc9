/* Many small allocations that end together. A zeroed Arena is empty and valid. */
#pragma once
#include <stddef.h>

#include "base/memory.h"
#include "base/slice.h"

typedef struct ArenaBlock ArenaBlock;

typedef struct {
  ArenaBlock *blocks;
  char *next;
  size_t available, next_block_size, size;
} Arena;

static inline Arena arena_empty(void) { return (Arena){0}; }

/* An empty one that first uses the caller's 8-byte aligned memory, and so must not be adopted or moved away from it. */
static inline Arena arena_over(void *memory, size_t size) { return (Arena){.next = memory, .available = size & -8}; }

void *arena_reserve_in_new_block(Arena *arena, size_t size);

/* Not zeroed. */
static inline void *arena_reserve(Arena *arena, size_t size) {
  if (size >= arena->available) return arena_reserve_in_new_block(arena, size);
  size = align_up(size_max(size, 1), 8);
  arena->next += size;
  arena->available -= size;
  return arena->next - size;
}

/* Zeroed and 8-byte aligned. NULL only on failure. */
static inline void *arena_alloc(Arena *arena, size_t count, size_t item_size) {
  size_t size = saturating_mul(count, item_size);
  void *items = arena_reserve(arena, size);
  return items ? memset(items, 0, size) : NULL;
}

/* A copy followed by a NUL. NULL on failure. */
char *arena_copy(Arena *arena, Slice bytes);

/* Hands everything in `source` over to `arena`, leaving `source` empty. Cannot fail. */
void arena_adopt(Arena *arena, Arena *source);

/* The bytes that it holds. */
static inline size_t arena_size(const Arena *arena) { return arena->size; }

void arena_free_blocks(ArenaBlock *block);

static inline void arena_free(Arena *arena) {
  if (arena->blocks) arena_free_blocks(arena->blocks);
  *arena = arena_empty();
}
