/* Many small allocations that end together. A zeroed Arena is empty and valid. */
#pragma once
#include <stddef.h>

#include "base/slice.h"

typedef struct ArenaBlock ArenaBlock;

typedef struct {
  ArenaBlock *blocks;
  char *next;
  size_t available, next_block_size, size;
} Arena;

static inline Arena arena_empty(void) { return (Arena){0}; }

/* Zeroed and 8-byte aligned. NULL only on failure. */
void *arena_alloc(Arena *arena, size_t count, size_t item_size);

/* A copy followed by a NUL. NULL on failure. */
char *arena_copy(Arena *arena, Slice bytes);

/* Hands everything in `source` over to `arena`, leaving `source` empty. Cannot fail. */
void arena_adopt(Arena *arena, Arena *source);

/* The bytes that it holds. */
static inline size_t arena_size(const Arena *arena) { return arena->size; }

void arena_free(Arena *arena);
