/* The microkernels behind pool.h. */
#pragma once
#include <stddef.h>

#include "kernels/dispatch.h"

/* Neighbouring output pixels whose windows have one shape and lie within the input. Strides count floats.
 * A count of taps may be 0. */
typedef struct {
  size_t pixels, channels, window_stride;
  size_t taps[3], tap_strides[3]; /* Depth, height, width. */
  float start;                    /* The total before the first tap. */
} PoolSpan;

/* `input` is the first tap of the first window; the output is dense. */
typedef void PoolKernel(const PoolSpan *span, const float *input, float *output);

typedef struct {
  PoolKernel *max, *average;
  /* Adds the dense gradient to `result`, which is laid out as the input. */
  void (*max_gradient)(const PoolSpan *span, const float *input, const float *gradient, float *result);
} PoolKernels;

DECLARE_DISPATCH(PoolKernels, pool_kernels)
