/* A growable array. A zeroed Vector is empty and valid; every call on one vector passes the same item size. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "base/memory.h"

typedef struct {
  void *items;
  size_t count, capacity;
  bool is_borrowing;
} Vector;

static inline Vector vector_empty(void) { return (Vector){0}; }

/* An empty one that keeps its items in the caller's array until they outgrow it. */
static inline Vector vector_over(void *items, size_t capacity) { return (Vector){items, 0, capacity, true}; }

bool vector_grow(Vector *vector, size_t extra, size_t item_size);

/* Makes room for `extra` more items, so that adding them cannot fail. */
static inline bool vector_reserve(Vector *vector, size_t extra, size_t item_size) {
  return extra <= vector->capacity - vector->count || vector_grow(vector, extra, item_size);
}

/* Appends a zeroed item and returns it, or NULL on failure. Earlier items may move. */
static inline void *vector_push(Vector *vector, size_t item_size) {
  if (!vector_reserve(vector, 1, item_size)) return NULL;
  return memset((char *)vector->items + vector->count++ * item_size, 0, item_size);
}

/* For vectors of pointers. */
static inline bool vector_push_pointer(Vector *vector, const void *pointer) {
  const void **item = vector_push(vector, sizeof pointer);
  if (item) *item = pointer;
  return item != NULL;
}

static inline void *vector_pointer(const Vector *vector, size_t index) { return ((void **)vector->items)[index]; }

static inline void vector_free(Vector *vector) {
  if (vector->items && !vector->is_borrowing) memory_free(vector->items);
  *vector = vector_empty();
}
