/* The microkernels of conv_pairs.c. Two neighbouring bfloat16 numbers take the place of one float. */
#pragma once
#include "kernels/gemm_strip.h"

/* With the panels of strip_kernels, where each float of the input and of the weights is a pair. */
DECLARE_DISPATCH(StripKernels, pair_strip_kernels)

typedef struct {
  void (*round)(size_t count, const float *input, void *output);
} RoundingKernels;

DECLARE_DISPATCH(RoundingKernels, rounding_kernels)
