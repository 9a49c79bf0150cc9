/* What a GEMM or convolution does to each output after adding the bias, in this order. */
#pragma once
#include <math.h>

#include "kernels/elementwise.h"

typedef struct {
  const float *residual;     /* Added, unless NULL. Laid out as the output, which it does not overlap. */
  float low, high;           /* A clamp that keeps NaN. */
  const Program *activation; /* Of one operand, or NULL. */
  size_t output_stride;      /* The floats from one row or pixel to the next; zero if the output is dense. */
} Epilogue;

static inline Epilogue epilogue_none(void) { return (Epilogue){NULL, -INFINITY, INFINITY, NULL, 0}; }

static inline size_t epilogue_stride(const Epilogue *epilogue, size_t cols) {
  return epilogue->output_stride ? epilogue->output_stride : cols;
}
