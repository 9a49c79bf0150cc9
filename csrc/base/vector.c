#include "base/vector.h"

bool vector_grow(Vector *vector, size_t extra, size_t item_size) {
  size_t capacity = size_max(saturating_add(vector->count, extra), size_max(2 * vector->capacity, 4));
  void *items = memory_resize(vector->is_borrowing ? NULL : vector->items, saturating_mul(capacity, item_size));
  if (!items) return false;
  if (vector->is_borrowing) memcpy(items, vector->items, vector->count * item_size);
  *vector = (Vector){items, vector->count, capacity, false};
  return true;
}
