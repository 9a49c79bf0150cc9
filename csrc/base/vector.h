/* A growable array. A zeroed Vector is empty and valid; every call on one vector passes the same item size. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

typedef struct {
  void *items;
  size_t count, capacity;
} Vector;

static inline Vector vector_empty(void) { return (Vector){0}; }

/* Makes room for `extra` more items, so that adding them cannot fail. */
bool vector_reserve(Vector *vector, size_t extra, size_t item_size);

/* Appends a zeroed item and returns it, or NULL on failure. Earlier items may move. */
void *vector_push(Vector *vector, size_t item_size);

/* For vectors of pointers. */
bool vector_push_pointer(Vector *vector, const void *pointer);
static inline void *vector_pointer(const Vector *vector, size_t index) { return ((void **)vector->items)[index]; }

void vector_free(Vector *vector);
