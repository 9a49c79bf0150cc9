/* What a kernel may use besides its operands. Belongs to one run at a time; only the run's own thread calls these. */
#pragma once
#include <stddef.h>

#include "base/memory.h"

typedef struct {
  int threads; /* For parallel_for; 1 to MAX_THREADS. */
  void *scratch;
  size_t scratch_size;
} Compute;

static inline Compute compute_make(int threads) { return (Compute){.threads = threads}; }

/* Uninitialised, aligned memory that is valid until the next call, kernels' own calls included. It is kept between
 * runs, so a warm run allocates nothing. NULL on failure. */
static inline void *compute_scratch(Compute *compute, size_t size) {
  if (!compute->scratch || size > compute->scratch_size) {
    memory_free(compute->scratch);
    compute->scratch = memory_alloc_aligned(size);
    compute->scratch_size = size;
  }
  return compute->scratch;
}

static inline void compute_free(Compute *compute) {
  memory_free(compute->scratch);
  compute->scratch = NULL;
}
