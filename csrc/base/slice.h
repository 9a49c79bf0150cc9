/* A borrowed run of bytes, not NUL-terminated. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct {
  const char *data;
  size_t size;
} Slice;

static inline Slice slice_make(const void *data, size_t size) { return (Slice){(const char *)data, size}; }

/* NULL stands for an empty text. */
static inline Slice slice_of(const char *text) { return text ? (Slice){text, strlen(text)} : (Slice){"", 0}; }

static inline bool slice_equal(Slice a, Slice b) {
  return a.size == b.size && (a.size == 0 || a.data == b.data || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool slice_is(Slice slice, const char *text) { return slice_equal(slice, slice_of(text)); }

/* Bytewise order, as strcmp gives it. */
static inline int slice_compare(Slice a, Slice b) {
  size_t shared = a.size < b.size ? a.size : b.size;
  int order = shared ? memcmp(a.data, b.data, shared) : 0;
  return order ? order : (a.size > b.size) - (a.size < b.size);
}

/* The precision to pass with "%.*s": enough for any real name, and never negative. */
static inline int slice_width(Slice slice) { return slice.size < 1024 ? (int)slice.size : 1024; }

/* memcpy that accepts null pointers when there is nothing to copy. */
static inline void copy_bytes(void *dst, const void *src, size_t size) {
  if (size) memcpy(dst, src, size);
}
