/* The microkernel behind normalize.h, on the calling thread. */
#pragma once
#include "kernels/dispatch.h"
#include "kernels/normalize.h"

/* Rows that are worked on together, since each has to wait for its sums and its square root. */
enum { NORMALIZED_TOGETHER = 4 };

typedef struct {
  void (*normalize)(const Normalization *normalization, size_t rows, const float *input, float *output);
} NormalizeKernels;

DECLARE_DISPATCH(NormalizeKernels, normalize_kernels)
