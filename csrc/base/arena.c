#include "base/arena.h"

struct ArenaBlock {
  ArenaBlock *next;
};

enum { FIRST_BLOCK = 512, LARGEST_SHARED_BLOCK = 64 * 1024 };

static char *add_block(Arena *arena, size_t size) {
  ArenaBlock *block = memory_alloc(saturating_add(sizeof *block, size));
  if (!block) return NULL;
  block->next = arena->blocks;
  arena->blocks = block;
  arena->size += size;
  return (char *)(block + 1);
}

void *arena_reserve_in_new_block(Arena *arena, size_t size) {
  if (size > LARGEST_SHARED_BLOCK / 4) return add_block(arena, size);
  size = align_up(size_max(size, 1), 8);
  size_t block_size = size_max(size, size_max(arena->next_block_size, FIRST_BLOCK));
  char *block = add_block(arena, block_size);
  if (!block) return NULL;
  arena->next = block + size;
  arena->available = block_size - size;
  arena->next_block_size = size_min(2 * block_size, LARGEST_SHARED_BLOCK);
  return block;
}

char *arena_copy(Arena *arena, Slice bytes) {
  char *copy = arena_reserve(arena, saturating_add(bytes.size, 1));
  if (!copy) return NULL;
  copy_bytes(copy, bytes.data, bytes.size);
  copy[bytes.size] = 0;
  return copy;
}

void arena_adopt(Arena *arena, Arena *source) {
  ArenaBlock **end = &source->blocks;
  while (*end) end = &(*end)->next;
  *end = arena->blocks;
  arena->blocks = source->blocks;
  arena->size += source->size;
  *source = arena_empty();
}

void arena_free_blocks(ArenaBlock *block) {
  for (ArenaBlock *next; block; block = next) {
    next = block->next;
    memory_free(block);
  }
}
