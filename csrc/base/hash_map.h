/* Byte strings to non-null pointers. Keys are borrowed and must outlive their entries. A zeroed map is empty. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/slice.h"

typedef struct {
  Slice key;
  void *value; /* NULL in a vacant entry. */
  uint64_t hash;
} HashEntry;

typedef struct {
  HashEntry *entries; /* `capacity` of them, for iteration. */
  size_t count, capacity;
} HashMap;

static inline HashMap hash_map_empty(void) { return (HashMap){0}; }

/* NULL if absent. */
void *hash_map_get(const HashMap *map, Slice key);

/* Makes room for `extra` more keys, so that adding them cannot fail. */
bool hash_map_reserve(HashMap *map, size_t extra);

/* Adds or replaces. False if memory ran out. */
bool hash_map_put(HashMap *map, Slice key, const void *value);

void hash_map_remove(HashMap *map, Slice key);
void hash_map_free(HashMap *map);
