/* The microkernels behind reduce.h. They add terms in sequence, so callers keep the counts modest. */
#pragma once
#include <stddef.h>

#include "kernels/dispatch.h"
#include "kernels/reduce.h"

typedef struct {
  /* One result for each row of a dense rows x count matrix. */
  void (*rows)(size_t rows, size_t count, float divisor, const float *input, float *output);
  /* One result for each column of a count x cols matrix whose rows start `stride` floats apart. */
  void (*columns)(size_t count, size_t cols, size_t stride, float divisor, const float *input, float *output);
} Reducer;

typedef struct {
  Reducer reducers[REDUCTION_COUNT];
} ReduceKernels;

DECLARE_DISPATCH(ReduceKernels, reduce_kernels)
