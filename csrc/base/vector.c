#include "base/vector.h"

#include <string.h>

#include "base/memory.h"

bool vector_reserve(Vector *vector, size_t extra, size_t item_size) {
  if (extra <= vector->capacity - vector->count) return true;
  size_t capacity = size_max(saturating_add(vector->count, extra), size_max(2 * vector->capacity, 4));
  void *items = memory_resize(vector->items, saturating_mul(capacity, item_size));
  if (!items) return false;
  vector->items = items;
  vector->capacity = capacity;
  return true;
}

void *vector_push(Vector *vector, size_t item_size) {
  if (!vector_reserve(vector, 1, item_size)) return NULL;
  return memset((char *)vector->items + vector->count++ * item_size, 0, item_size);
}

bool vector_push_pointer(Vector *vector, const void *pointer) {
  const void **item = vector_push(vector, sizeof pointer);
  if (item) *item = pointer;
  return item != NULL;
}

void vector_free(Vector *vector) {
  memory_free(vector->items);
  *vector = vector_empty();
}
