/* What every C test uses. A test is a program: it exits with 0, or stops at its first failed check. */
#pragma once
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* After the condition come an optional format and its arguments, to say which case failed. */
#define CHECK(condition, ...)                                                 \
  do {                                                                        \
    if (!(condition)) {                                                       \
      fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
      fprintf(stderr, " " __VA_ARGS__);                                       \
      fputc('\n', stderr);                                                    \
      _exit(1);                                                               \
    }                                                                         \
  } while (0)

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* The same sequence on every run. */
static inline uint32_t random_bits(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (uint32_t)(state >> 32);
}

static inline size_t random_between(size_t least, size_t most) { return least + random_bits() % (most - least + 1); }

static inline size_t whole_pages(size_t size) {
  size_t page = (size_t)getpagesize();
  return (size + page - 1) / page * page;
}

/* Floats in [-1, 1) that end where an inaccessible page begins. Sanitizers do not see masked vector accesses. */
static inline float *guarded_floats(size_t count) {
  size_t usable = whole_pages(count * sizeof(float));
  char *pages = mmap(NULL, usable + whole_pages(1), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(pages != MAP_FAILED && mprotect(pages + usable, whole_pages(1), PROT_NONE) == 0);
  float *floats = (float *)(pages + usable) - count;
  for (size_t i = 0; i < count; i++) floats[i] = (float)(random_bits() >> 8) * 0x1p-23f - 1;
  return floats;
}

static inline void guarded_free(float *floats, size_t count) {
  size_t usable = whole_pages(count * sizeof(float));
  munmap((char *)(floats + count) - usable, usable + whole_pages(1));
}
