/* The depthwise microkernels: neighbouring pixels of one line of output, a vector of channels at a time. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "kernels/dispatch.h"

/* The taps that a kernel takes together: a whole row of the filter, or a single tap. Offsets count floats. */
typedef struct {
  size_t input; /* Of the first tap of the run's first pixel. May have wrapped around below zero, if that is missing. */
  size_t weights; /* Within a vector's weights. */
} TapRow;

/* Each vector of channels has `vector_weights` floats: its bias, then its taps. The last vector ends with the last
 * channel, overlapping the one before it, unless there are fewer channels than lanes. */
typedef struct {
  size_t pixels, channels;
  const float *input;
  size_t input_step; /* Between the columns that a kernel reads. */
  const TapRow *rows;
  size_t row_count;
  size_t missing_before, missing_after; /* Columns at the ends of the run that are padding; at most taps / 2. */
  const float *weights;
  size_t vector_weights;
  const float *residual; /* Or NULL. */
  float *output;
  bool clamps;
  float low, high;
} DepthwiseRun;

typedef void DepthwiseKernel(const DepthwiseRun *run);

enum { SLIDING_MOST_TAPS = 7, SLIDING_MOST_STRIDE = 2, SLIDING_LEAST_PIXELS = 4 };

typedef struct {
  size_t lanes;
  /* By the taps in a row and the stride, or NULL. They load each column once, and need a whole vector of channels. */
  DepthwiseKernel *sliding[SLIDING_MOST_TAPS + 1][SLIDING_MOST_STRIDE + 1];
  /* Single taps, none missing; one column for each pixel. */
  DepthwiseKernel *general, *few_channels;
} DepthwiseKernels;

DECLARE_DISPATCH(DepthwiseKernels, depthwise_kernels)
