#include "base/hash_map.h"

#include "base/fingerprint.h"
#include "base/memory.h"

static uint64_t hash_of(Slice key) {
  Fingerprint print = fingerprint_start();
  fingerprint_add_bytes(&print, key);
  return print.low;
}

/* Linear probing: the entry that holds the key, or the vacant one where it belongs. */
static HashEntry *probe(const HashMap *map, Slice key, uint64_t hash) {
  for (size_t index = hash;; index++) {
    HashEntry *entry = &map->entries[index & (map->capacity - 1)];
    if (!entry->value || (entry->hash == hash && slice_equal(entry->key, key))) return entry;
  }
}

void *hash_map_get(const HashMap *map, Slice key) { return map->count ? probe(map, key, hash_of(key))->value : NULL; }

bool hash_map_reserve(HashMap *map, size_t extra) {
  size_t needed = saturating_mul(saturating_add(map->count, extra), 2);
  if (needed <= map->capacity) return true;
  HashMap grown = {.count = map->count, .capacity = 8};
  while (grown.capacity < needed) grown.capacity = saturating_mul(grown.capacity, 2);
  if (!(grown.entries = memory_alloc_zeroed(grown.capacity, sizeof(HashEntry)))) return false;
  for (size_t index = 0; index < map->capacity; index++) {
    const HashEntry *entry = &map->entries[index];
    if (entry->value) *probe(&grown, entry->key, entry->hash) = *entry;
  }
  memory_free(map->entries);
  *map = grown;
  return true;
}

bool hash_map_put(HashMap *map, Slice key, const void *value) {
  if (!hash_map_reserve(map, 1)) return false;
  uint64_t hash = hash_of(key);
  HashEntry *entry = probe(map, key, hash);
  map->count += !entry->value;
  *entry = (HashEntry){key, (void *)value, hash};
  return true;
}

void hash_map_remove(HashMap *map, Slice key) {
  if (!map->count) return;
  size_t mask = map->capacity - 1, hole = (size_t)(probe(map, key, hash_of(key)) - map->entries);
  if (!map->entries[hole].value) return;
  /* Move back every later entry of the run whose probe would otherwise stop at the hole. */
  for (size_t index = (hole + 1) & mask; map->entries[index].value; index = (index + 1) & mask) {
    if (((index - map->entries[index].hash) & mask) >= ((index - hole) & mask)) {
      map->entries[hole] = map->entries[index];
      hole = index;
    }
  }
  map->entries[hole].value = NULL;
  map->count--;
}

void hash_map_free(HashMap *map) {
  memory_free(map->entries);
  *map = hash_map_empty();
}
