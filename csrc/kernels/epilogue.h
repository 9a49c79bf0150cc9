/* What a GEMM or convolution does to each output after adding the bias, in this order. */
#pragma once
#include <math.h>

#include "kernels/elementwise.h"

typedef struct {
  const float *residual;     /* Added, unless NULL. Laid out as the output, which it does not overlap. */
  float low, high;           /* A clamp that keeps NaN. */
  const Program *activation; /* Of one operand, or NULL. */
} Epilogue;

static inline Epilogue epilogue_none(void) { return (Epilogue){NULL, -INFINITY, INFINITY, NULL}; }
