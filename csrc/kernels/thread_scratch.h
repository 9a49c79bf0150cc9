/* Scratch of which each thread has a part. */
#pragma once
#include "base/compute.h"

/* Makes room for *floats for each thread, and replaces that number by the distance between their parts. This is the
 * same from kernel to kernel, so that a part stays in its thread's cache. What threads share can follow the first part.
 * NULL on failure. */
static inline float *thread_scratch(Compute *compute, size_t *floats) {
  size_t threads = (size_t)compute->threads, size = align_up(*floats * sizeof(float), MEMORY_ALIGNMENT);
  float *scratch = compute_scratch(compute, saturating_mul(threads, size));
  *floats = compute->scratch_size / threads / MEMORY_ALIGNMENT * (MEMORY_ALIGNMENT / sizeof(float));
  return scratch;
}
